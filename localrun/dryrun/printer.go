package dryrun

import (
	"context"
	"io"

	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/localrun/console"
	"github.com/sluice/sluice/localrun/recordjson"
)

// Printer prints a pipeline's results, one a line. It is not safe for concurrent use.
type Printer struct {
	// Records has it print whole records, dead letters among them, and not just values.
	Records bool

	results, problems io.Writer
	pipeline          *pipeline.Pipeline
	key, value        codec.Printer // nil where the bytes are text already
	text              []byte
	arena             record.Arena
}

// NewPrinter returns a printer for p's batches. Tolerated bad records are reported to problems.
func NewPrinter(p *pipeline.Pipeline, results, problems io.Writer) *Printer {
	printer := &Printer{results: results, problems: problems, pipeline: p}
	printer.key, _ = p.Key.Writer.New().(codec.Printer)
	printer.value, _ = p.Value.Writer.New().(codec.Printer)
	return printer
}

// Print prints a batch, with one write. If the pipeline is narrated, it prints the story instead.
func (p *Printer) Print(ctx context.Context, batch *pipeline.Batch) error {
	for _, bad := range batch.Rejected {
		console.Tell(p.problems, console.SetAside(bad))
	}
	if p.pipeline.NewNarrator != nil {
		_, err := p.results.Write(batch.Story)
		return err
	}
	p.text = p.text[:0]
	for i := range batch.Messages {
		if err := p.add(ctx, &batch.Messages[i]); err != nil {
			return err
		}
	}
	_, err := p.results.Write(p.text)
	return err
}

// add prints m, whose bytes it may replace by readable ones.
func (p *Printer) add(ctx context.Context, m *record.Message) (err error) {
	if p.pipeline.IsDeadLetter(m) {
		if p.Records {
			p.text = append(recordjson.Append(p.text, m), '\n')
		}
		return nil
	}
	p.arena.Reset()
	if m.Value, err = p.readable(ctx, p.value, &m.Meta, m.Value); err != nil {
		return err
	}
	switch {
	case p.Records:
		if m.Key, err = p.readable(ctx, p.key, &m.Meta, m.Key); err != nil {
			return err
		}
		p.text = recordjson.Append(p.text, m)
	case m.Value == nil:
		p.text = append(p.text, "null"...)
	default:
		p.text = append(p.text, m.Value...)
	}
	p.text = append(p.text, '\n')
	return nil
}

func (p *Printer) readable(ctx context.Context, printer codec.Printer, meta *record.Meta, data []byte) ([]byte, error) {
	if printer == nil || len(data) == 0 {
		return data, nil
	}
	text, err := printer.Print(ctx, p.arena.Buffer(), meta, data)
	return p.arena.Keep(text), err
}
