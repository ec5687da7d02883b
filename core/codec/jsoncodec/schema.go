package jsoncodec

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/sluice/sluice/core/record"
)

// typeNames gives each kind's "type" in an envelope. A logical kind comes after
// the kind that stores it, so a search by name finds the latter.
var typeNames = []string{
	record.KindBool: "boolean", record.KindInt8: "int8", record.KindInt16: "int16", record.KindInt32: "int32",
	record.KindInt64: "int64", record.KindFloat32: "float", record.KindFloat64: "double", record.KindString: "string",
	record.KindBytes: "bytes", record.KindDecimal: "bytes", record.KindDate: "int32", record.KindTime: "int32",
	record.KindTimestamp: "int64", record.KindArray: "array", record.KindObject: "struct", record.KindMap: "map",
}

var logicalKinds = map[string]record.Kind{
	record.DecimalName: record.KindDecimal, record.DateName: record.KindDate,
	record.TimeName: record.KindTime, record.TimestampName: record.KindTimestamp,
}

// parseSchema reads a schema into memory of its own, since it outlives any record. Empty text is none.
func parseSchema(text string) (*record.Schema, error) {
	if text == "" {
		return nil, nil
	}
	own := new(record.Arena)
	description, err := new(Parser).Parse(own, record.BytesOf(text))
	if err != nil {
		return nil, err
	}
	return readSchema(own, description)
}

// readSchema reads an envelope's schema, which borrows from description and a.
func readSchema(a *record.Arena, description record.Value) (*record.Schema, error) {
	member := func(name string) record.Value {
		v, _ := description.Get(name)
		return v
	}
	kind := slices.Index(typeNames, member("type").Text())
	if kind <= 0 {
		return nil, errors.New(`"type" is missing, or is not one of Connect's types`)
	}
	s := &record.Schema{
		Kind: record.Kind(kind), Optional: member("optional").Equal(record.Bool(true)),
		Name: member("name").Text(), Doc: member("doc").Text(),
	}
	if version := member("version"); version.Kind().IsInt() {
		s.Version = int(version.Int())
	}
	for _, p := range member("parameters").Fields() {
		s.Params = append(s.Params, record.Param{Name: p.Name, Value: string(record.AppendText(nil, p.Value))})
	}
	if logical, ok := logicalKinds[s.Name]; ok && typeNames[logical] == typeNames[kind] {
		s.Kind = logical
	}
	var err error
	switch s.Kind {
	case record.KindDecimal:
		if _, badScale := strconv.Atoi(s.Param("scale")); badScale != nil {
			err = errors.New(`a decimal needs the parameter "scale"`)
		}
	case record.KindArray:
		s.Elem, err = readSchema(a, member("items"))
	case record.KindMap:
		if s.Key, err = readSchema(a, member("keys")); err == nil {
			s.Elem, err = readSchema(a, member("values"))
		}
	case record.KindObject:
		s.Fields, err = readFields(a, member("fields"))
	}
	if fallback := member("default"); err == nil && !fallback.IsNull() {
		s.Default, err = conform(a, s, fallback, true)
	}
	return s, err
}

func readFields(a *record.Arena, list record.Value) ([]record.SchemaField, error) {
	if list.Kind() != record.KindArray {
		return nil, errors.New(`a struct needs a list of "fields"`)
	}
	fields, seen := make([]record.SchemaField, len(list.Items())), map[string]bool{}
	for i, description := range list.Items() {
		name, _ := description.Get("field")
		if name.Kind() != record.KindString || seen[name.Text()] {
			return nil, record.InItem(i, errors.New(`each of a struct's fields needs a name of its own in "field"`))
		}
		seen[name.Text()] = true
		s, err := readSchema(a, description)
		if err != nil {
			return nil, record.InField(name.Text(), err)
		}
		fields[i] = record.SchemaField{Name: name.Text(), Schema: s}
	}
	return fields, nil
}

// schema appends s as an envelope has it.
func (w *writer) schema(dst []byte, s *record.Schema) ([]byte, error) {
	if s == nil {
		return append(dst, "null"...), nil
	}
	description, err := describe(s, nil)
	if err != nil {
		return nil, err
	}
	return w.value(dst, record.Object(description))
}

// describe lists the members of s in Connect's order. It is inside the schemas in outer.
func describe(s *record.Schema, outer []*record.Schema) (members []record.Field, err error) {
	if slices.Contains(outer, s) {
		return nil, fmt.Errorf("the schema %s contains itself, which an envelope cannot say; set schemas.enable=false",
			s.Name)
	}
	if s.HasNanos() {
		names := map[record.Kind]string{record.KindTime: "NanoTime", record.KindTimestamp: "NanoTimestamp"}
		s = &record.Schema{Kind: record.KindInt64, Optional: s.Optional, Name: "io.debezium.time." + names[s.Kind]}
	}
	add := func(name string, v record.Value) { members = append(members, record.Field{Name: name, Value: v}) }
	inner := func(child *record.Schema, more ...record.Field) record.Value {
		if err != nil {
			return record.Value{}
		}
		var described []record.Field
		described, err = describe(child, append(outer, s))
		return record.Object(append(described, more...))
	}
	add("type", record.String(typeNames[s.Kind]))
	switch s.Kind {
	case record.KindArray:
		add("items", inner(s.Elem))
	case record.KindMap:
		add("keys", inner(s.Key))
		add("values", inner(s.Elem))
	case record.KindObject:
		fields := make([]record.Value, len(s.Fields))
		for i, f := range s.Fields {
			fields[i] = inner(f.Schema, record.Field{Name: "field", Value: record.String(f.Name)})
		}
		add("fields", record.Array(fields))
	}
	add("optional", record.Bool(s.Optional))
	if s.Name != "" {
		add("name", record.String(s.Name))
	}
	if s.Version != 0 {
		add("version", record.Int64(int64(s.Version)))
	}
	if s.Doc != "" {
		add("doc", record.String(s.Doc))
	}
	if len(s.Params) > 0 {
		params := make([]record.Field, len(s.Params))
		for i, p := range s.Params {
			params[i] = record.Field{Name: p.Name, Value: record.String(p.Value)}
		}
		add("parameters", record.Object(params))
	}
	if !s.Default.IsNull() {
		add("default", s.Default.WithSchema(s))
	}
	return members, err
}
