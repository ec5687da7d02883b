package jsonschemacodec

import (
	"slices"

	"github.com/sluice/sluice/core/codec/internal/fit"
	"github.com/sluice/sluice/core/codec/jsonschemacodec/jsonschema"
	"github.com/sluice/sluice/core/codec/wire"
	"github.com/sluice/sluice/core/record"
)

// FromConnect implements [wire.Format]. What was read from JSON Schema, and left
// alone by the transforms, is as it was, with all its constraints.
func (f Format) FromConnect(s *record.Schema) (wire.Document, error) {
	if o := originOf(s); o != nil && o.source != nil && fit.IsIntact(s, o.of) {
		return f.Parse(&o.source.Schema)
	}
	g := generator{Format: f, structs: map[fit.Structure]record.Value{}}
	if o := originOf(s); o != nil {
		g.Dialect = o.node.Dialect
	}
	return f.parseValue(g.Document(g.nonNull(s)))
}

type generator struct {
	Format
	jsonschema.Copier
	// structs has each struct that has been met, and its $ref once it has been met again.
	structs map[fit.Structure]record.Value
}

// keywords are the members of a schema's JSON.
type keywords []record.Field

// with returns k with a keyword set to v. It leaves k as it is.
func (k keywords) with(name string, v record.Value) keywords {
	others := slices.DeleteFunc(slices.Clone(k), func(f record.Field) bool { return f.Name == name })
	return append(others, record.Field{Name: name, Value: v})
}

func (k keywords) withText(name, text string) keywords {
	if text == "" {
		return k
	}
	return k.with(name, record.String(text))
}

func (k keywords) value() record.Value { return record.Object(k) }

func ofType(name string) keywords { return keywords{}.withText("type", name) }

// whole returns the schema of s, which allows null if s does.
func (g *generator) whole(s *record.Schema) record.Value {
	o := originOf(s)
	if !s.Optional || o != nil && (fit.IsIntact(s, o.of) || !o.nullable) {
		return g.nonNull(s)
	}
	branches := []record.Value{ofType("null").value()}
	inner := g.nonNull(s)
	if isUnion(s) {
		more, _ := inner.Get("anyOf")
		return keywords{}.with("anyOf", record.Array(append(branches, more.Items()...))).value()
	}
	return keywords{}.with("oneOf", record.Array(append(branches, inner))).value()
}

func (g *generator) nonNull(s *record.Schema) record.Value {
	o := originOf(s)
	switch {
	case o != nil && fit.IsIntact(s, o.of):
		return g.Copy(o.node)
	case isUnion(s):
		var branches []record.Value
		for _, f := range s.Fields {
			branches = append(branches, g.nonNull(f.Schema))
		}
		// Without their constraints, a value could satisfy several, which oneOf forbids.
		return keywords{}.with("anyOf", record.Array(branches)).value()
	case s.Kind == record.KindObject:
		return g.shared(s, o)
	case s.Kind == record.KindArray:
		return g.describe(ofType("array").with("items", g.whole(s.Elem)), s)
	case s.Kind == record.KindMap && s.Key.Kind == record.KindString && !s.Key.Optional:
		values := g.whole(s.Elem)
		return g.describe(ofType("object").withText("connect.type", "map").with("additionalProperties", values), s)
	case s.Kind == record.KindMap:
		pair := []record.SchemaField{{Name: "key", Schema: s.Key}, {Name: "value", Schema: s.Elem}}
		entry := &record.Schema{Kind: record.KindObject, Fields: pair}
		return g.describe(ofType("array").withText("connect.type", "map").with("items", g.object(entry, nil)), s)
	case s.HasNanos(): // which Connect's milliseconds would lose
		format := map[record.Kind]string{record.KindTimestamp: "date-time", record.KindTime: "time"}[s.Kind]
		return ofType("string").withText("format", format).value()
	default:
		return g.describe(g.scalar(s), s)
	}
}

// shared spells a struct out where it is first used, and refers to a definition from then on.
func (g *generator) shared(s *record.Schema, o *origin) record.Value {
	if len(s.Fields) == 0 {
		return g.object(s, o)
	}
	key := fit.StructureOf(s)
	ref, met := g.structs[key]
	if !met {
		g.structs[key] = record.Value{}
		return g.object(s, o)
	}
	if ref.IsNull() {
		var define func(record.Value)
		ref, define = g.Reserve()
		g.structs[key] = ref
		define(g.object(s, o))
	}
	return keywords{}.with("$ref", ref).value()
}

func (g *generator) object(s *record.Schema, o *origin) record.Value {
	var properties keywords
	var required []record.Value
	for i, f := range s.Fields {
		property := g.whole(f.Schema)
		if property.Kind() == record.KindObject {
			property = keywords(property.Fields()).with("connect.index", record.Int64(int64(i))).value()
		}
		properties = append(properties, record.Field{Name: f.Name, Value: property})
		if o != nil && o.required[f.Name] && !f.Schema.Optional {
			required = append(required, record.String(f.Name))
		}
	}
	k := ofType("object").with("properties", properties.value())
	if required != nil {
		k = k.with("required", record.Array(required))
	}
	if o == nil && !g.Open || o != nil && o.closed {
		k = k.with("additionalProperties", record.Bool(false))
	}
	if o != nil {
		for _, n := range o.view.Nodes {
			if patterns, ok := g.CopyKeyword(n, "patternProperties"); ok && o.closed {
				k = k.with("patternProperties", patterns)
			}
		}
		k = k.withText("title", o.view.Keyword("title").Text())
	}
	return g.describe(k, s)
}

func (g *generator) scalar(s *record.Schema) keywords {
	switch s.Kind {
	case record.KindBool:
		return ofType("boolean")
	case record.KindString:
		return ofType("string")
	case record.KindBytes:
		return ofType("string").withText("connect.type", "bytes")
	case record.KindDecimal:
		spelling := map[string]string{"BASE64": "string", "NUMERIC": "number"}[g.DecimalFormat]
		return ofType(spelling).withText("connect.type", "bytes")
	case record.KindFloat32, record.KindFloat64:
		return ofType("number").withText("connect.type", s.Kind.String())
	case record.KindDate, record.KindTime:
		return ofType("integer").withText("connect.type", "int32")
	case record.KindTimestamp:
		return ofType("integer").withText("connect.type", "int64")
	default:
		return ofType("integer").withText("connect.type", s.Kind.String())
	}
}

// describe adds the name, doc, version, parameters and default of s.
func (g *generator) describe(k keywords, s *record.Schema) record.Value {
	if g.vendor == wire.Glue {
		k = k.withText("connect.name", s.Name).withText("connect.doc", s.Doc)
	} else {
		k = k.withText("title", s.Name).withText("description", s.Doc)
	}
	if s.Version != 0 {
		k = k.with("connect.version", record.Int64(int64(s.Version)))
	}
	var params keywords
	for _, p := range s.Params {
		params = append(params, record.Field{Name: p.Name, Value: record.String(p.Value)})
	}
	if params != nil {
		k = k.with("connect.parameters", params.value())
	}
	if !s.Default.IsNull() && s.Kind != record.KindDecimal && s.Kind < record.KindArray {
		k = k.with("default", s.Default)
	}
	return k.value()
}
