// Package tabular lays values out in rows: joined by a separator, for a
// spreadsheet, or aligned for a terminal. In each, users' text stays text.
package tabular

import (
	"bytes"
	"regexp"

	"github.com/sluice/sluice/core/codec/jsoncodec"
	"github.com/sluice/sluice/core/record"
)

// AppendValue appends v as a cell: text as it is, null as nothing, and the rest as JSON.
func AppendValue(dst []byte, v record.Value) ([]byte, error) {
	switch v.Kind() {
	case record.KindNull:
		return dst, nil
	case record.KindString:
		return append(dst, v.Text()...), nil
	default:
		return jsoncodec.Append(dst, v)
	}
}

// AppendSeparated appends a cell that separator will follow, in quotes as in RFC 4180 if it needs them.
func AppendSeparated(dst, cell []byte, separator string) []byte {
	// A long separator can also begin in the cell's last characters, and end beyond them.
	start := len(dst)
	dst = append(append(dst, cell...), separator...)
	if bytes.Index(dst[start:], record.BytesOf(separator)) == len(cell) && !bytes.ContainsAny(cell, "\"\r\n") {
		return dst[:start+len(cell)]
	}
	return appendQuoted(dst[:start], "", cell)
}

var number = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// AppendCSV appends a cell of a CSV file. One that a spreadsheet would run as a
// formula gets an apostrophe before it. A nil cell is empty, and an empty one is "".
func AppendCSV(dst, cell []byte) []byte {
	start := bytes.TrimLeft(cell, " \t\r\n")
	switch {
	case cell == nil:
		return dst
	case len(start) > 0 && bytes.ContainsAny(start[:1], "=+-@") && !number.Match(start):
		return appendQuoted(dst, "'", cell)
	case len(cell) == 0 || bytes.ContainsAny(cell, "\",;\t\r\n"): // some spreadsheets split at ; and tabs too
		return appendQuoted(dst, "", cell)
	default:
		return append(dst, cell...)
	}
}

func appendQuoted(dst []byte, prefix string, cell []byte) []byte {
	dst = append(append(dst, '"'), prefix...)
	for _, c := range cell {
		if dst = append(dst, c); c == '"' {
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}
