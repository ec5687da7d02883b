package record

import (
	"encoding/binary"
	"math"
	"unsafe"
)

// Number returns the value of a valid JSON number: an int64, a decimal if the
// integer is too large for that, or else a float64. It keeps its spelling.
func Number(literal string) Value {
	digits, largest := literal, uint64(math.MaxInt64)
	if literal[0] == '-' {
		digits, largest = literal[1:], largest+1
	}
	magnitude, whole := readDigits(digits)
	v := span(flagLiteral|uint64(KindFloat64), unsafe.StringData(literal), len(literal))
	const mostDigits = 19 // more may have wrapped around
	switch {
	case !whole:
		return v
	case len(digits) > mostDigits || magnitude > largest:
		return Decimal(literal)
	case len(digits) < len(literal):
		magnitude = -magnitude
	}
	v.number.bits, v.meta = magnitude, v.meta&^kindMask|uint64(KindInt64)
	return v
}

// readDigits returns what the rest of a valid number comes to, if it has no point and no exponent.
// Ids and times are long, so it takes eight digits at once.
func readDigits(text string) (n uint64, whole bool) {
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64([]byte(text[:8])) ^ '0'*eachByte
		if word&(0xf0*eachByte) != 0 {
			return 0, false
		}
		word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
		word = (word*100 + word>>16) & 0x0000ffff0000ffff
		n = n*1e8 + (word*1e4+word>>32)&math.MaxUint32
	}
	for i := range len(text) {
		digit := text[i] - '0'
		if digit > 9 {
			return 0, false
		}
		n = n*10 + uint64(digit)
	}
	return n, true
}
