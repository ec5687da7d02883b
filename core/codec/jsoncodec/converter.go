// Package jsoncodec reads and writes JSON, and is Connect's JsonConverter, with
// and without the schema envelope.
package jsoncodec

import (
	"context"

	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/record"
)

// Converter is Connect's JsonConverter.
var Converter = codec.Definition{
	Class: "org.apache.kafka.connect.json.JsonConverter",
	Summary: "JSON, plain or in Connect's `{\"schema\":…,\"payload\":…}` envelope. " +
		"Key order and large integers are kept.",
	Settings: config.Describe[settings](),
	New: func(s codec.Setup) codec.Converter {
		var set settings
		config.Bind(s.Section, &set)
		w := writer{checkNulls: true, nullsAsDefaults: set.NullsAsDefaults}
		// Base64 is of no use without a schema to give the scale.
		w.base64Decimals = set.DecimalFormat == "BASE64" || set.DecimalFormat == "" && set.Envelope
		if !set.Envelope {
			return func() codec.Codec { return &Schemaless{writer: w} }
		}
		w.enveloped = true
		fixed, err := parseSchema(set.Schema)
		if err != nil {
			s.Fail("schema.content", err)
		}
		return func() codec.Codec { return &envelope{writer: w, key: s.Property("schemas.enable"), fixed: fixed} }
	},
}

type settings struct {
	Envelope        bool   `config:"schemas.enable" default:"true" doc:"Whether each message carries its schema in an envelope."`
	Schema          string `config:"schema.content" doc:"With schemas.enable, a schema as an envelope has it. Messages are then read as bare payloads of it, and written in envelopes."`
	DecimalFormat   string `config:"decimal.format" enum:"BASE64,NUMERIC" doc:"How decimals with a schema are written. Without it, BASE64 in an envelope and NUMERIC otherwise. Both forms are read."`
	NullsAsDefaults bool   `config:"replace.null.with.default" default:"false" doc:"Whether a null becomes its schema's default. In Connect it is true unless set."`
}

// Schemaless is the codec for JSON without an envelope. The zero Schemaless is
// ready, and writes as [Append] does.
type Schemaless struct {
	parser Parser
	writer writer
}

// Decode implements [codec.Decoder]. No bytes at all are a null, as in Connect.
func (c *Schemaless) Decode(_ context.Context, a *record.Arena, _ *record.Meta, data []byte) (record.Value, error) {
	if len(data) == 0 {
		return record.Value{}, nil
	}
	c.parser.KeepsText = true
	return c.parser.Parse(a, data)
}

// Encode implements [codec.Encoder].
func (c *Schemaless) Encode(_ context.Context, dst []byte, _ *record.Meta, v record.Value) ([]byte, error) {
	if v.IsNull() && v.Schema() == nil {
		return nil, nil
	}
	return c.writer.value(dst, v)
}
