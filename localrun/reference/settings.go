// Package reference gathers the declarations of settings and transforms, and
// writes the reference pages from them.
package reference

import (
	"slices"

	"github.com/sluice/sluice/adapters/files"
	"github.com/sluice/sluice/adapters/kafka"
	"github.com/sluice/sluice/adapters/loader"
	"github.com/sluice/sluice/adapters/registry"
	"github.com/sluice/sluice/adapters/tlsconfig"
	httptrigger "github.com/sluice/sluice/adapters/trigger/http"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/transform"
	"github.com/sluice/sluice/localrun/standalone"
)

// group is some top-level settings that belong together.
type group struct {
	title, intro string
	settings     []config.Setting
}

func groups() []group { return append(routeGroups(), serviceGroups()...) }

func routeGroups() []group {
	return []group{
		{"Pipeline", "", slices.Concat(config.Describe[pipeline.Settings](), config.Describe[transform.ChainSettings]())},
		{"Files", "", config.Describe[files.Settings]()},
		{"S3", "See [the S3 function](s3-function.md).", config.Describe[loader.Settings]()},
		{"HTTP", "", config.Describe[httptrigger.Settings]()},
		{"sluice run", "See [sluice run](run.md).", config.Describe[standalone.Settings]()},
	}
}

func serviceGroups() []group {
	return []group{
		{"Connection", "These can be in a connection, which wins, or in the pipeline. With `producer.` or `consumer.` in front, one applies to that side alone.", config.Describe[kafka.Settings]()},
		{"Authentication", "Part of the connection.", config.Describe[kafka.Security]()},
		{"TLS", "Part of the connection.", config.Describe[tlsconfig.Settings]()},
		{"Schema Registry", "These can be in a connection, at the top of the pipeline, or under a converter.", config.Describe[registry.Settings]()},
	}
}

// Names lists the top-level settings of every route, with their other names.
func Names() []string { return namesIn(groups()) }

// ServiceNames lists those of [Names] that are about Kafka or the registry.
func ServiceNames() []string { return namesIn(serviceGroups()) }

func namesIn(groups []group) (names []string) {
	for _, g := range groups {
		for _, s := range g.settings {
			names = append(append(names, s.Name), s.Aliases...)
		}
	}
	return names
}
