package wire

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sluice/sluice/core/codec/plain"
	"github.com/sluice/sluice/core/config"
)

// GlueSettings say which schema one of AWS Glue's converters writes with, and what else it reads.
type GlueSettings struct {
	File         string        `config:"schema.file" file:"beside" doc:"A schema to write with, relative to the file that names it. Without it: the record's own schema, or for schemaless data the schema's latest version."`
	SchemaName   string        `config:"schemaName" doc:"The schema that versions belong to. Unset, it is the topic, for keys and values alike."`
	AutoRegister bool          `config:"schemaAutoRegistrationEnabled" default:"false" doc:"Whether a schema or a version that Glue lacks is registered."`
	Compression  string        `config:"compression" default:"NONE" enum:"NONE,ZLIB" doc:"How what is written is compressed. Both are read."`
	DataFormat   string        `config:"dataFormat" enum:"AVRO,JSON,PROTOBUF" doc:"The converter's own format, if it is set."`
	Secondary    string        `config:"secondaryDeserializer" doc:"What reads data that is not Glue's: Confluent's deserializer for the same format, StringDeserializer or ByteArrayDeserializer."`
	LatestLife   time.Duration `config:"timeToLiveMillis" default:"86400000" min:"0" doc:"How long a latest version is used before asking again."`

	CacheSize   int    `config:"cacheSize" doc:"Has no effect: sluice remembers 2,048 schemas."`
	RecordType  string `config:"avroRecordType" doc:"Has no effect: it chooses a Java class."`
	MessageType string `config:"protobufMessageType" doc:"Has no effect: it chooses a Java class."`
}

func (c *converter) bindGlue(r Registries) {
	s := c.setup
	var own GlueSettings
	config.Bind(s.Section, &own)
	c.Settings = Settings{
		File: own.File, AutoRegister: own.AutoRegister, SchemaID: -1, LatestSeconds: int(own.LatestLife.Seconds()),
	}
	c.registries[Glue], c.schemaName, c.compress = r.Glue.open(s), own.SchemaName, own.Compression == "ZLIB"
	if t := Type(own.DataFormat); t != "" && t != c.format.Type() {
		s.Fail("dataFormat", fmt.Errorf("is not this converter's format; for %s, use %s", t.Name(), Glue.Class(t)))
	}
	if own.SchemaName != "" && !IsGlueName(own.SchemaName) {
		s.Fail("schemaName", ErrGlueName)
	}
	class, _ := s.Lookup("schemaNameGenerationClass")
	if class != "" && simpleName(class) != "AWSSchemaNamingStrategyDefaultImpl" {
		s.Fail("schemaNameGenerationClass", errors.New("names Java code, which sluice cannot run; set schemaName"))
	}
	c.bindSecondary(r, simpleName(own.Secondary))
}

func (c *converter) bindSecondary(r Registries, class string) {
	confluents := "Kafka" + strings.ReplaceAll(c.format.Type().Name(), "JSON ", "Json") + "Deserializer"
	switch class {
	case "":
	case "StringDeserializer":
		c.unframed = plain.String{}
	case "ByteArrayDeserializer":
		c.unframed = plain.Bytes{}
	case confluents:
		c.readsBoth, c.registries[Confluent] = true, r.Confluent.open(c.setup)
		if c.registries[Confluent] == nil && c.setup.Reads && !r.Dry {
			c.setup.Fail("schema.registry.url", errors.New("is required by secondaryDeserializer"))
		}
	default:
		c.setup.Fail("secondaryDeserializer",
			fmt.Errorf("must be Confluent's %s, StringDeserializer or ByteArrayDeserializer", confluents))
	}
}

// simpleName returns a Java class's name without its package.
func simpleName(class string) string { return class[strings.LastIndexByte(class, '.')+1:] }

// ErrGlueName is what is wrong with a name that is not [IsGlueName].
var ErrGlueName = errors.New("must be at most 255 letters, digits or -_$#. as AWS Glue's names are")

// IsGlueName reports whether a registry or a schema in AWS Glue can be called name.
func IsGlueName(name string) bool {
	const legal = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_$#."
	return name != "" && len(name) <= 255 && strings.Trim(name, legal) == ""
}
