package debezium

import (
	"fmt"
	"strings"
	"unicode/utf16"
)

// An adjustment is Debezium's way to make a name legal in Avro: none, avro or avro_unicode.
type adjustment string

// adjust keeps the characters in keep, after the first place, beside those that Avro allows.
func (a adjustment) adjust(name, keep string) string {
	if a == "none" {
		return name
	}
	var b strings.Builder
	for i, c := range utf16.Encode([]rune(name)) {
		letter, digit := 'a' <= c|0x20 && c|0x20 <= 'z', '0' <= c && c <= '9'
		switch {
		case letter || i > 0 && (digit || strings.ContainsRune(keep, rune(c))):
			b.WriteByte(byte(c))
		case a == "avro_unicode":
			fmt.Fprintf(&b, "_u%04x", c)
		case digit:
			fmt.Fprintf(&b, "_%c", c)
		default:
			b.WriteByte('_')
		}
	}
	return b.String()
}
