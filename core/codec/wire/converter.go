package wire

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sluice/sluice/core/cache"
	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/record"
)

// Registries connect converters to the world outside them. The zero Registries has none.
type Registries struct {
	Confluent, Glue Client
	// Dry keeps the schemas that would be registered in memory, and makes the registry optional.
	Dry bool
}

// Client is how one kind of registry is reached.
type Client struct {
	Settings []config.Setting
	// Open returns the registry that a converter's settings name, or nil.
	Open func(codec.Setup) Registry
}

// Settings say which schema a converter writes with.
type Settings struct {
	File          string   `config:"schema.file" file:"beside" doc:"A schema to register and write with, relative to the file that names it. Without it: the record's own schema, or for schemaless data the subject's latest version."`
	KeyStrategy   strategy `config:"key.subject.name.strategy" default:"TopicNameStrategy" doc:"How a key's subject is named: TopicNameStrategy, RecordNameStrategy or TopicRecordNameStrategy."`
	ValueStrategy strategy `config:"value.subject.name.strategy" default:"TopicNameStrategy" doc:"The same for a value."`
	AutoRegister  bool     `config:"auto.register.schemas" default:"true" doc:"Whether schema.file, or a record's own schema, is registered. It overrules the next two for them."`
	SchemaID      int      `config:"use.schema.id" default:"-1" min:"-1" doc:"The id of the schema to write with, or -1."`
	UseLatest     bool     `config:"use.latest.version" default:"false" doc:"Whether to write with the subject's latest version."`
	StrictID      bool     `config:"id.compatibility.strict" default:"true" doc:"Whether the schema of use.schema.id must be able to read the record's own."`
	StrictLatest  bool     `config:"latest.compatibility.strict" default:"true" doc:"The same for use.latest.version."`
	LatestSeconds int      `config:"latest.cache.ttl.sec" default:"-1" min:"-1" doc:"How long a latest version is used before asking again. With -1, it is until a record does not fit it."`
	Normalize     bool     `config:"normalize.schemas" default:"false" doc:"Whether the registry ignores the spelling of a schema when it registers or finds it."`
}

// Converter returns the class that keeps schemas of type t in a vendor's registry.
// The struct S declares the settings of its format.
func Converter[S any](r Registries, v Vendor, t Type, newFormat func(S) Format) codec.Definition {
	summary := " data behind a schema id, with the schemas in a Schema Registry."
	own, client, bind := config.Describe[Settings](), r.Confluent, (*converter).bindConfluent
	if v == Glue {
		summary = " data behind a version's id, with the schemas in AWS Glue Schema Registry."
		own, client, bind = config.Describe[GlueSettings](), r.Glue, (*converter).bindGlue
	}
	return codec.Definition{
		Class:         v.Class(t),
		Summary:       t.Name() + summary,
		Settings:      slices.Concat(own, config.Describe[S](), client.Settings),
		WritesUnknown: t == Protobuf,
		New: func(s codec.Setup) codec.Converter {
			var settings S
			config.Bind(s.Section, &settings)
			c := &converter{setup: s, vendor: v, format: newFormat(settings)}
			bind(c, r)
			return c.start(r.Dry)
		},
	}
}

// converter is what the codecs of one configured converter share.
type converter struct {
	Settings
	setup  codec.Setup
	vendor Vendor
	format Format
	// registries are by vendor, and nil if the config names none. The other vendor's is only read.
	registries [2]Registry
	rehearsal  *rehearsal // nil unless the run is dry
	file       Document   // nil unless the config names one
	documents  cache.Cache[ID, Document]

	// These are for AWS Glue.
	schemaName string
	compress   bool
	readsBoth  bool
	unframed   codec.Decoder // stateless; nil if what has no frame is a bad record
}

func (c *converter) registry() Registry { return c.registries[c.vendor] }

func (c Client) open(s codec.Setup) Registry {
	if c.Open == nil {
		return nil
	}
	return c.Open(s)
}

