package standard_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/codec/jsoncodec"
	"github.com/sluice/sluice/core/codec/plain"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
	"github.com/sluice/sluice/core/transform/standard"
)

// steps returns the config of a chain. Each step is a class's short name, and its settings after " | ".
func steps(each ...string) string {
	var names, lines []string
	for i, step := range each {
		parts, name := strings.Split(step, " | "), fmt.Sprint("t", i)
		for _, d := range standard.Transforms() {
			if transform.ShortName(d.Class) == parts[0] && (parts[0] != "Filter" || d.Sided) {
				parts[0] = "type=" + d.ClassFor(record.ValueSide)
			}
		}
		for _, setting := range parts {
			lines = append(lines, "transforms."+name+"."+setting)
		}
		names = append(names, name)
	}
	return "transforms=" + strings.Join(names, ",") + "\n" + strings.Join(lines, "\n") + "\n"
}

func load(text string) (*pipeline.Pipeline, error) {
	properties, err := config.Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	return pipeline.New(config.FromMap(properties), pipeline.Options{
		Transforms: standard.Transforms(), Converters: codec.Catalog{plain.StringConverter, jsoncodec.Converter},
	})
}

func inputOf(value string) pipeline.Input {
	return pipeline.Input{Message: record.Message{Meta: record.NewMeta("in"), Value: []byte(value)}}
}

// A trial is a config, a value, and what goes out: the values, or after a ! part of the error.
type trial struct{ config, in, want string }

func (c trial) check(t *testing.T, declared *record.Declared) {
	t.Helper()
	p, err := load(c.config)
	var got []string
	if err == nil {
		in := inputOf(c.in)
		in.Declared = declared
		var out []record.Message
		out, err = p.Process(t.Context(), in)
		for _, m := range out {
			if m.Value == nil {
				m.Value = []byte("tombstone")
			}
			got = append(got, string(m.Value))
		}
	}
	problem, fails := strings.CutPrefix(c.want, "!")
	if fails && (err == nil || !strings.Contains(err.Error(), problem)) ||
		!fails && (err != nil || strings.Join(got, " ") != c.want) {
		t.Errorf("%s%.300s\n got %.300s, %v\nwant %s", c.config, c.in, got, err, c.want)
	}
	if err != nil && strings.Contains(err.Error(), "SECRET") {
		t.Errorf("the error has content: %v", err)
	}
}

func try(t *testing.T, trials ...trial) {
	t.Helper()
	record.Poison(t)
	for _, c := range trials {
		c.check(t, nil)
	}
}

// hiders are the ways to hide fields, each up to where their names go.
var hiders = []string{"MaskField | fields=", "Hash | key=k | fields=", "ReplaceField | exclude="}

func TestANearTwinFailsTheRecord(t *testing.T) {
	for _, c := range []struct{ names, in, twin string }{
		{"email", `{"Email":"SECRET"}`, "Email"},
		{"Größe", `{"GRÖßE":"SECRET"}`, "GRÖßE"},
		{"date_of_birth", `{"dateOfBirth":"SECRET"}`, "dateOfBirth"},
		{"ssn", `{"ssn ":"SECRET"}`, "ssn "},
		{"email", `{"user":{"EMAIL":"SECRET"}}`, "user.EMAIL"},
		{"email", `{"to":[{"id":1},{"email":"SECRET"}]}`, "to[1].email"},
		{"email", `{"email":null,"user":{"email":"SECRET"}}`, "user.email"},
		{"user.email", `{"user":{"contact":{"email":"SECRET"}}}`, "user.contact.email"},
		{"email", `{"user.email":"SECRET"}`, "user.email"},
		{"user.email", `{"user_email":"SECRET"}`, "user_email"},
		{"user_email", `{"user":{"email":"SECRET"}}`, "user.email"},
		{"emial", `{"email":"SECRET"}`, "email"},
		{"emal", `{"email":"SECRET"}`, "email"},
		{"custmer.ssn", `{"customer":{"ssn":"SECRET"}}`, "customer.ssn"},
		{"**.emial", `{"a":{"email":"SECRET"}}`, "a.email"},
		{"**.email", `{"email":"x","a":{"Email":"SECRET"}}`, "a.Email"},
		{"items.email", `{"items":[{"email":"x"},{"eMail":"SECRET"}]}`, "items[1].eMail"},
		{"$.email", `{"email":"SECRET"}`, "email"},
		{"$['user']['email']", `{"user":{"email":"SECRET"}}`, "user.email"},
		{"/user/email", `{"user":{"email":"SECRET"}}`, "user.email"},
		{"items[0].email", `{"items":[{"email":"SECRET"}]}`, "items[0].email"},
		{"after.email", `{"email":"SECRET"}`, "email"},
		{"email ssn", `{"ssn":"SECRET"}`, "ssn"},
		{"email;ssn", `{"email":"SECRET"}`, "email"},
		{"emailssn", `{"email":"SECRET","ssn":"SECRET"}`, "email"},
		{"email", `{"body":"{\"email\": \"SECRET\"}"}`, "body"},
		{"body.email", `{"body":"{\"email\":\"SECRET\"}"}`, "body"},
		{"ssn", `{"by":{"SECRET@example.com":{"ssn":"0"}}}`, "by.*.ssn"},
	} {
		for _, hider := range hiders {
			try(t, trial{steps(hider + c.names), c.in, fmt.Sprintf("!field %q: ", c.twin)})
			p, _ := load(steps(hider + c.names + " | on.missing=ignore"))
			if _, err := p.Process(t.Context(), inputOf(c.in)); err != nil {
				t.Errorf("%s%s with on.missing=ignore: %v", hider, c.names, err)
			}
		}
	}
}

