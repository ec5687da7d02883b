package geo

import (
	"math"
	"strings"
)

// A block is the IPv4 addresses that share their first 16 bits.
const blockBits = 16

// countries remembers the country of each block that lies within one range, as five in six do. It is
// small enough to stay in the processor's cache, where the index and the rows cost a miss each.
type countries struct {
	blocks  [1 << blockBits]uint8 // a row's serial, or zero
	rows    []*Row
	numbers map[[2]string]uint8 // the serials, by code and name
}

// of returns the row for an IPv4 address, or nil if that must be looked up.
func (c *countries) of(k key) *Row {
	if c == nil {
		return nil
	}
	if n := c.blocks[uint16(k.low>>blockBits)]; n > 0 {
		return c.rows[n-1]
	}
	return nil
}

// remember keeps a copy of row for all of k's block.
func (c *countries) remember(k key, row *Row) {
	n := c.numbers[[2]string{row.Text[CountryCode], row.Text[CountryName]}]
	if n == 0 && len(c.rows) < math.MaxUint8 {
		if c.numbers == nil {
			c.numbers = map[[2]string]uint8{}
		}
		code, name := strings.Clone(row.Text[CountryCode]), strings.Clone(row.Text[CountryName])
		n = uint8(len(c.rows) + 1)
		c.rows = append(c.rows, &Row{Text: Texts{CountryCode: code, CountryName: name}, Serial: n})
		c.numbers[[2]string{code, name}] = n
	}
	c.blocks[uint16(k.low>>blockBits)] = n
}

// fillsBlock reports whether k is an IPv4 address, and all of its block is in row.
func (t *table) fillsBlock(row int, k key) bool {
	const last = 1<<blockBits - 1
	return t.keySize == 4 && row != beforeFirst && t.key(row).low <= k.low&^last && t.key(row+1).low > k.low|last
}
