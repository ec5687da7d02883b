// Package pipeline is the one way through for a record, on every route: decode,
// transform, encode, and deal with the bad ones as the config says.
package pipeline

import (
	"errors"
	"strings"

	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
)

// Settings are a pipeline's own settings, besides its converters and transforms.
type Settings struct {
	Name            string   `config:"name" default:"sluice" doc:"The pipeline's name, in logs, metrics, dead letters and consumer groups."`
	Topic           string   `config:"topic" doc:"Files and HTTP: the topic that records start with, before any router."`
	Topics          []string `config:"topics" doc:"The topics to read."`
	OutputTopic     string   `config:"output.topic" default:"${topic}" doc:"Topic to topic: where records go. ${topic} is the record's topic after the routers."`
	OtherCluster    bool     `config:"output.other.cluster" default:"false" doc:"Whether the Kafka function writes to another cluster than it reads, so that a topic of the same name is no loop."`
	Tolerance       string   `config:"errors.tolerance" default:"none" enum:"none,all" doc:"Whether a bad record stops the work (none) or is set aside (all). An outage always stops it."`
	DeadLetterTopic string   `config:"errors.deadletterqueue.topic.name" doc:"Where tolerated bad records go, as they came in. Without it they are logged by position, and skipped."`
}

// Route says where a pipeline's records come from and go.
type Route uint8

const (
	// TopicToTopic reads with the converters, and writes with the output converters.
	TopicToTopic Route = iota
	// Source writes with the converters. Each [Input] brings its own decoders.
	Source
	// Sink reads with the converters. Each [Input] brings its own encoders.
	Sink
)

// Options are what a pipeline needs besides its config.
type Options struct {
	Route       Route
	Transforms  transform.Catalog
	Converters  codec.Catalog
	Environment transform.Environment
	// MaxMessageBytes is set where the output goes to Kafka, and returns the
	// largest [record.Message.Size] that a topic takes. Larger records and illegal
	// topic names are then bad records, and writing to the topic read is refused.
	MaxMessageBytes func(topic string) int
}

// Pipeline is a loaded config. It is safe for concurrent use; the work is done by its [Worker]s.
type Pipeline struct {
	Settings
	Steps []*transform.Step
	// Key and Value are the converters.
	Key, Value Converters
	// NewNarrator, if it is set before the workers are made, gives each a narrator.
	NewNarrator func() Narrator

	options  Options
	readsKey bool
}

// Narrator follows one worker's records, to explain them to a person.
type Narrator interface {
	// See is the worker's [Worker.Trace].
	See(step *transform.Step, r *record.Record)
	// Tell appends what became of in: its results, or why it is bad.
	Tell(dst []byte, in *Input, results []record.Message, bad *RecordError) []byte
}

// New builds the pipeline that cfg describes. The error, a [*config.Error],
// lists every problem recorded in cfg, so bind any other settings first.
// Even with an error, the Pipeline tells what was understood.
func New(cfg *config.Config, options Options) (*Pipeline, error) {
	root := cfg.Root()
	p := &Pipeline{options: options}
	config.Bind(root, &p.Settings)
	p.Key = newConverters(root, record.KeySide, options)
	p.Value = newConverters(root, record.ValueSide, options)
	p.Steps = options.Transforms.Chain(root, options.Environment)
	for _, step := range p.Steps {
		p.readsKey = p.readsKey || step.ReadsKey
	}
	if err := CheckTopic(strings.ReplaceAll(p.OutputTopic, topicPlaceholder, "t")); err != nil {
		root.Fail("output.topic", err)
	}
	if err := CheckTopic(p.DeadLetterTopic); err != nil && p.DeadLetterTopic != "" {
		root.Fail("errors.deadletterqueue.topic.name", err)
	}
	if class, _ := root.Lookup("header.converter"); class != "" && !keepsHeaderBytes(class) {
		root.Fail("header.converter", errors.New("sluice passes headers on byte for byte and writes new ones as text, so it has no "+class))
	}
	return p, cfg.Err()
}

func keepsHeaderBytes(class string) bool {
	name := transform.ShortName(class)
	return name == "SimpleHeaderConverter" || name == "StringConverter" || name == "ByteArrayConverter"
}

// Tolerant reports whether bad records are set aside.
func (p *Pipeline) Tolerant() bool { return p.Tolerance == "all" }
