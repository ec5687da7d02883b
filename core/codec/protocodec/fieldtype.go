package protocodec

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/core/codec/internal/fit"
	"github.com/sluice/sluice/core/codec/protocodec/protoschema"
	"github.com/sluice/sluice/core/codec/wire"
	"github.com/sluice/sluice/core/record"
)

const (
	confluentMetaPath = "confluent/meta.proto"
	glueMetaPath      = "metadata/metadata.proto"
)

var errNestedList = errors.New("is an array of arrays or of maps, which Protobuf has no type for")

// describe gives a field of the message in its label, type and options.
func (g *generator) describe(f member, in, earlier *protoschema.Message) error {
	s, o := f.schema, originOf(f.schema)
	inPlace := o != nil && o.field.Field == f.was
	if inPlace && f.was.Name == f.Name {
		f.JSONName = f.was.JSONName
	}
	switch s.Kind {
	case record.KindMap:
		f.Label = protoschema.Repeated
		return g.describeMap(f, in, earlier)
	case record.KindArray:
		if s.Elem.Kind == record.KindArray || s.Elem.Kind == record.KindMap {
			return errNestedList
		}
		if f.Label = protoschema.Repeated; inPlace && fit.IsIntact(s, o.of) {
			f.Packed = f.was.Packed
		}
		return g.setType(f.Field, s.Elem, in, earlier)
	}
	if err := g.setType(f.Field, s, in, earlier); err != nil {
		return err
	}
	if inPlace && fit.IsIntact(s, o.of) {
		f.Default = f.was.Default
	}
	isScalar := f.TypeName == "" || f.Kind == protoschema.EnumKind
	switch {
	case f.Oneof != "":
	case f.was != nil && f.was.Label == protoschema.Required && !g.file.Proto3:
		f.Label = protoschema.Required
	case f.was != nil && f.was.Label == protoschema.Unlabelled && !f.was.HasPresence(): // it is never null
	case s.Optional && g.WrapperNulls && f.TypeName == "":
		g.wrap(f.Field)
	case s.Optional && isScalar:
		f.Label = protoschema.Optional
	}
	if f.Oneof == "" && f.Label == protoschema.Unlabelled && !g.file.Proto3 {
		f.Label = protoschema.Optional
	}
	return nil
}

// describeMap makes a map, or a list of entries where Protobuf's maps cannot hold the keys or the values.
func (g *generator) describeMap(f member, in, earlier *protoschema.Message) error {
	s, o := f.schema, originOf(f.schema)
	wasMap := o != nil && o.field.Message.MapEntry
	if o != nil && !wasMap && fit.IsIntact(s, o.of) && g.reuse(f.Field, o) {
		return nil
	}
	key, value := &protoschema.Field{Name: "key"}, &protoschema.Field{Name: "value"}
	isPlainKey := s.Key.Kind.IsInt() || s.Key.Kind == record.KindString || s.Key.Kind == record.KindBool
	if isPlainKey && s.Elem.Kind != record.KindArray && s.Elem.Kind != record.KindMap && (wasMap || !s.Elem.Optional) {
		key.Kind = scalarKind(s.Key)
		f.Message = &protoschema.Message{MapEntry: true, Fields: []*protoschema.Field{key, value}}
		if before := earlier.Field("value"); before != nil {
			earlier = before.Message
		}
		return g.setType(value, s.Elem, in, earlier)
	}
	entry := g.declare(protoschema.EntryName(f.Name), in)
	key.Number, value.Number, entry.Fields = 1, 2, []*protoschema.Field{key, value}
	f.TypeName = "." + entry.FullName
	return errors.Join(
		g.describe(member{Field: key, schema: s.Key}, entry, nil),
		g.describe(member{Field: value, schema: s.Elem}, entry, nil))
}

// setType gives f the type of one value of s, which it declares in a message if need be.
func (g *generator) setType(f *protoschema.Field, s *record.Schema, in, earlier *protoschema.Message) (err error) {
	if o := originOf(s); o != nil && fit.IsIntact(s, o.of) && g.reuse(f, o) {
		return nil
	}
	if s.Kind == record.KindObject {
		f.TypeName, err = g.message(s, in, earlier)
	} else if e := enumOf(s); e != nil {
		f.Kind, f.TypeName = protoschema.EnumKind, g.declareEnum(e, in)
	} else {
		g.scalar(f, s)
	}
	return err
}

// reuse gives f the type that it was read with, if the new file can name that.
func (g *generator) reuse(f *protoschema.Field, o *origin) bool {
	was, path := o.field.Field, ""
	if was.Message != nil {
		path = was.Message.File.Path
	} else if was.Enum != nil {
		path = was.Enum.File.Path
	}
	_, builtIn := protoschema.BuiltIn(path)
	isGoogles := builtIn && strings.HasPrefix(path, "google/")
	if o.parent == nil || o.source != g.source && !isGoogles {
		return false
	}
	g.need(path)
	if f.Kind, f.TypeName = was.Kind, was.TypeName; o.source == g.source {
		g.setOptions(f, was.Params, was.GlueParam)
	}
	return true
}