func (c *converter) bindConfluent(r Registries) {
	s := c.setup
	c.registries[Confluent] = r.Confluent.open(s)
	config.Bind(s.Section, &c.Settings)
	for _, name := range []string{"use.schema.guid", "use.latest.with.metadata", "context.name.strategy"} {
		if s.Has(name) {
			s.Fail(name, errors.New(
				"is not supported; choose the schema with use.schema.id, use.latest.version or schema.file"))
		}
	}
	if !r.Dry && c.registry() == nil && (s.Writes || s.Reads && c.File == "") {
		s.Fail("schema.registry.url", fmt.Errorf(
			"is required for %s: set it here, or as schema.registry.url in the connection", c.format.Type().Name()))
	}
}

// start finishes a converter whose settings are bound.
func (c *converter) start(dry bool) codec.Converter {
	if dry {
		c.rehearsal = newRehearsal(c.vendor)
	}
	if c.File != "" {
		if err := c.readFile(); err != nil {
			c.setup.Fail("schema.file", err)
		}
	}
	return c.newCodec
}

func (c *converter) readFile() error {
	data, err := c.setup.ReadBeside("schema.file", c.File)
	if err != nil {
		return err
	}
	beside := func(name string) ([]byte, error) {
		folder, _ := path.Split(c.File)
		return c.setup.ReadBeside("schema.file", folder+name)
	}
	text := strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(strings.TrimPrefix(string(data), "\uFEFF"))
	if c.file, err = c.format.ParseNew(text, beside); err != nil {
		language := strings.TrimSuffix(c.format.Type().Name(), " Schema")
		return fmt.Errorf("%s is not a valid %s schema: %w", c.File, language, err)
	}
	return nil
}

// Codec is the codec of any converter that has a registry.
type Codec interface {
	codec.Codec
	codec.Printer
	// Format returns the converter's format.
	Format() Format
	// Explains reports whether a framed message's schema reads it, and uses up every byte.
	// It fails if it cannot have that schema.
	Explains(ctx context.Context, data []byte) (bool, error)
	// Check says why the registry would refuse the schema for a topic's records that are like v.
	// For a null, it goes only by what the settings name.
	Check(ctx context.Context, topic string, v record.Value) error
}

type halves struct {
	*reader
	*writer
}

func (h halves) Format() Format { return h.reader.format }

func (c *converter) newCodec() codec.Codec {
	r := &reader{converter: c}
	keepUnknown := c.setup.RelaysUnknown != nil && c.setup.RelaysUnknown()
	r.coders[c.vendor] = c.format.NewCoder(CoderOptions{c.vendor, keepUnknown})
	if c.readsBoth {
		r.coders[Confluent] = c.format.NewCoder(CoderOptions{Confluent, keepUnknown})
	}
	return Codec(halves{r, &writer{converter: c, coder: r.coders[c.vendor], resolves: c.looksAtOwnSchema()}})
}

// document returns a registry's schema, parsed.
func (c *converter) document(s Registered) (Document, error) {
	if d, ok := c.documents.Get(s.ID); ok {
		return d, nil
	}
	if own := c.format.Type(); s.Type != own {
		return nil, fmt.Errorf("the schema with id %s is %s, not %s: use %s",
			s.ID, s.Type.Name(), own.Name(), s.ID.Vendor().Class(s.Type))
	}
	d, err := c.format.Parse(s.Schema)
	if err != nil {
		return nil, record.Outage(fmt.Errorf("the registry's schema with id %s cannot be read: %w", s.ID, err))
	}
	c.documents.Put(s.ID, d)
	return d, nil
}

// documentOf returns the schema that a message names.
func (c *converter) documentOf(ctx context.Context, id ID) (_ Document, err error) {
	if d, ok := c.documents.Get(id); ok {
		return d, nil
	}
	registry, schema := c.registries[id.Vendor()], c.rehearsal.byID(id)
	switch {
	case schema != nil:
	case registry == nil && c.file != nil && c.vendor == Confluent:
		return c.file, nil
	case registry == nil:
		return nil, record.Outage(fmt.Errorf("reading %s needs a Schema Registry: set %s, or name a connection "+
			"that has schema.registry.url", c.format.Type().Name(), c.setup.Property("schema.registry.url")))
	default:
		if schema, err = registry.ByID(ctx, id); err != nil {
			return nil, err
		}
	}
	return c.document(Registered{Schema: schema, ID: id})
}
