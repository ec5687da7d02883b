package field

import (
	"slices"

	"github.com/sluice/sluice/core/record"
)

// Visit is called for each selected field, with its path's rule. It may change
// the field's value and name, and reports whether the field stays.
//
// Under a null struct or an empty array it is called with typed nulls, so that
// the schema changes as it would for a record that had the field.
type Visit[R any] func(rule *R, f *record.Field) (keep bool, err error)

// Edit returns the object v with its selected fields as visit leaves them.
func (s *Selection[R]) Edit(a *record.Arena, v record.Value, visit Visit[R]) (record.Value, Found, error) {
	return s.walk(a, v, visit, false)
}

// Keep returns the object v with only its selected fields, and the objects that lead to them.
func (s *Selection[R]) Keep(a *record.Arena, v record.Value) (record.Value, error) {
	v, _, err := s.walk(a, v, func(*R, *record.Field) (bool, error) { return true, nil }, true)
	return v, err
}

// pass is one walk over a value. Its visit is passed beside it, so that it stays on the stack.
type pass[R any] struct {
	*Selection[R]
	arena *record.Arena
	marks []byte // for each path
	found int
	only  bool // whether fields that are not selected are dropped
}

func (s *Selection[R]) walk(a *record.Arena, v record.Value, visit Visit[R], only bool) (record.Value, Found, error) {
	if v.Kind() != record.KindObject {
		return v, Found{}, NotObject(v)
	}
	var p pass[R]
	p.Selection, p.arena, p.only = s, a, only
	p.marks = a.Bytes(len(s.paths))[:len(s.paths)]
	clear(p.marks)
	if s.ambiguous {
		for _, f := range v.Fields() {
			if e := s.top.find(f.Name); e != nil && e.path != noPath {
				p.mark(e.path, atTop)
			}
		}
	}
	v, err := p.object(v, &s.top, visit)
	if p.found == len(s.paths) {
		return v, Found{}, err
	}
	return v, Found{record.TextOf(p.marks)}, err
}

func (p *pass[R]) mark(path int, as byte) {
	if p.marks[path] == absent {
		p.marks[path] = as
		p.found++
	}
}

func (p *pass[R]) object(v record.Value, at *level, visit Visit[R]) (record.Value, error) {
	// The result is built over the front of a copy, so nothing moves until a field is dropped.
	rest := p.arena.CloneFields(v.Fields(), 0)
	fields, renames, lastRenamed := rest[:0], 0, 0
	for range at.entries {
		e, i := at.next(rest)
		if e == nil {
			break
		}
		if p.only {
			rest, i = rest[i:], 0
		}
		keep, err := p.field(&rest[i], e, at == &p.top, visit)
		if err != nil {
			return v, record.InField(e.name, err)
		}
		taken := i
		if keep {
			if taken++; rest[i].Name != e.name {
				renames, lastRenamed = renames+1, len(fields)+i
			}
		}
		fields, rest = extend(fields, rest[:taken]), rest[i+1:]
	}
	if !p.only {
		fields = extend(fields, rest)
	}
	if renames > 1 || renames == 1 && isRepeated(fields, lastRenamed) {
		return Distinct(p.arena, v, fields)
	}
	return v.WithFields(fields), nil
}

// field edits f, which e names: first what is in it, and then f itself.
func (p *pass[R]) field(f *record.Field, e *entry, top bool, visit Visit[R]) (keep bool, err error) {
	keep = !p.only
	ends := e.path != noPath && (top || p.marks[e.path] != atTop)
	if e.below != nil && (!ends || !p.only) {
		f.Value, keep, err = p.within(f.Value, e.below, visit)
	}
	if !ends || err != nil {
		return keep, err
	}
	p.mark(e.path, present)
	return visit(&p.rules[e.path], f)
}

// extend is append, for more that is often in place already.
func extend(fields, more []record.Field) []record.Field {
	if cap(fields)-len(fields) == cap(more) {
		return fields[:len(fields)+len(more)]
	}
	return append(fields, more...)
}

func isRepeated(fields []record.Field, i int) bool {
	name := fields[i].Name
	return record.Object(fields[:i]).Index(name) >= 0 || record.Object(fields[i+1:]).Index(name) >= 0
}

// within edits what v contains, and reports whether v itself stays.
func (p *pass[R]) within(v record.Value, at *level, visit Visit[R]) (_ record.Value, keep bool, err error) {
	switch kind := v.Kind(); {
	case kind == record.KindObject:
		v, err = p.object(v, at, visit)
		return v, !p.only || len(v.Fields()) > 0, err
	case kind == record.KindArray && slices.ContainsFunc(v.Items(), isPresent):
		items := p.arena.Values(len(v.Items()))
		for i, item := range v.Items() {
			if item, keep, err = p.within(item, at, visit); err != nil {
				return v, false, record.InItem(i, err)
			} else if keep {
				items = append(items, item)
			}
		}
		return record.Array(items).WithSchema(v.Schema()), true, nil
	case kind == record.KindArray || kind == record.KindNull:
		v, err = p.retype(v, at, visit)
		return v, true, err
	default:
		return v, !p.only, nil
	}
}

func isPresent(v record.Value) bool { return !v.IsNull() }

// retype gives v, which holds no fields, the schema that it would get if it did.
func (p *pass[R]) retype(v record.Value, at *level, visit Visit[R]) (record.Value, error) {
	if filled := v.OrDefault(); !filled.Same(v) && !filled.IsNull() {
		filled, _, err := p.within(filled, at, visit)
		return filled, err
	}
	stand := specimen(p.arena, v.Schema())
	if stand.IsNull() {
		return v, nil
	}
	stand, _, err := p.within(stand, at, visit)
	if err != nil {
		return v, err
	}
	schema, err := p.arena.Resolver.Resolve(stand)
	return v.WithSchema(schema), err
}

// specimen returns a struct of nulls, or an array of one such, that has the schema s, or else null.
func specimen(a *record.Arena, s *record.Schema) record.Value {
	switch {
	case s == nil:
	case s.Kind == record.KindObject:
		return NullFields(a, s)
	case s.Kind == record.KindArray:
		if item := specimen(a, s.Elem); !item.IsNull() {
			return record.Array(append(a.Values(1), item)).WithSchema(s)
		}
	}
	return record.Value{}
}

// NullFields returns a struct that has the schema s, and a null in each field.
func NullFields(a *record.Arena, s *record.Schema) record.Value {
	fields := a.Fields(len(s.Fields))
	for _, f := range s.Fields {
		fields = append(fields, record.Field{Name: f.Name, Value: record.Null(f.Schema)})
	}
	return record.Object(fields).WithSchema(s)
}
