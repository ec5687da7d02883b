package httptrigger

import (
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
)

const (
	proxyTypePrefix = "application/vnd.kafka"
	proxyV1Type     = proxyTypePrefix + ".v1+json"
	proxyV2Type     = proxyTypePrefix + ".v2+json"

	// maxCauses bounds the records whose error is spelt out, so that a reply stays within what gateways carry.
	maxCauses = 100
)

var errMediaType = &failure{
	status: http.StatusUnsupportedMediaType,
	message: "set Content-Type to application/json, application/x-ndjson, text/csv, text/plain, " +
		"or application/vnd.kafka.FORMAT.v2+json with a FORMAT of json, binary, text or avro",
}

// produce serves POST /topics/…, where the media type says whether the body is
// the records themselves or the REST Proxy's wrapping of them.
func (x *exchange) produce() error {
	partition := int32(record.None)
	if text := x.request.PathValue("partition"); text != "" {
		n, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return errNoPartition
		}
		partition = int32(n)
	}
	mediaType, params := x.mediaType()
	if strings.HasPrefix(mediaType, proxyTypePrefix) {
		return x.produceV2(mediaType, partition)
	}
	return x.producePlain(mediaType, params, partition)
}

func (x *exchange) mediaType() (string, map[string]string) {
	mediaType, params, _ := mime.ParseMediaType(x.request.Header.Get("Content-Type")) // no type is refused as a wrong one is
	return mediaType, params
}

// replyTypeFor answers the REST Proxy's clients in their own media type.
func replyTypeFor(r *http.Request) string {
	asked := r.Header.Get("Content-Type")
	if r.Method == http.MethodGet {
		asked = r.Header.Get("Accept")
	}
	switch asked = strings.ToLower(asked); {
	case !strings.Contains(asked, proxyTypePrefix):
		return jsonType
	case strings.Contains(asked, ".v2+"):
		return proxyV2Type
	}
	return proxyV1Type
}

// recordPlace is the position of the record about to be added.
func (x *exchange) recordPlace() pipeline.Place {
	return pipeline.Place{Unit: "record", Number: int64(len(x.outcomes) + 1)}
}

func pin(meta *record.Meta, partition int32) {
	meta.Partition, meta.Pinned = partition, partition != record.None
}

// writeOffsets writes the member that says where each record landed. An entry for a
// record that has no error ends with success.
func (x *exchange) writeOffsets(success string) {
	w, messages, causes := &x.reply, x.batch.Messages, 0
	w.RawStr(`"offsets":[`)
	for i, o := range x.outcomes {
		if i > 0 {
			w.Comma()
		}
		if o.err != nil || o.first == o.end {
			w.RawStr(`{"partition":null,"offset":null`)
		} else {
			w.RawStr(`{"partition":`)
			w.Int32(messages[o.first].Partition)
			w.RawStr(`,"offset":`)
			w.Int64(messages[o.first].Offset)
		}
		if o.err == nil {
			w.RawStr(success)
			continue
		}
		f := failureOf(o.err)
		w.RawStr(`,"error_code":`)
		w.Int(f.errorCode())
		w.RawStr(`,"error":`)
		if causes++; causes <= maxCauses {
			x.writeText(f.message)
		} else {
			w.Str("failed")
		}
		w.ObjEnd()
	}
	w.ArrEnd()
}
