// Package kafkatrigger handles the events of Lambda's MSK and self-managed Kafka triggers.
package kafkatrigger

import (
	"context"
	"sync"
	"time"

	"github.com/sluice/sluice/adapters/function"
	"github.com/sluice/sluice/adapters/kafka"
	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/core/pipeline"
)

// Handler runs an event's records through a pipeline and into Kafka.
type Handler struct {
	pipeline *pipeline.Pipeline
	producer *kafka.Producer

	// Jobs keep their memory and schema caches between invocations, which a
	// sync.Pool would drop.
	mu   sync.Mutex
	idle []*job
}

// New returns the handler for a config.
func New(ctx context.Context, setup *wiring.Setup) (*Handler, error) {
	p, err := setup.Pipeline(ctx, pipeline.TopicToTopic)
	if err != nil {
		return nil, err
	}
	return &Handler{pipeline: p, producer: setup.Cluster().NewProducer()}, nil
}

// Handle implements [function.Handler]. It succeeds only when Kafka has
// acknowledged every result and dead letter.
//
// While memory lasts, nothing is sent until every record has been through the
// pipeline. Lambda repeats a failed batch without end, and each try would
// otherwise add another copy of the records before the bad one.
func (h *Handler) Handle(ctx context.Context, event []byte, report *function.Report) ([]byte, error) {
	report.Pipeline = h.pipeline.Name
	j := h.take()
	defer h.release(j)
	if err := j.run(ctx, event); err != nil {
		return nil, err
	}
	for _, l := range j.lanes {
		report.Add(&l.batch)
	}
	if j.oldest > 0 {
		report.Oldest = time.UnixMilli(j.oldest)
	}
	return []byte("null"), nil
}

// Close ends the handler's connections.
func (h *Handler) Close() { h.producer.Close() }

func (h *Handler) take() *job {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.idle) == 0 {
		return newJob(h.pipeline, h.producer)
	}
	j := h.idle[len(h.idle)-1]
	h.idle = h.idle[:len(h.idle)-1]
	return j
}

func (h *Handler) release(j *job) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.idle = append(h.idle, j)
}
