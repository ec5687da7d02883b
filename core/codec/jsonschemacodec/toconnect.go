package jsonschemacodec

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/sluice/sluice/core/codec/internal/fit"
	"github.com/sluice/sluice/core/codec/jsoncodec"
	"github.com/sluice/sluice/core/codec/jsonschemacodec/jsonschema"
	"github.com/sluice/sluice/core/codec/wire"
	"github.com/sluice/sluice/core/record"
)

// The names that the vendors' converters give to the struct that stands for a oneOf.
const (
	UnionName         = "io.confluent.connect.json.OneOf"
	glueUnionName     = "oneOf"
	generalUnionParam = "org.apache.kafka.connect.data.Union"
)

// maxMapped bounds the work of mapping a schema, in which allOf and $ref can multiply properties.
const maxMapped = 1 << 20

var errTooLarge = errors.New("its $refs and allOfs stand for too many properties")

// form is how JSON spells the values of a Connect schema.
type form uint8

const (
	scalarForm form = iota
	// anyForm has values of any type, which have no schema unless they are strings.
	anyForm
	structForm
	mapForm
	// entriesForm is a map whose keys are not strings, as an array of {"key":…,"value":…}.
	entriesForm
	arrayForm
	unionForm
)

// origin ties a Connect schema to the JSON Schema that it was read from.
type origin struct {
	form
	node *jsonschema.Node
	// view also has the branch that is left of a oneOf with null.
	view     jsonschema.View
	nullable bool
	// of is the schema that was made. Any other with this origin is a transform's copy.
	of     *record.Schema
	source *document // of a root
	*members
}

// members are the properties of an object.
type members struct {
	fields   []record.SchemaField
	position map[string]int
	required map[string]bool
	closed   bool
	steps    []step
}

