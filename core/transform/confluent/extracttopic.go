package confluent

import (
	"errors"
	"fmt"

	"github.com/sluice/sluice/core/internal/java/jsonpath"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
)

const extractTopicFromHeader = classPrefix + "ExtractTopic$Header"

var extractTopicDefinition = transform.DefineEditor[extractTopic](transform.About{
	Class:     classPrefix + "ExtractTopic",
	Aliases:   []string{extractTopicFromHeader},
	Summary:   "Sends each record to the topic that its key, its value, a field of either, or a header names.",
	Notes:     "The name is text, a whole number or a boolean. Empty text counts as missing.",
	EditsNull: true,
	Examples: []transform.Example{{
		Title:    "Route by a field",
		Settings: "field=meta.region",
		In:       transform.Sample{Value: `{"meta":{"region":"emea"}}`},
		Out:      []transform.Sample{{Topic: "emea", Value: `{"meta":{"region":"emea"}}`}},
	}, {
		Title:    "Route by a JSONPath",
		Settings: "field=$[\"queues\"][0]\nfield.format=JSON_PATH",
		In:       transform.Sample{Value: `{"queues":["urgent","all"]}`},
		Out:      []transform.Sample{{Topic: "urgent", Value: `{"queues":["urgent","all"]}`}},
	}, {
		Title:    "Leave a record that names no topic where it is",
		Settings: "field=region\nskip.missing.or.null=true",
		In:       transform.Sample{Value: `{"region":null}`},
		Out:      []transform.Sample{{Value: `{"region":null}`}},
	}},
})

type extractTopic struct {
	Field       string `config:"field" doc:"The field, or for $Header the header, that holds the name. Without it, the whole key or value does."`
	Format      string `config:"field.format" default:"PLAIN" enum:"PLAIN,JSON_PATH" doc:"Whether field is a field's name or a JSONPath to one value."`
	SkipMissing bool   `config:"skip.missing.or.null" default:"false" doc:"Whether a record that names no topic keeps its own, and does not fail."`
	transform.NullDefaults

	// path is nil where the name is in a header.
	path interface {
		Get(record.Value) (record.Value, bool)
	}
}

func (t *extractTopic) Prepare(s *transform.Setup) {
	switch {
	case s.Class == extractTopicFromHeader:
		s.ReadsKey = false
		if t.Field == "" {
			s.Fail("field", errors.New("is required: it names the header"))
		}
	case t.Format == "JSON_PATH" && t.Field != "":
		path, err := jsonpath.Compile(t.Field)
		if err != nil {
			s.Fail("field", err)
		} else if !path.Definite() {
			s.Fail("field", errors.New("must lead to one value, so it can have no wildcard, slice or filter"))
		}
		t.path = path
	default:
		t.path = s.Path("field", t.Field)
	}
}

func (t *extractTopic) Edit(a *record.Arena, r *record.Record, v record.Value) (_ record.Value, err error) {
	var name record.Value
	if t.path != nil {
		name, _ = t.path.Get(v)
		name = t.Read(name)
	} else {
		header, _ := r.Header(t.Field)
		name = record.Bytes(header)
	}
	switch kind := name.Kind(); {
	case kind.IsInt() || kind == record.KindBool:
		r.Topic, r.TopicFromContent = a.KeepText(record.AppendText(a.Buffer(), name)), true
	case kind != record.KindString && kind != record.KindBytes && kind != record.KindNull:
		err = fmt.Errorf("a topic's name is text, but got %s", kind)
	case name.Text() != "":
		r.Topic, r.TopicFromContent = name.Text(), true
	case !t.SkipMissing:
		err = errors.New("the topic's name is absent, null or empty; set skip.missing.or.null=true to keep the " +
			"record's own")
	}
	if err != nil && t.Field != "" {
		err = record.InField(t.Field, err)
	}
	return v, err
}

// Topics implements [transform.Router].
func (t *extractTopic) Topics(string) []string { return []string{transform.AnyTopic} }