func TestARightConfigPasses(t *testing.T) {
	const exclude = "ReplaceField | exclude="
	for names, in := range map[string]string{
		"email":       `{"email_verified":true,"has_email":false,"voicemail":"a","meta":{"emails":0},"note":"[email]"}`,
		"ssn,name":    `{"sin":1,"game":2,"hostname":"a"}`,
		"user.id":     `{"id":1,"user":{"ip":"a"}}`,
		"address2":    `{"address1":"a"}`,
		"after.email": `{"after":null,"email":"a"}`,
	} {
		try(t, trial{steps(exclude + names), in, in})
	}
	try(t,
		trial{
			steps(exclude + "email"), `{"email":"a","Email":"b","c":{"email":"d"}}`, `{"Email":"b","c":{"email":"d"}}`,
		},
		trial{steps(exclude + "email,user.email"), `{"user":{"email":"a"}}`, `{"user":{}}`},
		trial{steps(exclude + "email,user"), `{"user":{"email":"a"}}`, `{}`},
		trial{
			steps(exclude+"email", "MaskField | fields=user.email"), `{"user":{"email":"a"}}`, `{"user":{"email":""}}`,
		},
		trial{steps("MaskField | fields=Email", exclude+"email"), `{"Email":"a"}`, `{"Email":""}`},
		trial{steps(exclude + "name | renames=full_name:name"), `{"full_name":"a"}`, `{"name":"a"}`},
		trial{steps(exclude + "email | include=id"), `{"id":1,"Email":"a"}`, `{"id":1}`},
	)
}

func TestWhatAnotherStepDoesHidesNoTwin(t *testing.T) {
	const sometimes = "predicates=p\n" +
		"predicates.p.type=org.apache.kafka.connect.transforms.predicates.RecordIsTombstone\n"
	try(t,
		trial{steps("Cast | spec=email:string", "MaskField | fields=email"), `{"Email":"SECRET"}`, `!"Email"`},
		trial{
			sometimes + steps("MaskField | fields=email", "MaskField | fields=Email | predicate=p"),
			`{"Email":"SECRET"}`, `!"Email"`,
		},
	)
}

const envelopes = "value.converter=JsonConverter\noutput.value.converter.schemas.enable=false\n"

// typed returns an envelope. Each field is a name, a space, and its schema without braces.
func typed(payload string, fields ...string) string {
	return `{"schema":{` + structOf(fields...) + `},"payload":` + payload + `}`
}

func structOf(fields ...string) string {
	var described []string
	for _, f := range fields {
		name, schema, _ := strings.Cut(f, " ")
		described = append(described, fmt.Sprintf(`{"field":%q,"optional":true,%s}`, name, schema))
	}
	return `"type":"struct","fields":[` + strings.Join(described, ",") + `]`
}

const text, textMap = `"type":"string"`, `"type":"map","keys":{"type":"string"},"values":{"type":"string"}`

