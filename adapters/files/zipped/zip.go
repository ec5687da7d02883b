// Package zipped reads zip archives for package files, and Excel workbooks, which are such archives.
package zipped

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
	"golang.org/x/text/encoding/charmap"

	"github.com/sluice/sluice/adapters/files"
)

const (
	magic = "PK\x03\x04"
	// readAhead is how much is read at once. From S3, each read is a request.
	readAhead  = 1 << 20
	maxMembers = 100_000
)

var (
	errDocument = errors.New("holds an office document that is no .xlsx workbook; save it as one, or as CSV")
	errPassword = errors.New("has a password; unpack it first")
	errMethod   = errors.New("is packed by another method than deflate, as Windows packs files over 2 GB; use gzip")
	errNoMember = errors.New("none of its members matches input.zip.members")
)

// Zip returns the format zip.
func Zip() files.Format { return files.Format{Name: "zip", Magic: magic, Archive: true, Open: open} }

// Workbook returns the format xlsx.
func Workbook() files.Format {
	return files.Format{Name: "xlsx", Magic: magic, Archive: true, Open: open}
}

// archive is an open zip file.
type archive struct {
	src      files.Source
	settings files.Settings
	list     []*zip.File
	byName   map[string]*zip.File // in lower case
}

func open(src files.Source, settings files.Settings) (files.Splitter, error) {
	at, err := src.RandomAccess()
	if err != nil {
		return nil, err
	}
	directory, err := zip.NewReader(&blockReader{file: at}, src.Size)
	if errors.Is(err, zip.ErrFormat) { // its directory is at its end
		err = io.ErrUnexpectedEOF
	}
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no name is ever used as a path
		return nil, files.Damaged("zip", err)
	}
	directory.RegisterDecompressor(zip.Deflate, func(r io.Reader) io.ReadCloser {
		return flate.NewReader(bufio.NewReaderSize(r, 32<<10))
	})
	settings.HivePartitions = false // the archive's folders count, and not those within it
	a := &archive{src, settings, directory.File, map[string]*zip.File{}}
	if err := a.checkSize(); err != nil {
		return nil, err
	}
	for _, f := range a.list {
		a.byName[strings.ToLower(nameOf(f))] = f
	}
	switch {
	case a.find("xl/workbook.xml") != nil:
		return a.openWorkbook()
	case a.find("[Content_Types].xml") != nil, a.find("mimetype") != nil && a.find("content.xml") != nil:
		return nil, errDocument
	default:
		return a.openMembers()
	}
}

// checkSize can go by the directory, since package zip gives no more of a member than that says.
func (a *archive) checkSize() error {
	if len(a.list) > maxMembers {
		return fmt.Errorf("has more than %d members", maxMembers)
	}
	room := uint64(files.MostUnpacked(a.src.Size))
	for _, f := range a.list {
		if f.UncompressedSize64 > room {
			return files.ErrBomb
		}
		room -= f.UncompressedSize64
	}
	return nil
}

func (a *archive) openMembers() (files.Splitter, error) {
	if a.settings.Format == "zip" {
		a.settings.Format = files.FormatAuto
	}
	var members []files.OpenMember
	for _, f := range a.list {
		name := nameOf(f)
		if strings.HasSuffix(name, "/") || !a.settings.Members.Select(name) {
			continue
		}
		if f.Flags&1 != 0 {
			return nil, fmt.Errorf("%s: %w", name, errPassword)
		}
		if f.Method != zip.Store && f.Method != zip.Deflate {
			return nil, fmt.Errorf("%s: %w", name, errMethod)
		}
		members = append(members, func(resumed bool) (*files.Reader, error) {
			src, err := a.unpack(f, resumed)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			return files.Open(src, a.settings)
		})
	}
	if members == nil && a.settings.Members != nil {
		return nil, errNoMember
	}
	return files.Members(members), nil
}

func (a *archive) unpack(f *zip.File, trusted bool) (files.Source, error) {
	src := a.src
	src.Name, src.Modified, src.Trusted = nameOf(f), f.Modified, trusted
	if !trusted {
		src.Size = int64(min(f.CompressedSize64, uint64(src.Size))) // which says how much memory to start with
	}
	return src.Unpacked("zip", func() (io.Reader, error) { return f.Open() })
}

func (a *archive) find(name string) *zip.File {
	return a.byName[strings.ToLower(name)]
}

// nameOf undoes what Windows does to a member's name.
func nameOf(f *zip.File) string {
	name := f.Name
	if strings.ToValidUTF8(name, "") != name {
		name, _ = charmap.CodePage437.NewDecoder().String(name) // every byte has a character
	}
	return strings.ReplaceAll(name, `\`, "/")
}

// blockReader turns the many small reads of package zip into few large ones.
type blockReader struct {
	file  *io.SectionReader
	block []byte
	start int64
}

func (r *blockReader) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		if at < 0 || at >= r.file.Size() {
			return n, io.EOF
		}
		if at < r.start || at >= r.start+int64(len(r.block)) {
			r.start = at - at%readAhead
			size := int(min(r.file.Size()-r.start, readAhead))
			r.block = slices.Grow(r.block[:0], size)[:size]
			if got, err := r.file.ReadAt(r.block, r.start); got < size {
				r.block = r.block[:0]
				return n, err
			}
		}
		n += copy(p[n:], r.block[at-r.start:])
	}
	return n, nil
}
