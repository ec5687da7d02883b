package confluent

import (
	"errors"

	"github.com/sluice/sluice/core/cache"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
)

var dropDefinition = transform.DefineEditor[drop](transform.About{
	Class:     classPrefix + "Drop",
	Summary:   "Sets the key or the value to null.",
	EditsNull: true,
	Examples: []transform.Example{{
		Title: "Remove the key",
		Side:  record.KeySide,
		In:    transform.Sample{Key: `7`, Value: `{"qty":3}`},
		Out:   []transform.Sample{{Value: `{"qty":3}`}},
	}, {
		Title:    "Keep the schema",
		Settings: "schema.behavior=force_optional",
		In:       transform.Sample{Value: `{"schema":{"type":"int32","optional":false},"payload":7}`},
		Out:      []transform.Sample{{Value: `{"schema":{"type":"int32","optional":true},"payload":null}`}},
	}, {
		Title:    "Refuse to put a null where the schema allows none",
		Settings: "schema.behavior=validate",
		In:       transform.Sample{Value: `{"schema":{"type":"int32","optional":false},"payload":7}`},
		Error:    "not optional",
	}},
})

type drop struct {
	Behavior string `config:"schema.behavior" default:"nullify" enum:"nullify,retain,validate,force_optional" doc:"What becomes of the schema: it is removed, kept, kept if it is optional (else the record fails), or made optional."`

	optional cache.Cache[*record.Schema, *record.Schema]
}

func (t *drop) Edit(_ *record.Arena, _ *record.Record, v record.Value) (record.Value, error) {
	switch schema := v.Schema(); {
	case schema == nil || t.Behavior == "nullify":
		return record.Value{}, nil
	case schema.Optional || t.Behavior == "retain":
		return record.Null(schema), nil
	case t.Behavior == "validate":
		return v, errors.New("the schema is not optional; set schema.behavior to nullify or force_optional")
	default:
		return record.Null(t.optional.Memo(schema, (*record.Schema).AsOptional)), nil
	}
}
