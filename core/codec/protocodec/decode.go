package protocodec

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sluice/sluice/core/codec/protocodec/protoschema"
	"github.com/sluice/sluice/core/record"
)

const (
	// maxDepth is how deeply messages may nest, as in Java and C++.
	maxDepth = 100
	// Two bytes can stand for a message of many fields, so a record's values are bounded by its size.
	freeValues, valuesPerByte = 1 << 17, 32
)

var (
	errMalformed = errors.New("the Protobuf data is malformed or ends early")
	errWireType  = errors.New("is encoded as another type than its schema's; the data may have another schema")
	errNotUTF8   = errors.New("is text that is not UTF-8, which a Protobuf string must be")
	errTooDeep   = fmt.Errorf("messages are nested more than %d deep", maxDepth)
	errTooMany   = errors.New("the message stands for too many values; split it into several records")

	warnOfUnknown sync.Once
)

// decoder reads messages into values, which borrow from the data and from an arena.
type decoder struct {
	keepUnknown bool

	arena  *record.Arena
	depth  int
	budget int
	// lists holds, for each gathered field of each open message, what has been seen of it.
	lists [][]record.Value
}

func (d *decoder) decode(a *record.Arena, root *message, data []byte) (record.Value, error) {
	d.arena, d.depth, d.lists = a, 0, d.lists[:0]
	d.budget = min(freeValues+valuesPerByte*len(data), record.MaxValues)
	return d.value(root.whole, data)
}

// value returns one value of a field whose type is a message.
func (d *decoder) value(f *field, data []byte) (record.Value, error) {
	fields, err := d.message(f.message, data)
	if err != nil {
		return record.Value{}, err
	}
	if f.item.Kind != record.KindObject && len(fields) == len(f.message.members) {
		if v, ok := f.message.known.read(d.arena, fields); ok {
			return v.Conforming(f.item), nil
		}
	}
	return record.Object(fields).Conforming(f.item), nil
}

// message returns the members of a message, and after them any unknown fields.
func (d *decoder) message(m *message, data []byte) (_ []record.Field, err error) {
	if d.budget -= len(m.blank) + 1; d.budget < 0 {
		return nil, errTooMany
	}
	if d.depth++; d.depth > maxDepth {
		return nil, errTooDeep
	}
	fields, lists := d.arena.CloneFields(m.blank, 0), len(d.lists)
	d.lists = append(d.lists, make([][]record.Value, len(m.gathered))...)
	var unknown []byte
	for next := 0; len(data) > 0; {
		tag, size := varint(data)
		number, wireType := protowire.DecodeTag(tag)
		if size < 0 || number < 1 || number > protoschema.MaxNumber {
			return nil, errMalformed
		}
		f := m.numbered(int(number), next)
		if f == nil {
			if unknown, data = d.skip(m, unknown, data); data == nil {
				return nil, errMalformed
			}
			continue
		}
		if next = f.position + 1; f.union != nil {
			d.clearOthers(m, f, fields, lists)
		}
		if data, err = d.field(f, wireType, &fields[f.slot].Value, lists+f.list, data[size:]); err != nil {
			return nil, record.InField(f.Name, err)
		}
	}
	if err := d.finish(m, fields, lists); err != nil {
		return nil, err
	}
	d.depth, d.lists, fields = d.depth-1, d.lists[:lists], fields[:len(m.members)]
	if unknown != nil {
		fields = append(d.arena.CloneFields(fields, 1), record.Unknown(unknown))
	}
	return fields, nil
}

// varint is [protowire.ConsumeVarint], with no call for the commonest size.
func varint(data []byte) (n uint64, size int) {
	if len(data) > 0 && data[0] < 0x80 {
		return uint64(data[0]), 1
	}
	return protowire.ConsumeVarint(data)
}

// numbered returns the field with a number, or nil. Writers put them in order, so it is likely the next.
func (m *message) numbered(number, next int) *field {
	if next < len(m.fields) && m.fields[next].Number == number {
		return m.fields[next]
	}
	if i, ok := slices.BinarySearchFunc(m.fields, number, func(f *field, n int) int { return f.Number - n }); ok {
		return m.fields[i]
	}
	return nil
}

// skip passes over a field that m lacks, and adds it to unknown if that is kept. The rest is nil if it is malformed.
func (d *decoder) skip(m *message, unknown, data []byte) (_, rest []byte) {
	number, _, size := protowire.ConsumeField(data)
	switch {
	case size < 0:
		return nil, nil
	case !d.keepUnknown:
		warnOfUnknown.Do(func() {
			slog.Warn("Protobuf fields that their schema lacks are left out: they go on only into Protobuf, "+
				"and never past a transform that hides or removes fields", "message", m.FullName, "number", number)
		})
		return nil, data[size:]
	case cap(unknown)-len(unknown) < size:
		unknown = append(d.arena.Bytes(2*len(unknown)+size), unknown...)
	}
	return append(unknown, data[:size]...), data[size:]
}

