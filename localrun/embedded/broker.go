// Package embedded runs the services that sluice talks to inside the process,
// on loopback, so that a laptop needs neither a cluster nor Docker.
package embedded

import (
	"github.com/twmb/franz-go/pkg/kfake"
)

// Broker is an in-memory Kafka broker that creates topics on first use.
type Broker struct{ *kfake.Cluster }

// StartBroker starts a broker. The options come after its own. Close it when done.
func StartBroker(options ...kfake.Opt) (*Broker, error) {
	own := []kfake.Opt{kfake.NumBrokers(1), kfake.AllowAutoTopicCreation(), kfake.DefaultNumPartitions(1)}
	cluster, err := kfake.NewCluster(append(own, options...)...)
	if err != nil {
		return nil, err
	}
	return &Broker{cluster}, nil
}

// Address returns the broker's HOST:PORT.
func (b *Broker) Address() string { return b.ListenAddrs()[0] }

// Connection returns the text of a connection to the broker.
func (b *Broker) Connection() string { return "bootstrap.servers=" + b.Address() + "\n" }
