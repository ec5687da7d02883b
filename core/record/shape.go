package record

import (
	"hash/maphash"
	"math/bits"

	"github.com/sluice/sluice/core/internal/unchecked"
)

// Shape stands for an object's names, so that what was worked out for one record holds for the next.
// Objects of one shape have the same names in the same order, each the text of a plain [Name].
//
// It is a 64-bit hash with a secret seed. The zero Shape says nothing, and is what [Object] and
// [Value.WithFields] give, so code that knows nothing of shapes is always right.
type Shape uint64

// EmptyShape is that of an object without fields.
const EmptyShape Shape = 0x9e3779b97f4a7c15

// With returns the shape once a field is added last.
func (s Shape) With(n *Name) Shape { return s.mix(n.hash) }

// Without returns the shape once the field at position i is removed.
func (s Shape) Without(i int) Shape { return s.mix(positionHash + 2*uint64(i)) }

// Renamed returns the shape once the field at position i is called n.
func (s Shape) Renamed(i int, n *Name) Shape { return s.mix(^positionHash - 2*uint64(i)).With(n) }

var positionHash = maphash.String(nameSeed, `"`) // which is no plain name's

func (s Shape) mix(hash uint64) Shape {
	if s == 0 || hash == 0 {
		return 0
	}
	high, low := bits.Mul64(uint64(s)^hash, 0x9e3779b97f4a7c15)
	return Shape(high ^ low)
}

// Shape returns an object's shape, and zero for other kinds.
func (v Value) Shape() Shape {
	if v.Kind() != KindObject {
		return 0
	}
	return Shape(v.number.bits)
}

// WithShape returns the object v, whose names the caller knows to have the shape s.
func (v Value) WithShape(s Shape, _ unchecked.Promise) Value {
	v.number.bits = uint64(s)
	return v
}

// positions has where some shapes have some names. A newcomer takes the place of whatever is in its slot.
type positions [positionSlots]struct {
	key      uint64 // a shape and a name's hash, neither of them zero
	position int
}

const positionSlots = 1024

// Index is [Value.Index], and remembers the answer for v's shape.
func (a *Arena) Index(v Value, name *Name) int {
	if key := uint64(v.Shape()) ^ name.hash; a.positions != nil && key != 0 {
		if slot := &a.positions[key>>1%positionSlots]; slot.key == key {
			return slot.position
		}
	}
	return a.search(v, name)
}

func (a *Arena) search(v Value, name *Name) int {
	position := v.Index(name.text)
	if v.Shape() == 0 || name.hash == 0 {
		return position
	}
	if a.positions == nil {
		a.positions = new(positions)
	}
	key := uint64(v.Shape()) ^ name.hash
	slot := &a.positions[key>>1%positionSlots]
	slot.key, slot.position = key, position
	return position
}
