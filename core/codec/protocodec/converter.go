// Package protocodec is Confluent's ProtobufConverter and AWS Glue's ProtobufSchemaConverter.
//
// It walks messages itself, with protowire, straight to and from values. Beneath it,
// protoschema is the schema language.
package protocodec

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/codec/protocodec/protoschema"
	"github.com/sluice/sluice/core/codec/wire"
	"github.com/sluice/sluice/core/record"
)

// Converter returns Confluent's ProtobufConverter.
func Converter(r wire.Registries) codec.Definition {
	return wire.Converter(r, wire.Confluent, wire.Protobuf, func(f Format) wire.Format { return f })
}

// GlueConverter returns AWS Glue's ProtobufSchemaConverter.
func GlueConverter(r wire.Registries) codec.Definition {
	return wire.Converter(r, wire.Glue, wire.Protobuf, func(n Naming) wire.Format {
		f := Default()
		f.Naming, f.vendor = n, wire.Glue
		return f
	})
}

// Naming is the settings that both vendors' converters have.
type Naming struct {
	Message string `config:"schema.message" doc:"The message to write, of those in schema.file or in the registry's schema. Unset, it is the one with the record's name, or else the first."`
	Scrub   bool   `config:"scrub.invalid.names" default:"false" doc:"Whether field names that Protobuf does not allow are made legal, in a schema made from a Connect schema."`
}

// Format is Protobuf as a [wire.Format], with the settings that are Protobuf's own.
type Format struct {
	Naming
	Enhanced       bool   `config:"enhanced.protobuf.schema.support" default:"false" doc:"Whether the names of Connect schemas keep their packages."`
	IntEnums       bool   `config:"int.for.enums" default:"false" doc:"Whether an enum is read as its number, and not as its symbol."`
	OptionalNulls  bool   `config:"optional.for.nullables" default:"false" doc:"Whether a field that cannot be null is read as required. A nullable field is always written as optional, so that null does not become zero."`
	WrapperNulls   bool   `config:"wrapper.for.nullables" default:"false" doc:"Whether a nullable scalar is written as a wrapper, such as StringValue, and a wrapper is read as a scalar."`
	RawWrappers    bool   `config:"wrapper.for.raw.primitives" default:"true" doc:"Whether a wrapper that is the whole message is read as a scalar."`
	Proto2Nulls    bool   `config:"optional.for.proto2" default:"true" doc:"Whether an absent proto2 field is read as null, and not as its default."`
	FlatUnions     bool   `config:"flatten.unions" default:"false" doc:"Whether a oneof's fields stand among the message's, and not in a struct of their own."`
	IndexUnions    bool   `config:"generate.index.for.unions" default:"true" doc:"Whether that struct's field has the oneof's index after its name, as in method_0."`
	StructForNulls bool   `config:"generate.struct.for.nulls" default:"false" doc:"Whether a oneof with no field set is a struct of nulls, and not null."`
	Generalized    bool   `config:"generalized.sum.type.support" default:"false" doc:"Whether oneofs and enums have the parameters that all of Confluent's converters share."`
	KeepNulls      bool   `config:"ignore.default.for.nullables" default:"true" doc:"Whether a null stays null where its Connect schema has a default."`
	References     string `config:"reference.subject.name.strategy" default:"DefaultReferenceSubjectNameStrategy" doc:"The subject of a file that schema.file imports: its path, or with QualifiedReferenceSubjectNameStrategy, its path with dots and without .proto."`

	// InOrder numbers new fields from 1, for a schema that is made once and saved.
	InOrder bool
	vendor  wire.Vendor
}

// Default returns the format with its default settings.
func Default() Format {
	return Format{RawWrappers: true, Proto2Nulls: true, IndexUnions: true, KeepNulls: true}
}

// document is a parsed file, and the message in it that is written.
type document struct {
	wire.Schema
	*plan
	root *message // nil if the file has no message
}

// RecordName implements [wire.Document].
func (d *document) RecordName() string {
	if d.root == nil {
		return ""
	}
	return d.root.FullName
}

// writing returns d for another of its messages.
func (d *document) writing(m *protoschema.Message) *document {
	return &document{d.Schema, d.plan, d.roots[m]}
}

// Type implements [wire.Format].
func (Format) Type() wire.Type { return wire.Protobuf }

// Parse implements [wire.Format].
func (f Format) Parse(s *wire.Schema) (wire.Document, error) {
	d, err := f.parse(s)
	if err != nil {
		return nil, err
	}
	return d, nil
}

func (f Format) parse(s *wire.Schema) (*document, error) {
	file, err := ParseFile(s)
	if err != nil {
		return nil, err
	}
	d := &document{Schema: *s}
	d.plan = newPlan(f, file, d)
	if len(file.Messages) > 0 {
		d.root = d.roots[file.Messages[0]]
	}
	return d, nil
}

// ParseFile reads a registry's schema, with all that it imports.
func ParseFile(s *wire.Schema) (*protoschema.File, error) {
	texts := map[string]string{}
	for _, r := range s.Referenced() {
		texts[r.Name] = r.Schema.Text
	}
	return protoschema.Parse(s.Text, func(path string) (string, error) {
		if text, ok := texts[path]; ok {
			return text, nil
		}
		return "", notReferenced{}
	})
}

