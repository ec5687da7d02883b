// Package regex gives regular expressions the meaning they have in
// java.util.regex. A pattern is translated for Go's linear-time engine, or for
// a backtracking one when it needs lookaround, back references or atomic
// groups. What neither can match as Java does is refused by Compile.
package regex

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2"

	"github.com/sluice/sluice/core/record"
)

// backtrackLimit bounds one search by the backtracking engine.
const backtrackLimit = record.BudgetTime

// A Pattern is a compiled regular expression. It is safe for concurrent use.
type Pattern struct {
	source       string
	groups       []group // by number; 0 is the whole match
	whole, first program
	impossible   bool
	// atStart is the linear engine's first, for a match at the start of the text alone. It may return nil.
	atStart func() *regexp.Regexp
}

// A program is one expression, compiled for each engine that can run it.
type program struct {
	backtracking *regexp2.Regexp
	linear       *regexp.Regexp // nil if the pattern needs backtracking
	// plainOnly means that linear agrees with Java only on one line of ASCII,
	// because the pattern asks where lines or words end.
	plainOnly bool
}

// Compile parses a pattern in Java's syntax.
func Compile(pattern string) (*Pattern, error) {
	t, err := translate(pattern)
	if err != nil {
		return nil, err
	}
	p := &Pattern{source: pattern, groups: t.groups, impossible: t.impossible}
	if p.whole, err = t.compile(`\A(?:%s)\z`); err != nil {
		return nil, err
	}
	if p.first, err = t.compile(`%s`); err != nil {
		return nil, err
	}
	p.atStart = sync.OnceValue(func() *regexp.Regexp {
		anchored, _ := regexp.Compile(`\A(?:` + t.plain + `)`)
		return anchored
	})
	return p, nil
}

func (t *translation) compile(frame string) (program, error) {
	backtracking, err := regexp2.Compile(fmt.Sprintf(frame, t.exact), regexp2.None)
	if err != nil {
		return program{}, fmt.Errorf("the regular expression is not supported: %w", err)
	}
	backtracking.MatchTimeout = backtrackLimit
	p := program{backtracking: backtracking, plainOnly: t.plain != t.exact}
	if !t.needsBacktracking {
		// The linear engine refuses counts above 1000, which leaves the other.
		p.linear, _ = regexp.Compile(fmt.Sprintf(frame, t.plain))
	}
	return p, nil
}

// UnmarshalText compiles text into p.
func (p *Pattern) UnmarshalText(text []byte) error {
	compiled, err := Compile(string(text))
	if err == nil {
		*p = *compiled
	}
	return err
}

// String returns the pattern as it was written.
func (p *Pattern) String() string { return p.source }

// CanMatchALine is false for a pattern that plainly matches no single line, such
// as (.*)$TOPIC, where a shell variable was never filled in.
func (p *Pattern) CanMatchALine() bool { return !p.impossible }

// Matches reports whether the whole of text matches, as Matcher.matches does.
// It fails only when a pattern that needs backtracking runs out of time.
func (p *Pattern) Matches(text string) (bool, error) {
	if p.whole.runsLinear(text) {
		return p.whole.linear.MatchString(text), nil
	}
	matched, err := p.whole.backtracking.MatchString(text)
	if err != nil {
		return false, p.timeout()
	}
	return matched, nil
}

// MatchesWithin is Matches for text from a record, whose budget pays for it.
func (p *Pattern) MatchesWithin(b *record.Budget, text string) (matched bool, err error) {
	err = p.within(b, text, func() error {
		matched, err = p.Matches(text)
		return err
	})
	return matched && err == nil, err
}

// within charges a search of text by its length, or if it backtracks by its time.
func (p *Pattern) within(b *record.Budget, text string, search func() error) error {
	if err := b.Spend(1 + len(text)); err != nil {
		return err
	}
	if p.whole.runsLinear(text) {
		return search()
	}
	start := time.Now()
	if err := search(); err != nil {
		return err
	}
	if b.SpendTime(time.Since(start)) != nil {
		return p.timeout()
	}
	return nil
}

// find returns the byte offsets of each group of the first match, -1 for a
// group that took no part, or nil if nothing matches.
func (p *Pattern) find(text string) ([]int, error) {
	if p.first.runsLinear(text) {
		return p.first.linear.FindStringSubmatchIndex(text), nil
	}
	match, err := p.first.backtracking.FindStringMatch(text)
	if err != nil {
		return nil, p.timeout()
	}
	if match == nil {
		return nil, nil
	}
	var offsets []int // of each rune, which is what this engine counts
	for offset := range text + " " {
		offsets = append(offsets, offset)
	}
	var spans []int
	for _, g := range match.Groups() {
		if len(g.Captures) == 0 {
			spans = append(spans, -1, -1)
		} else {
			spans = append(spans, offsets[g.Index], offsets[g.Index+g.Length])
		}
	}
	return spans, nil
}

// timeout stands in for the engine's own error, which quotes the text.
func (p *Pattern) timeout() error {
	return fmt.Errorf("the regular expression %q took over %v on one record; remove repetition inside repetition",
		p.source, backtrackLimit)
}

func (p *program) runsLinear(text string) bool {
	return p.linear != nil &&
		(!p.plainOnly || !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }))
}

// FindsWithin reports whether any part of a record's text matches, as Matcher.find does.
func (p *Pattern) FindsWithin(b *record.Budget, text string) (found bool, err error) {
	err = p.within(b, text, func() error {
		if p.first.runsLinear(text) {
			found = p.first.linear.MatchString(text)
			return nil
		}
		spans, err := p.find(text)
		found = spans != nil
		return err
	})
	return found && err == nil, err
}

// Group returns the number of the group with a name, or -1.
func (p *Pattern) Group(name string) int { return groupNamed(p.groups, name) }

// FindWithin returns the start and the end of each group of the first match in text, or nil if there is
// none. Both are -1 for a group that took no part. The budget of the text's record pays for it.
func (p *Pattern) FindWithin(b *record.Budget, text string) (spans []int, err error) {
	err = p.within(b, text, func() error {
		// The linear engine follows every possible start at once, which is many times the work of following one.
		if p.first.runsLinear(text) && p.atStart() != nil {
			spans = p.atStart().FindStringSubmatchIndex(text)
		}
		if spans == nil {
			spans, err = p.find(text)
		}
		return err
	})
	return spans, err
}
