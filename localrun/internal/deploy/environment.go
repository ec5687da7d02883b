package deploy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	javaprops "github.com/magiconair/properties"

	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/localrun/internal/deploy/stack"
)

// properties are a config file's, with their placeholders.
type properties map[string]string

func (p properties) has(name string) bool { return strings.TrimSpace(p[name]) != "" }

// encode writes the properties in order, in the format that a file's name implies.
func (p properties) encode(file string) []byte {
	if strings.EqualFold(filepath.Ext(file), ".json") {
		text, _ := json.MarshalIndent(p, "", "  ") // strings always marshal
		return append(text, '\n')
	}
	out := javaprops.NewProperties()
	out.DisableExpansion, out.WriteSeparator = true, "="
	for _, name := range slices.Sorted(maps.Keys(p)) {
		out.MustSet(name, p[name]) // only expansion can fail
	}
	var text bytes.Buffer
	_, _ = out.Write(&text, javaprops.UTF8) // a buffer takes all
	return text.Bytes()
}

const (
	awsPrefix      = "aws."
	pipelinePrefix = "pipelines."
)

// environment is a file in a project's folder deploy: a connection, the "aws." settings, and under
// "pipelines.NAME." what holds for one pipeline alone.
type environment struct {
	StackSettings
	name, file string
	connection properties
	overrides  map[string]properties // by pipeline
	aws        *config.Config
}

func readEnvironment(dir, name string, pipelines []wiring.ProjectFile) (*environment, error) {
	folder := filepath.Join(dir, "deploy")
	files, _ := os.ReadDir(folder) // no folder, no environments
	var names []string
	for _, file := range files {
		if base, ok := strings.CutSuffix(file.Name(), ".properties"); ok {
			names = append(names, base)
		}
	}
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	if !slices.Contains(names, name) {
		return nil, config.Invalid("--env", "must name a .properties file in "+folder+", which has "+
			cmp.Or(strings.Join(names, ", "), "none; sluice init writes an example"))
	}
	e := &environment{name: name, file: filepath.Join(folder, name+".properties")}
	data, err := os.ReadFile(e.file)
	if err != nil {
		return nil, err
	}
	values, err := config.Parse(data)
	if err == nil {
		err = e.sort(values, pipelines)
	}
	if err != nil {
		return nil, config.Invalid(e.file, err.Error())
	}
	e.bind(e.aws.Root().Sub("aws"))
	return e, nil
}

// sort puts each property where it belongs.
func (e *environment) sort(values properties, pipelines []wiring.ProjectFile) error {
	e.connection, e.overrides = properties{}, map[string]properties{}
	aws := properties{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if strings.Contains(values[name], stack.Mark) {
			return errors.New(name + " holds U+FDD0, which is not a character")
		}
		owner, rest := "", name
		for _, p := range pipelines { // one name can be the start of another
			if after, ok := strings.CutPrefix(name, pipelinePrefix+p.Name+"."); ok && len(p.Name) > len(owner) {
				owner, rest = p.Name, after
			}
		}
		switch {
		case strings.HasPrefix(rest, awsPrefix):
			aws[name] = values[name]
		case owner != "":
			if e.overrides[owner] == nil {
				e.overrides[owner] = properties{}
			}
			e.overrides[owner][rest] = values[name]
		case strings.HasPrefix(name, pipelinePrefix):
			return errors.New(name + " is for a pipeline that the project does not have; it has " + namesOf(pipelines))
		default:
			e.connection[name] = values[name]
		}
	}
	e.aws = config.FromMap(aws)
	return nil
}

func namesOf(pipelines []wiring.ProjectFile) string {
	var names []string
	for _, p := range pipelines {
		names = append(names, p.Name)
	}
	return strings.Join(names, ", ")
}

// sections returns where the settings of a pipeline's function are, the weakest first.
func (e *environment) sections(pipeline string, way Way) []config.Section {
	all, own := e.aws.Root().Sub("aws"), e.aws.Root().Sub(pipelinePrefix+pipeline).Sub("aws")
	return []config.Section{all, all.Sub(string(way)), own, own.Sub(string(way))}
}

// settings overrides s with what the environment says of a function. See [environment.problems].
func (e *environment) settings(s Settings, pipeline string, way Way) Settings {
	for _, section := range e.sections(pipeline, way) {
		s.bind(section, way)
	}
	return s
}

// problems returns what is wrong with the "aws." settings, once those of every function are read.
func (e *environment) problems() error {
	ofStack, ofFunction := awsNames[StackSettings](), awsNames[Settings]()
	for _, name := range e.aws.Unread() {
		_, setting, _ := strings.Cut(name, awsPrefix)
		if way, rest, _ := strings.Cut(setting, "."); slices.Contains(Ways(), Way(way)) {
			setting = rest
		}
		setting = awsPrefix + setting
		switch {
		case slices.Contains(ofFunction, setting): // it is for a function that no pipeline has
		case slices.Contains(ofStack, setting):
			e.aws.Root().Fail(name, errors.New("is about the whole stack, so write it as "+setting))
		default:
			hint := config.DidYouMean(setting, slices.Concat(ofStack, ofFunction))
			e.aws.Root().Fail(name, errors.New("is not a setting of an environment"+hint))
		}
	}
	return e.aws.Err()
}

// awsNames returns the names that an environment has for the settings of T.
func awsNames[T StackSettings | Settings]() (names []string) {
	for _, setting := range config.Describe[T]() {
		names = append(names, awsPrefix+setting.Name)
	}
	return names
}
