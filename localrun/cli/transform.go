package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/sluice/sluice/adapters/files"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/localrun/dryrun"
	"github.com/sluice/sluice/localrun/explain"
)

type transformCommand struct {
	configFlags
	File    string `arg:"" optional:"" help:"A CSV, JSON, text, Avro or Parquet file, read as the S3 function would read it; - is such a file on standard input."`
	Records bool   `help:"Read and print whole records, one JSON object a line, and not just values."`
	Explain bool   `xor:"explain" help:"Show each record after each step, with what changed marked."`
	Expect  string `xor:"explain" placeholder:"FILE" help:"Compare the output with FILE. Print only the difference, and fail if there is any."`
}

func (*transformCommand) Help() string {
	return `Standard input is one Kafka value a line. Avro is printed as plain JSON, and nothing is registered or sent.

  sluice transform -p pipeline.properties visits.csv
  sluice transform -p pipeline.properties visits.csv --explain
  sluice transform -p pipeline.properties visits.csv --expect visits.expected
  echo '{"ip_address":"8.8.8.8"}' | sluice transform -p pipeline.properties
  echo '{"topic":"t","key":"k","value":"{\"a\":1}"}' | sluice transform --records -p pipeline.properties`
}

func (c *transformCommand) Run(ctx context.Context, a *app) error {
	if len(c.Pipeline) == 0 {
		return misuse{errors.New("name the pipeline with -p FILE")}
	}
	if c.Expect == "" {
		return c.print(ctx, a, a.stdout)
	}
	expectation, err := dryrun.Expect(c.Expect)
	if err != nil {
		return misuse{fmt.Errorf("%w; to make the file, run without --expect and save the output", err)}
	}
	if err := c.print(ctx, a, expectation); err != nil {
		return err
	}
	return expectation.Compare(a.stdout)
}

func (c *transformCommand) print(ctx context.Context, a *app, out io.Writer) error {
	setup, err := c.load(ctx, a)
	if err != nil {
		return err
	}
	route, input := pipeline.TopicToTopic, files.Settings{}
	if c.File != "" {
		route, input = pipeline.Source, files.Bind(setup.Config)
	}
	p, err := setup.DryPipeline(ctx, route)
	if err != nil {
		return err
	}
	if c.Explain {
		explain.Narrate(p)
	}
	printer := dryrun.NewPrinter(p, out, a.stderr)
	printer.Records = c.Records
	if c.File != "" {
		return a.readRows(c.File, input, func(rows *files.Reader) error { return dryrun.File(ctx, p, rows, printer) })
	}
	return dryrun.Stream(ctx, p, files.SourceOf(a.stdin), printer)
}
