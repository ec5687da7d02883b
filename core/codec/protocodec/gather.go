package protocodec

import (
	"errors"
	"slices"

	"github.com/sluice/sluice/core/codec/internal/fit"
	"github.com/sluice/sluice/core/codec/protocodec/protoschema"
	"github.com/sluice/sluice/core/record"
)

var errKeyTwice = errors.New("is a list of entries, which is read as a map, and two of them have one key")

// finish makes the values that need all of a message's data: its lists, maps, inner messages and unions.
func (d *decoder) finish(m *message, fields []record.Field, lists int) (err error) {
	if d.budget < 0 {
		return errTooMany
	}
	for i, f := range m.gathered {
		if seen := d.lists[lists+i]; len(seen) > 0 {
			if fields[f.slot].Value, err = d.gathered(f, seen); err != nil {
				return record.InField(f.Name, err)
			}
		}
	}
	for i := 0; m.hasRequired && i < len(m.fields); i++ {
		if f := m.fields[i]; f.Label == protoschema.Required && fields[f.slot].Value.IsNull() {
			return record.InField(f.Name, fit.ErrMissing)
		}
	}
	for _, u := range m.unions {
		if u.schema == nil {
			break
		}
		members := fields[u.fields[0].slot:][:len(u.fields)]
		if slices.ContainsFunc(members, func(f record.Field) bool { return !f.Value.IsNull() }) {
			fields[u.slot].Value = record.Object(members).Conforming(u.schema)
		}
	}
	return nil
}

// gathered returns a field's value. Of a message, seen holds only its bytes so far.
func (d *decoder) gathered(f *field, seen []record.Value) (_ record.Value, err error) {
	switch {
	case f.isMap:
		v, err := d.entries(f, seen)
		return v.Conforming(f.schema), err
	case f.Label != protoschema.Repeated:
		return d.value(f, d.joined(seen))
	}
	for i := 0; i < len(seen) && f.message != nil; i++ {
		if seen[i], err = d.value(f, seen[i].Bytes()); err != nil {
			return record.Value{}, record.InItem(i, err)
		}
	}
	return record.Array(seen).Conforming(f.schema), nil
}

// joined returns a message that came in pieces, which Protobuf merges as if they were one.
func (d *decoder) joined(pieces []record.Value) []byte {
	if len(pieces) == 1 {
		return pieces[0].Bytes()
	}
	size := 0
	for _, piece := range pieces {
		size += len(piece.Text())
	}
	d.budget -= size / valuesPerByte // each depth could copy all that is in it
	data := d.arena.Bytes(size)
	for _, piece := range pieces {
		data = append(data, piece.Text()...)
	}
	return data
}

// entries returns a map: an object if its keys are text, and else its keys and values in turn.
func (d *decoder) entries(f *field, seen []record.Value) (record.Value, error) {
	isText := f.schema.Key.Kind == record.KindString
	named, pairs := d.arena.Fields(len(seen)), d.arena.Values(2*len(seen))
	for i := range seen {
		key, value, err := d.entry(f.message, seen[i].Bytes())
		if err != nil {
			return record.Value{}, record.InItem(i, err)
		}
		name := key.Text()
		if !isText {
			name = d.arena.KeepText(record.AppendText(d.arena.Buffer(), key))
		}
		named, pairs = append(named, record.Field{Name: name, Value: value}), append(pairs, key, value)
	}
	if d.arena.Repeated(named) >= 0 {
		if !f.message.MapEntry {
			return record.Value{}, errKeyTwice
		}
		named, pairs = lastOfEachKey(named, pairs)
	}
	if isText {
		return record.Object(named), nil
	}
	return record.Map(pairs), nil
}

func (d *decoder) entry(m *message, data []byte) (key, value record.Value, err error) {
	fields, err := d.message(m, data)
	if err != nil {
		return key, value, err
	}
	key, value = fields[0].Value, fields[1].Value
	if value.IsNull() && m.MapEntry { // it is a message, and an empty one
		value, err = d.value(m.declared[1], nil)
	}
	return key, value, err
}

func lastOfEachKey(named []record.Field, pairs []record.Value) ([]record.Field, []record.Value) {
	positions := map[string]int{}
	for i, f := range named {
		at, seen := positions[f.Name]
		if !seen {
			at, positions[f.Name] = len(positions), len(positions)
		}
		named[at], pairs[2*at], pairs[2*at+1] = f, pairs[2*i], pairs[2*i+1]
	}
	return named[:len(positions)], pairs[:2*len(positions)]
}
