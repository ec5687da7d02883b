package geo

import "strconv"

// Unknown is the text of a field that the database has no value for.
const Unknown = "-"

// Texts holds a text for each field, indexed by [Field]. The coordinates' places are not used.
type Texts [NumFields]string

// A Row is what a database says about one range of addresses.
type Row struct {
	Text                Texts
	Latitude, Longitude float32
}

// HasCountry reports whether the range is anywhere at all. Private and reserved ranges are not.
func (r *Row) HasCountry() bool { return r.Text[CountryCode] != Unknown }

// Number returns the latitude, the longitude or the elevation, or false if it is unknown. Files
// put a range with no country at 0, 0, which is a real place in the Gulf of Guinea.
func (r *Row) Number(f Field) (float32, bool) {
	switch f {
	case Latitude:
		return r.Latitude, r.HasCountry()
	case Longitude:
		return r.Longitude, r.HasCountry()
	}
	if r.Text[f] == Unknown || r.Text[f] == "" {
		return 0, false // Spares the allocation of ParseFloat's error.
	}
	n, err := strconv.ParseFloat(r.Text[f], 32)
	return float32(n), err == nil
}
