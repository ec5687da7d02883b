package dryrun

import (
	"cmp"
	"context"

	"github.com/sluice/sluice/adapters/files"
	"github.com/sluice/sluice/core/pipeline"
)

// File runs a file's rows through p, which is a [pipeline.Source], as the S3 function would.
func File(ctx context.Context, p *pipeline.Pipeline, rows *files.Reader, printer *Printer) error {
	return rows.Pump(ctx, p, files.Sink{
		Prepare: func(f *files.Feeder) { f.Input.Topic = cmp.Or(p.Topic, "input") },
		Deliver: func(batch *pipeline.Batch, _ files.Position) error { return printer.Print(ctx, batch) },
	})
}
