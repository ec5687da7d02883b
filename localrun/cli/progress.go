package cli

import (
	"time"

	"github.com/schollz/progressbar/v3"
)

// progress is a bar on a terminal's standard error, and nothing elsewhere. It is
// safe for concurrent use. Update it for each batch, not each record.
type progress struct{ bar *progressbar.ProgressBar }

// newProgress returns a bar for totalBytes of input, or a spinner if that is not positive.
func (a *app) newProgress(totalBytes int64) progress {
	if !isTerminal(a.stderr) {
		return progress{}
	}
	if totalBytes <= 0 {
		totalBytes = -1
	}
	return progress{progressbar.NewOptions64(totalBytes,
		progressbar.OptionSetWriter(a.stderr),
		progressbar.OptionShowBytes(totalBytes > 0),
		progressbar.OptionSetWidth(20),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSpinnerType(14),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionClearOnFinish(),
	)}
}

// update shows that doneBytes of the input are dealt with, beside a label such as "1200 acknowledged".
func (p progress) update(doneBytes int64, label string) {
	if p.bar != nil {
		p.bar.Describe(label)
		_ = p.bar.Set64(doneBytes) // a bar that cannot be drawn is no reason to stop
	}
}

// clear takes the bar off the screen, to make way for a message. The next update brings it back.
func (p progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
