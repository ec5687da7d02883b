package layers

import (
	"cmp"
	"context"

	"github.com/sluice/sluice/core/geo"
	"github.com/sluice/sluice/core/geo/binwriter"
)

// slim writes to path what options keep of source, and opens it.
//
// The result has the smallest of the vendor's types that holds the fields, so that any of its
// libraries can read it. That type's other columns are blank, which lets more ranges merge.
func slim(ctx context.Context, source *geo.DB, path string, options Options) (file, error) {
	fields := cmp.Or(options.Fields, source.Fields()) | geo.Country
	from, smallest := source.Header(), geo.SmallestType(fields)
	writer := binwriter.New(geo.Header{
		Type: smallest, Year: from.Year, Month: from.Month, Day: from.Day, Edition: from.Edition,
		Note: geo.Note{MadeUp: from.Note.MadeUp, Blank: smallest.Fields() &^ fields},
	})
	writer.NoIndex = from.IPv4Index == 0 // Gaining one could make the file larger.
	err := source.NewReader(fields).Walk(!options.IPv4Only, func(r geo.Range) error {
		return cmp.Or(ctx.Err(), writer.Add(r.First, r.Row))
	})
	if err != nil {
		return file{}, err
	}
	if err := writer.WriteFile(path); err != nil {
		return file{}, err
	}
	return openFile(path)
}
