package route

import (
	"strings"

	"github.com/sluice/sluice/core/internal/java/datefmt"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
)

// Template is a topic's name with ${topic} and ${timestamp} in it.
type Template struct {
	parts [][]string // split at ${timestamp}, then at ${topic}
}

// UnmarshalText parses text into t.
func (t *Template) UnmarshalText(text []byte) error {
	t.parts = nil
	for part := range strings.SplitSeq(string(text), "${timestamp}") {
		t.parts = append(t.parts, strings.Split(part, "${topic}"))
	}
	return nil
}

// Fill returns the name for a topic, and for a time that is written as format says.
func (t *Template) Fill(a *record.Arena, topic string, format *datefmt.Pattern, millis int64) string {
	name := a.Buffer()
	for i, part := range t.parts {
		if i > 0 {
			name = format.Append(name, millis)
		}
		for j, literal := range part {
			if j > 0 {
				name = append(name, topic...)
			}
			name = append(name, literal...)
		}
	}
	return a.KeepText(name)
}

// Topics is [transform.Router] for a router that fills the template.
func (t *Template) Topics(from string) []string {
	parts := make([]string, len(t.parts))
	for i, part := range t.parts {
		parts[i] = strings.Join(part, from)
	}
	return []string{strings.Join(parts, transform.AnyTopic)}
}
