package datum

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/segmentio/asm/utf8"

	"github.com/sluice/sluice/core/codec/avrocodec/avsc"
	"github.com/sluice/sluice/core/codec/internal/fit"
	"github.com/sluice/sluice/core/record"
)

// Dialect is a way of spelling Avro values in JSON.
type Dialect uint8

const (
	// Plain is JSON and CSV as people write them, and Connect's values: unions are
	// not wrapped, bytes are base64, and text becomes what the schema asks for.
	Plain Dialect = iota
	// Wrapped is Avro's own JSON encoding: a union is {"string":"a"}, and each
	// character of a string is a byte.
	Wrapped
	// Default is how a schema spells defaults: as Wrapped, but for the unions.
	Default
	// filling is Default in place of an absent field, where it may leave out fields in its turn.
	filling
)

var errNotUTF8 = errors.New("is text that is not UTF-8, which an Avro string must be")

// Encoder writes values into schemas, by name, and never rounds or drops anything.
// The zero Encoder is ready; it is not safe for concurrent use.
type Encoder struct {
	Dialect Dialect
	// KeepNulls stops a null from becoming a default.
	KeepNulls bool
	// BareUnions lets Wrapped take a union's value without its wrapper too.
	BareUnions bool

	attempt
	slots   []int32 // for each open record's fields, where the value has them
	scratch []byte
	room    fit.Room
	orders  [64]order
	legal   fit.Respellings
}

// attempt is what an Encoder knows of the value that it is writing.
type attempt struct {
	depth    int
	choosing int // how many unions around it are trying their branches
	strain   int // how far what was written is from what was given: see [Encoder.bestFit]
	wasted   int // see maxWasted
	// unwrapped and readBytes say that it has a wrapped union, and text that was read as bytes.
	unwrapped, readBytes bool
}

// Append appends v to dst as a value of type t.
func (e *Encoder) Append(dst []byte, t *avsc.Type, v record.Value) ([]byte, error) {
	e.attempt, e.slots = attempt{}, e.slots[:0]
	out, err := e.value(dst, t, v)
	if (err != nil || e.unwrapped) && e.Dialect == Plain && v.Schema() == nil {
		return e.reconsider(dst, t, v)
	}
	return out, explain(err, t, v)
}

// reconsider writes JSON that may be in Avro's own encoding. That spells bytes
// differently, so the whole of v is read one way or the other.
func (e *Encoder) reconsider(dst []byte, t *avsc.Type, v record.Value) ([]byte, error) {
	e.attempt, e.slots, e.Dialect = attempt{}, e.slots[:0], Wrapped
	out, wrappedErr := e.value(dst, t, v)
	if e.Dialect = Plain; wrappedErr == nil && e.unwrapped {
		return out, nil
	}
	e.attempt, e.slots = attempt{}, e.slots[:0]
	out, err := e.value(dst, t, v)
	if err == nil && e.readBytes {
		err = wrappedErr
	}
	return out, explain(err, t, v)
}

func explain(err error, t *avsc.Type, v record.Value) error {
	switch _, explained := errors.AsType[*record.FieldError](err); {
	case err == nil, explained, errors.Is(err, errUnwrapped):
		return err
	case fit.IsBlank(v):
		return fmt.Errorf("is empty, but the schema wants %s; make the field nullable, or give it a default",
			t.Describe())
	case errors.Is(err, fit.ErrMisfit) && v.IsNull():
		return fmt.Errorf("is null, but the schema wants %s; make the field nullable", t.Describe())
	case errors.Is(err, fit.ErrRange) && v.Kind() == record.KindDecimal && t.NonNull().Describe() == "long":
		// A schema that is made for Protobuf's uint64 has a long, as other converters' have.
		return errors.New("is out of range for long; Cast it to a string, or make it a decimal in schema.file")
	default:
		return fit.Explain(err, v, t.Describe())
	}
}

