package expression

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/sluice/sluice/core/record"
)

var errTooDeep = fmt.Errorf("the result is nested more than %d deep", record.MaxDepth)

// enter pays for copying v into a result. Lists can share items, so a result can be far larger than its cost so far.
func (s *Scope) enter(v record.Value, depth int) error {
	if depth > record.MaxDepth {
		return errTooDeep
	}
	steps := len(v.Text())/bytesPerStep + len(v.Items())*stepsPerValue
	for _, f := range v.Fields() {
		steps += stepsPerValue + len(f.Name)/bytesPerStep
	}
	return s.spend(steps)
}

// plain returns v as a record without a schema holds it.
func (s *Scope) plain(v record.Value, depth int) (_ record.Value, err error) {
	if err := s.enter(v, depth); err != nil || v.Schema() == nil && v.Kind() < record.KindArray {
		return v, err
	}
	switch typeOf(v) {
	case listType, mapType:
		return s.rebuild(v, func(item record.Value, _ bool) (record.Value, error) { return s.plain(item, depth+1) })
	case uintType, decimalType:
		if v.Kind().IsInt() && v.Int() >= 0 {
			return record.Int64(v.Int()), nil
		}
		return toDecimal(s, []record.Value{v})
	case timestampType:
		t, err := instant(v)
		return record.Int(record.KindTimestamp, t.UnixMilli()), err
	case durationType:
		return s.stringOf(v)
	default:
		return v.WithSchema(nil), nil
	}
}

// conversion returns what an item of a list becomes, or a key or value of a map.
type conversion func(item record.Value, isKey bool) (record.Value, error)

// rebuild returns a list or a map without its schema, and with all that is in it converted.
func (s *Scope) rebuild(v record.Value, convert conversion) (_ record.Value, err error) {
	if v.Kind() == record.KindObject {
		fields := s.arena.CloneFields(v.Fields(), 0)
		for i := 0; i < len(fields) && err == nil; i++ {
			fields[i].Value, err = convert(fields[i].Value, false)
		}
		return record.Object(fields), err
	}
	items := append(s.arena.Values(len(v.Items())), v.Items()...)
	for i := 0; i < len(items) && err == nil; i++ {
		items[i], err = convert(items[i], v.Kind() == record.KindMap && i%2 == 0)
	}
	if v.Kind() == record.KindMap {
		return record.Map(items), err
	}
	return record.Array(items), err
}

// conform returns v as a value of the schema to. It changes a number's type only where no digit is lost.
func (s *Scope) conform(v record.Value, to *record.Schema, depth int) (_ record.Value, err error) {
	if err := s.enter(v, depth); err != nil {
		return v, err
	}
	from, want := typeOf(v), typesOf(to)
	switch {
	case from == nullType && (to.Optional || v.Schema() == to):
		return record.Null(to), nil
	case to.Kind == record.KindObject && v.Kind() == record.KindObject:
		v, err = s.conformStruct(v, to, depth)
	case from == want && (to.Kind == record.KindArray || to.Kind == record.KindMap):
		v, err = s.rebuild(v, func(item record.Value, isKey bool) (record.Value, error) {
			if isKey {
				return s.conform(item, to.Key, depth+1)
			}
			return s.conform(item, to.Elem, depth+1)
		})
	case from == timestampType && want == timestampType:
		v, err = s.conformTime(v, to)
	case from == want && v.Kind() == to.Kind && from != decimalType:
	case from&numberType != 0 && want&numberType != 0 && to.Kind != record.KindObject:
		v, err = s.conformNumber(v, to)
	case from&(durationType|typeType) != 0 && want == stringType:
		v, err = s.stringOf(v)
	default:
		err = wrongType(want, from)
	}
	return v.WithSchema(to), err
}

func (s *Scope) conformStruct(v record.Value, to *record.Schema, depth int) (record.Value, error) {
	have, fields := v.Fields(), s.arena.Fields(len(to.Fields))
	for i, f := range to.Fields {
		var item record.Value
		if i < len(have) && have[i].Name == f.Name {
			item = have[i].Value
		} else {
			item, _ = v.Get(f.Name)
		}
		item, err := s.conform(item, f.Schema, depth+1)
		if err != nil {
			return v, err
		}
		fields = append(fields, record.Field{Name: f.Name, Value: item})
	}
	return record.Object(fields), nil
}

func (s *Scope) conformNumber(v record.Value, to *record.Schema) (record.Value, error) {
	switch to.Kind {
	case record.KindFloat64:
		return record.Float64(floatOf(v)), nil
	case record.KindFloat32:
		f := float32(floatOf(v))
		if math.IsInf(float64(f), 0) && isFinite(v) {
			return v, errors.New("the result is out of the range of float32")
		}
		return record.Float32(f), nil
	}
	d, err := decimalOf(v)
	if err != nil {
		return v, err
	}
	scale := scaleOf(to)
	exact := d.truncated(scale)
	switch {
	case exact.minus(d).sign() != 0:
		return v, fmt.Errorf("the result has more than %d decimal places; round it with decimal(x, %[1]d)", scale)
	case to.Kind == record.KindDecimal:
		return s.decimalValue(exact)
	}
	n, fits := exact.int64()
	if !fits || !to.Kind.Holds(n) {
		return v, fmt.Errorf("the result is out of the range of %s", to.Kind)
	}
	return record.Int(to.Kind, n), nil
}

// conformTime drops what is finer than the schema's unit.
func (s *Scope) conformTime(v record.Value, to *record.Schema) (record.Value, error) {
	unit := to.TimeUnit()
	if v.Kind() == to.Kind && record.UnitOf(v) == unit {
		return v, nil
	}
	t, err := instant(v)
	if err != nil {
		return v, err
	}
	switch midnight := t.Truncate(record.Day); unit.Of {
	case record.KindDate:
		return record.Int(to.Kind, midnight.Unix()/int64(record.Day/time.Second)), nil
	case record.KindTime:
		return record.Int(to.Kind, int64(t.Sub(midnight)/unit.Length)), nil
	case record.KindTimestamp:
		n, err := sinceEpoch(t, unit.Length)
		return record.Int(to.Kind, n), err
	default:
		return s.stringOf(v)
	}
}
