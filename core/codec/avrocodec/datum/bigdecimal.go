package datum

import (
	"encoding/binary"
	"errors"

	"github.com/sluice/sluice/core/codec/avrocodec/avsc"
	"github.com/sluice/sluice/core/codec/internal/fit"
	"github.com/sluice/sluice/core/record"
)

var errNotBigDecimal = errors.New("is bytes that are no big-decimal")

// bigDecimal appends a number with the scale that it is written in, or bytes that are one already.
func (e *Encoder) bigDecimal(dst []byte, v record.Value) ([]byte, error) {
	if v.Kind() == record.KindBytes {
		if _, _, ok := avsc.SplitBigDecimal(v.Bytes()); !ok {
			return dst, errNotBigDecimal
		}
		return append(dst, v.Bytes()...), nil
	}
	text, ok := e.digits(v)
	if !ok {
		return dst, fit.ErrMisfit
	}
	var room [32]byte
	scale := fit.Scale(text)
	unscaled, _, err := record.AppendUnscaled(room[:0], text, scale)
	return binary.AppendVarint(appendSized(dst, record.TextOf(unscaled)), int64(scale)), err
}

// plainBigDecimal returns the number in a big-decimal's bytes, or else the bytes.
func plainBigDecimal(a *record.Arena, b []byte) record.Value {
	if unscaled, scale, ok := avsc.SplitBigDecimal(b); ok {
		text, err := record.AppendDecimal(a.Buffer(), unscaled, scale)
		if number := record.Decimal(a.KeepText(text)); err == nil {
			return number
		}
	}
	return record.Bytes(b)
}
