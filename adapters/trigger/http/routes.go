package httptrigger

import (
	_ "embed" // for the description
	"net/http"
	"net/url"
	"path"
	"strings"
)

//go:embed openapi.yaml
var description []byte

const healthPath = "/healthz"

type route struct {
	method, path string
	serve        func(*exchange) error
}

func routes() []route {
	return []route{
		{http.MethodGet, healthPath, (*exchange).health},
		{http.MethodGet, "/openapi.yaml", (*exchange).describe},
		{http.MethodGet, "/topics", (*exchange).listTopics},
		{http.MethodGet, "/topics/{topic}", (*exchange).getTopic},
		{http.MethodGet, "/topics/{topic}/partitions", (*exchange).listPartitions},
		{http.MethodGet, "/v3/clusters", (*exchange).listClusters},
		{http.MethodPost, "/topics/{topic}", (*exchange).produce},
		{http.MethodPost, "/topics/{topic}/partitions/{partition}", (*exchange).produce},
		{http.MethodPost, "/v3/clusters/{cluster}/topics/{topic}/records", (*exchange).produceStream},
		{http.MethodPost, "/v3/clusters/{cluster}/topics/{topic}/records:batch", (*exchange).produceBatch},
	}
}

var (
	errNoRoute  = &failure{status: http.StatusNotFound, message: "there is nothing at this path; POST records to /topics/TOPIC"}
	errNoMethod = &failure{status: http.StatusMethodNotAllowed, message: "this path does not take this method; see the Allow header"}
)

// newMux returns a mux whose [http.ResponseWriter] must be an [*exchange].
func newMux() *http.ServeMux {
	mux := http.NewServeMux()
	handle := func(pattern string, serve func(*exchange) error) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			x := w.(*exchange)
			x.request = r
			if err := serve(x); err != nil {
				x.fail(err)
			}
		})
	}
	methods := map[string][]string{}
	for _, r := range routes() {
		methods[r.path] = append(methods[r.path], r.method)
		handle(r.method+" "+r.path, func(x *exchange) error {
			if x.topic = x.request.PathValue("topic"); x.topic != "" && !x.topics.has(x.topic) {
				return errNoTopic
			}
			return r.serve(x)
		})
	}
	// The mux's own refusals are not JSON.
	for path, allowed := range methods {
		handle(path, func(x *exchange) error {
			x.Header().Set("Allow", strings.Join(allowed, ", "))
			return errNoMethod
		})
	}
	handle("/", func(*exchange) error { return errNoRoute })
	return mux
}

// route admits the request and answers it.
func (x *exchange) route() {
	r := *x.request
	r.URL = &url.URL{Path: x.resourcePath()}
	switch {
	case !x.origins.admit(x.Header(), &r):
		x.fail(errOrigin)
	case isPreflight(&r):
		x.WriteHeader(http.StatusNoContent)
	case x.tokens != nil && r.URL.Path != healthPath && !x.tokens.admit(&r):
		x.Header().Set("WWW-Authenticate", "Bearer")
		x.fail(errUnauthenticated)
	default:
		x.mux.ServeHTTP(x, &r)
	}
}

// resourcePath returns the path as the routes spell it. It is clean, so the mux
// never redirects: few clients follow that with a POST.
func (x *exchange) resourcePath() string {
	p := path.Clean("/" + x.request.URL.Path)
	if rest, ok := strings.CutPrefix(p, x.settings.BasePath+"/"); ok {
		p = "/" + rest
	}
	if strings.HasPrefix(p, "/kafka/v3/") { // as Confluent Cloud has it
		return strings.TrimPrefix(p, "/kafka")
	}
	return p
}

func (x *exchange) health() error {
	x.reply.Buf = append(x.reply.Buf, `{"status":"ok"}`...)
	x.respond(http.StatusOK)
	return nil
}

func (x *exchange) describe() error {
	x.replyType, x.reply.Buf = "application/yaml", append(x.reply.Buf, description...)
	x.respond(http.StatusOK)
	return nil
}
