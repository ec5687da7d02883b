package avsc

import (
	"encoding/binary"
	"time"

	"github.com/google/uuid"

	"github.com/sluice/sluice/core/record"
)

// The names that Confluent's converter gives to what Avro or Connect has no word for.
const (
	ConnectNamespace = "io.confluent.connect.avro"
	// UnionName is the struct that stands for a union, with a field for each branch.
	UnionName = ConnectNamespace + ".Union"
	// GlueNamespace is what AWS Glue's converter has in the place of ConnectNamespace.
	GlueNamespace = "com.amazonaws.services.schemaregistry.kafkaconnect.avrodata"
)

// Origin ties a Connect schema to the Avro that it was read from.
type Origin struct {
	Type     *Type
	Field    *Field    // that has the Type, if any
	Document *Document // whose root the Type is, if any
	// Of is the schema that was made from Type. Any other with this Origin is a transform's copy.
	Of *record.Schema
}

// OriginOf returns the origin of s, or nil if s is nil or not from Avro.
func OriginOf(s *record.Schema) *Origin {
	if s == nil {
		return nil
	}
	origin, _ := s.Origin.(*Origin)
	return origin
}

// Admits implements [record.Origin].
func (o *Origin) Admits(v record.Value) bool {
	switch t := o.Type.NonNull(); {
	case v.Kind() != record.KindString && v.Kind() != record.KindBytes:
		return true
	case t.Kind == Enum:
		_, ok := t.Position(v.Text())
		return ok
	case t.Kind == Fixed:
		return len(v.Text()) == t.Size
	case t.Meaning == BigDecimal:
		_, _, ok := SplitBigDecimal(v.Bytes())
		return ok
	case t.Meaning == UUID:
		_, ok := ParseUUID(v.Text())
		return ok
	default:
		return t.Kind != Null
	}
}

// TimeUnit returns what a date, a time of day or a timestamp counts, and which of the
// three it is. Connect has plain numbers for those in microseconds and nanoseconds.
func (o *Origin) TimeUnit() (time.Duration, record.Kind) {
	t := o.Type.NonNull()
	return t.Unit, t.TimeKind()
}

// SplitBigDecimal returns the two parts of a big-decimal's bytes.
func SplitBigDecimal(b []byte) (unscaled []byte, scale int, ok bool) {
	size, n := binary.Varint(b)
	if n <= 0 || size <= 0 || size >= int64(len(b)-n) {
		return nil, 0, false
	}
	unscaled, b = b[n:n+int(size)], b[n+int(size):]
	digits, n := binary.Varint(b)
	return unscaled, int(digits), n == len(b) && record.KindInt32.Holds(digits)
}

// ParseUUID reads a UUID in only its usual form: 32 hexadecimal digits and four hyphens.
func ParseUUID(text string) (id uuid.UUID, ok bool) {
	if len(text) != 36 {
		return id, false
	}
	id, err := uuid.Parse(text)
	return id, err == nil
}

// IsMapEntry reports whether an array of t stands for a Connect map.
func (t *Type) IsMapEntry() bool {
	return len(t.Fields) == 2 && t.Fields[0].Name == "key" && t.Fields[1].Name == "value" &&
		(t.Name == ConnectNamespace+".MapEntry" || t.Name == GlueNamespace+".MapEntry" ||
			t.Attributes.Get("connect.internal.type").Text() == "MapEntry")
}
