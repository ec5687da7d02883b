package geo

import (
	"math"
	"strings"
	"sync"
	"sync/atomic"
)

// A block is the IPv4 addresses that share their first 16 bits.
const blockBits = 16

// countries remembers the country of each block that lies within one range, as five in six do. It is
// small enough to stay in the processor's cache, where the index and the rows cost a miss each.
// It is safe for concurrent use.
type countries struct {
	// blocks has a byte for each: its row's serial, or zero. A row is stored before its serial is.
	blocks [1 << blockBits / 4]atomic.Uint32
	rows   [math.MaxUint8 + 1]*Row

	mu      sync.Mutex
	serials map[[2]string]uint8 // by code and name
}

func (c *countries) place(k key) (word *atomic.Uint32, shift uint16) {
	block := uint16(k.low >> blockBits)
	return &c.blocks[block/4], block % 4 * 8
}

// of returns the row for an IPv4 address, or nil if that must be looked up.
func (c *countries) of(k key) *Row {
	word, shift := c.place(k)
	return c.rows[uint8(word.Load()>>shift)]
}

// remember keeps a copy of row for all of k's block.
func (c *countries) remember(k key, row *Row) {
	c.mu.Lock()
	defer c.mu.Unlock()
	serial := c.serials[[2]string{row.Text[CountryCode], row.Text[CountryName]}]
	if serial == 0 && len(c.serials) < math.MaxUint8 {
		code, name := strings.Clone(row.Text[CountryCode]), strings.Clone(row.Text[CountryName])
		serial = uint8(len(c.serials) + 1)
		c.rows[serial] = &Row{Text: Texts{CountryCode: code, CountryName: name}, Serial: serial}
		c.serials[[2]string{code, name}] = serial
	}
	// A file whose rows are out of order can give two answers, whose bits must not mix.
	if word, shift := c.place(k); c.of(k) == nil {
		word.Or(uint32(serial) << shift)
	}
}

// fillsBlock reports whether k is an IPv4 address, and all of its block is in row.
func (t *table) fillsBlock(row int, k key) bool {
	const last = 1<<blockBits - 1
	return t.keySize == 4 && row != beforeFirst && t.key(row).low <= k.low&^last && t.key(row+1).low > k.low|last
}
