package httptrigger

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/sluice/sluice/core/config"
)

var errOrigin = &failure{status: http.StatusForbidden, code: codeForbidden, message: "pages of this origin may not call; list it in http.cors.origins"}

// origins are the sites whose pages may call, spelled as browsers spell them.
type origins []string

func newOrigins(root config.Section, listed []string) (o origins) {
	for _, origin := range listed {
		origin = strings.ToLower(strings.TrimSuffix(origin, "/"))
		u, err := url.Parse(origin)
		if origin != "*" && (err != nil || u.Host == "" || origin != u.Scheme+"://"+u.Host || strings.Contains(origin, "*")) {
			root.Fail("http.cors.origins", errors.New("takes origins such as https://shop.example.com, with no path or wildcard, or * alone"))
		}
		o = append(o, origin)
	}
	return o
}

// admit sets the CORS headers, and reports whether r's origin, if it has one, is
// listed. Leaving the headers out would not be enough: a browser sends a
// text/plain POST without asking first.
func (o origins) admit(reply http.Header, r *http.Request) bool {
	if len(o) > 0 {
		reply.Set("Vary", "Origin")
	}
	origin := r.Header.Get("Origin")
	switch {
	case origin == "":
		return true
	case slices.Contains(o, origin):
		// navigator.sendBeacon always asks with credentials.
		reply.Set("Access-Control-Allow-Credentials", "true")
	case slices.Contains(o, "*"):
		origin = "*"
	default:
		return false
	}
	reply.Set("Access-Control-Allow-Origin", origin)
	reply.Set("Access-Control-Expose-Headers", "Retry-After")
	if isPreflight(r) {
		reply.Set("Access-Control-Allow-Methods", "GET, POST")
		reply.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		reply.Set("Access-Control-Max-Age", "7200")
	}
	return true
}

func isPreflight(r *http.Request) bool {
	return r.Method == http.MethodOptions && r.Header.Get("Access-Control-Request-Method") != ""
}
