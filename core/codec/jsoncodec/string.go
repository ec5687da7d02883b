package jsoncodec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"

	"github.com/segmentio/asm/utf8"

	"github.com/sluice/sluice/core/record"
)

var errInvalidText = errors.New("is text that is not UTF-8, which JSON cannot hold; read it with ByteArrayConverter")

// A word is eight bytes of text, the first of them lowest.
const (
	eachByte = 0x0101010101010101
	topBits  = 0x80 * eachByte
)

// escapes has what each byte that JSON reserves is written as: a word, whose last byte is the length.
var escapes = func() (table [128]uint64) {
	put := func(c byte, escape string) { table[c] = lastWord(escape, 0) | uint64(len(escape))<<56 }
	for c := range byte(' ') {
		put(c, fmt.Sprintf(`\u%04x`, c))
	}
	for c, escape := range map[byte]string{'"': `\"`, '\\': `\\`, '\n': `\n`, '\r': `\r`, '\t': `\t`} {
		put(c, escape)
	}
	return table
}()

// isEscapedAsWritten reports whether a valid JSON string has only escapes that [AppendString] would give it.
func isEscapedAsWritten(token []byte) bool {
	for {
		i := bytes.IndexByte(token, '\\')
		if i < 0 {
			return true
		}
		if c := token[i+1]; c == 'u' || c == '/' || c == 'b' || c == 'f' {
			return false
		}
		token = token[i+2:]
	}
}

// AppendString appends s, which should be UTF-8, as a JSON string. Unlike jx's
// Writer, it does not allocate for each escape.
func AppendString(dst []byte, s string) []byte {
	dst, _ = appendText(dst, s)
	return dst
}

// appendText appends s as a JSON string, which is an error unless it is UTF-8. It copies
// a word at a time, and takes back what follows a byte that needs an escape.
func appendText(dst []byte, s string) ([]byte, error) {
	dst = append(dst, '"')
	var seen uint64
	for i, le := 0, binary.LittleEndian; ; {
		var word uint64
		if i+8 <= len(s) {
			word = le.Uint64([]byte(s[i : i+8]))
		} else {
			word = lastWord(s, i)
		}
		dst, seen = le.AppendUint64(dst, word), seen|word
		stops := reserved(word)
		if stops == 0 {
			i += 8
			continue
		}
		plain := bits.TrailingZeros64(stops) / 8
		if dst, i = dst[:len(dst)-8+plain], i+plain; i >= len(s) {
			break
		}
		escape := escapes[s[i]&0x7f]
		dst = le.AppendUint64(dst, escape)[:len(dst)+int(escape>>56)]
		i++
	}
	if dst = append(dst, '"'); seen&topBits != 0 && !utf8.Valid(record.BytesOf(s)) {
		return dst, errInvalidText
	}
	return dst, nil
}

// PlainLength returns how many bytes of a string's content can be passed over, since they are no quote,
// backslash or control character. It reads whole words, so it may leave up to seven that could.
func PlainLength(text []byte) (n int) {
	for ; n+8 <= len(text); n += 8 {
		if stops := reserved(binary.LittleEndian.Uint64(text[n : n+8])); stops != 0 {
			return n + bits.TrailingZeros64(stops)/8
		}
	}
	return n
}

// lastWord returns what s has from i on, which is less than a word, and then zeros.
func lastWord(s string, i int) uint64 {
	var word uint64
	switch n, le := len(s), binary.LittleEndian; {
	case n >= 8:
		return le.Uint64([]byte(s[n-8:])) >> (8 * uint(i+8-n))
	case n >= 4: // the halves may overlap
		word = uint64(le.Uint32([]byte(s))) | uint64(le.Uint32([]byte(s[n-4:])))<<(8*uint(n-4))
	case n > 0:
		word = uint64(s[0]) | uint64(s[n/2])<<(8*uint(n/2)) | uint64(s[n-1])<<(8*uint(n-1))
	}
	return word >> (8 * uint(i))
}

// reserved sets the top bit of the first byte that needs an escape, and maybe of later ones.
// It relies on a subtraction setting the top bit of any byte that it takes below zero.
func reserved(word uint64) uint64 {
	quotes, backslashes := word^eachByte*'"', word^eachByte*'\\'
	return ((word - eachByte*' ') | (quotes - eachByte) | (backslashes - eachByte)) &^ word & topBits
}
