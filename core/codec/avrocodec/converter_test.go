package avrocodec_test

import (
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/localrun/rig/testenv"
)

const (
	point      = `{"type":"record","name":"Point","namespace":"geo","fields":[{"name":"x","type":"int"}]}`
	widerPoint = `{"type":"record","name":"Point","namespace":"geo","fields":[{"name":"x","type":"long"},` +
		`{"name":"y","type":"int","default":9}]}`
	pointWrapped = `{"schema":{"type":"struct","name":"geo.Point","fields":[{"field":"x","type":"int32"}]},` +
		`"payload":{"x":1}}`
)

func TestSubjectStrategies(t *testing.T) {
	for class, subject := range map[string]string{
		"TopicNameStrategy": "out-value", "RecordNameStrategy": "geo.Point", "TopicRecordNameStrategy": "out-geo.Point",
	} {
		h := newHarness(
			t,
			jsonToAvro,
			schemaFile(t, point),
			"output.value.converter.value.subject.name.strategy=io.confluent.kafka.serializers.subject."+class,
		)
		h.equal(h.run(`{"x":1}`), "\x00\x00\x00\x00\x01\x02")
		found, _ := h.registry.GetSchema(subject, 1)
		h.equal(found.Schema.Schema, point)
	}
}

func TestSchemalessData(t *testing.T) {
	h := newHarness(t, jsonToAvro, "errors.tolerance=all")
	h.fails(`{"x":1}`, true, "no subject out-value", "sluice schema")
	h.register("out-value", point)
	latest := h.register("out-value", widerPoint)
	h.equal(h.run(`{"x":1}`), latest+"\x02\x12")
}

func TestWhichSchemaIsWritten(t *testing.T) {
	h := newHarness(t)
	first, latest := h.register("out-value", point), h.register("out-value", widerPoint)
	const setting, manual = "output.value.converter.", "output.value.converter.auto.register.schemas=false"
	h.equal(h.with(envelopeToAvro, manual, setting+"use.latest.version=true").run(pointWrapped), latest+"\x02\x12")
	h.equal(
		h.with(envelopeToAvro, manual, setting+"use.latest.version=true", setting+"use.schema.id=1").run(pointWrapped),
		first+"\x02",
	)
	h.equal(h.with(envelopeToAvro, manual, setting+"connect.meta.data=false").run(pointWrapped), first+"\x02")
	h.equal(h.with(jsonToAvro, setting+"use.schema.id=1").run(`{"x":1}`), first+"\x02")
	h.with(envelopeToAvro, manual).fails(pointWrapped, true, "auto.register.schemas is false")
	h.with(jsonToAvro, setting+"use.schema.id=99").fails(`{"x":1}`, true, "use.schema.id", "id 99")

	wide := strings.Replace(pointWrapped, "int32", "int64", 1)
	h.with(envelopeToAvro, manual, setting+"use.schema.id=1").
		fails(wide, true, `field "x"`, "id.compatibility.strict=false")
	h.equal(
		h.with(envelopeToAvro, manual, setting+"use.schema.id=1", setting+"id.compatibility.strict=false").run(wide),
		first+"\x02",
	)
}

func TestTheLatestVersionExpires(t *testing.T) {
	h := newHarness(t, jsonToAvro)
	eager := h.with(jsonToAvro, "output.value.converter.latest.cache.ttl.sec=0")
	first := h.register("out-value", point)
	h.equal(h.run(`{"x":1}`)+eager.run(`{"x":1}`), first+"\x02"+first+"\x02")
	second := h.register("out-value", widerPoint)
	h.equal(h.run(`{"x":1}`)+eager.run(`{"x":1}`), first+"\x02"+second+"\x02\x12")
}

func TestARecordThatDoesNotFitFindsANewerVersion(t *testing.T) {
	t.Parallel()
	h := newHarness(t, jsonToAvro)
	h.register("out-value", point)
	h.fails(`{"x":1,"y":2}`, false, `field "y"`)
	second := h.register("out-value", widerPoint)
	time.Sleep(1100 * time.Millisecond) // it asks at most once a second
	h.equal(h.run(`{"x":1,"y":2}`), second+"\x02\x04")
}

func TestASchemaFileAsEditorsAndJavaHaveIt(t *testing.T) {
	h := newHarness(
		t,
		jsonToAvro,
		schemaFile(t, "\uFEFF/* Licence\r\n */ // more\r\n"+`{"type":"int","doc":"a \" // b"}`+"\r\n"),
	)
	h.run("1")
	h.equal(h.schema(), `{"type":"int","doc":"a \" // b"}`)
}

func TestAnIncompatibleSchemaIsAnOutage(t *testing.T) {
	h := newHarness(t, jsonToAvro, schemaFile(t, point), "errors.tolerance=all")
	h.register("out-value", widerPoint)
	h.fails(`{"x":1}`, true, "incompatible", "out-value", `field "x"`)
}