// setOptions gives f what this vendor's converter reads from a field's options.
func (g *generator) setOptions(f *protoschema.Field, confluent map[string]string, glue protoschema.Param) {
	switch {
	case g.vendor == wire.Confluent && len(confluent) > 0:
		f.Params = confluent
		g.need(confluentMetaPath)
	case g.vendor == wire.Glue && glue.Key != "":
		f.GlueParam = glue
		g.need(glueMetaPath)
	}
}

func (g *generator) setKnown(f *protoschema.Field, k known) {
	m := knownMessages[slices.IndexFunc(knownMessages[:], func(m knownMessage) bool { return m.known == k })]
	f.TypeName = "." + m.name
	g.need(m.path)
}

func (g *generator) scalar(f *protoschema.Field, s *record.Schema) {
	switch s.Kind {
	case record.KindTimestamp:
		g.setKnown(f, knownTimestamp)
	case record.KindDate:
		g.setKnown(f, knownDate)
	case record.KindTime:
		g.setKnown(f, knownTime)
	case record.KindDecimal:
		g.setKnown(f, [...]known{wire.Confluent: knownDecimal, wire.Glue: knownGlueDecimal}[g.vendor])
		params := map[string]string{"scale": strconv.Itoa(s.Scale())}
		if precision := s.Param("connect.decimal.precision"); precision != "" {
			params["precision"] = precision
		}
		g.setOptions(f, params, protoschema.Param{Key: glueScaleOption, Value: params["scale"]})
	case record.KindInt8, record.KindInt16:
		f.Kind = protoschema.Int32
		width := s.Kind.String()
		g.setOptions(f, map[string]string{"connect.type": width}, protoschema.Param{Key: glueWidthOption, Value: width})
	default:
		f.Kind = scalarKind(s)
	}
}

func scalarKind(s *record.Schema) protoschema.Kind {
	switch s.Kind {
	case record.KindBool:
		return protoschema.Bool
	case record.KindFloat32:
		return protoschema.Float
	case record.KindFloat64:
		return protoschema.Double
	case record.KindString:
		return protoschema.String
	case record.KindBytes:
		return protoschema.Bytes
	}
	declared := protoschema.Scalar(strings.ToLower(cmp.Or(s.Param(typeParam), s.Param(glueTypeParam))))
	if s.Kind == record.KindInt64 {
		return cmp.Or(declared, protoschema.Int64)
	}
	return cmp.Or(declared, protoschema.Int32)
}

// wrap makes a scalar field one of the messages that hold a scalar.
func (g *generator) wrap(f *protoschema.Field) {
	spelling := strings.NewReplacer("uint", "UInt", "sint", "Int", "sfixed", "Int", "fixed", "UInt")
	name := spelling.Replace(f.Kind.String())
	f.Kind, f.TypeName = 0, ".google.protobuf."+strings.ToUpper(name[:1])+name[1:]+"Value"
	g.need(wrappersPath)
}

// enumOf returns the enum that either vendor's converter keeps in a schema's parameters, or nil.
func enumOf(s *record.Schema) *protoschema.Enum {
	name := cmp.Or(s.Param(enumParam), s.Param(generalEnumParam), s.Param(glueEnumParam))
	e := &protoschema.Enum{Name: shortName(name)}
	numbers := map[int64]bool{}
	for _, p := range s.Params {
		for _, prefix := range []string{enumParam + ".", generalEnumParam + ".", glueSymbolPrefix} {
			symbol, isSymbol := strings.CutPrefix(p.Name, prefix)
			if n, err := strconv.ParseInt(p.Value, 10, 32); isSymbol && err == nil {
				e.Values = append(e.Values, protoschema.EnumValue{Name: symbol, Number: int32(n)})
				e.AllowAlias, numbers[n] = e.AllowAlias || numbers[n], true
			}
		}
	}
	if e.Name == "" || len(e.Values) == 0 {
		return nil
	}
	return e
}

// declareEnum adds an enum to a message, unless it is there, and returns its type's name.
func (g *generator) declareEnum(e *protoschema.Enum, in *protoschema.Message) string {
	if zero := slices.IndexFunc(e.Values, func(v protoschema.EnumValue) bool { return v.Number == 0 }); g.file.Proto3 {
		first := protoschema.EnumValue{Name: strings.ToUpper(e.Name) + "_UNSPECIFIED"}
		if zero >= 0 {
			first = e.Values[zero]
			e.Values = slices.Delete(e.Values, zero, zero+1)
		}
		e.Values = slices.Insert(e.Values, 0, first)
	}
	isSame := func(other *protoschema.Enum) bool {
		return other.Name == e.Name && slices.Equal(other.Values, e.Values)
	}
	if !slices.ContainsFunc(in.Enums, isSame) {
		clashes := func(v protoschema.EnumValue) bool { return isTaken(v.Name, &in.Scope, in) }
		if isTaken(e.Name, &in.Scope, in) || slices.ContainsFunc(e.Values, clashes) {
			in = g.declare(e.Name+"Scope", in) // an enum's symbols are its siblings
		}
		in.Enums = append(in.Enums, e)
	}
	return "." + in.FullName + "." + e.Name
}
