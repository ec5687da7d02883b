// Package stack stands in for a deployment: the embedded services that the functions
// talk to, the database layer, and a view of what they write. The commands demo,
// invoke and dev are built on it.
package stack

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/sluice/sluice/adapters/s3"
	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/localrun/embedded"
)

// Bucket is the bucket that files are dropped in.
const Bucket = "drops"

// Options are optional. A port of zero is any free one.
type Options struct {
	Broker       []kfake.Opt
	RegistryPort int
	S3           embedded.S3Options
}

// Services are a broker, a registry and an S3, on loopback and in memory.
type Services struct {
	Broker   *embedded.Broker
	Registry *embedded.Registry
	S3       *embedded.S3
}

// Start starts the services. Close them when done.
func Start(options Options) (*Services, error) {
	broker, err := embedded.StartBroker(options.Broker...)
	if err != nil {
		return nil, err
	}
	registry, err := embedded.StartRegistryOn(options.RegistryPort)
	if err != nil {
		broker.Close()
		return nil, err
	}
	store, err := embedded.StartS3(options.S3)
	if err != nil {
		broker.Close()
		registry.Close()
		return nil, err
	}
	return &Services{broker, registry, store}, nil
}

// Close stops the services.
func (s *Services) Close() {
	s.S3.Close()
	s.Registry.Close()
	s.Broker.Close()
}

// Connection returns the text of a connection to the broker and the registry. It
// overrides whatever cluster and credentials a pipeline names.
func (s *Services) Connection() string {
	return s.Broker.Connection() + "security.protocol=PLAINTEXT\n" + s.Registry.Connection()
}

// Load is [wiring.Load] for a handler that runs in this process, against the services.
func (s *Services) Load(ctx context.Context, sources wiring.Sources) (*wiring.Setup, error) {
	sources.Connection = s.Connection()
	setup, err := wiring.Load(ctx, sources)
	if err != nil {
		return nil, err
	}
	setup.S3 = s3.New(func() (aws.Config, error) {
		return aws.Config{
			Region: "us-east-1", BaseEndpoint: new(s.S3.URL()),
			Credentials: credentials.NewStaticCredentialsProvider("local", "local", ""),
		}, nil
	})
	return setup, nil
}
