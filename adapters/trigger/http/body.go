package httptrigger

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

var (
	errEncoding = &failure{status: http.StatusUnsupportedMediaType, message: "the only Content-Encoding taken is gzip"}
	errGzip     = badRequest("the body is not whole gzip data; behind a REST API, check its binary media types")
	errCutShort = badRequest("the body was cut short, or came too slowly")
)

func tooLarge(what string, limit int64, unit, setting string) *failure {
	return &failure{
		status:  http.StatusRequestEntityTooLarge,
		message: fmt.Sprintf("%s more than %d %s; send less at a time, or raise %s", what, limit, unit, setting),
	}
}

func (x *exchange) bodyTooLarge() *failure {
	return tooLarge("the body has", x.settings.MaxBody, "bytes", "http.max.body.bytes")
}

func (x *exchange) tooManyRecords() *failure {
	return tooLarge("the request has", int64(x.settings.MaxRecords), "records", "http.max.records")
}

// readBody returns the whole body, decompressed. It lasts as long as the exchange.
func (x *exchange) readBody() ([]byte, error) {
	switch strings.ToLower(x.request.Header.Get("Content-Encoding")) {
	case "", "identity", "gzip", "x-gzip": // the bytes decide: gateways decompress, and callers forget the header
	default:
		return nil, errEncoding
	}
	if x.request.ContentLength > x.settings.MaxBody {
		return nil, x.bodyTooLarge()
	}
	body, err := readAtMost(&x.body, x.request.Body, x.settings.MaxBody)
	switch {
	case errors.As(err, new(*failure)):
		return nil, err
	case err != nil:
		return nil, errCutShort
	case int64(len(body)) > x.settings.MaxBody:
		return nil, x.bodyTooLarge()
	case bytes.HasPrefix(body, []byte{0x1f, 0x8b}):
		return x.gunzip(body)
	case bytes.HasPrefix(body, []byte("\x1f\ufffd")): // gzip that a gateway took for text
		return nil, errGzip
	}
	return body, nil
}

func (x *exchange) gunzip(body []byte) ([]byte, error) {
	if x.gzip == nil {
		x.gzip = new(gzip.Reader)
	}
	if x.gzip.Reset(bytes.NewReader(body)) != nil {
		return nil, errGzip
	}
	body, err := readAtMost(&x.inflated, x.gzip, x.settings.MaxDecompressed)
	switch {
	case err != nil:
		return nil, errGzip
	case int64(len(body)) > x.settings.MaxDecompressed:
		return nil, tooLarge("the body decompresses to", x.settings.MaxDecompressed, "bytes", "http.max.decompressed.bytes")
	}
	return body, nil
}

// readAtMost reads r into buffer, and stops one byte past limit.
func readAtMost(buffer *bytes.Buffer, r io.Reader, limit int64) ([]byte, error) {
	buffer.Reset()
	_, err := buffer.ReadFrom(io.LimitReader(r, max(limit, limit+1)))
	return buffer.Bytes(), err
}
