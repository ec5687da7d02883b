package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/sluice/sluice/adapters/kafka"
	"github.com/sluice/sluice/adapters/redrive"
	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/localrun/internal/show"
)

// Read is one run of sluice read.
type Read struct {
	// Limit is the most messages to read.
	Limit int
	// First, if set, is the offset that was asked for. It is said if that one is not there.
	First *int64
	// For, if positive, is how long to read.
	For time.Duration
	// Stall, if positive, is how long it may take to get the next message, before that is a failure.
	Stall time.Duration
	// Raw leaves framed data as it is.
	Raw     bool
	Printer show.Printer
	// Count is how many messages have been read.
	Count int

	setup    *wiring.Setup
	pipeline *pipeline.Pipeline // may be nil
	opener   *redrive.Opener
	reader   *kafka.Reader
	deadline time.Time
}

var errTimeUp = errors.New("the time to read is up")

// Prepare readies the job to print through the config's pipeline, or without it.
func (j *Read) Prepare(ctx context.Context, setup *wiring.Setup, withPipeline bool) (err error) {
	j.setup = setup
	j.Printer.Key, j.Printer.Value = j.framePrinter(record.KeySide), j.framePrinter(record.ValueSide)
	if !withPipeline {
		return setup.Config.Err()
	}
	if j.pipeline, err = setup.DryPipeline(ctx, pipeline.TopicToTopic); err != nil {
		return err
	}
	j.Printer.ReadAs(j.pipeline)
	j.opener, err = redrive.NewOpener(setup, j.pipeline)
	return err
}

func (j *Read) framePrinter(side record.Side) codec.Printer {
	if j.Raw {
		return nil
	}
	return j.setup.FramePrinter(side)
}

// Run prints messages until the reader, the limit or the time ends. None of those is an error.
func (j *Read) Run(ctx context.Context, reader *kafka.Reader) (err error) {
	j.reader, j.deadline = reader, time.Now().Add(j.For)
	if j.pipeline != nil {
		from := &pipeline.Messages{Read: j.next,
			NewAdapter: func() func(*pipeline.Input) error { return j.adapter(ctx) }}
		return j.pipeline.Run(ctx, pipeline.Job{From: from, To: j.Printer.Deliver, Whole: "the topic"})
	}
	for messages := []record.Message(nil); err == nil; {
		messages, err = j.next(ctx, messages[:0])
		if err := j.Printer.Print(ctx, messages); err != nil {
			return err
		}
	}
	switch {
	case !errors.Is(err, io.EOF):
		return err
	case j.Printer.Undecoded > 0:
		return fmt.Errorf("%d of %d messages look framed but could not be decoded, "+
			"and were printed as they are; --raw does not try", j.Printer.Undecoded, j.Count)
	}
	return nil
}

func (j *Read) next(ctx context.Context, dst []record.Message) ([]record.Message, error) {
	if j.Count == j.Limit || j.For > 0 && time.Now().After(j.deadline) {
		return dst, io.EOF
	}
	var cancel context.CancelFunc
	if j.For > 0 {
		ctx, cancel = context.WithDeadlineCause(ctx, j.deadline, errTimeUp)
		defer cancel()
	}
	if j.Stall > 0 {
		stalled := fmt.Errorf("timed out: the brokers sent nothing for %v, though there is more to read", j.Stall)
		ctx, cancel = context.WithTimeoutCause(ctx, j.Stall, stalled)
		defer cancel()
	}
	dst, err := j.reader.Next(ctx, dst)
	dst = dst[:min(len(dst), j.Limit-j.Count)]
	if j.First != nil && (len(dst) > 0 && dst[0].Offset != *j.First || len(dst) == 0 && errors.Is(err, io.EOF)) {
		show.Tell(j.Printer.Problems, fmt.Sprintf("there is no committed message at offset %d", *j.First))
	}
	j.First = nil
	if j.Count += len(dst); errors.Is(err, errTimeUp) {
		err = io.EOF
	}
	return dst, err
}

// adapter takes a dead letter as a replay would. Where the pipeline names no
// converter, it also turns framed values into the JSON that the default one reads.
func (j *Read) adapter(ctx context.Context) func(*pipeline.Input) error {
	open := j.opener.NewAdapter(ctx)
	var printer codec.Printer
	if !j.pipeline.Value.Reader.Named {
		printer = j.framePrinter(record.ValueSide)
	}
	var arena record.Arena
	return func(in *pipeline.Input) error {
		if _, isLetter := in.Header(pipeline.HeaderTopic); isLetter {
			if err := open(in); err != nil || in.Unreadable != nil || in.ValueDecoder != nil {
				return err
			}
		}
		arena.Reset()
		in.Unreadable = show.Decode(ctx, printer, &arena, &in.Meta, &in.Value)
		return nil
	}
}
