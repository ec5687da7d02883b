// Package record is the data model that every route shares: small immutable
// values, each with its own schema, that live in an [Arena].
//
// Transforms edit values only. An encoder that needs the schema of an edited
// struct asks a [Resolver], so a transform has one body for records with and
// without schemas.
package record

import (
	"math"
	"slices"
	"strconv"
	"unsafe"
)

// MaxDepth is how deeply a decoder lets arrays and objects nest.
const MaxDepth = 500

// MaxValues is how many values a decoder lets a key or value hold, at all depths together.
const MaxValues = 1 << 21

// Value is one immutable datum. The zero Value is a null without a schema.
//
// Text, bytes, fields and items are borrowed, from the input or from an arena:
// they last until the record is done. Clone whatever must outlive it.
//
// Values cannot be compared with ==: see [Value.Equal] and [Value.Same].
type Value struct {
	// Four words at most, so that the compiler keeps a Value in registers.
	data   unsafe.Pointer
	schema *Schema
	number number
	meta   uint64 // length<<lengthShift | flags | kind
}

// number holds what makes a Value incomparable, since a fifth field would keep it out of registers.
type number struct {
	_    [0]func()
	bits uint64
}

const (
	kindMask     = 0xff
	flagPlain    = 1 << 8 // a string that is valid UTF-8 and needs no escaping in JSON
	flagLiteral  = 1 << 9 // a number that keeps the text it was read from
	flagConforms = 1 << 10
	flagVerbatim = 1 << 11 // see Value.Verbatim
	flagPadding  = 1 << 12
	flagAbsent   = 1 << 13
	lengthShift  = 16
)

// Field is a named value in an object.
type Field struct {
	Name  string
	Value Value
}

func span[T byte | Field | Value](meta uint64, first *T, length int) Value {
	return Value{data: unsafe.Pointer(first), meta: uint64(length)<<lengthShift | meta}
}

func scalar(k Kind, bits uint64) Value { return Value{number: number{bits: bits}, meta: uint64(k)} }

// Null returns a null that keeps the schema s, which may be nil.
func Null(s *Schema) Value { return Value{schema: s} }

// Absent returns the null for a field that its schema declares, and that its record left out.
// An encoder that can leave it out again does so.
func Absent(s *Schema) Value { return Value{schema: s, meta: flagAbsent | flagConforms} }

// IsAbsent reports whether v was made by [Absent].
func (v Value) IsAbsent() bool { return v.meta&flagAbsent != 0 }

// Padding returns the null that a transform adds for a name that nothing declares, as Connect's do.
// It is written as any null is, but a later mask does not take it for its field.
func Padding() Value { return Value{meta: flagPadding} }

// IsPadding reports whether v is [Padding].
func (v Value) IsPadding() bool { return v.meta&flagPadding != 0 }

// Bool returns a boolean.
func Bool(b bool) Value {
	if b {
		return scalar(KindBool, 1)
	}
	return scalar(KindBool, 0)
}

// Int returns an integer or temporal value of kind k, which must hold n. It panics for any other kind.
func Int(k Kind, n int64) Value {
	if wholeKinds>>k&1 == 0 {
		panic(wrongKind{"Int", k})
	}
	return scalar(k, uint64(n))
}

// Int64 returns a 64-bit integer.
func Int64(n int64) Value { return scalar(KindInt64, uint64(n)) }

// Float32 returns a single-precision number.
func Float32(f float32) Value { return scalar(KindFloat32, math.Float64bits(float64(f))) }

// Float64 returns a double-precision number.
func Float64(f float64) Value { return scalar(KindFloat64, math.Float64bits(f)) }

// Decimal returns an exact number, given as digits with an optional minus sign and point.
func Decimal(text string) Value { return span(uint64(KindDecimal), unsafe.StringData(text), len(text)) }

// String returns a string. Encoders that need UTF-8 check it.
func String(s string) Value { return span(uint64(KindString), unsafe.StringData(s), len(s)) }

// Bytes returns a byte string.
func Bytes(b []byte) Value { return span(uint64(KindBytes), unsafe.SliceData(b), len(b)) }

// Array returns an array.
func Array(items []Value) Value { return span(uint64(KindArray), unsafe.SliceData(items), len(items)) }

// Object returns an object. The names must be distinct: see [Arena.Repeated].
func Object(fields []Field) Value {
	return span(uint64(KindObject), unsafe.SliceData(fields), len(fields))
}

// Map returns a map whose keys are not strings, from alternating keys and values.
func Map(pairs []Value) Value { return span(uint64(KindMap), unsafe.SliceData(pairs), len(pairs)) }

// Kind returns the value's type.
func (v Value) Kind() Kind { return Kind(v.meta & kindMask) }

// IsNull reports whether v is null.
func (v Value) IsNull() bool { return v.Kind() == KindNull }

