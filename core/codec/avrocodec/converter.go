package avrocodec

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/codec/avrocodec/avsc"
	"github.com/sluice/sluice/core/codec/avrocodec/datum"
	"github.com/sluice/sluice/core/codec/avrocodec/mapping"
	"github.com/sluice/sluice/core/codec/wire"
	"github.com/sluice/sluice/core/record"
)

// Class is the converter's name in a config.
const Class = "io.confluent.connect.avro.AvroConverter"

// Converter returns Confluent's AvroConverter.
func Converter(r wire.Registries) codec.Definition {
	return wire.Converter(r, wire.Confluent, wire.Avro, func(f Format) wire.Format { return f })
}

// GlueConverter returns AWS Glue's AWSKafkaAvroConverter.
func GlueConverter(r wire.Registries) codec.Definition {
	return wire.Converter(r, wire.Glue, wire.Avro, func(f Format) wire.Format {
		f.Glue = true
		return f
	})
}

// Format is Avro as a [wire.Format], with the settings that are Avro's own.
type Format struct {
	KeepNulls  bool `config:"ignore.default.for.nullables" default:"true" doc:"Whether a null stays null where the schema has a default. With false it becomes the default, as in Confluent's converter."`
	NoTrailing bool `config:"avro.fail.on.trailing.data" default:"false" doc:"Whether bytes after the Avro data make a bad record."`
	mapping.Options
}

// Type implements [wire.Format].
func (Format) Type() wire.Type { return wire.Avro }

// Parse implements [wire.Format].
func (f Format) Parse(s *wire.Schema) (wire.Document, error) {
	var referenced []string
	for _, r := range s.Referenced() {
		referenced = append(referenced, r.Schema.Text)
	}
	document, err := avsc.Parse(s.Text, referenced...)
	if err != nil {
		return nil, err
	}
	document.Schema = *s
	return &Schema{document, mapping.ToConnect(document, f.Options)}, nil
}

// Validate implements [wire.Format].
func (Format) Validate(d wire.Document) error {
	return cmp.Or(d.(*Schema).Respelled, avsc.Validate(d.(*Schema).Root))
}

// stringOrComment finds the comments that Java allows in a schema's JSON.
const stringOrComment = `(?s)("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/`

// ParseNew implements [wire.Format].
func (f Format) ParseNew(text string, _ wire.ReadFunc) (wire.Document, error) {
	document, err := avsc.Parse(strings.TrimSpace(regexp.MustCompile(stringOrComment).ReplaceAllString(text, "$1")))
	if err == nil {
		err = avsc.Validate(document.Root)
	}
	if err != nil {
		return nil, err
	}
	return &Schema{document, mapping.ToConnect(document, f.Options)}, nil
}

// FromConnect implements [wire.Format].
func (f Format) FromConnect(s *record.Schema) (wire.Document, error) {
	document, err := mapping.FromConnect(s, f.Options)
	if err != nil {
		return nil, err
	}
	return &Schema{document, mapping.ToConnect(document, f.Options)}, nil
}

// Portable implements [wire.Format]: it spells out the types that d refers to.
func (f Format) Portable(d wire.Document) (wire.Document, error) {
	return f.Parse(&wire.Schema{Type: wire.Avro, Text: d.(*Schema).Root.String()})
}

// Adopt implements [wire.Format].
func (Format) Adopt(fetched, own wire.Document, strict bool) (wire.Document, error) {
	if own == nil || !strict {
		return fetched, nil
	}
	reads, written := fetched.(*Schema).Root, *own.(*Schema).Root.NonNull()
	if mapping.IsMadeUp(written.Name) {
		written.Name = reads.NonNull().Name // it had no name to disagree with
	}
	return fetched, avsc.CanRead(reads, &written)
}

// CanRead implements [wire.Format].
func (Format) CanRead(reader, writer wire.Document) error {
	return avsc.CanRead(reader.(*Schema).Root, writer.(*Schema).Root)
}

// NewCoder implements [wire.Format].
func (f Format) NewCoder(o wire.CoderOptions) wire.Coder {
	return &coder{Format: f, encoder: datum.Encoder{KeepNulls: f.KeepNulls}, bareBytes: o.Vendor == wire.Confluent}
}

type coder struct {
	Format
	record.Resolver
	encoder datum.Encoder
	// bareBytes lets the message's own length stand in for that of bytes that are all of it.
	bareBytes bool
}

func (c *coder) FromJSON(a *record.Arena, d wire.Document, parsed record.Value) (record.Value, error) {
	return d.(*Schema).FromJSON(a, parsed)
}

func (c *coder) Decode(a *record.Arena, d wire.Document, payload []byte) (record.Value, []byte, error) {
	return c.decode(a, d.(*Schema), payload, datum.Decode)
}

func (c *coder) DecodePlain(a *record.Arena, d wire.Document, payload []byte) (record.Value, []byte, error) {
	return c.decode(a, d.(*Schema), payload, datum.DecodePlain)
}

type decodeFunc func(*record.Arena, *avsc.Type, *record.Schema, []byte) (record.Value, []byte, error)

func (c *coder) decode(a *record.Arena, s *Schema, payload []byte, decode decodeFunc) (record.Value, []byte, error) {
	if s.Root.Kind == avsc.Bytes && c.bareBytes {
		v, err := datum.FromBytes(a, s.Root, payload)
		return v.Conforming(s.Connect), nil, err
	}
	v, rest, err := decode(a, s.Root, s.Connect, payload)
	switch {
	case len(rest) > 0 && c.NoTrailing:
		return record.Value{}, rest, wire.ErrTrailing
	case s.Root.Name == mapping.AnythingName:
		return mapping.Schemaless(a, v), rest, err
	default:
		return v, rest, err
	}
}

func (c *coder) Append(dst []byte, d wire.Document, v record.Value) ([]byte, error) {
	t := d.(*Schema).Root
	if t.Kind == avsc.Bytes && c.bareBytes {
		return c.encoder.AppendContent(dst, t, v)
	}
	return c.encoder.Append(dst, t, v)
}

// Registered is a schema with the id that a Schema Registry gave it.
type Registered struct {
	*avsc.Document
	ID int
}

// NewEncoder returns an encoder that writes every key or value with one schema.
func NewEncoder(side record.Side, s Registered) codec.Encoder {
	coder := Format{KeepNulls: true}.NewCoder(wire.CoderOptions{})
	return wire.NewEncoder(side, coder, &Schema{Document: s.Document}, wire.Number(s.ID))
}
