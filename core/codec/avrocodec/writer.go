package avrocodec

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/codec/avrocodec/avsc"
	"github.com/sluice/sluice/core/codec/avrocodec/datum"
	"github.com/sluice/sluice/core/codec/avrocodec/mapping"
	"github.com/sluice/sluice/core/record"
)

// maxTargets bounds what a writer remembers. Past it, it starts afresh.
const maxTargets = 4096

// ErrNoSubject is in the error of a [Registry] that does not have a subject.
var ErrNoSubject = errors.New("the subject does not exist")

// writer is the half of a codec that encodes.
type writer struct {
	*converter
	encoder  datum.Encoder
	resolver record.Resolver
	targets  map[shape]*target
	last     *target
}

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
	expires time.Time
}

// Encode implements [codec.Encoder].
func (w *writer) Encode(ctx context.Context, dst []byte, meta *record.Meta, v record.Value) ([]byte, error) {
	if v.IsNull() {
		return nil, nil
	}
	t, err := w.targetOf(ctx, meta.Topic, v)
	if err != nil {
		return nil, err
	}
	if dst, err = appendMessage(dst, &w.encoder, t.Root, v); err != nil {
		return nil, err
	}
	if t.subject != "" {
		if t.ID, err = w.identify(ctx, t.subject, t.Document); err != nil {
			return nil, err
		}
		t.subject = ""
	}
	setID(dst, t.ID, w.setup.Side, meta)
	return dst, nil
}

func (w *writer) targetOf(ctx context.Context, topic string, v record.Value) (t *target, err error) {
	key := shape{topic: topic}
	if w.file == nil && v.Schema() != nil && w.looksAtOwnSchema() {
		if key.schema, err = w.resolver.Resolve(v); err != nil {
			return nil, err
		}
	}
	if t = w.last; t == nil || t.shape != key {
		t = w.targets[key]
	}
	if t == nil || !t.expires.IsZero() && time.Now().After(t.expires) {
		if t, err = w.newTarget(ctx, shape{strings.Clone(topic), key.schema}); err != nil {
			return nil, err
		}
		if w.targets == nil || len(w.targets) >= maxTargets {
			w.targets = map[shape]*target{}
		}
		w.targets[t.shape] = t
	}
	w.last = t
	return t, nil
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

func (c *converter) newTarget(ctx context.Context, key shape) (t *target, err error) {
	t, own := &target{shape: key}, c.file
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
		t.Registered, err = c.latest(ctx, key.topic, own)
		if c.LatestSeconds >= 0 {
			t.expires = time.Now().Add(c.latestMaxAge())
		}
	}
	if err != nil {
		return nil, err
	}
	return t, c.checkStrictly(t.Registered, own)
}

func (c *converter) latest(ctx context.Context, topic string, own *avsc.Document) (Registered, error) {
	subject, err := c.subject(topic, own)
	if err != nil {
		return Registered{}, err
	}
	latest, err := c.registry.Latest(ctx, subject, c.latestMaxAge())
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

// NewEncoder returns an encoder that writes every key or value with one schema.
func NewEncoder(side record.Side, schema Registered) codec.Encoder {
	return &fixedWriter{side: side, schema: schema, encoder: datum.Encoder{KeepNulls: true}}
}

type fixedWriter struct {
	side    record.Side
	schema  Registered
	encoder datum.Encoder
}

func (w *fixedWriter) Encode(_ context.Context, dst []byte, meta *record.Meta, v record.Value) (_ []byte, err error) {
	if v.IsNull() {
		return nil, nil
	}
	if dst, err = appendMessage(dst, &w.encoder, w.schema.Root, v); err != nil {
		return nil, err
	}
	setID(dst, w.schema.ID, w.side, meta)
	return dst, nil
}
