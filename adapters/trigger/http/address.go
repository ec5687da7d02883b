package httptrigger

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/field"
	"github.com/sluice/sluice/core/geo"
	"github.com/sluice/sluice/core/record"
)

const forwardedFor = "X-Forwarded-For"

var errNoPlaceForAddress = errors.New("is not an object, so it has no place for http.address.field")

// callerAddress returns who sent r, or "". Each trusted proxy has added its own
// peer to the end of X-Forwarded-For; whatever is before those, the caller wrote.
func callerAddress(r *http.Request, trustedProxies int) string {
	text := r.RemoteAddr
	if trustedProxies > 0 {
		// A shorter list has gone round a proxy, so nothing in it can be believed.
		if hops := forwardedHops(r.Header); len(hops) >= trustedProxies {
			text = hops[len(hops)-trustedProxies]
		}
	}
	address, err := geo.ParseAddress(text)
	if err != nil {
		return ""
	}
	return address.Unmap().WithZone("").String()
}

func forwardedHops(h http.Header) []string {
	return config.SplitList(strings.Join(h.Values(forwardedFor), ","))
}

// addressStamp is a decoder that puts the caller's address into what another
// decodes, in place of anything that the caller put there.
type addressStamp struct {
	codec.Decoder
	path    field.Path
	address string
}

func (s *addressStamp) Decode(ctx context.Context, a *record.Arena, meta *record.Meta, data []byte) (record.Value, error) {
	v, err := s.Decoder.Decode(ctx, a, meta, data)
	if err != nil || v.IsNull() {
		return v, err
	}
	if v.Kind() != record.KindObject {
		return v, errNoPlaceForAddress
	}
	// Transforms prefer a top-level field called "client.ip" to the nested one.
	if name := s.path.String(); strings.Contains(name, ".") {
		if i := v.Index(name); i >= 0 {
			v = v.WithFields(slices.Delete(a.CloneFields(v.Fields(), 0), i, i+1))
		}
	}
	var address record.Value
	if s.address != "" {
		address = record.String(s.address)
	}
	if v.Schema() != nil {
		address = address.WithSchema(record.Optional(record.KindString))
	}
	return s.path.Set(a, v, address)
}
