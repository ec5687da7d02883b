package httptrigger

import (
	"errors"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
)

var (
	// errNoTopic is also the answer for a topic that exists, and is closed to callers.
	errNoTopic        = &failure{status: http.StatusNotFound, code: codeNoTopic, message: "Topic not found. It must exist, and be the pipeline's topic or in http.topics."}
	errRoutedToClosed = errors.New("its content routes it to a topic that is not in http.topics")
)

// allowedTopics are those that callers may write and see.
type allowedTopics struct {
	patterns    []string
	deadLetters string
}

func newAllowedTopics(root config.Section, p *pipeline.Pipeline, listed []string) allowedTopics {
	for _, pattern := range listed {
		if err := pipeline.CheckTopic(strings.ReplaceAll(pattern, "*", "t")); err != nil {
			root.Fail("http.topics", err)
		}
	}
	switch err := pipeline.CheckTopic(p.Topic); {
	case p.Topic == "" && len(listed) == 0:
		root.Fail("topic", errors.New("is required: name the topic that callers may write, or list several in http.topics"))
	case p.Topic == "" || slices.Contains(listed, p.Topic):
	case err != nil:
		root.Fail("topic", err)
	default:
		listed = append([]string{p.Topic}, listed...)
	}
	return allowedTopics{listed, p.DeadLetterTopic}
}

// has reports whether topic is allowed. No pattern reaches the dead letters, or
// internal topics such as _schemas.
func (a allowedTopics) has(topic string) bool {
	if slices.Contains(a.patterns, topic) && !strings.Contains(topic, "*") {
		return true
	}
	if topic == a.deadLetters || strings.HasPrefix(topic, "_") || pipeline.CheckTopic(topic) != nil {
		return false
	}
	return slices.ContainsFunc(a.patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, topic) // the patterns were checked
		return matched
	})
}

// routingGuard keeps callers from choosing a topic through a transform that
// reads it from the record. The topics that routers make from the name alone
// are the config's choice, and need no listing.
type routingGuard struct {
	allowed allowedTopics
	// start is the request's topic, and renamed what such routers last made of it.
	start, renamed string
	// chosen is whether any other transform has moved the record.
	chosen bool
	// permitted is the last topic that was found to be allowed.
	permitted string
}

func (g *routingGuard) trace(step *transform.Step, r *record.Record) {
	switch {
	case step == nil:
		g.start, g.renamed, g.chosen = r.Topic, r.Topic, false
	case g.chosen || r.Topic == g.renamed || r.Topic == g.start:
	case routesByName(step.Class):
		g.renamed = r.Topic
	default:
		g.chosen = true
	}
}

func (g *routingGuard) permit(topic string) error {
	if !g.chosen || topic == g.permitted {
		return nil
	}
	if !g.allowed.has(topic) {
		return errRoutedToClosed
	}
	g.permitted = topic
	return nil
}

func routesByName(class string) bool {
	switch transform.ShortName(class) {
	case "RegexRouter", "TimestampRouter", "MessageTimestampRouter", "ByLogicalTableRouter", "ToLogicalTopicRouter":
		return true
	}
	return false
}
