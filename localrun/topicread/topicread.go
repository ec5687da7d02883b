// Package topicread prints a topic's messages.
package topicread

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/sluice/sluice/adapters/kafka"
	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/ordered"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/localrun/console"
)

// maxWarnings is how many messages that cannot be decoded are named one by one.
const maxWarnings = 10

// Job is one run of sluice read.
type Job struct {
	// Limit is the most messages to read.
	Limit int
	// For, if positive, is how long to read.
	For time.Duration
	// Stall, if positive, is how long it may take to get the next message, before that is a failure.
	Stall time.Duration
	// Pipeline, if set, is a dry [pipeline.TopicToTopic].
	Pipeline *pipeline.Pipeline
	// Avro returns a new printer of framed keys or values, or nil to leave them as they are.
	Avro     func(record.Side) codec.Printer
	Format   Format
	Out      io.Writer
	Problems io.Writer
}

// run is what a job's lanes share.
type run struct {
	*Job
	reader *kafka.Reader
	// reading ends when the time is up. What has been read is still decoded, under decoding.
	reading, decoding context.Context
	stop              context.CancelFunc
	read, undecoded   int
	text              []byte
}

// Run prints messages until the reader, the limit, the time or ctx ends, and
// returns how many it read. None of those ends is an error.
func (j *Job) Run(ctx context.Context, reader *kafka.Reader) (int, error) {
	r := &run{Job: j, reader: reader, decoding: context.WithoutCancel(ctx)}
	if j.For > 0 {
		r.reading, r.stop = context.WithTimeout(ctx, j.For)
	} else {
		r.reading, r.stop = context.WithCancel(ctx)
	}
	defer r.stop()
	lanes := make([]*lane, ordered.Width())
	for i := range lanes {
		lanes[i] = &lane{run: r, decoder: newDecoder(j)}
	}
	err := ordered.Run(lanes)
	if err == nil && r.undecoded > 0 {
		err = fmt.Errorf("%d of %d messages look like Avro but could not be decoded, and were printed as they are; --raw does not try", r.undecoded, r.read)
	}
	return r.read, err
}

// lane implements [ordered.Lane].
type lane struct {
	*run
	*decoder
	messages, results []record.Message
	err               error
}

func (l *lane) Fill() (more bool, err error) {
	if l.messages = l.messages[:0]; l.read == l.Limit || l.reading.Err() != nil {
		return false, nil
	}
	ctx := l.reading
	if l.Stall > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, l.Stall, fmt.Errorf("timed out: the brokers sent nothing for %v, though there is more to read", l.Stall))
		defer cancel()
	}
	l.messages, err = l.reader.Next(ctx, l.messages)
	l.messages = l.messages[:min(len(l.messages), l.Limit-l.read)]
	l.read += len(l.messages)
	if errors.Is(err, io.EOF) || l.reading.Err() != nil && errors.Is(err, context.Cause(l.reading)) {
		return false, nil
	}
	return true, err
}

func (l *lane) Work() { l.results, l.err = l.decode(l.decoding, l.messages) }

func (l *lane) Drain() error {
	for _, bad := range l.batch.Rejected {
		console.Tell(l.Problems, console.SetAside(bad))
	}
	for _, bad := range l.warnings {
		if l.undecoded++; l.undecoded <= maxWarnings {
			console.Tell(l.Problems, bad.Error())
		}
	}
	l.text = l.Format.Append(l.text[:0], l.results)
	_, err := l.Out.Write(l.text)
	if err = errors.Join(l.err, err); err != nil {
		l.stop()
	}
	return err
}
