// Package sample makes the small DB25 database that the demo and the starter pipeline use.
//
// Its data is made up, apart from the one row that IP2Location's Kafka tutorial prints for 8.8.8.8.
// The header marks it so, and so does every address that it does not know. Nothing falls back on
// it: a pipeline uses it only by naming a file that was written from here.
package sample

import (
	"net/netip"

	"github.com/sluice/sluice/core/geo"
	"github.com/sluice/sluice/core/geo/binwriter"
)

// FileName is what to call the sample database, so that nobody takes it for a real one.
const FileName = "SAMPLE-MADE-UP-DB25.BIN"

// WriteFile writes the sample database to path. It knows 8.8.8.0/24 and the ranges kept for
// documentation: 192.0.2.0/24 (London), 198.51.100.0/24 (São Paulo), 203.0.113.0/24 (Tokyo),
// 2001:db8::/48 (Berlin) and 2001:db8:1::/48 (Sydney).
func WriteFile(path string) error {
	w := binwriter.New(geo.Header{Type: 25, Year: 27, Month: 1, Day: 1, Note: geo.Note{MadeUp: true}})
	w.NoIndex = true
	for _, r := range ranges() {
		if err := w.Add(netip.MustParseAddr(r.first), &r.row); err != nil {
			return err
		}
	}
	return w.WriteFile(path)
}

type sampleRange struct {
	first string
	row   geo.Row
}

func ranges() []sampleRange {
	nowhere := row(0, 0, geo.Texts{geo.ISP: "Not in sluice's made-up sample database", geo.Elevation: "0"})
	return []sampleRange{
		{"0.0.0.0", nowhere},
		{"8.8.8.0", row(37.40599, -122.078514, geo.Texts{
			geo.CountryCode: "US", geo.CountryName: "United States of America", geo.Region: "California",
			geo.City: "Mountain View", geo.ZipCode: "94043", geo.TimeZone: "-07:00", geo.ISP: "Google LLC",
			geo.Domain: "google.com", geo.NetSpeed: "T1", geo.IDDCode: "1", geo.AreaCode: "650",
			geo.WeatherStationCode: "USCA0746", geo.WeatherStationName: "Mountain View", geo.Elevation: "32",
			geo.UsageType: "DCH", geo.AddressType: "A", geo.Category: "IAB19",
		})},
		{"8.8.9.0", nowhere},
		{"192.0.2.0", city("GB", "United Kingdom", "England", "London", "+00:00", 51.5, -0.13)},
		{"192.0.3.0", nowhere},
		{"198.51.100.0", city("BR", "Brazil", "São Paulo", "São Paulo", "-03:00", -23.55, -46.63)},
		{"198.51.101.0", nowhere},
		{"203.0.113.0", city("JP", "Japan", "Tokyo", "Tokyo", "+09:00", 35.69, 139.69)},
		{"203.0.114.0", nowhere},

		{"::", nowhere},
		{"2001:db8::", city("DE", "Germany", "Berlin", "Berlin", "+01:00", 52.52, 13.41)},
		{"2001:db8:1::", city("AU", "Australia", "New South Wales", "Sydney", "+10:00", -33.87, 151.21)},
		{"2001:db8:2::", nowhere},
	}
}

func city(code, country, region, name, zone string, latitude, longitude float32) geo.Row {
	return row(latitude, longitude, geo.Texts{
		geo.CountryCode: code, geo.CountryName: country, geo.Region: region, geo.City: name, geo.TimeZone: zone,
		geo.ISP: "Made-up Sample ISP", geo.Domain: "example.net", geo.NetSpeed: "DSL", geo.Elevation: "20",
		geo.UsageType: "ISP", geo.AddressType: "U",
	})
}

// row returns a row whose unset texts are unknown.
func row(latitude, longitude float32, texts geo.Texts) geo.Row {
	for f, text := range texts {
		if text == "" {
			texts[f] = geo.Unknown
		}
	}
	return geo.Row{Text: texts, Latitude: latitude, Longitude: longitude}
}
