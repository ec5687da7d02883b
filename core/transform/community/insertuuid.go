package community

import (
	"github.com/sluice/sluice/core/internal/randomid"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
)

var insertUUIDDefinition = transform.DefineEditor[insertUUID](transform.About{
	Class:       "com.github.cjmatta.kafka.connect.smt.InsertUuid",
	Summary:     "Adds a field that holds a random UUID.",
	Notes:       "A record that is delivered again gets another, so the field cannot tell duplicates apart.",
	Differences: []string{"A tombstone passes. The original fails."},
	Examples: []transform.Example{{
		Title:    "It needs an object",
		Settings: "uuid.field.name=id",
		In:       transform.Sample{Value: `"text"`},
		Error:    "needs an object",
	}},
})

type insertUUID struct {
	Field string `config:"uuid.field.name" default:"uuid" doc:"The name of the field."`

	adder transform.Rebuilder
}

func (t *insertUUID) Edit(a *record.Arena, _ *record.Record, v record.Value) (record.Value, error) {
	id := transform.Required(record.String(randomid.New(a)))
	return t.adder.Add(a, v, record.Field{Name: t.Field, Value: id})
}
