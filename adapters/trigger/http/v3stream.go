package httptrigger

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/go-faster/jx"
)

// maxReports bounds a body that came whole, since its reports must fit in a function's reply.
const maxReports = 10_000

var errNotRecords = badRequest("the body must be JSON objects, one after another")

// stream is a v3 produce request: records back to back, each answered with a report.
type stream struct {
	*exchange
	// pending are the records that have been read, and not yet sent and reported.
	pending []v3Record
	// count is the number of records that have been reported.
	count int64
	// unfinished is how much of the body has been read since the last whole record.
	unfinished int64
}

func (x *exchange) produceStream() error {
	if mediaType, _ := x.mediaType(); mediaType != jsonType {
		return errV3MediaType
	}
	s := &stream{exchange: x}
	if x.request.ContentLength < 0 && x.request.Header.Get("Content-Encoding") == "" {
		return s.produceAsTheyCome()
	}
	body, err := x.readBody()
	if err != nil {
		return err
	}
	x.tokenizer.ResetBytes(body)
	for s.next(&x.tokenizer) {
		if limit := min(x.settings.MaxRecords, maxReports); len(s.pending) > limit {
			return tooLarge("the request has", int64(limit), "records", "http.max.records (v3 takes 10000 at most, unless chunked)")
		}
	}
	return s.finish()
}

// produceAsTheyCome serves a chunked body, which may go on for ever, and whose
// sender may wait for each report before it sends the next record.
func (s *stream) produceAsTheyCome() error {
	_ = http.NewResponseController(s.ResponseWriter).EnableFullDuplex() // HTTP/2 always is
	for d := jx.Decode(s, 64<<10); s.next(d); {
		s.unfinished = 0
	}
	return s.finish()
}

// Read reads the body for the tokeniser. That may block, so it first settles what has been read.
func (s *stream) Read(p []byte) (int, error) {
	connection := http.NewResponseController(s.ResponseWriter)
	// Neither deadlines nor flushing can fail in a way that the read does not notice.
	_ = connection.SetReadDeadline(time.Now().Add(patience))
	_ = connection.SetWriteDeadline(time.Now().Add(2 * patience))
	if len(s.pending) > 0 {
		s.settle()
		_ = connection.Flush()
		s.drain(s.report)
	}
	if s.unfinished > s.settings.MaxBody {
		return 0, s.bodyTooLarge()
	}
	n, err := s.request.Body.Read(p)
	s.unfinished += int64(n)
	return n, err
}

// next reads a record, and reports whether more may follow. Nothing can follow broken JSON.
func (s *stream) next(d *jx.Decoder) bool {
	if d.Next() == jx.Invalid {
		if err := d.Skip(); !errors.Is(err, io.EOF) {
			s.pending = append(s.pending, v3Record{err: brokenStream(err)})
		}
		return false
	}
	data, err := d.Raw()
	if err != nil {
		s.pending = append(s.pending, v3Record{err: brokenStream(err)})
		return false
	}
	s.pending = append(s.pending, parseV3Record(data))
	return true
}

func brokenStream(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	return errNotRecords
}

func (s *stream) finish() error {
	if len(s.pending) > 0 {
		s.settle()
	} else if s.count == 0 {
		return errEmptyBody
	}
	return nil
}

// settle sends the pending records, and writes their reports.
func (s *stream) settle() {
	ctx, cancel := s.startClock()
	defer cancel()
	if s.count == 0 {
		s.openReply(http.StatusOK)
	}
	for rest := s.pending; len(rest) > 0; {
		n := min(len(rest), s.settings.MaxRecords)
		s.settleBatch(ctx, rest[:n])
		rest = rest[n:]
	}
	s.pending = s.pending[:0]
}

func (s *stream) settleBatch(ctx context.Context, records []v3Record) {
	s.emptyBatch()
	for i := range records {
		s.count++
		s.addV3Record(ctx, &records[i], s.count)
	}
	_ = s.send(ctx) // a failure is in the outcomes
	w := &s.reply
	w.Reset()
	for i, o := range s.outcomes {
		if o.err != nil {
			w.ObjStart()
			s.writeV3Error(o.err)
		} else {
			w.RawStr(`{"error_code":200,`)
			s.writeV3Success(&records[i], s.results(o))
		}
		w.RawStr("}\r\n")
	}
	_, _ = s.Write(w.Buf) // a caller who has gone ends the stream at the next read
}
