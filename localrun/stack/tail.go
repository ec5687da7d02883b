package stack

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/adapters/kafka"
	"github.com/sluice/sluice/core/record"
)

// Tail reads what has been committed to some topics since it last looked. It is
// not safe for concurrent use.
type Tail struct {
	client *kgo.Client
	wanted func(topic string) bool
	next   map[partition]int64
	joined map[partition]bool
}

type partition struct {
	topic  string
	number int32
}

// NewTail returns a tail at the start of the wanted topics, present and future. Close it when done.
func NewTail(ctx context.Context, cluster *kafka.Cluster, wanted func(topic string) bool) (*Tail, error) {
	// A transaction's marker may be the last record, so it must be seen to know the end.
	client, err := cluster.Consumer(ctx, kgo.KeepControlRecords(), kgo.MetadataMinAge(10*time.Millisecond), kgo.FetchMaxWait(250*time.Millisecond))
	return &Tail{client, wanted, map[partition]int64{}, map[partition]bool{}}, err
}

// Close ends the tail's connections.
func (t *Tail) Close() { t.client.Close() }

// Skip moves to the end without reading.
func (t *Tail) Skip(ctx context.Context) (err error) {
	t.next, err = t.unread(ctx)
	return err
}

// Read calls visit for each record up to the present end, in order within a partition.
func (t *Tail) Read(ctx context.Context, visit func(record.Message)) error {
	ends, err := t.unread(ctx)
	if err != nil {
		return err
	}
	for p := range ends {
		if !t.joined[p] {
			t.joined[p] = true
			t.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{p.topic: {p.number: kgo.NewOffset().At(t.next[p])}})
		}
	}
	for len(ends) > 0 {
		fetches := t.client.PollFetches(ctx)
		for r := range fetches.RecordsAll() {
			p := partition{r.Topic, r.Partition}
			if t.next[p] = r.Offset + 1; t.next[p] >= ends[p] {
				delete(ends, p)
			}
			if !r.Attrs.IsControl() {
				visit(kafka.MessageOf(r))
			}
		}
		if err := fetches.Err0(); err != nil {
			return err
		}
	}
	return nil
}

// unread returns the end of each partition that has more to read.
func (t *Tail) unread(ctx context.Context) (map[partition]int64, error) {
	admin, ends := kadm.NewClient(t.client), map[partition]int64{}
	// What the function has only just created is not in the client's cache.
	metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, t.client)
	if err != nil {
		return nil, err
	}
	var topics []string
	for _, topic := range metadata.Topics {
		if !topic.IsInternal && topic.Topic != nil && t.wanted(*topic.Topic) {
			topics = append(topics, *topic.Topic)
		}
	}
	if len(topics) == 0 {
		return ends, nil
	}
	offsets, err := admin.ListCommittedOffsets(ctx, topics...)
	offsets.Each(func(end kadm.ListedOffset) {
		if p := (partition{end.Topic, end.Partition}); end.Offset > t.next[p] {
			ends[p] = end.Offset
		}
	})
	return ends, errors.Join(err, offsets.Error())
}
