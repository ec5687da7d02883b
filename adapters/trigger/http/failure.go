package httptrigger

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/sluice/sluice/adapters/files"
	"github.com/sluice/sluice/adapters/kafka"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
)

// The REST Proxy's error codes, where they say more than the status.
const (
	codeUnauthenticated = 40101
	codeForbidden       = 40301
	codeNoTopic         = 40401
	codeNoPartition     = 40402
	codeNoKeySchema     = 42201
	codeNoValueSchema   = 42202
	codeBadSchema       = 42205
	codeEmptyBody       = 42206
	codeUnknownSchema   = 42207
	codeBadBatch        = 42208
	codeKafka           = 50002
	codeRetriable       = 50003
)

// retryAfter is in seconds.
const retryAfter = "5"

var errNoPartition = &failure{status: http.StatusNotFound, code: codeNoPartition, message: "Partition not found."}

// failure is an error as a caller is told of it.
type failure struct {
	status int
	// code is zero where it is the status.
	code    int
	message string
	// cause is for the log. It may name brokers and registries, which callers need not know.
	cause error
}

func (f *failure) Error() string { return f.message }

func (f *failure) errorCode() int { return cmp.Or(f.code, f.status) }

func badRequest(message string) *failure {
	return &failure{status: http.StatusBadRequest, message: message}
}

func unprocessable(code int, message string) *failure {
	return &failure{status: http.StatusUnprocessableEntity, code: code, message: message}
}

func failureOf(err error) *failure {
	if bad, ok := errors.AsType[*pipeline.RecordError](err); ok {
		f := &failure{status: http.StatusBadRequest, message: bad.Error(), cause: bad}
		if errors.Is(bad, pipeline.ErrTooLarge) || errors.As(bad, new(*files.TooLongError)) {
			f.status = http.StatusRequestEntityTooLarge
		} else if errors.Is(bad, errRoutedToClosed) {
			f.status, f.code = http.StatusForbidden, codeForbidden
		}
		return f
	}
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	return &failure{http.StatusServiceUnavailable, codeRetriable, "Kafka or the schema registry is unavailable; try again. The endpoint's log has the cause.", err}
}

func kafkaFailure(err error) *failure {
	switch {
	case errors.Is(err, kafka.ErrNoSuchTopic):
		return &failure{errNoTopic.status, errNoTopic.code, errNoTopic.message, err}
	case errors.Is(err, kafka.ErrNoSuchPartition):
		return errNoPartition
	case errors.Is(err, kafka.ErrNotAuthorised):
		return &failure{http.StatusForbidden, codeForbidden, "Kafka does not let the endpoint use this topic.", err}
	case errors.Is(err, pipeline.ErrTooLarge):
		return &failure{http.StatusRequestEntityTooLarge, codeKafka, "Kafka refused a record for its size.", err}
	}
	return failureOf(err)
}

// note puts f in the log, without its message, which may quote the caller.
func (x *exchange) note(f *failure) {
	const most = 20
	switch {
	case f.cause != nil && !errors.As(f.cause, new(*pipeline.RecordError)):
		x.report.Err = f.cause
	case len(x.report.Notes) >= most:
	case f.cause != nil:
		x.report.Notes = append(x.report.Notes, fmt.Sprintf("refused with %d: %v", f.errorCode(), f.cause))
	default:
		x.report.Notes = append(x.report.Notes, fmt.Sprintf("refused with %d", f.errorCode()))
	}
}

// fail answers with err.
func (x *exchange) fail(err error) {
	f, w := failureOf(err), &x.reply
	x.note(f)
	if f.status == http.StatusServiceUnavailable {
		x.Header().Set("Retry-After", retryAfter)
	}
	w.Reset()
	w.ObjStart()
	x.writeError(f.errorCode(), f.message)
	if bad, ok := errors.AsType[*pipeline.RecordError](err); ok {
		w.RawStr(`,"` + bad.Place.Unit + `":`)
		w.Int64(bad.Place.Number)
		if in, ok := errors.AsType[*record.FieldError](bad); ok {
			w.RawStr(`,"field":`)
			x.writeText(in.Path)
		}
	}
	w.ObjEnd()
	x.respond(f.status)
}

func (x *exchange) writeError(code int, message string) {
	x.reply.RawStr(`"error_code":`)
	x.reply.Int(code)
	x.reply.RawStr(`,"message":`)
	x.writeText(message)
}

// writeText writes a string that may hold anything that the caller sent.
func (x *exchange) writeText(text string) { x.reply.Str(strings.ToValidUTF8(text, "\ufffd")) }
