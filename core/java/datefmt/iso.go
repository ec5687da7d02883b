package datefmt

import (
	"errors"
	"strings"
	"time"
)

var errNotISO = errors.New("the text is not an ISO 8601 time, such as 2020-09-24 or 2020-09-24T20:45:00+02:00")

// zoneLayouts is by the length of the zone.
var zoneLayouts = map[int]string{1: "Z07", 3: "Z07", 5: "Z0700", 6: "Z07:00"}

// ParseISO returns the milliseconds since the epoch of an ISO 8601 date, which
// may go on with a time and a zone. Without a zone it is in UTC.
func ParseISO(text string) (int64, error) {
	const date = len(time.DateOnly)
	if len(text) < date {
		return 0, errNotISO
	}
	layout, zone := "2006-01-02T15:04:05", ""
	if strings.HasPrefix(text[date:], " ") {
		layout = time.DateTime
	}
	if at := strings.IndexAny(text[date:], "Z+-"); at >= 0 {
		zone = text[date+at:]
	}
	t, err := time.Parse(layout[:min(len(layout), len(text)-len(zone))]+zoneLayouts[len(zone)], text)
	if err != nil {
		return 0, errNotISO // the cause quotes the text
	}
	return t.UnixMilli(), nil
}
