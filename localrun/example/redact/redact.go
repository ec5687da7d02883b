// Package redact is an example of a transform of your own. The programs beside
// it add it to the command and to a function.
package redact

import (
	"errors"
	"strings"

	"github.com/sluice/sluice/core/field"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
)

// Email is the class com.example.RedactEmail$Value, and its $Key.
var Email = transform.DefineEditor[email](transform.About{
	Class:   "com.example.RedactEmail",
	Summary: "Hides the part of an email address before the @.",
	Examples: []transform.Example{{
		Title:    "The domain stays",
		Settings: "field=user.email",
		In:       transform.Sample{Value: `{"user":{"email":"kim@example.com"}}`},
		Out:      []transform.Sample{{Value: `{"user":{"email":"***@example.com"}}`}},
	}, {
		Title:    "Anything else is a bad record",
		Settings: "field=email",
		In:       transform.Sample{Value: `{"email":"kim"}`},
		Error:    `field "email": is not an email address`,
	}},
})

type email struct {
	Field string `config:"field" required:"" doc:"The field that holds the address."`
	With  string `config:"with" default:"***" doc:"What stands for the hidden part."`

	path field.Path
}

func (t *email) Prepare(s *transform.Setup) { t.path = s.Path("field", t.Field) }

func (t *email) Edit(a *record.Arena, _ *record.Record, v record.Value) (record.Value, error) {
	address, _ := t.path.Get(v)
	at := strings.LastIndexByte(address.Text(), '@')
	if at < 0 {
		return v, record.InField(t.Field, errors.New("is not an email address"))
	}
	redacted := record.String(t.With + address.Text()[at:])
	return t.path.Set(a, v, redacted.WithSchema(address.Schema()))
}
