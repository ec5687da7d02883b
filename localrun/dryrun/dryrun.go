// Package dryrun runs records through a pipeline with no broker, and prints the results.
package dryrun

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/localrun/recordjson"
)

// Stream reads one Kafka value, or one whole record, from each line of in.
func Stream(ctx context.Context, p *pipeline.Pipeline, in io.Reader, printer *Printer) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, 64<<20)
	w := p.NewWorker()
	var batch pipeline.Batch
	var parser recordjson.Parser
	for n := int64(0); lines.Scan(); n++ {
		input := pipeline.Input{Place: pipeline.Place{Unit: "line", Number: n + 1}}
		input.Meta = record.Meta{Topic: cmp.Or(p.Topic, "input"), Offset: n, Timestamp: record.None}
		if !printer.Records {
			input.Value = lines.Bytes()
		} else if err := parser.Parse(lines.Bytes(), &input.Message); err != nil {
			return fmt.Errorf("line %d: %w", n+1, err)
		}
		batch.Reset()
		if err := errors.Join(w.Process(ctx, &input, &batch), printer.Print(ctx, &batch)); err != nil {
			return err
		}
	}
	return lines.Err()
}
