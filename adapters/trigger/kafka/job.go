package kafkatrigger

import (
	"context"
	"fmt"

	"github.com/sluice/sluice/adapters/kafka"
	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/codec/jsoncodec"
	"github.com/sluice/sluice/core/ordered"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
)

// pieceBytes is about how much of an event a lane takes at a time: enough to
// make taking turns cheap, and little enough to still be in the core's cache.
const pieceBytes = 64 << 10

// job turns one event into messages, and sends them. The event is cut into pieces wherever they
// fall, so that a batch from a single partition uses every core too.
type job struct {
	lanes    []*lane
	producer *kafka.Producer

	ctx      context.Context
	event    eventReader
	messages []record.Message // in the event's order
	oldest   int64
}

func newJob(p *pipeline.Pipeline, producer *kafka.Producer) *job {
	j := &job{producer: producer}
	for range ordered.Width() {
		j.lanes = append(j.lanes, &lane{job: j, worker: p.NewWorker()})
	}
	return j
}

// run returns nil once Kafka has acknowledged all that the event becomes.
func (j *job) run(ctx context.Context, event []byte) error {
	j.ctx, j.messages, j.oldest = ctx, j.messages[:0], 0
	for _, l := range j.lanes {
		l.batch.Reset()
	}
	if err := j.event.open(event); err != nil {
		return err
	}
	if err := ordered.Run(j.lanes[:min(len(j.lanes), 1+len(event)/pieceBytes)]); err != nil {
		return err
	}
	return j.send()
}

func (j *job) send() error {
	err := j.producer.Send(j.ctx, j.messages)
	j.messages = j.messages[:0]
	return err
}

// lane implements [ordered.Lane].
type lane struct {
	*job
	worker *pipeline.Worker
	json   jsoncodec.Schemaless
	input  pipeline.Input

	piece   []eventRecord
	headers record.Arena // of the piece
	decoded record.Arena // of one record
	batch   pipeline.Batch
	done    int // records of the piece
	err     error
}

func (l *lane) Fill() (bool, error) {
	l.piece = l.piece[:0]
	l.headers.Reset()
	for size := 0; size < pieceBytes; {
		l.piece = append(l.piece, eventRecord{})
		r := &l.piece[len(l.piece)-1]
		if ok, err := l.event.next(&l.headers, r); !ok {
			l.piece = l.piece[:len(l.piece)-1]
			if err != nil {
				err = fmt.Errorf("the Kafka event is malformed: %w", err)
			}
			return false, err
		}
		if r.Timestamp > 0 && (l.oldest == 0 || r.Timestamp < l.oldest) {
			l.oldest = r.Timestamp
		}
		const envelopeBytes = 128
		size += envelopeBytes + len(r.key.base64.Text()) + len(r.value.base64.Text())
	}
	if err := l.ctx.Err(); err != nil {
		return false, fmt.Errorf("out of time before the batch was transformed; lower the batch size or raise the timeout: %w", err)
	}
	return true, nil
}

func (l *lane) Work() {
	l.done, l.err = 0, nil
	l.fillBatch()
}

func (l *lane) fillBatch() {
	for ; l.done < len(l.piece) && l.err == nil && !l.batch.Full(); l.done++ {
		l.err = l.process(&l.piece[l.done])
	}
}

func (l *lane) process(r *eventRecord) (err error) {
	l.decoded.Reset()
	in := &l.input
	in.Meta = r.Meta
	if in.Key, in.KeyDecoder, err = l.open(&r.key); err == nil {
		in.Value, in.ValueDecoder, err = l.open(&r.value)
	}
	if err != nil {
		return fmt.Errorf("the Kafka event is malformed at topic %s partition %d offset %d: %w", r.Topic, r.Partition, r.Offset, err)
	}
	return l.worker.Process(l.ctx, in, &l.batch)
}

// open returns p's bytes, and their decoder if it is not the pipeline's converter.
func (l *lane) open(p *payload) ([]byte, codec.Decoder, error) {
	data, isJSON, err := p.decode(&l.decoded)
	if isJSON {
		return data, &l.json, err
	}
	return data, nil, err
}

// Drain moves the piece's messages to the job. Their bytes stay in the batch,
// unless that is full: then they are sent, so that memory lasts.
func (l *lane) Drain() error {
	for {
		l.messages = append(l.messages, l.batch.Messages...)
		l.batch.Messages = l.batch.Messages[:0]
		if l.err != nil || !l.batch.Full() {
			return l.err
		}
		if err := l.send(); err != nil {
			return err
		}
		l.batch.DropMessages()
		l.fillBatch()
	}
}
