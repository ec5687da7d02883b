package main

import (
	"bytes"
	"io"
	"path/filepath"
	"testing"

	"github.com/sluice/sluice/adapters/files"
	"github.com/sluice/sluice/adapters/function"
	kafkatrigger "github.com/sluice/sluice/adapters/trigger/kafka"
	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/transform/standard"
	"github.com/sluice/sluice/layers/sample"
	"github.com/sluice/sluice/localrun/dryrun"
	"github.com/sluice/sluice/localrun/testenv"
)

const manyRecords = 8000

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func loadWorkload(t *testing.T, connection string, more ...string) *wiring.Setup {
	database := filepath.Join(t.TempDir(), sample.FileName)
	must(t, sample.WriteFile(database))
	t.Setenv("GEO_BIN", database)
	setup, err := wiring.Load(t.Context(), wiring.Sources{
		Pipeline: append([]string{workloadFile("weblogs.properties")}, more...), Connection: connection, Transforms: standard.Catalog(),
	})
	must(t, err)
	return setup
}

// expectNonePerRecord allows for what a call allocates once, and for the broker in this process.
func expectNonePerRecord(t *testing.T, run func()) {
	if allocs := testing.AllocsPerRun(3, run); allocs > manyRecords/10 {
		t.Errorf("%v allocations for %d records", allocs, manyRecords)
	}
}

func TestTransformDoesNotAllocatePerRecord(t *testing.T) {
	p, err := loadWorkload(t, "").DryPipeline(t.Context(), pipeline.TopicToTopic)
	must(t, err)
	var input []byte
	for g, i := newGenerator(), 0; i < manyRecords; i++ {
		input = append(append(input, weblogs.record(g, i)...), '\n')
	}
	expectNonePerRecord(t, func() {
		must(t, dryrun.Stream(t.Context(), p, files.Source{Reader: bytes.NewReader(input)}, dryrun.NewPrinter(p, io.Discard, io.Discard)))
	})
}

func TestTheKafkaFunctionDoesNotAllocatePerRecord(t *testing.T) {
	connection := testenv.Broker(t).Connection() + testenv.Registry(t).Connection()
	handler, err := kafkatrigger.New(t.Context(), loadWorkload(t, connection, workloadFile("to-avro.properties")))
	must(t, err)
	defer handler.Close()
	job := kafkaJob{shape: weblogs, batch: manyRecords}
	job.shape.records = manyRecords
	event := job.events()[0]
	expectNonePerRecord(t, func() {
		var report function.Report
		_, err := handler.Handle(t.Context(), event, &report)
		if must(t, err); report.Out != manyRecords {
			t.Errorf("%d records went out", report.Out)
		}
	})
}
