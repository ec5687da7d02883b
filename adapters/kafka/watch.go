package kafka

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/core/await"
)

const (
	// firstProbe is how long the brokers may be silent before sluice asks why.
	firstProbe = time.Second
	// patience is how long a cluster that was reached may be away, as for a restart.
	patience = 7 * time.Second
)

// watch finds out why the brokers have stopped answering, while franz-go retries.
type watch struct {
	timer   *time.Timer
	cancel  context.CancelCauseFunc
	suspect atomic.Pointer[error]
}

// watch returns a context that ends, with the diagnosis as its cause, once the
// brokers refuse new connections or have been out of reach for too long.
func (c *Cluster) watch(ctx context.Context) (context.Context, *watch) {
	w := new(watch)
	ctx, w.cancel = context.WithCancelCause(ctx)
	answers, since := c.answers.Load(), time.Now()
	w.timer = time.AfterFunc(firstProbe, func() {
		for pause := firstProbe; ctx.Err() == nil; await.Time(ctx, pause) {
			if now := c.answers.Load(); now != answers {
				answers, since, pause = now, time.Now(), firstProbe
				w.suspect.Store(nil)
				continue
			}
			pause = min(2*pause, patience)
			err := c.producing.probe(ctx)
			if ctx.Err() != nil {
				return
			}
			w.suspect.Store(&err)
			if isRefusal(err) || err != nil && time.Since(since) >= patience {
				w.cancel(err)
			}
		}
	})
	return ctx, w
}

// diagnosis returns what the last probe found wrong, or nil.
func (w *watch) diagnosis() error {
	if suspect := w.suspect.Load(); suspect != nil {
		return *suspect
	}
	return nil
}

// stop ends the watch, and its context.
func (w *watch) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

type answerCounter struct{ answers *atomic.Int64 }

// OnBrokerRead implements [kgo.HookBrokerRead].
func (a answerCounter) OnBrokerRead(_ kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, err error) {
	if err == nil && kmsg.Key(key) == kmsg.Produce {
		a.answers.Add(1)
	}
}
