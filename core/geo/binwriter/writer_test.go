package binwriter_test

import (
	"net/netip"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/core/geo"
	"github.com/sluice/sluice/core/geo/binwriter"
)

// What the writer writes is read back, by sluice and by the vendor's library, in package geo's tests.

func TestWriterRefusesWhatTheFormatCannotHold(t *testing.T) {
	for _, c := range []struct {
		firsts string
		texts  geo.Texts
		want   string
	}{
		{"1.0.0.0", geo.Texts{}, "out of order"},
		{"0.0.0.0 2.0.0.0 1.0.0.0", geo.Texts{}, "out of order"},
		{"0.0.0.0", geo.Texts{geo.CountryCode: "USA"}, "two letters"},
		{"0.0.0.0", geo.Texts{geo.City: strings.Repeat("x", 256)}, "the city of the range at 0.0.0.0"},
		{"::", geo.Texts{}, "at least one IPv4 range"},
	} {
		w := binwriter.New(geo.Header{Type: 3})
		var err error
		for first := range strings.FieldsSeq(c.firsts) {
			err = w.Add(netip.MustParseAddr(first), &geo.Row{Text: c.texts})
		}
		if err == nil {
			err = w.WriteFile(filepath.Join(t.TempDir(), "db.bin"))
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.firsts, err, c.want)
		}
	}
}
