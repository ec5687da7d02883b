package jsoncodec

import (
	"bytes"

	"github.com/sluice/sluice/core/record"
)

// Stream reads a document that is too large to hold as values, a part at a time.
// After a failure every part is empty, and Err says why. It is not safe for concurrent use.
type Stream struct{ p Parser }

// Open starts on data. What is read borrows from it, and from the arena given last.
func (s *Stream) Open(a *record.Arena, data []byte) { s.p.open(a, data) }

// Repeat says that members like those since the last call follow, and gives the arena for them.
func (s *Stream) Repeat(a *record.Arena) { s.p.arena, s.p.leads.next = a, 0 }

// Member starts an object's first or next member, whose value must be read next, or else ends the object.
func (s *Stream) Member(first bool) (name string, ok bool) {
	at := firstAt(1)
	if !first {
		at = at.later()
	}
	if name, ok = s.p.lead(at); !ok {
		s.p.closeObject(first)
	}
	return name, ok
}

// Item is Member for an array.
func (s *Stream) Item(first bool) bool { return s.p.item(first) }

// Null passes over a null, if one is next.
func (s *Stream) Null() bool { return s.p.peek() == 'n' && s.p.word().IsNull() }

// Value reads a whole value.
func (s *Stream) Value() record.Value {
	s.p.values = 0
	return s.p.value(0)
}

// Encoded is Value for base64 and the like. It leaves checking a string's characters to its decoder.
func (s *Stream) Encoded() record.Value {
	if p := &s.p; p.peek() == '"' {
		rest := p.data[p.at+1 : p.backslash]
		if end := bytes.IndexByte(rest, '"'); end >= 0 {
			p.at += end + len(`""`)
			return record.String(record.TextOf(rest[:end]))
		}
	}
	return s.Value()
}

// Err returns the first failure.
func (s *Stream) Err() error {
	if s.p.err == nil {
		return nil
	}
	return explain(s.p.data, s.p.err)
}
