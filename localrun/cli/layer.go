package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/sluice/sluice/core/geo"
	"github.com/sluice/sluice/layers"
)

type layerCommand struct {
	Source   string   `arg:"" name:"zip-or-bin" help:"The IP2Location download, zipped or not."`
	Output   string   `short:"o" default:"layer.zip" placeholder:"FILE" help:"The layer to write (default: ${default}). A name that ends in .bin gets the bare database, for S3."`
	Fields   []string `placeholder:"NAME" help:"Keep only these fields, and the country."`
	IPv4Only bool     `name:"ipv4-only" help:"Drop the IPv6 ranges."`
}

func (*layerCommand) Help() string {
	return `The function finds the database at ` + layers.DatabasePath + `. Lambda allows a function and its layers 250 MB together; --fields and --ipv4-only make a large edition fit. The result is checked against its source with ip2location-go, and the same input gives the same bytes.

Examples:

	sluice layer IP2LOCATION-LITE-DB11.BIN.ZIP -o layer.zip
	sluice layer DB25-IPV6.BIN -o layer.zip --fields city,latitude,longitude --ipv4-only`
}

func (c *layerCommand) Run(ctx context.Context, a *app) error {
	fields, err := geo.ParseFields(c.Fields)
	if err != nil {
		return misuse{fmt.Errorf("--fields: %w", err)}
	}
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	report, err := layers.Build(ctx, c.Source, c.Output, layers.Options{Fields: fields, IPv4Only: c.IPv4Only})
	switch {
	case errors.Is(err, context.Canceled):
		return errors.New("interrupted; nothing was written")
	case errors.As(err, new(layers.InputError)):
		return misuse{err}
	case err != nil:
		return err
	}
	c.print(a.stdout, report)
	return nil
}

func (c *layerCommand) print(out io.Writer, r layers.Report) {
	fmt.Fprintf(out, "Source:   %s\n", r.Source)
	if r.Result != r.Source {
		fmt.Fprintf(out, "Slimmed:  %s\n", r.Result)
	}
	fmt.Fprintf(out, "Fields:   %s\n", r.Result.Fields)
	fmt.Fprintf(out, "Checked:  every range, and %d addresses with ip2location-go\n", r.Checked)
	if r.ZipSize == 0 {
		fmt.Fprintf(out, "Wrote:    %s, the bare database\n", c.Output)
		return
	}
	fmt.Fprintf(out, "Wrote:    %s, %s zipped; the database lands at %s\n", c.Output, r.ZipSize, layers.DatabasePath)
	fmt.Fprintf(out, "Headroom: %s of Lambda's %s are left for the function and other layers\n", r.Headroom(), layers.Quota)
}
