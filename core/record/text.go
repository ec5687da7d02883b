package record

import (
	"bytes"
	"encoding/base64"
	"math"
	"strconv"
	"time"
)

// UnixMilli returns the instant of a date, time or timestamp, as Java's Date holds it.
func (v Value) UnixMilli() int64 {
	if v.Kind() == KindDate {
		return v.Int() * (24 * 60 * 60 * 1000)
	}
	return v.Int()
}

// AppendText appends v as Java's toString prints it in Connect, in UTC. Bytes,
// of which Java prints only the address, are base64.
func AppendText(dst []byte, v Value) []byte {
	switch k := v.Kind(); k {
	case KindNull:
		return append(dst, "null"...)
	case KindBool:
		return strconv.AppendBool(dst, v.Bool())
	case KindFloat32:
		return AppendFloat(dst, v.Float(), 32)
	case KindFloat64:
		return AppendFloat(dst, v.Float(), 64)
	case KindString, KindDecimal:
		return append(dst, v.Text()...)
	case KindBytes:
		return base64.StdEncoding.AppendEncode(dst, v.Bytes())
	case KindDate, KindTime, KindTimestamp:
		return time.UnixMilli(v.UnixMilli()).UTC().AppendFormat(dst, "Mon Jan 02 15:04:05 MST 2006")
	case KindArray:
		return appendItems(dst, "[]", v.Items(), 1)
	case KindMap:
		return appendItems(dst, "{}", v.Items(), 2)
	case KindObject:
		return appendObject(dst, v)
	default:
		return strconv.AppendInt(dst, v.Int(), 10)
	}
}

func appendItems(dst []byte, brackets string, items []Value, perEntry int) []byte {
	dst = append(dst, brackets[0])
	for i, item := range items {
		if i%perEntry != 0 {
			dst = append(dst, '=')
		} else if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = AppendText(dst, item)
	}
	return append(dst, brackets[1])
}

func appendObject(dst []byte, v Value) []byte {
	isStruct := v.schema != nil && v.schema.Kind == KindObject
	opening, separator := "{", ", "
	if isStruct {
		opening, separator = "Struct{", ","
	}
	dst = append(dst, opening...)
	start := len(dst)
	for _, f := range v.Fields() {
		if isStruct && f.Value.IsNull() {
			continue
		}
		if len(dst) > start {
			dst = append(dst, separator...)
		}
		dst = AppendText(append(append(dst, f.Name...), '='), f.Value)
	}
	return append(dst, '}')
}

// AppendFloat appends f, of 32 or 64 bits, as Java prints it: 1.0, 0.001, 1.0E7.
func AppendFloat(dst []byte, f float64, bits int) []byte {
	start := len(dst)
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size == 0 || 1e-3 <= size && size < 1e7:
		return withPoint(strconv.AppendFloat(dst, f, 'f', -1, bits), start)
	}
	dst = strconv.AppendFloat(dst, f, 'E', -1, bits)
	mark := bytes.LastIndexByte(dst, 'E')
	exponent, _ := strconv.Atoi(TextOf(dst[mark+1:]))
	return strconv.AppendInt(append(withPoint(dst[:mark], start), 'E'), int64(exponent), 10)
}

func withPoint(dst []byte, start int) []byte {
	if bytes.IndexByte(dst[start:], '.') < 0 {
		return append(dst, ".0"...)
	}
	return dst
}
