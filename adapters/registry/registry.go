// Package registry is the client of a Confluent Schema Registry. It parses what
// it fetches, remembers it, and sends one request for any number of callers.
package registry

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/sluice/sluice/core/codec/avrocodec"
	"github.com/sluice/sluice/core/codec/avrocodec/avsc"
	"github.com/sluice/sluice/core/record"
)

const (
	// unknownFor is how long an id stays unknown without asking again: a batch
	// of such records costs one request, and a lagging replica can catch up.
	unknownFor = 10 * time.Second
	// maxReferences bounds the schemas that one refers to, directly or not.
	maxReferences = 1000
	// latest is the version that stands for a subject's last.
	latest = -1
)

// Client implements [avrocodec.Registry]. Errors that the registry answered with hold an [*Error].
type Client struct {
	*transport
	byID     memo[int, *avsc.Document]
	byGUID   memo[[16]byte, *avsc.Document]
	versions memo[version, avrocodec.Registered]
	texts    memo[version, sr.SubjectSchema]
	ids      memo[registration, avrocodec.Registered]
}

type version struct {
	subject string
	number  int
}

func (v version) String() string {
	if v.number == latest {
		return "the latest version of " + v.subject
	}
	return fmt.Sprintf("version %d of %s", v.number, v.subject)
}

type registration struct {
	subject, text, references string
	normalize, create         bool
}

// Probe checks that the registry answers, and takes the credentials.
func (c *Client) Probe(ctx context.Context) error {
	return c.do(ctx, "listing its subjects", func(ctx context.Context) error {
		_, err := c.api.Subjects(ctx)
		return err
	})
}

// ByID implements [avrocodec.Registry].
func (c *Client) ByID(ctx context.Context, id int) (*avsc.Document, error) {
	return c.byID.get(ctx, id, forever, func(ctx context.Context) (*avsc.Document, error) {
		return c.named(ctx, "id "+strconv.Itoa(id), func(ctx context.Context) (sr.Schema, error) { return c.api.SchemaByID(ctx, id) })
	})
}

// ByGUID implements [avrocodec.Registry].
func (c *Client) ByGUID(ctx context.Context, guid [16]byte) (*avsc.Document, error) {
	return c.byGUID.get(ctx, guid, forever, func(ctx context.Context) (*avsc.Document, error) {
		text := fmt.Sprintf("%x-%x-%x-%x-%x", guid[:4], guid[4:6], guid[6:8], guid[8:10], guid[10:])
		return c.named(ctx, "GUID "+text, func(ctx context.Context) (sr.Schema, error) {
			found, err := c.api.SchemaByGUID(ctx, text)
			return found.Schema, err
		})
	})
}

// named fetches a schema that a record names, and so may name wrongly.
func (c *Client) named(ctx context.Context, name string, fetch func(context.Context) (sr.Schema, error)) (*avsc.Document, error) {
	var schema sr.Schema
	err := c.do(ctx, "fetching the schema with "+name, func(ctx context.Context) (err error) {
		schema, err = fetch(ctx)
		return err
	})
	switch answer, ok := errors.AsType[*Error](err); {
	case ok && answer.Code == codeNoSchema:
		return nil, fmt.Errorf("the Schema Registry at %s has no schema with %s; the record may be from another registry, or be Avro without framing: %w", c.address, name, answer)
	case err != nil:
		return nil, err
	case schema.Type != sr.TypeAvro:
		return nil, fmt.Errorf("the schema with %s is %s, not Avro", name, schema.Type)
	default:
		return c.parse(ctx, "the schema with "+name, schema)
	}
}

// Latest implements [avrocodec.Registry].
func (c *Client) Latest(ctx context.Context, subject string, maxAge time.Duration) (avrocodec.Registered, error) {
	return c.version(ctx, version{subject, latest}, maxAge)
}

// Version returns a subject's version with a given number, from 1.
func (c *Client) Version(ctx context.Context, subject string, number int) (avrocodec.Registered, error) {
	return c.version(ctx, version{subject, number}, forever)
}

func (c *Client) version(ctx context.Context, v version, maxAge time.Duration) (avrocodec.Registered, error) {
	v.subject = strings.Clone(v.subject)
	return c.versions.get(ctx, v, maxAge, func(ctx context.Context) (avrocodec.Registered, error) {
		found, err := c.fetch(ctx, v)
		if err != nil {
			return avrocodec.Registered{}, err
		}
		document, err := c.parse(ctx, v.String(), found.Schema)
		return avrocodec.Registered{Document: document, ID: found.ID, Version: found.Version}, err
	})
}

