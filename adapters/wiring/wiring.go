// Package wiring turns the locations of a pipeline and a connection into working
// parts. The functions and the command all start here.
package wiring

import (
	"context"
	"os"
	"slices"
	"sync"

	"github.com/sluice/sluice/adapters/awsconfig"
	"github.com/sluice/sluice/adapters/internal/secrets"
	"github.com/sluice/sluice/adapters/kafka"
	"github.com/sluice/sluice/adapters/s3"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/plugin"
	"github.com/sluice/sluice/core/transform"
)

// Sources say where the config is.
type Sources struct {
	// Pipeline has paths, s3:// addresses or config text. Later ones override earlier ones.
	Pipeline []string
	// Connection is a path, a name, a Secrets Manager ARN or properties text, or empty.
	Connection string
	Plugins    plugin.Set

	// The rest are for a load that stands in for one on another machine.

	// Providers take the place of the usual config providers of their classes.
	Providers []config.ProviderClass
	// Locate, if set, is told of each file that is about to be read, and says where it is here.
	Locate func(location string) (string, error)
}

// Setup is a loaded config, and the services that it can name.
type Setup struct {
	// Config holds the pipeline's properties, overridden by the connection's.
	Config  *config.Config
	AWS     awsconfig.Loader
	S3      *s3.Client
	Plugins plugin.Set
	// Cluster returns the cluster that the config names. The first call reads the
	// connection's settings, and records their problems in Config.
	Cluster func() *kafka.Cluster
	// Notes are what the transforms built so far would have an operator know.
	Notes []string

	locate     func(location string) (string, error)
	registries []prober // of the converters built so far
}

// Load reads and parses the sources. It checks no settings.
func Load(ctx context.Context, sources Sources) (*Setup, error) {
	s := &Setup{AWS: awsconfig.Lazy(), Plugins: sources.Plugins, locate: sources.Locate}
	if s.locate == nil {
		s.locate = func(location string) (string, error) { return location, nil }
	}
	s.S3 = s3.New(s.AWS)
	var files []config.Source
	for _, location := range sources.Pipeline {
		file, err := s.readSource(ctx, location)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	if err := refuseTwoPipelines(files); err != nil {
		return nil, err
	}
	current := func() ([]config.Source, error) { return s.withConnection(ctx, files, sources.Connection) }
	all, err := current()
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(sources.Connection); err == nil && !info.Mode().IsRegular() {
		current = nil // a pipe can be read only once
	}
	s.Config, err = config.Load(config.Options{
		Read:      func(location string) ([]byte, error) { return s.read(ctx, location) },
		Providers: append(slices.Clip(sources.Providers), secrets.Provider(s.AWS)),
		Reload:    current,
	}, all...)
	if root := s.Config.Root(); root.FromConnection(SecretsProperty) {
		root.Lookup(SecretsProperty) // it is in use, so check must not list it as ignored
	}
	s.Cluster = sync.OnceValue(func() *kafka.Cluster { return kafka.NewCluster(s.Config, s.AWS) })
	return s, err
}

// Open builds a [Setup.DryPipeline] from topic to topic, out of config files or text.
func Open(ctx context.Context, plugins plugin.Set, configs ...string) (*pipeline.Pipeline, error) {
	s, err := Load(ctx, Sources{Pipeline: configs, Plugins: plugins})
	if err != nil {
		return nil, err
	}
	return s.DryPipeline(ctx, pipeline.TopicToTopic)
}

// Pipeline builds the pipeline, for a route that writes to the cluster. The error
// lists every problem in the config, so bind the route's own settings first.
func (s *Setup) Pipeline(ctx context.Context, route pipeline.Route) (*pipeline.Pipeline, error) {
	options := s.options(ctx, route, false)
	options.Refuses = s.Cluster().Refuses
	return pipeline.New(s.Config, options)
}

// DryPipeline is Pipeline for a route that changes nothing outside the process:
// it needs no broker, and registers schemas only in memory.
func (s *Setup) DryPipeline(ctx context.Context, route pipeline.Route) (*pipeline.Pipeline, error) {
	return pipeline.New(s.Config, s.options(ctx, route, true))
}

func (s *Setup) options(ctx context.Context, route pipeline.Route, dry bool) pipeline.Options {
	return pipeline.Options{
		Route:      route,
		Transforms: plugin.Of[transform.Definition](s.Plugins),
		Converters: s.Converters(dry),
		Environment: transform.Environment{
			Tables:    s.tableReader,
			LocalFile: func(location string) (string, error) { return s.localFile(ctx, location) },
			Note:      func(text string) { s.Notes = append(s.Notes, text) },
		},
	}
}
