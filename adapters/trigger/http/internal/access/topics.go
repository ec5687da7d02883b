package access

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
)

func (r *Rules) bindTopics(root config.Section) {
	for _, pattern := range r.Topics {
		if err := pipeline.CheckTopic(strings.ReplaceAll(pattern, "*", "t")); err != nil {
			root.Fail("http.topics", err)
		}
	}
	if own, _ := root.Lookup("topic"); own != "" && !slices.Contains(r.Topics, own) {
		r.Topics = append([]string{own}, r.Topics...)
	}
	r.deadLetters, _ = root.Lookup("errors.deadletterqueue.topic.name")
}

// Allows reports whether callers may write and see topic. No pattern reaches the
// dead letters, or internal topics such as _schemas.
func (r *Rules) Allows(topic string) bool {
	if slices.Contains(r.Topics, topic) && !strings.Contains(topic, "*") {
		return true
	}
	if topic == r.deadLetters || strings.HasPrefix(topic, "_") || pipeline.CheckTopic(topic) != nil {
		return false
	}
	return slices.ContainsFunc(r.Topics, func(pattern string) bool {
		matched, _ := path.Match(pattern, topic) // the patterns were checked
		return matched
	})
}

// ErrRoutedToClosed is why a record is bad that picks a topic which callers may not write.
var ErrRoutedToClosed = errors.New("its content routes it to a topic that is not in http.topics")

// Guard holds callers' records in p to the rules, whether they come in a request or from dead letters.
//
// It fills in the caller's address, and keeps callers from choosing a topic through
// a transform that reads it from the record. The topics that routers make from the
// name alone are the config's choice, and need no listing.
func (r *Rules) Guard(p *pipeline.Pipeline) {
	p.Watch(func() pipeline.Hook {
		return pipeline.Hook{See: (&gate{rules: r, steps: p.Steps}).see, Glances: true}
	})
}

type gate struct {
	rules *Rules
	steps []*transform.Step
	// renamed is what routers last made of the record's first topic, from its name alone.
	renamed []byte
	// chosen is whether any other transform has moved the record.
	chosen bool
	// permitted is the last topic that was found to be allowed.
	permitted string
}

func (g *gate) see(in *pipeline.Input, done int, a *record.Arena, r *record.Record) (err error) {
	switch {
	case in.Origin == nil || in.Origin.Way != pipeline.FromCaller:
		return nil
	case done == 0:
		g.renamed, g.chosen = append(g.renamed[:0], in.Topic...), false
		r.Value, err = g.rules.stamp(a, r.Value, in.Origin.Address)
	case g.chosen || r.Topic == in.Topic || r.Topic == string(g.renamed):
	case slices.Contains(routersByName, transform.ShortName(g.steps[done-1].Class)):
		g.renamed = append(g.renamed[:0], r.Topic...)
	default:
		g.chosen = true
	}
	if g.chosen && done == len(g.steps) && r.Topic != g.permitted {
		if !g.rules.Allows(r.Topic) {
			return ErrRoutedToClosed
		}
		g.permitted = strings.Clone(r.Topic)
	}
	return err
}

// routersByName make a topic from its name and a time alone.
var routersByName = []string{
	"RegexRouter", "TimestampRouter", "MessageTimestampRouter", "ByLogicalTableRouter", "ToLogicalTopicRouter",
}
