// Package jsonschemacodec is the JsonSchemaConverter of Confluent and that of AWS Glue:
// JSON text behind the id of its schema. Beneath it, jsonschema is the schema language.
package jsonschemacodec

import (
	"strings"

	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/codec/jsoncodec"
	"github.com/sluice/sluice/core/codec/jsonschemacodec/jsonschema"
	"github.com/sluice/sluice/core/codec/wire"
	"github.com/sluice/sluice/core/record"
)

// Converter returns Confluent's JsonSchemaConverter.
func Converter(r wire.Registries) codec.Definition {
	return wire.Converter(r, wire.Confluent, wire.JSONSchema, func(f Format) wire.Format { return f })
}

// GlueConverter returns AWS Glue's JsonSchemaConverter.
func GlueConverter(r wire.Registries) codec.Definition {
	return wire.Converter(r, wire.Glue, wire.JSONSchema, func(d Decimals) wire.Format {
		f := Default()
		f.Decimals, f.vendor = d, wire.Glue
		return f
	})
}

// Decimals is the setting that both vendors' converters have.
type Decimals struct {
	DecimalFormat string `config:"decimal.format" default:"BASE64" enum:"BASE64,NUMERIC" doc:"How decimals are spelled, in a schema made from a Connect schema. Both forms are read."`
}

// Format is JSON Schema as a [wire.Format], with the settings that are its own.
type Format struct {
	Decimals
	ValidateReads bool `config:"json.fail.invalid.schema" default:"false" doc:"Whether what is read is validated. What is written always is."`
	Open          bool `config:"object.additional.properties" default:"true" doc:"Whether a schema made from a Connect schema allows properties that it does not declare."`
	FlatSingles   bool `config:"flatten.singleton.unions" default:"true" doc:"Whether a oneOf with one branch is read as that branch, and not as a struct."`
	Generalized   bool `config:"generalized.sum.type.support" default:"false" doc:"Whether a oneOf's struct has the names that all of Confluent's converters share."`
	KeepNulls     bool `config:"ignore.default.for.nullables" default:"true" doc:"Whether a null stays null where the schema has a default."`

	Optionals bool `config:"use.optional.for.nonrequired" doc:"Has no effect: a property that is not required is always optional."`
	Preserve  bool `config:"preserve.additional.properties" doc:"Has no effect: properties that are not declared are always kept."`
	OldDrafts bool `config:"ignore.modern.dialects" doc:"Has no effect: every draft is read."`

	vendor wire.Vendor
}

// Default returns the format with its default settings.
func Default() Format {
	return Format{Decimals: Decimals{"BASE64"}, Open: true, FlatSingles: true, KeepNulls: true}
}

// document is a parsed schema.
type document struct {
	wire.Schema
	root    *jsonschema.Node
	connect *record.Schema
	// takesAnything is set if connect is only that of the objects among its values.
	takesAnything bool
}

// RecordName implements [wire.Document].
func (d *document) RecordName() string { return d.root.View().Keyword("title").Text() }

// Type implements [wire.Format].
func (Format) Type() wire.Type { return wire.JSONSchema }

// Parse implements [wire.Format].
func (f Format) Parse(s *wire.Schema) (_ wire.Document, err error) {
	referenced := map[string]string{}
	for _, r := range s.Referenced() {
		referenced[strings.TrimSuffix(r.Name, "#")] = r.Schema.Text
	}
	d := &document{Schema: *s}
	if d.root, err = jsonschema.Parse(s.Text, referenced); err != nil {
		return nil, err
	}
	if d.connect, err = f.toConnect(d); err != nil {
		return nil, err
	}
	d.takesAnything = originOf(d.connect).form == structForm && d.root.View().Types == jsonschema.Any
	return d, nil
}

// Validate implements [wire.Format]. Parse has refused all that it would.
func (Format) Validate(wire.Document) error { return nil }

// ParseNew implements [wire.Format]. It reads no other file.
func (f Format) ParseNew(text string, _ wire.ReadFunc) (wire.Document, error) {
	return f.Parse(&wire.Schema{Type: wire.JSONSchema, Text: strings.TrimSpace(text)})
}

func (f Format) parseValue(schema record.Value) (wire.Document, error) {
	text, err := jsoncodec.Append(nil, schema)
	if err != nil {
		return nil, err
	}
	return f.ParseNew(string(text), nil)
}

// Portable implements [wire.Format]. Glue has no references, so what d refers to is copied into it.
func (f Format) Portable(d wire.Document) (wire.Document, error) {
	if f.vendor == wire.Confluent {
		return d, nil
	}
	var c jsonschema.Copier
	return f.parseValue(c.Document(c.Copy(d.(*document).root)))
}

// Adopt implements [wire.Format]. It is never strict, since each record is validated.
func (Format) Adopt(fetched, _ wire.Document, _ bool) (wire.Document, error) { return fetched, nil }

// CanRead implements [wire.Format].
func (Format) CanRead(reader, writer wire.Document) error {
	return jsonschema.CanRead(reader.(*document).root, writer.(*document).root)
}

// NewCoder implements [wire.Format].
func (f Format) NewCoder(wire.CoderOptions) wire.Coder { return &coder{Format: f} }

type coder struct {
	Format
	parser    jsoncodec.Parser
	validator jsonschema.Validator
	resolver  record.Resolver
	// scratch holds a value as it is resolved or written.
	scratch record.Arena
}
