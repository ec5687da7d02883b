package kafkatrigger

import (
	"errors"
	"fmt"

	"github.com/go-faster/jx"
	"github.com/segmentio/asm/base64"

	"github.com/sluice/sluice/core/codec/avrocodec"
	"github.com/sluice/sluice/core/record"
)

var errNotKafkaEvent = errors.New(`this is not a Kafka event: it has no "records"; check the function's trigger`)

// eventRecord is a record as the event has it. It borrows from the event.
type eventRecord struct {
	record.Meta
	key, value payload
}

// payload is a key or a value.
type payload struct {
	base64 []byte // nil for a null
	// These are set by Lambda's own Schema Registry integration.
	format, schemaID []byte
}

// eventReader reads the records of an MSK or self-managed Kafka event, one by
// one. aws-lambda-go's own type loses tombstones, and costs ten times as much.
type eventReader struct {
	tokens     jx.Decoder
	partitions jx.ObjIter
	records    jx.ArrIter
	inside     bool // a partition's list
}

func (e *eventReader) open(event []byte) error {
	e.tokens.ResetBytes(event)
	e.inside = false
	members, err := e.tokens.ObjIter()
	for err == nil && members.Next() {
		if string(members.Key()) != "records" {
			err = e.tokens.Skip()
		} else if e.partitions, err = e.tokens.ObjIter(); err == nil {
			return nil
		}
	}
	return errNotKafkaEvent
}

// next reads a record into r, or returns false at the end.
func (e *eventReader) next(a *record.Arena, r *eventRecord) (_ bool, err error) {
	for !e.inside || !e.records.Next() {
		if e.inside && e.records.Err() != nil {
			return false, e.records.Err()
		}
		if !e.partitions.Next() {
			return false, e.partitions.Err()
		}
		if e.records, err = e.tokens.ArrIter(); err != nil {
			return false, err
		}
		e.inside = true
	}
	*r = eventRecord{Meta: record.NewMeta("")}
	members, err := e.tokens.ObjIter()
	for err == nil && members.Next() {
		err = e.member(a, r, members.Key())
	}
	if err == nil {
		err = members.Err()
	}
	if err == nil && r.Topic == "" {
		err = errors.New("a record has no topic")
	}
	return err == nil, err
}

func (e *eventReader) member(a *record.Arena, r *eventRecord, name []byte) (err error) {
	d := &e.tokens
	if d.Next() == jx.Null {
		return d.Null()
	}
	switch string(name) {
	case "topic":
		var topic []byte
		topic, err = d.StrBytes()
		r.Topic = record.TextOf(topic)
	case "partition":
		var quotable jx.Num // AWS's own examples put it in quotes
		var partition int64
		if quotable, err = d.Num(); err == nil {
			partition, err = quotable.Int64()
		}
		r.Partition = int32(partition)
	case "offset":
		r.Offset, err = d.Int64()
	case "timestamp":
		r.Timestamp, err = d.Int64()
	case "key":
		r.key.base64, err = d.StrBytes()
	case "value":
		r.value.base64, err = d.StrBytes()
	case "headers":
		r.Headers, err = readHeaders(a, d)
	case "keySchemaMetadata":
		err = r.key.readMetadata(d)
	case "valueSchemaMetadata":
		err = r.value.readMetadata(d)
	default:
		err = d.Skip()
	}
	return err
}

// readHeaders reads a list of objects that each hold one header.
func readHeaders(a *record.Arena, d *jx.Decoder) (headers []record.Header, err error) {
	err = d.Arr(func(d *jx.Decoder) error {
		return d.ObjBytes(func(d *jx.Decoder, name []byte) error {
			if len(headers) == cap(headers) {
				headers = append(a.Headers(2*len(headers)+2), headers...)
			}
			value, err := readHeaderValue(a, d)
			headers = append(headers, record.Header{Key: record.TextOf(name), Value: value})
			return err
		})
	})
	return headers, err
}

// readHeaderValue reads a list of bytes, which Lambda writes signed, as Java has them.
func readHeaderValue(a *record.Arena, d *jx.Decoder) ([]byte, error) {
	if d.Next() == jx.Null {
		return nil, d.Null()
	}
	value := a.Buffer()
	bytes, err := d.ArrIter()
	for err == nil && bytes.Next() {
		var b int16
		if b, err = d.Int16(); b < -128 || b > 255 {
			err = errors.New("a header holds a number that is not a byte")
		}
		value = append(value, byte(b))
	}
	if err == nil {
		err = bytes.Err()
	}
	return a.Keep(value), err
}

func (p *payload) readMetadata(d *jx.Decoder) error {
	return d.ObjBytes(func(d *jx.Decoder, name []byte) (err error) {
		switch isText := d.Next() == jx.String; {
		case string(name) == "dataFormat" && isText:
			p.format, err = d.StrBytes()
		case string(name) == "schemaId" && isText:
			p.schemaID, err = d.StrBytes()
		default:
			err = d.Skip()
		}
		return err
	})
}

// decode returns the payload as the topic has it, or else as the plain JSON that
// Lambda has made of it. The prefix that Lambda stripped from Avro is put back.
func (p *payload) decode(a *record.Arena) (data []byte, isJSON bool, err error) {
	if p.base64 == nil {
		return nil, false, nil
	}
	const prefixSize = avrocodec.MaxFrameSize
	framed := a.Bytes(prefixSize + base64.StdEncoding.DecodedLen(len(p.base64)))
	n, err := base64.StdEncoding.Decode(framed[prefixSize:cap(framed)], p.base64)
	if err != nil {
		return nil, false, fmt.Errorf("a key or value is not base64: %w", err)
	}
	data = framed[prefixSize : prefixSize+n]
	switch format := string(p.format); {
	// AWS does not document which of the two formats it names after turning Avro into JSON.
	case format == "JSON", format != "" && n > 0 && data[0] == '{' && jx.Valid(data):
		return data, true, nil
	case format == "AVRO":
		prefix := avrocodec.AppendFrame(framed, record.TextOf(p.schemaID))
		start := prefixSize - len(prefix)
		data = framed[start : prefixSize+n]
		copy(data, prefix)
	}
	return data, false, nil
}
