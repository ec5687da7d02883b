package kafkatrigger

import (
	"errors"
	"fmt"

	"github.com/go-faster/jx"

	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/codec/jsoncodec"
	"github.com/sluice/sluice/core/codec/wire"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
)

// Lambda's own registry integration takes the frame off a key or value. With the format SOURCE it
// leaves the rest as it was, and with JSON it makes plain JSON of it. The event does not say which.
const (
	sourceFormat = "SOURCE"
	jsonFormat   = "JSON"
)

// Settings are the Kafka function's own.
type Settings struct {
	RecordFormat string `config:"lambda.event.record.format" enum:"SOURCE,JSON" doc:"The EventRecordFormat of Lambda's own registry integration. Unset, each record must show it, and one that could be either stops the function."`
}

var errUnknownFormat = errors.New("the event does not say whether Lambda has turned the record into JSON, " +
	"and it could be either; set lambda.event.record.format to the trigger's SOURCE or JSON")

// integration reads what Lambda's registry integration has handled. It is not safe for concurrent use.
type integration struct {
	*call
	codecs [2]codec.Codec // of the pipeline's converters, by side; made when first needed
	json   jsoncodec.Schemaless
}

// restore makes in a record as the topic has it, or else gives it decoders of JSON.
func (n *integration) restore(a *record.Arena, r *eventRecord, in *pipeline.Input) error {
	sides := [...]struct {
		*payload
		data    *[]byte
		decoder *codec.Decoder
		layout  *string
	}{
		record.ValueSide: {&r.value, &in.Value, &in.ValueDecoder, &in.Origin.Layout},
		record.KeySide:   {&r.key, &in.Key, &in.KeyDecoder, &in.Origin.KeyLayout},
	}
	// The format is the trigger's, so what either side shows holds for both.
	format := n.settings.RecordFormat
	for side := 0; side < len(sides) && format == ""; side++ {
		var err error
		if format, err = n.shownBy(a, record.Side(side), sides[side].payload, *sides[side].data); err != nil {
			return err
		}
	}
	for side, s := range sides {
		switch {
		case s.format == "" || *s.data == nil:
		case s.format == wire.JSONSchema && n.typeOf(record.Side(side)) == wire.JSONSchema:
			*s.data = s.framed(a, *s.data)
		case s.format == wire.JSONSchema, format == jsonFormat:
			*s.decoder, *s.layout = &n.json, pipeline.JSONLayout
		case format == sourceFormat:
			*s.data = s.framed(a, *s.data)
		default:
			return errUnknownFormat
		}
	}
	return nil
}

// shownBy returns the format that a key or value must be in, or "" if it can be in either.
func (n *integration) shownBy(a *record.Arena, side record.Side, p *payload, data []byte) (string, error) {
	switch {
	case p.format == "" || p.format == wire.JSONSchema || data == nil:
		return "", nil
	case !jx.Valid(data):
		return sourceFormat, nil
	case n.reader(side).Class == jsoncodec.Converter.Class: // which could read nothing else
		return jsonFormat, nil
	case n.typeOf(side) == "":
		return "", nil
	}
	switch fits, err := n.codecs[side].(wire.Codec).Explains(n.ctx, p.framed(a, data)); {
	case record.IsOutage(err):
		return "", fmt.Errorf("telling Lambda's JSON from %s, as lambda.event.record.format is not set: %w",
			p.format.Name(), err)
	case fits || err != nil:
		return "", nil //nolint:nilerr // without its schema, the record shows nothing
	default:
		return jsonFormat, nil
	}
}

func (n *integration) reader(side record.Side) *pipeline.Converter {
	if side == record.KeySide {
		return n.pipeline.Key.Reader
	}
	return n.pipeline.Value.Reader
}

// typeOf returns the schema language of a side's converter, or "".
func (n *integration) typeOf(side record.Side) wire.Type {
	if n.codecs[side] == nil {
		n.codecs[side] = n.reader(side).New()
	}
	if c, ok := n.codecs[side].(wire.Codec); ok {
		return c.Format().Type()
	}
	return ""
}

// framed returns data behind the frame that Lambda took off it. Protobuf's index is still there.
func (p *payload) framed(a *record.Arena, data []byte) []byte {
	id, ok := wire.ParseID(p.schemaID)
	if !ok {
		return data
	}
	return append(id.AppendFrame(a.Bytes(wire.MaxFrameSize+len(data))), data...)
}
