package registry

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/sluice/sluice/core/codec/wire"
)

// The registry's own error codes.
const (
	codeNoSubject = 40401
	codeNoSchema  = 40403
)

// Error is the registry's refusal of a request.
type Error struct {
	Status  int // HTTP's
	Code    int // the registry's own, such as 40401, or 0
	Message string
}

func (e *Error) Error() string {
	text := fmt.Sprintf("HTTP %d", e.Status)
	if e.Message != "" {
		text += fmt.Sprintf(": %.2000s", e.Message)
	}
	switch {
	case isDenied(e.Status):
		return text + "; check basic.auth.user.info or the bearer.auth settings, and what they are allowed"
	case e.Status == http.StatusConflict:
		return "the schema is incompatible with the subject's earlier versions: " + text
	case e.Code == 0 && e.Status < http.StatusInternalServerError:
		return text + "; check that schema.registry.url is a Schema Registry's"
	default:
		return text
	}
}

// Is makes a missing subject or schema a [wire.ErrNotFound].
func (e *Error) Is(target error) bool {
	return target == wire.ErrNotFound && (e.Code == codeNoSubject || e.Code == codeNoSchema)
}

// transport sends requests, and sends them again where that may help.
type transport struct {
	Retries
	api         *sr.Client
	address     string
	credentials *credentials
}

// Address returns the registry's URLs, without any credentials.
func (t *transport) Address() string { return t.address }

// do calls request until it succeeds or is not worth repeating. Its error is an outage.
func (t *transport) do(ctx context.Context, doing string, request func(context.Context) error) error {
	return t.repeat(ctx, "the Schema Registry at "+t.address+", "+doing, func(try int) (again bool, err error) {
		err = request(ctx)
		if answer, ok := errors.AsType[*sr.ResponseError](err); ok {
			again = isTransient(answer.StatusCode) || isDenied(answer.StatusCode) && try == 0 && t.credentials.read()
			return again, &Error{answer.StatusCode, answer.ErrorCode, answer.Message}
		}
		if errors.As(err, new(*tls.CertificateVerificationError)) {
			return false, fmt.Errorf("%w; name its issuer in schema.registry.ssl.truststore.location", err)
		}
		return isDropped(err), err
	})
}

func isDenied(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}
