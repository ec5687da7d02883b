package registry

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/sluice/sluice/core/config"
)

// Auth is how the client proves who it is.
type Auth struct {
	BasicSource  string `config:"basic.auth.credentials.source" alias:"schema.registry.basic.auth.credentials.source" enum:"URL,USER_INFO" doc:"Where the user and password are. Unset, they are taken from wherever they are given."`
	UserInfo     string `config:"basic.auth.user.info" alias:"schema.registry.basic.auth.user.info" secret:"" doc:"USER:PASSWORD, for basic authentication."`
	BearerSource string `config:"bearer.auth.credentials.source" alias:"schema.registry.bearer.auth.credentials.source" enum:"STATIC_TOKEN" doc:"Where the bearer token comes from. Unset, the other settings tell."`
	Token        string `config:"bearer.auth.token" alias:"schema.registry.bearer.auth.token" secret:"" doc:"A bearer token."`
	Cluster      string `config:"bearer.auth.logical.cluster" alias:"schema.registry.bearer.auth.logical.cluster" doc:"Confluent Cloud's id of the registry, sent as target-sr-cluster."`
	Pool         string `config:"bearer.auth.identity.pool.id" alias:"schema.registry.bearer.auth.identity.pool.id" doc:"Confluent Cloud's identity pool, sent as Confluent-Identity-Pool-Id."`
}

// credentials sign requests.
type credentials struct {
	section config.Section
	inURL   *url.Userinfo
	auth    atomic.Pointer[Auth]
}

func newCredentials(s config.Section, inURL *url.Userinfo) *credentials {
	c, auth := &credentials{section: s, inURL: inURL}, new(Auth)
	c.auth.Store(auth)
	switch {
	case !config.Bind(s, auth):
	case (auth.UserInfo != "" || auth.BasicSource == "USER_INFO") && !strings.Contains(auth.UserInfo, ":"):
		s.Fail("basic.auth.user.info", errors.New("must be USER:PASSWORD"))
	case auth.BearerSource == "STATIC_TOKEN" && auth.Token == "":
		s.Fail("bearer.auth.token", errors.New("is required with STATIC_TOKEN"))
	}
	return c
}

// renew reads the settings again, as a secret behind a placeholder may have been
// rotated. It reports whether there is anything new to try.
func (c *credentials) renew() bool {
	fresh := new(Auth)
	return config.Bind(c.section.Fresh(), fresh) && *c.auth.Swap(fresh) != *fresh
}

func (c *credentials) sign(r *http.Request) error {
	auth := c.auth.Load()
	switch user, password, given := strings.Cut(auth.UserInfo, ":"); {
	case auth.Token != "":
		r.Header.Set("Authorization", "Bearer "+auth.Token)
	case given && (auth.BasicSource != "URL" || c.inURL == nil):
		r.SetBasicAuth(user, password)
	case c.inURL != nil:
		password, _ = c.inURL.Password()
		r.SetBasicAuth(c.inURL.Username(), password)
	}
	if auth.Cluster != "" {
		r.Header.Set("target-sr-cluster", auth.Cluster)
	}
	if auth.Pool != "" {
		r.Header.Set("Confluent-Identity-Pool-Id", auth.Pool)
	}
	return nil
}
