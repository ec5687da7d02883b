// Package synthetic makes up databases of any type and size, for tests and benchmarks.
//
// They are shaped like the vendor's: a country holds for a run of ranges, a place decides the
// fields that describe it, and a provider the rest. IPv4 ranges cover 1.0.0.0 to 223.255.255.255
// and IPv6 ranges 2a00::/12; other addresses have no country.
package synthetic

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strconv"

	"github.com/sluice/sluice/core/geo"
	"github.com/sluice/sluice/core/geo/binwriter"
)

const (
	countries = 26 * 9
	// The mean number of ranges for which a country, and a place, stay the same.
	countryRun, placeRun = 25, 2
	// rangesPerPlace sets how many places and providers there are.
	rangesPerPlace = 80

	ofRegion geo.Fields = 1<<geo.Region | 1<<geo.TimeZone | 1<<geo.IDDCode | 1<<geo.AreaCode |
		1<<geo.WeatherStationCode | 1<<geo.WeatherStationName
	ofProvider geo.Fields = 1<<geo.ISP | 1<<geo.Domain | 1<<geo.ASN | 1<<geo.AS | 1<<geo.ASDomain | 1<<geo.ASCIDR
	// Codes have few distinct values, and also go with the provider.
	codes geo.Fields = 1<<geo.NetSpeed | 1<<geo.MCC | 1<<geo.MNC | 1<<geo.MobileBrand | 1<<geo.UsageType |
		1<<geo.AddressType | 1<<geo.Category | 1<<geo.ASUsageType
)

// WriteFile writes a database of type t whose rows take about size bytes, half for each address
// family. The same arguments give the same file.
func WriteFile(path string, t geo.Type, size int) error {
	columnBytes := 4 * (t.Fields().Len() - 1)
	ipv4, ipv6 := size/2/(4+columnBytes)+1, size/2/(16+columnBytes)+1
	g := newGenerator(t, (ipv4+ipv6)/rangesPerPlace/countries+20)
	err := g.addFamily(netip.IPv4Unspecified(), 1<<24, 224<<24, ipv4, func(n uint64) netip.Addr {
		var b [4]byte
		binary.BigEndian.PutUint32(b[:], uint32(n))
		return netip.AddrFrom4(b)
	})
	if err != nil {
		return err
	}
	err = g.addFamily(netip.IPv6Unspecified(), 0x2a00<<48, 0x2a10<<48, ipv6, func(n uint64) netip.Addr {
		var b [16]byte
		binary.BigEndian.PutUint64(b[:], n)
		return netip.AddrFrom16(b)
	})
	if err != nil {
		return err
	}
	return g.writer.WriteFile(path)
}

type generator struct {
	writer *binwriter.Writer
	random *rand.Rand
	fields geo.Fields
	// entries has, for each country, rows from which places and providers are drawn.
	entries [countries][]geo.Row
}

func newGenerator(t geo.Type, perCountry int) *generator {
	g := &generator{
		writer: binwriter.New(geo.Header{Type: t, Year: 27, Month: 1, Day: 1, Note: geo.Note{MadeUp: true}}),
		random: rand.New(rand.NewPCG(uint64(t), 0)),
		fields: t.Fields(),
	}
	for country := range g.entries {
		for n := range perCountry {
			g.entries[country] = append(g.entries[country], g.newEntry(country, country*perCountry+n))
		}
	}
	return g
}

func (g *generator) newEntry(country, n int) geo.Row {
	row := geo.Row{Latitude: g.random.Float32()*180 - 90, Longitude: g.random.Float32()*360 - 180}
	for f := range g.fields.All() {
		switch {
		case codes.Has(f):
			row.Text[f] = fmt.Sprintf("%d.%d", f, n%10)
		case ofRegion.Has(f):
			row.Text[f] = fmt.Sprintf("%s %d.%d", f, country, n%15)
		default:
			row.Text[f] = fmt.Sprintf("%s %d", f, n)
		}
	}
	row.Text[geo.CountryCode] = string([]byte{byte('A' + country/26), byte('A' + country%26)})
	row.Text[geo.CountryName] = "Made-up country " + strconv.Itoa(country)
	row.Text[geo.Elevation] = strconv.Itoa(n % 3000)
	return row
}

// addFamily spreads count ranges between two numbers, which address turns into addresses.
func (g *generator) addFamily(lowest netip.Addr, from, to uint64, count int, address func(uint64) netip.Addr) error {
	nowhere := geo.UnknownRow()
	if err := g.writer.Add(lowest, &nowhere); err != nil {
		return err
	}
	step := (to - from) / uint64(count)
	var country []geo.Row
	var row geo.Row
	for i := range uint64(count) {
		// Something that the type has must change, or the writer would merge the range away.
		moved := i == 0 || g.fields == geo.Country || g.random.IntN(countryRun) == 0
		if moved {
			country = g.entries[g.random.IntN(countries)]
		}
		if moved || g.fields&ofProvider == 0 || g.random.IntN(placeRun) == 0 {
			row = country[g.random.IntN(len(country))]
		}
		provider := &country[g.random.IntN(len(country))]
		for f := range (g.fields & (ofProvider | codes)).All() {
			row.Text[f] = provider.Text[f]
		}
		if err := g.writer.Add(address(from+i*step+g.random.Uint64N(step)), &row); err != nil {
			return err
		}
	}
	return g.writer.Add(address(to), &nowhere)
}
