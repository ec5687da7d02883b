package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/sluice/sluice/adapters/files"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/localrun/internal/show"
)

type transformCommand struct {
	configFlags
	File    string `arg:"" optional:"" help:"A CSV, JSON, log, Excel, Avro or Parquet file, read as the S3 function would read it; - is such a file on standard input."`
	Records bool   `help:"Read and print whole records, one JSON object a line, and not just values."`
	Explain bool   `xor:"explain" help:"Show each record after each step, with what changed marked."`
	Expect  string `xor:"explain" placeholder:"FILE" help:"Compare the output with FILE. Print only the difference, and fail if there is any."`
}

func (*transformCommand) Help() string {
	return `Standard input is one Kafka value a line.
Avro and Protobuf are printed as plain JSON, and nothing is registered or sent.

  sluice transform -p pipeline.properties visits.csv
  sluice transform -p pipeline.properties visits.csv --explain
  sluice transform -p pipeline.properties visits.csv --expect visits.expected
  echo '{"ip":"8.8.8.8","email":"a@b.c","status":200}' | sluice transform -p pipeline.properties
  sluice read -c prod visits --format records | sluice transform --records -p pipeline.properties`
}

func (c *transformCommand) Run(ctx context.Context, a *app) error {
	if len(c.Pipeline) == 0 {
		return misuse{errors.New("name the pipeline with -p FILE")}
	}
	if c.Expect == "" {
		return c.print(ctx, a, a.stdout)
	}
	expectation, err := show.Expect(c.Expect)
	if err != nil {
		return misuse{fmt.Errorf("%w; to make the file, run without --expect and save the output", err)}
	}
	if err := c.print(ctx, a, expectation); err != nil {
		return err
	}
	return expectation.Compare(a.stdout)
}

func (c *transformCommand) print(ctx context.Context, a *app, out io.Writer) error {
	printer := show.Printer{Format: show.Values{Terminal: isTerminal(out)}, Out: out, Problems: a.stderr}
	if c.Records {
		printer.Format, printer.Letters = show.Records{}, true
	}
	return a.withSample(ctx, c.configFlags, c.File, c.Records, func(p *pipeline.Pipeline, sample *files.Feed) error {
		if printer.ReadAs(p); c.Explain {
			show.Explain(p)
		}
		return p.Run(ctx, pipeline.Job{From: sample, To: printer.Deliver, Whole: cmp.Or(c.File, "standard input")})
	})
}
