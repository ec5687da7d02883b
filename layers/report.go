package layers

import (
	"fmt"

	"github.com/sluice/sluice/core/geo"
)

// A Size is a number of bytes.
type Size int64

// String spells the size in the units of Lambda's quotas, which are powers of two.
func (s Size) String() string {
	if s < 1<<20 {
		return fmt.Sprintf("%.1f KB", float64(s)/(1<<10))
	}
	return fmt.Sprintf("%.1f MB", float64(s)/(1<<20))
}

// A Database describes a BIN file.
type Database struct {
	Header geo.Header
	Fields geo.Fields
	Size   Size
}

// Ranges returns the number of IPv4 and IPv6 ranges.
func (d Database) Ranges() (ipv4, ipv6 int) {
	return int(d.Header.IPv4Rows) - 1, max(int(d.Header.IPv6Rows)-1, 0)
}

// String describes the database in a line.
func (d Database) String() string {
	ipv4, ipv6 := d.Ranges()
	text := fmt.Sprintf("%s, %s, %d IPv4 and %d IPv6 ranges", d.Header.Type, d.Size, ipv4, ipv6)
	if d.Header.Note.MadeUp {
		text += ", made-up data"
	}
	return text
}

// A Report says what [Build] did.
type Report struct {
	Source, Result Database
	// ZipSize is the size of the layer, or zero if the result was written bare.
	ZipSize Size
	// Checked counts the addresses that were compared with ip2location-go.
	Checked int
}

// Headroom returns what the result leaves of the [Quota].
func (r Report) Headroom() Size { return Quota - r.Result.Size }
