package protocodec

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sluice/sluice/core/codec/internal/fit"
	"github.com/sluice/sluice/core/codec/protocodec/protoschema"
	"github.com/sluice/sluice/core/record"
)

var (
	errNoPresence = errors.New("is null or empty, which would be read back as zero; declare the field optional")
	errNullItem   = errors.New("is null, which a Protobuf list or map cannot hold")
)

// encoder writes values into messages, by name, and never rounds or drops anything.
type encoder struct {
	keepNulls bool
	// isProtoJSON follows Protobuf's own JSON, where null is any field's default, and floats are rounded.
	isProtoJSON bool

	depth int
	// slots holds, for each field of each open message, its value or nil.
	slots   []*record.Value
	scratch []byte
	legal   fit.Respellings
}

func (e *encoder) encode(dst []byte, root *message, v record.Value) ([]byte, error) {
	e.depth, e.slots = 0, e.slots[:0]
	dst, err := e.content(dst, root.whole, v)
	if err != nil {
		return dst, explain(err, root.whole, v)
	}
	return dst, nil
}

func explain(err error, f *field, v record.Value) error {
	if _, explained := errors.AsType[*record.FieldError](err); explained {
		return err
	}
	want := f.Type()
	if f.Message != nil {
		want = f.Message.FullName
	}
	return fit.Explain(err, v, want)
}

// content appends the fields of a message, without its length.
func (e *encoder) content(dst []byte, f *field, v record.Value) (_ []byte, err error) {
	if e.depth++; e.depth > maxDepth {
		return dst, errTooDeep
	}
	switch m := f.message; {
	case m.known != knownNot && !isSpelledOut(m, v):
		dst, err = e.appendKnown(dst, f, v)
	case v.Kind() == record.KindObject:
		dst, err = e.message(dst, m, v.Fields())
	default:
		err = fit.ErrMisfit
	}
	e.depth--
	return dst, err
}

// message appends fields in the order of their numbers, as other writers do.
func (e *encoder) message(dst []byte, m *message, given []record.Field) (_ []byte, err error) {
	dst, done, err := e.inOrder(dst, m, given)
	if err != nil || done == len(given) && !m.hasRequired {
		return dst, err
	}
	start := len(e.slots)
	e.slots = append(e.slots, make([]*record.Value, len(m.fields))...)
	for i := range done {
		e.slots[start+i] = &given[i].Value
	}
	unknown, err := e.place(m, given[done:], e.slots[start:])
	if err != nil {
		return dst, err
	}
	for i, f := range m.fields[done:] {
		if v := e.slots[start+done+i]; v != nil {
			dst, err = e.field(dst, f, *v)
		} else if f.Label == protoschema.Required {
			err = fit.ErrMissing
		}
		if err != nil {
			return dst, record.InField(f.Name, err)
		}
	}
	e.slots = e.slots[:start]
	return appendUnknown(dst, m, unknown), nil
}

// inOrder appends the first fields while they come as the message has them, which is nearly always.
// It has short cuts for what most fields are: a string or an integer that is given as one.
func (e *encoder) inOrder(dst []byte, m *message, given []record.Field) (_ []byte, done int, err error) {
	steps := m.steps[:min(len(m.steps), len(given))]
	for i := range steps {
		s, v := &steps[i], given[i].Value
		if given[i].Name != s.name {
			return dst, i, nil
		}
		switch kind := v.Kind(); {
		case s.kind == protoschema.String && kind == record.KindString && (v.IsPlain() || utf8.ValidString(v.Text())):
			if text := v.Text(); text != "" || s.hasPresence {
				dst = append(binary.AppendUvarint(binary.AppendUvarint(dst, s.tag), uint64(len(text))), text...)
			}
		case s.kind == protoschema.Int64 && kind.IsInt(),
			s.kind == protoschema.Int32 && kind.IsInt() && record.KindInt32.Holds(v.Int()):
			if n := v.Int(); n != 0 || s.hasPresence {
				dst = binary.AppendUvarint(binary.AppendUvarint(dst, s.tag), uint64(n))
			}
		case kind == record.KindNull && s.hasPresence && s.kind != 0 && e.keepNulls:
		default:
			if dst, err = e.field(dst, m.fields[i], v); err != nil {
				return dst, i, record.InField(s.name, err)
			}
		}
	}
	return dst, len(steps), nil
}

// appendUnknown appends the fields that had no name, but for any that would be taken for one of m's.
func appendUnknown(dst []byte, m *message, unknown []byte) []byte {
	for {
		number, _, size := protowire.ConsumeField(unknown)
		if size < 0 {
			return dst
		}
		if m.numbered(int(number), 0) == nil {
			dst = append(dst, unknown[:size]...)
		}
		unknown = unknown[size:]
	}
}

