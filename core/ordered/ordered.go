// Package ordered spreads a stream of work over the cores and keeps its order.
package ordered

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Lane takes one piece of a stream at a time through three stages, and reuses
// its memory for the next piece.
type Lane interface {
	// Fill takes the next piece. Lanes fill one at a time. The piece is worked
	// on and drained even if it is the last, or was cut short by an error.
	Fill() (more bool, err error)
	// Work runs beside the other lanes. Leave any failure for Drain to report.
	Work()
	// Drain hands the result on. Lanes drain one at a time, in the order they filled.
	Drain() error
}

// Width returns how many lanes are worth running.
func Width() int { return min(runtime.GOMAXPROCS(0), 8) }

// Run runs the lanes until the stream ends or fails, and returns the first
// error in stream order. Nothing is drained after it. Run waits for a Fill that
// is under way, so a Drain that fails should interrupt any read that can block.
func Run[L Lane](lanes []L) error {
	s := stream{last: make(chan struct{})}
	close(s.last)
	var wg sync.WaitGroup
	for _, lane := range lanes[1:] {
		wg.Go(func() { s.run(lane) })
	}
	s.run(lanes[0])
	wg.Wait()
	return s.err
}

type stream struct {
	filling sync.Mutex
	last    chan struct{} // closed when the piece filled last is drained
	ended   atomic.Bool
	err     error // belongs to the lane whose turn it is to drain
}

func (s *stream) run(lane Lane) {
	for {
		s.filling.Lock()
		if s.ended.Load() {
			s.filling.Unlock()
			return
		}
		more, fillErr := lane.Fill()
		if !more || fillErr != nil {
			s.ended.Store(true)
		}
		previous, drained := s.last, make(chan struct{})
		s.last = drained
		s.filling.Unlock()

		lane.Work()

		<-previous
		if s.err == nil {
			if s.err = lane.Drain(); s.err == nil {
				s.err = fillErr
			} else {
				s.ended.Store(true)
			}
		}
		close(drained)
	}
}
