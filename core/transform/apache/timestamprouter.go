package apache

import (
	"errors"

	"github.com/sluice/sluice/core/internal/java/datefmt"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
	"github.com/sluice/sluice/core/transform/route"
)

var timestampRouterDefinition = transform.Define[timestampRouter](transform.About{
	Class:      classPrefix + "TimestampRouter",
	Summary:    "Puts the record's Kafka timestamp, in UTC, into its topic's name.",
	IgnoresKey: true,
	Examples: []transform.Example{{
		Title:    "One topic a month",
		Settings: "topic.format=${topic}.${timestamp}\ntimestamp.format=yyyy-MM",
		In:       transform.Sample{Value: `1`},
		Out:      []transform.Sample{{Topic: "orders.2020-09", Value: `1`}},
	}},
})

type timestampRouter struct {
	Topic  route.Template  `config:"topic.format" default:"${topic}-${timestamp}" doc:"The new name, in which ${topic} is the old one and ${timestamp} the time."`
	Format datefmt.Pattern `config:"timestamp.format" default:"yyyyMMdd" doc:"The date pattern for ${timestamp}."`
}

func (t *timestampRouter) Apply(a *record.Arena, r *record.Record, next transform.Next) error {
	if r.Timestamp == record.None {
		return errors.New("the record has no timestamp; MessageTimestampRouter takes one from a field")
	}
	r.Topic = t.Topic.Fill(a, r.Topic, &t.Format, r.Timestamp)
	return next(r)
}

// Topics implements [transform.Router].
func (t *timestampRouter) Topics(from string) []string { return t.Topic.Topics(from) }
