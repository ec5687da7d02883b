package config

import (
	"fmt"
	"maps"
	"strings"
	"testing"
)

func TestJSONBehindOtherTextIsRefused(t *testing.T) {
	for _, before := range []string{"// orders\n", "# orders\n", "```json\n", "curl -X PUT -d '"} {
		_, err := Parse([]byte(before + "{\n  \"transforms\": \"mask\"\n}\n"))
		if err == nil || !strings.Contains(err.Error(), "looks like JSON") {
			t.Errorf("after %q: %v", before, err)
		}
	}
}

func TestTextThatWouldLoseItsTransformsIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"\x00\x00\x00\x00": "zero bytes",
		"a\x00=\x00b\x00":  "zero bytes",
		"name=a transforms=m transforms.m.type=MaskField":     "line 1 has a transform's setting after other text",
		`name=a\ntransforms=m\ntransforms.m.type=MaskField`:   "line 1 has",
		"\n- transforms=m\n- transforms.m.type = MaskField\n": "line 3 has",
	} {
		if _, err := Parse([]byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
	if got, err := Parse([]byte("name=a\n  # transforms.m.type=MaskField\n")); err != nil || len(got) != 1 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestASecondListOfFieldsDoesNotUndoTheFirst(t *testing.T) {
	for text, want := range map[string]string{
		"transforms.m.fields=email\r\n\r\n transforms.m.fields : ssn":              "line 3 sets transforms.m.fields",
		"transforms.m.exclude=a,\\\n b\ntransforms.m.exclude=a,\\\n c":             "line 3 sets transforms.m.exclude",
		`{"config":{"transforms.m.fields":"email","transforms.m.fields":["ssn"]}}`: "line 1 sets",
		"transforms.m.fields=email\ntransforms.m.fields = ssn, email ":             "<nil>",
		"#transforms.m.fields=email\ntransforms.m.fields=ssn":                      "<nil>",
		"transforms.m.fields=a\ntransforms.n.fields=b\ntransforms.m.fields.a=1":    "<nil>",
	} {
		if _, err := Parse([]byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestInvisibleCharactersAreNoPartOfAName(t *testing.T) {
	got, err := Parse([]byte("a=0\n\u00a0\u00a0a=1\n\ufeffb=2\n\u200bc\u00a0=\u00a0"))
	if want := map[string]string{"a": "1", "b": "2", "c": "\u00a0"}; err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

const strimziConnector = `apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaConnector
metadata:
  name: orders
  labels:
    strimzi.io/cluster: main
spec:
  class: io.debezium.connector.postgresql.PostgresConnector
  tasksMax: 2
  config:
    transforms: [mask, route]
    transforms.mask.fields: &hidden "email" # a comment
    transforms.mask.replacement: 007
    transforms.route.regex: '(.*)\.orders'
    copy: *hidden
    unset:
`

func TestYAML(t *testing.T) {
	connector := map[string]string{
		"name": "orders", "connector.class": "io.debezium.connector.postgresql.PostgresConnector", "tasks.max": "2",
		"transforms": "mask,route", "transforms.mask.fields": "email", "transforms.mask.replacement": "007",
		"transforms.route.regex": `(.*)\.orders`, "copy": "email",
	}
	withWorker := maps.Clone(connector)
	withWorker["key.converter"] = "StringConverter"
	const worker = "kind: KafkaConnect\nspec:\n  config:\n    key.converter: StringConverter\n    copy: x\n"
	indented := "  " + strings.ReplaceAll(strimziConnector, "\n", "\n  ")
	for text, want := range map[string]map[string]string{
		strimziConnector: connector,
		"\uFEFF---\r\n" + strings.ReplaceAll(strimziConnector, "\n", "\r\n") + "---\r\n": connector,
		"kind: Secret\nstringData:\n  a: b\n---\n" + strimziConnector:                    connector,
		"kind: List\nitems:\n-" + indented[1:]:                                           connector,
		strimziConnector + "---\n" + worker:                                              withWorker,
		"name: n\nconfig:\n  topic: 'a'\n":                                               {"name": "n", "topic": "a"},
		`{"kind":"KafkaConnector","spec":{"config":{"n":1.10}}}`:                         {"n": "1.10"},
		"topic: 'a'\n": {"topic": "'a'"}, // properties may have colons
	} {
		if got, err := Parse([]byte(text)); err != nil || !maps.Equal(got, want) {
			t.Errorf("%s\ngot %v, %v", text, got, err)
		}
	}
	if got, err := parse("flat.yml", []byte("topic: 'a'\n")); got["topic"] != "a" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestWrongYAML(t *testing.T) {
	for text, want := range map[string]string{
		strimziConnector + "---\n" + strimziConnector:                   "2 connectors (orders, orders)",
		strimziConnector + "    copy: again\n":                          "already defined",
		strimziConnector + "    a: {{ .Values.hunter2 }}\n":             "line 17: a holds more settings",
		strimziConnector + "    password: *hunter2\n":                   "needs quotes",
		strimziConnector + "\tfields: a\n":                              "not valid YAML",
		"spec:\n  config: hunter2\n":                                    "line 2",
		strings.Replace(strimziConnector, "config:", "configs:", 1):     "nothing under spec.config",
		"apiVersion: v1\nkind: ConfigMap\n":                             "without settings",
		"kind: KafkaConnector\nspec:\n  class: C\n  transforms: mask\n": "spec.config",
	} {
		_, err := Parse([]byte(text))
		if message := fmt.Sprint(err); !strings.Contains(message, want) || strings.Contains(message, "hunter2") {
			t.Errorf("%s\ngot %v", text, err)
		}
	}
}

func TestAnEnvironmentVariableMayHaveAPath(t *testing.T) {
	t.Setenv("SLUICE_TEST_TOPIC", "orders")
	c := FromMap(map[string]string{"a": "${env:/vars:SLUICE_TEST_TOPIC}", "b": "${env:SLUICE_TEST_TOPIC:fallback}"})
	if got, _ := c.Root().Lookup("a"); got != "orders" {
		t.Errorf("got %q", got)
	}
	if c.Root().Lookup("b"); !strings.Contains(fmt.Sprint(c.Err()), "no default") {
		t.Errorf("got %v", c.Err())
	}
}
