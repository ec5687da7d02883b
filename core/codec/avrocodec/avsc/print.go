package avsc

import (
	"strconv"

	"github.com/sluice/sluice/core/codec/jsoncodec"
	"github.com/sluice/sluice/core/record"
)

// String returns t as compact JSON that defines all that it names. Where different
// types have one name, as when a transform edits one of two addresses, the later get a number.
func (t *Type) String() string { return newPrinter().text(t) }

type printer struct {
	names   map[*Type]string
	defined map[string]*Type
	// adjust, if set, changes a field before it is printed.
	adjust func(Field) Field
}

func newPrinter() *printer { return &printer{names: map[*Type]string{}, defined: map[string]*Type{}} }

func (p *printer) text(t *Type) string {
	text, _ := jsoncodec.Append(nil, p.tree(t, "")) // text that is not UTF-8 gives "", which does not parse
	return string(text)
}

func (p *printer) tree(t *Type, namespace string) record.Value {
	members := Attributes{}.With("type", record.String(t.Kind.String()))
	switch t.Kind {
	case Union:
		return list(t.Branches, func(branch *Type) record.Value { return p.tree(branch, namespace) })
	case Record, Enum, Fixed:
		name, known := p.name(t)
		if known {
			return record.String(relative(name, namespace))
		}
		members = append(members, p.definition(t, name, namespace)...)
	case Array, Map:
		members = members.With(structural[t.Kind][0], p.tree(t.Elem, namespace))
	default:
		if len(t.Attributes) == 0 {
			return members[0].Value
		}
	}
	return record.Object(append(members, t.Attributes...))
}

// name returns what t is called in this text, and whether it has been defined.
func (p *printer) name(t *Type) (name string, known bool) {
	if name, known = p.names[t]; known {
		return name, true
	}
	name = t.Name
	for n := 2; p.defined[name] != nil && !alike(p.defined[name], t, map[[2]*Type]bool{}); n++ {
		name = t.Name + strconv.Itoa(n)
	}
	if known = p.defined[name] != nil; !known {
		p.defined[name] = t
	}
	p.names[t] = name
	return name, known
}

func relative(full, namespace string) string {
	if own, name := Split(full); own == namespace {
		return name
	}
	return full
}

func (p *printer) definition(t *Type, full, outer string) Attributes {
	namespace, name := Split(full)
	members := Attributes{}.With("name", record.String(name))
	if namespace != outer {
		members = members.With("namespace", record.String(namespace))
	}
	switch t.Kind {
	case Record:
		return members.With("fields", list(t.Fields, func(f Field) record.Value { return p.field(f, namespace) }))
	case Enum:
		return members.With("symbols", list(t.Symbols, record.String))
	default:
		return members.With("size", record.Int64(int64(t.Size)))
	}
}

func (p *printer) field(f Field, namespace string) record.Value {
	if p.adjust != nil {
		f = p.adjust(f)
	}
	members := Attributes{}.With("name", record.String(f.Name)).With("type", p.tree(f.Type, namespace))
	members = append(members, f.Attributes...)
	if f.HasDefault {
		members = members.With("default", f.Default)
	}
	return record.Object(members)
}

func list[T *Type | Field | string](items []T, convert func(T) record.Value) record.Value {
	values := make([]record.Value, len(items))
	for i, item := range items {
		values[i] = convert(item)
	}
	return record.Array(values)
}
