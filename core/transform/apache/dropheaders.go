package apache

import (
	"slices"

	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
)

var dropHeadersDefinition = transform.Define[dropHeaders](transform.About{
	Class:      classPrefix + "DropHeaders",
	Summary:    "Removes every header that has one of the given names.",
	IgnoresKey: true,
	Examples: []transform.Example{{
		Title:    "Drop a header that is there twice",
		Settings: "headers=token",
		In:       transform.Sample{Value: `1`, Headers: []string{"token=a", "trace=a1", "token=b"}},
		Out:      []transform.Sample{{Value: `1`, Headers: []string{"trace=a1"}}},
	}},
})

type dropHeaders struct {
	Names []string `config:"headers" required:"" doc:"The names, in their exact letter case."`
}

func (t *dropHeaders) Prepare(*transform.Setup) { slices.Sort(t.Names) }

func (t *dropHeaders) Apply(a *record.Arena, r *record.Record, next transform.Next) error {
	kept := a.Headers(len(r.Headers))
	for _, h := range r.Headers {
		if _, drop := slices.BinarySearch(t.Names, h.Key); !drop {
			kept = append(kept, h)
		}
	}
	r.Headers = kept
	return next(r)
}
