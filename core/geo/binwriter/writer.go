// Package binwriter writes IP2Location BIN databases that the vendor's libraries can read.
package binwriter

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"os"
	"slices"

	"github.com/sluice/sluice/core/geo"
)

// A Writer gathers ranges in memory, about as much as the file will take, and then writes them.
type Writer struct {
	// NoIndex leaves out the indexes, which take half a megabyte each and speed up large files.
	NoIndex bool

	header geo.Header
	// columns has a field for each column; the country code stands for the name as well.
	columns    []geo.Field
	pools      []pool
	ipv4, ipv6 table
	row        []uint32
}

// New returns a writer of a database with the type, date, edition and note of header. Columns may
// be left zero. Fields that the note calls blank are written as unknown.
func New(header geo.Header) *Writer {
	if header.Columns == 0 {
		header.Columns = uint8(header.Type.Fields().Len())
	}
	header.Product = geo.ProductIP2Location
	copy(header.Note.Signature[:], geo.NoteSignature)
	columns := slices.Collect((header.ColumnFields() &^ (1 << geo.CountryName)).All())
	pools := make([]pool, len(columns))
	for i := range pools {
		pools[i].offsets = map[string]uint32{}
	}
	return &Writer{
		header:  header,
		columns: columns,
		pools:   pools,
		ipv4:    table{keyWords: 1, columnWords: len(columns)},
		ipv6:    table{keyWords: 4, columnWords: len(columns)},
		row:     make([]uint32, len(columns)),
	}
}

// Add starts a range at first, which runs to the next one of its family. A family's ranges must
// rise from its lowest address. A range that says the same as the one before is merged with it.
func (w *Writer) Add(first netip.Addr, row *geo.Row) error {
	for i, f := range w.columns {
		var err error
		switch blank := w.header.Note.Blank.Has(f); {
		case blank && geo.Coordinates.Has(f):
			w.row[i] = 0
		case blank:
			w.row[i], err = w.pools[i].add(geo.Unknown)
		case f == geo.Latitude:
			w.row[i] = math.Float32bits(row.Latitude)
		case f == geo.Longitude:
			w.row[i] = math.Float32bits(row.Longitude)
		case f == geo.CountryCode:
			w.row[i], err = w.pools[i].addCountry(row.Text[geo.CountryCode], row.Text[geo.CountryName])
		default:
			w.row[i], err = w.pools[i].add(row.Text[f])
		}
		if err != nil {
			return fmt.Errorf("the %s of the range at %s: %w", f, first, err)
		}
	}
	if first.Is4() {
		return w.ipv4.add(first, w.row)
	}
	return w.ipv6.add(first, w.row)
}

// WriteFile writes the database. The same ranges always give the same bytes.
func (w *Writer) WriteFile(path string) error {
	if w.ipv4.count == 0 {
		return errors.New("a database needs at least one IPv4 range")
	}
	h, size := w.header, int64(geo.HeaderSize)
	place := func(t *table) (rows, index, position uint32) {
		if t.count == 0 {
			return 0, 0, 0
		}
		if !w.NoIndex {
			index = uint32(size + 1)
			size += geo.IndexSize
		}
		position = uint32(size + 1)
		size += t.size()
		return uint32(t.count + 1), index, position
	}
	h.IPv4Rows, h.IPv4Index, h.IPv4Table = place(&w.ipv4)
	h.IPv6Rows, h.IPv6Index, h.IPv6Table = place(&w.ipv6)

	bases := make([]uint32, len(w.columns))
	for i, f := range w.columns {
		if !geo.Coordinates.Has(f) {
			bases[i] = uint32(size)
			size += int64(len(w.pools[i].data))
		}
	}
	if size > math.MaxUint32 {
		return errors.New("a database cannot be larger than 4 GiB")
	}
	h.Size = uint32(size)

	out, err := os.Create(path)
	if err != nil {
		return err
	}
	// A bufio.Writer keeps its first error for Flush.
	buffered := bufio.NewWriterSize(out, 1<<20)
	_ = binary.Write(buffered, binary.LittleEndian, &h)
	w.ipv4.write(buffered, bases, !w.NoIndex)
	w.ipv6.write(buffered, bases, !w.NoIndex)
	for _, p := range w.pools {
		_, _ = buffered.Write(p.data)
	}
	return errors.Join(buffered.Flush(), out.Close())
}
