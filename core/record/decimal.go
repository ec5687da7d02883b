package record

import (
	"errors"
	"fmt"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

// MaxDecimalDigits bounds a decimal's digits and its scale. It is the most that
// PostgreSQL lets a column declare.
const MaxDecimalDigits = 1000

var (
	errNotDecimal  = errors.New("is not a decimal number")
	errLongDecimal = fmt.Errorf("has more than %d digits", MaxDecimalDigits)
)

// AppendDecimal appends the text of a decimal given as a big-endian two's
// complement integer, as Avro and Connect store it.
func AppendDecimal(dst, unscaled []byte, scale int) ([]byte, error) {
	if len(unscaled) > MaxDecimalDigits/2 || max(scale, -scale) > MaxDecimalDigits {
		return nil, errLongDecimal
	}
	negative := len(unscaled) > 0 && unscaled[0] >= 0x80
	var small [20]byte
	var digits []byte
	if len(unscaled) <= 8 {
		var n int64
		if negative {
			n = -1
		}
		for _, b := range unscaled {
			n = n<<8 | int64(b)
		}
		digits = strconv.AppendInt(small[:0], n, 10)
	} else {
		n := new(big.Int).SetBytes(unscaled)
		if negative {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
		}
		digits = n.Append(nil, 10)
	}
	if negative {
		dst, digits = append(dst, '-'), digits[1:]
	}
	switch whole := len(digits) - scale; {
	case scale <= 0 && digits[0] == '0':
		return append(dst, '0'), nil
	case scale <= 0:
		return appendZeros(append(dst, digits...), -scale), nil
	case whole > 0:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...), nil
	default:
		return append(appendZeros(append(dst, "0."...), -whole), digits...), nil
	}
}

// AppendUnscaled is the inverse of [AppendDecimal], for text that may have a sign
// and an exponent. It also returns the number of digits. It never rounds.
func AppendUnscaled(dst []byte, text string, scale int) (out []byte, precision int, err error) {
	var small [40]byte
	digits, negative, err := scaledDigits(small[:0], text, scale)
	if err != nil {
		return nil, 0, err
	}
	if len(digits) > 18 {
		return appendBigUnscaled(dst, string(digits), negative), len(digits), nil
	}
	var n int64
	for _, digit := range digits {
		n = n*10 + int64(digit-'0')
	}
	if negative {
		n = -n
	}
	for shift := bits.Len64(uint64(n^n>>63)) / 8 * 8; shift >= 0; shift -= 8 {
		dst = append(dst, byte(n>>shift))
	}
	return dst, len(digits), nil
}

// scaledDigits appends the digits of text times ten to the scale, without leading zeros.
func scaledDigits(dst []byte, text string, scale int) (digits []byte, negative bool, err error) {
	shift := scale
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		exponent, err := strconv.ParseInt(text[i+1:], 10, 32)
		if err != nil {
			return nil, false, errNotDecimal
		}
		text, shift = text[:i], shift+int(exponent)
	}
	if text, negative = strings.CutPrefix(text, "-"); !negative {
		text = strings.TrimPrefix(text, "+")
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if len(whole)+len(fraction) == 0 {
		return nil, false, errNotDecimal
	}
	for _, part := range [...]string{whole, fraction} {
		for _, c := range BytesOf(part) {
			if c-'0' > 9 {
				return nil, false, errNotDecimal
			}
			if c != '0' || len(dst) > 0 {
				dst = append(dst, c)
			}
		}
	}
	for shift -= len(fraction); shift < 0 && len(dst) > 0; shift++ {
		if dst[len(dst)-1] != '0' {
			return nil, false, fmt.Errorf("has more than %d decimal places, and would have to be rounded", scale)
		}
		dst = dst[:len(dst)-1]
	}
	switch {
	case len(dst) == 0:
		return dst, false, nil
	case len(dst)+shift > MaxDecimalDigits:
		return nil, false, errLongDecimal
	}
	return appendZeros(dst, shift), negative, nil
}

func appendBigUnscaled(dst []byte, digits string, negative bool) []byte {
	n, _ := new(big.Int).SetString(digits, 10)
	if negative {
		n.Sub(n, big.NewInt(1)) // -n is the complement of n-1
	}
	raw := n.FillBytes(make([]byte, n.BitLen()/8+1))
	if negative {
		for i := range raw {
			raw[i] = ^raw[i]
		}
	}
	return append(dst, raw...)
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}
