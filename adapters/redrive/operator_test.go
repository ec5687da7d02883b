package redrive_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/localrun/rig/testenv"
)

func keyed(key, value string, age time.Duration) *kgo.Record {
	return &kgo.Record{Key: []byte(key), Value: []byte(value), Timestamp: time.Now().Add(-age)}
}

func TestAnOldValueIsNotPutOverANewerOne(t *testing.T) {
	f := newFixture(t,
		keyed("a", `{"n":300}`, 4*time.Second), keyed("a", `{"n":2}`, 3*time.Second),
		keyed("b", `{"n":1}`, 2*time.Second), keyed("b", `{"n":400}`, time.Second))
	if err := f.broker.CreateTopic("out", 1, map[string]string{"cleanup.policy": "compact"}); err != nil {
		t.Fatal(err)
	}
	f.sluice(0, "", "run", "--once", casting("a", "int8")+fromTopic)
	wider := casting("a", "int32") + fromTopic
	f.sluice(1, "has a newer value for its key", "redrive", "-p", wider)
	f.expect("out", `{"n":2}`, `{"n":1}`, `{"n":400}`)
	f.sluice(0, "Replayed 1 of 1.", "redrive", "-p", wider, "--overwrite")
	f.expect("out", `{"n":2}`, `{"n":1}`, `{"n":400}`, `{"n":300}`)
}

func TestOneRecordIsFoundFixedAndGivenUp(t *testing.T) {
	f := newFixture(t, keyed("a", `{"n":1}`, time.Hour), keyed("b", `{"n":"x"}`, time.Minute),
		keyed("c", `{"n":"y"}`, 0))
	pipeline, connection := casting("a", "int8")+fromTopic, f.broker.Connection()
	f.sluice(0, "", "run", "--once", pipeline)
	if got := testenv.Sluice(t, "", "read", "in", "-c", connection, "--since",
		"10m"); got.Stdout != "{\"n\":\"x\"}\n{\"n\":\"y\"}\n" {
		t.Errorf("%+v", got)
	}
	f.sluice(1, "has no partition 1", "read", "in", "--partition", "1")
	f.sluice(0, "no committed message at offset 9", "read", "in", "--partition", "0", "--offset", "9")

	found := testenv.Sluice(t, "", "read", "in", "-c", connection, "--partition=0", "--offset=1", "-n1",
		"--format=records")
	fixed := strings.Replace(found.Stdout, `\"x\"`, " 2", 1)
	if got := testenv.Sluice(t, fixed, "write", "in", "-c", connection, "--records"); got.Status != 0 {
		t.Fatalf("%+v", got)
	}
	in := testenv.Records(t, f.broker, "in")
	if string(in[3].Key) != "b" || string(in[3].Value) != `{"n": 2}` || !in[3].Timestamp.Equal(in[1].Timestamp) {
		t.Errorf("got %+v", in[3])
	}

	f.sluice(0, "Would discard 2.", "redrive", "dead", "--discard", "--dry-run")
	f.sluice(0, "Discarded 2.", "redrive", "-p", pipeline, "--discard")
	f.sluice(0, "No dead letters are waiting.", "redrive", "dead")
	f.expect("dead", `{"n":"x"}`, `{"n":"y"}`)
}

func TestNothingIsSentThatCannotBeCommitted(t *testing.T) {
	f := newFixture(t, kgo.StringRecord(`{"n":300}`))
	f.sluice(0, "", "run", "--once", casting("a", "int8")+fromTopic)
	f.broker.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: kerr.GroupAuthorizationFailed, Count: -1})
	f.sluice(1, "Read on group sluice-redrive-a is denied", "redrive", "-p", casting("a", "int32")+fromTopic)
	f.expect("out")
}

func TestARecordTooLargeToCarryIsFetched(t *testing.T) {
	large := `{"n":1,"text":"` + strings.Repeat("x", 3000) + `"}`
	f := newFixture(t, kgo.StringRecord(large))
	s3 := testenv.S3(t)
	f.env = s3.Env()
	testenv.Upload(t, s3, "drop", "rows.json", "{\"n\":0}\n"+large+"\n")
	pipeline := casting("a", "int8") + fromTopic + "topic=rows\n"
	f.sluice(0, "too large", "run", "--once", pipeline+"max.request.size=2000\n")
	f.sluice(0, "too large", "load", "s3://drop/", "-p", pipeline+"max.request.size=2000\n")
	f.sluice(0, "Replayed 2 of 2.", "redrive", "-p", pipeline)
	f.expect("out", large)
	f.expect("rows", `{"n":0}`, large)
}

func TestARecordThatTheBrokerRefusesStaysALetter(t *testing.T) {
	noise := make([]byte, 4000) // so that it is too large even when compressed
	rand.Read(noise)
	large := fmt.Sprintf(`{"n":400,"noise":"%x"}`, noise)
	f := newFixture(t, kgo.StringRecord(`{"n":300}`), kgo.StringRecord(large), kgo.StringRecord(`{"n":500}`))
	f.sluice(0, "", "run", "--once", casting("a", "int8")+fromTopic)
	if err := f.broker.CreateTopic("small", 1, map[string]string{"max.message.bytes": "2000"}); err != nil {
		t.Fatal(err)
	}
	wider := casting("a", "int32") + fromTopic
	small := wider + "output.topic=small\ncompression.type=lz4\n"
	f.sluice(0, "Would replay 3 of 3.", "redrive", "-p", small, "--dry-run")
	f.sluice(1, "max.message.bytes\nReplayed 2 of 3.", "redrive", "-p", small)
	f.expect("small", `{"n":300}`, `{"n":500}`)
	f.sluice(0, "Replayed 1 of 1.", "redrive", "-p", wider)
	f.expect("out", large)
}

func TestAMaskThatMatchesNoLetterIsReported(t *testing.T) {
	f := newFixture(t, kgo.StringRecord(`{"n":300}`))
	f.sluice(0, "", "run", "--once", casting("a", "int8")+fromTopic)
	masking := casting("a", "int32") + fromTopic + "transforms=c,m\ntransforms.m.fields=phone\n" +
		"transforms.m.type=org.apache.kafka.connect.transforms.MaskField$Value\n"
	f.sluice(0, "the mask m matched nothing in the dead letters", "redrive", "-p", masking, "--dry-run")
}
