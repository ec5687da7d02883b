// Package fit turns a value into the scalar that a schema asks for, by the same rules
// in every format: text may spell a number or a time, and nothing is rounded.
package fit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/sluice/sluice/core/record"
)

// So that trying a value allocates nothing, these are put in words only by [Explain].
var (
	ErrMisfit    = errors.New("does not fit")
	ErrRange     = errors.New("is out of range for")
	ErrInexact   = errors.New("would have to be rounded to fit")
	ErrSpelling  = errors.New("is text that cannot be read as")
	errNotNumber = errors.New("is text that cannot be read as")
)

// Explain says why v is not of the type called want. It returns other packages' errors as they are.
func Explain(err error, v record.Value, want string) error {
	switch {
	case errors.Is(err, ErrMisfit):
		return fmt.Errorf("is %s, but the schema wants %s", v.Kind(), want)
	case errors.Is(err, errNotNumber):
		return errors.New(err.Error() + " " + want + "; write it as in -1234.5, without separators or units")
	case errors.Is(err, ErrRange), errors.Is(err, ErrInexact), errors.Is(err, ErrSpelling):
		return errors.New(err.Error() + " " + want) // not wrapped, so that it is explained only once
	default:
		return err
	}
}

// IsBlank reports whether v is empty text, which is how a CSV says that it has no value.
func IsBlank(v record.Value) bool {
	return v.Kind() == record.KindString && strings.TrimSpace(v.Text()) == ""
}

// Room is where [Digits] can print any number.
type Room [32]byte

// Digits returns a number, or text that may be one, as text.
func Digits(room *Room, v record.Value) (string, error) {
	switch kind := v.Kind(); {
	case v.Literal() != "":
		return v.Literal(), nil
	case kind == record.KindDecimal, kind == record.KindString:
		text, err := v.Numeral()
		return strings.TrimSpace(text), err
	case kind.IsInt():
		return record.TextOf(strconv.AppendInt(room[:0], v.Int(), 10)), nil
	case kind == record.KindFloat32:
		return record.TextOf(record.AppendFloat(room[:0], v.Float(), 32)), nil
	case kind == record.KindFloat64:
		return record.TextOf(record.AppendFloat(room[:0], v.Float(), 64)), nil
	default:
		return "", ErrMisfit
	}
}

// Bool returns a boolean, which text may spell in any letter case.
func Bool(v record.Value) (bool, error) {
	switch text := strings.TrimSpace(v.Text()); {
	case v.Kind() == record.KindBool:
		return v.Bool(), nil
	case v.Kind() != record.KindString:
		return false, ErrMisfit
	case strings.EqualFold(text, "true"), strings.EqualFold(text, "false"):
		return len(text) == len("true"), nil
	default:
		return false, ErrSpelling
	}
}

// Whole returns a whole number. A date or a time is its count of days or milliseconds.
func Whole(v record.Value) (int64, error) {
	switch kind := v.Kind(); {
	case v.Nanos() != 0:
		return 0, ErrInexact
	case kind.IsInt() || kind.IsTemporal():
		return v.Int(), nil
	default:
		return Scaled(v, 0)
	}
}

// Scaled returns a number times ten to the scale, which must be whole.
func Scaled(v record.Value, scale int) (int64, error) {
	var room, bytes Room
	text, err := Digits(&room, v)
	if err != nil {
		return 0, err
	}
	unscaled, _, err := record.AppendUnscaled(bytes[:0], text, scale)
	if err != nil {
		_, err = parseFloat(text, 64)
		return 0, cmp.Or(err, ErrInexact)
	}
	if len(unscaled) > 8 {
		return 0, ErrRange
	}
	n := int64(int8(unscaled[0]))
	for _, b := range unscaled[1:] {
		n = n<<8 | int64(b)
	}
	return n, nil
}

