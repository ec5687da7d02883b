package jsoncodec

import (
	"bytes"
	"errors"
	"math"
	"strconv"

	"github.com/segmentio/asm/base64"

	"github.com/sluice/sluice/core/internal/unchecked"
	"github.com/sluice/sluice/core/record"
)

// errNull is the error for a null that s does not allow.
func errNull(s *record.Schema) error {
	if s.Default.IsNull() {
		return errors.New("is null, but its schema is not optional and has no default")
	}
	return errors.New("is null, but its schema is not optional; to use its default, set replace.null.with.default=true")
}

// writer prints values. The zero writer ignores their schemas.
type writer struct {
	checkNulls      bool
	nullsAsDefaults bool
	base64Decimals  bool
	// enveloped keeps to the types that an envelope declares.
	enveloped bool
}

// Append appends v as compact JSON, whatever its schema says. Decimals and
// temporal values are numbers, and bytes are base64.
func Append(dst []byte, v record.Value) ([]byte, error) { return new(writer).value(dst, v) }

func (w *writer) value(dst []byte, v record.Value) ([]byte, error) {
	if text := v.Verbatim(); text != "" {
		return append(dst, text...), nil
	}
	switch v.Kind() {
	case record.KindString:
		if v.IsPlain() {
			return append(append(append(dst, '"'), v.Text()...), '"'), nil
		}
		return appendText(dst, v.Text())
	case record.KindObject:
		return w.object(dst, v)
	case record.KindArray:
		return w.array(dst, v.Items())
	case record.KindMap:
		return w.pairs(dst, v.Items())
	case record.KindNull:
		return w.null(dst, v)
	case record.KindBool:
		return strconv.AppendBool(dst, v.Bool()), nil
	case record.KindFloat32, record.KindFloat64:
		if f := v.Float(); math.IsNaN(f) || math.IsInf(f, 0) {
			return append(record.AppendText(append(dst, '"'), v), '"'), nil // as Jackson writes them
		}
		return record.AppendText(dst, v), nil
	case record.KindBytes:
		return appendBase64(dst, v.Bytes()), nil
	case record.KindDecimal:
		// A decimal whose schema was inferred came as a number, and stays one.
		if !w.base64Decimals || v.Schema() == nil || v.Schema().Inferred || v.Schema().Kind != record.KindDecimal {
			return append(dst, v.Text()...), nil
		}
		unscaled, _, err := record.AppendUnscaled(dst, v.Text(), v.Schema().Scale())
		if err != nil {
			return nil, err
		}
		return append(dst, appendBase64(unscaled, unscaled[len(dst):])[len(unscaled):]...), nil
	case record.KindTime, record.KindTimestamp:
		return w.time(dst, v)
	default:
		return strconv.AppendInt(dst, v.Int(), 10), nil
	}
}

// time appends milliseconds, with a fraction if need be. Connect refuses one, so an envelope has nanoseconds.
func (w *writer) time(dst []byte, v record.Value) ([]byte, error) {
	if w.enveloped && v.Schema().HasNanos() {
		nanos, ok := v.UnixNano()
		if !ok {
			return nil, errors.New("is too far from 1970 to count in nanoseconds; convert it with TimestampConverter")
		}
		return strconv.AppendInt(dst, nanos, 10), nil
	}
	whole, fraction := v.Int(), v.Nanos()
	if fraction == 0 {
		return strconv.AppendInt(dst, whole, 10), nil
	}
	if whole < 0 {
		dst, whole, fraction = append(dst, '-'), -whole-1, 1e6-fraction
	}
	dst = strconv.AppendInt(dst, whole, 10)
	point := len(dst)
	dst = strconv.AppendInt(dst, 1e6+fraction, 10)
	dst[point] = '.'
	return bytes.TrimRight(dst, "0"), nil
}

func (w *writer) null(dst []byte, v record.Value) ([]byte, error) {
	if s := v.Schema(); s != nil && w.checkNulls {
		if w.nullsAsDefaults && !s.Default.IsNull() {
			return w.value(dst, v.OrDefault())
		}
		if !s.Optional && (w.enveloped || !v.IsAbsent()) {
			return nil, errNull(s)
		}
	}
	return append(dst, "null"...), nil
}

func (w *writer) object(dst []byte, v record.Value) (_ []byte, err error) {
	fields, start := v.Fields(), len(dst)
	if len(fields) == 0 {
		return append(dst, "{}"...), nil
	}
	for i, shaped := 0, v.Shape() != 0; i < len(fields); i++ {
		f := &fields[i]
		if shaped {
			dst = record.AppendLead(dst, f.Name, unchecked.Promise{})
		} else if dst, err = appendLead(dst, f.Name); err != nil {
			return nil, record.InMember(v, f.Name, err)
		}
		// The commonest values take no call.
		if f.Value.IsPlain() {
			dst = append(append(append(dst, '"'), f.Value.Text()...), '"')
		} else if text := f.Value.Verbatim(); text != "" {
			dst = append(dst, text...)
		} else if dst, err = w.value(dst, f.Value); err != nil {
			return nil, record.InMember(v, f.Name, err)
		}
	}
	dst[start] = '{' // in place of the first comma
	return append(dst, '}'), nil
}

func appendLead(dst []byte, name string) ([]byte, error) {
	dst, err := appendText(append(dst, ','), name)
	return append(dst, ':'), err
}

func (w *writer) array(dst []byte, items []record.Value) (_ []byte, err error) {
	dst = append(dst, '[')
	for i, item := range items {
		if i > 0 {
			dst = append(dst, ',')
		}
		if dst, err = w.value(dst, item); err != nil {
			return nil, record.InItem(i, err)
		}
	}
	return append(dst, ']'), nil
}

func (w *writer) pairs(dst []byte, items []record.Value) (_ []byte, err error) {
	dst = append(dst, '[')
	for i := 0; i < len(items); i += 2 {
		if i > 0 {
			dst = append(dst, ',')
		}
		if dst, err = w.array(dst, items[i:i+2]); err != nil {
			return nil, record.InItem(i/2, err)
		}
	}
	return append(dst, ']'), nil
}

func appendBase64(dst, data []byte) []byte {
	size := base64.StdEncoding.EncodedLen(len(data))
	dst = append(append(dst, '"'), make([]byte, size)...)
	base64.StdEncoding.Encode(dst[len(dst)-size:], data)
	return append(dst, '"')
}