// clearOthers unsets the fields that share a oneof with f: the last one in the data wins.
func (d *decoder) clearOthers(m *message, f *field, fields []record.Field, lists int) {
	d.budget -= len(f.union.fields) / valuesPerByte
	for i := 0; i < len(f.union.fields) && d.budget >= 0; i++ {
		if other := f.union.fields[i]; other != f {
			if fields[other.slot] = m.blank[other.slot]; other.message != nil {
				d.lists[lists+other.list] = nil
			}
		}
	}
}

// field reads what follows a tag into a field's slot, or into its list, and returns the rest.
func (d *decoder) field(f *field, wireType protowire.Type, slot *record.Value, list int, data []byte) ([]byte, error) {
	repeated := f.Label == protoschema.Repeated
	packed := repeated && wireType == protowire.BytesType
	if wireType != f.wireType && !packed {
		return nil, errWireType
	}
	bits, size := consume(wireType, data)
	if size < 0 || wireType == protowire.BytesType && bits > uint64(len(data)-size) {
		return nil, errMalformed
	}
	var v record.Value
	var err error
	if data = data[size:]; wireType != protowire.BytesType {
		v, err = number(d.arena, f, bits)
	} else {
		content := data[:bits]
		switch data = data[bits:]; {
		case f.wireType != protowire.BytesType:
			return data, d.packed(f, list, content)
		case f.Kind != protoschema.String:
			v = record.Bytes(content)
		default:
			v, err = text(f, record.TextOf(content))
		}
	}
	if v = v.Conforming(f.item); !repeated && f.message == nil {
		*slot = v
		return data, err
	}
	if err == nil {
		err = d.gather(list, v)
	}
	return data, err
}

// text returns a string. Most are plain, which spares encoders from looking at them again.
func text(f *field, content string) (record.Value, error) {
	if v := record.StringBefore(content, '"'); v.IsPlain() && len(v.Text()) == len(content) {
		return v, nil
	}
	if f.checksText && !utf8.ValidString(content) {
		return record.Value{}, errNotUTF8
	}
	return record.String(content), nil
}

// consume reads a number's bits, or a length.
func consume(wireType protowire.Type, data []byte) (bits uint64, size int) {
	switch wireType {
	case protowire.Fixed64Type:
		return protowire.ConsumeFixed64(data)
	case protowire.Fixed32Type:
		n, size := protowire.ConsumeFixed32(data)
		return uint64(n), size
	default:
		return varint(data)
	}
}

func (d *decoder) packed(f *field, list int, data []byte) error {
	for len(data) > 0 {
		bits, size := consume(f.wireType, data)
		if size < 0 {
			return errMalformed
		}
		v, err := number(d.arena, f, bits)
		if err == nil {
			err = d.gather(list, v.Conforming(f.item))
		}
		if data = data[size:]; err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) gather(list int, v record.Value) error {
	if d.budget--; d.budget < 0 {
		return errTooMany
	}
	items := d.lists[list]
	if len(items) == cap(items) {
		items = append(d.arena.Values(2*len(items)+2), items...)
	}
	d.lists[list] = append(items, v)
	return nil
}

// number returns the value of a field that is not text, bytes or a message.
func number(a *record.Arena, f *field, bits uint64) (record.Value, error) {
	n := int64(bits)
	switch f.Kind {
	case protoschema.Double:
		return record.Float64(math.Float64frombits(bits)), nil
	case protoschema.Float:
		return record.Float32(math.Float32frombits(uint32(bits))), nil
	case protoschema.Bool:
		return record.Bool(bits != 0), nil
	case protoschema.Int32, protoschema.Sfixed32:
		n = int64(int32(bits))
	case protoschema.Uint32:
		n = int64(uint32(bits))
	case protoschema.Sint32:
		n = protowire.DecodeZigZag(bits & math.MaxUint32)
	case protoschema.Sint64:
		n = protowire.DecodeZigZag(bits)
	case protoschema.Uint64, protoschema.Fixed64:
		if n < 0 { // Connect's int64 would turn it negative
			return record.Decimal(record.TextOf(strconv.AppendUint(a.Bytes(20), bits, 10))), nil
		}
	case protoschema.EnumKind:
		if n = int64(int32(bits)); f.item.Kind == record.KindString {
			return f.enum.symbol(a, int32(n)), nil
		}
	}
	if !f.item.Kind.Holds(n) {
		return record.Value{}, fmt.Errorf("is out of range for %s, which its options say it is", f.item.Kind)
	}
	return record.Int(f.item.Kind, n), nil
}

func (e *enum) symbol(a *record.Arena, n int32) record.Value {
	if v, ok := e.symbols[n]; ok {
		return v
	}
	text := append(a.Bytes(len(e.unknownPrefix)+len("-2147483648")), e.unknownPrefix...)
	return record.String(record.TextOf(strconv.AppendInt(text, int64(n), 10)))
}
