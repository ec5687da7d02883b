package protocodec

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/core/codec/protocodec/protoschema"
	"github.com/sluice/sluice/core/codec/wire"
	"github.com/sluice/sluice/core/record"
)

// The names that the vendors' converters give to what Connect has no word for.
const (
	confluentPrefix = "io.confluent.connect.protobuf."
	tagParam        = confluentPrefix + "Tag"
	typeParam       = confluentPrefix + "Type"
	enumParam       = confluentPrefix + "Enum"
	unionPrefix     = confluentPrefix + "Union."

	generalUnionParam = "org.apache.kafka.connect.data.Union"
	generalEnumParam  = "org.apache.kafka.connect.data.Enum"

	glueTagParam     = "protobuf.tag"
	glueTypeParam    = "protobuf.type"
	gluePackageParam = "protobuf.package"
	glueEnumParam    = "ENUM_NAME"
	glueSymbolPrefix = "PROTOBUF_ENUM_VALUE."
	glueScaleOption  = "connect.decimal.scale"
	glueWidthOption  = "connect.schema"
)

// origin ties a Connect schema to the Protobuf that it was read from.
type origin struct {
	source *document
	// of is the schema that was made. Any other with this origin is a transform's copy.
	of *record.Schema
	// field is what has the schema, or has it as its item.
	field *field
	// parent has the field. It is nil for a root.
	parent *protoschema.Message
}

// originOf returns the origin of s, unless it has none or a transform has made it another type.
func originOf(s *record.Schema) *origin {
	if s != nil {
		if o, ok := s.Origin.(*origin); ok && o.of.Kind == s.Kind {
			return o
		}
	}
	return nil
}

// Admits implements [record.Origin].
func (o *origin) Admits(v record.Value) bool {
	if o.field.enum == nil || v.Kind() != record.KindString {
		return true
	}
	_, ok := o.field.enum.number(v.Text())
	return ok
}

func (p *planner) own(s *record.Schema, parent *protoschema.Message, f *field) *record.Schema {
	s.Origin = &origin{source: p.source, of: s, field: f, parent: parent}
	return s
}

func (p *planner) nameOf(short, full string) string {
	if p.Enhanced || p.vendor == wire.Glue {
		return full
	}
	return short
}

func param(name, value string) record.Param { return record.Param{Name: name, Value: value} }

// rootField returns a field that stands for a record whose type is m.
func (p *planner) rootField(m *message) *field {
	f := &field{Field: &protoschema.Field{Kind: protoschema.MessageKind, Message: m.Message}, message: m}
	f.item = p.own(p.describeMessage(f, p.RawWrappers), nil, f)
	if f.schema = f.item; p.vendor == wire.Glue && f.item.Kind == record.KindObject {
		f.item.Name, f.item.Version = m.Name, 1
		f.item.Params = []record.Param{param(gluePackageParam, m.File.Package)}
	}
	return f
}

func (p *planner) describeField(m *message, f *field) {
	if f.message != nil {
		f.item = p.describeMessage(f, p.WrapperNulls)
	} else {
		f.item = p.describeScalar(f)
	}
	f.schema = p.own(f.item, m.Message, f)
	switch {
	case f.isMap:
		f.schema = p.own(&record.Schema{Kind: record.KindMap}, m.Message, f)
	case f.Label == protoschema.Repeated:
		f.schema = p.own(&record.Schema{Kind: record.KindArray, Elem: f.item}, m.Message, f)
	}
	tag, plainAreRequired := tagParam, p.OptionalNulls || p.WrapperNulls || m.MapEntry
	if p.vendor == wire.Glue {
		tag, plainAreRequired = glueTagParam, true
	}
	f.item.Optional = !plainAreRequired
	f.schema.Optional = !plainAreRequired || f.hasPresence || f.Label == protoschema.Repeated
	f.schema.Params = append(slices.Clip(f.schema.Params), param(tag, strconv.Itoa(f.Number)))
}

func (p *planner) describeMap(f *field) {
	f.schema.Key, f.schema.Elem = f.message.declared[0].schema, f.message.declared[1].schema
}