// step is what reading needs of a property, in one place.
type step struct {
	name       string
	head, tail uint64 // see endsOf
	schema     *record.Schema
	// takes has a bit for each kind of value that is one of the schema as it is.
	takes uint32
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

// Admits implements [record.Origin]. A masked address no longer has its pattern, say.
func (o *origin) Admits(v record.Value) bool {
	t := jsonschema.TypeOf(v)
	if v.IsNull() || v.Kind() == record.KindBytes || o.of.Kind >= record.KindDecimal || t >= jsonschema.Array {
		return true
	}
	var validator jsonschema.Validator
	return validator.Fits(o.node, v)
}

type mapper struct {
	Format
	schemas map[place]*record.Schema
	objects map[*jsonschema.Node]*members
	made    []*origin
	work    int
}

// place is all that a Connect schema depends on.
type place struct {
	node     *jsonschema.Node
	types    jsonschema.Types
	optional bool
}

func (f Format) toConnect(d *document) (*record.Schema, error) {
	m := mapper{Format: f, schemas: map[place]*record.Schema{}, objects: map[*jsonschema.Node]*members{}}
	// The root is apart from its uses inside itself. If it can be anything, it is most likely an object.
	root := m.fill(new(record.Schema), place{d.root, jsonschema.Any, false})
	if originOf(root).form == anyForm {
		root = m.fill(new(record.Schema), place{d.root, jsonschema.Object, false})
	}
	if m.work > maxMapped {
		return nil, errTooLarge
	}
	originOf(root).source = d
	// Types can hold themselves, so what looks into them waits until all are whole.
	for _, o := range m.made {
		if o.form == entriesForm && isEntry(o.of.Elem) {
			o.of.Kind, o.of.Key, o.of.Elem = record.KindMap, o.of.Elem.Fields[0].Schema, o.of.Elem.Fields[1].Schema
		} else if o.form == entriesForm {
			o.form = arrayForm
		}
		if given := o.view.Keyword("default"); o.form == scalarForm && !given.IsNull() {
			if v, err := scalar(new(record.Arena), o.of, given); err == nil {
				o.of.Default = v
			}
		}
	}
	for _, o := range m.made {
		if o.members != nil && o.steps == nil {
			o.steps = m.stepsOf(o.fields)
		}
	}
	return root, nil
}

func (m *mapper) stepsOf(fields []record.SchemaField) (steps []step) {
	for _, f := range fields {
		s := step{name: f.Name, schema: f.Schema}
		s.head, s.tail = endsOf([]byte(f.Name))
		if f.Schema.Kind <= record.KindString {
			s.takes = 1 << f.Schema.Kind
		}
		if f.Schema.Optional && m.KeepNulls {
			s.takes |= 1 << record.KindNull
		}
		steps = append(steps, s)
	}
	return steps
}

func isEntry(s *record.Schema) bool {
	return len(s.Fields) == 2 && s.Fields[0].Name == "key" && s.Fields[1].Name == "value"
}

func (m *mapper) schema(p place) *record.Schema {
	if s, ok := m.schemas[p]; ok {
		return s
	}
	m.schemas[p] = new(record.Schema)
	return m.fill(m.schemas[p], p)
}

// fill makes s the schema of a place.
func (m *mapper) fill(s *record.Schema, p place) *record.Schema {
	o := &origin{node: p.node, of: s}
	s.Origin, m.made = o, append(m.made, o)
	branches := m.narrow(o, p.types)
	s.Optional = p.optional || o.nullable
	m.describe(s, o.view)
	types := o.view.Types &^ jsonschema.Null
	switch m.work += len(o.view.Nodes); {
	case m.work > maxMapped:
		s.Kind = record.KindString
	case branches != nil:
		m.union(o, branches)
	case types == jsonschema.Object:
		m.object(o)
	case types == jsonschema.Array:
		m.array(o)
	case len(types.Each()) == 1:
		m.scalar(s, types, o.view)
	case types == 0 || types == jsonschema.Any&^jsonschema.Null:
		o.form, s.Kind, s.Optional = anyForm, record.KindString, true
	default:
		for _, t := range types.Each() {
			branches = append(branches, place{p.node, t, true})
		}
		m.union(o, branches)
	}
	return s
}

// narrow sets o's view, and whether it can be null. If it can be several things besides, it returns those.
func (m *mapper) narrow(o *origin, types jsonschema.Types) (branches []place) {
	o.view = o.node.View()
	for from := 0; ; {
		o.view.Types &= types
		isOpen := len((o.view.Types &^ jsonschema.Null).Each()) > 1
		alternatives := o.view.Branches(from)
		switch {
		case o.view.Types == jsonschema.Any && o.view.Properties() != nil:
			o.view.Types, alternatives = jsonschema.Object, nil
		case o.view.Types == jsonschema.Any && o.view.Items() != nil:
			o.view.Types, alternatives = jsonschema.Array, nil
		}
		if alternatives == nil || !isOpen {
			o.nullable = o.nullable || o.view.Types&jsonschema.Null != 0
			return nil
		}
		for _, n := range alternatives {
			view := n.View()
			m.work += len(view.Nodes)
			if view.Types == jsonschema.Null {
				o.nullable = true
			} else {
				branches = append(branches, place{n, jsonschema.Any, true})
			}
		}
		if len(branches) != 1 || !m.FlatSingles && !o.nullable || m.work > maxMapped {
			return branches
		}
		from, o.view, branches = len(o.view.Nodes), o.view.With(branches[0].node), nil
	}
}

// describe gives s its name, doc, version and parameters.
func (m *mapper) describe(s *record.Schema, v jsonschema.View) {
	s.Name, s.Doc = v.Keyword("connect.name").Text(), v.Keyword("connect.doc").Text()
	if title := v.Keyword("title").Text(); m.vendor == wire.Confluent || logicalKind(title) != record.KindNull {
		s.Name, s.Doc = cmp.Or(s.Name, title), cmp.Or(s.Doc, v.Keyword("description").Text())
	}
	version, _ := fit.Whole(v.Keyword("connect.version"))
	s.Version = int(version)
	for _, p := range v.Keyword("connect.parameters").Fields() {
		s.Params = append(s.Params, record.Param{Name: p.Name, Value: string(record.AppendText(nil, p.Value))})
	}
}

func logicalKind(name string) record.Kind {
	return map[string]record.Kind{
		record.DecimalName: record.KindDecimal, record.DateName: record.KindDate,
		record.TimeName: record.KindTime, record.TimestampName: record.KindTimestamp,
	}[name]
}

func (m *mapper) scalar(s *record.Schema, t jsonschema.Types, v jsonschema.View) {
	width := v.Keyword("connect.type").Text()
	switch logical := logicalKind(s.Name); {
	case t == jsonschema.Boolean:
		s.Kind = record.KindBool
	case logical == record.KindDecimal, logical != record.KindNull && t == jsonschema.Integer:
		s.Kind = logical
	case width == "bytes":
		s.Kind = record.KindBytes
	case t == jsonschema.String:
		s.Kind = record.KindString
	case t == jsonschema.Integer:
		s.Kind = record.KindInt64
	default:
		s.Kind = record.KindFloat64
	}
	for k := record.KindInt8; k <= record.KindFloat32 && (s.Kind.IsInt() || s.Kind.IsFloat()); k++ {
		if k.String() == width {
			s.Kind = k
		}
	}
}

func (m *mapper) array(o *origin) {
	items := cmp.Or(o.view.Items(), &jsonschema.Node{Raw: record.Bool(true), Types: jsonschema.Any})
	if o.form = arrayForm; o.view.Keyword("connect.type").Text() == "map" {
		o.form = entriesForm
	}
	o.of.Kind = record.KindArray
	o.of.Elem = m.schema(place{items, jsonschema.Any, false})
}

func (m *mapper) object(o *origin) {
	s, properties, values := o.of, o.view.Properties(), o.view.Additional()
	isTyped := values != nil && values.Types != 0 && len(values.Raw.Fields()) > 0
	if properties == nil && isTyped && o.view.Keyword("patternProperties").IsNull() {
		o.form, s.Kind, s.Key = mapForm, record.KindMap, record.Required(record.KindString)
		s.Elem = m.schema(place{values, jsonschema.Any, false})
		return
	}
	o.form, s.Kind = structForm, record.KindObject
	owners := slices.DeleteFunc(slices.Clone(o.view.Nodes), func(n *jsonschema.Node) bool {
		return n.Properties == nil && n.Required == nil && n.Additional == nil
	})
	if len(owners) == 1 && m.objects[owners[0]] != nil { // so that each use of a definition is one type
		o.members = m.objects[owners[0]]
		s.Fields = o.fields
		return
	}
	o.members = &members{
		fields: make([]record.SchemaField, len(properties)), position: map[string]int{},
		required: o.view.Required(), closed: o.view.IsClosed(),
	}
	if s.Fields = o.fields; len(owners) == 1 {
		m.objects[owners[0]] = o.members
	}
	m.work += len(properties)
	slices.SortStableFunc(properties, func(a, b jsonschema.Property) int { return cmp.Compare(indexOf(a), indexOf(b)) })
	for i, p := range properties {
		optional := !o.required[p.Name]
		o.position[p.Name], o.fields[i].Name = i, p.Name
		o.fields[i].Schema = m.schema(place{p.Node, jsonschema.Any, optional})
	}
}

func indexOf(p jsonschema.Property) int64 {
	if i, err := fit.Whole(p.Keyword("connect.index")); err == nil {
		return i
	}
	return math.MaxInt64
}

func (m *mapper) union(o *origin, branches []place) {
	s, prefix, first := o.of, fit.BranchPrefix, 0
	o.form, s.Kind, s.Name = unionForm, record.KindObject, UnionName
	switch {
	case m.vendor == wire.Glue:
		s.Name, prefix, first = glueUnionName, "field", 1
	case m.Generalized:
		s.Name, prefix = "connect_union_0", "connect_union_field_"
		s.Params = append(s.Params, record.Param{Name: generalUnionParam, Value: s.Name})
	}
	s.Fields = make([]record.SchemaField, len(branches))
	for i, p := range branches {
		s.Fields[i] = record.SchemaField{Name: prefix + strconv.Itoa(first+i), Schema: m.schema(p)}
	}
}

// isUnion reports whether s is the struct that stands for a oneOf.
func isUnion(s *record.Schema) bool {
	if s == nil || s.Kind != record.KindObject {
		return false
	}
	o := originOf(s)
	return s.Name == UnionName || s.Name == glueUnionName || o != nil && o.form == unionForm
}

// scalar returns a JSON scalar as a value of s.
func scalar(a *record.Arena, s *record.Schema, v record.Value) (_ record.Value, err error) {
	switch kind := v.Kind(); {
	case kind == s.Kind && kind != record.KindDecimal:
	case s.Kind == record.KindFloat64 && (kind == record.KindInt64 || kind == record.KindDecimal):
		// As a float, it could lose digits.
	case s.Kind == record.KindInt64 && kind == record.KindDecimal: // it is too large for Connect, and stays exact
	default:
		v, err = jsoncodec.Convert(a, s, v)
	}
	return v.Conforming(s), err
}
