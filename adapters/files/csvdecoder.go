package files

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/core/record"
)

var (
	errQuoteOpen  = errors.New("a quote is never closed; if quotes mean nothing in this file, set input.csv.quote=none")
	errAfterQuote = errors.New("text follows a closing quote; double the quotes within a cell, or set input.csv.quote=none")
)

// cellReader cuts rows into cells.
type cellReader struct {
	Dialect
	emptyAsNull bool
	// stops are the delimiter, and the bytes that keep a cell from being a [record.PlainString].
	stops [256]bool
}

func newCellReader(d Dialect, emptyAsNull bool) *cellReader {
	r := &cellReader{Dialect: d, emptyAsNull: emptyAsNull}
	for c := range r.stops {
		r.stops[c] = c < ' ' || c == '"' || c == '\\' || c >= utf8.RuneSelf || byte(c) == d.Delimiter
	}
	return r
}

// cell reads the cell that starts at i, and returns where it ends: at a delimiter, or with the row.
func (r *cellReader) cell(a *record.Arena, row string, i int) (_ record.Value, end int, err error) {
	for i < len(row) && r.isPadding(row[i]) {
		i++
	}
	if i < len(row) && row[i] == r.Quote && r.Quote != 0 {
		return r.quoted(a, row, i+1)
	}
	plain := true
	for end = i; end < len(row); end++ {
		if c := row[end]; r.stops[c] {
			if c == r.Delimiter {
				break
			}
			plain = false
		}
	}
	text := row[i:end]
	if r.Trim {
		text = strings.TrimRight(text, " ")
	}
	if text == "" && r.emptyAsNull {
		return record.Value{}, end, nil
	}
	v, err := textValue(text, plain)
	return v, end, err
}

func (r *cellReader) quoted(a *record.Arena, row string, start int) (_ record.Value, end int, err error) {
	plain, doubled := true, false
	for end = start; ; end++ {
		if end == len(row) {
			return record.Value{}, end, errQuoteOpen
		}
		c := row[end]
		if c == r.Quote {
			if end+1 == len(row) || row[end+1] != c {
				break
			}
			doubled = true
			end++
		}
		if r.stops[c] && (c != r.Delimiter || c < ' ' || c == '\\') {
			plain = false
		}
	}
	text := row[start:end]
	for end++; end < len(row) && row[end] != r.Delimiter; end++ {
		if !r.isPadding(row[end]) {
			return record.Value{}, end, errAfterQuote
		}
	}
	if doubled {
		single := a.Bytes(len(text))
		for i := 0; i < len(text); i++ {
			if single = append(single, text[i]); text[i] == r.Quote {
				i++
			}
		}
		text = record.TextOf(single)
	}
	v, err := textValue(text, plain)
	return v, end, err
}

func textValue(text string, plain bool) (record.Value, error) {
	if plain {
		return record.PlainString(text), nil
	}
	if !utf8.ValidString(text) {
		return record.String(text), errEncoding
	}
	return record.String(text), nil
}

// csvDecoder makes a schemaless object of strings from a row.
type csvDecoder struct {
	*cellReader
	columns  []string
	required int
}

func (d *csvDecoder) Decode(_ context.Context, a *record.Arena, _ *record.Meta, data []byte) (record.Value, error) {
	row, fields := record.TextOf(data), a.Fields(len(d.columns))
	cells, surplus := 0, false
	for i := 0; i <= len(row); cells++ {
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
