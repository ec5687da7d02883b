package files

import (
	"github.com/sluice/sluice/core/codec/jsoncodec"
	"github.com/sluice/sluice/core/record"
)

type outcome uint8

const (
	unfinished outcome = iota
	closed
	broken
	dropped
)

// jsonScan follows one value's strings and brackets, piece by piece.
type jsonScan struct {
	depth             int
	inString, escaped bool
	last              byte // the last byte outside strings that was not space
}

// feed takes the next bytes, and returns how many of them are the value's.
func (s *jsonScan) feed(data []byte) (int, outcome) {
	for i := 0; i < len(data); i++ {
		c := data[i]
		switch {
		case s.inString:
			if c == '\n' || c == '\r' {
				return i, broken
			}
			s.inString, s.escaped = c != '"' || s.escaped, c == '\\' && !s.escaped
			if !s.inString && s.depth == 0 {
				return i + 1, closed
			} else if s.inString && !s.escaped {
				i += jsoncodec.PlainLength(data[i+1:])
			}
			continue
		case s.depth == 0 && s.last != 0 && (c <= ' ' || c == ',' || c == ']' || c == '}'):
			return i, closed // a number or a word
		case !isJSONMark[c]:
		case c == '"':
			i += jsoncodec.PlainLength(data[i+1:])
			if s.inString = s.depth == 0 || i+1 == len(data) || data[i+1] != '"'; !s.inString {
				i++ // as most strings do, it ends with no escape
			}
		case c == '{' || c == '[':
			if s.last != 0 && s.last != ':' && s.last != ',' && s.last != '[' {
				return i, broken
			}
			s.depth++
		case c == '}' || c == ']':
			if s.depth--; s.depth <= 0 {
				return i + 1, closed
			}
		case (c == '\n' || c == '\r') && s.depth > record.MaxDepth: // or a file of "[" lines is scanned once for each
			return i, broken
		default:
			continue
		}
		s.last = c
	}
	return len(data), unfinished
}

var isJSONMark = [256]bool{
	'"': true, '{': true, '[': true, '}': true, ']': true, ' ': true, '\t': true, '\n': true, '\r': true,
}
