package ordered_test

import (
	"errors"
	"runtime"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/core/ordered"
)

var errFill, errDrain = errors.New("fill"), errors.New("drain")

type counter struct {
	next, last, badFill, badDrain int
	drained                       []int
}

type lane struct {
	*counter
	piece int
}

func (l *lane) Fill() (bool, error) {
	l.piece = l.next
	if l.next++; l.piece == l.badFill {
		return true, errFill
	}
	return l.piece < l.last, nil
}

func (l *lane) Work() {
	for range l.piece % 3 {
		runtime.Gosched()
	}
}

func (l *lane) Drain() error {
	if l.drained = append(l.drained, l.piece); l.piece == l.badDrain {
		return errDrain
	}
	return nil
}

func TestPiecesDrainInOrderUpToTheFirstError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.IntRange(0, 50)
		c := &counter{last: pieces.Draw(t, "last"), badFill: pieces.Draw(t, "badFill"), badDrain: pieces.Draw(t, "badDrain")}
		lanes := make([]*lane, rapid.IntRange(1, 5).Draw(t, "lanes"))
		for i := range lanes {
			lanes[i] = &lane{counter: c}
		}
		end := min(c.last, c.badFill, c.badDrain)
		var want error
		switch end {
		case c.badDrain:
			want = errDrain
		case c.badFill:
			want = errFill
		}
		if err := ordered.Run(lanes); !errors.Is(err, want) || len(c.drained) != end+1 {
			t.Fatalf("got %v after %v", err, c.drained)
		}
		for i, piece := range c.drained {
			if piece != i {
				t.Fatalf("drained %v", c.drained)
			}
		}
	})
}
