package wiring

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/adapters/kafka"
	"github.com/sluice/sluice/adapters/registry"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/transform"
)

var startsWithProperty = regexp.MustCompile(`^([\w.-]+)\s*=(.*)`)

// IsText reports whether source is a config's text, and not the name of a file.
// A path that does not exist must not pass for a setting: its masks would be left out.
func IsText(source string) bool {
	if isWholeConfig(source) {
		return true
	}
	parts := startsWithProperty.FindStringSubmatch(strings.TrimSpace(source))
	if parts == nil || isFile(source) || !isSetting(parts[1]) {
		return false
	}
	namesConfig := slices.Contains([]string{".properties", ".json", ".yaml", ".yml"}, filepath.Ext(parts[2]))
	return !namesConfig || strings.Contains(parts[1], ".") || parts[1] == "file" || !strings.ContainsAny(parts[2], `/\`)
}

func isWholeConfig(source string) bool {
	source = strings.TrimSpace(source)
	return strings.Contains(source, "\n") || strings.HasPrefix(source, "{")
}

// families are how the settings begin that a plug-in, or only one route, declares.
var families = strings.Fields(`transforms. predicates. key.converter value.converter header.converter output. errors.
	producer. consumer. config.providers connection. schema.registry. input. http. s3. topic.creation. processing.
	exactly.once. transaction. offset.storage. auto.offset. tasks. lambda.`)

func isSetting(name string) bool {
	declared := slices.Concat(
		config.Describe[pipeline.Settings](), config.Describe[transform.ChainSettings](),
		config.Describe[kafka.Settings](), config.Describe[kafka.Security](), config.Describe[kafka.TLSSettings](),
		config.Describe[registry.Settings](), []config.Setting{{Name: "file"}},
	)
	isIt := func(s config.Setting) bool { return s.Name == name || slices.Contains(s.Aliases, name) }
	hasIt := func(family string) bool { return strings.HasPrefix(name, family) }
	return slices.ContainsFunc(declared, isIt) || slices.ContainsFunc(families, hasIt)
}

// refuseTwoPipelines keeps the files of two pipelines from being merged, which would
// send the records of one through the transforms of the other.
func refuseTwoPipelines(sources []config.Source) error {
	var first string
	for _, source := range sources {
		switch name := nameIn(source); {
		case name == "", source.Location == "" && !isWholeConfig(string(source.Data)):
		case first == "":
			first = name
		case name != first:
			return config.Invalid("name",
				fmt.Sprintf("the files are two pipelines, %q and %q, which cannot be merged; "+
					"run each alone, or take name out of the file that only overrides the other", first, name))
		}
	}
	return nil
}

// nameIn returns the name that a source gives its pipeline, or "".
func nameIn(source config.Source) string {
	values, _ := config.Parse(source.Data) // loading it will say what is wrong
	return strings.TrimSpace(values["name"])
}
