package geo

import "net/netip"

// A Range is a run of addresses that share a row.
type Range struct {
	First, Last netip.Addr
	Row         *Row
}

// Walk calls visit for each IPv4 range in order and then, if asked, for each IPv6 range. It stops
// at the first error.
func (r *Reader) Walk(withIPv6 bool, visit func(Range) error) error {
	if err := r.walk(&r.db.ipv4, visit); err != nil || !withIPv6 {
		return err
	}
	return r.walk(&r.db.ipv6, visit)
}

func (r *Reader) walk(t *table, visit func(Range) error) error {
	for row := beforeFirst; row < t.count-1; row++ {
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
	if row != beforeFirst {
		first = t.key(row)
	}
	next = t.key(row + 1)
	// No lookup reaches an empty range, and real files keep rubbish in some.
	return first, next, r.db.verdict(first == next || first.less(next) && r.decode(t, row))
}
