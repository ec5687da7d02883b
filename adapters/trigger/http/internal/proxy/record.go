package proxy

import (
	"cmp"
	"context"
	"errors"

	"github.com/go-faster/jx"

	"github.com/sluice/sluice/adapters/files"
	"github.com/sluice/sluice/adapters/trigger/http/internal/exchange"
	"github.com/sluice/sluice/core/codec/wire"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
)

var (
	errHeaders = errors.New(`headers must be a list of objects, each with a "key" (in v3, a "name") ` +
		`and a "value" in base64`)
	errReservedHeader = errors.New("has a header that only dead letters and serializers may set")
)

// recordBytes is about what a record takes once it is read, besides its bytes in the body.
const recordBytes = 256

// proxyRecord is a record in any version of the protocol. It borrows from the body.
type proxyRecord struct {
	parts     [2]part // by side
	headers   jx.Raw
	partition int32
	timestamp int64
}

func (r *proxyRecord) readPartition(d *jx.Decoder) (err error) {
	if r.partition, err = d.Int32(); r.partition < 0 {
		return exchange.ErrNoPartition
	}
	return err
}

// fill makes r the input. Its headers have their names in headerName.
func (x *Protocol) fill(in *pipeline.Input, r *proxyRecord, headerName string) {
	x.scratch.Reset()
	in.Partition, in.Origin.KeyLayout, in.Origin.Layout = r.partition, "", ""
	if r.timestamp != record.None {
		in.Timestamp = r.timestamp
	}
	key, value := r.parts[record.KeySide], r.parts[record.ValueSide]
	if size := len(key.data) + len(value.data) + len(r.headers); size > x.Reading.MaxRowBytes {
		in.Unreadable = &files.TooLongError{Size: int64(size), Limit: int64(x.Reading.MaxRowBytes)}
		return
	}
	var keyErr, valueErr, headersErr error
	in.Key, keyErr = x.bytesOf(key, record.KeySide)
	in.Value, valueErr = x.bytesOf(value, record.ValueSide)
	in.Headers, headersErr = x.headersOf(r.headers, headerName)
	// What could not be read gets no layout, so that it is never replayed as something else.
	if in.Unreadable = cmp.Or(keyErr, valueErr, headersErr); in.Unreadable == nil {
		in.Origin.KeyLayout, in.Origin.Layout = key.layout(), value.layout()
		x.setCodecs(in, key, value)
	}
}

func (x *Protocol) setCodecs(in *pipeline.Input, key, value part) {
	in.KeyDecoder, in.KeyEncoder = x.codecsFor(key, record.KeySide, in.Key == nil)
	in.ValueDecoder, in.ValueEncoder = x.codecsFor(value, record.ValueSide, in.Value == nil)
}

// Reopen gives the input of a dead letter the codecs that it first had.
func (x *Protocol) Reopen(ctx context.Context, in *pipeline.Input) error {
	key, keyErr := x.partOf(ctx, in.Origin.KeyLayout, record.KeySide)
	value, valueErr := x.partOf(ctx, in.Origin.Layout, record.ValueSide)
	x.setCodecs(in, key, value)
	return cmp.Or(keyErr, valueErr)
}

// headersOf reads list, which is nil or a JSON array of objects.
func (x *Protocol) headersOf(list jx.Raw, nameMember string) ([]record.Header, error) {
	if list == nil {
		return nil, nil
	}
	parsed, err := x.parser.Parse(&x.scratch, list)
	if err != nil || parsed.Kind() != record.KindArray {
		return nil, errHeaders
	}
	headers := x.scratch.Headers(len(parsed.Items()))
	for _, item := range parsed.Items() {
		name, _ := item.Get(nameMember)
		value, _ := item.Get("value")
		h := record.Header{Key: name.Text()}
		if value.Kind() == record.KindString {
			h.Value, err = x.decodeBase64(value.Bytes())
		}
		if err != nil || name.Kind() != record.KindString || h.Value == nil && !value.IsNull() {
			return nil, errHeaders
		}
		// These would pass a record off as a dead letter, or as one of another schema.
		if pipeline.IsErrorHeader(h) || wire.IsIDHeader(h.Key) {
			return nil, errReservedHeader
		}
		headers = append(headers, h)
	}
	return headers, nil
}
