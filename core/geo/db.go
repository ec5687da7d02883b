// Package geo looks addresses up in IP2Location BIN databases, DB1 to DB26.
//
// A database is mapped, not read, so a large one opens at once and only the pages in use take
// memory. The price of a mapping is that the file can change under it. Lookups therefore copy
// what they find, turn memory faults into errors, and then check that the file's header and end
// are still those that were opened. A file that is renamed over or deleted goes on answering as it
// did; one that is truncated, or has another database copied over it, gives [ErrChanged].
package geo

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"github.com/edsrzf/mmap-go"
)

// A DB is an open database. Any number of goroutines may use it at once.
type DB struct {
	path       string
	file       mmap.MMap
	seal       seal
	header     Header
	fields     Fields
	ipv4, ipv6 table
	// offsets gives each field's place among a row's columns, in bytes.
	offsets [NumFields]uint8
}

// Open maps the database at path and checks that it is whole and of a kind that can be read.
func Open(path string) (*DB, error) {
	file, err := MapFile(path)
	if err != nil {
		return nil, err
	}
	db := &DB{path: path, file: file}
	if err := db.load(); err != nil {
		return nil, errors.Join(db.unusable(err), db.Close())
	}
	return db, nil
}

// MapFile maps a database's bytes for reading, without looking at them.
func MapFile(path string) (mmap.MMap, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the database: %w", err)
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("the database %s is not a regular file; name the .BIN file itself", path)
	case info.Size() == 0:
		return nil, fmt.Errorf("the database %s is empty; download it again", path)
	}
	file, err := mmap.Map(f, mmap.RDONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot map the database %s: %w", path, err)
	}
	return file, nil
}

// Close releases the mapping. No lookup may be under way or follow.
func (db *DB) Close() error { return db.file.Unmap() }

// Header returns the file's header.
func (db *DB) Header() Header { return db.header }

// Fields returns the fields that the database holds.
func (db *DB) Fields() Fields { return db.fields }

// Size returns the length of the file.
func (db *DB) Size() int64 { return int64(len(db.file)) }

// HasIPv6 reports whether the database covers IPv6 as well as IPv4.
func (db *DB) HasIPv6() bool { return db.header.IPv6Rows > 0 }

// Require returns an error that names those of fields that the database lacks, if any.
func (db *DB) Require(fields Fields) error {
	if missing := fields &^ db.fields; missing != 0 {
		return fmt.Errorf("this %s database has no %s; it has %s", db.header.Type, missing, db.fields)
	}
	return nil
}

func (db *DB) unusable(reason error) error {
	return fmt.Errorf("cannot use the database %s: %w", db.path, reason)
}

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
