// Package plain holds the converters that have no structure: text, bytes and numbers.
package plain

import (
	"context"

	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/record"
)

// StringConverter is Connect's converter of that name.
var StringConverter = codec.Definition{
	Class:    "org.apache.kafka.connect.storage.StringConverter",
	Summary:  "Reads bytes as text. Writes text as it is, and anything else as Java prints it, such as `Struct{id=7}`.",
	Settings: config.Describe[stringSettings](),
	New: func(s codec.Setup) codec.Converter {
		config.Bind(s.Section, new(stringSettings))
		return func() codec.Codec { return String{} }
	},
}

type stringSettings struct {
	Encoding string `config:"converter.encoding" default:"UTF-8" enum:"UTF-8,UTF8" doc:"The text's encoding."`
}

// String is the codec of [StringConverter]. Bytes that are not UTF-8 pass through it unharmed.
type String struct{}

// Decode implements [codec.Decoder].
func (String) Decode(_ context.Context, _ *record.Arena, _ *record.Meta, data []byte) (record.Value, error) {
	schema := record.Optional(record.KindString)
	if data == nil {
		return record.Null(schema), nil
	}
	return record.String(record.TextOf(data)).WithSchema(schema), nil
}

// Encode implements [codec.Encoder].
func (String) Encode(_ context.Context, dst []byte, _ *record.Meta, v record.Value) ([]byte, error) {
	switch v.Kind() {
	case record.KindNull:
		return nil, nil
	case record.KindBytes:
		return append(dst, v.Bytes()...), nil
	default:
		return record.AppendText(dst, v), nil
	}
}
