package apache

import (
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
)

var recordIsTombstoneDefinition = transform.DefinePredicate[recordIsTombstone](transform.About{
	Class:      classPrefix + "predicates.RecordIsTombstone",
	Summary:    "Passes a record whose value is null.",
	IgnoresKey: true,
	Examples: []transform.Example{{
		Title: "A key with no value",
		In:    transform.Sample{Key: `7`},
		Out:   []transform.Sample{{Key: `7`}},
	}},
})

type recordIsTombstone struct{}

func (*recordIsTombstone) Test(r *record.Record) (bool, error) { return r.Value.IsNull(), nil }
