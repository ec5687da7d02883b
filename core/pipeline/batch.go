package pipeline

import (
	"github.com/sluice/sluice/core/record"
)

// Batch collects what a worker makes. It owns its messages' bytes until Reset,
// so keep it until Kafka has acknowledged them. The zero Batch is ready.
type Batch struct {
	// Messages are the results and the dead letters, in the order of their inputs.
	Messages []record.Message
	// Rejected are the bad records that were tolerated, with or without a dead letter.
	Rejected []*RecordError
	// Story is what the pipeline's [Narrator], if it has one, told of the inputs.
	Story []byte
	Counts

	arena record.Arena
	held  int // about how many bytes the messages take
}

// fullBytes is more than a source's ordinary batch comes to. But a result can
// be any number of times its input, so the input's size is no bound on memory.
const fullBytes = 16 << 20

// Full reports whether the batch should be delivered before more is added.
func (b *Batch) Full() bool { return b.held > fullBytes }

func (b *Batch) hold(size int) {
	const bookkeeping = 256 // the message itself, and the producer's record of it
	b.held += bookkeeping + size
}

// Counts say what became of records.
type Counts struct {
	In           int
	Out          int // results; one input can make several
	Filtered     int // inputs that a transform dropped
	DeadLettered int
	Skipped      int // bad records with no dead-letter topic to go to
	LookupMisses int
}

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.In += other.In
	c.Out += other.Out
	c.Filtered += other.Filtered
	c.DeadLettered += other.DeadLettered
	c.Skipped += other.Skipped
	c.LookupMisses += other.LookupMisses
}

// Reset empties the batch, and keeps its memory.
func (b *Batch) Reset() {
	b.Rejected, b.Story, b.Counts = b.Rejected[:0], b.Story[:0], Counts{}
	b.DropMessages()
}

// DropMessages is Reset for the messages alone.
func (b *Batch) DropMessages() {
	b.Messages, b.held = b.Messages[:0], 0
	b.arena.Reset()
}

func (b *Batch) cloneHeaders(headers []record.Header) []record.Header {
	if len(headers) == 0 {
		return nil
	}
	own := append(b.arena.Headers(len(headers)), headers...)
	for i, h := range own {
		own[i] = record.Header{Key: record.TextOf(b.arena.CloneBytes(record.BytesOf(h.Key))), Value: b.arena.CloneBytes(h.Value)}
	}
	return own
}
