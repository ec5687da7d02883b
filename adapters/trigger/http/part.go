package httptrigger

import (
	"errors"
	"fmt"

	"github.com/go-faster/jx"
	"github.com/segmentio/asm/base64"

	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/codec/plain"
	"github.com/sluice/sluice/core/record"
)

// format is how the REST Proxy's protocol spells a key or value, by v3's name for it.
type format string

const (
	formatBinary format = "BINARY"
	formatJSON   format = "JSON"
	formatString format = "STRING"
	formatAvro   format = "AVRO"
)

const unsupportedFormats = "sluice has no JSON Schema or Protobuf serializer; use avro or json, or serialize the record yourself and send it as binary"

var (
	errNotBase64 = errors.New("must be a string in base64")
	errNotString = errors.New("must be a string")
)

// part is a record's key or value in the REST Proxy's protocol.
type part struct {
	format format
	// data is JSON, or nil if the part is absent.
	data   jx.Raw
	schema *schema // for Avro
}

func (p part) isNull() bool { return p.data == nil || p.data.Type() == jx.Null }

// setParts gives the input its key and value. An error is the record's fault.
func (x *exchange) setParts(key, value part) error {
	in := &x.input
	var keyErr, valueErr error
	in.Key, keyErr = x.bytesOf(key)
	in.Value, valueErr = x.bytesOf(value)
	in.KeyDecoder, in.KeyEncoder = x.codecsFor(key, record.KeySide)
	in.ValueDecoder, in.ValueEncoder = x.codecsFor(value, record.ValueSide)
	switch {
	case keyErr != nil:
		return fmt.Errorf("key: %w", keyErr)
	case valueErr != nil:
		return fmt.Errorf("value: %w", valueErr)
	}
	return nil
}

// bytesOf returns the bytes that p holds or, with an error, its JSON.
func (x *exchange) bytesOf(p part) (data []byte, err error) {
	switch {
	case p.isNull():
		return nil, nil
	case p.format == formatBinary:
		data, err = x.base64Of(p.data)
	case p.format == formatString:
		data, err = x.textOf(p.data)
	default:
		data = p.data
	}
	if err != nil {
		return p.data, err
	}
	return data, nil
}

// codecsFor returns what reads the bytes of p, and what writes them in place of
// the converter, if anything. Unless the config asks for nothing, every format
// becomes a value that the transforms see: binary data is read as the converter
// would store it, and text is a string, which a transform of fields refuses.
func (x *exchange) codecsFor(p part, side record.Side) (codec.Decoder, codec.Encoder) {
	c := x.codecs[side]
	switch {
	case p.isNull() && (p.schema == nil || x.settings.NullsUnchecked):
		return &c.json, nil
	case p.format == formatAvro && x.verbatim:
		return c.avro.use(p.schema), &c.avro
	case p.format == formatAvro:
		return c.avro.use(p.schema), nil
	case p.format == formatJSON && x.verbatim:
		return &c.json, &c.json
	case p.format == formatJSON:
		return &c.json, nil
	case x.verbatim:
		return plain.Bytes{}, plain.Bytes{}
	case p.format == formatString:
		return c.text, nil
	}
	return c.stored, nil
}

func (x *exchange) textOf(data jx.Raw) ([]byte, error) {
	var d jx.Decoder
	d.ResetBytes(data)
	text, err := d.StrAppend(x.scratch.Bytes(len(data)))
	if err != nil {
		return nil, errNotString
	}
	return text, nil
}

func (x *exchange) base64Of(data jx.Raw) ([]byte, error) {
	text, err := x.textOf(data)
	if err != nil {
		return nil, errNotBase64
	}
	return x.decodeBase64(text)
}

func (x *exchange) decodeBase64(text []byte) (_ []byte, err error) {
	encoding := base64.StdEncoding
	if len(text)%4 != 0 {
		encoding = base64.RawStdEncoding // the proxy does not insist on padding
	}
	size := encoding.DecodedLen(len(text))
	decoded := x.scratch.Bytes(size)[:size]
	if size, err = encoding.Decode(decoded, text); err != nil {
		return nil, errNotBase64
	}
	return decoded[:size], nil
}
