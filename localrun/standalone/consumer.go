package standalone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/adapters/kafka"
	"github.com/sluice/sluice/core/await"
	"github.com/sluice/sluice/core/pipeline"
)

const (
	// pollRecords bounds a batch, and so what a kill repeats.
	pollRecords = 10_000
	// discoveryInterval is how soon a new topic is noticed.
	discoveryInterval = 2 * time.Second
)

// consumer reads topics in a group, and is a FileStreamSink or writes to other topics.
type consumer struct {
	connector
	isSink bool
	sink   *fileSink
	client *kgo.Client
}

func (c *consumer) group() string { return cmp.Or(c.Group, "connect-"+c.pipeline.Name) }

func (c *consumer) reads(topic string) bool {
	if c.TopicsRegex == nil {
		return slices.Contains(c.pipeline.Topics, topic)
	}
	matches, _ := c.TopicsRegex.Matches(topic) // a match that times out is none
	return matches
}

func (c *consumer) open(ctx context.Context) (err error) {
	for _, topic := range c.pipeline.Topics {
		if c.embedded != nil {
			_ = c.embedded.Broker.CreateTopic(topic, 1, nil) // another connector may have made it
		}
	}
	c.client, err = c.cluster.Consumer(ctx,
		kgo.ConsumerGroup(c.group()),
		kgo.DisableAutoCommit(),
		kgo.BlockRebalanceOnPoll(),
		// Committing transaction markers too lets the group's offset reach the topic's end.
		kgo.KeepControlRecords(),
		kgo.MetadataMinAge(100*time.Millisecond),
		// A member that was killed holds its partitions for this long.
		kgo.SessionTimeout(10*time.Second),
	)
	if err == nil && c.isSink {
		c.sink, err = openSink(c.File, c.Stdout)
	}
	return err
}

func (c *consumer) close() {
	if c.client != nil {
		c.client.CloseAllowingRebalance()
	}
	if c.sink != nil {
		c.sink.close()
	}
	c.producer.Close()
}

// subscribe starts reading whichever of the consumer's topics now exist, and returns them.
func (c *consumer) subscribe(ctx context.Context) ([]string, error) {
	topics, err := kafka.ExistingTopics(ctx, c.client, c.pipeline.Topics)
	topics = slices.DeleteFunc(topics, func(topic string) bool { return !c.reads(topic) })
	reading := c.client.GetConsumeTopics()
	for _, topic := range topics {
		if !slices.Contains(reading, topic) {
			c.client.AddConsumeTopics(topic)
		}
	}
	return topics, err
}

func (c *consumer) run(ctx context.Context) error {
	if _, err := c.subscribe(ctx); err != nil {
		return unlessStopped(ctx, err)
	}
	go func() {
		for await.Time(ctx, discoveryInterval) {
			_, _ = c.subscribe(ctx) // the next turn tries again
		}
	}()
	w := c.pipeline.NewWorker()
	var batch pipeline.Batch
	var records []*kgo.Record
	for ctx.Err() == nil {
		fetches := c.client.PollRecords(ctx, pollRecords)
		records = slices.AppendSeq(records[:0], fetches.RecordsAll())
		// A batch that was given up on midway would be delivered twice.
		err := c.handle(context.WithoutCancel(ctx), w, records, &batch)
		c.client.AllowRebalance()
		if err = cmp.Or(err, c.fetchFailure(fetches)); err != nil {
			return unlessStopped(ctx, err)
		}
	}
	return nil
}

// fetchFailure returns the first error that trying again will not mend, and logs the others.
func (c *consumer) fetchFailure(fetches kgo.Fetches) error {
	for _, f := range fetches.Errors() {
		if refusal, ok := errors.AsType[*kerr.Error](f.Err); ok && !refusal.Retriable && !isRebalance(refusal) {
			return c.cluster.Diagnose(f.Err)
		} else if !errors.Is(f.Err, context.Canceled) {
			c.logf("%s: %v", c.pipeline.Name, f.Err)
		}
	}
	return nil
}

func isRebalance(err error) bool {
	return errors.Is(err, kerr.RebalanceInProgress) || errors.Is(err, kerr.IllegalGeneration) || errors.Is(err, kerr.UnknownMemberID)
}

// handle delivers and commits the records, or those before the first that fails.
func (c *consumer) handle(ctx context.Context, w *pipeline.Worker, records []*kgo.Record, batch *pipeline.Batch) (failure error) {
	batch.Reset()
	var in pipeline.Input
	if c.isSink {
		in.KeyEncoder, in.ValueEncoder = printer{}, printer{}
	}
	for i, r := range records {
		if in.Message = kafka.MessageOf(r); !r.Attrs.IsControl() {
			failure = w.Process(ctx, &in, batch)
		}
		if failure != nil {
			return errors.Join(failure, c.commit(ctx, records[:i], batch))
		}
		if batch.Full() {
			if err := c.commit(ctx, records[:i+1], batch); err != nil {
				return err
			}
			batch.Reset()
		}
	}
	return c.commit(ctx, records, batch)
}

// commit delivers the batch, and then commits the records that it was made from.
func (c *consumer) commit(ctx context.Context, records []*kgo.Record, batch *pipeline.Batch) error {
	if len(records) == 0 {
		return nil
	}
	if err := c.deliver(ctx, batch); err != nil {
		return err
	}
	c.logRejected(c.pipeline.Name, batch)
	// After a rebalance, the partitions' new reader repeats these records.
	if err := c.client.CommitRecords(ctx, records...); err != nil && !isRebalance(err) {
		return fmt.Errorf("committing offsets: %w", c.cluster.Diagnose(err))
	}
	return nil
}

func (c *consumer) deliver(ctx context.Context, batch *pipeline.Batch) error {
	toKafka := batch.Messages
	if c.isSink {
		var err error
		if toKafka, err = c.sink.write(c.pipeline, batch.Messages); err != nil {
			return err
		}
	}
	for i, m := range toKafka {
		if (i == 0 || m.Topic != toKafka[i-1].Topic) && c.reads(m.Topic) {
			return fmt.Errorf("the pipeline would write back into %s, which it reads, and loop for ever; narrow topics.regex", m.Topic)
		}
	}
	return c.producer.Send(ctx, toKafka)
}
