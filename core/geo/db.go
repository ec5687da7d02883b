package geo

import (
	"encoding/binary"
	"errors"
	"time"
)

// A DB is an open IP2Location database. Any number of goroutines may use it at once.
type DB struct {
	mapping
	header     Header
	fields     Fields
	ipv4, ipv6 table
	// offsets gives each field's place among a row's columns, in bytes.
	offsets   [NumFields]uint8
	countries *countries
}

// Open maps the database at path and checks that it is whole and of a kind that can be read.
func Open(path string) (*DB, error) {
	file, err := MapFile(path)
	if err != nil {
		return nil, err
	}
	db := &DB{mapping: mapping{path: path, file: file}, countries: &countries{serials: map[[2]string]uint8{}}}
	if err := db.load(); err != nil {
		if metadataOf(file) != nil && refuseArchive(file) == nil {
			err = ErrMMDB
		}
		return nil, errors.Join(db.unusable(err), db.Close())
	}
	return db, nil
}

// Header returns the file's header.
func (db *DB) Header() Header { return db.header }

// Fields returns the fields that the database holds.
func (db *DB) Fields() Fields { return db.fields }

// Edition implements [Database].
func (db *DB) Edition() Edition {
	h := &db.header
	date := time.Date(2000+int(h.Year), time.Month(h.Month), int(h.Day), 0, 0, 0, 0, time.UTC)
	return Edition{h.Type.String(), date, h.Note.MadeUp}
}

// NewFinder implements [Database].
func (db *DB) NewFinder(fields Fields) Finder { return db.NewReader(fields) }

// HasIPv6 reports whether the database covers IPv6 as well as IPv4.
func (db *DB) HasIPv6() bool { return db.header.IPv6Rows > 0 }

func (db *DB) load() (err error) {
	defer catchFault(trapFaults(), &err)
	if db.header, err = readHeader(db.file); err != nil {
		return err
	}
	h := &db.header
	db.seal = newSeal(db.file)
	db.fields = h.ColumnFields()&^h.Note.Blank | Country
	offset := uint8(0)
	for f := range (h.ColumnFields() &^ Country).All() {
		offset += 4
		db.offsets[f] = offset
	}
	if db.ipv4, err = newTable(db.file, 4, h.Columns, h.IPv4Rows, h.IPv4Table, h.IPv4Index); err != nil {
		return err
	}
	if db.HasIPv6() {
		if db.ipv6, err = newTable(db.file, 16, h.Columns, h.IPv6Rows, h.IPv6Table, h.IPv6Index); err != nil {
			return err
		}
	}
	if h.Size == 0 {
		return db.checkOldFile()
	}
	return nil
}

// checkOldFile stands in for the size and the product, which old headers lack: it checks that
// every text lies within the file, and that the first column holds country codes.
func (db *DB) checkOldFile() error {
	for _, t := range []*table{&db.ipv4, &db.ipv6} {
		for row := range t.count - 1 {
			columns := t.columns(row)
			for f := range (db.fields &^ Coordinates).All() {
				text, ok := db.text(columns, f)
				switch {
				case !ok:
					return errTruncated
				case f == CountryCode && len(text) > 2:
					return errIP2Proxy
				}
			}
		}
	}
	return nil
}

// column returns what a row stores for f: a float's bits, or a pointer to a text.
func (db *DB) column(columns []byte, f Field) uint32 {
	return binary.LittleEndian.Uint32(columns[db.offsets[f]:])
}

// text returns a row's text for f, within the mapping, or false if it points outside the file.
func (db *DB) text(columns []byte, f Field) ([]byte, bool) {
	at := int(db.column(columns, f))
	if f == CountryName {
		at += CountryNameOffset
	}
	if at < HeaderSize || at >= len(db.file) {
		return nil, false
	}
	end := at + 1 + int(db.file[at])
	if end > len(db.file) {
		return nil, false
	}
	return db.file[at+1 : end], true
}
