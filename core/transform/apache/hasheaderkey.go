package apache

import (
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
)

var hasHeaderKeyDefinition = transform.DefinePredicate[hasHeaderKey](transform.About{
	Class:      classPrefix + "predicates.HasHeaderKey",
	Summary:    "Passes a record that has a header of the given name, even a null one.",
	IgnoresKey: true,
	Examples: []transform.Example{{
		Title:    "Letter case counts",
		Settings: "name=trace",
		In:       transform.Sample{Value: `1`, Headers: []string{"Trace=a1"}},
	}},
})

type hasHeaderKey struct {
	Name string `config:"name" required:"" doc:"The header's name."`
}

func (p *hasHeaderKey) Test(r *record.Record) (bool, error) {
	_, has := r.Header(p.Name)
	return has, nil
}
