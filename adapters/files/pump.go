package files

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/sluice/sluice/core/ordered"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
)

// Feeder takes a reader's rows through one worker.
type Feeder struct {
	Worker *pipeline.Worker
	// Input is what every row's input has in common. Set its topic, headers, key or encoders as needed.
	Input pipeline.Input
	// RowHeader, if set, names a header that is added with the row's number.
	RowHeader string
	// Adapt, if set, finishes each row's input. Its error ends the file, whatever the pipeline tolerates.
	Adapt func(*Row, *pipeline.Input) error

	reader  *Reader
	in      pipeline.Input
	headers []record.Header
	digits  [20]byte
}

// NewFeeder returns a feeder whose records start with the pipeline's topic.
func (r *Reader) NewFeeder(w *pipeline.Worker) *Feeder {
	f, layout := &Feeder{Worker: w, reader: r}, r.Layout()
	f.Input.Meta, f.Input.ValueDecoder = record.NewMeta(w.Topic), layout.NewDecoder()
	if w.DeadLetterTopic != "" {
		f.Input.ErrorHeaders = []record.Header{layout.Header()}
	}
	return f
}

// Feed is [pipeline.Worker.Process] for a row.
func (f *Feeder) Feed(ctx context.Context, row *Row, out *pipeline.Batch) error {
	in := &f.in
	*in = f.Input
	in.Value, in.Place = row.Data, f.reader.Place(row)
	if f.RowHeader != "" {
		number := record.Header{Key: f.RowHeader, Value: strconv.AppendInt(f.digits[:0], row.End.Rows, 10)}
		f.headers = append(append(f.headers[:0], in.Headers...), number)
		in.Headers = f.headers
	}
	if row.Err == nil {
		if f.Adapt != nil {
			if err := f.Adapt(row, in); err != nil {
				return fmt.Errorf("%s: %w", in.Place, err)
			}
		}
		return f.Worker.Process(ctx, in, out)
	}
	if long, ok := errors.AsType[*TooLongError](row.Err); ok {
		in.Value = []byte{}
		in.ErrorHeaders = append(slices.Clip(in.ErrorHeaders), record.Header{Key: pipeline.HeaderOmitted, Value: strconv.AppendInt(nil, long.Size, 10)})
	}
	return f.Worker.Reject(ctx, in, row.Err, out)
}

// Sink is where [Reader.Pump] sends its results.
type Sink struct {
	// Lanes is how many workers run. Zero is as many as the cores are worth.
	Lanes int
	// Prepare, if set, adjusts each lane's feeder before it starts.
	Prepare func(*Feeder)
	// Deliver is given each batch, one at a time and in the file's order, with the
	// position reached. The batch is reused after; to keep it, swap it for another.
	Deliver func(batch *pipeline.Batch, reached Position) error
}

// Pump runs the remaining rows through p. The rows before a bad one are
// delivered before its error is returned. Deliver is not called once Pump has returned.
func (r *Reader) Pump(ctx context.Context, p *pipeline.Pipeline, sink Sink) error {
	if sink.Lanes == 0 {
		sink.Lanes = ordered.Width()
	}
	shared := &pump{ctx: ctx, reader: r, pipeline: p, sink: sink, ended: make(chan error, 2)}
	lanes := make([]*lane, sink.Lanes)
	for i := range lanes {
		lanes[i] = &lane{pump: shared}
	}
	if !r.stream {
		return ordered.Run(lanes)
	}
	// Nothing can interrupt a read from a terminal, so a lane may be left behind in one.
	go func() { shared.ended <- ordered.Run(lanes) }()
	select {
	case err := <-shared.ended:
		return err
	case <-ctx.Done():
		shared.delivering.Lock()
		defer shared.delivering.Unlock()
		return context.Cause(ctx)
	}
}

type pump struct {
	ctx        context.Context
	reader     *Reader
	pipeline   *pipeline.Pipeline
	sink       Sink
	delivering sync.Mutex
	ended      chan error
}

// lane implements [ordered.Lane].
type lane struct {
	*pump
	feeder *Feeder
	chunk  Chunk
	batch  pipeline.Batch
	done   int // rows of the chunk that have been fed
	err    error
}

func (l *lane) Fill() (more bool, err error) {
	if err = l.reader.Read(&l.chunk); l.feeder == nil && len(l.chunk.Rows) > 0 {
		if l.feeder = l.reader.NewFeeder(l.pipeline.NewWorker()); l.sink.Prepare != nil {
			l.sink.Prepare(l.feeder)
		}
	}
	if IsEnd(err) {
		return false, nil
	}
	return true, err
}

func (l *lane) Work() {
	l.done = 0
	l.fillBatch()
}

func (l *lane) fillBatch() {
	for l.batch.Reset(); l.done < len(l.chunk.Rows) && !l.batch.Full(); l.done++ {
		if l.err = l.feeder.Feed(l.ctx, &l.chunk.Rows[l.done], &l.batch); l.err != nil {
			return
		}
	}
}

// Drain finishes a chunk whose results are too large for one batch.
func (l *lane) Drain() error {
	for {
		if err := l.deliver(); err != nil || l.done == len(l.chunk.Rows) {
			return err
		}
		l.fillBatch()
	}
}

func (l *lane) deliver() error {
	l.delivering.Lock()
	defer l.delivering.Unlock()
	err := context.Cause(l.ctx)
	if err == nil && l.done > 0 {
		err = l.sink.Deliver(&l.batch, l.chunk.Rows[l.done-1].End)
	}
	if err == nil {
		err = l.err
	}
	if err != nil {
		l.ended <- err
	}
	return err
}
