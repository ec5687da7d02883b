package record

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/sluice/sluice/core/internal/unchecked"
)

// eachByte repeats a byte through a word.
const eachByte = 0x0101010101010101

// IsPlain reports whether v is a string that is known to be valid UTF-8 without
// quotes, backslashes or control characters, so that an encoder can just copy it.
func (v Value) IsPlain() bool { return v.meta&flagPlain != 0 }

// PlainString returns a string that the caller knows to be plain.
func PlainString(s string, _ unchecked.Promise) Value {
	return span(flagPlain|uint64(KindString), unsafe.StringData(s), len(s))
}

// Constant is [String] for text that many records will share. It reads all of s, to see whether it is plain.
func Constant(s string) Value {
	needsEscape := func(r rune) bool { return r < ' ' || r == '"' || r == '\\' || r == utf8.RuneError }
	if strings.ContainsFunc(s, needsEscape) {
		return String(s)
	}
	return PlainString(s, unchecked.Promise{})
}

// StringBefore returns the string up to the first end in s, or all of s. It sees
// whether that is plain ASCII on the way, eight bytes at a time.
func StringBefore(s string, end byte) Value {
	const each = eachByte
	i := 0
	for ; i+8 <= len(s); i += 8 {
		w := binary.LittleEndian.Uint64(BytesOf(s)[i:])
		// A byte that is too small for what is taken from it gets its top bit set, and spoils only those above it.
		stops := w | (w - each*' ') | (w ^ each*'"' - each) | (w ^ each*'\\' - each) | (w ^ each*uint64(end) - each)
		if stops &= each * 0x80; stops != 0 {
			i += bits.TrailingZeros64(stops) / 8
			break
		}
	}
	for ; i < len(s) && s[i] != end; i++ {
		if c := s[i]; c < ' ' || c >= utf8.RuneSelf || c == '"' || c == '\\' {
			if n := strings.IndexByte(s[i:], end); n >= 0 {
				s = s[:i+n]
			}
			return String(s)
		}
	}
	return PlainString(s[:i], unchecked.Promise{})
}
