package pipeline

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/internal/unchecked"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
)

// These bound the records that one input becomes. Each can repeat most of the
// input, so together they can be far larger than it.
const (
	MaxFanOutBytes   = 64 << 20
	MaxFanOutRecords = 250_000
)

// largeInput is the size past which a worker gives back the memory of a value, which can be 50 times that.
const largeInput = 1 << 20

var errFanOut = fmt.Errorf("it becomes more than %d records, or they come to more than %d MiB; "+
	"split it, or remove large fields before exploding it", MaxFanOutRecords, MaxFanOutBytes>>20)

var errTombstone = errors.New("the value is null, and this converter would make it a tombstone, " +
	"which nothing asked for")

// worker takes records through a pipeline, one at a time, without allocating.
type worker struct {
	*Pipeline
	arena        record.Arena // holds the record that is being worked on
	key, value   sideCodecs
	steps        []link
	hooks        []Hook
	ruling       ruling
	destinations map[routing]*destination
	last         *destination

	// The record in hand. The chain's closures are made once, and find it here.
	ctx     context.Context
	in      Input
	out     *part
	record  record.Record
	message record.Message
	keyRead record.Value
	blamed  *RecordError
	made    struct{ records, bytes, misses int }
}

// prepare gives a new worker converters, steps and hooks of its own.
func (w *worker) prepare(p *Pipeline) {
	if w.Pipeline != nil {
		return
	}
	w.Pipeline, w.destinations = p, map[routing]*destination{}
	w.key, w.value = newSideCodecs(p.Key, record.KeySide), newSideCodecs(p.Value, record.ValueSide)
	for _, newHook := range p.hooks {
		w.hooks = append(w.hooks, newHook())
	}
	for i, step := range p.Steps {
		w.steps = append(w.steps, link{step.ForWorker(), func(r *record.Record) error {
			err := w.goOn(i+1, r)
			w.arena.AllowDrafts(false, unchecked.Promise{})
			return err
		}})
	}
}

// link is a step, and the way to the rest of the chain.
type link struct {
	*transform.Instance
	next transform.Next
}

// goOn takes a record through the rest of the chain, once so many steps are done.
func (w *worker) goOn(done int, r *record.Record) (err error) {
	for ; ; done++ {
		if w.hooks != nil || w.ruling.key != nil {
			if err := w.see(done, r); err != nil {
				return w.blame(StageProduce, "", "", err)
			}
		}
		if done == len(w.steps) {
			return w.emit(r)
		}
		step := &w.steps[done]
		if step.OnlyEdits() {
			err = step.Edit(&w.arena, r, unchecked.Promise{})
		} else if err = step.Apply(&w.arena, r, step.next); err == nil {
			return nil
		}
		if err != nil {
			return w.blame(StageTransform, step.Name, step.Class, err)
		}
	}
}

func (w *worker) see(done int, r *record.Record) (err error) {
	if w.ruling.key != nil {
		w.arena.AllowDrafts(false, unchecked.Promise{})
		err = w.ruling.key.see(done, r)
	}
	for _, hook := range w.hooks {
		if hook.See == nil || err != nil {
			continue
		}
		if !hook.Glances {
			w.arena.AllowDrafts(false, unchecked.Promise{})
		}
		err = hook.See(&w.in, done, &w.arena, r)
	}
	return err
}

// process adds what becomes of w.in to out, which borrows nothing from it. A bad
// record adds no result, and the error is one that the config does not tolerate.
func (w *worker) process(ctx context.Context, out *part) (Outcome, error) {
	w.begin(ctx, out)
	o := Outcome{First: len(out.Messages)}
	err := w.run()
	if err != nil {
		out.Messages = out.Messages[:o.First]
	}
	for _, hook := range w.hooks {
		if hook.Tell != nil {
			out.Story = hook.Tell(out.Story, &w.in, out.Messages[o.First:], w.blamed)
		}
	}
	switch {
	case err != nil:
		o.Err, err = w.blamed, w.settle(err)
	case w.made.records == 0:
		out.Filtered++
	default:
		out.Out += w.made.records
		out.LookupMisses += w.made.misses
	}
	if o.End = len(out.Messages); len(w.in.Value) > largeInput {
		w.arena, w.record = record.Arena{Resolver: w.arena.Resolver}, record.Record{}
	}
	return o, err
}

func (w *worker) begin(ctx context.Context, out *part) {
	w.arena.Reset()
	w.ctx, w.out, w.blamed = ctx, out, nil
	w.made.records, w.made.bytes, w.made.misses = 0, 0, 0
}

