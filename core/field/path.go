// Package field finds and edits the fields that a config names, at any depth.
package field

import (
	"errors"
	"fmt"
	"strings"

	"github.com/sluice/sluice/core/record"
)

// Syntax is a value of field.syntax.version.
type Syntax string

const (
	// V1 names a top-level field. A dotted name that is none is followed as a path.
	V1 Syntax = "V1"
	// V2 is always a path. Backticks surround a name that has dots in it.
	V2 Syntax = "V2"
)

// Path names a field. The zero Path names the whole value.
type Path struct {
	text  string
	steps []string
	// literalFirst is set where text, dots and all, may be a top-level name.
	literalFirst bool
}

// Parse reads a path. Empty text gives the zero Path.
func Parse(text string, syntax Syntax) (Path, error) {
	if text == "" {
		return Path{}, nil
	}
	if syntax != V2 {
		steps := strings.Split(text, ".")
		return Path{text, steps, len(steps) > 1}, nil
	}
	p := Path{text: text}
	for rest, more := text, true; more; {
		var step string
		if strings.HasPrefix(rest, "`") {
			end := closingBacktick(rest)
			if end < 0 {
				return Path{}, errors.New("a backtick is never closed: end the name with ` or write \\` for one inside it")
			}
			step = strings.NewReplacer("\\`.", "`.", ".\\`", ".`").Replace(rest[1:end])
			rest, more = strings.CutPrefix(rest[end+1:], ".")
		} else {
			step, rest, more = strings.Cut(rest, ".")
		}
		p.steps = append(p.steps, step)
	}
	return p, nil
}

// closingBacktick finds the first unescaped backtick before a dot or the end.
func closingBacktick(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i] == '`' && text[i-1] != '\\' && (i == len(text)-1 || text[i+1] == '.') {
			return i
		}
	}
	return -1
}

// String returns the path as the config spells it.
func (p Path) String() string { return p.text }

// IsZero reports whether p names the whole value.
func (p Path) IsZero() bool { return p.steps == nil }

// Get returns the field of v that p names. A field that is null is found.
func (p Path) Get(v record.Value) (record.Value, bool) {
	if p.literalFirst {
		if found, ok := v.Get(p.text); ok {
			return found, true
		}
	}
	return descend(v, p.steps)
}

func descend(v record.Value, steps []string) (_ record.Value, ok bool) {
	for _, step := range steps {
		if v, ok = v.Get(step); !ok {
			return v, false
		}
	}
	return v, true
}

// Set returns v with the field that p names replaced by value, or added last.
// Where the objects on the way are missing, V2 makes them, and V1 adds a
// top-level field with dots in its name, as Connect does.
func (p Path) Set(a *record.Arena, v, value record.Value) (record.Value, error) {
	steps := p.steps
	if p.literalFirst {
		parent, _ := descend(v, steps[:len(steps)-1])
		if parent.Kind() != record.KindObject || v.Index(p.text) >= 0 {
			steps = []string{p.text}
		}
	}
	return set(a, v, steps, value)
}

func set(a *record.Arena, v record.Value, steps []string, value record.Value) (record.Value, error) {
	if len(steps) == 0 {
		return value, nil
	}
	if v.Kind() != record.KindObject && !v.IsNull() {
		return v, NotObject(v)
	}
	fields, i := a.CloneFields(v.Fields(), 1), v.Index(steps[0])
	if i < 0 {
		fields, i = append(fields, record.Field{Name: steps[0]}), len(fields)
	}
	inner, err := set(a, fields[i].Value, steps[1:], value)
	if err != nil {
		return v, record.InField(steps[0], err)
	}
	fields[i].Value = inner
	return v.WithFields(fields), nil
}

// NotObject is the error for a value that should have had fields.
func NotObject(v record.Value) error {
	return fmt.Errorf("needs an object with fields, but got %s; check the converter, or wrap the value with HoistField", v.Kind())
}
