package testenv

import (
	"cmp"
	"context"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/sluice/sluice/localrun/embedded"
)

// Broker starts an embedded broker for the length of the test.
func Broker(t testing.TB, options ...kfake.Opt) *embedded.Broker {
	t.Helper()
	b, err := embedded.StartBroker(options...)
	check(t, err)
	t.Cleanup(b.Close)
	return b
}

// ForgetWrites makes broker acknowledge every write, and store none.
func ForgetWrites(broker *embedded.Broker) {
	broker.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		response := request.ResponseKind().(*kmsg.ProduceResponse)
		for _, topic := range request.(*kmsg.ProduceRequest).Topics {
			answer := kmsg.ProduceResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID}
			for _, p := range topic.Partitions {
				answer.Partitions = append(answer.Partitions,
					kmsg.ProduceResponseTopicPartition{Partition: p.Partition})
			}
			response.Topics = append(response.Topics, answer)
		}
		return response, nil, true
	})
}

// Cluster is an embedded broker, or an [Apache] cluster.
type Cluster interface{ Address() string }

// Client returns a plain client of b for the length of the test.
func Client(t testing.TB, b Cluster, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(b.Address()), kgo.AllowAutoTopicCreation())...)
	check(t, err)
	t.Cleanup(client.Close)
	return client
}

// Records returns the committed records of topic, by partition and offset, as a
// client that shares no code with sluice reads them.
func Records(t testing.TB, b Cluster, topic string) (records []*kgo.Record) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	client := Client(t, b, kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		kgo.FetchMaxWait(50*time.Millisecond))
	defer client.Close()
	ends, err := kadm.NewClient(client).ListCommittedOffsets(ctx, topic)
	check(t, err)
	unread := map[int32]int64{}
	for partition, end := range ends[topic] {
		if end.Err == nil && end.Offset > 0 {
			unread[partition] = end.Offset
		}
	}
	for client.AddConsumeTopics(topic); len(unread) > 0; {
		fetches := client.PollFetches(ctx)
		check(t, fetches.Err())
		for r := range fetches.RecordsAll() {
			if !r.Attrs.IsControl() {
				records = append(records, r)
			}
			if r.Offset+1 >= unread[r.Partition] {
				delete(unread, r.Partition)
			}
		}
	}
	slices.SortStableFunc(records, func(a, b *kgo.Record) int { return cmp.Compare(a.Partition, b.Partition) })
	return records
}

// Values returns the values of [Records], as text.
func Values(t testing.TB, b Cluster, topic string) (values []string) {
	t.Helper()
	for _, r := range Records(t, b, topic) {
		values = append(values, string(r.Value))
	}
	return values
}

// Registry starts an embedded Schema Registry for the length of the test.
func Registry(t testing.TB, options ...srfake.Option) *embedded.Registry {
	t.Helper()
	r, err := embedded.StartRegistry(options...)
	check(t, err)
	t.Cleanup(r.Close)
	return r
}

// S3 starts an embedded S3 for the length of the test. Add its Env to that of a process.
func S3(t testing.TB) *embedded.S3 {
	t.Helper()
	s, err := embedded.StartS3(embedded.S3Options{})
	check(t, err)
	t.Cleanup(s.Close)
	return s
}

// Upload stores an object in s.
func Upload(t testing.TB, s *embedded.S3, bucket, key, content string) embedded.Upload {
	t.Helper()
	upload, err := s.Put(bucket, key, []byte(content))
	check(t, err)
	return upload
}
