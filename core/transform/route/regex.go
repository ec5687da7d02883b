// Package route holds the ways in which routers work out a topic's name.
package route

import (
	"strings"

	"github.com/sluice/sluice/core/cache"
	"github.com/sluice/sluice/core/internal/java/regex"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
)

// longestName is the length of Kafka's longest topic name. Longer text is not remembered.
const longestName = 249

// Regex rewrites the names that match a pattern, and remembers the results. It is safe for concurrent use.
type Regex struct {
	replacer *regex.Replacer // nil if no name can match
	known    cache.Cache[string, rewritten]
}

type rewritten struct {
	name    string
	matched bool
}

// NewRegex checks replacement, which the setting called name gave, against pattern.
func NewRegex(s *transform.Setup, pattern *regex.Pattern, name, replacement string) *Regex {
	replacer, err := pattern.Replacer(replacement)
	// Connect reads a replacement only on a match, so one that is never used does no harm there.
	if err != nil && pattern.CanMatchALine() {
		s.Fail(name, err)
	}
	return &Regex{replacer: replacer}
}

// Rewrite returns what name becomes, and whether it matched. The result borrows nothing from name.
func (r *Regex) Rewrite(b *record.Budget, name string) (result string, matched bool, err error) {
	if found, ok := r.known.Get(name); ok {
		return found.name, found.matched, nil
	}
	name = strings.Clone(name)
	if r.replacer == nil {
		result = name
	} else if result, matched, err = r.replacer.RewriteWithin(b, name); err != nil {
		return "", false, err
	}
	if len(name) <= longestName {
		r.known.Put(name, rewritten{result, matched})
	}
	return result, matched, nil
}

// Topics is [transform.Router] for a router that rewrites the topic.
func (r *Regex) Topics(from string) []string {
	if r != nil && !strings.Contains(from, transform.AnyTopic) {
		if to, _, err := r.Rewrite(new(record.NewBudget(len(from))), from); err == nil {
			return []string{to}
		}
	}
	return []string{transform.AnyTopic}
}
