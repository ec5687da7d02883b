package jsoncodec

import "github.com/sluice/sluice/core/record"

// maxLeads bounds the members of a document whose leads are remembered.
const maxLeads = 2048

// lead is the text before a member's value, such as `,"name":`. The records of
// a stream mostly have the same members in the same order, so one comparison
// with the last record's lead takes the place of reading three tokens.
type lead struct {
	text                       [60]byte
	opening                    byte // the brace or comma; 0 if there is no lead
	length, nameAt, nameLength uint8
}

// match returns the member's name if data starts with the lead, and that with opening.
func (l *lead) match(data []byte, opening byte) (name string, ok bool) {
	if l.opening != opening || len(data) < int(l.length) || string(data[:l.length]) != string(l.text[:l.length]) {
		return "", false
	}
	return record.TextOf(data[l.nameAt : l.nameAt+l.nameLength]), true
}

// leads are those of the last document, in order.
type leads struct {
	known []lead
	next  int
	none  lead
}

func (l *leads) current() *lead {
	if l.next < len(l.known) {
		return &l.known[l.next]
	}
	return &l.none
}

// remember makes text, whose name has no escapes, the current lead.
func (l *leads) remember(text []byte, opening byte, nameAt, nameLength int) {
	if len(text) > len(l.none.text) || l.next >= maxLeads {
		return
	}
	for len(l.known) <= l.next {
		l.known = append(l.known, lead{})
	}
	current := &l.known[l.next]
	copy(current.text[:], text)
	current.opening, current.length, current.nameAt, current.nameLength = opening, uint8(len(text)), uint8(nameAt), uint8(nameLength)
}
