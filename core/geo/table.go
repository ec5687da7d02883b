package geo

import (
	"encoding/binary"
	"errors"
	"math"
	"net/netip"
)

var (
	errTruncated = errors.New("it is truncated; download it again")
	errDamaged   = errors.New("it is damaged; download it again")
)

// A key is an address as a number. An IPv4 address uses only the low half.
type key struct{ high, low uint64 }

func (k key) less(other key) bool {
	return k.high < other.high || k.high == other.high && k.low < other.low
}

// A table holds the ranges of one address family, sorted. A row is the range's first address and
// then its columns; the range ends where the next begins, and the last row only marks the end.
type table struct {
	rows, index      []byte
	count            int
	keySize, rowSize int
}

// newTable finds a table in file, given what the header says of it.
func newTable(file []byte, keySize int, columns uint8, count, position, indexPosition uint32) (table, error) {
	t := table{count: int(count), keySize: keySize, rowSize: keySize + 4*(int(columns)-1)}
	var err error
	if t.rows, err = section(file, position, int64(count)*int64(t.rowSize)); err != nil {
		return t, err
	}
	if indexPosition != 0 {
		if t.index, err = section(file, indexPosition, IndexSize); err != nil {
			return t, err
		}
	}
	if t.count < 2 || t.key(t.count-1) != t.end() {
		return t, errDamaged
	}
	return t, nil
}

func section(file []byte, position uint32, size int64) ([]byte, error) {
	start := int64(position) - 1
	switch {
	case start < HeaderSize:
		return nil, errDamaged
	case start+size > int64(len(file)):
		return nil, errTruncated
	}
	return file[start : start+size], nil
}

// end returns the key of the end marker, which is the family's last address.
func (t *table) end() key {
	if t.keySize == 4 {
		return key{low: math.MaxUint32}
	}
	return key{math.MaxUint64, math.MaxUint64}
}

func (t *table) key(row int) key {
	at := t.rows[row*t.rowSize:]
	if t.keySize == 4 {
		return key{low: uint64(binary.LittleEndian.Uint32(at))}
	}
	return key{binary.LittleEndian.Uint64(at[8:]), binary.LittleEndian.Uint64(at)}
}

func (t *table) addr(k key) netip.Addr {
	var b [16]byte
	binary.BigEndian.PutUint64(b[:], k.high)
	binary.BigEndian.PutUint64(b[8:], k.low)
	if t.keySize == 4 {
		return netip.AddrFrom4([4]byte(b[12:]))
	}
	return netip.AddrFrom16(b)
}

func (t *table) columns(row int) []byte {
	return t.rows[row*t.rowSize+t.keySize : (row+1)*t.rowSize]
}

// beforeFirst stands for the addresses below a table's first row. The vendor's own tables start at
// zero, but its converter can leave the lowest IPv6 addresses out.
const beforeFirst = -1

// find returns the row whose range holds k, or false if the rows or their index are out of order.
func (t *table) find(k key) (row int, ok bool) {
	if k == t.end() {
		k.low-- // No range includes its end, so the vendor's libraries do the same.
	}
	if k.less(t.key(0)) {
		return beforeFirst, true
	}
	last := t.count - 2
	if t.index != nil {
		top := k.high >> 48
		if t.keySize == 4 {
			top = k.low >> 16
		}
		entry := binary.LittleEndian.Uint64(t.index[top*8:])
		row, last = int(uint32(entry)), min(last, int(entry>>32))
		if row > last {
			return 0, false
		}
	}
	// Neighbours can have equal keys: the last row that does not start above k is the one.
	for row < last {
		if middle := (row + last + 1) / 2; k.less(t.key(middle)) {
			last = middle - 1
		} else {
			row = middle
		}
	}
	return row, !k.less(t.key(row)) && k.less(t.key(row+1))
}
