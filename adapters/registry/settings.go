package registry

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/sluice/sluice/adapters/internal/tlsconfig"
	"github.com/sluice/sluice/core/config"
)

const (
	urlProperty = "schema.registry.url"
	// tlsPrefix goes before each of the [tlsconfig.Settings].
	tlsPrefix = "schema.registry"
)

// Settings say where a registry is, and how to talk to it, besides schema.registry.ssl.*.
type Settings struct {
	Location
	Auth
	Retries
}

// Location is where a registry is.
type Location struct {
	URLs []string `config:"schema.registry.url" secret:"password" doc:"The Schema Registry's URL, or several, which are tried in turn."`
}

// New returns a client of the registry that sections name, or nil if they name
// none. It does not use the network. Problems are recorded in the config.
//
// The sections go from the most particular to the top level. Each group of
// settings comes from the first that has it, and first of all from a connection.
func New(sections ...config.Section) *Client {
	located := choose[Location](sections)
	var location Location
	config.Bind(located, &location)
	sections = sameRegistry(sections, location)

	t := new(transport)
	config.Bind(choose[Retries](sections), &t.Retries)
	urls, user, err := parseURLs(location.URLs)
	if err != nil {
		located.Fail(urlProperty, err)
	}
	web := newHTTPClient(sections, t.Timeout)
	t.credentials = &credentials{section: choose[Auth](sections), inURL: user, web: &http.Client{Timeout: t.Timeout}}
	if t.credentials.read(); len(urls) == 0 {
		return nil
	}
	t.address = strings.Join(urls, ",")
	// It fails only for want of these options.
	t.api, _ = sr.NewClient(sr.URLs(urls...), sr.HTTPClient(web), sr.UserAgent("sluice"), sr.PreReq(t.credentials.sign))
	return &Client{transport: t}
}

func newHTTPClient(sections []config.Section, timeout time.Duration) *http.Client {
	prefixed := make([]config.Section, len(sections))
	for i, s := range sections {
		prefixed[i] = s.Sub(tlsPrefix)
	}
	secure := tlsconfig.Bind(choose[tlsconfig.Settings](prefixed))
	return &http.Client{Timeout: timeout, Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: secure, IdleConnTimeout: time.Minute,
		DialTLSContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			host, _, _ := net.SplitHostPort(address)
			return (&tls.Dialer{Config: tlsconfig.ForHost(secure, host)}).DialContext(ctx, network, address)
		},
	}}
}

// choose returns the section that the settings of T come from.
func choose[T any](sections []config.Section) config.Section {
	for _, has := range []func(config.Section, string) bool{config.Section.FromConnection, config.Section.Has} {
		if i := slices.IndexFunc(sections, func(s config.Section) bool { return hasAny[T](s, has) }); i >= 0 {
			return sections[i]
		}
	}
	return sections[0]
}

// hasAny reports whether s has any of the settings of T, under any name.
func hasAny[T any](s config.Section, has func(config.Section, string) bool) bool {
	isSet := func(name string) bool { return has(s, name) }
	return slices.ContainsFunc(config.Describe[T](), func(setting config.Setting) bool {
		return isSet(setting.Name) || slices.ContainsFunc(setting.Aliases, isSet)
	})
}

// sameRegistry leaves out the sections that are about another registry, so that
// its credentials are not sent to this one.
func sameRegistry(sections []config.Section, location Location) (same []config.Section) {
	about := location.URLs
	sameURL := func(a, b string) bool { return strings.TrimRight(a, "/") == strings.TrimRight(b, "/") }
	for _, s := range slices.Backward(sections) {
		if s.Has(urlProperty) {
			text, _ := s.Lookup(urlProperty)
			about = config.SplitList(text)
		}
		if slices.EqualFunc(about, location.URLs, sameURL) {
			same = slices.Insert(same, 0, s)
		}
	}
	return same
}

// parseURLs takes the credentials out of the URLs, which error messages quote.
func parseURLs(texts []string) (urls []string, user *url.Userinfo, _ error) {
	for _, text := range texts {
		u, err := url.Parse(text)
		// A password with a / or a # in it ends the host early, and leaves the @ after it.
		if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" ||
			strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return nil, nil, errors.New(
				"must be a URL such as https://registry:8081, with any password in it percent-encoded")
		}
		if user == nil {
			user = u.User
		}
		u.User = nil
		urls = append(urls, strings.TrimRight(u.String(), "/"))
	}
	return urls, user, nil
}
