package fit

import (
	"errors"
	"slices"

	"github.com/sluice/sluice/core/record"
)

// What every format says of a value that its schema refuses.
var (
	ErrMissing   = errors.New("is missing, and the schema requires it")
	ErrSymbol    = errors.New("is not one of its enum's symbols")
	ErrNotBase64 = errors.New("is text that is not base64, and the schema wants bytes")
)

// IsIntact reports whether s, which a transform may have copied from original, still describes the same data.
func IsIntact(s, original *record.Schema) bool {
	return s.Name == original.Name && s.Elem == original.Elem && s.Key == original.Key &&
		slices.Equal(s.Fields, original.Fields)
}

// Structure is what structs that can share one definition have in common.
type Structure struct {
	name   string
	fields *record.SchemaField
}

// StructureOf returns the Structure of a struct, which its optional and required uses share.
func StructureOf(s *record.Schema) Structure {
	if len(s.Fields) == 0 {
		return Structure{name: s.Name}
	}
	return Structure{s.Name, &s.Fields[0]}
}