type notReferenced struct{}

func (notReferenced) Error() string { return "the schema has no reference of that name" }
func (notReferenced) Unwrap() error { return fs.ErrNotExist }

// Validate implements [wire.Format].
func (Format) Validate(d wire.Document) error { return documentOf(d).file.Validate() }

// ParseNew implements [wire.Format]. Each file that text imports becomes a reference.
func (f Format) ParseNew(text string, read wire.ReadFunc) (wire.Document, error) {
	schemas := map[string]*wire.Schema{"": {Type: wire.Protobuf, Text: text}}
	file, err := protoschema.Parse(text, func(path string) (string, error) {
		if _, builtIn := protoschema.BuiltIn(path); builtIn || read == nil || path == "" {
			return "", notReferenced{}
		}
		data, err := read(path)
		schemas[path] = &wire.Schema{Type: wire.Protobuf, Text: strings.TrimPrefix(string(data), "\uFEFF")}
		return string(data), err
	})
	if err == nil {
		err = file.Validate()
	}
	if err != nil {
		return nil, err
	}
	f.refer(file, schemas)
	d, err := f.parse(schemas[""])
	if err != nil {
		return nil, err
	}
	return f.Adopt(d, nil, false)
}

// refer gives the schemas of file, and of the files that it imports, their references.
func (f Format) refer(file *protoschema.File, schemas map[string]*wire.Schema) {
	s := schemas[file.Path]
	if len(s.References) > 0 {
		return
	}
	for _, imported := range file.Imports {
		path, subject := imported.Path, imported.Path
		if strings.HasSuffix(f.References, "QualifiedReferenceSubjectNameStrategy") {
			subject = strings.ReplaceAll(strings.TrimSuffix(path, ".proto"), "/", ".")
		}
		if schemas[path] != nil {
			s.References = append(s.References, wire.Reference{Name: path, Subject: subject, Schema: schemas[path]})
			f.refer(imported.File, schemas)
		}
	}
}

// Portable implements [wire.Format]. Glue has no references, so what d imports is spelled out in it.
func (f Format) Portable(d wire.Document) (wire.Document, error) {
	if f.vendor == wire.Confluent {
		return d, nil
	}
	return f.FromConnect(documentOf(d).root.whole.schema)
}

// Adopt implements [wire.Format]. It is never strict: each record goes in by name, or is refused.
func (f Format) Adopt(fetched, own wire.Document, _ bool) (wire.Document, error) {
	d, name := documentOf(fetched), f.Message
	if own != nil && name == "" {
		name = own.RecordName()
	}
	var names []string
	for _, ending := range []string{name, cmp.Or(f.Message, shortName(name))} {
		names = nil
		for m := range d.file.All() {
			if !m.MapEntry && strings.HasSuffix("."+m.FullName, "."+ending) {
				return d.writing(m), nil
			}
			names = append(names, m.FullName)
		}
	}
	switch {
	case d.root == nil:
		return nil, errors.New("it declares no message")
	case f.Message != "":
		return nil, fmt.Errorf("it lacks the message %s that schema.message names; it has %.500s",
			name, strings.Join(names, ", "))
	default:
		return d, nil
	}
}

// CanRead implements [wire.Format].
func (Format) CanRead(reader, writer wire.Document) error {
	return protoschema.CanRead(documentOf(reader).file, documentOf(writer).file)
}

func documentOf(d wire.Document) *document {
	if p, ok := d.(*provisional); ok {
		return p.document
	}
	return d.(*document)
}

// NewCoder implements [wire.Format].
func (f Format) NewCoder(o wire.CoderOptions) wire.Coder {
	c := &coder{vendor: o.Vendor}
	c.decoder.keepUnknown, c.encoder.keepNulls = o.KeepUnknown, f.KeepNulls
	return c
}

type coder struct {
	record.Resolver
	vendor  wire.Vendor
	decoder decoder
	encoder encoder
}

func (c *coder) Decode(a *record.Arena, d wire.Document, payload []byte) (record.Value, []byte, error) {
	m, data, err := documentOf(d).indexed(c.vendor, payload)
	if err != nil {
		return record.Value{}, nil, err
	}
	v, err := c.decoder.decode(a, m, data)
	return v, nil, err
}

func (c *coder) DecodePlain(a *record.Arena, d wire.Document, payload []byte) (record.Value, []byte, error) {
	v, _, err := c.Decode(a, d, payload)
	return plain(a, v), nil, err
}

func (c *coder) FromJSON(a *record.Arena, d wire.Document, parsed record.Value) (record.Value, error) {
	root := documentOf(d).root
	if root == nil {
		return record.Value{}, errors.New("the schema declares no message")
	}
	c.encoder.isProtoJSON = true
	data, err := c.encoder.encode(a.Buffer(), root, parsed)
	c.encoder.isProtoJSON = false
	if data = a.Keep(data); err != nil {
		return record.Value{}, err
	}
	return c.decoder.decode(a, root, data)
}

func (c *coder) Append(dst []byte, d wire.Document, v record.Value) ([]byte, error) {
	root := documentOf(d).root
	return c.encoder.encode(append(dst, root.index[c.vendor]...), root, v)
}
