package kafkatrigger

import (
	"fmt"

	"github.com/go-faster/jx"

	"github.com/sluice/sluice/core/record"
)

// Event returns the event in which an MSK trigger would deliver the messages.
func Event(messages []record.Message) []byte {
	var names []string
	partitions := map[string][]record.Message{}
	for _, m := range messages {
		name := fmt.Sprintf("%s-%d", m.Topic, m.Partition)
		if partitions[name] == nil {
			names = append(names, name)
		}
		partitions[name] = append(partitions[name], m)
	}
	var e jx.Encoder
	e.ObjStart()
	e.FieldStart("eventSource")
	e.Str("aws:kafka")
	e.FieldStart("eventSourceArn")
	e.Str("arn:aws:kafka:us-east-1:000000000000:cluster/local/00000000-0000-0000-0000-000000000000-1")
	e.FieldStart("bootstrapServers")
	e.Str("localhost:9092")
	e.FieldStart("records")
	e.ObjStart()
	for _, name := range names {
		e.FieldStart(name)
		e.ArrStart()
		for _, m := range partitions[name] {
			encodeRecord(&e, m)
		}
		e.ArrEnd()
	}
	e.ObjEnd()
	e.ObjEnd()
	return e.Bytes()
}

func encodeRecord(e *jx.Encoder, m record.Message) {
	e.ObjStart()
	e.FieldStart("topic")
	e.Str(m.Topic)
	e.FieldStart("partition")
	e.Int32(m.Partition)
	e.FieldStart("offset")
	e.Int64(m.Offset)
	e.FieldStart("timestamp")
	e.Int64(m.Timestamp)
	e.FieldStart("timestampType")
	e.Str("CREATE_TIME")
	e.FieldStart("key")
	e.Base64(m.Key)
	e.FieldStart("value")
	e.Base64(m.Value)
	e.FieldStart("headers")
	e.ArrStart()
	for _, h := range m.Headers {
		e.ObjStart()
		e.FieldStart(h.Key)
		if h.Value == nil {
			e.Null()
		} else {
			e.ArrStart()
			for _, b := range h.Value {
				e.Int8(int8(b))
			}
			e.ArrEnd()
		}
		e.ObjEnd()
	}
	e.ArrEnd()
	e.ObjEnd()
}
