package jsoncodec

import (
	"bytes"
	"context"
	"fmt"

	"github.com/go-faster/jx"

	"github.com/sluice/sluice/core/record"
)

// maxCachedSchemaBytes bounds the schema text that each direction of a codec
// remembers. Past it, that cache starts afresh.
const maxCachedSchemaBytes = 8 << 20

// envelope is the codec for {"schema":…,"payload":…}.
type envelope struct {
	key      string         // the setting that turns envelopes off
	fixed    *record.Schema // of bare payloads, or nil if messages have envelopes
	parser   Parser
	writer   writer
	resolver record.Resolver

	// A schema is most of a message and rarely changes, so a message that starts
	// as a recent one did is parsed from its payload on.
	recent [8]opening
	next   int

	parsed  schemaCache[string, *record.Schema]
	printed schemaCache[*record.Schema, []byte]
	scratch []byte
}

// opening is a message's text up to its payload.
type opening struct {
	text   []byte
	schema *record.Schema
}

type schemaCache[K comparable, V *record.Schema | []byte] struct {
	entries map[K]V
	bytes   int
}

func (c *schemaCache[K, V]) put(key K, value V, size int) {
	if c.bytes += size; c.entries == nil || c.bytes > maxCachedSchemaBytes {
		c.entries, c.bytes = map[K]V{}, size
	}
	c.entries[key] = value
}

func (c *envelope) Decode(_ context.Context, a *record.Arena, _ *record.Meta, data []byte) (record.Value, error) {
	if len(data) == 0 {
		return record.Value{}, nil
	}
	if c.fixed != nil {
		payload, err := c.parser.Parse(a, data)
		if err != nil {
			return payload, err
		}
		return conform(a, c.fixed, payload, c.writer.nullsAsDefaults)
	}
	schema, payload, ok := c.openFamiliar(a, data)
	if !ok {
		var err error
		if schema, payload, err = c.open(a, data); err != nil {
			return record.Value{}, err
		}
	}
	if schema == nil {
		return payload, nil
	}
	return conform(a, schema, payload, c.writer.nullsAsDefaults)
}

func (c *envelope) openFamiliar(a *record.Arena, data []byte) (*record.Schema, record.Value, bool) {
	for _, o := range c.recent {
		if o.text != nil && bytes.HasPrefix(data, o.text) && data[len(data)-1] == '}' {
			payload, err := c.parser.Parse(a, data[len(o.text):len(data)-1])
			return o.schema, payload, err == nil
		}
	}
	return nil, record.Value{}, false
}

func (c *envelope) open(a *record.Arena, data []byte) (*record.Schema, record.Value, error) {
	whole, err := c.parser.Parse(a, data)
	if err != nil {
		return nil, whole, err
	}
	description, hasSchema := whole.Get("schema")
	payload, hasPayload := whole.Get("payload")
	if !hasSchema || !hasPayload || len(whole.Fields()) != 2 {
		return nil, whole, fmt.Errorf(
			`JSON with schemas needs exactly the members "schema" and "payload"; for plain JSON set %s=false`, c.key)
	}
	schema, err := c.schemaOf(description)
	if err != nil {
		return nil, whole, record.InField("schema", err)
	}
	if text := openingOf(data); text != nil {
		c.recent[c.next] = opening{append(c.recent[c.next].text[:0], text...), schema}
		c.next = (c.next + 1) % len(c.recent)
	}
	return schema, payload, nil
}

// openingOf returns a valid envelope's text up to its payload, if just the schema comes before it.
func openingOf(data []byte) []byte {
	tokens := jx.DecodeBytes(data)
	members, _ := tokens.ObjIter()
	if !members.Next() || string(members.Key()) != "schema" || tokens.Skip() != nil ||
		!members.Next() || string(members.Key()) != "payload" {
		return nil
	}
	payload, _ := tokens.Raw()
	if members.Next() {
		return nil
	}
	return data[:cap(data)-cap(payload)]
}

func (c *envelope) schemaOf(description record.Value) (_ *record.Schema, err error) {
	if description.IsNull() {
		return nil, nil
	}
	if c.scratch, err = Append(c.scratch[:0], description); err != nil {
		return nil, err
	}
	if schema, ok := c.parsed.entries[string(c.scratch)]; ok {
		return schema, nil
	}
	text := string(c.scratch)
	schema, err := parseSchema(text)
	if err == nil {
		c.parsed.put(text, schema, len(text))
	}
	return schema, err
}

func (c *envelope) Encode(_ context.Context, dst []byte, _ *record.Meta, v record.Value) ([]byte, error) {
	if v.IsNull() && v.Schema() == nil {
		return nil, nil
	}
	schema, err := c.resolver.Resolve(v)
	if err != nil {
		return nil, err
	}
	text, ok := c.printed.entries[schema]
	if !ok {
		if text, err = c.writer.schema(nil, schema); err != nil {
			return nil, err
		}
		c.printed.put(schema, text, len(text))
	}
	dst = append(append(append(dst, `{"schema":`...), text...), `,"payload":`...)
	if dst, err = c.writer.value(dst, v); err != nil {
		return nil, err
	}
	return append(dst, '}'), nil
}
