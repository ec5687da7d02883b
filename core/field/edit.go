package field

import (
	"github.com/sluice/sluice/core/internal/unchecked"
	"github.com/sluice/sluice/core/record"
)

// Visit is called for each selected field, with its path's rule. It may change
// the field's value and name, and reports whether the field stays.
//
// Under a null struct or an empty array it is called with typed nulls, so that
// the schema changes as it would for a record that had the field.
type Visit[R any] func(rule *R, f *record.Field) (keep bool, err error)

// maxFlat is how many names are looked for one by one. Without a shape, half as many are quicker in a walk.
const maxFlat = 8

// hit is where an object has one of a selection's paths.
type hit struct{ field, path uint32 }

// Edit returns the object v with its selected fields as visit leaves them.
func (s *Selection[R]) Edit(a *record.Arena, v record.Value, visit Visit[R]) (record.Value, Found, error) {
	// Most edits are of a few top-level names that are all there, and not null. They need no walk.
	count, fields := len(s.paths), v.Fields()
	if s.nested || count == 0 || count > maxFlat || count > maxFlat/2 && v.Shape() == 0 {
		return s.walk(a, v, visit, false)
	}
	var hits [maxFlat]hit // in the object's order
	for path := range count {
		field := a.Index(v, &s.paths[path].first)
		if uint(field) >= uint(len(fields)) || fields[field].Value.IsNull() {
			return s.walk(a, v, visit, false)
		}
		i := path
		for ; i > 0 && hits[i-1].field > uint32(field); i-- {
			hits[i] = hits[i-1]
		}
		hits[i] = hit{uint32(field), uint32(path)}
	}
	d := draft{fields: a.Draft(fields, unchecked.Promise{}), shape: v.Shape()}
	for _, h := range hits[:count] {
		i := int(h.field) - d.dropped
		f := &d.fields[i]
		name := f.Name
		switch keep, err := visit(&s.rules[h.path], f); {
		case err != nil:
			return v, Found{}, record.InField(s.paths[h.path].Name(), err)
		case !keep:
			d.drop(a, i)
		case !record.IsSameText(f.Name, name):
			d.rename(a, i, name)
		}
	}
	if d.mayCollide {
		v, err := Distinct(a, v, d.fields)
		return v, Found{}, err
	}
	return v.WithFields(d.fields).WithShape(d.shape, unchecked.Promise{}), Found{}, nil
}

// draft is an object's fields while they are edited, and the shape that they have.
type draft struct {
	fields     []record.Field
	shape      record.Shape
	dropped    int
	mayCollide bool
}

func (d *draft) drop(a *record.Arena, i int) {
	d.fields, d.shape = a.Delete(d.fields, i, unchecked.Promise{}), d.shape.Without(i)
	d.dropped++
}

// rename notes that a field has lost its old name.
func (d *draft) rename(a *record.Arena, i int, old string) {
	name := a.Name(d.fields[i].Name)
	if name == nil {
		d.shape, d.mayCollide = 0, true
		return
	}
	d.fields[i].Name = old // as the shape has it
	other := a.Index(record.Object(d.fields).WithShape(d.shape, unchecked.Promise{}), name)
	d.fields[i].Name, d.shape = name.String(), d.shape.Renamed(i, name)
	d.mayCollide = d.mayCollide || other >= 0 && other != i
}
