package httptrigger

import (
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/sluice/sluice/core/pipeline"
)

// errNoTopic is also the answer for a topic that exists, and is closed to callers.
var errNoTopic = &failure{status: http.StatusNotFound, code: codeNoTopic, message: "Topic not found. It must exist, and be the pipeline's topic or in http.topics."}

// allowedTopics are those that callers may write and see.
type allowedTopics struct {
	patterns    []string
	deadLetters string
}

func newAllowedTopics(p *pipeline.Pipeline, s Settings) allowedTopics {
	if p.Topic == "" || slices.Contains(s.Topics, p.Topic) {
		return allowedTopics{s.Topics, p.DeadLetterTopic}
	}
	return allowedTopics{append([]string{p.Topic}, s.Topics...), p.DeadLetterTopic}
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
