package pipeline

import (
	"fmt"
	"log/slog"
	"strings"
	"sync"
)

// earlyRecords is how many values the masks are judged by, where the jobs have no end to wait for.
const earlyRecords = 1000

// sightings is what the masks found in the values that went out.
type sightings struct {
	values int
	hidden uint64 // the union of their [record.Record.Hidden]
}

func (s *sightings) add(other sightings) {
	s.values, s.hidden = s.values+other.values, s.hidden|other.hidden
}

// earlySightings are those of a pipeline's first jobs, if none is a whole.
type earlySightings struct {
	mu   sync.Mutex
	seen sightings
}

// complete adds a job's sightings, and returns all of them the one time that they become enough.
func (e *earlySightings) complete(more sightings) (all sightings) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.seen.values < earlyRecords {
		if e.seen.add(more); e.seen.values >= earlyRecords {
			return e.seen
		}
	}
	return sightings{}
}

// warnUnmatched tells of the fields that were to be hidden, and that no record of a whole file or run had.
func (p *Pipeline) warnUnmatched(whole string, seen sightings) {
	if whole == "" {
		whole, seen = "the first records", p.early.complete(seen)
	}
	if seen.values == 0 {
		return
	}
	for _, step := range p.Steps {
		if paths := step.Unmatched(seen.hidden); paths != nil {
			slog.Warn(fmt.Sprintf("the mask %s matched nothing in %s; check the names of its fields: %s",
				step.Name, whole, strings.Join(paths, ", ")))
		}
	}
}