func TestPathsAtAnyDepth(t *testing.T) {
	const in = `{"email":"a","items":[{"email":"b","n":"1"}],"c":{"d":{"email":"e"}}}`
	try(t,
		trial{
			steps("MaskField | fields=**.email"), in,
			`{"email":"","items":[{"email":"","n":"1"}],"c":{"d":{"email":""}}}`,
		},
		trial{
			steps("ReplaceField | exclude=c.**.email,items[*].email"), in,
			`{"email":"a","items":[{"n":"1"}],"c":{"d":{}}}`,
		},
		trial{steps("ReplaceField | include=**.n"), in, `{"items":[{"n":"1"}]}`},
		trial{steps("Cast | spec=**.n:int32", "ExtractField | field=items"), in, `[{"email":"b","n":1}]`},
		trial{steps("MaskField | fields=**.email"), `{"**.email":"a"}`, `{"**.email":""}`},
		trial{steps("ExtractField | field=**.email"), in, "!can have no **"},
		trial{ // once, though two paths lead to it
			steps("Hash | key=only an example | fields=email,**.email"), `{"email":"kim@example.com"}`,
			`{"email":"83c6299732e962be1722a0d00981620bbde332fee8ac08c1cec64db42ea1048d"}`,
		},
		trial{
			envelopes + steps("ReplaceField | exclude=**.ssn"),
			typed(`{"m":[[1,{"ssn":"a"}]]}`,
				`m "type":"map","keys":{"type":"int8"},"values":{`+structOf("ssn "+text)+`}`),
			`{"m":[[1,{}]]}`,
		},
	)
}

