// Package files reads files as streams of rows. A [Reader] only finds where rows
// begin and end; its [Layout] gives decoders for them, so that rows are parsed on
// all cores, and a dead letter carries a row as the file had it.
package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/sluice/sluice/core/pipeline"
)

// A chunk is worth a round trip to Kafka, and still fits a core's cache.
const (
	chunkBytes = 320 << 10
	chunkRows  = 2048
)

// Position is a place between two rows. The zero Position is the start.
// Checkpoints store its JSON.
type Position struct {
	// Rows is how many rows came before it.
	Rows int64 `json:"rows"`
	// Offset is how many bytes of text came before it, and Lines how many line
	// ends. Binary formats have neither.
	Offset int64 `json:"offset"`
	Lines  int64 `json:"lines"`
	// InArray is set within a JSON array.
	InArray bool `json:"inArray,omitempty"`
	// Member is set in a file that has several parts. Only Rows is then set beside it.
	Member *Member `json:"member,omitempty"`
}

// Row is one record of a file, not yet decoded.
type Row struct {
	Data []byte
	// Line is the line that the row starts on, or 0 in a binary format.
	Line int64
	// End is the position after the row. End.Rows is the row's number, from 1.
	End Position
	// Err is why the row cannot be decoded. Other rows are not affected.
	Err error
}

// Chunk is some rows and the memory that they are in. The zero Chunk is ready.
type Chunk struct {
	Rows   []Row
	Buffer []byte
	// Layout is that of the rows. A [Splitter] sets it only where it changes, and [Reader.Read] always.
	Layout *Layout
}

// Full reports whether the chunk has as many rows as are worth working on at once.
func (c *Chunk) Full() bool { return len(c.Rows) >= chunkRows || len(c.Buffer) >= chunkBytes }

// Add copies a row of a binary format into the chunk.
func (c *Chunk) Add(number int64, data []byte, limit int) {
	row := Row{End: Position{Rows: number}}
	if len(data) > limit {
		row.Err = &TooLongError{int64(len(data)), int64(limit)}
	} else {
		c.Buffer = append(slices.Grow(c.Buffer, 1), data...) // even a row of no bytes is not null
		row.Data = c.Buffer[len(c.Buffer)-len(data):]
	}
	c.Rows = append(c.Rows, row)
}

// Splitter finds the rows of one format.
type Splitter interface {
	// Split adds rows of one layout and member to an empty chunk, and returns [io.EOF] if no more follow.
	Split(*Chunk) error
	// Jump goes to p, or to a place before it, if it can without reading what
	// lies between. It is called before Split.
	Jump(p Position) error
	// Layout is that of the first rows.
	Layout() Layout
}

// Reader splits a file into rows. It is not safe for concurrent use.
type Reader struct {
	splitter Splitter
	settings Settings
	name     string
	stream   bool
	from     Position
	folders  []Folder

	first, layout *Layout
	note          atomic.Pointer[string] // a read from a terminal can outlast its run
}

// Layout says how the file's first rows are decoded. In an archive, or in a log
// that names its fields again, go by each [Chunk.Layout].
func (r *Reader) Layout() Layout { return *r.first }

// adopt makes l the layout of the rows that follow.
func (r *Reader) adopt(l Layout) (err error) {
	if l.TitleLines > 0 && l.note == "" {
		header := pipeline.Place{File: r.name, Unit: "line", Number: l.TitleLines + 1}
		l.note = header.String() + " is taken for the header, and what is above it for a title; " +
			"input.csv.skip.lines overrides that"
	}
	if l.Folders = r.folders; l.note != "" {
		r.note.Store(&l.note)
	}
	l, _, err = l.withDecoders(r.settings)
	r.layout = &l
	return err
}

// Note returns what a person should know about how the file has been read since the last call, or "".
func (r *Reader) Note() string { return *cmp.Or(r.note.Swap(nil), new("")) }

// Resume makes reading go on from p, which an earlier reader of the same bytes
// reached. Call it before reading.
func (r *Reader) Resume(p Position) error {
	if r.from = p; p.Rows == 0 {
		return nil
	}
	return r.named(r.splitter.Jump(p))
}

// Read replaces c's rows by the next ones, and waits for more input only while it
// has none. The error is [io.EOF] at the end; with any error, c may still hold rows.
func (r *Reader) Read(c *Chunk) error {
	c.Rows, c.Buffer, c.Layout = c.Rows[:0], c.Buffer[:0], nil
	err := r.splitter.Split(c)
	if c.Layout != nil {
		if err := r.adopt(*c.Layout); err != nil {
			c.Rows = c.Rows[:0]
			return r.named(err)
		}
	}
	if c.Layout = r.layout; len(c.Rows) > 0 && c.Rows[0].End.Member != nil {
		m := c.Rows[0].End.Member
		m.place = cmp.Or(r.name, "the input") + ": " + m.name
	}
	if len(c.Rows) > 0 && c.Rows[0].End.Rows <= r.from.Rows {
		done := min(int(r.from.Rows-c.Rows[0].End.Rows+1), len(c.Rows))
		c.Rows = append(c.Rows[:0], c.Rows[done:]...)
	}
	return r.named(err)
}

// Rows yields each row, whose Data lasts until the next, and then any error that ends the file early.
func (r *Reader) Rows() iter.Seq2[*Row, error] {
	return func(yield func(*Row, error) bool) {
		for c := new(Chunk); ; {
			err := r.Read(c)
			for i := range c.Rows {
				if !yield(&c.Rows[i], nil) {
					return
				}
			}
			if err != nil {
				if !IsEnd(err) {
					yield(nil, err)
				}
				return
			}
		}
	}
}

// Place says where row is.
func (r *Reader) Place(row *Row) pipeline.Place {
	place := pipeline.Place{File: r.name, Unit: "line", Number: row.Line}
	if row.Line == 0 {
		place.Unit, place.Number = "record", row.End.Rows
	}
	if m := row.End.Member; m != nil {
		if place.File = m.place; row.Line == 0 {
			place.Number -= m.After
		}
	}
	return place
}

// IsEnd reports whether err is the end of a file, and not that of a connection which reading it needed.
func IsEnd(err error) bool { return err == io.EOF } //nolint:errorlint // a wrapped EOF is a failure

func (r *Reader) named(err error) error {
	if err == nil || IsEnd(err) {
		return err
	}
	if at, ok := errors.AsType[*lineError](err); ok {
		return fmt.Errorf("%s: %w", pipeline.Place{File: r.name, Unit: "line", Number: at.line}, at.error)
	}
	return fmt.Errorf("%s: %w", cmp.Or(r.name, "the input"), err)
}

// lineError is a fault at a line, after which no row can be found.
type lineError struct {
	error
	line int64
}

// TooLongError is the [Row.Err] of a row that was passed over, and has no Data.
type TooLongError struct{ Size, Limit int64 }

func (e *TooLongError) Error() string {
	return fmt.Sprintf("the row is too large: %d bytes, and input.max.row.bytes is %d", e.Size, e.Limit)
}
