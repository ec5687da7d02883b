// Package layers packages an IP2Location database as a Lambda layer, slimmed if it must be.
package layers

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice/sluice/core/geo"
)

const (
	// DatabasePath is where a function finds the layer's database.
	DatabasePath = "/opt/" + entryName
	entryName    = "geo/IP2LOCATION.BIN"

	// Quota is what Lambda allows a function and its layers together, unzipped, in bytes.
	Quota = 250 << 20
)

// Options say what to keep of a database. The zero value keeps the file as it is.
type Options struct {
	// Fields are the fields to keep, or none for all. The country is always kept.
	Fields   geo.Fields
	IPv4Only bool
}

// A Database describes a BIN file.
type Database struct {
	Header geo.Header
	Fields geo.Fields
	Size   int64
}

// Ranges returns the number of IPv4 and IPv6 ranges.
func (d Database) Ranges() (ipv4, ipv6 int) {
	return int(d.Header.IPv4Rows) - 1, max(int(d.Header.IPv6Rows)-1, 0)
}

// A Report says what [Build] did.
type Report struct {
	Source, Result Database
	// ZipSize is the size of the layer, or zero if the result was written bare.
	ZipSize int64
	// Checked counts the addresses that were compared with ip2location-go.
	Checked int
}

// Headroom returns the bytes that the result leaves of the [Quota].
func (r Report) Headroom() int64 { return Quota - r.Result.Size }

// An InputError says that the source or the options are wrong, not that the work failed.
type InputError struct{ error }

func (e InputError) Unwrap() error { return e.error }

// Build makes a layer at output from source, a BIN file or a zip that holds one. If output ends in
// ".bin" it gets the bare database, which may be of any size. The same database and options always
// give the same bytes, and output is replaced only by a finished, verified file.
func Build(source, output string, options Options) (Report, error) {
	if sameFile(source, output) {
		return Report{}, InputError{fmt.Errorf("the output would replace its source, %s; name another file", source)}
	}
	// Beside the output there is room for files of this size, and the last step is a rename.
	scratch, err := os.MkdirTemp(filepath.Dir(output), ".sluice-layer-")
	if err != nil {
		return Report{}, fmt.Errorf("cannot write %s: %w", output, errors.Unwrap(err))
	}
	defer os.RemoveAll(scratch)

	from, err := openSource(source, scratch)
	if err != nil {
		return Report{}, InputError{err}
	}
	defer from.db.Close()
	if err := from.db.Require(options.Fields); err != nil {
		return Report{}, InputError{err}
	}
	to := from
	if options != (Options{}) {
		if to, err = slim(from.db, filepath.Join(scratch, "slim"), options); err != nil {
			return Report{}, err
		}
		defer to.db.Close()
	}

	report := Report{Source: from.Database, Result: to.Database}
	bare := isBIN(output)
	if !bare && report.Headroom() <= 0 {
		return report, fmt.Errorf("the database takes %s, and Lambda allows a function and its layers %s together; "+
			"keep less with --fields or --ipv4-only, or put the .BIN in S3 and set ip2location.bin.path=s3://BUCKET/KEY",
			Megabytes(to.Size), Megabytes(Quota))
	}
	if report.Checked, err = verify(from, to); err != nil {
		return report, fmt.Errorf("checking the result against its source: %w", err)
	}
	finished := filepath.Join(scratch, "finished")
	if bare {
		err = copyFile(finished, to.path)
	} else {
		report.ZipSize, err = writeZip(finished, to.path)
	}
	if err != nil {
		return report, err
	}
	return report, os.Rename(finished, output)
}

// Megabytes spells a size in the unit of Lambda's quotas, which is 2^20 bytes.
func Megabytes(size int64) string { return fmt.Sprintf("%.1f MB", float64(size)/(1<<20)) }

func isBIN(name string) bool { return strings.EqualFold(filepath.Ext(name), ".bin") }

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// A file is an open database.
type file struct {
	Database
	path string
	db   *geo.DB
}

func openFile(path string) (file, error) {
	db, err := geo.Open(path)
	if err != nil {
		return file{}, err
	}
	return file{Database{db.Header(), db.Fields(), db.Size()}, path, db}, nil
}

// openSource opens source, unpacking it into scratch first if it is a zip.
func openSource(source, scratch string) (file, error) {
	f, err := openFile(source)
	if !errors.Is(err, geo.ErrZip) {
		return f, err
	}
	path, err := unzip(source, scratch)
	if err != nil {
		return file{}, fmt.Errorf("cannot use the zip %s: %w", source, err)
	}
	return openFile(path)
}
