package job

import (
	"context"
	"time"

	"github.com/sluice/sluice/adapters/files"
	"github.com/sluice/sluice/adapters/kafka"
	"github.com/sluice/sluice/core/await"
	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/codec/jsoncodec"
	"github.com/sluice/sluice/core/codec/plain"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/localrun/internal/show"
)

// Write is one run of sluice write.
type Write struct {
	Topic string
	pipeline.Rule
	// Records says that each row is a whole record.
	Records bool
	// Interval, if positive, is the time from one message to the next.
	Interval time.Duration
	Producer *kafka.Producer
	// Report is told of progress, and of the bad rows tolerated since it was last called.
	Report func(rejected []*pipeline.RecordError)

	// Done is what Kafka has acknowledged, and Bytes how much of the file's text that came from.
	Done  pipeline.Counts
	Bytes int64

	due time.Time // of the next message, at an interval
}

// Run writes the rows. When ctx ends it stops reading, and waits for Kafka's answer on what it has read.
func (j *Write) Run(ctx context.Context, p *pipeline.Pipeline, rows *files.Reader) error {
	if j.WriteAs == "" && !j.Records && !p.Value.Named() && rows.Layout().Format == files.FormatLines {
		j.WriteAs = pipeline.WriteText
	}
	feed := rows.Feed(j.Topic)
	feed.Input.Origin.Rule = j.Rule
	if j.Records {
		feed.NewAdapter = func() func(*files.Row, *pipeline.Input) error { return j.recordAdapter(p) }
	}
	job := pipeline.Job{From: feed, To: j.send, Whole: "the input", Gather: pipeline.MaxBatchBytes}
	if j.WriteAs == pipeline.WriteJoined {
		job.Lanes = 1 // the first row to have a field decides its place
	}
	if j.Interval > 0 {
		feed.RowByRow, job.Lanes, job.To = true, 1, j.pace
	}
	return p.Run(ctx, job)
}

// recordAdapter reads whole records. One that stays in its topic stays in its partition too.
func (j *Write) recordAdapter(p *pipeline.Pipeline) func(*files.Row, *pipeline.Input) error {
	var parser show.RecordParser
	var origin pipeline.Origin
	key, keyLayout := asPrinted(p, p.Key)
	value, layout := asPrinted(p, p.Value)
	origin.Way, origin.KeyLayout, origin.Layout = pipeline.FromFile, keyLayout, layout
	return func(row *files.Row, in *pipeline.Input) error {
		in.Value, in.Origin, in.KeyDecoder, in.ValueDecoder = nil, &origin, key, value
		if err := parser.Parse(row.Data, &in.Message); err != nil {
			return err
		}
		if in.Topic != j.Topic {
			in.Partition = record.None
		}
		in.Topic, in.Offset, in.Pinned = j.Topic, record.None, in.Partition != record.None
		if len(p.Steps) == 0 && !p.Value.Named() {
			in.ValueDecoder, in.ValueEncoder = plain.Bytes{}, plain.Bytes{}
		}
		return nil
	}
}

// asPrinted returns what reads a key or value as sluice read prints it, and its layout if that is JSON.
func asPrinted(p *pipeline.Pipeline, c pipeline.Converters) (_ codec.Decoder, layout string) {
	own := c.Writer.New()
	if _, isFramed := own.(codec.Printer); isFramed || c == p.Value && !c.Named() {
		return new(jsoncodec.Schemaless), pipeline.JSONLayout
	}
	return own, ""
}

// send goes on after an interrupt, so that the count at the end is exact.
func (j *Write) send(ctx context.Context, batch *pipeline.Batch) error {
	if err := j.Producer.Deliver(context.WithoutCancel(ctx), batch); err != nil {
		return err
	}
	j.Done.Add(batch.Counts)
	j.Bytes = files.Reached(batch).Offset
	j.Report(batch.Rejected)
	return nil
}

// pace sends a row once each of its messages has had its interval.
func (j *Write) pace(ctx context.Context, batch *pipeline.Batch) error {
	for range batch.Messages {
		if !await.Time(ctx, time.Until(j.due)) {
			return context.Cause(ctx)
		}
		// It keeps to the beat, but never hurries to make up for a pause in the input.
		if j.due = j.due.Add(j.Interval); time.Until(j.due) < j.Interval/2 {
			j.due = time.Now().Add(j.Interval)
		}
	}
	return j.send(ctx, batch)
}
