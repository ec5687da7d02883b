package cli

import (
	"context"
	"errors"

	"github.com/sluice/sluice/adapters/files"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/localrun/dryrun"
)

type transformCommand struct {
	configFlags
	File    string `arg:"" optional:"" help:"A CSV, JSON, text, Avro or Parquet file, read as the S3 function would read it; - is such a file on standard input."`
	Records bool `help:"Read and print whole records, one JSON object a line, and not just values."`
}

func (*transformCommand) Help() string {
	return `Standard input is one Kafka value a line. Avro is printed as plain JSON, and nothing is registered or sent.

  sluice transform -p pipeline.properties visits.csv
  echo '{"ip_address":"8.8.8.8"}' | sluice transform -p pipeline.properties
  echo '{"topic":"t","key":"k","value":"{\"a\":1}"}' | sluice transform --records -p pipeline.properties`
}

func (c *transformCommand) Run(ctx context.Context, a *app) error {
	if len(c.Pipeline) == 0 {
		return misuse{errors.New("name the pipeline with -p FILE")}
	}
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
	printer := dryrun.NewPrinter(p, a.stdout, a.stderr)
	printer.Records = c.Records
	if c.File != "" {
		return a.readRows(c.File, input, func(rows *files.Reader) error { return dryrun.File(ctx, p, rows, printer) })
	}
	return dryrun.Stream(ctx, p, a.stdin, printer)
}
