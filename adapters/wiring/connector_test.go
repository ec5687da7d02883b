package wiring_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/core/record"
)

const httpSink = "connector.class=io.confluent.connect.http.HttpSinkConnector\n"

func loadTexts(t *testing.T, texts ...string) *wiring.Setup {
	t.Helper()
	setup, err := wiring.Load(t.Context(), wiring.Sources{Pipeline: texts})
	if err != nil {
		t.Fatal(err)
	}
	return setup
}

func TestAConnectorsOwnSettingsAreNotKafkas(t *testing.T) {
	const worker = "bootstrap.servers=127.0.0.1:1\nacks=1\n"
	for name, c := range map[string]struct{ connector, problem string }{
		"its own": {httpSink + "ssl.mode=require\nssl.keystore.location=absent.jks\n" +
			"compression.type=bzip2\nacks=never", ""},
		"the worker's stay": {httpSink + "acks=all\nproducer.override.enable.idempotence=true", "needs acks=all"},
		"an override":       {httpSink + "producer.override.ssl.mode=require", "producer.override.ssl.mode"},
		"beside brokers":    {httpSink + "bootstrap.servers=127.0.0.1:2\nssl.mode=require", "ssl.mode"},
		"beside a protocol": {httpSink + "security.protocol=SASL_SSL\nsasl.mechanism=PLAIN", "sasl.username"},
		"a file connector":  {"connector.class=FileStreamSink\nssl.mode=require", "ssl.mode"},
		"no connector":      {"topics=t\nssl.mode=require", "ssl.mode"},
	} {
		setup := loadTexts(t, worker, c.connector)
		setup.Cluster()
		if err := setup.Config.Err(); (err == nil) != (c.problem == "") || err != nil &&
			!strings.Contains(err.Error(), c.problem) {
			t.Errorf("%s: got %v, want %q", name, err, c.problem)
		}
	}
}

func TestAConnectorsOwnTokenDoesNotGoToTheRegistry(t *testing.T) {
	sent := make(chan string, 1)
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent <- r.Header.Get("Authorization")
		w.WriteHeader(http.StatusForbidden)
	}))
	defer registry.Close()
	for want, settings := range map[string]string{
		"":              "max.retries=-1\nvalue.converter.schema.registry.url=",
		"Bearer secret": "schema.registry.url=",
	} {
		setup := loadTexts(t, httpSink+"bearer.auth.token=secret\n"+settings+registry.URL)
		_ = setup.Registry(record.ValueSide).Probe(t.Context()) // it is refused
		if got := <-sent; got != want || setup.Config.Err() != nil ||
			slices.Contains(setup.Config.Unread(), "bearer.auth.token") != (want == "") {
			t.Errorf("with %q the registry got %q; %v", settings, got, setup.Config.Err())
		}
	}
}
