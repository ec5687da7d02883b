package apache

import (
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
)

var filterDefinition = transform.Define[filter](transform.About{
	Class:      classPrefix + "Filter",
	Summary:    "Drops every record that it is applied to. Its `predicate` says which those are.",
	IgnoresKey: true,
	Examples: []transform.Example{{
		Title: "Without a predicate, nothing is left",
		In:    transform.Sample{Value: `1`},
	}},
})

type filter struct{}

func (*filter) Apply(*record.Arena, *record.Record, transform.Next) error { return nil }
