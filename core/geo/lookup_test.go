package geo_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/core/geo"
	"github.com/sluice/sluice/core/geo/binwriter"
	"github.com/sluice/sluice/core/geo/reference"
	"github.com/sluice/sluice/core/geo/synthetic"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, path string) *geo.DB {
	t.Helper()
	db, err := geo.Open(path)
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func synthesize(t testing.TB, kind geo.Type, size int) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "db.bin")
	check(t, synthetic.WriteFile(path, kind, size))
	return path
}

// writeOneRow writes a database that says row of every IPv4 address.
func writeOneRow(t testing.TB, header geo.Header, row geo.Row) string {
	t.Helper()
	path, w := filepath.Join(t.TempDir(), "db.bin"), binwriter.New(header)
	w.NoIndex = true
	check(t, w.Add(netip.IPv4Unspecified(), &row))
	check(t, w.WriteFile(path))
	return path
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func write(t testing.TB, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "db.bin")
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

var someAddress = netip.MustParseAddr("200.1.2.3")

// addresses draws the ends of db's ranges, any address at all, and IPv4 wrapped in IPv6.
func addresses(t *testing.T, db *geo.DB) *rapid.Generator[netip.Addr] {
	var ends []netip.Addr
	check(t, db.NewReader(0).Walk(true, func(r geo.Range) error {
		ends = append(ends, r.First, r.Last)
		return nil
	}))
	// rapid prefers small numbers, and so would hardly leave the first ranges.
	random := func(t *rapid.T) *rand.Rand { return rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)) }
	under := func(prefix string) *rapid.Generator[netip.Addr] {
		p := netip.MustParsePrefix(prefix)
		return rapid.Custom(func(t *rapid.T) netip.Addr {
			b, r := p.Addr().AsSlice(), random(t)
			for i := p.Bits() / 8; i < len(b); i++ {
				b[i] = byte(r.Uint32())
			}
			addr, _ := netip.AddrFromSlice(b)
			return addr
		})
	}
	return rapid.OneOf(
		rapid.Custom(func(t *rapid.T) netip.Addr { return ends[random(t).IntN(len(ends))] }),
		rapid.SampledFrom([]netip.Addr{
			ends[0], ends[len(ends)-1], netip.MustParseAddr("255.255.255.255"), netip.IPv6Unspecified(),
		}),
		under("0.0.0.0/0"), under("::/0"), under("2a04::/16"),
		under("::ffff:0:0/96"), under("2002::/16"), under("2001::/32"),
	)
}

