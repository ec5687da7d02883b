package geo

import "strconv"

// A Type is one of the vendor's products, DB1 to DB26. It decides which columns a file has.
type Type uint8

// MaxType is the last type, and the only one with every field.
const MaxType Type = 26

// The groups of columns from which the vendor puts its types together.
const (
	place      = Country | 1<<Region | 1<<City
	located    = place | Coordinates
	postal     = located | 1<<ZipCode
	zoned      = postal | 1<<TimeZone
	provider   = 1<<ISP | 1<<Domain
	telephone  = 1<<IDDCode | 1<<AreaCode
	weather    = 1<<WeatherStationCode | 1<<WeatherStationName
	mobile     = 1<<MCC | 1<<MNC | 1<<MobileBrand
	asDetails  = 1<<ASDomain | 1<<ASUsageType | 1<<ASCIDR
	db20       = zoned | provider | 1<<NetSpeed | telephone | weather | mobile
	classified = 1<<AddressType | 1<<Category
)

var typeFields = [MaxType + 1]Fields{
	1:  Country,
	2:  Country | 1<<ISP,
	3:  place,
	4:  place | 1<<ISP,
	5:  located,
	6:  located | 1<<ISP,
	7:  place | provider,
	8:  located | provider,
	9:  postal,
	10: postal | provider,
	11: zoned,
	12: zoned | provider,
	13: located | 1<<TimeZone | 1<<NetSpeed,
	14: zoned | provider | 1<<NetSpeed,
	15: zoned | telephone,
	16: zoned | provider | 1<<NetSpeed | telephone,
	17: located | 1<<TimeZone | 1<<NetSpeed | weather,
	18: zoned | provider | 1<<NetSpeed | telephone | weather,
	19: located | provider | mobile,
	20: db20,
	21: zoned | telephone | 1<<Elevation,
	22: db20 | 1<<Elevation,
	23: located | provider | mobile | 1<<UsageType,
	24: db20 | 1<<Elevation | 1<<UsageType,
	25: db20 | 1<<Elevation | 1<<UsageType | classified,
	26: AllFields,
}

// SmallestType returns the type with the fewest columns that holds all of fields.
func SmallestType(fields Fields) Type {
	best := MaxType
	for t := Type(1); t < MaxType; t++ {
		if fields&^t.Fields() == 0 && t.Fields().Len() < best.Fields().Len() {
			best = t
		}
	}
	return best
}

// Fields returns the fields that a current file of this type has.
func (t Type) Fields() Fields { return typeFields[t] }

// String returns the vendor's name for the type, such as "DB11".
func (t Type) String() string { return "DB" + strconv.Itoa(int(t)) }
