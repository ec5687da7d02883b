package files

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strings"

	"github.com/segmentio/asm/utf8"

	"github.com/sluice/sluice/core/record"
)

var (
	errQuoteOpen  = errors.New("a quote is never closed; if quotes mean nothing in this file, set input.csv.quote=none")
	errAfterQuote = errors.New("text follows a closing quote; double the quotes within a cell, or set input.csv.quote=none")
)

// cellReader cuts rows, which must be UTF-8, into cells.
type cellReader struct {
	Dialect
	emptyAsNull bool
}

// nextStop returns the index of the first byte from i on that is c, or that keeps
// UTF-8 from being a [record.PlainString], or else the row's length. It looks at eight at once.
func nextStop(row string, i int, c byte) int {
	const ones = 0x0101010101010101
	for ; i+8 <= len(row); i += 8 {
		w := binary.LittleEndian.Uint64(record.BytesOf(row)[i:])
		// A byte that is too small for what is taken from it gets its top bit set, and spoils only those above it.
		if stops := ((w - ones*' ') | (w ^ ones*'"' - ones) | (w ^ ones*'\\' - ones) | (w ^ ones*uint64(c) - ones)) &^ w & (ones * 0x80); stops != 0 {
			return i + bits.TrailingZeros64(stops)/8
		}
	}
	for i < len(row) && row[i] != c && row[i] != '"' && row[i] != '\\' && ' ' <= row[i] {
		i++
	}
	return i
}

// cell reads the cell that starts at i, and returns where it ends: at a delimiter, or with the row.
func (r *cellReader) cell(a *record.Arena, row string, i int) (_ record.Value, end int, err error) {
	for i < len(row) && r.isPadding(row[i]) {
		i++
	}
	if i < len(row) && row[i] == r.Quote && r.Quote != 0 {
		return r.quoted(a, row, i+1)
	}
	end, plain := cut(row, i, r.Delimiter)
	text := row[i:end]
	if r.Trim {
		text = strings.TrimRight(text, " ")
	}
	if text == "" && r.emptyAsNull {
		return record.Value{}, end, nil
	}
	return textValue(text, plain), end, nil
}

// cut returns the index of the first c from i on, or the row's length, and whether the text up to there is plain.
func cut(row string, i int, c byte) (end int, plain bool) {
	if end = nextStop(row, i, c); end == len(row) || row[end] == c {
		return end, true
	}
	if n := strings.IndexByte(row[end:], c); n >= 0 {
		return end + n, false
	}
	return len(row), false
}

func (r *cellReader) quoted(a *record.Arena, row string, start int) (_ record.Value, end int, err error) {
	end, plain := cut(row, start, r.Quote)
	text := row[start:end]
	if r.isDoubled(row, end) {
		single := append(a.Buffer(), text...)
		for plain = false; r.isDoubled(row, end); {
			for single, end = append(single, r.Quote), end+2; end < len(row) && row[end] != r.Quote; end++ {
				single = append(single, row[end])
			}
		}
		text = a.KeepText(single)
	}
	if end == len(row) {
		return record.Value{}, end, errQuoteOpen
	}
	for end++; end < len(row) && row[end] != r.Delimiter; end++ {
		if !r.isPadding(row[end]) {
			return record.Value{}, end, errAfterQuote
		}
	}
	return textValue(text, plain), end, nil
}

func (r *cellReader) isDoubled(row string, quote int) bool {
	return quote+1 < len(row) && row[quote+1] == r.Quote
}

func textValue(text string, plain bool) record.Value {
	if plain {
		return record.PlainString(text)
	}
	return record.String(text)
}

// csvDecoder makes a schemaless object of strings from a row.
type csvDecoder struct {
	cellReader
	columns  []string
	required int
	simple   bool // whether a cell that [nextStop] passes is just its bytes
}

func newCSVDecoder(l Layout) *csvDecoder {
	return &csvDecoder{cellReader{l.Dialect, l.EmptyAsNull}, l.Columns, len(l.Columns) - max(l.Optional, 0), !l.Trim && (l.Quote == '"' || l.Quote == 0)}
}

func (d *csvDecoder) Decode(_ context.Context, a *record.Arena, _ *record.Meta, data []byte) (record.Value, error) {
	if !utf8.Valid(data) {
		return record.Value{}, errEncoding
	}
	row, fields := record.TextOf(data), a.Fields(len(d.columns))
	cells, surplus := 0, false
	for i := 0; i <= len(row); cells++ {
		// Most cells need no more than this.
		if end := nextStop(row, i, d.Delimiter); d.simple && cells < d.required && end > i && (end == len(row) || row[end] == d.Delimiter) {
			fields = fields[:cells+1]
			fields[cells].Name, fields[cells].Value, i = d.columns[cells], record.PlainString(row[i:end]), end+1
			continue
		}
		v, end, err := d.cell(a, row, i)
		switch i = end + 1; {
		case cells >= len(d.columns):
			surplus = surplus || err != nil || v.Text() != ""
		case err != nil:
			return v, record.InField(d.columns[cells], err)
		case cells < d.required || v.Text() != "":
			fields = append(fields, record.Field{Name: d.columns[cells], Value: v})
		}
	}
	if surplus || cells < d.required {
		return record.Value{}, fmt.Errorf("the row has %d cells, but there are %d columns; if the file was misread, set input.csv.delimiter or input.csv.skip.lines", cells, len(d.columns))
	}
	return record.Object(fields), nil
}
