// Package await waits for things that know nothing of contexts, until a context ends.
package await

import (
	"context"
	"time"
)

// Time waits for d to pass, and reports whether ctx lasted.
func Time(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// Result returns what call does. If ctx ends first it returns the cause, and leaves call running.
func Result[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