// Unsigned is Whole for a number from 0 to 2^64-1. From 2^63 up, it must be spelled in plain digits.
func Unsigned(v record.Value) (uint64, error) {
	if digits := strings.TrimSpace(v.Text()); len(digits) > 18 && v.Kind() != record.KindBytes {
		if n, err := strconv.ParseUint(digits, 10, 64); err == nil {
			return n, nil
		}
	}
	n, err := Whole(v)
	if n < 0 {
		return 0, ErrRange
	}
	return uint64(n), err
}

// Real returns a floating-point number of 32 or 64 bits. With [ErrInexact] comes the nearest one.
func Real(v record.Value, bits int) (float64, error) {
	if v.Kind().IsFloat() && v.Literal() == "" {
		if f := v.Float(); bits == 64 || float64(float32(f)) == f || math.IsNaN(f) {
			return f, nil
		}
	}
	if IsSpecial(v.Text()) {
		return strconv.ParseFloat(v.Text(), 64)
	}
	var room Room
	text, err := Digits(&room, v)
	if err != nil {
		return 0, err
	}
	f, err := parseFloat(text, bits)
	if err == nil && !keepsDigits(text, f, bits) {
		err = ErrInexact
	}
	return f, err
}

// IsSurelyExact is a quick test that [Real] takes a float64 for 64 bits: any text of it is short, with no exponent.
func IsSurelyExact(v record.Value) bool {
	text := v.Literal()
	for i := range len(text) {
		if text[i] > '9' {
			return false
		}
	}
	return len(text) <= 15
}

// IsSpecial reports whether text is how JSON spells a float that is no number.
func IsSpecial(text string) bool { return text == "NaN" || text == "Infinity" || text == "-Infinity" }

// parseFloat is [strconv.ParseFloat] for decimal notation only: no hexadecimal, Inf or NaN.
func parseFloat(text string, bits int) (float64, error) {
	switch f, err := strconv.ParseFloat(text, bits); {
	case errors.Is(err, strconv.ErrRange):
		return 0, ErrRange
	case err != nil || math.IsInf(f, 0) || math.IsNaN(f) ||
		strings.IndexByte(text, 'x') >= 0 || strings.IndexByte(text, 'X') >= 0:
		return 0, errNotNumber
	default:
		return f, nil
	}
}

// keepsDigits reports whether f, of 32 or 64 bits, still says all that text did.
func keepsDigits(text string, f float64, bits int) bool {
	always, smallest := 15, 0x1p-1022
	if bits == 32 {
		always, smallest = 6, 0x1p-126
	}
	normal := math.Abs(f) >= smallest
	if len(text) <= always && normal {
		return true
	}
	var givenRoom, printedRoom, keptRoom [40]byte
	given := significant(givenRoom[:0], text)
	// Programs print doubles with up to 17 digits, and do not all round the last alike.
	if len(given) == 0 || bits == 64 && normal && len(given) <= 17 && strings.ContainsAny(text, ".eE") {
		return true
	}
	for _, precision := range [...]int{-1, len(given) - 1} {
		printed := strconv.AppendFloat(printedRoom[:0], f, 'e', precision, bits)
		if string(significant(keptRoom[:0], record.TextOf(printed))) == string(given) {
			return true
		}
	}
	return false
}

// significant appends a number's digits, without its exponent and the zeros at either end.
func significant(dst []byte, number string) []byte {
	end := 0
	for _, c := range record.BytesOf(number) {
		switch {
		case c == 'e' || c == 'E':
			return dst[:end]
		case '1' <= c && c <= '9':
			dst = append(dst, c)
			end = len(dst)
		case c == '0' && end > 0:
			dst = append(dst, c)
		}
	}
	return dst[:end]
}

// Scale returns how many digits follow the point when a number is written without an exponent.
func Scale(digits string) int {
	exponent := 0
	if i := strings.IndexAny(digits, "eE"); i >= 0 {
		exponent, _ = strconv.Atoi(digits[i+1:]) // what is no number is refused when it is read
		digits = digits[:i]
	}
	_, fraction, _ := strings.Cut(digits, ".")
	return min(max(len(fraction)-exponent, 0), record.MaxDecimalDigits)
}
