package record

import "time"

// This file has what some formats say, and Connect's model has no place for.

// NanosParam is in the schema of a time or a timestamp whose values may have [Value.Nanos].
var NanosParam = Param{"sluice.precision", "nanoseconds"}

// HasNanos reports whether s has [NanosParam].
func (s *Schema) HasNanos() bool {
	return s != nil && s.Kind.IsTemporal() && s.Param(NanosParam.Name) == NanosParam.Value
}

// Instant returns a time or a timestamp that keeps the nanoseconds of t.
func Instant(k Kind, t time.Time) Value {
	v := Int(k, t.UnixMilli())
	v.meta |= uint64(t.Nanosecond()%1e6) << lengthShift
	return v
}

// Nanos returns how far an [Instant] is past its millisecond, and 0 for any other value.
func (v Value) Nanos() int64 {
	if !v.Kind().IsTemporal() {
		return 0
	}
	return int64(v.meta >> lengthShift)
}

// UnixNano returns a time or a timestamp in nanoseconds, if an int64 holds that: from 1677 to 2262.
func (v Value) UnixNano() (n int64, ok bool) {
	t, _ := TimeOf(v)
	return t.UnixNano(), time.Unix(0, t.UnixNano()).Equal(t)
}

// Absent returns the null that stands for a field that its record left out.
func Absent(s *Schema) Value { return Value{schema: s, meta: flagAbsent | flagConforms} }

// IsAbsent reports whether v was made by [Absent].
func (v Value) IsAbsent() bool { return v.meta&flagAbsent != 0 }

// Conform is [Value.Conforming] in place, for a decoder's own fresh values.
func (v *Value) Conform(s *Schema) {
	v.schema = s
	v.meta = v.meta&^flagVerbatim | flagConforms
}

// Conforms reports whether v is still as [Value.Conforming] left it.
func (v Value) Conforms() bool { return v.meta&flagConforms != 0 }

// UnknownName is the name of the field that [Unknown] returns.
const UnknownName = "(unknown fields)"

var unknownSchema = &Schema{Kind: KindBytes}

// Unknown returns a field for the bytes of a message that its schema does not explain. No
// schema lists that field, so a decoder adds it only for an encoder that expects it.
func Unknown(data []byte) Field { return Field{UnknownName, Bytes(data).Conforming(unknownSchema)} }

// IsUnknown reports whether v is the value of an [Unknown] field.
func (v Value) IsUnknown() bool { return v.schema == unknownSchema }
