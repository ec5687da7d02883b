package httptrigger

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/sluice/sluice/core/config"
)

const (
	tokensProperty = "http.tokens"
	// tokenLife is how long a withdrawn token can go on working.
	tokenLife = 5 * time.Minute
	// tokenRetry is how often unknown tokens can make us ask the secret's store.
	tokenRetry = 10 * time.Second
	// tokenWait is how long a request waits for that store.
	tokenWait = 2 * time.Second
)

var errUnauthenticated = &failure{status: http.StatusUnauthorized, code: codeUnauthenticated, message: "send a valid token, as Authorization: Bearer TOKEN"}

// tokens checks callers against a secret that may change.
type tokens struct {
	// config is the last that gave tokens. An older one could bring a withdrawn token back.
	config  *config.Config
	current atomic.Pointer[tokenSet]
	reading singleflight.Group
}

// tokenSet holds digests, whose equal length keeps a token's length out of the timing.
type tokenSet struct {
	digests [][sha256.Size]byte
	read    time.Time
}

// newTokens returns nil if the config asks for no tokens.
func newTokens(cfg *config.Config) *tokens {
	if !cfg.Root().Has(tokensProperty) {
		return nil
	}
	t := &tokens{config: cfg}
	set, _ := readTokens(cfg)
	if len(set.digests) == 0 {
		cfg.Root().Fail(tokensProperty, errors.New("is empty; give a token, or remove the setting to let everyone in"))
	}
	t.current.Store(set)
	return t
}

func readTokens(cfg *config.Config) (_ *tokenSet, ok bool) {
	var settings TokenSettings
	ok = config.Bind(cfg.Root(), &settings)
	set := &tokenSet{read: time.Now()}
	for _, token := range settings.Tokens {
		set.digests = append(set.digests, sha256.Sum256([]byte(token)))
	}
	return set, ok
}

// admit reports whether r shows a token.
func (t *tokens) admit(r *http.Request) bool {
	token := tokenOf(r)
	if token == "" {
		return false
	}
	set, digest := t.current.Load(), sha256.Sum256([]byte(token))
	known, age := set.has(digest), time.Since(set.read)
	if age > tokenLife || !known && age > tokenRetry {
		return t.refresh(r.Context()).has(digest)
	}
	return known
}

// tokenOf also takes a Basic password, which is all that some REST Proxy clients can send.
func tokenOf(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	_, password, _ := r.BasicAuth()
	return password
}

// refresh reads the tokens again. While their store is down or slow, the last ones stand.
func (t *tokens) refresh(ctx context.Context) *tokenSet {
	done := t.reading.DoChan("", func() (any, error) {
		fresh := t.config.Fresh()
		set, ok := readTokens(fresh)
		if ok {
			t.config = fresh
		} else {
			set.digests = t.current.Load().digests
		}
		t.current.Store(set)
		return nil, nil
	})
	select {
	case <-done:
	case <-ctx.Done():
	case <-time.After(tokenWait):
	}
	return t.current.Load()
}

func (s *tokenSet) has(digest [sha256.Size]byte) bool {
	matches := 0
	for i := range s.digests {
		matches |= subtle.ConstantTimeCompare(s.digests[i][:], digest[:])
	}
	return matches == 1
}