// field appends all of a field: each tag, and what follows it.
func (e *encoder) field(dst []byte, f *field, v record.Value) (_ []byte, err error) {
	if v.IsNull() && !e.keepNulls {
		v = v.OrDefault()
	}
	switch {
	case f.isNone(v):
		return dst, e.checkNone(f, v)
	case f.isMap:
		return e.entries(dst, f, v)
	case f.Label == protoschema.Repeated:
		return e.list(dst, f, v)
	}
	out, isZero, err := e.single(appendTag(dst, f, f.wireType), f, v)
	if isZero && !f.hasPresence && err == nil {
		return out[:len(dst)], nil
	}
	return out, err
}

// isNone reports whether v is null to f, as an empty cell is to any field that is not text.
func (f *field) isNone(v record.Value) bool {
	switch {
	case v.IsNull():
		return f.message == nil || f.message.known != knownValue || f.Label == protoschema.Repeated || v.Schema() != nil
	case v.Kind() != record.KindString || f.takesText(v):
		return false
	default:
		return fit.IsBlank(v)
	}
}

func (f *field) takesText(v record.Value) bool {
	if m := f.message; m != nil {
		return m.known == knownValue || m.known == knownWrapper && m.fields[0].takesText(v)
	}
	return f.wireType == protowire.BytesType || f.enum != nil && originOf(v.Schema()) != nil
}

func (e *encoder) checkNone(f *field, v record.Value) error {
	switch {
	case f.Label == protoschema.Required:
		return fit.ErrMissing
	case f.hasPresence || f.Label == protoschema.Repeated || e.isProtoJSON && v.IsNull():
		return nil
	default:
		return errNoPresence
	}
}

func appendTag(dst []byte, f *field, wireType protowire.Type) []byte {
	return binary.AppendUvarint(dst, protowire.EncodeTag(protowire.Number(f.Number), wireType))
}

// single appends one value, without a tag.
func (e *encoder) single(dst []byte, f *field, v record.Value) (out []byte, isZero bool, err error) {
	switch f.Kind {
	case protoschema.String:
		if v.Kind() != record.KindString {
			err = fit.ErrMisfit
		} else if f.checksText && !v.IsPlain() && !utf8.ValidString(v.Text()) {
			err = errNotUTF8
		}
		out, isZero = append(binary.AppendUvarint(dst, uint64(len(v.Text()))), v.Text()...), v.Text() == ""
	case protoschema.Bytes:
		var data []byte
		data, err = e.bytes(v)
		out, isZero = protowire.AppendBytes(dst, data), len(data) == 0
	case protoschema.MessageKind:
		out, err = e.sized(dst, f, v)
	default:
		var bits uint64
		bits, err = e.bits(f, v)
		out, isZero = appendBits(dst, f.wireType, bits), bits == 0
	}
	if err != nil {
		return dst, false, explain(err, f, v)
	}
	return out, isZero, nil
}

func appendBits(dst []byte, wireType protowire.Type, bits uint64) []byte {
	switch wireType {
	case protowire.Fixed64Type:
		return binary.LittleEndian.AppendUint64(dst, bits)
	case protowire.Fixed32Type:
		return binary.LittleEndian.AppendUint32(dst, uint32(bits))
	default:
		return binary.AppendUvarint(dst, bits)
	}
}

// sized appends a message after its length.
func (e *encoder) sized(dst []byte, f *field, v record.Value) ([]byte, error) {
	out, err := e.content(append(dst, 0), f, v)
	if err != nil {
		return dst, err
	}
	return setLength(out, len(dst)), nil
}

// setLength writes, over the one byte that was left at start, the length of all after it.
func setLength(dst []byte, start int) []byte {
	if size := len(dst) - start - 1; size < 0x80 {
		dst[start] = byte(size)
		return dst
	}
	var room [binary.MaxVarintLen64]byte
	return slices.Replace(dst, start, start+1, binary.AppendUvarint(room[:0], uint64(len(dst)-start-1))...)
}

func (e *encoder) list(dst []byte, f *field, v record.Value) (_ []byte, err error) {
	if v.Kind() != record.KindArray {
		return dst, fmt.Errorf("is %s, but the schema wants a list", v.Kind())
	}
	packed, start := f.isPacked && len(v.Items()) > 0, 0
	if packed {
		dst = appendTag(dst, f, protowire.BytesType)
		dst, start = append(dst, 0), len(dst)
	}
	for i, item := range v.Items() {
		if !packed {
			dst = appendTag(dst, f, f.wireType)
		}
		if item.IsNull() && (f.message == nil || f.message.known != knownValue) {
			return dst, record.InItem(i, errNullItem)
		}
		if dst, _, err = e.single(dst, f, item); err != nil {
			return dst, record.InItem(i, err)
		}
	}
	if packed {
		dst = setLength(dst, start)
	}
	return dst, nil
}

