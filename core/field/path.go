// Package field finds and edits the fields that a config names, at any depth.
package field

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/core/internal/unchecked"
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
	first record.Name // of the steps
	// literalFirst is set where text, dots and all, may be a top-level name.
	literalFirst bool
	wild         bool
}

// anyDepth is the step **, in a form that no name in a config has.
const anyDepth = "\xff**"

var errBacktick = errors.New("a backtick is never closed: end the name with ` or write \\` for one inside it")

// Parse reads a path, in which ** stands for any number of steps. Empty text gives the zero Path.
func Parse(text string, syntax Syntax) (Path, error) {
	if text == "" {
		return Path{}, nil
	}
	if syntax != V2 {
		p := Path{text: text}
		for step := range strings.SplitSeq(text, ".") {
			p.addPlain(step)
		}
		p.end()
		p.literalFirst = len(p.steps) > 1 || p.steps[0] != text
		return p, nil
	}
	p := Path{text: text}
	for rest, more := text, true; more; {
		if strings.HasPrefix(rest, "`") {
			end := closingBacktick(rest)
			if end < 0 {
				return Path{}, errBacktick
			}
			p.steps = append(p.steps, strings.ReplaceAll(rest[1:end], "\\`.", "`."))
			rest, more = strings.CutPrefix(rest[end+1:], ".")
		} else {
			var step string
			step, rest, more = strings.Cut(rest, ".")
			p.addPlain(step)
		}
	}
	p.end()
	return p, nil
}

// addPlain adds a step that is not in backticks. A path goes on in each item of an array with or without [*].
func (p *Path) addPlain(step string) {
	for len(step) > len("[*]") && strings.HasSuffix(step, "[*]") {
		step = strings.TrimSuffix(step, "[*]")
	}
	switch {
	case step != "**":
		p.steps = append(p.steps, step)
	case len(p.steps) == 0 || p.Name() != anyDepth:
		p.steps, p.wild = append(p.steps, anyDepth), true
	}
}

// end takes a last ** for all that is in the field before it, or alone for a name.
func (p *Path) end() {
	switch {
	case p.Name() != anyDepth:
	case len(p.steps) == 1:
		p.steps[0], p.wild = "**", false
	default:
		p.steps = p.steps[:len(p.steps)-1]
		p.wild = slices.Contains(p.steps, anyDepth)
	}
	p.first = record.NewName(p.steps[0])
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

// Steps returns the names on the path, from the top, which must not be changed.
func (p Path) Steps() []string { return p.steps }

// IsZero reports whether p names the whole value.
func (p Path) IsZero() bool { return p.steps == nil }

// Name returns the last name on the path, or "" for the zero Path.
func (p Path) Name() string {
	if p.IsZero() {
		return ""
	}
	return p.steps[len(p.steps)-1]
}

// TopName returns the name of the top-level field that p can mean, or "" if it is always nested.
func (p Path) TopName() string {
	switch {
	case p.literalFirst:
		return p.text
	case len(p.steps) == 1:
		return p.steps[0]
	default:
		return ""
	}
}

// IsNested reports whether p can mean a field below the top level.
func (p Path) IsNested() bool { return len(p.steps) > 1 }

// IsWild reports whether p has a **, which only a [Selection] can follow.
func (p Path) IsWild() bool { return p.wild }

// Leads reports whether q is p, or lies within it.
func (p Path) Leads(q Path) bool {
	return !p.IsZero() && len(p.steps) <= len(q.steps) && slices.Equal(p.steps, q.steps[:len(p.steps)])
}

// WithSuffix returns p with the end of its last name, old, replaced.
func (p Path) WithSuffix(old, suffix string) Path {
	steps := slices.Clone(p.steps)
	steps[len(steps)-1] = strings.TrimSuffix(p.Name(), old) + suffix
	p.text, p.steps = strings.TrimSuffix(p.text, old)+suffix, steps
	p.first = record.NewName(steps[0])
	return p
}

// key is the same for every spelling of a path.
func (p Path) key() string { return strings.Join(p.steps, "\xfe") }

// IsBeside reports whether p and q name fields of one object.
func (p Path) IsBeside(q Path) bool {
	return slices.Equal(p.steps[:len(p.steps)-1], q.steps[:len(q.steps)-1])
}

// Get returns the field of v that p names. A field that is null is found.
func (p Path) Get(v record.Value) (record.Value, bool) {
	if p.literalFirst {
		if found, ok := v.Get(p.text); ok {
			return found, true
		}
	}
	return descend(v, p.steps)
}

// Find is Get for a hot path, where the arena remembers the position of a top-level field.
func (p *Path) Find(a *record.Arena, v record.Value) (record.Value, bool) {
	if p.isFlat() {
		if i := a.Index(v, &p.first); i >= 0 {
			return v.Fields()[i].Value, true
		}
	}
	return p.Get(v)
}

// isFlat reports whether p is no more than a top-level name.
func (p *Path) isFlat() bool { return len(p.steps) == 1 && !p.literalFirst }

func descend(v record.Value, steps []string) (_ record.Value, ok bool) {
	for _, step := range steps {
		if v, ok = v.Get(step); !ok {
			return v, false
		}
	}
	return v, true
}

// Extract is Get for a value that is to stand alone. What lies under a null is
// found, as a null, unless a schema lacks it. Under V2 it fails where the way leads into a scalar.
func (p Path) Extract(v record.Value) (_ record.Value, found bool, err error) {
	if inner, ok := p.Get(v); ok {
		return inner, true, nil
	}
	for i, step := range p.steps {
		switch {
		case v.IsNull() && v.Schema() == nil:
			return record.Value{}, i > 0, nil
		case v.IsNull():
			fields := v.Schema().Fields
			at := slices.IndexFunc(fields, func(f record.SchemaField) bool { return f.Name == step })
			if at < 0 {
				return record.Value{}, false, nil
			}
			v = record.Null(fields[at].Schema)
		case v.Kind() != record.KindObject && !p.literalFirst:
			return v, false, record.InField(strings.Join(p.steps[:i], "."), NotObject(v))
		default:
			if v, found = v.Get(step); !found {
				return v, false, nil
			}
		}
	}
	if s := v.Schema(); v.IsNull() && s != nil && !s.Optional {
		v = record.Value{} // the struct around it is what may be null
	}
	return v, true, nil
}

// Set returns v with the field that p names replaced by value, or added last.
// Where the objects on the way are missing, V2 makes them, and V1 adds a
// top-level field with dots in its name, as Connect does.
func (p Path) Set(a *record.Arena, v, value record.Value) (record.Value, error) {
	if p.isFlat() && v.Kind() == record.KindObject && a.Index(v, &p.first) < 0 {
		fields := append(a.ExtendFields(v.Fields(), 1), record.Field{Name: p.first.String(), Value: value})
		return v.WithFields(fields).WithShape(v.Shape().With(&p.first), unchecked.Promise{}), nil
	}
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
		fields, i = fields[:len(fields)+1], len(fields)
		fields[i].Name, fields[i].Value = steps[0], record.Value{}
	}
	if len(steps) > 1 {
		var err error
		if value, err = set(a, fields[i].Value, steps[1:], value); err != nil {
			return v, record.InField(steps[0], err)
		}
	}
	fields[i].Value = value
	return v.WithFields(fields), nil
}

// NotObject is the error for a value that should have had fields.
func NotObject(v record.Value) error {
	return fmt.Errorf("needs an object with fields, but got %s; check the converter, "+
		"or wrap the value with HoistField", v.Kind())
}
