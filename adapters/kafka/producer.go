package kafka

import (
	"context"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/core/record"
)

// Producer delivers messages. It is safe for concurrent use, and connects on first use.
type Producer struct {
	client func() (*kgo.Client, error)
}

// NewProducer returns a producer for the cluster.
func (c *Cluster) NewProducer() *Producer {
	return &Producer{sync.OnceValues(func() (*kgo.Client, error) {
		return c.Client(context.Background(), kgo.AllowIdempotentProduceCancellation())
	})}
}

// Send delivers the messages in order, and returns nil only once Kafka has
// acknowledged them all. It sets each one's Partition, Offset and Timestamp to
// where it landed. It returns when ctx ends, and never uses the messages after that.
func (p *Producer) Send(ctx context.Context, messages []record.Message) error {
	client, err := p.client()
	if err != nil {
		return err
	}
	records := make([]*kgo.Record, len(messages))
	for i, m := range messages {
		r := &kgo.Record{Topic: m.Topic, Key: m.Key, Value: m.Value}
		if m.Timestamp >= 0 {
			r.Timestamp = time.UnixMilli(m.Timestamp)
		}
		for _, h := range m.Headers {
			r.Headers = append(r.Headers, kgo.RecordHeader(h))
		}
		records[i] = r
	}
	if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil {
		return err
	}
	for i, r := range records {
		messages[i].Partition, messages[i].Offset, messages[i].Timestamp = r.Partition, r.Offset, r.Timestamp.UnixMilli()
	}
	return nil
}

// Close ends the producer's connections.
func (p *Producer) Close() {
	if client, err := p.client(); err == nil {
		client.Close()
	}
}