func (w *worker) run() (err error) {
	in, r := &w.in, &w.record
	if err = w.obey(); in.Unreadable != nil {
		err = in.Unreadable
	}
	if err != nil {
		return w.blame(StageRead, "", "", err)
	}
	*r = record.Record{}
	r.Meta, r.Budget = in.Meta, record.NewBudget(len(in.Key)+len(in.Value))
	if w.readsKey || !w.keepsKeyFormat() {
		if r.Key, err = w.decode(&w.key, in.KeyDecoder, in.Key); err != nil {
			return err
		}
	} else if in.Key != nil {
		r.Key = record.Bytes(in.Key)
	}
	w.keyRead = r.Key
	if r.Value, err = w.decode(&w.value, in.ValueDecoder, in.Value); err != nil {
		return err
	}
	w.arena.StartDraft(r.Value, unchecked.Promise{})
	return w.goOn(0, r)
}

// obey readies the worker for the input's [Rule].
func (w *worker) obey() (err error) {
	var rule Rule
	if w.in.Origin != nil {
		rule = w.in.Origin.Rule
	}
	if rule != w.ruling.Rule {
		w.ruling, err = w.newRuling(rule)
	}
	if w.ruling.keyEncoder != nil {
		w.in.KeyEncoder = w.ruling.keyEncoder
	}
	if w.ruling.valueEncoder != nil {
		w.in.ValueEncoder = w.ruling.valueEncoder
	}
	return err
}

// keepsKeyFormat reports whether an untouched key can go out byte for byte.
func (w *worker) keepsKeyFormat() bool {
	return w.in.Key == nil || w.key.Reader == w.key.Writer && w.in.KeyDecoder == nil && w.in.KeyEncoder == nil
}

func (w *worker) decode(c *sideCodecs, decoder codec.Decoder, data []byte) (record.Value, error) {
	own := decoder == nil
	if own {
		decoder = c.decoder
	}
	v, err := decoder.Decode(w.ctx, &w.arena, &w.record.Meta, data)
	switch {
	case err == nil:
		if len(data) == 0 {
			c.empty = v
		}
		return v, nil
	case own:
		return v, w.blame(converterStage(c.side), c.Reader.Property, c.Reader.Class, err)
	default:
		return v, w.blame(StageRead, "", "", err)
	}
}

func (w *worker) emit(r *record.Record) (err error) {
	if w.made.records++; w.made.records > MaxFanOutRecords || w.made.bytes > MaxFanOutBytes {
		return w.blame(StageProduce, "", "", errFanOut)
	}
	m := &w.message
	m.Meta = r.Meta
	if m.Topic, err = w.topicFor(r.Topic); err != nil {
		return w.blame(StageProduce, "", "", err)
	}
	m.TopicFromContent = m.TopicFromContent && w.last.followsRouters
	if r.Key.Same(w.keyRead) && w.keepsKeyFormat() {
		m.Key = w.out.arena.CloneBytes(w.in.Key)
	} else if m.Key, err = w.encode(&w.key, w.in.KeyEncoder, r.Key, w.in.Key); err != nil {
		return err
	}
	if m.Value, err = w.encode(&w.value, w.in.ValueEncoder, r.Value, w.in.Value); err != nil {
		return err
	}
	if m.Value != nil {
		w.out.seen.add(sightings{1, r.Hidden})
	} else if r.NoTombstone {
		return w.blame(converterStage(record.ValueSide), w.value.Writer.Property, w.value.Writer.Class, errTombstone)
	}
	size := w.out.add(m)
	if w.made.bytes += size; r.LookupMissed {
		w.made.misses++
	}
	if !w.toKafka() {
		return nil
	}
	if err := w.options.Refuses(m, size); err != nil {
		return w.blame(StageProduce, "", "", err)
	}
	return nil
}

func (w *worker) encode(c *sideCodecs, encoder codec.Encoder, v record.Value, original []byte) ([]byte, error) {
	if encoder == nil {
		// Whatever the converters, a tombstone stays one, and so does an empty message that was read as null.
		if v.IsNull() && (original == nil || len(original) == 0 && c.empty.IsNull()) {
			return w.out.arena.CloneBytes(original), nil
		}
		encoder = c.encoder
	}
	data, err := encoder.Encode(w.ctx, w.out.arena.Buffer(), &w.message.Meta, v)
	data = w.out.arena.Keep(data)
	if err != nil {
		return nil, w.blame(converterStage(c.side), c.Writer.Property, c.Writer.Class, err)
	}
	return data, nil
}
