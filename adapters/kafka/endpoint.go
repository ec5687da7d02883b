package kafka

import (
	"context"
	"crypto/tls"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"

	"github.com/sluice/sluice/adapters/awsconfig"
	"github.com/sluice/sluice/adapters/internal/tlsconfig"
	"github.com/sluice/sluice/adapters/socket"
	"github.com/sluice/sluice/core/config"
)

// connectionMaxAge is how long settings are used for new sockets before they are read again.
const connectionMaxAge = 5 * time.Minute

// connection is one reading of the settings, with the secrets and files that they name.
type connection struct {
	Settings
	tls  *tls.Config    // nil for none
	sasl sasl.Mechanism // nil for none
}

// canReplace reports whether clients that were made for old can go on with c.
func (c *connection) canReplace(old *connection) bool {
	return len(c.Brokers) > 0 && (c.tls == nil) == (old.tls == nil) && (c.sasl == nil) == (old.sasl == nil)
}

// endpoint is the cluster as producers, or consumers, see it. Each new socket
// takes its credentials from here, so a long-lived client follows a rotation.
type endpoint struct {
	role string
	aws  awsconfig.Loader

	connection atomic.Pointer[connection]
	// reached is set once a broker has answered, which shows that the port and the protocol are right.
	reached atomic.Bool
	expires atomic.Int64 // by the wall clock, which runs on while a function is frozen

	reading sync.Mutex
	config  *config.Config
}

func newEndpoint(cfg *config.Config, role string, aws awsconfig.Loader) *endpoint {
	e := &endpoint{config: cfg, role: role, aws: aws}
	e.connection.Store(e.read(cfg))
	return e
}

func (e *endpoint) read(cfg *config.Config) *connection {
	e.expires.Store(time.Now().Add(connectionMaxAge).Unix())
	c := new(connection)
	section := cfg.Root().OverriddenBy(e.role)
	c.bind(section)
	c.secure(section, e.aws)
	return c
}

func (e *endpoint) last() *connection { return e.connection.Load() }

// current returns the connection, read again if it has expired. If that fails,
// the old one stays: it may well work while the secret store is down.
func (e *endpoint) current() *connection {
	e.reading.Lock()
	defer e.reading.Unlock()
	if time.Now().Unix() >= e.expires.Load() {
		cfg := e.config.Fresh()
		if c := e.read(cfg); cfg.Err() == nil && c.canReplace(e.last()) {
			e.config = cfg
			e.connection.Store(c)
		}
	}
	return e.last()
}

func (e *endpoint) expire() { e.expires.Store(0) }

func (e *endpoint) options() []kgo.Opt {
	c := e.last()
	options := []kgo.Opt{
		kgo.SeedBrokers(c.Brokers...),
		kgo.ClientID(c.ClientID),
		kgo.Dialer(e.dial),
		kgo.DisableClientMetrics(),
		kgo.MetadataMinAge(250 * time.Millisecond),
		kgo.RetryBackoffFn(backoff),
		kgo.BrokerMaxWriteBytes(1 << 30),
	}
	if c.sasl != nil {
		options = append(options, kgo.SASL(rotating{e}))
	}
	return options
}

// backoff starts short, since the usual failure is a socket that died while idle.
func backoff(failures int) time.Duration { return 25 * time.Millisecond << min(failures, 6) }

func (e *endpoint) dial(ctx context.Context, network, address string) (net.Conn, error) {
	c := e.current()
	ctx, cancel := context.WithTimeout(ctx, c.ConnectTimeout)
	defer cancel()
	plain, err := socket.Dial(ctx, network, address)
	if err != nil || c.tls == nil {
		return plain, err
	}
	host, _, _ := net.SplitHostPort(address) // it has just been dialled
	secure := tls.Client(plain, tlsconfig.ForHost(c.tls, host))
	if err := secure.HandshakeContext(ctx); err != nil {
		plain.Close()
		return nil, handshakeError{err}
	}
	return secure, nil
}

// handshakeError is a failure of TLS on a socket that did connect.
type handshakeError struct{ error }

func (e handshakeError) Unwrap() error { return e.error }

// rotating is the SASL mechanism of an endpoint's latest connection.
type rotating struct{ *endpoint }

func (r rotating) Name() string { return r.last().sasl.Name() }

func (r rotating) Authenticate(ctx context.Context, host string) (sasl.Session, []byte, error) {
	return r.last().sasl.Authenticate(ctx, host)
}
