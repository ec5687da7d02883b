// Package sampling runs a sample through a pipeline, to find the Avro schema of what comes out.
package sampling

import (
	"context"
	"errors"

	"github.com/sluice/sluice/adapters/files"
	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/codec/avrocodec/avsc"
	"github.com/sluice/sluice/core/codec/avrocodec/infer"
	"github.com/sluice/sluice/core/codec/avrocodec/mapping"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
)

// declaringRows is how many rows are run a second time: see [Sampler.Read].
const declaringRows = 1000

// Sampler gathers the keys or values that a pipeline makes.
type Sampler struct {
	Side record.Side
	infer.Sample
	// Records counts what has been gathered, and Rejected the bad records that the pipeline tolerated.
	Records, Rejected int

	resolver record.Resolver
	own      *record.Schema // that all so far have had, if any
}

// Read runs rows through p. With asKafkaValues, the pipeline's converter decodes
// them, and not the file's format.
func (s *Sampler) Read(ctx context.Context, p *pipeline.Pipeline, rows *files.Reader, asKafkaValues bool) error {
	var plain, declaring *files.Feeder
	var batch pipeline.Batch
	for row, err := range rows.Rows() {
		if err != nil {
			return err
		}
		if plain == nil {
			plain, declaring = s.feeder(p, rows, s.gather), s.feeder(p, rows, s.Declare)
			if asKafkaValues {
				plain.Input.ValueDecoder = p.Value.Reader.New()
			}
			declaring.Input.ValueDecoder = asStruct{plain.Input.ValueDecoder}
		}
		batch.Reset()
		if err := plain.Feed(ctx, row, &batch); err != nil {
			return err
		}
		s.Rejected += len(batch.Rejected)
		// Given a struct, transforms declare the fields that they only sometimes add. They
		// are also stricter, so a failure here says nothing about the record.
		if row.End.Rows <= declaringRows && s.own == nil {
			_ = declaring.Feed(ctx, row, &batch)
		}
	}
	return nil
}

func (s *Sampler) feeder(p *pipeline.Pipeline, rows *files.Reader, see observer) *files.Feeder {
	f := rows.NewFeeder(p.NewWorker())
	f.Input.KeyEncoder, f.Input.ValueEncoder = observer(nil), see
	if s.Side == record.KeySide {
		f.Input.KeyEncoder, f.Input.ValueEncoder = see, observer(nil)
	}
	return f
}

func (s *Sampler) gather(v record.Value) error {
	own, _ := s.resolver.Resolve(v) // what no Connect schema describes is inferred
	if s.Records++; s.Records == 1 {
		s.own = own
	} else if s.own != own {
		s.own = nil
	}
	if err := s.Add(v); err != nil && s.own == nil {
		return record.Outage(err) // it is not to be tolerated
	}
	return nil
}

// Schema returns the one schema that the records have of their own, or else an
// inferred one and the paths whose types are guesses.
func (s *Sampler) Schema(style infer.Style) (_ *avsc.Type, guessed []string, _ error) {
	switch {
	case s.Records == 0:
		return nil, nil, errors.New("the pipeline made no " + s.Side.String() + " from the sample, so there is nothing to infer a schema from")
	case s.own == nil || s.own.Kind < record.KindArray && s.own.Origin == nil:
		return s.Sample.Schema(style)
	}
	document, err := mapping.FromConnect(s.own, mapping.Options{MetaData: true, Scrub: true})
	if err != nil {
		return nil, nil, err
	}
	return document.Root, nil, nil
}

// observer is an encoder that writes nothing. If it is not nil, it sees all but tombstones.
type observer func(record.Value) error

func (see observer) Encode(_ context.Context, _ []byte, _ *record.Meta, v record.Value) ([]byte, error) {
	if see == nil || v.IsNull() {
		return nil, nil
	}
	return nil, see(v)
}

var anyStruct = &record.Schema{Kind: record.KindObject}

// asStruct gives a schema to the objects that its decoder leaves without one.
type asStruct struct{ codec.Decoder }

func (d asStruct) Decode(ctx context.Context, a *record.Arena, meta *record.Meta, data []byte) (record.Value, error) {
	v, err := d.Decoder.Decode(ctx, a, meta, data)
	if v.Kind() == record.KindObject && v.Schema() == nil {
		v = v.WithSchema(anyStruct)
	}
	return v, err
}
