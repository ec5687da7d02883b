package peers

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/localrun/rig/testenv"
)

func TestADeadLetterIsRedrivenIntoTheOtherRegistry(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the command four times")
	}
	registry := testenv.Registry(t)
	w := newWorld(t, registry.Connection()+registry.GlueConnection())
	w.write("in", "ProtobufConverter", "order.proto", protoOrder)
	const pipeline = mask + "name=move\ntopics=in\noutput.topic=out\nvalue.converter=ProtobufConverter\n" +
		"output.value.converter=ProtobufSchemaConverter\noutput.value.converter.schemaAutoRegistrationEnabled=true\n" +
		"errors.tolerance=all\nerrors.deadletterqueue.topic.name=dead\n"
	w.sluice("", "run", "--once", w.pipeline(strings.Replace(pipeline, "m.fields=", "m.fields=prices,", 1)))
	if len(testenv.Records(t, w.broker, "dead")) != 1 {
		t.Fatal("a replacement cannot stand for a list, yet the record made no dead letter")
	}
	w.sluice("", "redrive", "-p", w.pipeline(pipeline))
	got := w.sluice("", "read", "out", "--from", "earliest", "-n", "1")
	for _, want := range []string{`"email":"***"`, `"via":"sluice"`, "18446744073709551615", "59.123456789Z"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in %s", want, got)
		}
	}
}
