package jsoncodec

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/sluice/sluice/core/record"
)

const (
	// maxMembers bounds the members that a parser remembers, and maxLeadBytes the text of each lead.
	maxMembers   = 2048
	maxLeadBytes = 128
	// maxStrangers is how many names may find no room before all are forgotten, since the stream may have changed.
	maxStrangers = 1 << 20
	// headBytes is the longest lead that is compared as two words.
	headBytes = 16
)

// member is a name that documents have had at one path.
type member struct {
	name record.Name
	in   *member
	// object is the number of the last object that had it, which shows a repeat.
	object uint64
	// next is the lead that is expected after its value, and first that of an object in its value.
	next, first lead
	inner       map[string]*member
}

// lead is the text before a member's value, such as `, "name": `. The records of a stream
// mostly have the same members in the same order, so one comparison with the expected
// lead takes the place of reading three tokens.
type lead struct {
	to         *member   // nil if nothing is expected
	head, mask [2]uint64 // the mask is zero unless text is short
	misses     uint8     // in a row
	text       []byte
}

// miss notes that text came in the lead's place. It is expected after 2, 4, 8… misses in a row,
// so that one odd record does not cost the next one too, and a stream in no order costs little.
func (l *lead) miss(to *member, text []byte) (replaced bool) {
	if l.to != nil {
		if l.misses++; l.misses == 1 || bits.OnesCount8(l.misses) > 1 {
			return false
		}
	}
	l.to, l.text, l.mask = to, append(l.text[:0], text...), [2]uint64{}
	if n := len(text); n <= headBytes {
		var head [headBytes]byte
		copy(head[:], text)
		l.head = [2]uint64{binary.LittleEndian.Uint64(head[:]), binary.LittleEndian.Uint64(head[8:])}
		l.mask = [2]uint64{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return true
}

// members is all that a parser remembers.
type members struct {
	// root has a document for its value, and repeated what follows [Stream.Repeat].
	root, repeated member
	// stranger stands for each member that is not remembered. It expects nothing.
	stranger         member
	count, strangers int
	objects          uint64 // read so far
	// recent finds most members that come out of their turn, as after an optional one, by how their names start.
	recent [256]*member
	// spaced is set once any lead has white space, which is then passed over unseen.
	spaced bool
}

// begin is called between documents.
func (ms *members) begin() {
	if ms.strangers > maxStrangers {
		*ms = members{}
	}
}

// slotFor returns the place among the recent members for the one whose name text starts with.
func (ms *members) slotFor(text []byte) **member {
	var hash uint32
	if len(text) >= 4 {
		hash = binary.LittleEndian.Uint32(text) * 0x9e3779b1
	}
	return &ms.recent[hash>>24]
}

// learn returns the member of in that has a name, or nil if it cannot be remembered.
func (ms *members) learn(in *member, name string) *member {
	m := in.inner[name]
	switch {
	case in == &ms.stranger || len(name) > maxLeadBytes:
		return nil
	case m == nil && ms.count == maxMembers:
		ms.strangers++
	case m == nil:
		if in.inner == nil {
			in.inner = map[string]*member{}
		}
		m = &member{name: record.NewName(name), in: in}
		in.inner[m.name.String()] = m
		ms.count++
	}
	return m
}

// strange returns the stranger, as a member that any object may have had already.
func (ms *members) strange() *member {
	ms.stranger.object = math.MaxUint64
	return &ms.stranger
}

// follows reports whether the expected lead is next, if it is a short one.
func (p *Parser) follows(l *lead) bool {
	if l.mask[0] == 0 || p.at+headBytes > len(p.data) {
		return false
	}
	head, le := p.data[p.at:p.at+headBytes], binary.LittleEndian
	return le.Uint64(head)&l.mask[0] == l.head[0] && le.Uint64(head[8:])&l.mask[1] == l.head[1]
}

// lead starts the first or the next member of an object in the given one. At the object's end, it returns nil.
func (p *Parser) lead(in *member, expected *lead) (_ *member, name string) {
	if p.follows(expected) {
		p.at, expected.misses = p.at+len(expected.text), 0
		return expected.to, expected.to.name.String()
	}
	return p.otherLead(in, expected)
}

// otherLead is [Parser.lead] for a long one, an unexpected one, or none.
func (p *Parser) otherLead(in *member, expected *lead) (_ *member, name string) {
	start, first := p.at, expected == &in.first
	switch {
	case !first && start < len(p.data) && p.data[start] == '}':
		p.at++
		return nil, ""
	case expected.to != nil && bytes.HasPrefix(p.data[start:], expected.text):
		p.at, expected.misses = start+len(expected.text), 0
		return expected.to, expected.to.name.String()
	case first && !p.take('{'):
	case p.take('}'):
		return nil, ""
	case (first || p.take(',')) && p.peek() == '"':
		m, name := p.member(in)
		if !p.take(':') {
			break
		}
		if p.peek(); m == nil || p.at-start > maxLeadBytes {
			return p.members.strange(), name
		}
		if expected != &p.members.stranger.next && expected.miss(m, p.data[start:p.at]) {
			p.members.spaced = p.members.spaced || p.odd > start
		}
		return m, name
	}
	p.fail(errSyntax)
	return nil, ""
}

// member reads a name, and returns the member of in that has it, or nil if that cannot be remembered.
func (p *Parser) member(in *member) (_ *member, name string) {
	rest := p.data[p.at+1:]
	slot := p.members.slotFor(rest)
	if m := *slot; m != nil && m.in == in {
		name := m.name.String()
		if len(rest) > len(name) && rest[len(name)] == '"' && string(rest[:len(name)]) == name {
			p.at += len(name) + len(`""`)
			return m, name
		}
	}
	v := p.text()
	if !v.IsPlain() {
		return nil, v.Text()
	}
	m := p.members.learn(in, v.Text())
	if m == nil {
		return nil, v.Text()
	}
	*slot = m
	return m, m.name.String()
}
