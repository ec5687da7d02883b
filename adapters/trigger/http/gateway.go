package httptrigger

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"
	"github.com/segmentio/asm/base64"

	"github.com/sluice/sluice/adapters/function"
)

// invocation is one event, and the [http.ResponseWriter] that collects its reply.
type invocation struct {
	event
	decoded []byte

	status      int
	replyHeader http.Header
	reply       bytes.Buffer
}

func (v *invocation) Header() http.Header         { return v.replyHeader }
func (v *invocation) WriteHeader(status int)      { v.status = status }
func (v *invocation) Write(p []byte) (int, error) { return v.reply.Write(p) }

// Handle implements [function.Handler], for the events of API Gateway, Function
// URLs and load balancers. It fails only for an event of another kind.
func (h *Handler) Handle(ctx context.Context, event []byte, report *function.Report) ([]byte, error) {
	report.Pipeline = h.pipeline.Name
	v := h.invocations.get()
	defer h.invocations.put(v)
	if err := v.parse(event); err != nil {
		return nil, err
	}
	v.status, v.replyHeader = http.StatusOK, http.Header{}
	v.reply.Reset()
	// The gateway's clock runs for the whole request, however many waits it holds.
	ctx, cancel := context.WithTimeout(ctx, h.settings.Timeout)
	defer cancel()
	h.serve(ctx, v, v.request(), report)
	return v.encodeReply(), nil
}

func (v *invocation) request() *http.Request {
	path := v.resourcePath()
	if unescaped, err := url.PathUnescape(path); err == nil {
		path = unescaped
	}
	r := &http.Request{Method: v.method, URL: &url.URL{Path: path}, Header: v.headers, RemoteAddr: v.takePeer()}
	body := v.body
	if v.base64 {
		size := base64.StdEncoding.DecodedLen(len(body))
		v.decoded = slices.Grow(v.decoded[:0], size)[:size]
		size, err := base64.StdEncoding.Decode(v.decoded, body)
		if err != nil {
			r.Body = io.NopCloser(brokenBody{})
			return r
		}
		body = v.decoded[:size]
	}
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return r
}

// brokenBody fails only a request whose body is read, and only once it is admitted.
type brokenBody struct{}

func (brokenBody) Read([]byte) (int, error) {
	return 0, badRequest("the event says isBase64Encoded, but its body is not base64")
}

func (v *invocation) encodeReply() []byte {
	var e jx.Encoder
	e.SetBytes(make([]byte, 0, 512+v.reply.Len()*5/4))
	e.ObjStart()
	e.FieldStart("statusCode")
	e.Int(v.status)
	if v.fromBalancer {
		e.FieldStart("statusDescription")
		e.Str(strconv.Itoa(v.status) + " " + http.StatusText(v.status))
	}
	// A load balancer reads only the kind of headers that it sends.
	multi := v.fromBalancer && v.multiHeaders != nil
	if multi {
		e.FieldStart("multiValueHeaders")
	} else {
		e.FieldStart("headers")
	}
	e.ObjStart()
	for name, values := range v.replyHeader {
		e.FieldStart(name)
		if value := strings.Join(values, ", "); multi {
			e.Arr(func(e *jx.Encoder) { e.Str(value) })
		} else {
			e.Str(value)
		}
	}
	e.ObjEnd()
	e.FieldStart("isBase64Encoded")
	e.Bool(false)
	e.FieldStart("body")
	e.ByteStr(v.reply.Bytes())
	e.ObjEnd()
	return e.Bytes()
}
