package pipeline

import (
	"context"
	"io"
	"runtime"
	"sync"
)

// A result can be any number of times its input, so only results bound memory.
const (
	// MaxBatchBytes is the size past which results are delivered, unless a job holds more.
	MaxBatchBytes = 16 << 20
	// maxPartBytes is the size at which a piece's results wait for their turn.
	maxPartBytes = 4 << 20
	// gatherBytes is how much is worth one round trip. A batch is copied several times on its way to a broker.
	gatherBytes = 512 << 10
)

// Destination takes each batch, one at a time and in the source's order. The batch,
// and all that it holds, is used again once it returns. Its error ends the run.
type Destination func(ctx context.Context, b *Batch) error

// Job is one run of a pipeline.
type Job struct {
	From Source
	To   Destination
	// Lanes is the most pieces that are worked on at once. Zero suits the cores.
	Lanes int
	// Hold, if positive, keeps results back until the source ends or they pass this many
	// bytes. What is held when the run fails is never delivered.
	Hold int
	// Gather, if positive, lets so many bytes that are waiting go together, for a cluster that may be far away.
	Gather int
	// Survives, if set, picks failures that do not end the run, though the config does
	// not tolerate them. They are only noted in [Batch.Outcomes].
	Survives func(error) bool
	// Whole, if set, names the file or run that the job is all of. Masks that match nothing in it
	// are logged. Without it, they are judged once, by the pipeline's first jobs together.
	Whole string
}

// Run takes every record of the job's source through the pipeline and to its
// destination, in order. It returns the first error in the source's order, once
// the records before it are delivered: a [*RecordError], or else an outage.
func (p *Pipeline) Run(ctx context.Context, job Job) error {
	if job.Lanes == 0 {
		job.Lanes = min(runtime.GOMAXPROCS(0), 8) + 1 // one may be waiting for the destination
	}
	r := p.runs.Get()
	r.pipeline, r.roomy.L = p, &r.mu
	r.call = call{Job: job, ctx: ctx, lanes: 1}
	r.reading, r.stopReading = context.WithCancel(ctx)

	r.lane()
	r.running.Wait()
	r.stopReading()

	p.warnUnmatched(job.Whole, r.seen)
	err, swollen := r.err, r.swollen
	r.discard()
	if !swollen { // the memory of a rare large job is given back
		p.runs.Put(r)
	}
	return err
}

// run is the lanes of one job. All that is outside call is kept for the next.
type run struct {
	call
	pipeline *Pipeline
	workers  Spares[worker]
	parts    Spares[part]
	running  sync.WaitGroup

	// filling is held while the source is read. It guards lanes and exhausted.
	filling sync.Mutex

	// mu guards queue, heavy, delivering and err.
	mu    sync.Mutex
	roomy sync.Cond
	queue []*part // in the source's order

	// These belong to the lane that is delivering.
	batch    Batch
	gathered []*part
}

type call struct {
	Job
	ctx, reading context.Context
	stopReading  context.CancelFunc

	lanes                          int
	exhausted, delivering, swollen bool
	// heavy is set while pieces grow so much that only one may wait.
	heavy bool
	err   error
	seen  sightings
}

// lane works on one piece after another. The first runs in the caller's goroutine
// and starts the others as it needs them, so a small job starts none.
func (r *run) lane() {
	for part := r.fill(); part != nil; part = r.fill() {
		// Lanes that take turns on a core thus share a worker, and what it has learnt.
		w, more := r.workers.Get(), part.end == nil
		w.prepare(r.pipeline)
		part.work(r.ctx, w, r.Survives)
		r.finish(part, w)
		if r.workers.Put(w); more {
			runtime.Gosched() // to be preempted costs a signal, and often a move to another thread
		}
	}
}

// fill queues the source's next piece, or returns nil when there is no more to do.
func (r *run) fill() *part {
	r.filling.Lock()
	defer r.filling.Unlock()
	if r.exhausted || !r.awaitRoom() {
		return nil
	}
	next := r.parts.Get()
	if next.end = context.Cause(r.reading); next.end == nil {
		next.piece, next.end = r.From.Next(r.reading)
	}
	if r.exhausted = next.end != nil; !r.exhausted && r.lanes < r.Lanes {
		r.lanes++
		r.running.Go(r.lane)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.queue = append(r.queue, next)
	return next
}

// awaitRoom holds the lanes back from running far ahead of a slow destination.
// The pieces that wait then go together, so a distant cluster costs few round trips.
func (r *run) awaitRoom() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.err == nil && (len(r.queue) > r.Lanes || r.heavy && len(r.queue) > 0) {
		r.roomy.Wait()
	}
	return r.err == nil
}

// finish has this lane deliver all that is ready, unless another is doing so.
func (r *run) finish(done *part, w *worker) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.heavy = done.bytes > maxPartBytes
	if done.ready = true; r.delivering {
		return
	}
	r.delivering = true
	for r.err == nil && len(r.queue) > 0 && r.queue[0].ready {
		head := r.queue[0]
		r.queue = append(r.queue[:0], r.queue[1:]...)
		followed := len(r.queue) > 0 && r.queue[0].ready
		r.roomy.Signal()

		r.mu.Unlock()
		err := r.gather(head, w, followed)
		r.mu.Lock()
		r.err = err
	}
	if r.delivering = false; r.err != nil {
		r.stopReading()
		r.roomy.Signal()
	}
}

// gather adds a part's results to the batch, and delivers that unless it should wait for more.
func (r *run) gather(part *part, w *worker, followed bool) error {
	for r.batch.take(part); part.unfinished(); r.batch.take(part) {
		if r.isFull() {
			if err := r.deliver(w); err != nil {
				return err
			}
			part.arena.Reset()
		}
		part.work(r.ctx, w, r.Survives)
	}
	r.gathered = append(r.gathered, part)
	r.seen.add(part.seen)

	failure, last := part.failure, part.end != nil
	if failure == nil && part.end != io.EOF { //nolint:errorlint // a wrapped EOF is a failure
		failure = part.end
	}
	worthWaiting := r.Hold > 0 || followed && r.batch.bytes < max(gatherBytes, r.Gather)
	switch {
	case failure != nil && r.Hold > 0:
		return failure
	case failure == nil && !last && !r.isFull() && worthWaiting:
		return nil
	}
	if err := r.deliver(w); err != nil {
		return err
	}
	return failure
}

func (r *run) isFull() bool {
	if r.Hold > 0 {
		return r.batch.bytes > r.Hold
	}
	return r.batch.bytes > MaxBatchBytes
}

func (r *run) deliver(w *worker) error {
	b := &r.batch
	b.Full, b.worker, b.survives = r.isFull(), w, r.Survives
	r.swollen = r.swollen || b.bytes > 2*MaxBatchBytes
	if len(b.Outcomes) > 0 {
		if err := r.To(r.ctx, b); err != nil {
			return err
		}
	}
	for _, s := range b.spans {
		s.piece.Delivered(s.end)
	}
	r.recycle()
	return nil
}

func (r *run) recycle() {
	r.batch.reset()
	for _, part := range r.gathered {
		if part.arena.Size() <= 2*maxPartBytes {
			part.reset()
			r.parts.Put(part)
		}
	}
	clear(r.gathered)
	r.gathered = r.gathered[:0]
}

// discard forgets the job, and whatever a failure left undelivered.
func (r *run) discard() {
	r.gathered, r.queue = append(r.gathered, r.queue...), r.queue[:0]
	r.recycle()
	r.call = call{}
}
