package record

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"sync/atomic"
	"unsafe"
)

// Arena is memory that is handed out piece by piece and taken back all at once.
// The zero Arena is ready; it is not safe for concurrent use.
type Arena struct {
	// Resolver is for the rare transform that needs an edited value's schema. It outlasts Reset.
	Resolver Resolver

	slabs
	open  int // the buffers that are not yet kept
	table []int32
	draft draft

	// These outlast Reset too.
	positions *positions
	names     map[string]*Name
	lastName  *Name
	schemas   map[*Schema]Names
}

type slabs struct {
	bytes   slab[byte]
	buffers slab[byte] // apart from bytes, since a buffer may use all that is free
	fields  slab[Field]
	values  slab[Value]
	headers slab[Header]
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

// endsIn reports whether part is the last that s handed out.
func (s *slab[T]) endsIn(part []T) bool {
	return 0 < len(part) && len(part) <= s.used && &part[0] == &s.block[s.used-len(part)]
}

func (s *slab[T]) grow(n int) {
	// Old blocks stay in use, so doubling for ever would take up to four times what is asked for.
	longest := 16 << 20 / int(unsafe.Sizeof(s.block[0]))
	s.block, s.used = make([]T, max(min(2*len(s.block), longest), n+n/4, 64)), 0
}

// release takes back what was handed out since s was as before, and overwrites it during a [Poison].
func (s *slab[T]) release(before slab[T], poison *T) {
	start := 0
	if before.used > 0 && &before.block[0] == &s.block[0] {
		start = before.used
	}
	for i := start; poisoners.Load() > 0 && i < s.used; i++ {
		s.block[i] = *poison
	}
	s.used = start
}

var (
	poisoners   atomic.Int32
	poisonByte  = byte('#')
	poisonField = Field{"poisoned", String("poisoned")}
	poisonEntry = Header{Key: "poisoned"}
)

// Poison makes every arena overwrite what it takes back, until the test ends, so
// that the test notices anything that is kept too long.
func Poison(test interface{ Cleanup(func()) }) {
	poisoners.Add(1)
	test.Cleanup(func() { poisoners.Add(-1) })
}

func (a *Arena) release(before *slabs) {
	a.bytes.release(before.bytes, &poisonByte)
	a.buffers.release(before.buffers, &poisonByte)
	a.fields.release(before.fields, &poisonField)
	a.values.release(before.values, &poisonField.Value)
	a.headers.release(before.headers, &poisonEntry)
}

// Reset takes back everything that the arena handed out.
func (a *Arena) Reset() {
	if poisoners.Load() > 0 {
		a.release(new(slabs))
	}
	a.bytes.used, a.buffers.used, a.fields.used, a.values.used, a.headers.used, a.open = 0, 0, 0, 0, 0, 0
	a.draft = draft{}
}

// Scoped calls work, and unless that fails, takes back what it took from the
// arena. A transform that makes many records of one passes each on in a scope,
// so that together they need no more memory than the largest.
func (a *Arena) Scoped(work func() error) error {
	before := a.slabs
	err := work()
	if err == nil {
		a.release(&before)
	}
	return err
}

// Size returns about how many bytes the arena keeps.
func (a *Arena) Size() int {
	return a.bytes.size() + a.buffers.size() + a.values.size() + a.fields.size() + a.headers.size()
}

func (s *slab[T]) size() int { return len(s.block) * int(unsafe.Sizeof(*new(T))) }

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

// ExtendFields returns fields with room for extra more. It is [Arena.CloneFields] for a caller that
// will only append, and copies nothing if they are the last that the arena handed out.
func (a *Arena) ExtendFields(fields []Field, extra int) []Field {
	s := &a.fields
	if !s.endsIn(fields) || extra > len(s.block)-s.used {
		return a.CloneFields(fields, extra)
	}
	start := s.used - len(fields)
	s.used += extra
	return s.block[start : start+len(fields) : s.used]
}

// CloneBytes returns a copy of b. Nil stays nil, and empty stays empty.
func (a *Arena) CloneBytes(b []byte) []byte {
	if b == nil {
		return nil
	}
	return append(a.Bytes(len(b)), b...)
}

// Buffer returns an empty slice, never nil, for appending bytes of unknown
// length. Pass the result, or nil, to [Arena.Keep] once. Until then the arena
// may be used as ever, though further buffers are on the heap.
func (a *Arena) Buffer() []byte {
	if a.open++; a.open > 1 {
		return []byte{}
	}
	if a.buffers.block == nil {
		a.buffers.grow(0)
	}
	return a.buffers.block[a.buffers.used:a.buffers.used]
}

// Keep reserves b, which was appended to an [Arena.Buffer], until Reset.
func (a *Arena) Keep(b []byte) []byte {
	if a.open--; a.open < 0 {
		panic("record: Keep without a Buffer")
	}
	switch free := a.buffers.block[a.buffers.used:]; {
	case len(b) == 0:
	case len(b) <= len(free) && &b[len(b)-1] == &free[len(b)-1]:
		a.buffers.used += len(b)
	case len(b) > len(free):
		a.buffers.grow(len(b)) // b outgrew the block and moved; let the next one fit
	default:
		return a.CloneBytes(b) // it may lie further on in the block, where the next buffer will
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
