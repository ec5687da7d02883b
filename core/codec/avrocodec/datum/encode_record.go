package datum

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/segmentio/asm/utf8"

	"github.com/sluice/sluice/core/codec/avrocodec/avsc"
	"github.com/sluice/sluice/core/codec/internal/fit"
	"github.com/sluice/sluice/core/record"
)

var errNullWithDefault = errors.New("is null, but the schema's field is not nullable; make it so, or " +
	"set the converter's ignore.default.for.nullables=false to write its default")

// order says how many fields the objects of a shape start with that are a type's, in its order.
type order struct {
	shape record.Shape
	of    *avsc.Type
	count int
}

func (e *Encoder) inOrder(t *avsc.Type, v record.Value) (count int) {
	known := &e.orders[uint(v.Shape())%uint(len(e.orders))]
	if v.Shape() != 0 && known.shape == v.Shape() && known.of == t {
		return known.count
	}
	for given := v.Fields(); count < min(len(given), len(t.Fields)) && given[count].Name == t.Fields[count].Name; {
		count++
	}
	*known = order{v.Shape(), t, count}
	return count
}

func (e *Encoder) record(dst []byte, t *avsc.Type, v record.Value) (_ []byte, err error) {
	// Fields nearly always come in the schema's order.
	given, done := v.Fields(), 0
	for count := e.inOrder(t, v); done < count; done++ {
		if dst, err = e.field(dst, &t.Fields[done], given[done].Value); err != nil {
			return dst, err
		}
	}
	if done == len(given) {
		for ; done < len(t.Fields) && err == nil; done++ {
			dst, err = e.absent(dst, &t.Fields[done])
		}
		return dst, err
	}
	start := len(e.slots)
	if err = e.place(t, given, done); err != nil {
		return dst, err
	}
	for i := done; i < len(t.Fields) && err == nil; i++ {
		if slot := e.slots[start+i]; slot > 0 {
			dst, err = e.field(dst, &t.Fields[i], given[slot-1].Value)
		} else {
			dst, err = e.absent(dst, &t.Fields[i])
		}
	}
	e.slots = e.slots[:start]
	return dst, err
}

// place pushes a slot for each of t's fields: one more than its position among
// the given ones, or zero. The first few are done, and need none.
func (e *Encoder) place(t *avsc.Type, given []record.Field, done int) error {
	e.slots = append(e.slots, make([]int32, len(t.Fields))...)
	slots, next := e.slots[len(e.slots)-len(t.Fields):], done
	for i := done; i < len(given); i++ {
		name := given[i].Name
		if next >= len(t.Fields) || t.Fields[next].Name != name {
			position, known := e.position(t, name)
			if !known && e.Dialect >= Default {
				continue // Java passes over these in a default
			}
			if next = position; !known {
				return record.InField(name, unknownField(t, name))
			}
		}
		if next < done || slots[next] != 0 {
			return record.InField(name, fmt.Errorf("is a second value for the schema's field %s", t.Fields[next].Name))
		}
		slots[next] = int32(i + 1)
		next++
	}
	return nil
}

// position finds the field for name. A name that Avro does not allow, such as a
// CSV header, goes to the field that has either of its legal forms.
func (e *Encoder) position(t *avsc.Type, name string) (int, bool) {
	if i, ok := t.Position(name); ok {
		return i, true
	}
	for _, form := range e.legal.Of(name) {
		if i, ok := t.Position(form); ok {
			return i, true
		}
	}
	return 0, false
}

func unknownField(t *avsc.Type, name string) error {
	names := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		names[i] = f.Name
	}
	return fit.NotInSchema(name, t.Name, names)
}

// hasFieldsOf reports whether t has each of the given fields, and requires no other.
func (e *Encoder) hasFieldsOf(t *avsc.Type, given []record.Field) bool {
	required := 0
	for i := range t.Fields {
		if isRequired(&t.Fields[i]) {
			required++
		}
	}
	for _, f := range given {
		i, known := e.position(t, f.Name)
		if !known {
			return false
		}
		if isRequired(&t.Fields[i]) {
			required--
		}
	}
	return required <= 0
}

func isRequired(f *avsc.Field) bool { return !f.HasDefault && !f.Type.Nullable() }

// field is anyField with a short cut for what most fields are: a string or a
// number, which may be nullable, and is given as one.
func (e *Encoder) field(dst []byte, f *avsc.Field, v record.Value) ([]byte, error) {
	t, out := f.Type, dst
	if len(t.Branches) == 2 && t.Branches[0].Kind == avsc.Null && e.Dialect == Plain {
		if v.IsNull() && (e.KeepNulls || v.OrDefault().IsNull()) {
			return append(dst, 0), nil
		}
		t, out = t.Branches[1], append(out, 1<<1)
	}
	switch kind := v.Kind(); {
	case t.Meaning != avsc.Plain:
	case t.Kind == avsc.Double && kind == record.KindFloat64 && fit.IsSurelyExact(v):
		return binary.LittleEndian.AppendUint64(out, math.Float64bits(v.Float())), nil
	case t.Kind == avsc.String && (v.IsPlain() || kind == record.KindString && utf8.Valid(v.Bytes())):
		return appendSized(out, v.Text()), nil
	case t.Kind == avsc.Long && kind.IsInt(), t.Kind == avsc.Int && kind.IsInt() && record.KindInt32.Holds(v.Int()):
		return binary.AppendVarint(out, v.Int()), nil
	}
	return e.anyField(dst, f, v)
}

func (e *Encoder) anyField(dst []byte, f *avsc.Field, v record.Value) ([]byte, error) {
	if v.IsNull() && !e.KeepNulls {
		v = v.OrDefault()
	}
	out, err := e.value(dst, f.Type, v)
	switch {
	case err == nil:
		return out, nil
	case f.HasDefault && e.Dialect == Plain && (v.IsNull() && !e.KeepNulls || fit.IsBlank(v)):
		e.strain += replaced
		return e.absent(dst, f)
	case f.HasDefault && e.Dialect == Plain && v.IsNull():
		return dst, record.InField(f.Name, errNullWithDefault)
	default:
		return dst, record.InField(f.Name, explain(err, f.Type, v))
	}
}

func (e *Encoder) absent(dst []byte, f *avsc.Field) (_ []byte, err error) {
	dialect := e.Dialect
	switch {
	case f.Default.IsNull() && f.Type.NullBranch() == 0:
		return append(dst, 0), nil
	case isRequired(f), dialect == Default: // a default is spelled out whole
		err = fit.ErrMissing
	case dialect == filling && !e.waste(0): // defaults within defaults can double at every level
		err = errTooCostly
	default:
		strain := e.strain
		if !f.Default.IsNull() {
			strain += adjusted
		}
		e.Dialect = filling
		if dst, err = e.value(dst, f.Type, f.Default); err != nil {
			err = fmt.Errorf("is missing, and the schema's default is no %s", f.Type.Describe())
		}
		e.Dialect, e.strain = dialect, strain
	}
	if err != nil {
		return dst, record.InField(f.Name, err)
	}
	return dst, nil
}
