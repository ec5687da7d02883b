package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/sluice/sluice/adapters/files"
	"github.com/sluice/sluice/core/field"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/localrun/console"
	"github.com/sluice/sluice/localrun/topicwrite"
)

type writeCommand struct {
	configFlags
	Topic     string        `arg:"" help:"The topic to write to, before any router in the pipeline."`
	File      string        `arg:"" optional:"" help:"A CSV, JSON, text, Avro or Parquet file. Without it, standard input."`
	Input     string        `enum:"auto,lines,json,csv,tsv,avro,parquet" default:"auto" help:"What the input holds, if its name and bytes do not tell: lines, json, csv, tsv, avro or parquet."`
	Format    string        `enum:"auto,json,string" default:"auto" help:"json has the column names as keys; string joins the values. The default is the pipeline's converter, or else json."`
	Separator *string       `placeholder:"';'" help:"What joins the values of a string. One that holds it is quoted, as in CSV."`
	Key       string        `placeholder:"FIELD" help:"The field that becomes each message's key."`
	Interval  time.Duration `placeholder:"1s" help:"Write one message each interval, and not all at once."`
}

func (*writeCommand) Help() string {
	return `Each row becomes a message, and lines of plain text are written as they are. It ends by saying how many Kafka acknowledged.

  sluice write -c prod visits visits.csv --key ip
  sluice write -c prod visits visits.csv --format string --separator '|' --interval 1s
  cat visits.jsonl | sluice write -c prod visits-located -p pipeline.properties`
}

func (c *writeCommand) Run(ctx context.Context, a *app) error {
	job, err := c.job()
	if err != nil {
		return misuse{err}
	}
	setup, err := c.load(ctx, a)
	if err != nil {
		return err
	}
	input := files.Bind(setup.Config)
	if c.Input != files.FormatAuto {
		input.Format = c.Input
	}
	if job.Pipeline, err = setup.Pipeline(ctx, pipeline.Source); err != nil {
		return err
	}
	job.Producer = setup.Cluster().NewProducer()
	defer job.Producer.Close()
	return a.readRows(c.File, input, func(rows *files.Reader) error {
		ctx, stop := untilInterrupted(ctx)
		defer stop()
		done, err := c.write(ctx, a, job, rows)
		if err == nil && done.Messages+done.DeadLetters == 0 {
			err = setup.Cluster().Probe(ctx) // an empty file must not hide a broken connection
		}
		fmt.Fprintln(a.stderr, writeSummary(done))
		return err
	})
}

func (c *writeCommand) job() (job *topicwrite.Job, err error) {
	job = &topicwrite.Job{Topic: c.Topic, Format: c.Format, Separator: ";", Interval: c.Interval}
	if c.Separator != nil {
		if job.Separator = strings.ReplaceAll(*c.Separator, `\t`, "\t"); job.Format == topicwrite.FormatAuto {
			job.Format = topicwrite.FormatString
		}
	}
	if c.Key != "" {
		job.Key, err = field.Parse(c.Key, field.V1)
	}
	switch {
	case job.Separator == "" || strings.Contains(job.Separator, `"`):
		return nil, errors.New("--separator cannot be empty, or hold a double quote")
	case c.Interval < 0:
		return nil, errors.New("--interval cannot be negative")
	}
	return job, cmp.Or(pipeline.CheckTopic(c.Topic), err)
}

func (c *writeCommand) write(ctx context.Context, a *app, job *topicwrite.Job, rows *files.Reader) (topicwrite.Progress, error) {
	size := files.SourceOf(a.stdin).Size
	if info, err := os.Stat(c.File); err == nil {
		size = info.Size()
	}
	bar := a.newProgress(size)
	defer bar.clear()
	job.Report = func(done topicwrite.Progress, rejected []*pipeline.RecordError) {
		for _, bad := range rejected {
			bar.clear()
			console.Tell(a.stderr, console.SetAside(bad))
		}
		if size > 0 {
			done.Bytes = min(done.Bytes, size-1) // a compressed file holds more text than its size
		}
		bar.update(done.Bytes, writeSummary(done))
	}
	return job.Run(ctx, rows)
}

func writeSummary(done topicwrite.Progress) string {
	summary := fmt.Sprintf("%d messages acknowledged", done.Messages)
	if done.Messages == 1 {
		summary = "1 message acknowledged"
	}
	if done.DeadLetters > 0 {
		summary += fmt.Sprintf(", and %d set aside as dead letters", done.DeadLetters)
	}
	if done.Skipped > 0 {
		summary += fmt.Sprintf(", and %d skipped", done.Skipped)
	}
	return summary
}
