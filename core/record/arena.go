package record

import (
	"hash/maphash"
	"math/bits"
	"slices"
)

// Arena is memory that is handed out piece by piece and taken back all at once.
// The zero Arena is ready; it is not safe for concurrent use.
type Arena struct {
	// Poison makes Reset overwrite what it takes back, so that tests notice
	// anything that is kept too long.
	Poison bool
	// Resolver is for the rare transform that needs an edited value's schema. It outlasts Reset.
	Resolver Resolver

	bytes   slab[byte]
	fields  slab[Field]
	values  slab[Value]
	headers slab[Header]
	table   []int32
}

// slab hands out the start of its free part. When that runs out it moves to a
// larger block and leaves the old one to those who still use it.
type slab[T byte | Field | Value | Header] struct {
	block []T
	used  int
}

func (s *slab[T]) take(n int) []T {
	if n > len(s.block)-s.used || s.block == nil {
		s.grow(n)
	}
	start := s.used
	s.used += n
	return s.block[start:start:s.used]
}

func (s *slab[T]) grow(n int) {
	// Old blocks stay in use, so doubling for ever would take up to four times what is asked for.
	const longest = 16 << 20
	s.block, s.used = make([]T, max(min(2*len(s.block), longest), n+n/4, 64)), 0
}

func (s *slab[T]) fill(with T) {
	for i := range s.block {
		s.block[i] = with
	}
}

// Reset takes back everything that the arena handed out.
func (a *Arena) Reset() {
	if a.Poison {
		poison := String("poisoned")
		a.bytes.fill('#')
		a.values.fill(poison)
		a.fields.fill(Field{"poisoned", poison})
		a.headers.fill(Header{Key: "poisoned"})
	}
	a.bytes.used, a.fields.used, a.values.used, a.headers.used = 0, 0, 0, 0
}

// Fields returns an empty slice with room for n fields.
func (a *Arena) Fields(n int) []Field { return a.fields.take(n) }

// Values returns an empty slice with room for n values.
func (a *Arena) Values(n int) []Value { return a.values.take(n) }

// Headers returns an empty slice with room for n headers.
func (a *Arena) Headers(n int) []Header { return a.headers.take(n) }

// Bytes returns an empty slice, never nil, with room for n bytes.
func (a *Arena) Bytes(n int) []byte { return a.bytes.take(n) }

// CloneFields returns a copy of fields that may be changed, with room for extra more.
func (a *Arena) CloneFields(fields []Field, extra int) []Field {
	return append(a.Fields(len(fields)+extra), fields...)
}

// CloneBytes returns a copy of b. Nil stays nil, and empty stays empty.
func (a *Arena) CloneBytes(b []byte) []byte {
	if b == nil {
		return nil
	}
	return append(a.Bytes(len(b)), b...)
}

// Buffer returns an empty slice, never nil, for appending bytes of unknown
// length. Pass the result to [Arena.Keep] before asking for any other bytes.
func (a *Arena) Buffer() []byte {
	if a.bytes.block == nil {
		a.bytes.grow(0)
	}
	return a.bytes.block[a.bytes.used:a.bytes.used]
}

// Keep reserves b, which was appended to the last [Arena.Buffer], until Reset.
func (a *Arena) Keep(b []byte) []byte {
	if cap(b) == len(a.bytes.block)-a.bytes.used {
		a.bytes.used += len(b)
	} else if b != nil {
		a.bytes.grow(len(b)) // b outgrew the block and moved; let the next one fit
	}
	return slices.Clip(b)
}

// KeepText is Keep for a string.
func (a *Arena) KeepText(b []byte) string { return TextOf(a.Keep(b)) }

var nameSeed = maphash.MakeSeed()

// Repeated returns the position of the first field whose name an earlier field
// has, or -1. Its time is linear in the number of fields.
func (a *Arena) Repeated(fields []Field) int {
	if len(fields) > 32 {
		return a.repeatedAmongMany(fields)
	}
	var seen [4]uint64 // a filter on each name's length and ends
	for i := range fields {
		name, mark := fields[i].Name, uint8(0)
		if name != "" {
			mark = uint8(len(name))*37 + name[0]*11 + name[len(name)-1]
		}
		word, bit := &seen[mark>>6], uint64(1)<<(mark&63)
		if *word&bit != 0 && Object(fields[:i]).Index(name) >= 0 {
			return i
		}
		*word |= bit
	}
	return -1
}

func (a *Arena) repeatedAmongMany(fields []Field) int {
	size := 4 << bits.Len(uint(len(fields)-1))
	a.table = slices.Grow(a.table[:0], size)[:size]
	clear(a.table)
	for i := range fields {
		slot := int(maphash.String(nameSeed, fields[i].Name)) & (size - 1)
		for ; a.table[slot] != 0; slot = (slot + 1) & (size - 1) {
			if fields[a.table[slot]-1].Name == fields[i].Name {
				return i
			}
		}
		a.table[slot] = int32(i + 1)
	}
	return -1
}
