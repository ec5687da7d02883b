package geo

import (
	"encoding/binary"
	"errors"
	"math"
	"net/netip"
	"strings"
	"unicode/utf8"
	"unsafe"
)

// ErrNoIPv6 says that an IPv6 address was looked up in a database that has only IPv4.
var ErrNoIPv6 = errors.New("the database has no IPv6 data")

// A Reader looks up a fixed set of fields without allocating. It is for one goroutine at a time.
//
// The rows that it returns, their texts included, may be overwritten by its next call. They never
// point into the file, and their texts are valid UTF-8.
type Reader struct {
	db          *DB
	texts       []Field
	coordinates bool
	row         Row
	buffer      []byte
	countries   *countries // nil unless the country is all that is read
}

// NewReader returns a reader of the country code and those of fields that the database has.
func (db *DB) NewReader(fields Fields) *Reader {
	fields = fields&db.fields | 1<<CountryCode
	r := &Reader{db: db, coordinates: fields&Coordinates != 0}
	for f := range (fields &^ Coordinates).All() {
		r.texts = append(r.texts, f)
	}
	r.buffer = make([]byte, len(r.texts)*(MaxTextSize+1))
	if fields&^Country == 0 {
		r.countries = db.countries
	}
	return r
}

// Lookup returns the row for a valid address. Every address has one; see [Row.Found].
// IPv4-mapped, 6to4 and Teredo addresses count as the IPv4 address within them.
//
// Any error but [ErrNoIPv6] is the file's fault, not the address's.
func (r *Reader) Lookup(addr netip.Addr) (*Row, error) {
	t, k := &r.db.ipv4, key{}
	if addr = Unwrap(addr); addr.Is4() {
		b := addr.As4()
		k.low = uint64(binary.BigEndian.Uint32(b[:]))
		if r.countries != nil {
			if row := r.countries.of(k); row != nil {
				return row, nil
			}
		}
	} else {
		if !r.db.HasIPv6() {
			return nil, ErrNoIPv6
		}
		b := addr.As16()
		t, k = &r.db.ipv6, key{binary.BigEndian.Uint64(b[:]), binary.BigEndian.Uint64(b[8:])}
	}
	if err := r.find(t, k); err != nil {
		return nil, r.db.unusable(err)
	}
	return &r.row, nil
}

func (r *Reader) find(t *table, k key) (err error) {
	defer catchFault(trapFaults(), &err)
	row, ok := t.find(k)
	filled := ok && r.countries != nil && t.fillsBlock(row, k)
	if err = r.db.verdict(ok && r.decode(t, row)); err == nil && filled {
		r.countries.remember(k, &r.row)
	}
	return err
}

// shortText is the size up to which texts are copied with whatever follows them. A copy of fixed
// size has no branch to mispredict, so the processor waits for all of a row's texts at once.
const shortText = 32

// copyShort copies from, and reports whether it is all ASCII.
func copyShort(to, from *[shortText]byte) bool {
	*to = *from
	le := binary.LittleEndian
	return (le.Uint64(to[:])|le.Uint64(to[8:])|le.Uint64(to[16:])|le.Uint64(to[24:]))&0x8080808080808080 == 0
}

// decode copies a row's columns into r.row, and reports whether they were sound.
func (r *Reader) decode(t *table, row int) bool {
	if row == beforeFirst {
		r.row = UnknownRow()
		return true
	}
	columns, used, ascii := t.columns(row), 0, true
	for _, f := range r.texts {
		text, ok := r.db.text(columns, f)
		if !ok {
			return false
		}
		r.row.Text[f] = unsafe.String(&r.buffer[used], len(text))
		if len(text) <= shortText && cap(text) >= shortText {
			ascii = copyShort((*[shortText]byte)(r.buffer[used:]), (*[shortText]byte)(text[:shortText])) && ascii
		} else {
			ascii = false
			copy(r.buffer[used:], text)
		}
		used += len(text)
		// With the texts kept apart, one check of the buffer holds for each of them.
		r.buffer[used] = 0
		used++
	}
	if !ascii && !utf8.Valid(r.buffer[:used]) {
		for _, f := range r.texts {
			r.row.Text[f] = strings.ToValidUTF8(r.row.Text[f], "\uFFFD")
		}
	}
	if !r.coordinates {
		return true
	}
	r.row.Latitude = math.Float32frombits(r.db.column(columns, Latitude))
	r.row.Longitude = math.Float32frombits(r.db.column(columns, Longitude))
	return isFinite(float64(r.row.Latitude)) && isFinite(float64(r.row.Longitude))
}
