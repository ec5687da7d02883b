package main

import (
	"bytes"
	"io"
	"os"
	"testing"

	"github.com/sluice/sluice/adapters/files"
	"github.com/sluice/sluice/adapters/function"
	httptrigger "github.com/sluice/sluice/adapters/trigger/http"
	kafkatrigger "github.com/sluice/sluice/adapters/trigger/kafka"
	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/transform/standard"
	"github.com/sluice/sluice/localrun/internal/job"
	"github.com/sluice/sluice/localrun/internal/show"
	"github.com/sluice/sluice/localrun/rig/testenv"
)

// steadyRoutes each prepare a call that takes largeBatch records along a route, within this process.
var steadyRoutes = map[string]func(testing.TB, *bench) func(){
	"transform": func(t testing.TB, b *bench) func() { return transforming(t, b, mixed, "weblogs.properties") },
	"changes":   func(t testing.TB, b *bench) func() { return transforming(t, b, changes, "changes.properties") },
	"kafka": func(t testing.TB, b *bench) func() {
		setup := loadWorkload(t, b, "weblogs.properties", workloadFile("to-avro.properties"))
		handler, err := kafkatrigger.New(t.Context(), setup)
		must(t, err)
		t.Cleanup(handler.Close)
		job := kafkaJob{shape: shape{records: largeBatch, record: weblogs.record}, batch: largeBatch}
		return handling(t, handler, job.events()[0])
	},
	"http": func(t testing.TB, b *bench) func() {
		handler, err := httptrigger.New(t.Context(), loadWorkload(t, b, "weblogs.properties", "topic=weblogs"))
		must(t, err)
		t.Cleanup(handler.Close)
		return handling(t, handler, gatewayEvent(httpJob{records: largeBatch, batch: largeBatch}.bodies()[0]))
	},
}

func transforming(t testing.TB, b *bench, s shape, config string) func() {
	p, err := loadWorkload(t, b, config).DryPipeline(t.Context(), pipeline.TopicToTopic)
	must(t, err)
	s.records = largeBatch
	path, err := b.lines(s)
	must(t, err)
	lines, err := os.ReadFile(path)
	must(t, err)
	printer := show.Printer{Format: show.Values{}, Out: io.Discard}
	return func() {
		feed, err := job.Lines(p, files.Source{Reader: bytes.NewReader(lines)}, false)
		must(t, err)
		must(t, p.Run(t.Context(), pipeline.Job{From: feed, To: printer.Deliver}))
	}
}

func loadWorkload(t testing.TB, b *bench, config string, more ...string) *wiring.Setup {
	database, err := b.countries()
	must(t, err)
	t.Setenv("GEO_BIN", database)
	setup, err := wiring.Load(t.Context(), wiring.Sources{
		Pipeline:   append([]string{workloadFile(config)}, more...),
		Connection: testenv.Broker(t).Connection() + testenv.Registry(t).Connection(),
		Plugins:    standard.Catalog(),
	})
	must(t, err)
	return setup
}

func handling(t testing.TB, handler function.Handler, event []byte) func() {
	return func() {
		var report function.Report
		_, err := handler.Handle(t.Context(), event, &report)
		if must(t, err); report.Out != largeBatch {
			t.Fatalf("%d records went out", report.Out)
		}
	}
}

func TestNoAllocationPerRecord(t *testing.T) {
	for name, prepare := range steadyRoutes {
		// This allows for what a call and each of its pieces allocate, and for the broker.
		if allocs := testing.AllocsPerRun(3, prepare(t, &bench{dir: t.TempDir()})); allocs > largeBatch/5 {
			t.Errorf("%s: %v allocations for %d records", name, allocs, largeBatch)
		}
	}
}

// BenchmarkSteady is what make profile records, for profile-guided builds.
func BenchmarkSteady(b *testing.B) {
	for name, prepare := range steadyRoutes {
		b.Run(name, func(b *testing.B) {
			for call := prepare(b, &bench{dir: b.TempDir()}); b.Loop(); {
				call()
			}
		})
	}
}
