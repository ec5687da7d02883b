package datum

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/core/codec/avrocodec/avsc"
	"github.com/sluice/sluice/core/record"
)

var (
	errNotBase64     = errors.New("is text that is not base64, and the schema wants bytes")
	errNotCodePoints = errors.New("has a character above U+00FF, which is no byte")
)

func (e *Encoder) bytes(dst []byte, t *avsc.Type, v record.Value) ([]byte, error) {
	out, err := e.content(dst, t, v)
	switch size := len(out) - len(dst); {
	case err != nil:
		return dst, err
	case t.Kind == avsc.Bytes:
		e.scratch = append(e.scratch[:0], out[len(dst):]...)
		return appendSized(out[:len(dst)], record.TextOf(e.scratch)), nil
	case size < t.Size && t.Meaning == avsc.Decimal && t.Size <= record.MaxDecimalDigits && size > 0:
		sign := byte(int8(out[len(dst)]) >> 7)
		for range t.Size - size {
			out = slices.Insert(out, len(dst), sign)
		}
	case size != t.Size:
		return dst, fmt.Errorf("is %d bytes long, but the schema's %s has %d", size, t.Name, t.Size)
	}
	return out, nil
}

// AppendContent appends v as a value of a bytes type, without its length.
func (e *Encoder) AppendContent(dst []byte, t *avsc.Type, v record.Value) ([]byte, error) {
	dst, err := e.content(dst, t, v)
	return dst, explain(err, t, v)
}

func (e *Encoder) content(dst []byte, t *avsc.Type, v record.Value) ([]byte, error) {
	isText := v.Kind() == record.KindString
	switch {
	case isText && e.Dialect != Plain:
		return appendCodePoints(dst, v.Text())
	case t.Meaning == avsc.Decimal:
		return e.decimal(dst, t, v)
	case v.Kind() == record.KindBytes:
		return append(dst, v.Bytes()...), nil
	case !isText:
		return dst, errMisfit
	}
	if id, ok := avsc.ParseUUID(v.Text()); ok && t.Meaning == avsc.UUID {
		return append(dst, id[:]...), nil
	}
	if v.Schema() != nil {
		return append(dst, v.Text()...), nil // a declared string is not base64, and Avro promotes it
	}
	out, err := base64.StdEncoding.AppendDecode(dst, v.Bytes())
	if err != nil {
		return dst, errNotBase64
	}
	return out, nil
}

func appendCodePoints(dst []byte, text string) ([]byte, error) {
	for _, r := range text {
		if r > 0xff {
			return dst, errNotCodePoints
		}
		dst = append(dst, byte(r))
	}
	return dst, nil
}

func (e *Encoder) decimal(dst []byte, t *avsc.Type, v record.Value) ([]byte, error) {
	text, ok := e.digits(v)
	if !ok {
		return dst, errMisfit
	}
	out, precision, err := record.AppendUnscaled(dst, text, t.Scale)
	switch {
	case err != nil:
		return dst, err
	case precision > t.Precision && logicalOf(v) != t.Logical: // few writers check, and what they wrote passes through
		return dst, fmt.Errorf("has more digits than decimal(%d,%d) holds", t.Precision, t.Scale)
	default:
		return out, nil
	}
}
