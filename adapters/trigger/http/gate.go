package httptrigger

import (
	"context"
	"errors"

	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
)

// HeaderCaller marks a dead letter as a caller's. It holds the address that
// http.address.field was given, or nothing.
const HeaderCaller = pipeline.SluiceHeaderPrefix + "caller"

var errRoutedToClosed = errors.New("its content routes it to a topic that is not in http.topics")

// Gate is a pipeline's worker for callers' records, whether they come in a request
// or are replayed from dead letters. It is not safe for concurrent use.
//
// It fills in the caller's address, and keeps callers from choosing a topic through
// a transform that reads it from the record. The topics that routers make from the
// name alone are the config's choice, and need no listing.
type Gate struct {
	worker  *pipeline.Worker
	stamp   addressStamp
	allowed allowedTopics
	// start is the record's first topic, and renamed what such routers last made of it.
	start, renamed string
	// chosen is whether any other transform has moved the record.
	chosen bool
	// permitted is the last topic that was found to be allowed.
	permitted string
}

// NewGate returns a gate to p, whose route is [pipeline.Source].
func NewGate(p *pipeline.Pipeline, s Settings) *Gate {
	g := &Gate{worker: p.NewWorker(), stamp: addressStamp{path: s.addressPath}, allowed: newAllowedTopics(p, s)}
	g.worker.Trace, g.worker.Permit = g.trace, g.permit
	return g
}

// Process is [pipeline.Worker.Process] for an input with its own ValueDecoder, from
// the caller with the given address, which is empty if it is not known.
func (g *Gate) Process(ctx context.Context, in *pipeline.Input, address string, out *pipeline.Batch) error {
	if !g.stamp.path.IsZero() {
		g.stamp.Decoder, g.stamp.address, in.ValueDecoder = in.ValueDecoder, address, &g.stamp
	}
	return g.worker.Process(ctx, in, out)
}

func (g *Gate) trace(step *transform.Step, r *record.Record) {
	switch {
	case step == nil:
		g.start, g.renamed, g.chosen = r.Topic, r.Topic, false
	case g.chosen || r.Topic == g.renamed || r.Topic == g.start:
	case routesByName(step.Class):
		g.renamed = r.Topic
	default:
		g.chosen = true
	}
}

func (g *Gate) permit(topic string) error {
	if !g.chosen || topic == g.permitted {
		return nil
	}
	if !g.allowed.has(topic) {
		return errRoutedToClosed
	}
	g.permitted = topic
	return nil
}

func routesByName(class string) bool {
	switch transform.ShortName(class) {
	case "RegexRouter", "TimestampRouter", "MessageTimestampRouter", "ByLogicalTableRouter", "ToLogicalTopicRouter":
		return true
	}
	return false
}
