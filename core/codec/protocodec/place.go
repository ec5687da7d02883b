package protocodec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/core/codec/internal/fit"
	"github.com/sluice/sluice/core/codec/protocodec/protoschema"
	"github.com/sluice/sluice/core/record"
)

// place puts each given value in the slot of its field, and returns the unknown fields among them.
func (e *encoder) place(m *message, given []record.Field, slots []*record.Value) (unknown []byte, err error) {
	next := 0
	for i := range given {
		name, v := given[i].Name, &given[i].Value
		var f *field
		if next < len(m.declared) && m.declared[next].Name == name {
			f = m.declared[next]
		} else {
			f = e.named(m, name)
		}
		switch {
		case f != nil:
			next, err = f.order+1, put(f, v, slots)
		case v.IsUnknown():
			if name == record.UnknownName { // else a transform has moved them into another message
				unknown = v.Bytes()
			}
		case m.isUnion(name, *v):
			_, err = e.place(m, v.Fields(), slots)
		default:
			err = m.lacks(name)
		}
		if err != nil {
			return nil, record.InField(name, err)
		}
	}
	return unknown, nil
}

func put(f *field, v *record.Value, slots []*record.Value) error {
	if f.union != nil && f.isNone(*v) {
		return nil
	}
	if slots[f.position] != nil {
		return fmt.Errorf("is a second value for the schema's field %s", f.Name)
	}
	for i := 0; f.union != nil && i < len(f.union.fields); i++ {
		if other := f.union.fields[i]; slots[other.position] != nil {
			return fmt.Errorf("is set beside %s, though the oneof %s holds only one", other.Name, f.union.name)
		}
	}
	slots[f.position] = v
	return nil
}

// named returns the field for a name, or nil. One that Protobuf does not allow goes to its legal form.
func (e *encoder) named(m *message, name string) *field {
	if f, ok := m.byName[name]; ok || protoschema.IsLegal(name) {
		return f
	}
	for _, form := range e.legal.Of(name) {
		if f, ok := m.byName[form]; ok {
			return f
		}
	}
	return nil
}

// isUnion reports whether a value that is none of m's fields is the struct of a oneof.
func (m *message) isUnion(name string, v record.Value) bool {
	if v.Kind() != record.KindObject && !v.IsNull() {
		return false
	}
	unnumbered := strings.TrimSuffix(strings.TrimRight(name, "0123456789"), "_")
	return unionName(v.Schema()) != "" || slices.Contains(m.Oneofs, name) || slices.Contains(m.Oneofs, unnumbered)
}

func (m *message) lacks(name string) error {
	names := make([]string, len(m.Fields))
	for i, f := range m.Fields {
		names[i] = f.Name
	}
	return fit.NotInSchema(name, m.FullName, names)
}