// entries appends a map that is an object, a Connect map, or a list of pairs or of entries.
func (e *encoder) entries(dst []byte, f *field, v record.Value) (_ []byte, err error) {
	items := v.Items()
	switch v.Kind() {
	case record.KindObject:
		for i := 0; i < len(v.Fields()) && err == nil; i++ {
			dst, err = e.entry(dst, f, i, record.String(v.Fields()[i].Name), v.Fields()[i].Value)
		}
	case record.KindMap:
		for i := 0; i < len(items) && err == nil; i += 2 {
			dst, err = e.entry(dst, f, i/2, items[i], items[i+1])
		}
	case record.KindArray:
		if len(items) == 0 || items[0].Kind() != record.KindArray {
			return e.list(dst, f, v)
		}
		for i := 0; i < len(items) && err == nil; i++ {
			if pair := items[i].Items(); len(pair) == 2 {
				dst, err = e.entry(dst, f, i, pair[0], pair[1])
			} else {
				err = record.InItem(i, errors.New("must be a [key, value] pair"))
			}
		}
	default:
		err = fmt.Errorf("is %s, but the schema wants a map", v.Kind())
	}
	return dst, err
}

// entry appends one of a map's entries. Errors give its position, since a key is content.
func (e *encoder) entry(dst []byte, f *field, position int, key, value record.Value) (_ []byte, err error) {
	dst = appendTag(dst, f, protowire.BytesType)
	dst, start := append(dst, 0), len(dst)
	e.depth++
	for i, v := range [...]record.Value{key, value} {
		switch part := f.message.declared[i]; {
		case !f.message.MapEntry:
			dst, err = e.field(dst, part, v)
		case v.IsNull() && part.isNone(v):
			err = errNullItem
		default: // other writers spell out a zero here
			dst, _, err = e.single(appendTag(dst, part, part.wireType), part, v)
		}
		if err != nil {
			return dst, record.InItem(position, record.InField(f.message.declared[i].Name, err))
		}
	}
	e.depth--
	return setLength(dst, start), nil
}

// bytes returns bytes, or what base64 stands for. They last until the next call.
func (e *encoder) bytes(v record.Value) (_ []byte, err error) {
	switch {
	case v.Kind() == record.KindBytes, v.Kind() == record.KindString && v.Schema() != nil:
		return v.Bytes(), nil // a declared string is not base64
	case v.Kind() != record.KindString:
		return nil, fit.ErrMisfit
	}
	encoding := base64.RawStdEncoding
	if strings.ContainsAny(v.Text(), "-_") {
		encoding = base64.RawURLEncoding
	}
	unpadded := record.BytesOf(strings.TrimRight(v.Text(), "="))
	if e.scratch, err = encoding.AppendDecode(e.scratch[:0], unpadded); err != nil {
		return nil, fit.ErrNotBase64
	}
	return e.scratch, nil
}

// bits returns what is written for a field that is not text, bytes or a message.
func (e *encoder) bits(f *field, v record.Value) (uint64, error) {
	switch f.Kind {
	case protoschema.Double:
		x, err := fit.Real(v, 64)
		return math.Float64bits(x), e.unlessRounding(err)
	case protoschema.Float:
		x, err := fit.Real(v, 32)
		return uint64(math.Float32bits(float32(x))), e.unlessRounding(err)
	case protoschema.Bool:
		b, err := fit.Bool(v)
		return protowire.EncodeBool(b), err
	case protoschema.Uint64, protoschema.Fixed64:
		return fit.Unsigned(v)
	case protoschema.EnumKind:
		if v.Kind() == record.KindString {
			return f.enum.bits(v)
		}
	}
	n, err := fit.Whole(v)
	switch {
	case err != nil:
		return 0, err
	case !holds(f, n):
		return 0, fit.ErrRange
	case f.Kind == protoschema.Sint32 || f.Kind == protoschema.Sint64:
		return protowire.EncodeZigZag(n), nil
	default:
		return uint64(n), nil
	}
}

func (e *encoder) unlessRounding(err error) error {
	if e.isProtoJSON && errors.Is(err, fit.ErrInexact) {
		return nil
	}
	return err
}

func holds(f *field, n int64) bool {
	switch f.Kind {
	case protoschema.Uint32, protoschema.Fixed32:
		return n == int64(uint32(n))
	case protoschema.EnumKind:
		return n == int64(int32(n))
	default:
		return f.item.Kind.Holds(n)
	}
}

func (e *enum) bits(symbol record.Value) (uint64, error) {
	n, ok := e.number(symbol.Text())
	if !ok {
		return 0, fit.ErrSymbol
	}
	return uint64(n), nil
}