func (e *Encoder) value(dst []byte, t *avsc.Type, v record.Value) ([]byte, error) {
	if t.Kind == avsc.Union {
		return e.union(dst, t, v)
	}
	if isUnionStruct(v) && t.Name != avsc.UnionName {
		_, v = chosen(v)
	}
	if e.choosing > 0 && !e.isNatural(t, v) {
		e.strain += strainOf(v)
	}
	switch t.Kind {
	case avsc.Null:
		if v.IsNull() {
			return dst, nil
		}
	case avsc.Boolean:
		return e.boolean(dst, v)
	case avsc.Int, avsc.Long:
		n, err := e.integer(t, v)
		if err == nil && t.Kind == avsc.Int && n != int64(int32(n)) {
			err = fit.ErrRange
		}
		return binary.AppendVarint(dst, n), err
	case avsc.Float, avsc.Double:
		return e.float(dst, t, v)
	case avsc.String:
		return appendString(dst, t, v)
	case avsc.Bytes, avsc.Fixed:
		return e.bytes(dst, t, v)
	case avsc.Enum:
		if v.Kind() == record.KindString {
			if i, ok := t.Position(v.Text()); ok {
				return binary.AppendVarint(dst, int64(i)), nil
			}
			return dst, fit.ErrSymbol
		}
	default:
		return e.container(dst, t, v)
	}
	return dst, fit.ErrMisfit
}

func (e *Encoder) container(dst []byte, t *avsc.Type, v record.Value) (_ []byte, err error) {
	if e.depth >= record.MaxDepth {
		return dst, errTooDeep
	}
	e.depth++
	switch kind := v.Kind(); {
	case t.Kind == avsc.Record && kind == record.KindObject:
		dst, err = e.record(dst, t, v)
	case t.Kind == avsc.Map && kind == record.KindObject:
		dst, err = e.stringMap(dst, t.Elem, v.Fields())
	case t.Kind == avsc.Array && kind == record.KindArray:
		dst, err = e.array(dst, t.Elem, v.Items())
	case t.Kind == avsc.Array && (kind == record.KindMap || kind == record.KindObject) && t.Elem.IsMapEntry():
		dst, err = e.entries(dst, t.Elem, v)
	default:
		err = fit.ErrMisfit
	}
	e.depth--
	return dst, err
}

func appendString(dst []byte, t *avsc.Type, v record.Value) ([]byte, error) {
	if v.Kind() != record.KindString {
		return dst, fit.ErrMisfit
	}
	if t.Meaning == avsc.UUID && logicalOf(v).Meaning != avsc.UUID {
		if _, ok := avsc.ParseUUID(v.Text()); !ok {
			return dst, fit.ErrSpelling
		}
	}
	if !v.IsPlain() && !utf8.Valid(v.Bytes()) {
		return dst, errNotUTF8
	}
	return appendSized(dst, v.Text()), nil
}

func appendSized(dst []byte, content string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(content))<<1), content...)
}

// openBlock starts the one block of an array or a map. A zero byte ends it.
func openBlock(dst []byte, count int) []byte {
	if count == 0 {
		return dst
	}
	return binary.AppendVarint(dst, int64(count))
}

func (e *Encoder) array(dst []byte, elem *avsc.Type, items []record.Value) (_ []byte, err error) {
	dst = openBlock(dst, len(items))
	for i, item := range items {
		if dst, err = e.value(dst, elem, item); err != nil {
			return dst, record.InItem(i, explain(err, elem, item))
		}
	}
	return append(dst, 0), nil
}

func (e *Encoder) stringMap(dst []byte, elem *avsc.Type, fields []record.Field) (_ []byte, err error) {
	dst = openBlock(dst, len(fields))
	for _, f := range fields {
		if !utf8.Valid(record.BytesOf(f.Name)) {
			return dst, errNotUTF8
		}
		if dst, err = e.value(appendSized(dst, f.Name), elem, f.Value); err != nil {
			return dst, record.InEntry(explain(err, elem, f.Value))
		}
	}
	return append(dst, 0), nil
}

// entries writes a map as an array of key and value records.
func (e *Encoder) entries(dst []byte, entry *avsc.Type, v record.Value) (_ []byte, err error) {
	fields, pairs := v.Fields(), v.Items()
	count := len(fields) + len(pairs)/2
	dst = openBlock(dst, count)
	for i := range count {
		pair := [2]record.Field{{Name: "key"}, {Name: "value"}}
		if v.Kind() == record.KindObject {
			pair[0].Value, pair[1].Value = record.String(fields[i].Name), fields[i].Value
		} else {
			pair[0].Value, pair[1].Value = pairs[2*i], pairs[2*i+1]
		}
		for j := range pair {
			if dst, err = e.field(dst, &entry.Fields[j], pair[j].Value); err != nil {
				return dst, record.InItem(i, err)
			}
		}
	}
	return append(dst, 0), nil
}

// logicalOf returns the logical type that v was read from Avro with, if any.
func logicalOf(v record.Value) avsc.Logical {
	origin := avsc.OriginOf(v.Schema())
	if origin == nil || origin.Of.Kind != v.Kind() {
		return avsc.Logical{}
	}
	return origin.Type.NonNull().Logical
}
