// Package topicwrite writes a file's rows to a topic.
package topicwrite

import (
	"context"
	"slices"
	"time"

	"github.com/sluice/sluice/adapters/files"
	"github.com/sluice/sluice/adapters/kafka"
	"github.com/sluice/sluice/core/await"
	"github.com/sluice/sluice/core/codec/jsoncodec"
	"github.com/sluice/sluice/core/field"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
)

// The formats of a message's value.
const (
	// FormatAuto is the pipeline's converter if it names one, and else JSON, but for lines of text.
	FormatAuto   = "auto"
	FormatJSON   = "json"
	FormatString = "string"
)

// queued is how many batches may wait while Kafka has the ones before. They then
// go together, so that a far-away cluster costs few round trips.
const queued = 8

// Job is one run of sluice write.
type Job struct {
	// Pipeline is a [pipeline.Source], to which Run adds the steps for Key.
	Pipeline  *pipeline.Pipeline
	Producer  *kafka.Producer
	Topic     string
	Format    string
	Separator string
	// Key, unless it is zero, is the field that becomes each message's key.
	Key field.Path
	// Interval, if positive, is the time from one message to the next.
	Interval time.Duration
	// Report is told of progress, and of the bad rows tolerated since it was last called.
	Report func(done Progress, rejected []*pipeline.RecordError)
}

// Progress is what Kafka has acknowledged.
type Progress struct {
	Messages, DeadLetters, Skipped int
	// Bytes is how much of the file's text they came from.
	Bytes int64
}

// piece is a batch on its way to Kafka.
type piece struct {
	pipeline.Batch
	reached int64
}

// Run writes the rows, and returns how far it got. When ctx ends it stops
// reading, and waits for Kafka's answer on what it has read.
func (j *Job) Run(ctx context.Context, rows *files.Reader) (Progress, error) {
	if !j.Key.IsZero() {
		j.Pipeline.Steps = slices.Concat(
			[]*transform.Step{transform.NewStep("--key", keyFrom{path: j.Key})},
			j.Pipeline.Steps,
			[]*transform.Step{transform.NewStep("--key", keyFrom{path: j.Key, last: true})})
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s := &sender{Job: j, full: make(chan *piece, queued), spare: make(chan *piece, 2*queued+2)}
	sent := make(chan error, 1)
	go func() {
		err := s.run(ctx)
		stop(err)
		sent <- err
	}()
	sink := files.Sink{Prepare: func(f *files.Feeder) { j.prepare(f, rows.Layout()) }}
	sink.Deliver = func(batch *pipeline.Batch, reached files.Position) error { return s.enqueue(ctx, batch, reached) }
	if j.Format == FormatString {
		sink.Lanes = 1 // the first row to have a field decides its place
	}
	err := rows.Pump(ctx, j.Pipeline, sink)
	close(s.full)
	if sendErr := <-sent; sendErr != nil {
		err = sendErr
	}
	return s.done, err
}

func (j *Job) prepare(f *files.Feeder, layout files.Layout) {
	if f.Input.Topic = j.Topic; !j.Key.IsZero() && !j.Pipeline.Key.Writer.Named && !j.Pipeline.Key.Reader.Named {
		f.Input.KeyEncoder = text{}
	}
	switch named := j.Pipeline.Value.Writer.Named || j.Pipeline.Value.Reader.Named; {
	case j.Format == FormatJSON:
		f.Input.ValueEncoder = new(jsoncodec.Schemaless)
	case j.Format == FormatString:
		f.Input.ValueEncoder = &joiner{separator: j.Separator, places: map[string]int{}}
	case !named && layout.Format == files.FormatLines:
		f.Input.ValueEncoder = text{}
	}
}

// sender hands batches to Kafka, in order, while the next ones are being made.
type sender struct {
	*Job
	full, spare chan *piece
	done        Progress
	due         time.Time // of the next message, at an interval
}

func (s *sender) enqueue(ctx context.Context, batch *pipeline.Batch, reached files.Position) error {
	var p *piece
	select {
	case p = <-s.spare:
	default:
		p = new(piece)
	}
	p.Batch, *batch, p.reached = *batch, p.Batch, reached.Offset
	select {
	case s.full <- p:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *sender) run(ctx context.Context) error {
	var pieces []*piece
	var messages []record.Message
	for first := range s.full {
		for pieces = append(pieces[:0], first); len(pieces) <= queued && len(s.full) > 0 && s.Interval <= 0; {
			pieces = append(pieces, <-s.full)
		}
		messages = messages[:0]
		for _, p := range pieces {
			messages = append(messages, p.Messages...)
		}
		reached, send := pieces[len(pieces)-1].reached, s.send
		if s.Interval > 0 {
			send = s.pace
		}
		if err := send(ctx, messages, reached); err != nil {
			return err
		}
		for _, p := range pieces {
			s.done.Skipped += p.Skipped
			s.Report(s.done, p.Rejected)
			s.spare <- p
		}
	}
	return nil
}

// send goes on after an interrupt, so that the count at the end is exact.
func (s *sender) send(ctx context.Context, messages []record.Message, reached int64) error {
	if err := s.Producer.Send(context.WithoutCancel(ctx), messages); err != nil {
		return err
	}
	for i := range messages {
		if s.Pipeline.IsDeadLetter(&messages[i]) {
			s.done.DeadLetters++
		} else {
			s.done.Messages++
		}
	}
	s.done.Bytes = reached
	return nil
}

func (s *sender) pace(ctx context.Context, messages []record.Message, reached int64) error {
	from := s.done.Bytes
	for i := range messages {
		if !await.Time(ctx, time.Until(s.due)) {
			return context.Cause(ctx)
		}
		// It keeps to the beat, but never hurries to make up for a pause in the input.
		if s.due = s.due.Add(s.Interval); time.Until(s.due) < s.Interval/2 {
			s.due = time.Now().Add(s.Interval)
		}
		if err := s.send(ctx, messages[i:i+1], from+(reached-from)*int64(i+1)/int64(len(messages))); err != nil {
			return err
		}
		s.Report(s.done, nil)
	}
	return nil
}
