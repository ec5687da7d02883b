package kafka

import (
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/core/record"
)

// MessageOf returns r as a message, which borrows its bytes.
func MessageOf(r *kgo.Record) record.Message {
	m := record.Message{
		Meta: record.Meta{Topic: r.Topic, Partition: r.Partition, Offset: r.Offset},
		Key:  r.Key, Value: r.Value,
	}
	m.Timestamp = max(r.Timestamp.UnixMilli(), record.None)
	if len(r.Headers) > 0 {
		m.Headers = make([]record.Header, len(r.Headers))
		for i, h := range r.Headers {
			m.Headers[i] = record.Header(h)
		}
	}
	return m
}

// outgoing is a message in franz-go's hands. It is its own record's context,
// which is how the partitioner and the promise find it.
type outgoing struct {
	endless
	record kgo.Record
	topic  *topicRules
	traits
	// partitions is how many the topic had, if the one pinned is not among them.
	partitions int
	err        error
	// refusal is why the broker does not take it, once that is certain.
	refusal error
}

type traits struct {
	index  int32 // among the Send's messages
	source int32 // the message's Partition
	size   int32

	pinned, fromContent bool
	stamped             bool // its timestamp is ours
	letter              bool
	rekeyed             bool // its key says nothing of its partition
	withdrawn           bool // its input has been set aside
}

// endless is context.Background without a field to read: franz-go may still
// ask a record's context whether it is done when the record is being used again.
type endless struct{}

func (endless) Deadline() (deadline time.Time, ok bool) { return deadline, false }
func (endless) Done() <-chan struct{}                   { return nil }
func (endless) Err() error                              { return nil }
func (endless) Value(any) any                           { return nil }

// mostHeaders is the size at which a parcel's blocks of headers stop doubling.
const mostHeaders = 1 << 16

// parcel is a copy of a Send's messages. franz-go may read a record long after
// its sender has given up, so it is never shown the caller's bytes.
type parcel struct {
	all     []outgoing
	bytes   record.Arena
	headers []kgo.RecordHeader
	now     time.Time
	// unsent are those of all that Kafka has yet to acknowledge.
	unsent []*outgoing
}

func (p *parcel) pack(messages []record.Message, rulesOf func(topic string) *topicRules) {
	if cap(p.all) < len(messages) {
		p.all = make([]outgoing, len(messages), len(messages)+len(messages)/4)
	}
	p.all, p.unsent, p.headers = p.all[:len(messages)], p.unsent[:0], p.headers[:0]
	p.bytes.Reset()
	p.now = time.UnixMilli(time.Now().UnixMilli())
	var topic *topicRules
	for i := range messages {
		m, o := &messages[i], &p.all[i]
		if topic == nil || topic.topic != m.Topic {
			topic = rulesOf(m.Topic)
		}
		p.fill(o, m, topic)
		o.index, p.unsent = int32(i), append(p.unsent, o)
	}
}

func (p *parcel) fill(o *outgoing, m *record.Message, topic *topicRules) {
	o.topic, o.partitions, o.refusal = topic, 0, nil
	o.traits = traits{
		source: m.Partition, size: int32(m.Size()),
		pinned: m.Pinned, fromContent: m.TopicFromContent, stamped: m.Timestamp < 0,
	}
	if o.fromContent && !topic.unnamed.Load() {
		topic.unnamed.Store(true)
	}
	r := &o.record
	r.Context, r.Topic, r.Timestamp = o, topic.topic, p.now
	if !o.stamped {
		r.Timestamp = time.UnixMilli(m.Timestamp)
	}
	r.Key, r.Value = p.bytes.CloneBytes(m.Key), p.bytes.CloneBytes(m.Value)
	// Earlier records keep their block alive, so the small steps of append would take five times the memory.
	if cap(p.headers)-len(p.headers) < len(m.Headers) {
		p.headers = make([]kgo.RecordHeader, 0, max(min(2*cap(p.headers), mostHeaders), len(m.Headers)))
	}
	first := len(p.headers)
	for _, h := range m.Headers {
		key := record.TextOf(p.bytes.CloneBytes(record.BytesOf(h.Key)))
		p.headers = append(p.headers, kgo.RecordHeader{Key: key, Value: p.bytes.CloneBytes(h.Value)})
	}
	r.Headers = p.headers[first:]
}

// report tells the messages where they landed.
func (p *parcel) report(messages []record.Message) {
	for i := range messages {
		m, r := &messages[i], &p.all[i].record
		m.Partition, m.Offset, m.Timestamp = r.Partition, r.Offset, r.Timestamp.UnixMilli()
	}
}