func compareWithVendor(t *testing.T, path string, perCheck int) {
	db := open(t, path)
	vendor, err := reference.Open(path)
	check(t, err)
	defer vendor.Close()
	reader, batches := db.NewReader(geo.AllFields), rapid.SliceOfN(addresses(t, db), perCheck, perCheck)
	rapid.Check(t, func(t *rapid.T) {
		for _, addr := range batches.Draw(t, "addresses") {
			row, err := reader.Lookup(addr)
			if errors.Is(err, geo.ErrNoIPv6) {
				answer, _ := vendor.Get_country_short(addr.String())
				if answer.Country_short != "IPv6 address missing in IPv4 BIN." {
					t.Fatalf("%s: %v, but the vendor finds %q", addr, err, answer.Country_short)
				}
				continue
			}
			if err == nil {
				err = vendor.Check(addr, db.Fields(), row)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestEveryTypeAgreesWithTheVendor(t *testing.T) {
	columns := []int{2, 3, 4, 5, 6, 7, 6, 8, 7, 9, 8, 10, 8, 11, 10, 13, 10, 15, 11, 18, 11, 19, 12, 20, 22, 28}
	for i, want := range columns {
		kind := geo.Type(i + 1)
		t.Run(kind.String(), func(t *testing.T) {
			if got := kind.Fields().Len(); got != want {
				t.Fatalf("has %d columns, want %d", got, want)
			}
			compareWithVendor(t, synthesize(t, kind, 20_000), 2)
		})
	}
}

func TestRememberedCountriesAreThoseOfTheFile(t *testing.T) {
	db := open(t, synthesize(t, 3, 2<<20))
	remembering, searching, hits := db.NewReader(geo.Country), db.NewReader(geo.AllFields), 0
	compare := func(addr netip.Addr) {
		got, err := remembering.Lookup(addr)
		want, wantErr := searching.Lookup(addr)
		if check(t, errors.Join(err, wantErr)); !got.Equal(want, geo.Country) {
			t.Fatalf("%s is in %q, want %q", addr, got.Text[geo.CountryName], want.Text[geo.CountryName])
		}
		if got.Serial != 0 {
			hits++
		}
	}
	// A block that is wrongly taken for one range shows at the ends of the others in it.
	for range 2 {
		check(t, db.NewReader(0).Walk(true, func(r geo.Range) error {
			compare(r.First)
			compare(r.Last)
			return nil
		}))
		for block := range 1 << 16 {
			compare(netip.AddrFrom4([4]byte{byte(block >> 8), byte(block), 128, 1}))
		}
	}
	if hits < 1000 {
		t.Errorf("only %d answers were remembered", hits)
	}
}

func TestReadersShareTheCountriesThatTheyFind(t *testing.T) {
	db := open(t, synthesize(t, 5, 100_000))
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			remembering, searching := db.NewReader(geo.Country), db.NewReader(geo.Country|geo.Coordinates)
			for block := range 1 << 14 {
				addr := netip.AddrFrom4([4]byte{byte(block >> 8), byte(block), 0, 1})
				got, err := remembering.Lookup(addr)
				want, _ := searching.Lookup(addr)
				if err != nil || !got.Equal(want, geo.Country) {
					t.Errorf("%s gives %v, %v; want %v", addr, got, err, want)
					return
				}
			}
		})
	}
	readers.Wait()
}

func TestDB26From2024LacksTheLastThreeFields(t *testing.T) {
	row := geo.UnknownRow()
	row.Text[geo.AS] = "Example AS"
	path := writeOneRow(t, geo.Header{Type: 26, Columns: 25}, row)
	got, want := open(t, path).Fields(), geo.AllFields&^(1<<geo.ASDomain|1<<geo.ASUsageType|1<<geo.ASCIDR)
	if got != want {
		t.Errorf("fields are %s, want %s", got, want)
	}
	compareWithVendor(t, path, 1)
}

func TestTextsAreWholeAndValidUTF8(t *testing.T) {
	longest := strings.Repeat("x", geo.MaxTextSize)
	// The region's last byte and the city's first would together be valid.
	stored := geo.Texts{
		geo.CountryCode: "FR", geo.CountryName: "", geo.Region: "Rh\xc3", geo.City: "\xb4ne", geo.ISP: longest,
	}
	want := geo.Texts{geo.CountryCode: "FR", geo.Region: "Rh\uFFFD", geo.City: "\uFFFDne", geo.ISP: longest}
	db := open(t, writeOneRow(t, geo.Header{Type: 4}, geo.Row{Text: stored}))
	row, err := db.NewReader(geo.AllFields).Lookup(someAddress)
	check(t, err)
	if row.Text != want {
		t.Errorf("got %q, want %q", row.Text, want)
	}
}

func TestUnknownNumbers(t *testing.T) {
	row := geo.UnknownRow()
	for f := range geo.Coordinates.All() {
		if n, known := row.Number(f); known {
			t.Errorf("with no country, the %s is %v; want none", f, n)
		}
	}
	for text, want := range map[string]float32{"-28": -28, geo.Unknown: 0, "": 0, "NaN": 0, "Inf": 0} {
		row.Text[geo.Elevation] = text
		if got, _ := row.Number(geo.Elevation); got != want {
			t.Errorf("elevation %q is %v, want %v", text, got, want)
		}
	}
}

func TestAddressesBelowTheFirstRowHaveNoCountry(t *testing.T) {
	data := read(t, writeOneRow(t, geo.Header{Type: 1}, geo.Row{Text: geo.Texts{geo.CountryCode: "FR"}}))
	data[geo.HeaderSize+3] = 1 // The row now starts at 1.0.0.0.
	reader := open(t, write(t, data)).NewReader(geo.AllFields)
	var walked []string
	check(t, reader.Walk(true, func(r geo.Range) error {
		code := strings.Clone(r.Row.Text[geo.CountryCode])
		row, err := reader.Lookup(r.Last)
		check(t, err)
		walked = append(walked, fmt.Sprint(r.First, r.Last, " ", code, row.Text[geo.CountryCode]))
		return nil
	}))
	if got, want := strings.Join(walked, "; "), "0.0.0.0 0.255.255.255 --; 1.0.0.0 255.255.255.255 FRFR"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLookupDoesNotAllocate(t *testing.T) {
	reader := open(t, synthesize(t, 26, 20_000)).NewReader(geo.AllFields)
	for _, addr := range []netip.Addr{someAddress, netip.MustParseAddr("2a04::1"), netip.MustParseAddr("240.0.0.1")} {
		allocations := testing.AllocsPerRun(10, func() {
			row, err := reader.Lookup(addr)
			check(t, err)
			row.Number(geo.Elevation)
		})
		if allocations > 0 {
			t.Errorf("looking %s up allocates %v times", addr, allocations)
		}
	}
}
