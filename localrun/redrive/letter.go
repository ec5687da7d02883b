package redrive

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/sluice/sluice/adapters/files"
	httptrigger "github.com/sluice/sluice/adapters/trigger/http"
	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/codec/plain"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
)

// replayer takes a dead letter through the pipeline by the route that it first came.
type replayer struct {
	fromTopic, fromSource *pipeline.Worker
	// fromCaller is made on first use, since another connector's settings may start with http. too.
	fromCaller func() (*httptrigger.Gate, error)
	input      files.Settings
	// Letters from one file follow each other, so one decoder is remembered.
	layout  string
	decoder codec.Decoder
}

func newReplayer(ctx context.Context, setup *wiring.Setup, dry bool) (*replayer, error) {
	r, build := &replayer{input: files.Bind(setup.Config)}, setup.Pipeline
	if dry {
		build = setup.DryPipeline
	}
	for route, worker := range map[pipeline.Route]**pipeline.Worker{pipeline.TopicToTopic: &r.fromTopic, pipeline.Source: &r.fromSource} {
		p, err := build(ctx, route)
		if err != nil {
			return nil, err
		}
		p.Tolerance = "none" // what still fails stays the dead letter that it was
		*worker = p.NewWorker()
	}
	r.fromCaller = sync.OnceValues(func() (*httptrigger.Gate, error) {
		gate := httptrigger.NewGate(r.fromSource.Pipeline, httptrigger.BindSettings(setup.Config.Root()))
		return gate, setup.Config.Err()
	})
	return r, nil
}

// try adds what becomes of letter to out, or says why it still fails. An error is an outage.
func (r *replayer) try(ctx context.Context, letter *record.Message, out *pipeline.Batch) (failure string, err error) {
	in, err := r.open(letter)
	if err != nil {
		return err.Error(), nil //nolint:nilerr // it is this letter that fails, and not the run
	}
	err = r.process(ctx, letter, in, out)
	if bad, ok := errors.AsType[*pipeline.RecordError](err); ok {
		return bad.Cause(), nil
	}
	return "", err
}

func (r *replayer) process(ctx context.Context, letter *record.Message, in *pipeline.Input, out *pipeline.Batch) error {
	if in.Offset != record.None {
		return r.fromTopic.Process(ctx, in, out)
	}
	in.KeyDecoder = plain.String{}
	address, called := letter.Header(httptrigger.HeaderCaller)
	if !called {
		return r.fromSource.Process(ctx, in, out)
	}
	gate, err := r.fromCaller()
	if err != nil {
		return err
	}
	return gate.Process(ctx, in, record.TextOf(address), out)
}

// open returns the input that letter was made from. Connect's own dead letters open too.
func (r *replayer) open(letter *record.Message) (_ *pipeline.Input, err error) {
	in := &pipeline.Input{Message: *letter}
	in.Meta = record.Meta{
		Topic:     header(letter, pipeline.HeaderTopic),
		Partition: int32(number(letter, pipeline.HeaderPartition)),
		Offset:    number(letter, pipeline.HeaderOffset),
		Timestamp: number(letter, pipeline.HeaderTimestamp),
		Headers:   slices.DeleteFunc(slices.Clone(letter.Headers), pipeline.IsErrorHeader),
	}
	switch format := header(letter, pipeline.HeaderFormat); {
	case format == "":
		in.Timestamp = letter.Timestamp // Connect keeps the record's
	case format != pipeline.DeadLetterFormat:
		return nil, fmt.Errorf("it has format %.10q, from a later sluice; upgrade", format)
	}
	switch layout := header(letter, files.HeaderLayout); {
	case in.Topic == "":
		return nil, errors.New("it does not say where it came from, so it is not a dead letter with context headers")
	case header(letter, pipeline.HeaderOmitted) != "":
		return nil, errors.New("it was too large to keep, and only points to its record; send that again")
	case layout == "" && in.Offset == record.None:
		return nil, errors.New("it does not say how its value is read; send the record again")
	case layout != "":
		in.ValueDecoder, err = r.decoderFor(layout)
	}
	return in, err
}

func (r *replayer) decoderFor(layout string) (codec.Decoder, error) {
	if layout != r.layout {
		decoder, err := files.DeadLetterDecoder([]byte(layout), r.input)
		if err != nil {
			return nil, err
		}
		r.layout, r.decoder = layout, decoder
	}
	return r.decoder, nil
}

// putBack returns letter for the end of its partition, with its new cause.
func putBack(letter record.Message, cause string) record.Message {
	letter.Pinned, letter.Headers = true, slices.Clone(letter.Headers)
	for i, h := range letter.Headers {
		if h.Key == pipeline.HeaderMessage {
			letter.Headers[i].Value = []byte(cause)
		}
	}
	return letter
}

func header(letter *record.Message, key string) string {
	value, _ := letter.Header(key)
	return record.TextOf(value)
}

func number(letter *record.Message, key string) int64 {
	n, err := strconv.ParseInt(header(letter, key), 10, 64)
	if err != nil {
		return record.None
	}
	return n
}
