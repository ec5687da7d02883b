package geo

import (
	"math"
	"strconv"
)

// Unknown is the text of a field that a [DB] has no value for. Within a range that it knows, an
// [MMDB] has an empty text or NaN for that.
const Unknown = "-"

// Texts holds a text for each field, indexed by [Field]. The coordinates' places are not used.
type Texts [NumFields]string

// A Row is what a database says about one range of addresses.
type Row struct {
	Text                Texts
	Latitude, Longitude float32
	// Serial, unless it is zero, numbers a row that its database keeps, and that is never overwritten.
	Serial uint8
}

// UnknownRow returns a row that knows nothing.
func UnknownRow() Row {
	var row Row
	for f := range row.Text {
		row.Text[f] = Unknown
	}
	return row
}

// Equal reports whether two rows say the same in the given fields.
func (r *Row) Equal(other *Row, fields Fields) bool {
	for f := range (fields &^ Coordinates).All() {
		if r.Text[f] != other.Text[f] {
			return false
		}
	}
	return (!fields.Has(Latitude) || r.Latitude == other.Latitude) &&
		(!fields.Has(Longitude) || r.Longitude == other.Longitude)
}

// Found reports whether the database knows the range at all. It knows no private or reserved one.
func (r *Row) Found() bool { return r.Text[CountryCode] != Unknown }

// Number returns the latitude, the longitude or the elevation. A range with no country has no
// coordinates: files put it at 0, 0, which is a real place in the Gulf of Guinea.
func (r *Row) Number(f Field) (n float32, known bool) {
	switch f {
	case Latitude:
		return r.Latitude, r.Found() && isFinite(float64(r.Latitude))
	case Longitude:
		return r.Longitude, r.Found() && isFinite(float64(r.Longitude))
	default:
		return elevation(r.Text[f]), true
	}
}

// elevation reads an elevation. Files spell an unknown one "0" or "-", and the vendor's libraries
// give zero for both.
func elevation(text string) float32 {
	if text == Unknown {
		return 0 // Spares the allocation of ParseFloat's error.
	}
	n, err := strconv.ParseFloat(text, 32)
	if err != nil || !isFinite(n) {
		return 0
	}
	return float32(n)
}

func isFinite(n float64) bool { return math.Abs(n) <= math.MaxFloat64 }
