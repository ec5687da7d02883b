package httptrigger

import (
	"context"
	"fmt"
	"net/http"

	"github.com/sluice/sluice/adapters/function"
)

// Unavailable is the [function.Handler] that stands in while the config, a secret
// or the database cannot be fetched. It asks every caller to try again.
type Unavailable struct{}

// Handle implements [function.Handler].
func (Unavailable) Handle(_ context.Context, event []byte, _ *function.Report) ([]byte, error) {
	v := &invocation{status: http.StatusServiceUnavailable, replyHeader: http.Header{"Content-Type": {jsonType}, "Retry-After": {retryAfter}}}
	if err := v.parse(event); err != nil {
		return nil, err
	}
	fmt.Fprintf(&v.reply, `{"error_code":%d,"message":"The endpoint could not start; try again. Its log has the cause."}`+"\n", codeRetriable)
	return v.encodeReply(), nil
}
