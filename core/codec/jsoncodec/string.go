package jsoncodec

import (
	"errors"
	"fmt"
	"unicode/utf8"
)

var errInvalidText = errors.New("is text that is not UTF-8, which JSON cannot hold; read it with ByteArrayConverter")

// escapes has what each byte that JSON reserves is written as.
var escapes = func() (table [256]string) {
	for c := range ' ' {
		table[c] = fmt.Sprintf(`\u%04x`, c)
	}
	table['"'], table['\\'], table['\n'], table['\r'], table['\t'] = `\"`, `\\`, `\n`, `\r`, `\t`
	return table
}()

var needsCare = func() (table [256]bool) {
	for c := range table {
		table[c] = escapes[c] != "" || c >= utf8.RuneSelf
	}
	return table
}()

// AppendString appends s, which should be UTF-8, as a JSON string. Unlike jx's
// Writer, it does not allocate for each escape.
func AppendString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	written := 0
	for i := range len(s) {
		if escape := escapes[s[i]]; escape != "" {
			dst, written = append(append(dst, s[written:i]...), escape...), i+1
		}
	}
	return append(append(dst, s[written:]...), '"')
}

// appendText is AppendString for text that may not be UTF-8.
func appendText(dst []byte, s string) ([]byte, error) {
	for i := range len(s) {
		if needsCare[s[i]] {
			if !utf8.ValidString(s[i:]) {
				return nil, errInvalidText
			}
			return AppendString(dst, s), nil
		}
	}
	return append(append(append(dst, '"'), s...), '"'), nil
}
