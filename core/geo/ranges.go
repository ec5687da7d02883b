package geo

import "net/netip"

// A Family is IPv4 or IPv6.
type Family uint8

// The address families.
const (
	IPv4 Family = 4
	IPv6 Family = 6
)

// A Range is a run of addresses that share a row.
type Range struct {
	First, Last netip.Addr
	Row         *Row
}

// Walk calls visit for each range of a family, in order, and stops at the first error.
func (r *Reader) Walk(family Family, visit func(Range) error) error {
	t := &r.db.ipv4
	if family == IPv6 {
		t = &r.db.ipv6
	}
	for row := range t.count - 1 {
		first, next, err := r.read(t, row)
		if err != nil {
			return r.db.unusable(err)
		}
		if first == next {
			continue
		}
		last := t.addr(next)
		if next != t.end() {
			last = last.Prev()
		}
		if err := visit(Range{t.addr(first), last, &r.row}); err != nil {
			return err
		}
	}
	return nil
}

// read decodes a row, and returns its key and the next row's.
func (r *Reader) read(t *table, row int) (first, next key, err error) {
	defer catchFault(trapFaults(), &err)
	first, next = t.key(row), t.key(row+1)
	// No lookup reaches an empty range, and real files keep rubbish in some.
	return first, next, r.db.verdict(first == next || first.less(next) && r.decode(t.columns(row)))
}
