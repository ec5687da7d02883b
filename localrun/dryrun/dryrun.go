// Package dryrun runs records through a pipeline with no broker, and prints the results.
package dryrun

import (
	"cmp"
	"context"

	"github.com/sluice/sluice/adapters/files"
	"github.com/sluice/sluice/core/codec/jsoncodec"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/localrun/recordjson"
)

// maxLineBytes bounds a line of standard input.
const maxLineBytes = 64 << 20

// File runs a file's rows through p, which is a [pipeline.Source], as the S3 function would.
func File(ctx context.Context, p *pipeline.Pipeline, rows *files.Reader, printer *Printer) error {
	return pump(ctx, p, rows, printer, func(*files.Feeder) {})
}

// Stream reads one Kafka value from each line of in, or one whole record if the printer prints those.
func Stream(ctx context.Context, p *pipeline.Pipeline, in files.Source, printer *Printer) error {
	isJSON := printer.Records || p.Value.Reader.Class == jsoncodec.Converter.Class
	lines, err := files.Open(in, files.Settings{Format: files.FormatLines, MaxRowBytes: maxLineBytes, KeepEmptyLines: !isJSON}, nil)
	if err != nil {
		return err
	}
	return pump(ctx, p, lines, printer, func(f *files.Feeder) {
		f.Input.Partition, f.Input.ValueDecoder, f.Input.ErrorHeaders = 0, nil, nil
		var parser recordjson.Parser
		f.Adapt = func(row *files.Row, in *pipeline.Input) error {
			if in.Offset = row.End.Rows - 1; !printer.Records {
				return nil
			}
			in.Value = nil
			return parser.Parse(row.Data, &in.Message)
		}
	})
}

func pump(ctx context.Context, p *pipeline.Pipeline, rows *files.Reader, printer *Printer, prepare func(*files.Feeder)) error {
	return rows.Pump(ctx, p, files.Sink{
		Prepare: func(f *files.Feeder) {
			f.Input.Topic = cmp.Or(p.Topic, cmp.Or(p.Topics...), "input")
			prepare(f)
		},
		Deliver: func(batch *pipeline.Batch, _ files.Position) error { return printer.Print(ctx, batch) },
	})
}
