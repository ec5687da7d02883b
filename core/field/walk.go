package field

import (
	"errors"
	"slices"

	"github.com/sluice/sluice/core/record"
)

// Keep returns the object v with only its selected fields, and the objects that lead to them.
func (s *Selection[R]) Keep(a *record.Arena, v record.Value) (record.Value, error) {
	v, _, err := s.walk(a, v, func(*R, *record.Field) (bool, error) { return true, nil }, true)
	return v, err
}

// pass is one walk over a value. Its visit is passed beside it, so that it stays on the stack.
type pass[R any] struct {
	*Selection[R]
	arena   *record.Arena
	start   *level
	marks   []byte // a Presence for each path
	present int    // how many are Present
	only    bool   // whether fields that are not selected are dropped
	inItems int    // how many arrays the walk is in
	// retyping is the schemas whose specimens the walk is in, and retyped counts all that it has made.
	retyping []record.Value
	retyped  int
}

// maxSpecimens bounds the structs of a schema that a ** is followed through, where a record has nulls.
const maxSpecimens = 100_000

var errSpecimens = errors.New("its schema has too many nested structs to follow ** through; give whole paths")

func (s *Selection[R]) walk(a *record.Arena, v record.Value, visit Visit[R], only bool) (record.Value, Found, error) {
	if v.Kind() != record.KindObject {
		return v, Found{}, NotObject(v)
	}
	var p pass[R]
	p.Selection, p.arena, p.start, p.only = s, a, s.compiled.Load(), only
	if p.start == nil {
		p.start = s.top()
	}
	p.marks = a.Bytes(len(s.paths))[:len(s.paths)]
	clear(p.marks)
	if s.ambiguous {
		p.markTopNames(v)
	}
	v, err := p.object(v, p.start, visit)
	if p.present == len(s.paths) {
		return v, Found{}, err
	}
	return v, Found{record.TextOf(p.marks)}, err
}

func (p *pass[R]) markTopNames(v record.Value) {
	for _, f := range v.Fields() {
		if e := p.start.find(f.Name); e != nil {
			for _, path := range e.ends {
				if p.paths[path].text == f.Name {
					p.marks[path] = atTop
				}
			}
		}
	}
}

func (p *pass[R]) mark(path int, v *record.Value) {
	had := Present
	switch {
	case v.IsPadding():
		had = Padded
	case p.inItems > 0 || p.paths[path].wild:
		had = Partly
	case v.IsNull() && v.Schema() == nil:
		had = Null
	}
	if mark := &p.marks[path]; had > Presence(*mark&^atTop) {
		if *mark = *mark&atTop | byte(had); had == Present {
			p.present++
		}
	}
}

func (p *pass[R]) object(v record.Value, at *level, visit Visit[R]) (record.Value, error) {
	// The result is built over the front of a copy, so nothing moves until a field is dropped.
	rest := p.arena.CloneFields(v.Fields(), 0)
	fields, renames, lastRenamed := rest[:0], 0, 0
	for left := len(at.entries); left > 0 || at.other != nil; left-- {
		e, i := at.next(rest)
		if e == nil {
			break
		}
		if p.only {
			rest, i = rest[i:], 0
		}
		keep, err := p.field(&rest[i], e, at, visit)
		if err != nil && e == at.other {
			return v, record.InMember(v, rest[i].Name, err)
		} else if err != nil {
			return v, record.InField(e.name, err)
		}
		taken := i
		if keep {
			if taken++; e != at.other && rest[i].Name != e.name {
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
func (p *pass[R]) field(f *record.Field, e *entry, at *level, visit Visit[R]) (keep bool, err error) {
	if e.below == nil && len(e.ends) == 1 && !p.wild && p.inItems == 0 && !f.Value.IsNull() {
		// Most fields need no more than this.
		if path := e.ends[0]; p.marks[path] == byte(Absent) {
			p.marks[path] = byte(Present)
			p.present++
			return visit(&p.rules[path], f)
		}
	}
	rule := -1
	for _, path := range e.ends {
		if at == p.start || p.marks[path]&atTop == 0 {
			if p.mark(path, &f.Value); rule < 0 {
				rule = path
			}
		}
	}
	keep = !p.only
	if e.below != nil && (rule < 0 || !p.only) {
		f.Value, keep, err = p.within(f.Value, e.below, visit)
		if p.only && e == at.other && f.Value.Schema() == nil && len(f.Value.Fields())+len(f.Value.Items()) == 0 {
			keep = false // nothing says that it could hold a selected field
		}
	}
	if rule < 0 || err != nil {
		return keep, err
	}
	return visit(&p.rules[rule], f)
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
		v, err = p.items(v, at, visit)
		return v, true, err
	case kind == record.KindMap && at.other != nil && !p.only:
		v, err = p.entries(v, at.other.below, visit)
		return v, true, err
	case kind == record.KindArray || kind == record.KindNull:
		v, err = p.retype(v, at, visit)
		return v, !p.only || at.other == nil || v.Schema() != nil && v.Schema().Kind >= record.KindArray, err
	default:
		return v, !p.only, nil
	}
}

func (p *pass[R]) items(v record.Value, at *level, visit Visit[R]) (record.Value, error) {
	items := p.arena.Values(len(v.Items()))
	p.inItems++
	for i, item := range v.Items() {
		item, keep, err := p.within(item, at, visit)
		if err != nil {
			return v, record.InItem(i, err)
		}
		if keep {
			items = append(items, item)
		}
	}
	p.inItems--
	return record.Array(items).WithSchema(v.Schema()), nil
}

// entries edits the keys and values of a map whose keys are not names.
func (p *pass[R]) entries(v record.Value, at *level, visit Visit[R]) (_ record.Value, err error) {
	pairs := append(p.arena.Values(len(v.Items())), v.Items()...)
	for i := range pairs {
		if pairs[i], _, err = p.within(pairs[i], at, visit); err != nil {
			return v, record.InEntry(err)
		}
	}
	return record.Map(pairs).WithSchema(v.Schema()), nil
}

func isPresent(v record.Value) bool { return !v.IsNull() }

// retype gives v, which holds no fields, the schema that it would get if it did.
func (p *pass[R]) retype(v record.Value, at *level, visit Visit[R]) (record.Value, error) {
	// Only under ** can a schema that contains itself lead on for ever.
	isOuter := func(outer record.Value) bool { return outer.Schema() == v.Schema() }
	if at.other != nil && slices.ContainsFunc(p.retyping, isOuter) {
		return v, nil
	}
	stand := specimen(p.arena, v.Schema())
	if stand.IsNull() {
		return v, nil
	}
	outer := p.retyping
	if at.other != nil {
		if p.retyped++; p.retyped > maxSpecimens {
			return v, errSpecimens
		}
		p.retyping = append(append(p.arena.Values(len(outer)+1), outer...), v)
	}
	stand, _, err := p.within(stand, at, visit)
	p.retyping = outer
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
