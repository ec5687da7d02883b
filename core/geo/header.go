package geo

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

// Sizes that the format fixes.
const (
	// HeaderSize is the length of an encoded [Header].
	HeaderSize = 64
	// IndexSize is the length of a table's index: a first and a last row for each value of an
	// address's top 16 bits.
	IndexSize = 8 << 16
	// CountryNameOffset is how far a country's name lies behind the pointer to its code.
	CountryNameOffset = 3
	// MaxTextSize is the longest text that a database can hold, in bytes.
	MaxTextSize = 255
)

// Values of [Header.Product].
const (
	ProductIP2Location = 1
	productIP2Proxy    = 2
)

// A Header is the start of a BIN file, field for field as it is stored, in little-endian order.
// Its positions count from 1.
type Header struct {
	Type Type
	// Columns counts the row's first address too. A country's code and name share a column, so
	// it is also the number of fields.
	Columns uint8
	// Year counts from 2000. Real files have dates that do not exist.
	Year, Month, Day     uint8
	IPv4Rows, IPv4Table  uint32
	IPv6Rows, IPv6Table  uint32
	IPv4Index, IPv6Index uint32
	// Product and Size are zero in files from before late 2020.
	Product, Edition uint8
	Size             uint32
	_                [17]byte
	Note             Note
}

// A Note is what sluice records about a file that it wrote. It lies at the end of the header,
// which the vendor leaves empty and its libraries do not read.
type Note struct {
	// Signature is [NoteSignature] if the rest means anything.
	Signature [7]byte
	// MadeUp marks a database whose data is invented.
	MadeUp bool
	// Blank holds the fields that the file's type has a column for, but that were left out.
	Blank Fields
}

// NoteSignature starts a [Note]. Its last character is the note's version.
const NoteSignature = "sluice1"

// These say that a file is as the vendors' downloads are, or of the other vendor's kind.
var (
	ErrZip = errors.New("it is a zip archive; unzip it and name the .BIN inside, " +
		"or run `sluice layer` on it to make a Lambda layer")
	ErrGzip = errors.New("it is compressed with gzip; unpack it with gunzip or tar, " +
		"or run `sluice layer` on it to make a Lambda layer")
	ErrMMDB = errors.New("it is an .mmdb file, and no IP2Location BIN; look it up with sluice.transforms.MaxMind")
)

func refuseArchive(file []byte) error {
	switch {
	case bytes.HasPrefix(file, []byte("PK\x03\x04")):
		return ErrZip
	case bytes.HasPrefix(file, []byte("\x1f\x8b")):
		return ErrGzip
	}
	return nil
}

var errIP2Proxy = errors.New("it is an IP2Proxy database, another product; download an IP2Location one (DB1 to DB26)")

// ColumnFields returns the fields that the file's rows have room for.
func (h *Header) ColumnFields() Fields {
	fields := h.Type.Fields()
	if int(h.Columns) < fields.Len() {
		// DB26 gained these columns in 2025 and kept its number.
		return fields &^ asDetails
	}
	return fields
}

// readHeader decodes the header of file and checks that it is an IP2Location database's.
func readHeader(file []byte) (Header, error) {
	var h Header
	if err := refuseArchive(file); err != nil {
		return h, err
	}
	if _, err := binary.Decode(file, binary.LittleEndian, &h); err != nil {
		return h, fmt.Errorf("it has only %d bytes; download it again", len(file))
	}
	switch {
	case h.Type < 1 || h.Type > MaxType || h.Product > productIP2Proxy:
		return h, errors.New("it is not an IP2Location BIN file; download the BIN edition, not the CSV one")
	case h.Product == productIP2Proxy:
		return h, errIP2Proxy
	case int(h.Columns) != h.ColumnFields().Len():
		return h, fmt.Errorf("it has %d columns where an IP2Location %s has %d, "+
			"so it is damaged or an IP2Proxy database, another product",
			h.Columns, h.Type, h.Type.Fields().Len())
	case h.IPv6Rows > 0 && h.IPv6Table == 0:
		return h, errors.New("it has an obsolete layout; download a current database")
	case int64(h.Size) > int64(len(file)):
		return h, fmt.Errorf("it is truncated, with %d of its %d bytes; download it again", len(file), h.Size)
	}
	if string(h.Note.Signature[:]) != NoteSignature {
		h.Note = Note{}
	}
	return h, nil
}
