package loader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sluice/sluice/adapters/kafka"
	"github.com/sluice/sluice/adapters/s3"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
)

// CheckpointTopic holds every pipeline's checkpoints. The first load creates it.
const CheckpointTopic = "sluice-s3-checkpoints"

const (
	// clockSkew is the most that S3 lets a caller's clock differ from its own.
	clockSkew = 15 * time.Minute
	// earlierUploads is how far back an unfinished load of the same bytes is sought.
	earlierUploads = 7 * 24 * time.Hour
)

// sender is a [kafka.Claim], or else the producer.
type sender interface {
	Send(context.Context, []record.Message) error
	Deliver(context.Context, *pipeline.Batch) error
}

// ledger sends one object's rows, and keeps its checkpoint.
type ledger struct {
	*load
	name   string
	object *s3.Object // nil if it is gone
	// since is a time that no checkpoint of this upload is from before.
	since time.Time

	to          sender
	transaction *kafka.Claim // nil until it is claimed, and for at least once
	looked      *checkpoint  // what read found
}

func (l *load) newLedger(ref s3.Ref, object *s3.Object) *ledger {
	g := &ledger{load: l, name: ledgerName(l.Pipeline, ref), object: object, to: l.producer}
	if object != nil {
		g.since = object.Modified
	} else {
		g.since = l.job.Time.Add(-clockSkew)
	}
	return g
}

// read returns the stored checkpoint. It disturbs nobody who is loading the object.
func (g *ledger) read(ctx context.Context) (checkpoint, error) {
	c, err := g.find(ctx, g.since)
	g.looked = &c
	return c, err
}

// claim fences any other loader, living or dead, which aborts the transaction
// that it has open. It returns the checkpoint, which nobody else can now move.
func (g *ledger) claim(ctx context.Context) (checkpoint, error) {
	if g.settings.ExactlyOnce != "disabled" {
		transaction, err := g.cluster.Claim(ctx, g.name, g.cluster.TransactionTimeout())
		if err != nil {
			return checkpoint{}, explain(err)
		}
		g.to, g.transaction = transaction, transaction
	}
	contested := g.transaction != nil && !g.transaction.IsFirst()
	if g.looked != nil && !contested {
		return *g.looked, nil
	}
	c, err := g.find(ctx, g.since)
	if err == nil && c.Format != checkpointFormat && contested && g.object != nil && g.object.Version == "" {
		return g.find(ctx, g.since.Add(-earlierUploads)) // the id has been used, perhaps for another upload
	}
	return c, err
}

func (g *ledger) find(ctx context.Context, since time.Time) (c checkpoint, err error) {
	var invalid error
	err = g.journal.Find(ctx, g.name, since, func(text []byte) (enough bool) {
		c, invalid = g.open(ctx, text)
		// A repeated event is spared the checkpoints that have been written since its own.
		return invalid != nil || c.Done && (g.object == nil || c.startFor(g.object, g.job.Sequencer).Done)
	})
	if err = cmp.Or(err, invalid); err != nil || c.Format != 0 {
		return c, err
	}
	// Format 1 is the metadata of the one offset of a group, which has the same name.
	offset, err := g.cluster.GroupOffset(ctx, g.name, g.transaction != nil)
	if err != nil || offset.Topic == "" {
		return c, err
	}
	c, err = parseCheckpoint([]byte(offset.Metadata))
	c.Topic = severalTopics // it does not say where all its rows went
	return c, err
}

// open returns a stored checkpoint, or one at the start if its rows have been deleted with their topic.
func (g *ledger) open(ctx context.Context, text []byte) (checkpoint, error) {
	c, err := parseCheckpoint(text)
	if err != nil || c.TopicID == "" {
		return c, err
	}
	if id, err := g.cluster.TopicID(ctx, c.Topic); err != nil || id != c.TopicID {
		return checkpoint{Format: c.Format}, err
	}
	return c, nil
}

func (g *ledger) deliver(ctx context.Context, batch *pipeline.Batch) error {
	return explain(g.to.Deliver(ctx, batch))
}

// commit stores c, together with the rows sent since the last commit.
func (g *ledger) commit(ctx context.Context, c *checkpoint) (err error) {
	if c.TopicID == "" && c.Topic != "" && c.Topic != severalTopics {
		if c.TopicID, err = g.cluster.TopicID(ctx, c.Topic); err != nil {
			return err
		}
	}
	err = g.to.Send(ctx, g.journal.Entry(g.name, c.encode(), g.object.Modified))
	if err == nil && g.transaction != nil {
		err = g.transaction.Commit(ctx)
	}
	return explain(err)
}

// close aborts what is not committed.
func (g *ledger) close(ctx context.Context) {
	if g.transaction != nil {
		g.transaction.Abort(ctx)
	}
}

func explain(err error) error {
	if errors.Is(err, kafka.ErrNoTransactions) {
		return fmt.Errorf("%w; or set exactly.once.source.support=disabled, and rows arrive at least once", err)
	}
	return err
}
