package deploy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"go.yaml.in/yaml/v3"

	"github.com/sluice/sluice/adapters/function"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/layers"
	"github.com/sluice/sluice/localrun/internal/deploy/stack"
)

// The files that describe a stack.
const (
	Template = "template.yaml"
	Module   = "main.tf"
)

// heading starts both, and tells them from a file of the user's own.
const heading = "# Written by sluice package. Change the project, and package it again.\n"

// maxUploadBytes is the largest zip that Terraform can hand to Lambda.
const maxUploadBytes = 50 << 20

// Package writes a project's stack, and all that it names, and prints a summary to out.
// If the project is wrong, it writes nothing.
func Package(ctx context.Context, options Options, out io.Writer) error {
	p := &project{Options: options}
	err := p.load(ctx)
	defer p.layer.Close()
	if err != nil {
		return err
	}
	s, err := p.stack()
	if err != nil {
		return err
	}
	name, text, err := p.describe(s)
	if err != nil {
		return err
	}
	target := filepath.Join(p.Out, name)
	previous, err := os.ReadFile(target)
	if err == nil && !bytes.HasPrefix(previous, []byte(heading)) {
		return config.Invalid(target, "is there already, and is not sluice package's; name another folder with -o")
	}
	p.warnOfClaimedGroups(previous, text)

	scratch, err := os.MkdirTemp("", "sluice-package-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	archives, err := p.archives(ctx, scratch)
	if err != nil {
		return err
	}
	if err := p.write(archives, target, text); err != nil {
		return err
	}
	return p.summarise(out, target)
}

func (p *project) describe(s *stack.Stack) (name string, text []byte, err error) {
	if p.Terraform {
		return Module, append([]byte(heading+"\n"), s.Terraform("sluice-"+slugOf(p.env.name))...), nil
	}
	if text, err = s.SAM(); errors.Is(err, stack.ErrTooLarge) {
		err = config.Invalid(p.Dir, err.Error())
	}
	return Template, append([]byte(heading), text...), err
}

// warnOfClaimedGroups compares two templates. CloudFormation makes a new trigger before it deletes the old.
func (p *project) warnOfClaimedGroups(previous, next []byte) {
	before, after := triggersByGroup(previous), triggersByGroup(next)
	for _, group := range slices.Sorted(maps.Keys(after)) {
		if id, claimed := before[group]; claimed && id != after[group] {
			p.note("a new trigger replaces the one in the group %s, and Lambda lets only one have a group. "+
				"If the last package is deployed, first deploy one made --without-triggers", group)
		}
	}
}

func triggersByGroup(template []byte) map[string]string {
	type consumer struct {
		Group yaml.Node `yaml:"ConsumerGroupId"`
	}
	var t struct {
		Resources map[string]struct {
			Properties struct {
				MSK   consumer `yaml:"AmazonManagedKafkaEventSourceConfig"`
				Other consumer `yaml:"SelfManagedKafkaEventSourceConfig"`
			} `yaml:"Properties"`
		} `yaml:"Resources"`
	}
	_ = yaml.Unmarshal(template, &t) // what is no template has no triggers
	ids := map[string]string{}
	for id, r := range t.Resources {
		for _, group := range []yaml.Node{r.Properties.MSK.Group, r.Properties.Other.Group} {
			if len(group.Content) == 2 { // Fn::Sub
				group = *group.Content[1]
			}
			if group.Value != "" {
				ids[group.Value] = id
			}
		}
	}
	return ids
}

// archives builds the functions, and returns the content of each zip by its name.
func (p *project) archives(ctx context.Context, scratch string) (map[string]archive, error) {
	if p.Compile == nil {
		p.Compile = func(way Way) (string, error) {
			p.note("building the functions at %s for arm64, which takes minutes the first time", function.Version())
			return compile(ctx, p.Dir, way, scratch)
		}
	}
	archives, binaries := map[string]archive{}, map[Way]member{}
	if len(p.databases) > 0 {
		archives[layerZip] = p.databases
	}
	for _, f := range p.functions {
		if _, built := binaries[f.way]; !built {
			path, err := p.Compile(f.way)
			if err != nil {
				return nil, err
			}
			if binaries[f.way], err = deflate(bootstrap, path); err != nil {
				return nil, err
			}
		}
		f.archive[bootstrap], archives[f.zip()] = binaries[f.way], f.archive
		size := f.archive.size()
		if f.usesLayer {
			size += p.databases.size()
		}
		if layers.Size(size) > layers.Quota {
			return nil, config.Invalid(f.file, fmt.Sprintf("takes %d MB with the databases, and Lambda allows 250; "+
				"slim them with sluice layer, or name the largest by its s3:// address", size>>20))
		}
	}
	return archives, nil
}

// write replaces an earlier package. The description goes first and comes back last, so that
// what is left by a failure cannot be deployed.
func (p *project) write(archives map[string]archive, target string, text []byte) error {
	if err := errors.Join(os.MkdirAll(p.Out, 0o777), os.RemoveAll(target)); err != nil {
		return err
	}
	entries, _ := os.ReadDir(p.Out) // it was just made
	for _, entry := range entries {
		ours, _ := filepath.Match("function-*.zip", entry.Name())
		if ours || entry.Name() == layerZip {
			if err := os.Remove(filepath.Join(p.Out, entry.Name())); err != nil {
				return err
			}
		}
	}
	for name, content := range archives {
		var zipped bytes.Buffer
		if err := content.write(&zipped); err != nil {
			return err
		}
		if p.Terraform && zipped.Len() > maxUploadBytes {
			return config.Invalid(name, "is over the 50 MB that Terraform can upload; slim its databases "+
				"with sluice layer, or name them by their s3:// addresses")
		}
		if err := os.WriteFile(filepath.Join(p.Out, name), zipped.Bytes(), 0o666); err != nil {
			return err
		}
	}
	return os.WriteFile(target, text, 0o666)
}

func (p *project) summarise(out io.Writer, target string) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "FUNCTION\tFROM\tTO")
	for _, f := range p.functions {
		var from []string
		switch f.way {
		case Kafka:
			for _, topic := range f.sources() {
				from = append(from, topic+" (group "+stack.Show(f.group(topic))+")")
			}
		case S3:
			from = []string{"s3://" + f.selection().Bucket}
		case HTTP:
			from = []string{"a URL, with " + f.text("http.auth")}
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", stack.Show(f.name()), strings.Join(from, ", "),
			strings.Join(f.destinations(), ", "))
	}
	next := fmt.Sprintf("sam deploy -t %q --stack-name STACK --resolve-s3 --capabilities CAPABILITY_IAM", target)
	if p.Terraform {
		next = fmt.Sprintf("tofu -chdir=%q init && tofu -chdir=%[1]q apply -var name=STACK", p.Out)
	}
	fmt.Fprintf(table, "\nNext:\n  %s\n", next)
	return table.Flush()
}
