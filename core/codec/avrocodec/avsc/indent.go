package avsc

import (
	"strings"

	"github.com/sluice/sluice/core/codec/jsoncodec"
	"github.com/sluice/sluice/core/record"
)

// Indented is [Type.String] for people: it has a line for each field.
func (t *Type) Indented() string { return string(indent(nil, newPrinter().tree(t, ""), 0, false)) }

func indent(dst []byte, v record.Value, depth int, itemPerLine bool) []byte {
	switch v.Kind() {
	case record.KindObject:
		dst = append(dst, '{')
		for i, f := range v.Fields() {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			dst = indent(append(jsoncodec.AppendString(dst, f.Name), ": "...), f.Value, depth, f.Name == "fields")
		}
		return append(dst, '}')
	case record.KindArray:
		opening, separator, closing := "[", ", ", "]"
		if itemPerLine {
			newLine := "\n" + strings.Repeat("  ", depth)
			opening, separator, closing = "["+newLine+"  ", ","+newLine+"  ", newLine+"]"
			depth++
		}
		dst = append(dst, opening...)
		for i, item := range v.Items() {
			if i > 0 {
				dst = append(dst, separator...)
			}
			dst = indent(dst, item, depth, false)
		}
		return append(dst, closing...)
	default:
		dst, _ = jsoncodec.Append(dst, v) // see [printer.text]
		return dst
	}
}
