package avrocodec

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sluice/sluice/core/codec/avrocodec/avsc"
	"github.com/sluice/sluice/core/codec/avrocodec/mapping"
	"github.com/sluice/sluice/core/record"
)

// shape is all about a record that decides which schema it is written with.
type shape struct {
	topic  string
	schema *record.Schema // nil if the record has none, or it does not matter
}

// target is the schema for records of one shape.
type target struct {
	shape
	Registered
	// subject is where the schema has yet to be registered or found, once a record has fitted it.
	subject string
	made    time.Time
}

// writesOwnSchema reports whether schema.file, or a record's own schema, is the
// one that is written, and not just held against the registry's.
func (c *converter) writesOwnSchema() bool {
	return c.AutoRegister || c.SchemaID < 0 && !c.UseLatest || c.rehearsal != nil && (c.file != nil || c.registry == nil)
}

func (c *converter) strict() (setting string, on bool) {
	if c.SchemaID >= 0 {
		return "id.compatibility.strict", c.StrictID
	}
	return "latest.compatibility.strict", c.StrictLatest
}

func (c *converter) looksAtOwnSchema() bool {
	_, strict := c.strict()
	return c.writesOwnSchema() || strict || c.strategy() != byTopic
}

func (c *converter) newTarget(ctx context.Context, key shape, maxAge time.Duration) (t *target, err error) {
	t, own := &target{shape: key, made: time.Now()}, c.file
	if key.schema != nil {
		if own, err = mapping.FromConnect(key.schema, c.Options); err != nil {
			return nil, err
		}
	}
	switch {
	case own != nil && c.writesOwnSchema():
		t.Document = own
		t.subject, err = c.subject(key.topic, own)
		return t, err
	case c.registry == nil:
		return nil, c.noSchema("no Schema Registry is named")
	case c.SchemaID >= 0:
		t.ID = c.SchemaID
		if t.Document, err = c.registry.ByID(ctx, t.ID); err != nil {
			err = record.Outage(fmt.Errorf("%s: %w", c.setup.Property("use.schema.id"), err))
		}
	default:
		t.Registered, err = c.latest(ctx, key.topic, own, maxAge)
	}
	if err != nil {
		return nil, err
	}
	return t, c.checkStrictly(t.Registered, own)
}

func (c *converter) latest(ctx context.Context, topic string, own *avsc.Document, maxAge time.Duration) (Registered, error) {
	subject, err := c.subject(topic, own)
	if err != nil {
		return Registered{}, err
	}
	latest, err := c.registry.Latest(ctx, subject, maxAge)
	if errors.Is(err, ErrNoSubject) && own == nil {
		err = c.noSchema("the registry has no subject " + subject)
	}
	return latest, err
}

func (c *converter) noSchema(why string) error {
	return record.Outage(fmt.Errorf("there is no schema to write the %s with, and %s. Infer one from a sample with sluice schema -p PIPELINE FILE > %[1]s.avsc, and set %[3]s=%[1]s.avsc",
		c.setup.Side, why, c.setup.Property("schema.file")))
}

func (c *converter) checkStrictly(fetched Registered, own *avsc.Document) error {
	setting, strict := c.strict()
	if own == nil || !strict {
		return nil
	}
	written := *own.Root.NonNull()
	if written.Name == mapping.DefaultName {
		written.Name = fetched.Root.NonNull().Name // it had no name to disagree with
	}
	if err := avsc.CanRead(fetched.Root, &written); err != nil {
		return record.Outage(fmt.Errorf("the registry's schema %d is incompatible with the %s's own: %w. To fit each record into it by name, set %s=false",
			fetched.ID, c.setup.Side, err, c.setup.Property(setting)))
	}
	return nil
}

func (c *converter) identify(ctx context.Context, subject string, schema *avsc.Document) (int, error) {
	switch {
	case c.rehearsal != nil:
		return c.rehearsal.register(schema), nil
	case c.AutoRegister:
		return c.registry.Register(ctx, subject, schema, c.Normalize)
	default:
		return c.registry.Lookup(ctx, subject, schema, c.Normalize)
	}
}
