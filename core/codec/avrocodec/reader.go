package avrocodec

import (
	"context"
	"fmt"

	"github.com/sluice/sluice/core/codec/avrocodec/avsc"
	"github.com/sluice/sluice/core/codec/avrocodec/datum"
	"github.com/sluice/sluice/core/codec/avrocodec/mapping"
	"github.com/sluice/sluice/core/codec/jsoncodec"
	"github.com/sluice/sluice/core/record"
)

// reader is the half of a codec that decodes.
type reader struct {
	*converter
	lastFrame frame
	last      *Schema
	printing  record.Arena
}

// Decode implements [codec.Decoder].
func (r *reader) Decode(ctx context.Context, a *record.Arena, meta *record.Meta, data []byte) (record.Value, error) {
	return r.decode(ctx, a, meta, data, datum.Decode)
}

// Print implements [codec.Printer].
func (r *reader) Print(ctx context.Context, dst []byte, meta *record.Meta, data []byte) ([]byte, error) {
	r.printing.Reset()
	v, err := r.decode(ctx, &r.printing, meta, data, datum.DecodePlain)
	if err != nil {
		return nil, err
	}
	return jsoncodec.Append(dst, v)
}

type decodeFunc func(*record.Arena, *avsc.Type, *record.Schema, []byte) (record.Value, []byte, error)

func (r *reader) decode(ctx context.Context, a *record.Arena, meta *record.Meta, data []byte, decode decodeFunc) (record.Value, error) {
	if data == nil {
		return record.Value{}, nil
	}
	f, payload, err := unframe(r.setup.Side, meta, data)
	if err != nil {
		return record.Value{}, err
	}
	if r.last == nil || f != r.lastFrame {
		if r.last, err = r.schemaOf(ctx, f); err != nil {
			return record.Value{}, err
		}
		r.lastFrame = f
	}
	s := r.last
	if s.Root.Kind == avsc.Bytes && f[0] != magicGlue {
		v, err := datum.FromBytes(a, s.Root, payload)
		return v.Conforming(s.Connect), err
	}
	v, rest, err := decode(a, s.Root, s.Connect, payload)
	switch {
	case len(rest) > 0 && (r.NoTrailing || s.Document == r.file): // nothing else vouches for the file
		return record.Value{}, errTrailing
	case s.Root.Name == mapping.AnythingName:
		return mapping.Schemaless(a, v), err
	default:
		return v, err
	}
}

func (c *converter) schemaOf(ctx context.Context, f frame) (*Schema, error) {
	if s, ok := c.read.Get(f); ok {
		return s, nil
	}
	document, err := c.documentOf(ctx, f)
	if err != nil {
		return nil, err
	}
	s := &Schema{document, mapping.ToConnect(document, c.Options)}
	c.read.Put(f, s)
	return s, nil
}

func (c *converter) documentOf(ctx context.Context, f frame) (*avsc.Document, error) {
	side := c.setup.Side
	switch rehearsed := c.rehearsal.byID(f.id()); {
	case f[0] == magicID && rehearsed != nil:
		return rehearsed, nil
	case f[0] == magicGlue && f[1] != 0:
		return nil, fmt.Errorf("unknown magic byte: the %s starts with 0x03. It may be Avro without framing, or AWS Glue's compressed format, which sluice does not read", side)
	case c.file != nil && (c.registry == nil || f[0] == magicGlue):
		return c.file, nil
	case f[0] == magicGlue:
		return nil, fmt.Errorf("the %s starts with 0x03, as from AWS Glue Schema Registry, which sluice does not ask; set %s to the schema that it was written with",
			side, c.setup.Property("schema.file"))
	case c.registry == nil:
		return nil, c.noRegistry("reading Avro")
	case f[0] == magicGUID:
		return c.registry.ByGUID(ctx, [16]byte(f[1:]))
	default:
		return c.registry.ByID(ctx, f.id())
	}
}
