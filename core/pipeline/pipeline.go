// Package pipeline is the one way through for a record, on every route: [Pipeline.Run]
// decodes, transforms and encodes what a [Source] gives, deals with the bad records as
// the config says, and hands the results to a [Destination].
package pipeline

import (
	"bytes"
	"context"
	"errors"

	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
)

// Options are what a pipeline needs besides its config.
type Options struct {
	Route       Route
	Transforms  transform.Catalog
	Converters  codec.Catalog
	Environment transform.Environment
	// Refuses is set where the output goes to Kafka, and says why a message's topic would not
	// take it, given its [record.Message.Size]. Its input is then a bad record. With Refuses,
	// writing to the topic read is refused too.
	Refuses func(m *record.Message, size int) error
}

// Pipeline is a loaded config. It is safe for concurrent use.
type Pipeline struct {
	*Plan
	Steps []*transform.Step
	// Key and Value are the converters.
	Key, Value Converters

	options  Options
	readsKey bool
	hooks    []func() Hook
	runs     Spares[run]
	early    earlySightings
}

// Hook follows the records of one worker. Either function may be nil.
type Hook struct {
	// See is given a record once it is decoded, with done at 0, and then each record
	// that a step passes on, with the number of steps done. Its error makes a bad record.
	See func(in *Input, done int, a *record.Arena, r *record.Record) error
	// Glances says that See keeps nothing of a key or value, and puts no part of one in a second place.
	// The steps after it may then go on editing in place.
	Glances bool
	// Tell appends what became of in to the batch's story: its results, or why it is bad.
	Tell func(story []byte, in *Input, results []record.Message, bad *RecordError) []byte
}

// New builds the pipeline that cfg describes. The error, a [*config.Error],
// lists every problem recorded in cfg, so bind any other settings first.
// Even with an error, the Pipeline tells what was understood.
func New(cfg *config.Config, options Options) (*Pipeline, error) {
	root := cfg.Root()
	p := &Pipeline{Plan: NewPlan(root), options: options}
	p.Key = newConverters(root, record.KeySide, options)
	p.Value = newConverters(root, record.ValueSide, options)
	options.Environment.OneTopic = len(p.Topics) == 1
	p.Steps = options.Transforms.Chain(root, options.Environment)
	p.relayUnknown(root)
	for _, step := range p.Steps {
		p.readsKey = p.readsKey || step.ReadsKey
	}
	if class, _ := root.Lookup("header.converter"); class != "" && !keepsHeaderBytes(class) {
		const problem = "sluice passes headers on byte for byte and writes new ones as text, so it has no "
		root.Fail("header.converter", errors.New(problem+class))
	}
	return p, cfg.Err()
}

func keepsHeaderBytes(class string) bool {
	name := transform.ShortName(class)
	return name == "SimpleHeaderConverter" || name == "StringConverter" || name == "ByteArrayConverter"
}

// Watch gives each worker a hook, after any that it has. Call it before the first run.
func (p *Pipeline) Watch(newHook func() Hook) { p.hooks = append(p.hooks, newHook) }

// Process runs inputs that are in memory, and returns the results and the dead
// letters, which are the caller's to keep. With an error, they are those before it.
func (p *Pipeline) Process(ctx context.Context, inputs ...Input) (messages []record.Message, err error) {
	err = p.Run(ctx, Job{From: Inputs(inputs), To: func(_ context.Context, b *Batch) error {
		for _, m := range b.Messages {
			m.Key, m.Value = bytes.Clone(m.Key), bytes.Clone(m.Value)
			m.Headers = cloneHeaders(new(record.Arena), m.Headers)
			messages = append(messages, m)
		}
		return nil
	}})
	return messages, err
}

// Close frees what the transforms hold. No run may be under way.
func (p *Pipeline) Close() (err error) {
	for _, step := range p.Steps {
		err = errors.Join(err, step.Close())
	}
	return err
}
