package confluent

import (
	"fmt"
	"strings"

	"github.com/sluice/sluice/core/field"
	"github.com/sluice/sluice/core/internal/java/datefmt"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
	"github.com/sluice/sluice/core/transform/route"
)

var messageTimestampRouterDefinition = transform.Define[messageTimestampRouter](transform.About{
	Class:      classPrefix + "MessageTimestampRouter",
	Summary:    "Puts a time from a field of the value, in UTC, into the topic's name.",
	Notes:      "Both formats are [date patterns](patterns.md#date-patterns). A tombstone keeps its topic.",
	IgnoresKey: true,
	Differences: []string{
		"It also takes values with a schema, and a field that is a Date, a Timestamp, " +
			"a number whose schema gives its unit or, " +
			"if there is no `message.timestamp.format`, a number of milliseconds.",
	},
	Examples: []transform.Example{{
		Title:    "One topic a day, by the first field that is there",
		Settings: "message.timestamp.keys=timestamp,time\ntopic.format=logs-${topic}-${timestamp}",
		In:       transform.Sample{Value: `{"time":"2019-08-06T10:15:00Z"}`},
		Out:      []transform.Sample{{Topic: "logs-orders-2019.08.06", Value: `{"time":"2019-08-06T10:15:00Z"}`}},
	}, {
		Title: "Read another format",
		Settings: "message.timestamp.keys=at\nmessage.timestamp.format=EEE MMM dd HH:mm:ss zzz yyyy\n" +
			"topic.timestamp.format=uuuu-MM",
		In:  transform.Sample{Value: `{"at":"Wed Sep 30 20:45:00 PDT 2020"}`},
		Out: []transform.Sample{{Topic: "orders-2020-10", Value: `{"at":"Wed Sep 30 20:45:00 PDT 2020"}`}},
	}},
})

type messageTimestampRouter struct {
	Keys        []string            `config:"message.timestamp.keys" required:"" doc:"The fields that may hold the time. The first that is there, and not null, is used."`
	FieldFormat datefmt.TimePattern `config:"message.timestamp.format" doc:"The date pattern of the field. Without it, ISO 8601: a date, with or without a time and a zone."`
	Topic       route.Template      `config:"topic.format" default:"${topic}-${timestamp}" doc:"The new name, in which ${topic} is the old one and ${timestamp} the time."`
	TopicFormat datefmt.TimePattern `config:"topic.timestamp.format" default:"yyyy.MM.dd" doc:"The date pattern for ${timestamp}."`

	paths []field.Path
}

func (t *messageTimestampRouter) Prepare(s *transform.Setup) {
	t.paths = s.Paths("message.timestamp.keys", t.Keys)
}

func (t *messageTimestampRouter) Apply(a *record.Arena, r *record.Record, next transform.Next) error {
	if r.Value.IsNull() {
		return next(r)
	}
	if r.Value.Kind() != record.KindObject {
		return field.NotObject(r.Value)
	}
	for _, path := range t.paths {
		if v, _ := path.Get(r.Value); !v.IsNull() {
			millis, err := t.read(a, v)
			if err != nil {
				return record.InField(path.String(), err)
			}
			r.Topic, r.TopicFromContent = t.Topic.Fill(a, r.Topic, &t.TopicFormat.Pattern, millis), true
			return next(r)
		}
	}
	return fmt.Errorf("the value has no time in any of message.timestamp.keys (%s)", strings.Join(t.Keys, ", "))
}

func (t *messageTimestampRouter) read(a *record.Arena, v record.Value) (millis int64, err error) {
	if at, ok := record.TimeOf(v); ok && record.UnitOf(v).Of != record.KindTime {
		return at.UnixMilli(), nil
	}
	switch kind, hasFormat := v.Kind(), t.FieldFormat.String() != ""; {
	case kind == record.KindString && hasFormat:
		return t.FieldFormat.Parse(v.Text())
	case kind == record.KindString:
		return datefmt.ParseISO(v.Text())
	case kind.IsInt() && hasFormat: // such as 20200924
		return t.FieldFormat.Parse(a.KeepText(record.AppendText(a.Buffer(), v)))
	case kind == record.KindInt64 && record.UnitOf(v).Length == 0:
		return v.Int(), nil
	default:
		return 0, fmt.Errorf("a time is text, an int64, a Date or a Timestamp, but got %s", kind)
	}
}

// Topics implements [transform.Router]. A tombstone keeps its topic.
func (t *messageTimestampRouter) Topics(from string) []string {
	return append(t.Topic.Topics(from), from)
}
