package registry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"time"

	"github.com/sluice/sluice/core/await"
	"github.com/sluice/sluice/core/record"
)

// Retries bound how long a request can take.
type Retries struct {
	Max         int           `config:"max.retries" alias:"schema.registry.max.retries" default:"3" min:"0" doc:"How often a request is repeated after a timeout, a lost connection, or HTTP 408, 429 or 5xx."`
	FirstWait   time.Duration `config:"retries.wait.ms" alias:"schema.registry.retries.wait.ms" default:"250" min:"0" doc:"The longest wait before the first retry. It doubles for each further one."`
	LongestWait time.Duration `config:"retries.max.wait.ms" alias:"schema.registry.retries.max.wait.ms" default:"20000" min:"0" doc:"The longest wait before any retry."`
	Timeout     time.Duration `config:"http.read.timeout.ms" alias:"schema.registry.http.read.timeout.ms" default:"10000" min:"1" doc:"How long one request may take."`
}

// repeat calls attempt, with longer and longer waits, while it asks for that. Its error is an outage.
func (r Retries) repeat(ctx context.Context, doing string, attempt func(try int) (again bool, err error)) error {
	for try, wait := 0, r.FirstWait; ; try, wait = try+1, min(2*wait, r.LongestWait) {
		again, err := attempt(try)
		switch {
		case err == nil:
			return nil
		case !again || try >= r.Max:
			return record.Outage(fmt.Errorf("%s: %w", doing, err))
		case !await.Time(ctx, wait/2+rand.N(wait/2+1)):
			return noAnswer(ctx)
		}
	}
}

func isTransient(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented
}

// isDropped reports whether a request timed out, or got no connection or lost it.
func isDropped(err error) bool {
	timeout, ok := errors.AsType[net.Error](err)
	return ok && timeout.Timeout() || errors.As(err, new(*net.OpError)) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

func noAnswer(ctx context.Context) error {
	return record.Outage(fmt.Errorf("the schema registry did not answer in time: %w", context.Cause(ctx)))
}
