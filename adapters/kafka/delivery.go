package kafka

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
)

// carrier takes records to the brokers.
type carrier interface {
	// carry returns nil once each record is stored, or has its err. A refusal fails a record's
	// neighbours in its partition too; with alone, those are none but the round's.
	carry(ctx context.Context, round []*outgoing, alone bool) error
}

// delivery is one Send's work. One that succeeded is used again.
type delivery struct {
	parcel
	cluster  *Cluster
	client   *kgo.Client
	messages []record.Message // nil once packed
	batch    *pipeline.Batch  // whose messages they are, or nil
	// unsure are the topics that are not known to exist.
	unsure []*topicRules
}

// place is a partition of a topic.
type place struct {
	topic     string
	partition int32
}

func (c *Cluster) deliver(
	ctx context.Context, messages []record.Message, batch *pipeline.Batch, send func(context.Context, *delivery) error,
) error {
	if len(messages) == 0 {
		return nil
	}
	if err := c.createTopics(ctx, messages); err != nil {
		return err
	}
	d, _ := c.deliveries.Get().(*delivery)
	if d == nil {
		d = &delivery{cluster: c}
	}
	d.messages, d.batch = messages, batch
	if err := send(ctx, d); err != nil {
		return err
	}
	d.report(messages)
	d.batch, d.client = nil, nil
	c.deliveries.Put(d)
	return nil
}

// run sends all that is unsent. The broker refuses a whole batch for one record's sake,
// so a round that it refuses is sent again in halves, until that record is alone.
func (d *delivery) run(ctx context.Context, client *kgo.Client, to carrier) error {
	if d.client = client; d.messages != nil {
		d.pack(d.messages, func(topic string) *topicRules { return d.rulesOf(ctx, topic) })
		d.packLetters()
		d.messages = nil
	}
	if err := d.screen(ctx); err != nil {
		return err
	}
	whole := d.unsent
	for most, searching := len(d.unsent), false; len(d.unsent) > 0; {
		round, size := d.nextRound(most)
		if err := to.carry(ctx, round, searching); err != nil {
			return err
		}
		failed := firstFailure(round)
		if failed == nil {
			d.unsent, most = d.unsent[len(round):], min(2*most, len(d.unsent))
			continue
		}
		d.unsent = slices.Concat(owed(round), d.unsent[len(round):])
		switch {
		case !isRefused(failed.err):
			return explainFailure(failed)
		case len(round) == 1 && searching:
			d.learnFrom(ctx, failed)
			if err := d.screen(ctx); err != nil {
				return err
			}
		case len(round) > 1 && isTooLarge(failed.err):
			failed.topic.bytesAtOnce.Store(size / 2)
		}
		most, searching = max(len(round)/2, 1), true
	}
	d.unsent = whole // keeps its memory
	return nil
}

func (d *delivery) rulesOf(ctx context.Context, topic string) *topicRules {
	t := d.cluster.rulesOf(ctx, d.client, topic)
	if !t.described && t.leaders.Load() == nil && !slices.Contains(d.unsure, t) {
		d.unsure = append(d.unsure, t)
	}
	return t
}

// nextRound returns the records to send at once, which is all of them unless a topic has refused that.
func (d *delivery) nextRound(most int) (round []*outgoing, size int64) {
	round = d.unsent[:min(most, len(d.unsent))]
	for i, o := range round {
		if i > 0 && size+int64(o.size) > o.topic.bytesAtOnce.Load() {
			return round[:i], size
		}
		size += int64(o.size)
	}
	return round, size
}

// firstFailure prefers an outage to a refusal.
func firstFailure(round []*outgoing) (failed *outgoing) {
	for _, o := range round {
		if o.err != nil && !isRefused(o.err) {
			return o
		} else if o.err != nil && failed == nil {
			failed = o
		}
	}
	return failed
}

func explainFailure(o *outgoing) error {
	access := o.topic.access("Write")
	if o.partitions > 0 {
		const problem = "a record is for partition %d of %s, which has %d"
		return failure(ErrNoSuchPartition, problem, o.source, access.topic(), o.partitions)
	}
	if isAny(o.err, kerr.UnknownTopicOrPartition, kerr.UnknownTopicID) {
		o.topic.expired.Store(true) // so that the next try finds it missing before it sends anything
	}
	return access.Explain(o.err)
}

// owed returns the records that failed, and any that overtook one in its
// partition: a duplicate does less harm than an old value that comes last.
func owed(round []*outgoing) (again []*outgoing) {
	broken := map[place]bool{}
	for _, o := range round {
		at := place{o.record.Topic, o.record.Partition}
		if o.err != nil || broken[at] {
			broken[at], again = true, append(again, o)
		}
	}
	return again
}
