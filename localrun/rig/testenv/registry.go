package testenv

import (
	"testing"

	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/sluice/sluice/localrun/embedded"
)

// Registry starts an embedded Schema Registry for the length of the test.
func Registry(t testing.TB, options ...srfake.Option) *embedded.Registry {
	t.Helper()
	r, err := embedded.StartRegistry(options...)
	check(t, err)
	t.Cleanup(r.Close)
	return r
}
