package httptrigger

import (
	"errors"

	"github.com/go-faster/jx"

	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
)

var (
	errHeaders        = errors.New(`headers must be a list of objects, each with a "key" (in v3, a "name") and a "value" in base64`)
	errReservedHeader = errors.New("has a header that only dead letters and serializers may set")
)

// setHeaders gives the input the headers in list, which is nil or a JSON array of
// objects. Each has its name in the member called nameMember, and its value in base64.
func (x *exchange) setHeaders(list jx.Raw, nameMember string) error {
	if list == nil {
		return nil
	}
	headers, err := x.parser.Parse(&x.scratch, list)
	if err != nil || headers.Kind() != record.KindArray {
		return errHeaders
	}
	own := x.scratch.Headers(len(headers.Items()))
	for _, h := range headers.Items() {
		name, _ := h.Get(nameMember)
		value, _ := h.Get("value")
		header := record.Header{Key: name.Text()}
		if value.Kind() == record.KindString {
			header.Value, err = x.decodeBase64(value.Bytes())
		}
		if err != nil || name.Kind() != record.KindString || header.Value == nil && !value.IsNull() {
			return errHeaders
		}
		if isReserved(header) {
			return errReservedHeader
		}
		own = append(own, header)
	}
	x.input.Headers = own
	return nil
}

// isReserved reports whether h would pass a record off as a dead letter, or as one of another schema.
func isReserved(h record.Header) bool {
	return pipeline.IsErrorHeader(h) || h.Key == "__key_schema_id" || h.Key == "__value_schema_id"
}
