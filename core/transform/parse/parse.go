// Package parse holds the transform that turns text into an object.
package parse

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/core/codec/jsoncodec"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/field"
	"github.com/sluice/sluice/core/logline"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
)

// Catalog returns the package's transform.
func Catalog() transform.Catalog { return transform.Catalog{definition} }

var definition = transform.DefineEditor[parse](transform.About{
	Class: "sluice.transforms.Parse",
	Summary: "Turns text into an object, which takes the text's place, " +
		"so that later steps can mask, locate or cast its parts.",
	Notes: "Text that does not have the format fails the record. A null, or a field that is absent, stays so. " +
		"[Logs](logs.md#text-inside-records) describes each format.",
	Examples: []transform.Example{{
		Title:    "JSON within a string",
		Settings: "field=message\nformat=json",
		In:       transform.Sample{Value: `{"id":1,"message":"{\"user\":\"kim\"}"}`},
		Out:      []transform.Sample{{Value: `{"id":1,"message":{"user":"kim"}}`}},
	}, {
		Title:    "A line of logfmt",
		Settings: "format=logfmt",
		In:       transform.Sample{Value: `"level=warn msg=\"disk full\""`},
		Out:      []transform.Sample{{Value: `{"level":"warn","msg":"disk full"}`}},
	}, {
		Title:    "A grok pattern, with a type",
		Settings: "format=grok\npattern=%{IP:client_ip} took %{INT:ms:int} ms",
		In:       transform.Sample{Value: `"192.0.2.4 took 12 ms"`},
		Out:      []transform.Sample{{Value: `{"client_ip":"192.0.2.4","ms":12}`}},
	}},
})

type parse struct {
	Field   string `config:"field" doc:"The field that holds the text. Without it, the whole key or value is."`
	Format  string `config:"format" required:"" doc:"json, logfmt, query, regex, grok, or a log format such as alb, combined or syslog."`
	Pattern string `config:"pattern" doc:"For regex, an expression with named groups. For grok, a grok pattern. For w3c, cloudfront and vpc-flow, the fields' names between spaces."`

	fields field.Selection[struct{}]
	read   reader
	// null is what a null becomes where it has a schema, so that records with and without the text share one.
	null record.Value
	json jsoncodec.Parser
}

// reader turns a record's text into an object. It is given the worker's copy of the transform.
type reader func(t *parse, a *record.Arena, r *record.Record, text record.Value) (record.Value, error)

var readers = map[string]reader{
	"json": func(t *parse, a *record.Arena, _ *record.Record, text record.Value) (record.Value, error) {
		return t.json.Parse(a, text.Bytes())
	},
	"logfmt": pairsOf(nextLogfmt),
	"query":  pairsOf(nextInQuery),
}

func (t *parse) Prepare(s *transform.Setup) {
	if t.Field != "" {
		t.fields.Put(s.Path("field", t.Field), struct{}{})
	}
	t.Format = strings.ToLower(t.Format)
	logs, names := logline.Formats(), []string{"json", "logfmt", "query", "regex", "grok"}
	for _, log := range logs {
		names = append(names, log.Name)
	}
	var err error
	log := slices.IndexFunc(logs, func(f logline.Format) bool { return f.Name == t.Format })
	switch {
	case !slices.Contains(names, t.Format):
		s.Fail("format",
			fmt.Errorf("must be one of %s%s", strings.Join(names, ", "), config.DidYouMean(t.Format, names)))
	case log >= 0:
		err = t.prepareLog(logs[log])
	case t.Format == "regex" || t.Format == "grok":
		err = t.preparePattern(s.Sub("patterns"))
	case t.Pattern != "":
		err = errors.New("means nothing to the format " + t.Format)
	default:
		t.read = readers[t.Format]
	}
	if err != nil {
		s.Fail("pattern", err)
	}
}

func (t *parse) prepareLog(log logline.Format) error {
	parser, err := log.NewParser(strings.Fields(strings.TrimPrefix(t.Pattern, "#Fields:")))
	if err != nil {
		return err
	}
	optional := parser.Schema().AsOptional()
	t.null = record.Null(optional)
	t.read = func(_ *parse, a *record.Arena, r *record.Record, text record.Value) (record.Value, error) {
		var written time.Time
		if r.Timestamp != record.None {
			written = time.UnixMilli(r.Timestamp)
		}
		v, err := parser.Parse(a, strings.TrimRight(text.Text(), "\r\n"), written)
		if s := text.Schema(); err == nil && s != nil && s.Optional && t.Field != "" {
			v = v.Conforming(optional)
		}
		return v, err
	}
	return nil
}

// StartWorker gives each worker its own JSON parser, which the copy of t is.
func (t *parse) StartWorker() {}

func (t *parse) Edit(a *record.Arena, r *record.Record, v record.Value) (record.Value, error) {
	if t.Field == "" {
		r.Declared = nil // a file's columns say nothing of what the text holds
		parsed, err := t.parse(a, r, v)
		if err == nil && parsed.IsNull() {
			err = errors.New("the text is null, and would go out as a tombstone")
		}
		return parsed, err
	}
	v, _, err := t.fields.Edit(a, v, func(_ *struct{}, f *record.Field) (_ bool, err error) {
		f.Value, err = t.parse(a, r, f.Value)
		return true, err
	})
	return v, err
}

func (t *parse) parse(a *record.Arena, r *record.Record, text record.Value) (record.Value, error) {
	switch kind := text.Kind(); {
	case kind == record.KindNull && text.Schema() != nil:
		return t.null, nil
	case kind == record.KindNull, kind == record.KindObject && t.Format == "json": // which is what was wanted
		return text, nil
	case kind != record.KindString && kind != record.KindBytes:
		return text, fmt.Errorf("needs text, but got %s", kind)
	default:
		return t.read(t, a, r, text)
	}
}
