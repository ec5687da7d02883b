package datum

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/core/codec/avrocodec/avsc"
	"github.com/sluice/sluice/core/codec/internal/fit"
	"github.com/sluice/sluice/core/record"
)

var (
	errNotCodePoints = errors.New("has a character above U+00FF, which is no byte")
	errQuotedNumber  = errors.New("is digits in quotes, which Avro's JSON encoding would take for a decimal's bytes; " +
		"leave out the quotes")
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
	case isText && e.Dialect == Wrapped && (t.Meaning == avsc.Decimal || t.Meaning == avsc.BigDecimal):
		return wrappedDecimal(dst, t, v.Text())
	case isText && e.Dialect != Plain:
		return appendCodePoints(dst, v.Text())
	case t.Meaning == avsc.BigDecimal:
		return e.bigDecimal(dst, v)
	case t.Meaning == avsc.Decimal:
		e.readBytes = e.readBytes || isText && !hasPoint(v.Text())
		return e.decimal(dst, t, v)
	case v.Kind() == record.KindBytes:
		return append(dst, v.Bytes()...), nil
	case !isText:
		return dst, fit.ErrMisfit
	}
	if t.Meaning == avsc.UUID {
		if id, ok := avsc.ParseUUID(v.Text()); ok {
			return append(dst, id[:]...), nil
		}
	}
	if v.Schema() != nil {
		return append(dst, v.Text()...), nil // a declared string is not base64, and Avro promotes it
	}
	e.readBytes = true
	out, err := base64.StdEncoding.AppendDecode(dst, v.Bytes())
	if err != nil {
		return dst, fit.ErrNotBase64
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

// wrappedDecimal appends a decimal as Avro's JSON encoding has it. A number in quotes
// is valid there, and stands for quite another.
func wrappedDecimal(dst []byte, t *avsc.Type, text string) ([]byte, error) {
	out, err := appendCodePoints(dst, text)
	if err != nil {
		return dst, err
	}
	if hasPoint(text) {
		return dst, errQuotedNumber
	}
	if t.Meaning == avsc.BigDecimal {
		if _, _, ok := avsc.SplitBigDecimal(out[len(dst):]); !ok {
			return dst, errNotBigDecimal
		}
		return out, nil
	}
	var room [64]byte
	digits, err := record.AppendDecimal(room[:0], out[len(dst):], 0)
	if err == nil && len(strings.TrimPrefix(record.TextOf(digits), "-")) > t.Precision {
		err = tooManyDigits(t)
	}
	return out, err
}

// hasPoint reports whether text is a number such as 40.20. A shorter one can be a decimal's bytes by chance.
func hasPoint(text string) bool {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	const digits = "0123456789"
	return len(text) >= 4 && whole != "" && fraction != "" &&
		strings.Trim(whole, digits) == "" && strings.Trim(fraction, digits) == ""
}

func tooManyDigits(t *avsc.Type) error {
	return fmt.Errorf("has more digits than decimal(%d,%d) holds", t.Precision, t.Scale)
}

func (e *Encoder) decimal(dst []byte, t *avsc.Type, v record.Value) ([]byte, error) {
	text, ok := e.digits(v)
	if !ok {
		return dst, fit.ErrMisfit
	}
	out, precision, err := record.AppendUnscaled(dst, text, t.Scale)
	switch {
	case err != nil:
		return dst, err
	case precision > t.Precision && logicalOf(v) != t.Logical: // few writers check, and what they wrote passes through
		return dst, tooManyDigits(t)
	default:
		return out, nil
	}
}
