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
	"github.com/sluice/sluice/localrun/internal/job"
	"github.com/sluice/sluice/localrun/internal/show"
)

type writeCommand struct {
	configFlags
	Topic     string        `arg:"" help:"The topic to write to, before any router in the pipeline."`
	File      string        `arg:"" optional:"" help:"A CSV, JSON, log, Excel, Avro or Parquet file. Without it, standard input."`
	Input     string        `default:"auto" help:"What the input holds, if its name and bytes do not tell: a value of input.format, such as lines, json or csv."`
	Format    string        `enum:"auto,json,string" default:"auto" help:"json has the column names as keys; string joins the values. The default is the pipeline's converter, or else json."`
	Separator *string       `placeholder:"';'" help:"What joins the values of a string. One that holds it is quoted, as in CSV."`
	Key       string        `placeholder:"FIELD" help:"The field that becomes each message's key."`
	Records   bool          `help:"Read whole records, one JSON object a line, as sluice read --format records prints them."`
	Interval  time.Duration `placeholder:"1s" help:"Write one message each interval, and not all at once."`
}

func (*writeCommand) Help() string {
	return `Each row becomes a message, and lines of plain text are written as they are.
It ends by saying how many Kafka acknowledged.

  sluice write -c prod visits visits.csv --key ip
  sluice write -c prod visits visits.csv --format string --separator '|' --interval 1s
  cat visits.jsonl | sluice write -c prod visits-located -p pipeline.properties`
}

func (c *writeCommand) Run(ctx context.Context, a *app) error {
	j, err := c.job()
	if err != nil {
		return misuse{err}
	}
	setup, err := c.loadStrictly(ctx, a)
	if err != nil {
		return err
	}
	input := files.Bind(setup.Config.Root(), setup.Plugins)
	if c.Records {
		input = job.LineSettings(true)
	} else if c.Input != files.FormatAuto {
		if err := input.SetFormat(c.Input); err != nil {
			return misuse{fmt.Errorf("--input %w", err)}
		}
	}
	p, err := setup.Pipeline(ctx, pipeline.Ingest)
	if err != nil {
		return err
	}
	defer p.Close()
	j.Producer = setup.Cluster().NewProducer()
	defer j.Producer.Close()
	return a.readRows(c.File, input, func(rows *files.Reader) error {
		ctx, stop := untilInterrupted(ctx)
		defer stop()
		bar := c.showProgress(a, j)
		err := j.Run(ctx, p, rows)
		if bar.clear(); err == nil && j.Done.Out+j.Done.DeadLettered == 0 {
			err = setup.Cluster().Probe(ctx) // an empty file must not hide a broken connection
		}
		fmt.Fprintln(a.stderr, writeSummary(j.Done))
		return err
	})
}

func (c *writeCommand) job() (*job.Write, error) {
	j := &job.Write{Topic: c.Topic, Interval: c.Interval, Records: c.Records, Rule: pipeline.Rule{KeyField: c.Key}}
	if c.Format == pipeline.WriteJSON {
		j.WriteAs = c.Format
	} else if c.Format == pipeline.WriteJoined || c.Separator != nil {
		j.WriteAs, j.Separator = pipeline.WriteJoined, ";"
	}
	if c.Separator != nil {
		j.Separator = strings.ReplaceAll(*c.Separator, `\t`, "\t")
	}
	switch {
	case c.Separator != nil && (j.Separator == "" || strings.Contains(j.Separator, `"`)):
		return nil, errors.New("--separator cannot be empty, or hold a double quote")
	case c.Records && (j.Rule != pipeline.Rule{} || c.Input != files.FormatAuto):
		return nil, errors.New("--records gives each key and value whole, so it takes no --key, --input or --format")
	case c.Interval < 0:
		return nil, errors.New("--interval cannot be negative")
	}
	_, err := field.Parse(c.Key, field.V1)
	return j, cmp.Or(pipeline.CheckTopic(c.Topic), err)
}

func (c *writeCommand) showProgress(a *app, j *job.Write) progress {
	size := files.SourceOf(a.stdin).Size
	if info, err := os.Stat(c.File); err == nil {
		size = info.Size()
	}
	bar := a.newProgress(size)
	j.Report = func(rejected []*pipeline.RecordError) {
		for _, bad := range rejected {
			bar.clear()
			show.Tell(a.stderr, bad.SetAside())
		}
		done := j.Bytes
		if size > 0 {
			done = min(done, size-1) // a compressed file holds more text than its size
		}
		bar.update(done, writeSummary(j.Done))
	}
	return bar
}

func writeSummary(done pipeline.Counts) string {
	summary := fmt.Sprintf("%d messages acknowledged", done.Out)
	if done.Out == 1 {
		summary = "1 message acknowledged"
	}
	if done.DeadLettered > 0 {
		summary += fmt.Sprintf(", and %d set aside as dead letters", done.DeadLettered)
	}
	if done.Skipped > 0 {
		summary += fmt.Sprintf(", and %d skipped", done.Skipped)
	}
	return summary
}