func TestAWildPathEndsInASchemaThatContainsItself(t *testing.T) {
	node := &record.Schema{Kind: record.KindObject, Optional: true}
	email := record.Optional(record.KindString)
	node.Fields = []record.SchemaField{{Name: "email", Schema: email}, {Name: "next", Schema: node}}
	p, _ := load(steps("MaskField | fields=**.email"))
	r := record.Record{Value: record.Object([]record.Field{
		{Name: "email", Value: record.String("a").WithSchema(email)}, {Name: "next", Value: record.Null(node)},
	}).WithSchema(node)}
	err := p.Steps[0].ForWorker().Apply(new(record.Arena), &r, func(*record.Record) error { return nil })
	if got, _ := jsoncodec.Append(nil, r.Value); err != nil || string(got) != `{"email":"","next":null}` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestANameMustBeAmongDeclaredFields(t *testing.T) {
	const undeclared, mask = "!is not among the declared fields", "MaskField | fields="
	const oneTopic = envelopes + "topics=in\n"
	in := typed(`{"contact":"SECRET","user":null,"tags":{}}`, "contact "+text, "user "+structOf("id "+text),
		"tags "+textMap)
	const out = `{"contact":"SECRET","user":null,"tags":{}}`
	try(t,
		trial{oneTopic + steps(mask+"email"), in, undeclared},
		trial{oneTopic + steps("Hash | key=k | fields=user.email"), in, undeclared},
		trial{oneTopic + steps(mask+"**.email"), typed(`{"contact":"a"}`, "contact "+text), undeclared},
		trial{oneTopic + steps(mask+"tags.email,**.ssn"), in, out},
		trial{oneTopic + steps(mask+"email | on.missing=ignore"), in, out},
		trial{oneTopic + steps("ReplaceField | exclude=email"), in, out},
		trial{envelopes + "topics=in,other\n" + steps(mask+"email"), in, out},
		trial{"topics=in\n" + steps(mask+"user.email"), `{"id":1}`, `{"id":1}`},
	)
	header := &record.Declared{Optional: []string{"note"}}
	for _, c := range []trial{
		{steps(mask + "email"), `{"contact":"SECRET"}`, undeclared},
		{steps(mask + "**.email"), `{"contact":"SECRET","id":null}`, undeclared},
		{steps("Cast | spec=email:string", mask+"email"), `{"contact":"SECRET"}`, undeclared},
		{steps("ReplaceField | renames=email:contact", mask+"email"), `{"email":"SECRET"}`, undeclared},
		{steps("ReplaceField | renames=contact:email", mask+"email"), `{"contact":"a"}`, `{"email":""}`},
		{steps("ReplaceField | exclude=email", mask+"email"), `{"email":"a"}`, `{"email":null}`},
		{steps(mask + "note"), `{"id":"1"}`, `{"id":"1","note":null}`},
	} {
		c.check(t, header)
	}
}

func TestARepeatedColumnIsHiddenWithItsOriginal(t *testing.T) {
	const in = `{"email":"a","email_2":"b"}`
	for _, c := range []trial{
		{steps("MaskField | fields=email"), in, `{"email":"","email_2":""}`},
		{steps("ReplaceField | exclude=email"), in, `{}`},
		{steps("ReplaceField | renames=email:to", "MaskField | fields=to"), in, `{"to":"","email_2":""}`},
		{steps("HoistField | field=r", "MaskField | fields=r.email"), in, `{"r":{"email":"","email_2":""}}`},
		{steps("HoistField | field=r", "Flatten", "MaskField | fields=r.email"), in, `{"r.email":"","r.email_2":""}`},
		{
			steps("MaskField | fields=email", "MaskField | fields=email_2 | replacement=x"), in,
			`{"email":"","email_2":"x"}`,
		},
	} {
		c.check(t, &record.Declared{Copies: map[string]string{"email_2": "email"}})
	}
	try(t, trial{steps("MaskField | fields=email"), in, `{"email":"","email_2":"b"}`})
}

func TestAMaskThatWouldNotRunIsAConfigError(t *testing.T) {
	two := steps("Cast | spec=id:string", "MaskField | fields=email")
	try(t,
		trial{two + "transforms=t0", `{}`, `!"t1" is not listed in transforms`},
		trial{two + "transforms=", `{}`, `!"t1" is not listed in transforms`},
		trial{steps("Hash | key=k") + "transforms=", `{}`, `!"t0" is not listed in transforms`},
		trial{two + "transforms=t1", `{"email":"a"}`, `{"email":""}`},
		trial{two + "transforms=\ntransforms.t1.type=", `{}`, `{}`},
		trial{strings.ReplaceAll(two, "transforms", "transform"), `{}`, "!did you mean transforms.t1.type?"},
		trial{strings.ReplaceAll(two, "transforms", "Transforms"), `{}`, "!did you mean transforms?"},
		trial{strings.ReplaceAll(two, "transforms", "smt"), `{}`, "!smt.t1.type: defines a mask"},
		trial{steps("ReplaceField") + "tranfsorms.t0.exclude=ssn", `{}`, "!did you mean transforms.t0.exclude?"},
	)
}

func TestAMaskThatMatchedNothingSaysSo(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	p, _ := load(steps("MaskField | fields=email,phone,ssn", "ReplaceField | exclude=card"))
	run := func(values ...string) string {
		var inputs pipeline.Inputs
		for _, value := range values {
			inputs = append(inputs, inputOf(value))
		}
		log.Reset()
		ignore := func(context.Context, *pipeline.Batch) error { return nil }
		if err := p.Run(t.Context(), pipeline.Job{From: inputs, To: ignore, Whole: "a.json"}); err != nil {
			t.Fatal(err)
		}
		return log.String()
	}
	if got := run(`{"email":"a","card":1}`, `{"phone":"b","ssn":null}`); got != "" {
		t.Errorf("every field was there, and it says %s", got)
	}
	if got := run(`{"email":"a","card":1}`); !strings.Contains(got,
		"t0 matched nothing in a.json; check the names of its fields: phone, ssn") {
		t.Errorf("got %s", got)
	}
	if got := run(); got != "" {
		t.Errorf("there were no records, and it says %s", got)
	}
	for range 2500 { // as a function's invocations, which have no end
		if _, err := p.Process(t.Context(), inputOf(`{"email":"a","card":1}`)); err != nil {
			t.Fatal(err)
		}
	}
	if got := log.String(); strings.Count(got, "t0 matched nothing in the first records") != 1 {
		t.Errorf("got %s", got)
	}
}

func TestAMapsKeysStayOutOfErrors(t *testing.T) {
	people := `m "type":"map","keys":{"type":"string"},"values":{` + structOf("ssn "+text) + `}`
	try(t,
		trial{envelopes, typed(`{"m":{"SECRET":1}}`, "m "+textMap), `!field "m.*"`},
		trial{envelopes + steps("MaskField | fields=ssn"), typed(`{"m":{"SECRET":{"ssn":"0"}}}`, people), `!"m.*.ssn"`},
		trial{
			envelopes + steps("Cast | spec=**.ssn:int8"), typed(`{"m":{"SECRET":{"ssn":"a"}}}`, people), `!"m.*.ssn"`,
		},
		trial{steps("Cast | spec=**.n:int8"), `{"4111111111111111":{"n":"a"}}`, `!field "*.n"`},
	)
}