func TestABadRecordRegistersNothing(t *testing.T) {
	h := newHarness(t, jsonToAvro, schemaFile(t, point))
	h.fails(`{"x":"secret"}`, false, `field "x"`)
	h.equal(fmt.Sprint(h.registry.Requests()), "0")
}

func TestFraming(t *testing.T) {
	h := newHarness(t, avroToAvro)
	frame := h.register("in-value", point)
	h.fails(`{"x":1}`, false, "the value starts with 0x7b", "JSON")
	h.fails("\x02\x04ab", false, "0x02", "Avro without")
	h.fails("hello", false, "0x68", "plain text")
	h.fails("\x00\x02", false, "0x00", "ends before its schema id")
	h.fails("\x00\x00\x00\x00\x63\x02", false, "no schema with id 99")
	h.fails(frame, false, `field "x"`, "ends early")
	h.equal(h.run(frame+"\x02left over"), frame+"\x02")
	h.with(avroToAvro, "value.converter.avro.fail.on.trailing.data=true").
		fails(frame+"\x02left over", false, "left over")
}

func TestASchemaNamedInAHeader(t *testing.T) {
	h := newHarness(t, avroToAvro)
	frame := h.register("in-value", point)
	found, _ := h.registry.GetSchema("in-value", 1)
	guid, _ := hex.DecodeString("01" + strings.ReplaceAll(found.GUID, "-", ""))
	m, err := h.process("\x02", record.Header{Key: "trace"}, record.Header{Key: "__value_schema_id", Value: guid})
	h.must(err)
	h.equal(fmt.Sprint(string(m.Value), m.Headers), frame+"\x02[{trace []}]")
}

func TestTopLevelBytesHaveNoLength(t *testing.T) {
	h := newHarness(t, "value.converter=ByteArrayConverter", jsonToAvro, schemaFile(t, `"bytes"`))
	message := h.run("\xffraw")
	h.equal(message, "\x00\x00\x00\x00\x01\xffraw")
	h.equal(h.with(avroToAvro, "output.value.converter=ByteArrayConverter").run(message), "\xffraw")
}

func TestAReferencePinsItsVersion(t *testing.T) {
	h := newHarness(t, avroToAvro)
	h.register("point", point)
	latest := h.register("point", widerPoint)
	const line = `{"type":"record","name":"Line","fields":[{"name":"from","type":"geo.Point"},` +
		`{"name":"to","type":"geo.Point"}]}`
	frame := h.register("in-value", line, sr.SchemaReference{Name: "geo.Point", Subject: "point", Version: 1})
	h.equal(h.with(avroToAvro, "output.topic=points").plain(latest+"\x02\x04"), `{"x":1,"y":2}`)
	h.equal(h.plain(frame+"\x02\x04"), `{"from":{"x":1},"to":{"x":2}}`)
	h.equal(h.run(frame+"\x02\x04"), frame+"\x02\x04")
}

func TestNormalize(t *testing.T) {
	h, query := newHarness(
		t,
		jsonToAvro,
		schemaFile(t, point),
		"output.value.converter.normalize.schemas=true",
	), make(
		chan string,
		1,
	)
	h.registry.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost {
			query <- r.URL.RawQuery
		}
		return false
	})
	h.run(`{"x":1}`)
	h.equal(<-query, "normalize=true")
}

func TestAnotherServiceAtTheURLIsAnOutage(t *testing.T) {
	h := newHarness(t, avroToAvro, "errors.tolerance=all")
	h.registry.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		http.NotFound(w, r)
		return true
	})
	h.fails("\x00\x00\x00\x00\x01\x02", true, "HTTP 404", "schema.registry.url")
}

func TestReferencesAreInlinedForAnotherRegistry(t *testing.T) {
	source, h := testenv.Registry(t), newHarness(t)
	const inner = `{"type":"enum","name":"E","symbols":["A"]}`
	source.SeedSchema("e", 1, 1, sr.Schema{Schema: inner})
	references := []sr.SchemaReference{{Name: "E", Subject: "e", Version: 1}}
	source.SeedSchema("list", 1, 2, sr.Schema{Schema: `{"type":"array","items":"E"}`, References: references})
	h.connected("", avroToAvro, "value.converter."+source.Connection(),
		"output.value.converter."+h.registry.Connection()).run("\x00\x00\x00\x00\x02\x00")
	h.equal(h.schema(), `{"type":"array","items":`+inner+`}`)
}

func TestASchemaThatEncryptsIsNotWrittenInTheClear(t *testing.T) {
	h := newHarness(t, jsonToAvro)
	rule := sr.SchemaRule{Name: "pii", Type: "ENCRYPT", Tags: []string{"PII"}}
	_, _, err := h.registry.RegisterSchema("out-value", sr.Schema{
		Schema:        recordSchema(`"name":"R"`, `{"name":"ssn","type":"string","confluent:tags":["PII"]}`),
		SchemaRuleSet: &sr.SchemaRuleSet{DomainRules: []sr.SchemaRule{rule}},
	})
	h.must(err)
	h.fails(`{"ssn":"000"}`, true, "in the clear")
}
