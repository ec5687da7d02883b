package record

import (
	"hash/maphash"
	"unsafe"

	"github.com/sluice/sluice/core/internal/unchecked"
)

const (
	// These bound what an arena remembers.
	maxNames    = 4096
	longestName = 256
	maxSchemas  = 1024
	// shortLead is the size up to which a lead is copied with whatever follows it, which takes no call.
	shortLead = 16
)

// Name is the name of a field that many records will have. It is plain if JSON needs no escape in it.
type Name struct {
	text string // if it is plain, within a copy of its lead: see [AppendLead]
	hash uint64 // zero unless it is plain
}

// NewName returns a copy of text as a Name.
func NewName(text string) Name {
	lead := append(make([]byte, 0, max(len(text)+len(`,"":`), shortLead)), `,"`...)
	lead = append(append(lead, text...), `":`...)
	name := Name{text: TextOf(lead[len(`,"`):][:len(text)])}
	if text != "" && Constant(text).IsPlain() {
		name.hash = maphash.String(nameSeed, text) | 1
	}
	return name
}

// String returns the name's text.
func (n *Name) String() string { return n.text }

// AppendLead appends `,"name":` for a name in an object that has a [Shape].
func AppendLead(dst []byte, name string, _ unchecked.Promise) []byte {
	lead, size := unsafe.Add(unsafe.Pointer(unsafe.StringData(name)), -len(`,"`)), len(name)+len(`,"":`)
	if size > shortLead || cap(dst)-len(dst) < shortLead {
		return append(dst, unsafe.String((*byte)(lead), size)...)
	}
	*(*[shortLead]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(dst)), len(dst))) = *(*[shortLead]byte)(lead)
	return dst[:len(dst)+size]
}

// Name is [NewName] for text that comes again and again. It returns nil once it has met too many.
func (a *Arena) Name(text string) *Name {
	if a.lastName != nil && a.lastName.text == text {
		return a.lastName
	}
	name := a.names[text]
	if name == nil && len(a.names) < maxNames && len(text) <= longestName {
		if name = new(NewName(text)); a.names == nil {
			a.names = map[string]*Name{}
		}
		a.names[name.text] = name
	}
	a.lastName = name
	return name
}

// Names are those of the fields that a decoder makes, or that a transform adds.
type Names []Name

// NewNames returns texts as Names.
func NewNames(texts ...string) Names {
	names := make(Names, len(texts))
	for i, text := range texts {
		names[i] = NewName(text)
	}
	return names
}

// NamesOf returns the names of a struct's fields.
func (a *Arena) NamesOf(s *Schema) Names {
	names, known := a.schemas[s]
	if known {
		return names
	}
	for _, f := range s.Fields {
		names = append(names, NewName(f.Name))
	}
	if a.schemas == nil || len(a.schemas) >= maxSchemas {
		a.schemas = map[*Schema]Names{}
	}
	a.schemas[s] = names
	return names
}

// Object is [Object], with a [Shape] if the fields have these names' own texts, or some of them, in order.
func (ns Names) Object(fields []Field) Value {
	return Object(fields).WithShape(ns.after(EmptyShape, fields), unchecked.Promise{})
}

// Extended is [Value.WithFields], with a [Shape] if the fields are v's own and then such as [Names.Object] takes.
func (ns Names) Extended(v Value, fields []Field) Value {
	own, extended := v.Fields(), v.WithFields(fields)
	if len(fields) < len(own) {
		return extended
	}
	for i := 0; unsafe.SliceData(own) != unsafe.SliceData(fields) && i < len(own); i++ {
		if !IsSameText(own[i].Name, fields[i].Name) {
			return extended
		}
	}
	return extended.WithShape(ns.after(v.Shape(), fields[len(own):]), unchecked.Promise{})
}

func (ns Names) after(s Shape, fields []Field) Shape {
	done := 0
	for i := range ns {
		if done < len(fields) && IsSameText(fields[done].Name, ns[i].text) {
			s = s.With(&ns[i])
			done++
		}
	}
	if done < len(fields) {
		return 0
	}
	return s
}

// IsSameText reports whether a is b itself, and not merely equal to it.
func IsSameText(a, b string) bool {
	return len(a) == len(b) && unsafe.StringData(a) == unsafe.StringData(b)
}
