package loader

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/adapters/s3"
	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/localrun/rig/testenv"
)

func TestTheProducersTimeoutBoundsEachTransaction(t *testing.T) {
	broker, store := testenv.Broker(t), testenv.S3(t)
	for _, variable := range testenv.Env(store.Env()...) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	testenv.Upload(t, store, "drop", "a.csv", "id\n1\n")
	var asked atomic.Int32
	broker.ControlKey(kmsg.InitProducerID.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		if request := r.(*kmsg.InitProducerIDRequest); request.TransactionalID != nil {
			asked.Store(request.TransactionTimeoutMillis)
		}
		return nil, nil, false
	})

	setup, err := wiring.Load(t.Context(), wiring.Sources{Connection: broker.Connection(), Pipeline: []string{
		"topic=rows\nproducer.override.transaction.timeout.ms=40000\ntransaction.boundary.interval.ms=60000",
	}})
	if err != nil {
		t.Fatal(err)
	}
	l, err := New(t.Context(), setup)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := l.Load(t.Context(), t.Context(), Job{Ref: s3.Ref{Bucket: "drop", Key: "a.csv"}}); err != nil {
		t.Fatal(err)
	}
	if asked.Load() != 40_000 || l.settings.CommitInterval != 20*time.Second {
		t.Errorf("transactions may last %d ms, and are committed after %v", asked.Load(), l.settings.CommitInterval)
	}
}
