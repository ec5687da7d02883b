package httptrigger

import (
	"fmt"
	"net/http"

	"github.com/go-faster/jx"
)

var (
	errV3MediaType = &failure{status: http.StatusUnsupportedMediaType, message: "set Content-Type to application/json"}
	errEmptyBody   = unprocessable(codeEmptyBody, "Payload error. Request body is empty. Data is required.")
)

// produceBatch serves v3's records:batch.
func (x *exchange) produceBatch() error {
	entries, err := x.readEntries()
	if err != nil {
		return err
	}
	ctx, cancel := x.startClock()
	defer cancel()
	for i := range entries {
		x.addV3Record(ctx, &entries[i], int64(i+1))
	}
	_ = x.send(ctx) // a failure is in the outcomes
	w := &x.reply
	writeEntries := func(opening string, failed bool) {
		w.RawStr(opening)
		start := len(w.Buf)
		for i, o := range x.outcomes {
			if (o.err != nil) != failed {
				continue
			}
			if len(w.Buf) > start {
				w.Comma()
			}
			w.RawStr(`{"id":`)
			x.writeText(entries[i].id)
			if w.Comma(); failed {
				x.writeV3Error(o.err)
			} else {
				x.writeV3Success(&entries[i], x.results(o))
			}
			w.ObjEnd()
		}
	}
	writeEntries(`{"successes":[`, false)
	writeEntries(`],"failures":[`, true)
	w.RawStr(`]}`)
	x.respond(http.StatusMultiStatus)
	return nil
}

func (x *exchange) readEntries() (entries []v3Record, err error) {
	if mediaType, _ := x.mediaType(); mediaType != jsonType {
		return nil, errV3MediaType
	}
	body, err := x.readBody()
	if err != nil {
		return nil, err
	}
	ids := map[string]bool{}
	err = x.readDocument(body, errEmptyBody, func(d *jx.Decoder, name []byte) error {
		if string(name) != "entries" {
			return inMember(name, errUnknownMember)
		}
		return inMember(name, d.Arr(func(d *jx.Decoder) error {
			data, err := d.Raw()
			if err != nil {
				return inItem(len(entries), err)
			}
			entry := parseV3Record(data)
			switch {
			case len(entries) == x.settings.MaxEntries:
				return unprocessable(codeBadBatch, fmt.Sprintf("the batch has more than %d entries; send fewer, or raise http.max.batch.entries", len(entries)))
			case entry.id == "" || ids[entry.id]:
				return unprocessable(codeBadBatch, "each entry must have an id of its own, as a string")
			}
			entries, ids[entry.id] = append(entries, entry), true
			return nil
		}))
	})
	if err == nil && len(entries) == 0 {
		err = unprocessable(codeBadBatch, `the batch must have at least one record in "entries"`)
	}
	return entries, err
}