// Schema returns the value's schema, or nil if it has none. The schema of an
// edited object still lists the old fields: see [Resolver].
func (v Value) Schema() *Schema { return v.schema }

// WithSchema returns v with the schema s, which may be nil.
func (v Value) WithSchema(s *Schema) Value {
	v.schema = s
	v.meta &^= flagConforms | flagVerbatim
	return v
}

// Conforming is WithSchema for decoders, which know that s describes v and all
// that is in it. A [Resolver] then has nothing to work out.
func (v Value) Conforming(s *Schema) Value {
	v.Conform(s)
	return v
}

// Conform is [Value.Conforming] in place, for a decoder's own fresh values.
func (v *Value) Conform(s *Schema) {
	v.schema = s
	v.meta = v.meta&^flagVerbatim | flagConforms
}

// Conforms reports whether v is still as [Value.Conforming] left it.
func (v Value) Conforms() bool { return v.meta&flagConforms != 0 }

// WithFields returns an object that holds fields and has v's schema.
func (v Value) WithFields(fields []Field) Value { return Object(fields).WithSchema(v.schema) }

// OrDefault returns the schema's default if v is null and there is one, else v.
func (v Value) OrDefault() Value {
	if v.IsNull() && v.schema != nil {
		return v.schema.Default.WithSchema(v.schema)
	}
	return v
}

// Same reports whether w is v itself, and not merely equal to it.
func (v Value) Same(w Value) bool {
	return v.data == w.data && v.schema == w.schema && v.number.bits == w.number.bits && v.meta == w.meta
}

// Equal reports whether v and w have one kind and the same content, in the same order. Schemas do not count.
func (v Value) Equal(w Value) bool {
	if v.Kind().IsFloat() {
		return v.Kind() == w.Kind() && v.Float() == w.Float()
	}
	sameField := func(f, g Field) bool { return f.Name == g.Name && f.Value.Equal(g.Value) }
	sameBits := v.number.bits == w.number.bits || v.Kind() == KindObject // whose bits are its shape
	return v.Kind() == w.Kind() && sameBits && v.Text() == w.Text() &&
		slices.EqualFunc(v.Items(), w.Items(), Value.Equal) && slices.EqualFunc(v.Fields(), w.Fields(), sameField)
}

// Bool returns a boolean's value. Like Int and Float, it gives the zero value
// for a null, and panics for any other kind.
func (v Value) Bool() bool { return v.bits("Bool", 1<<KindBool) != 0 }

// Int returns the value of an integer or temporal kind.
func (v Value) Int() int64 { return int64(v.bits("Int", wholeKinds)) }

// Float returns the value of a floating-point kind.
func (v Value) Float() float64 {
	bits := v.bits("Float", 1<<KindFloat32|1<<KindFloat64)
	if v.meta&flagLiteral != 0 {
		f, _ := strconv.ParseFloat(v.text(), 64) // out of range is infinite, as in Java
		return f
	}
	return math.Float64frombits(bits)
}

func (v Value) bits(method string, kinds uint32) uint64 {
	if (kinds|1<<KindNull)>>(v.meta&31)&1 == 0 {
		panic(wrongKind{method, Kind(v.meta)})
	}
	return v.number.bits
}

// Literal returns the text that a [Number] was read from, or "".
func (v Value) Literal() string {
	if v.meta&flagLiteral == 0 {
		return ""
	}
	return v.text()
}

// Text returns the content of a string, decimal or byte string, and "" for other kinds.
func (v Value) Text() string {
	if k := v.Kind(); k < KindString || k > KindDecimal {
		return ""
	}
	return v.text()
}

// Bytes is Text as bytes, which must not be changed.
func (v Value) Bytes() []byte { return BytesOf(v.Text()) }

// Fields returns an object's fields, which must not be changed, and nil for other kinds.
func (v Value) Fields() []Field {
	if v.Kind() != KindObject {
		return nil
	}
	return unsafe.Slice((*Field)(v.data), v.meta>>lengthShift)
}

// Items returns an array's items or a map's alternating keys and values, which
// must not be changed, and nil for other kinds.
func (v Value) Items() []Value {
	if k := v.Kind(); k != KindArray && k != KindMap {
		return nil
	}
	return unsafe.Slice((*Value)(v.data), v.meta>>lengthShift)
}

// Index returns the position of the field called name, or -1.
func (v Value) Index(name string) int {
	fields := v.Fields()
	for i := range fields {
		if fields[i].Name == name {
			return i
		}
	}
	return -1
}

// Get returns the field called name, if v is an object that has one.
func (v Value) Get(name string) (Value, bool) {
	if i := v.Index(name); i >= 0 {
		return v.Fields()[i].Value, true
	}
	return Value{}, false
}

func (v Value) text() string { return unsafe.String((*byte)(v.data), v.meta>>lengthShift) }

// TextOf views b as a string without copying. The string changes if b does.
func TextOf(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// BytesOf views s as bytes without copying. They must not be changed.
func BytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
