// Package deploy turns a project, which is a folder of pipelines, into a stack for AWS. It tries each
// function's start, and what that reads decides what the function is packed with and what it may do.
package deploy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/plugin"
	"github.com/sluice/sluice/layers/sample"
	"github.com/sluice/sluice/localrun/internal/check"
	"github.com/sluice/sluice/localrun/internal/deploy/stack"
)

const (
	runtimeName  = "provided.al2023"
	architecture = "arm64"
	layerID      = "DatabaseLayer"
	layerZip     = "layer-database.zip"
)

// Options say what to package.
type Options struct {
	// Dir is the project. Environment may be empty if it has only one.
	Dir, Environment string
	Out              string
	Terraform        bool
	// WithoutTriggers leaves out the Kafka triggers, so that new ones can then take their groups.
	WithoutTriggers bool
	Plugins         plugin.Set
	// Tell is given each remark for the user.
	Tell func(remark string)
	// Compile returns the path of a function's binary. If it is nil, Go builds one.
	Compile func(Way) (string, error)
}

// project is a folder of pipelines, in one environment.
type project struct {
	Options
	env       *environment
	layer     *Layer
	functions []*lambda
	// databases are the content of the layer.
	databases archive
	told      map[string]bool
}

// note tells the user something, once.
func (p *project) note(format string, args ...any) {
	if remark := fmt.Sprintf(format, args...); !p.told[remark] {
		p.told[remark] = true
		p.Tell(remark)
	}
}

// load tries every function of every pipeline. Close the project's layer when done.
func (p *project) load(ctx context.Context) error {
	p.layer, p.databases, p.told = new(Layer), archive{}, map[string]bool{}
	sources, err := wiring.Project(p.Dir)
	if err != nil {
		return err
	}
	if p.env, err = readEnvironment(p.Dir, p.Environment, sources); err != nil {
		return err
	}
	if p.env.Databases == nil {
		p.env.Databases = []string{DefaultLayer}
	}
	for _, file := range p.env.Databases {
		if !filepath.IsAbs(file) {
			file = filepath.Join(p.Dir, file)
		}
		p.layer.Files = append(p.layer.Files, file)
	}
	p.noteUnnamed(sources)
	var problems []error
	for _, source := range sources {
		problems = append(problems, inFile(source.File, p.loadPipeline(ctx, source)))
	}
	// What is wrong with the environment is wrong for every pipeline, so it is said alone.
	if err := inFile(p.env.file, p.env.problems()); err != nil {
		return err
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	if len(p.functions) == 0 {
		return config.Invalid(p.Dir, "has no pipeline with a way in: "+waysIn)
	}
	return nil
}

// noteUnnamed points out the files that would be pipelines if they had a name.
func (p *project) noteUnnamed(sources []wiring.ProjectFile) {
	files, _ := fs.Glob(os.DirFS(p.Dir), "*.properties") // the pattern is right
	for _, file := range files {
		if slices.ContainsFunc(sources, func(source wiring.ProjectFile) bool { return source.File == file }) {
			continue
		}
		data, _ := os.ReadFile(filepath.Join(p.Dir, file)) // listing the sources has read and parsed it
		values, _ := config.Parse(data)
		if slices.ContainsFunc(Ways(), func(way Way) bool { return way.declaredBy(values) }) {
			p.note("%s is not deployed, since it has no name", file)
		}
	}
}

const waysIn = "set topics for a Kafka trigger, s3.bucket for files, or http.auth for an endpoint"

func inFile(file string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", file, err)
}

func (p *project) loadPipeline(ctx context.Context, source wiring.ProjectFile) error {
	values, connection := p.propertiesOf(source)
	all := merged(values, connection)
	unread := slices.Sorted(maps.Keys(all))
	used := func(r *rehearsal) {
		unread = slices.DeleteFunc(unread, func(name string) bool {
			return !slices.Contains(r.unread, name) || name == wiring.SecretsProperty
		})
	}
	if strings.Contains(string(values.encode("")), stack.Mark) {
		return config.Invalid("a setting", "holds U+FDD0, which is not a character")
	}
	ways := slices.DeleteFunc(Ways(), func(way Way) bool { return !way.declaredBy(all) })
	for _, way := range ways {
		f, err := p.newFunction(ctx, source, way)
		if err != nil {
			return err
		}
		p.functions = append(p.functions, f)
		used(f.rehearsal)
		for _, property := range f.unchecked {
			p.note("%s: %s names something on AWS, which was not checked from here", source.File, property)
		}
	}
	if len(ways) == 0 {
		p.note("%s is not deployed; %s", source.File, waysIn)
		return refuseMisspelt(unread)
	}
	if _, ok := p.databases["geo/"+sample.FileName]; ok {
		p.note("%s is made-up data; name a real database before you rely on the results", sample.FileName)
	}
	known := check.SettingNames()
	unread = slices.DeleteFunc(unread, func(name string) bool { return slices.Contains(known, name) })
	if len(unread) > 0 {
		p.note("%s: left out what nothing reads: %s", source.File, strings.Join(unread, ", "))
	}
	return refuseMisspelt(unread)
}

// refuseMisspelt refuses the names that are close to a setting's. Leaving one out could turn a safeguard off.
func refuseMisspelt(names []string) error {
	known := check.SettingNames()
	var problems []config.Problem
	for _, name := range names {
		if hint := config.DidYouMean(name, known); hint != "" && !slices.Contains(known, name) {
			problems = append(problems, config.Problem{Property: name, Message: "is not a setting" + hint})
		}
	}
	if problems == nil {
		return nil
	}
	return &config.Error{Problems: problems}
}

// builder makes a project's stack.
type builder struct {
	*project
	*stack.Stack
	alarmTopic string
	// groups have the topic of each consumer group.
	groups map[string]string
}

func (p *project) stack() (*stack.Stack, error) {
	b := &builder{project: p, groups: map[string]string{}, Stack: &stack.Stack{
		Description: "sluice, Kafka Connect without a cluster. Written by sluice package.",
		Outputs:     map[string]string{},
	}}
	b.addAlarmTopic()
	if len(p.databases) > 0 {
		b.Add(layerID, stack.Layer, stack.Object{
			"LayerName": stack.Name + "-database", "Description": "The databases, under /opt/geo",
			"ContentUri": layerZip, "RetentionPolicy": "Delete",
			"CompatibleRuntimes": []string{runtimeName}, "CompatibleArchitectures": []string{architecture},
		})
	}
	owners := map[string]string{}
	for _, f := range p.functions {
		id := strings.ToLower(f.id(""))
		if other, taken := owners[id]; taken && other != f.file {
			return nil, config.Invalid(f.file, "would have the same names on AWS as "+other+"; rename one")
		}
		owners[id] = f.file
		if err := b.addFunction(f); err != nil {
			return nil, inFile(f.file, err)
		}
	}
	b.addDashboard()
	return b.Stack, nil
}

// withKey sets a property to the customer's key, if there is one.
func (b *builder) withKey(properties stack.Object, name string) stack.Object {
	if b.env.Key != "" {
		properties[name] = b.env.Key
	}
	return properties
}