func (c *Client) fetch(ctx context.Context, v version) (found sr.SubjectSchema, err error) {
	err = c.do(ctx, "fetching "+v.String(), func(ctx context.Context) (err error) {
		found, err = c.api.SchemaByVersion(ctx, v.subject, v.number)
		return err
	})
	if err == nil && found.Type != sr.TypeAvro {
		err = record.Outage(fmt.Errorf("%s is %s, not Avro", v, found.Type))
	}
	return found, err
}

func (c *Client) parse(ctx context.Context, name string, schema sr.Schema) (*avsc.Document, error) {
	referenced, err := Referenced(schema, func(r sr.SchemaReference) (sr.Schema, error) {
		v := version{r.Subject, r.Version}
		found, err := c.texts.get(ctx, v, forever, func(ctx context.Context) (sr.SubjectSchema, error) {
			return c.fetch(sr.WithParams(ctx, sr.ShowDeleted), v)
		})
		return found.Schema, err
	})
	if err != nil {
		return nil, record.Outage(err)
	}
	document, err := avsc.Parse(schema.Schema, referenced...)
	if err != nil {
		return nil, record.Outage(fmt.Errorf("%s in the Schema Registry at %s cannot be read: %w", name, c.address, err))
	}
	document.Home = c.address
	for _, r := range schema.References {
		document.References = append(document.References, avsc.Reference(r))
	}
	return document, nil
}

// Referenced returns the texts of all that schema refers to, each after those that it needs.
func Referenced(schema sr.Schema, fetch func(sr.SchemaReference) (sr.Schema, error)) (texts []string, _ error) {
	seen := map[version]bool{}
	var visit func(sr.Schema) error
	visit = func(schema sr.Schema) error {
		for _, r := range schema.References {
			if seen[version{r.Subject, r.Version}] {
				continue
			}
			if seen[version{r.Subject, r.Version}] = true; len(seen) > maxReferences {
				return fmt.Errorf("a schema refers to more than %d others", maxReferences)
			}
			next, err := fetch(r)
			if err == nil {
				err = visit(next)
			}
			if err != nil {
				return err
			}
			texts = append(texts, next.Schema)
		}
		return nil
	}
	err := visit(schema)
	return texts, err
}

// Register implements [avrocodec.Registry].
func (c *Client) Register(ctx context.Context, subject string, schema *avsc.Document, normalize bool) (int, error) {
	found, err := c.identify(ctx, registration{subject: subject, normalize: normalize, create: true}, schema)
	return found.ID, err
}

// Lookup implements [avrocodec.Registry].
func (c *Client) Lookup(ctx context.Context, subject string, schema *avsc.Document, normalize bool) (int, error) {
	found, err := c.identify(ctx, registration{subject: subject, normalize: normalize}, schema)
	return found.ID, err
}

// Find is Lookup for a caller that wants the version too.
func (c *Client) Find(ctx context.Context, subject string, schema *avsc.Document) (avrocodec.Registered, error) {
	found, err := c.identify(ctx, registration{subject: subject}, schema)
	found.Document = schema
	return found, err
}

func (c *Client) identify(ctx context.Context, r registration, document *avsc.Document) (avrocodec.Registered, error) {
	schema := c.toWire(document)
	r.subject, r.text, r.references = strings.Clone(r.subject), schema.Schema, fmt.Sprint(schema.References)
	doing := "registering a schema under " + r.subject
	if !r.create {
		doing = "looking a schema up under " + r.subject + ", as auto.register.schemas is false"
	}
	return c.ids.get(ctx, r, forever, func(ctx context.Context) (known avrocodec.Registered, err error) {
		if r.normalize {
			ctx = sr.WithParams(ctx, sr.Normalize)
		}
		err = c.do(ctx, doing, func(ctx context.Context) (err error) {
			if r.create {
				known.ID, err = c.api.RegisterSchema(ctx, r.subject, schema, -1, -1)
				return err
			}
			found, err := c.api.LookupSchema(ctx, r.subject, schema)
			known.ID, known.Version = found.ID, found.Version
			return err
		})
		return known, err
	})
}

func (c *Client) toWire(document *avsc.Document) sr.Schema {
	if len(document.References) > 0 && document.Home != c.address {
		return sr.Schema{Schema: document.Root.String()} // they pin another registry's versions
	}
	schema := sr.Schema{Schema: document.Text}
	for _, r := range document.References {
		schema.References = append(schema.References, sr.SchemaReference(r))
	}
	return schema
}
