package pipeline

import (
	"context"
	"iter"
	"sort"

	"github.com/sluice/sluice/core/record"
)

// Batch is what became of some consecutive records of a source.
type Batch struct {
	results
	// Full says that it is delivered because its results have grown too large to hold.
	Full bool

	spans    []span
	worker   *worker
	survives func(error) bool
}

type results struct {
	// Messages are the results and the dead letters, in the order of their inputs.
	Messages []record.Message
	// Outcomes has one entry for each input.
	Outcomes []Outcome
	// Story is what the pipeline's hooks told of the inputs.
	Story []byte
	Tally

	bytes int // about how much memory the messages take
}

// Outcome is what became of one input.
type Outcome struct {
	// Its messages are those from First up to End. If Err is set, they are its dead letter or nothing.
	First, End int
	// Err is a [*RecordError], or another failure that the job survives.
	Err error
}

// span is the records of one piece that a batch has.
type span struct {
	piece      Piece
	first, end int
}

// All yields each message, and whether it is a dead letter.
func (b *Batch) All() iter.Seq2[*record.Message, bool] {
	return func(yield func(*record.Message, bool) bool) {
		for _, o := range b.Outcomes {
			for i := o.First; i < o.End; i++ {
				if !yield(&b.Messages[i], o.Err != nil) {
					return
				}
			}
		}
	}
}

// InputOf returns the number of the input that made one of the Messages.
func (b *Batch) InputOf(message int) int {
	return sort.Search(len(b.Outcomes), func(i int) bool { return b.Outcomes[i].End > message })
}

// Locate returns the piece that one of the inputs is from, and its number there.
func (b *Batch) Locate(input int) (Piece, int) {
	for _, s := range b.spans {
		if input < s.end-s.first {
			return s.piece, s.first + input
		}
		input -= s.end - s.first
	}
	panic("the batch has no such input")
}

// SetAside makes a bad record of an input whose result the destination refuses, and leaves it no
// messages. It returns the dead letter to send, if there is one, or an error if that is not tolerated.
func (b *Batch) SetAside(ctx context.Context, input int, cause error) ([]record.Message, error) {
	w, o, late := b.worker, &b.Outcomes[input], new(part)
	if err := b.recall(input); err != nil {
		return nil, err
	}
	w.begin(ctx, late)
	err := w.settle(w.blame(StageProduce, "", "", cause))
	if err != nil && (b.survives == nil || !b.survives(err)) {
		return nil, err
	}
	b.Add(&late.Tally)
	b.Out -= o.End - o.First
	o.End, o.Err = o.First, w.blamed
	return late.Messages, nil
}

// recall puts one of the inputs in the worker's hand again.
func (b *Batch) recall(input int) error {
	piece, i := b.Locate(input)
	b.worker.in = Input{}
	return piece.Input(i, &b.worker.in)
}

// PositionOf says which record one of the inputs is.
func (b *Batch) PositionOf(input int) string {
	_ = b.recall(input) // it has been read once
	in := &b.worker.in
	return (&RecordError{Topic: in.Topic, Partition: in.Partition, Offset: in.Offset, Place: in.Place}).Position()
}

// Plan returns the plan of the pipeline that made the batch.
func (b *Batch) Plan() *Plan { return b.worker.Plan }

// take moves a part's results to the end of the batch. Their bytes stay in the part.
func (b *Batch) take(p *part) {
	if p.piece == nil {
		return
	}
	b.spans, p.first = append(b.spans, span{p.piece, p.first, p.next}), p.next
	// Slices that have grown to hold many parts stay here, or every part would end up with such slices.
	if len(b.Outcomes) == 0 && cap(b.Outcomes) <= 2*cap(p.Outcomes) {
		b.results, p.results = p.results, b.results
		p.results.reset()
		return
	}
	shift := len(b.Messages)
	for _, o := range p.Outcomes {
		b.Outcomes = append(b.Outcomes, Outcome{o.First + shift, o.End + shift, o.Err})
	}
	b.Messages, b.Story = append(b.Messages, p.Messages...), append(b.Story, p.Story...)
	b.Rejected = append(b.Rejected, p.Rejected...)
	b.Counts.Add(p.Counts)
	b.bytes += p.bytes
	p.results.reset()
}

func (r *results) reset() {
	r.Messages, r.Outcomes, r.Story, r.bytes = r.Messages[:0], r.Outcomes[:0], r.Story[:0], 0
	r.Tally = Tally{}
}

func (b *Batch) reset() {
	b.results.reset()
	clear(b.spans)
	b.spans = b.spans[:0]
}