// describeMessage returns the schema of a field's message, which is a scalar's if it stands for one.
func (p *planner) describeMessage(f *field, unwrap bool) *record.Schema {
	switch m := f.message; {
	case m.known == knownWrapper && unwrap:
		return p.describeScalar(m.fields[0])
	case m.known == knownDecimal, m.known == knownGlueDecimal:
		scale, _ := strconv.Atoi(f.Params["scale"])
		if f.GlueParam.Key == glueScaleOption {
			scale, _ = strconv.Atoi(f.GlueParam.Value)
		}
		s := record.DecimalSchema(scale)
		if precision := f.Params["precision"]; precision != "" {
			s.Params = append(s.Params, param("connect.decimal.precision", precision))
		}
		return s
	case m.known == knownDate:
		return new(*record.Required(record.KindDate))
	case m.known == knownTime, m.known == knownTimestamp:
		s := *record.Required(m.known.kind())
		s.Params = []record.Param{record.NanosParam}
		return &s
	default:
		return &record.Schema{Kind: record.KindObject, Name: p.nameOf(m.Name, m.FullName), Fields: m.members}
	}
}

func (p *planner) describeScalar(f *field) *record.Schema {
	s := &record.Schema{Kind: record.KindInt64}
	switch f.Kind {
	case protoschema.Int32, protoschema.Sint32, protoschema.Sfixed32:
		s.Kind = widthOf(f.Field)
	case protoschema.Double:
		s.Kind = record.KindFloat64
	case protoschema.Float:
		s.Kind = record.KindFloat32
	case protoschema.Bool:
		s.Kind = record.KindBool
	case protoschema.String:
		s.Kind = record.KindString
	case protoschema.Bytes:
		s.Kind = record.KindBytes
	case protoschema.EnumKind:
		s.Kind, s.Params = record.KindString, f.enum.params
		if p.IntEnums {
			s.Kind = record.KindInt32
		}
		if p.vendor == wire.Confluent {
			s.Name = p.nameOf(f.Enum.Name, f.Enum.FullName)
		}
		return s
	}
	switch {
	case !s.Kind.IsInt() || f.Kind == protoschema.Int32 || f.Kind == protoschema.Int64:
	case p.vendor == wire.Glue:
		s.Params = []record.Param{param(glueTypeParam, strings.ToUpper(f.Kind.String()))}
	default:
		s.Params = []record.Param{param(typeParam, f.Kind.String())}
	}
	return s
}

// widthOf returns the kind of a field of 32 signed bits, whose options may narrow it.
func widthOf(f *protoschema.Field) record.Kind {
	switch cmp.Or(f.Params["connect.type"], f.GlueParam.Value) {
	case "int8":
		return record.KindInt8
	case "int16":
		return record.KindInt16
	default:
		return record.KindInt32
	}
}

func (p *planner) enumParams(e *protoschema.Enum) []record.Param {
	name := enumParam
	if p.Generalized {
		name = generalEnumParam
	}
	params, prefix := []record.Param{param(name, p.nameOf(e.Name, e.FullName))}, name+"."
	if p.vendor == wire.Glue {
		params = []record.Param{param(glueTypeParam, "enum"), param(glueEnumParam, e.FullName)}
		prefix = glueSymbolPrefix
	}
	for _, v := range e.Values {
		params = append(params, param(prefix+v.Name, strconv.Itoa(int(v.Number))))
	}
	return params
}

// describeUnion makes the oneof at index a struct of its own.
func (p *planner) describeUnion(m *message, u *union, index int) {
	name := u.name
	u.schema = &record.Schema{Kind: record.KindObject, Optional: true, Name: unionPrefix + name}
	switch {
	case p.vendor == wire.Glue:
		u.schema.Name, u.schema.Params = name, []record.Param{param(glueTypeParam, "oneof")}
	case p.Generalized:
		u.schema.Name, u.schema.Params = name, []record.Param{param(generalUnionParam, name)}
	}
	if p.IndexUnions && p.vendor == wire.Confluent {
		name += "_" + strconv.Itoa(index)
	}
	for m.byName[name] != nil { // a field has that name
		name += "_"
	}
	for _, f := range u.fields {
		u.schema.Fields = append(u.schema.Fields, record.SchemaField{Name: f.Name, Schema: f.schema})
	}
	var unset record.Value
	if p.StructForNulls {
		unset = record.Object(m.blank[u.fields[0].slot:][:len(u.fields)])
	}
	m.members[u.slot] = record.SchemaField{Name: name, Schema: u.schema}
	m.blank[u.slot] = record.Field{Name: name, Value: unset.Conforming(u.schema)}
}

// unionName returns the name of the oneof that a struct stands for, or "".
func unionName(s *record.Schema) string {
	if s == nil || s.Kind != record.KindObject {
		return ""
	}
	if name, ok := strings.CutPrefix(s.Name, unionPrefix); ok {
		return name
	}
	if s.Param(glueTypeParam) == "oneof" {
		return s.Name
	}
	return s.Param(generalUnionParam)
}
