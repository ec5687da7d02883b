package apache

import (
	"github.com/sluice/sluice/core/internal/java/regex"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
	"github.com/sluice/sluice/core/transform/route"
)

var regexRouterDefinition = transform.Define[regexRouter](transform.About{
	Class:      classPrefix + "RegexRouter",
	Summary:    "Renames each topic whose whole name matches a [regular expression](patterns.md#regular-expressions).",
	IgnoresKey: true,
	Differences: []string{
		"A replacement that names a group the expression lacks is a config error. " +
			"Connect fails at the first record that matches.",
	},
	Examples: []transform.Example{{
		Title:    "Keep only the table's name",
		Settings: "regex=[^.]+[.][^.]+[.](?<table>.+)\nreplacement=raw_${table}",
		In:       transform.Sample{Topic: "db1.public.users", Value: `1`},
		Out:      []transform.Sample{{Topic: "raw_users", Value: `1`}},
	}, {
		Title:    "A match of part of the name is not enough",
		Settings: "regex=users\nreplacement=people",
		In:       transform.Sample{Topic: "db1.public.users", Value: `1`},
		Out:      []transform.Sample{{Topic: "db1.public.users", Value: `1`}},
	}},
})

type regexRouter struct {
	Regex       regex.Pattern `config:"regex" required:"" doc:"The regular expression."`
	Replacement string        `config:"replacement" required:"" doc:"The new name, in which $1 and ${name} stand for groups."`

	topics *route.Regex
}

func (t *regexRouter) Prepare(s *transform.Setup) {
	t.topics = route.NewRegex(s, &t.Regex, "replacement", t.Replacement)
}

func (t *regexRouter) Apply(_ *record.Arena, r *record.Record, next transform.Next) (err error) {
	if r.Topic, _, err = t.topics.Rewrite(&r.Budget, r.Topic); err != nil {
		return err
	}
	return next(r)
}

// Topics implements [transform.Router].
func (t *regexRouter) Topics(from string) []string { return t.topics.Topics(from) }
