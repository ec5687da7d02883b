// Package reference checks sluice's answers against those of ip2location-go, the vendor's library.
package reference

import (
	"bytes"
	"fmt"
	"net/netip"
	"strings"

	"github.com/edsrzf/mmap-go"
	"github.com/ip2location/ip2location-go/v9"

	"github.com/sluice/sluice/core/geo"
)

// A DB is a database opened with the vendor's library.
type DB struct{ *ip2location.DB }

// Open opens the database at path, which [geo.Open] must have accepted. The library writes to
// global variables here, so no other DB may be in use meanwhile.
func Open(path string) (DB, error) {
	file, err := geo.MapFile(path)
	if err != nil {
		return DB{}, err
	}
	db, err := ip2location.OpenDBWithReader(mapped{bytes.NewReader(file), file})
	if err != nil {
		return DB{}, fmt.Errorf("ip2location-go cannot open %s: %w", path, err)
	}
	return DB{db}, nil
}

type mapped struct {
	*bytes.Reader
	file mmap.MMap
}

func (m mapped) Close() error { return m.file.Unmap() }

// Check returns an error unless the library's answer for addr is row, in each of fields.
func (db DB) Check(addr netip.Addr, fields geo.Fields, row *geo.Row) error {
	address := addr.String()
	for f := range fields.All() {
		if len(row.Text[f]) >= geo.MaxTextSize {
			continue // The library panics on the longest text.
		}
		answer, err := getters[f](db.DB, address)
		if err != nil {
			return fmt.Errorf("ip2location-go cannot look %s up: %w", addr, err)
		}
		if !agree(f, &answer, row) {
			return fmt.Errorf("ip2location-go finds another %s for %s", f, addr)
		}
	}
	return nil
}

func agree(f geo.Field, answer *ip2location.IP2Locationrecord, row *geo.Row) bool {
	switch f {
	case geo.Latitude:
		return answer.Latitude == row.Latitude
	case geo.Longitude:
		return answer.Longitude == row.Longitude
	case geo.Elevation:
		elevation, _ := row.Number(f)
		return answer.Elevation == elevation
	}
	return strings.ToValidUTF8(texts(answer)[f], "\uFFFD") == row.Text[f]
}

// getters asks for one field at a time, because Get_all panics on a DB26 from before 2025.
var getters = [geo.NumFields]func(*ip2location.DB, string) (ip2location.IP2Locationrecord, error){
	geo.CountryCode:        (*ip2location.DB).Get_country_short,
	geo.CountryName:        (*ip2location.DB).Get_country_long,
	geo.Region:             (*ip2location.DB).Get_region,
	geo.City:               (*ip2location.DB).Get_city,
	geo.Latitude:           (*ip2location.DB).Get_latitude,
	geo.Longitude:          (*ip2location.DB).Get_longitude,
	geo.ZipCode:            (*ip2location.DB).Get_zipcode,
	geo.TimeZone:           (*ip2location.DB).Get_timezone,
	geo.ISP:                (*ip2location.DB).Get_isp,
	geo.Domain:             (*ip2location.DB).Get_domain,
	geo.NetSpeed:           (*ip2location.DB).Get_netspeed,
	geo.IDDCode:            (*ip2location.DB).Get_iddcode,
	geo.AreaCode:           (*ip2location.DB).Get_areacode,
	geo.WeatherStationCode: (*ip2location.DB).Get_weatherstationcode,
	geo.WeatherStationName: (*ip2location.DB).Get_weatherstationname,
	geo.MCC:                (*ip2location.DB).Get_mcc,
	geo.MNC:                (*ip2location.DB).Get_mnc,
	geo.MobileBrand:        (*ip2location.DB).Get_mobilebrand,
	geo.Elevation:          (*ip2location.DB).Get_elevation,
	geo.UsageType:          (*ip2location.DB).Get_usagetype,
	geo.AddressType:        (*ip2location.DB).Get_addresstype,
	geo.Category:           (*ip2location.DB).Get_category,
	geo.District:           (*ip2location.DB).Get_district,
	geo.ASN:                (*ip2location.DB).Get_asn,
	geo.AS:                 (*ip2location.DB).Get_as,
	geo.ASDomain:           (*ip2location.DB).Get_asdomain,
	geo.ASUsageType:        (*ip2location.DB).Get_asusagetype,
	geo.ASCIDR:             (*ip2location.DB).Get_ascidr,
}

func texts(r *ip2location.IP2Locationrecord) *geo.Texts {
	return &geo.Texts{
		geo.CountryCode:        r.Country_short,
		geo.CountryName:        r.Country_long,
		geo.Region:             r.Region,
		geo.City:               r.City,
		geo.ZipCode:            r.Zipcode,
		geo.TimeZone:           r.Timezone,
		geo.ISP:                r.Isp,
		geo.Domain:             r.Domain,
		geo.NetSpeed:           r.Netspeed,
		geo.IDDCode:            r.Iddcode,
		geo.AreaCode:           r.Areacode,
		geo.WeatherStationCode: r.Weatherstationcode,
		geo.WeatherStationName: r.Weatherstationname,
		geo.MCC:                r.Mcc,
		geo.MNC:                r.Mnc,
		geo.MobileBrand:        r.Mobilebrand,
		geo.UsageType:          r.Usagetype,
		geo.AddressType:        r.Addresstype,
		geo.Category:           r.Category,
		geo.District:           r.District,
		geo.ASN:                r.Asn,
		geo.AS:                 r.As,
		geo.ASDomain:           r.Asdomain,
		geo.ASUsageType:        r.Asusagetype,
		geo.ASCIDR:             r.Ascidr,
	}
}
