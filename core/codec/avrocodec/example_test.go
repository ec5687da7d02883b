package avrocodec_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/core/codec/avrocodec"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/localrun/embedded"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// Register a schema, frame a row with its id, and produce it.
func Example() {
	ctx := context.Background()
	broker, registry := must(embedded.StartBroker()), must(embedded.StartRegistry())
	defer broker.Close()
	defer registry.Close()
	setup := must(wiring.Load(ctx, wiring.Sources{Connection: broker.Connection() + registry.Connection()}))

	schema := must(avrocodec.Parse(`{"type": "record", "name": "LogEntry", "namespace": "pl.sznapka", "fields": [
		{"name": "time", "type": "string"}, {"name": "level", "type": "string"},
		{"name": "channel", "type": "string"}, {"name": "message", "type": "string"}]}`))
	id := must(setup.Registry(record.ValueSide).Register(ctx, "logs-value", schema.Document, false))

	row := record.Object([]record.Field{
		{Name: "time", Value: record.String("2020-09-24 20:45:00")},
		{Name: "level", Value: record.String("info")},
		{Name: "channel", Value: record.String("main")},
		{Name: "message", Value: record.String("Some log entry has been produced")},
	})
	message := record.Message{Meta: record.NewMeta("logs")}
	encoder := avrocodec.NewEncoder(record.ValueSide, avrocodec.Registered{Document: schema.Document, ID: id})
	message.Value = must(encoder.Encode(ctx, nil, &message.Meta, row))

	producer := setup.Cluster().NewProducer()
	defer producer.Close()
	err := producer.Send(ctx, []record.Message{message}) // returns once Kafka has acknowledged it
	fmt.Printf("%q %v\n", message.Value, err)
	// Output: "\x00\x00\x00\x00\x01&2020-09-24 20:45:00\binfo\bmain@Some log entry has been produced" <nil>
}
