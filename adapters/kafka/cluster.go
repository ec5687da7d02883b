// Package kafka connects to a Kafka cluster, delivers messages to it and reads them back.
package kafka

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/adapters/awsconfig"
	"github.com/sluice/sluice/core/config"
)

// Cluster is a way to reach a cluster. It is safe for concurrent use.
type Cluster struct {
	producing, consuming *endpoint
	// shared is the producers' client, and direct the one for requests that this package makes itself.
	shared, direct sharedClient
	rules          rulebook
	creation       creation
	// transacts is set once anything is sent in transactions.
	transacts  atomic.Bool
	claims     atomic.Int64
	deliveries sync.Pool
	pulse      pulse
	compressor func() kgo.Compressor
}

// NewCluster reads the connection settings, and records their problems in cfg.
// It does not use the network.
func NewCluster(cfg *config.Config, aws awsconfig.Loader) *Cluster {
	producing := newEndpoint(cfg, "producer", aws)
	c := newCluster(producing, producing)
	c.creation.bind(cfg.Root())
	if root := cfg.Root(); len(root.Sub("producer").Names())+len(root.Sub("consumer").Names()) > 0 {
		c.consuming = newEndpoint(cfg, "consumer", aws)
	}
	switch produces, consumes := len(c.producing.last().Brokers) > 0, len(c.consuming.last().Brokers) > 0; {
	case !produces && !consumes:
		cfg.Root().Fail("bootstrap.servers", errors.New("is required: name the brokers in a connection"))
	case !produces:
		c.producing = c.consuming
	case !consumes:
		c.consuming = c.producing
	}
	return c
}

func newCluster(producing, consuming *endpoint) *Cluster {
	c := &Cluster{producing: producing, consuming: consuming}
	c.shared.connect = func(ctx context.Context) (*kgo.Client, error) {
		// Each Send flushes its own records, so they travel in full batches and never linger.
		return c.Client(ctx, append(c.producing.last().guarantees(), kgo.ManualFlushing(), kgo.WithContext(ctx))...)
	}
	c.direct.connect = func(ctx context.Context) (*kgo.Client, error) {
		return c.Client(ctx, kgo.MaxVersions(directVersions()), kgo.WithContext(ctx))
	}
	c.compressor = sync.OnceValue(func() kgo.Compressor {
		compressor, _ := kgo.DefaultCompressor(c.producing.last().codec()) // the setting allows only codecs that it has
		return compressor
	})
	return c
}

// Client returns a new client that a broker has answered, or says why there is
// none. It has the producer's settings, then extra.
func (c *Cluster) Client(ctx context.Context, extra ...kgo.Opt) (*kgo.Client, error) {
	return c.producing.connect(ctx, slices.Concat(c.producing.last().producerOptions(), []kgo.Opt{
		kgo.WithHooks(&c.pulse),
		kgo.WithLogger(&c.pulse),
		kgo.RecordPartitioner(partitioner{}),
		kgo.ProducerBatchMaxBytesFn(c.maxBatchBytes),
	}, extra))
}

// Consumer is Client with the consumer's settings. It reads only committed
// records, and does not create a topic by asking for it.
func (c *Cluster) Consumer(ctx context.Context, extra ...kgo.Opt) (*kgo.Client, error) {
	return c.consuming.connect(ctx, append([]kgo.Opt{kgo.FetchIsolationLevel(kgo.ReadCommitted())}, extra...))
}

// Probe returns nil if the cluster can be reached and accepts the credentials,
// and otherwise says within seconds which failure it is.
func (c *Cluster) Probe(ctx context.Context) error {
	for _, e := range slices.Compact([]*endpoint{c.producing, c.consuming}) {
		if err := e.probe(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Brokers returns the addresses that are asked first.
func (c *Cluster) Brokers() []string { return c.producing.last().Brokers }

// TransactionTimeout returns the producer's transaction.timeout.ms.
func (c *Cluster) TransactionTimeout() time.Duration { return c.producing.last().TransactionTimeout }
