package parquet

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// leaf is a column's type as Avro has it, and how its values are written.
type leaf struct {
	schema string
	append func([]byte, parquet.Value) []byte
}

// logicalOf returns n's logical type, for which old writers have only a converted type.
func logicalOf(n *node) format.LogicalTypeValue {
	if n.LogicalType.Value != nil || !n.ConvertedType.Valid {
		return n.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: new(format.MilliSeconds)}, format.TimeUnit{Value: new(format.MicroSeconds)}
	return map[deprecated.ConvertedType]format.LogicalTypeValue{
		deprecated.UTF8:            new(format.StringType),
		deprecated.Enum:            new(format.EnumType),
		deprecated.Json:            new(format.JsonType),
		deprecated.Date:            new(format.DateType),
		deprecated.Decimal:         &format.DecimalType{Precision: n.Precision.V, Scale: n.Scale.V},
		deprecated.TimeMillis:      &format.TimeType{Unit: millis},
		deprecated.TimeMicros:      &format.TimeType{Unit: micros},
		deprecated.TimestampMillis: &format.TimestampType{IsAdjustedToUTC: true, Unit: millis},
		deprecated.TimestampMicros: &format.TimestampType{IsAdjustedToUTC: true, Unit: micros},
		deprecated.Uint32:          &format.IntType{BitWidth: 32},
		deprecated.Uint64:          &format.IntType{BitWidth: 64},
	}[n.ConvertedType.V]
}

func leafOf(n *node) leaf {
	l := physicalLeaf(n.Type.V)
	isBytes := l.schema == `"bytes"`
	switch t := logicalOf(n).(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		if isBytes {
			l.schema = `"string"`
		}
	case *format.UUIDType:
		l = leaf{annotated(`"string"`, "uuid"), appendUUID}
	case *format.Float16Type:
		l = leaf{`"float"`, appendFloat16}
	case *format.DateType:
		l.schema = annotated(l.schema, "date")
	case *format.TimeType:
		l.schema = annotated(l.schema, "time-"+unitOf(t.Unit))
	case *format.TimestampType:
		name := "timestamp-" + unitOf(t.Unit)
		if !t.IsAdjustedToUTC {
			name = "local-" + name
		}
		l.schema = annotated(l.schema, name)
	case *format.DecimalType:
		if l.schema = decimalSchema(t.Precision, t.Scale); !isBytes {
			l.append = func(dst []byte, v parquet.Value) []byte {
				return appendUnscaled(dst, uint64(integer(v)), integer(v) < 0)
			}
		}
	case *format.IntType:
		if !t.IsSigned && t.BitWidth == 32 {
			l = leaf{`"long"`, appendUint32}
		} else if !t.IsSigned && t.BitWidth == 64 {
			l = leaf{decimalSchema(20, 0), appendUint64}
		}
	}
	return l
}

func physicalLeaf(t format.Type) leaf {
	appendInteger := func(dst []byte, v parquet.Value) []byte { return binary.AppendVarint(dst, integer(v)) }
	switch t {
	case format.Boolean:
		return leaf{`"boolean"`, appendPlain}
	case format.Int32:
		return leaf{`"int"`, appendInteger}
	case format.Int64:
		return leaf{`"long"`, appendInteger}
	case format.Int96:
		return leaf{annotated(`"long"`, "timestamp-micros"), appendInt96}
	case format.Float:
		return leaf{`"float"`, appendPlain}
	case format.Double:
		return leaf{`"double"`, appendPlain}
	default:
		return leaf{`"bytes"`, func(dst []byte, v parquet.Value) []byte {
			return append(binary.AppendVarint(dst, int64(len(v.ByteArray()))), v.ByteArray()...)
		}}
	}
}

func annotated(base, logicalType string) string {
	return `{"type":` + base + `,"logicalType":"` + logicalType + `"}`
}

func decimalSchema(precision, scale int32) string {
	return fmt.Sprintf(`{"type":"bytes","logicalType":"decimal","precision":%d,"scale":%d}`, precision, scale)
}

func unitOf(unit format.TimeUnit) string {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return "millis"
	case *format.MicroSeconds:
		return "micros"
	default:
		return "nanos"
	}
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

// appendPlain is for the types that both formats write alike.
func appendPlain(dst []byte, v parquet.Value) []byte { return v.AppendBytes(dst) }

func appendUint32(dst []byte, v parquet.Value) []byte {
	return binary.AppendVarint(dst, int64(v.Uint32()))
}

func appendUint64(dst []byte, v parquet.Value) []byte { return appendUnscaled(dst, v.Uint64(), false) }

// appendUnscaled writes a decimal's digits as nine bytes of two's complement.
func appendUnscaled(dst []byte, bits uint64, negative bool) []byte {
	sign := byte(0)
	if negative {
		sign = 0xff
	}
	return binary.BigEndian.AppendUint64(append(binary.AppendVarint(dst, 9), sign), bits)
}

// appendInt96 writes a timestamp of Spark or Impala, which is nanoseconds and a
// Julian day. As nanoseconds it could not reach the years 1 and 9999.
func appendInt96(dst []byte, v parquet.Value) []byte {
	const julian1970, microsInDay = 2440588, 24 * 60 * 60 * 1_000_000
	words := v.Int96()
	nanos, day := int64(words[1])<<32|int64(words[0]), int64(int32(words[2]))
	return binary.AppendVarint(dst, (day-julian1970)*microsInDay+nanos/1000)
}

func appendUUID(dst []byte, v parquet.Value) []byte {
	text := uuid.UUID(v.ByteArray()).String()
	return append(binary.AppendVarint(dst, int64(len(text))), text...)
}

func appendFloat16(dst []byte, v parquet.Value) []byte {
	half := uint32(binary.LittleEndian.Uint16(v.ByteArray()))
	// Moved to a float32's places, the number is too small by the difference of the exponents' biases.
	bits := math.Float32bits(math.Float32frombits(half&0x7fff<<13) * 0x1p112)
	if half&0x7c00 == 0x7c00 { // infinite, or not a number
		bits |= 0x7f800000
	}
	return binary.LittleEndian.AppendUint32(dst, bits|half&0x8000<<16)
}
