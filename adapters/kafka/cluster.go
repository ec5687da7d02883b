// Package kafka connects to a Kafka cluster, and delivers messages to it.
package kafka

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/adapters/awsconfig"
	"github.com/sluice/sluice/core/config"
)

// Settings are a connection's settings.
type Settings struct {
	Brokers         []string `config:"bootstrap.servers" doc:"The brokers to ask first, as HOST:PORT."`
	MaxRequestBytes int      `config:"max.request.size" default:"1048576" min:"1024" doc:"The most bytes in one request, and so in one record."`
}

// Cluster is a way to reach a cluster. It is safe for concurrent use.
type Cluster struct {
	settings Settings
}

// NewCluster reads the connection settings, and records their problems in cfg.
// It does not use the network.
func NewCluster(cfg *config.Config, _ awsconfig.Loader) *Cluster {
	c := new(Cluster)
	config.Bind(cfg.Root(), &c.settings)
	if len(c.settings.Brokers) == 0 {
		cfg.Root().Fail("bootstrap.servers", errors.New("is required: name the brokers in a connection"))
	}
	return c
}

// Client returns a new client, with extra options after the connection's own.
func (c *Cluster) Client(_ context.Context, extra ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(c.settings.Brokers...),
		kgo.AllowAutoTopicCreation(),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerLinger(0),
	}, extra...)...)
}

// MaxMessageBytes returns the largest [record.Message.Size] that topic takes.
func (c *Cluster) MaxMessageBytes(_ string) int { return c.settings.MaxRequestBytes - 512 }
