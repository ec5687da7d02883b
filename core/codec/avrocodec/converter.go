package avrocodec

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/sluice/sluice/core/cache"
	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/codec/avrocodec/avsc"
	"github.com/sluice/sluice/core/codec/avrocodec/datum"
	"github.com/sluice/sluice/core/codec/avrocodec/mapping"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/record"
)

// Class is the converter's name in a config.
const Class = "io.confluent.connect.avro.AvroConverter"

// Options connect the converter to the world outside it.
type Options struct {
	// Registry returns the registry that a converter's settings name, or nil.
	Registry func(codec.Setup) Registry
	// Dry keeps the schemas that would be registered in memory, and makes the registry optional.
	Dry bool
}

// Converter returns Confluent's AvroConverter.
func Converter(options Options) codec.Definition {
	return codec.Definition{
		Class:    Class,
		Summary:  "Avro binary behind a schema id, with the schemas in a Schema Registry.",
		Settings: config.Describe[settings](),
		New:      func(s codec.Setup) codec.Converter { return newConverter(s, options).newCodec },
	}
}

type settings struct {
	File          string   `config:"schema.file" doc:"An .avsc to register and write with, relative to the file that names it. Without it: the record's own schema, or for schemaless data the subject's latest version."`
	KeyStrategy   strategy `config:"key.subject.name.strategy" default:"TopicNameStrategy" doc:"How a key's subject is named: TopicNameStrategy, RecordNameStrategy or TopicRecordNameStrategy."`
	ValueStrategy strategy `config:"value.subject.name.strategy" default:"TopicNameStrategy" doc:"The same for a value."`
	AutoRegister  bool     `config:"auto.register.schemas" default:"true" doc:"Whether schema.file, or a record's own schema, is registered. It overrules the next two for them."`
	SchemaID      int      `config:"use.schema.id" default:"-1" min:"-1" doc:"The id of the schema to write with, or -1."`
	UseLatest     bool     `config:"use.latest.version" default:"false" doc:"Whether to write with the subject's latest version."`
	StrictID      bool     `config:"id.compatibility.strict" default:"true" doc:"Whether the schema of use.schema.id must be able to read the record's own."`
	StrictLatest  bool     `config:"latest.compatibility.strict" default:"true" doc:"The same for use.latest.version."`
	LatestSeconds int      `config:"latest.cache.ttl.sec" default:"-1" min:"-1" doc:"How long a latest version is used before asking again. With -1, it is until a record does not fit it."`
	Normalize     bool     `config:"normalize.schemas" default:"false" doc:"Whether the registry ignores the spelling of a schema when it registers or finds it."`
	KeepNulls     bool     `config:"ignore.default.for.nullables" default:"false" doc:"Whether a null stays null where its Connect schema has a default."`
	NoTrailing    bool     `config:"avro.fail.on.trailing.data" default:"false" doc:"Whether bytes after the Avro data make a bad record."`
	mapping.Options
}

// converter is what the codecs of one configured converter share.
type converter struct {
	settings
	setup     codec.Setup
	registry  Registry       // nil if the config names none
	rehearsal *rehearsal     // nil unless the run is dry
	file      *avsc.Document // nil unless the config names one
	read      cache.Cache[frame, *Schema]
}

func newConverter(s codec.Setup, options Options) *converter {
	c := &converter{setup: s, registry: options.Registry(s)}
	config.Bind(s.Section, &c.settings)
	for _, name := range []string{"use.schema.guid", "use.latest.with.metadata", "context.name.strategy"} {
		if s.Has(name) {
			s.Fail(name, errors.New("is not supported; choose the schema with use.schema.id, use.latest.version or schema.file"))
		}
	}
	if options.Dry {
		c.rehearsal = newRehearsal()
	} else if c.registry == nil && (s.Writes || s.Reads && c.File == "") {
		s.Fail("schema.registry.url", errors.New("is required for Avro: set it here, or as schema.registry.url in the connection"))
	}
	if c.File != "" {
		var err error
		if c.file, err = readFile(s.Section, c.File); err != nil {
			s.Fail("schema.file", err)
		}
	}
	return c
}

// stringOrComment finds the comments that Java allows in a schema's JSON.
var stringOrComment = regexp.MustCompile(`(?s)("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/`)

func readFile(s config.Section, location string) (*avsc.Document, error) {
	data, err := s.ReadBeside("schema.file", location)
	if err != nil {
		return nil, err
	}
	text := stringOrComment.ReplaceAllString(strings.TrimPrefix(string(data), "\uFEFF"), "$1")
	document, err := avsc.Parse(strings.TrimSpace(text))
	if err == nil {
		err = avsc.Validate(document.Root)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a valid Avro schema: %w", location, err)
	}
	return document, nil
}

func (c *converter) newCodec() codec.Codec {
	return struct {
		*reader
		*writer
	}{&reader{converter: c}, &writer{converter: c, encoder: datum.Encoder{KeepNulls: c.KeepNulls}}}
}

// noRegistry is for a run that may do without a registry, and turns out to need one.
func (c *converter) noRegistry(need string) error {
	return record.Outage(fmt.Errorf("%s needs a Schema Registry: set %s, or name a connection that has schema.registry.url",
		need, c.setup.Property("schema.registry.url")))
}
