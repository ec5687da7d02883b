package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kfake"

	kafkatrigger "github.com/sluice/sluice/adapters/trigger/kafka"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/localrun/embedded"
)

// eventBytes is about the most record bytes that fit in Lambda's 6 MB event.
const eventBytes = 4 << 20

// kafkaJob is a stream of events for the Kafka function.
type kafkaJob struct {
	name  string
	shape shape
	batch int
	goal  float64
	// avroOut has the function write the workload's Avro, and not JSON.
	avroOut bool
}

func kafkaRoute(b *bench) error {
	single := weblogs
	single.records = 3000
	jobs := []kafkaJob{
		{"web logs into Avro", weblogs, 8000, 6, true},
		{"batches of 100", weblogs, 100, 3, true},
		{"batches of 1", single, 1, 3, true},
	}
	for _, s := range otherShapes {
		jobs = append(jobs, kafkaJob{s.name, s, 10_000, 3, false})
	}
	var err error
	for _, job := range jobs {
		err = errors.Join(err, b.kafkaFunction(job))
	}
	return err
}

func (b *bench) kafkaFunction(job kafkaJob) error {
	name := "Kafka function: " + job.name
	if !b.wanted(name) {
		return nil
	}
	env, configs, err := b.prepare(job.shape)
	if err != nil {
		return err
	}
	if job.avroOut {
		schema, err := os.ReadFile(workloadFile("weblogs.avsc"))
		if err != nil {
			return err
		}
		env, configs = append(env, "AVRO_OUT="+string(schema)), append(configs, workloadFile("to-avro.properties"))
	}
	env = append(env, "SLUICE_PIPELINE="+strings.Join(configs, ","))
	events := job.events()
	side := func(program string, args ...string) func() (usage, error) {
		return func() (usage, error) {
			return withServices(command(env, program, args...), func(cmd *exec.Cmd) (usage, error) { return measureFunction(cmd, events...) })
		}
	}
	_, err = b.compare(comparison{name, job.shape.records, job.goal, side("kafka/bootstrap"), side("bench/plain", "kafka")})
	return err
}

// events spreads the job's records over events of four partitions.
func (job kafkaJob) events() (events [][]byte) {
	g := newGenerator()
	batch := min(job.batch, eventBytes/len(job.shape.record(g, 0)))
	messages := make([]record.Message, job.shape.records)
	for i := range messages {
		meta := record.Meta{Topic: "weblogs", Partition: int32(i % 4), Offset: int64(i / 4), Timestamp: 1_767_000_000_000 + int64(i)}
		messages[i] = record.Message{Meta: meta, Key: fmt.Appendf(nil, "user%d", g.IntN(1e5)), Value: []byte(job.shape.record(g, i))}
	}
	for some := range slices.Chunk(messages, batch) {
		events = append(events, kafkatrigger.Event(some))
	}
	return events
}

// withServices measures cmd against a fresh broker and registry, which run in
// this process and so are not counted. Both sides find them in their environment.
func withServices(cmd *exec.Cmd, measure func(*exec.Cmd) (usage, error)) (usage, error) {
	services, err := embedded.StartKafka(0, kfake.DefaultNumPartitions(4))
	if err != nil {
		return usage{}, err
	}
	defer services.Close()
	cmd.Env = append(cmd.Env, "BROKER="+services.Broker.Address(), "SLUICE_CONNECTION="+services.Connection())
	return measure(cmd)
}
