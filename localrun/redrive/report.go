package redrive

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/localrun/console"
)

// maxCauses bounds a report. Any further causes are counted as one.
const maxCauses = 100

// Report is one pipeline's dead letters that had not been replayed.
type Report struct {
	Topic, Pipeline string
	causes          map[string]*cause
}

// cause is the letters that failed for one reason.
type cause struct {
	text, first      string
	letters, passing int
	// now is why the first that still fails does so.
	now string
}

// figures match the positions and sizes in which messages of one cause differ.
var figures = regexp.MustCompile(`\b\d+\b`)

func (r *Report) causeOf(letter *record.Message) *cause {
	message := header(letter, pipeline.HeaderMessage)
	key := figures.ReplaceAllString(message, "")
	if r.causes[key] == nil && len(r.causes) >= maxCauses {
		key, message = "other", "other causes"
	}
	if r.causes == nil {
		r.causes = map[string]*cause{}
	}
	if r.causes[key] == nil {
		origin := pipeline.RecordError{
			Topic: header(letter, pipeline.HeaderTopic), Partition: int32(number(letter, pipeline.HeaderPartition)), Offset: number(letter, pipeline.HeaderOffset),
			Place: pipeline.Place{File: header(letter, pipeline.HeaderFile)},
		}
		if line := number(letter, pipeline.HeaderLine); line != record.None {
			origin.Place.Unit, origin.Place.Number = "line", line
		}
		r.causes[strings.Clone(key)] = &cause{text: strings.Clone(cmp.Or(message, "no cause is given")), first: strings.Clone(origin.Position())}
	}
	return r.causes[key]
}

// Totals returns how many letters there are, and how many of them now pass.
func (r *Report) Totals() (letters, passing int) {
	for _, c := range r.causes {
		letters, passing = letters+c.letters, passing+c.passing
	}
	return letters, passing
}

// Print lists the causes, the commonest first. If the letters were tried, it says how that went.
func (r *Report) Print(w io.Writer, tried bool) {
	letters, _ := r.Totals()
	fmt.Fprintf(w, "Dead letters of %s in %s: %d\n", console.Printable(cmp.Or(r.Pipeline, "an unnamed pipeline")), r.Topic, letters)
	for _, c := range slices.SortedFunc(maps.Values(r.causes), func(a, b *cause) int {
		return cmp.Or(b.letters-a.letters, strings.Compare(a.text, b.text))
	}) {
		fmt.Fprintf(w, "%7d  %s\n         first: %s\n", c.letters, console.Printable(c.text), console.Printable(c.first))
		if tried && c.passing == c.letters {
			fmt.Fprintln(w, "         now: all pass")
		} else if tried {
			fmt.Fprintf(w, "         now: %d still fail: %s\n", c.letters-c.passing, console.Printable(c.now))
		}
	}
}
