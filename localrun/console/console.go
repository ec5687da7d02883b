// Package console writes for a person at a terminal: the command's remarks, and
// users' text in a form that the terminal shows and does not obey.
package console

import (
	"fmt"
	"io"

	"github.com/sluice/sluice/core/pipeline"
)

// Tell writes a remark on a line, marked as sluice's own.
func Tell(w io.Writer, remark string) { fmt.Fprintln(w, "sluice:", remark) }

// SetAside returns the remark on a bad record that was tolerated.
func SetAside(bad *pipeline.RecordError) string { return "set aside " + bad.Error() }
