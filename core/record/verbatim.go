package record

import (
	"unsafe"

	"github.com/sluice/sluice/core/internal/unchecked"
)

// Most of a record is touched by no step. So an object or an array may keep the JSON that it was read
// from, in a slot before its first element, and is then written by copying that. An edit makes a new
// value, which has no such text. The elements are all there, so a mask searches them as it does any others.

// VerbatimObject returns an object of a copy of some fields, whose compact JSON is text.
func (a *Arena) VerbatimObject(fields []Field, text string, _ unchecked.Promise) Value {
	own := a.Fields(1 + len(fields))[:1+len(fields)]
	own[0].Name = text
	copy(own[1:], fields)
	return span(flagVerbatim|uint64(KindObject), &own[1], len(fields))
}

// VerbatimArray is [Arena.VerbatimObject] for some items.
func (a *Arena) VerbatimArray(items []Value, text string, _ unchecked.Promise) Value {
	own := a.Values(1 + len(items))[:1+len(items)]
	own[0] = String(text)
	copy(own[1:], items)
	return span(flagVerbatim|uint64(KindArray), &own[1], len(items))
}

// Verbatim returns the compact JSON of a number, an object or an array that is as it was read, or else "".
func (v Value) Verbatim() string {
	switch {
	case v.meta&flagVerbatim == 0:
		return v.Literal()
	case v.Kind() == KindObject:
		return (*Field)(unsafe.Add(v.data, -int(unsafe.Sizeof(Field{})))).Name
	}
	return (*Value)(unsafe.Add(v.data, -int(unsafe.Sizeof(v)))).text()
}
