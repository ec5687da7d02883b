package registry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/sluice/sluice/core/await"
	"github.com/sluice/sluice/core/codec/wire"
	"github.com/sluice/sluice/core/record"
)

const (
	// maxDefinition is the most characters that Glue takes in a schema.
	maxDefinition = 170_000
	// pendingFor is how long Glue may take to judge a new version. It is as long as Java's client waits.
	pendingFor = 33 * time.Second
)

// Glue is the client of AWS Glue Schema Registry, whose schemas are a [wire.Registry]'s subjects.
type Glue struct {
	*glueAPI
	GlueRegistry
	GlueCreation
	Role   GlueRole
	byID   memo[wire.ID, *wire.Schema]
	latest memo[string, wire.Registered]
	ids    memo[registration, wire.Registered]
}

// glueRequest has the members of every request that is sent.
type glueRequest struct {
	RegistryID       *glueSchemaID     `json:"RegistryId,omitempty"`
	SchemaID         *glueSchemaID     `json:"SchemaId,omitempty"`
	VersionID        string            `json:"SchemaVersionId,omitempty"`
	VersionNumber    *glueNumber       `json:"SchemaVersionNumber,omitempty"`
	SchemaName       string            `json:",omitempty"`
	SchemaDefinition string            `json:",omitempty"`
	DataFormat       wire.Type         `json:",omitempty"`
	Compatibility    string            `json:",omitempty"`
	Description      string            `json:",omitempty"`
	Tags             map[string]string `json:",omitempty"`
	MetadataKeyValue *glueMetadata     `json:",omitempty"`
}

type glueSchemaID struct {
	RegistryName string
	SchemaName   string `json:",omitempty"`
}

type glueNumber struct {
	LatestVersion bool `json:",omitempty"`
	VersionNumber int  `json:",omitempty"`
}

type glueMetadata struct{ MetadataKey, MetadataValue string }

// glueAnswer has the members of every answer that is read.
type glueAnswer struct {
	VersionID                   string `json:"SchemaVersionId"`
	VersionNumber               int
	SchemaDefinition            string
	DataFormat                  wire.Type
	Status, SchemaVersionStatus string
	Compatibility               string
}

func (a *glueAnswer) status() string { return a.Status + a.SchemaVersionStatus }

func (a *glueAnswer) schema() *wire.Schema {
	return &wire.Schema{Type: a.DataFormat, Text: a.SchemaDefinition}
}

func (a *glueAnswer) registered(s *wire.Schema) (wire.Registered, error) {
	id, ok := wire.ParseID(a.VersionID)
	if !ok || id.Vendor() != wire.Glue {
		return wire.Registered{}, record.Outage(errors.New("AWS Glue's answer has no version's id; check endpoint"))
	}
	return wire.Registered{Schema: s, ID: id, Version: a.VersionNumber}, nil
}

// Address implements [wire.Registry].
func (g *Glue) Address() string { return "AWS Glue's " + g.Name + g.where() }

// Probe checks that Glue answers, takes the credentials, and has the registry.
func (g *Glue) Probe(ctx context.Context) error {
	_, err := g.call(ctx, "GetRegistry", g.Name, glueRequest{RegistryID: &glueSchemaID{RegistryName: g.Name}})
	if hasCode(err, "AccessDeniedException") || errors.Is(err, wire.ErrNotFound) && g.Name == defaultGlueRegistry {
		return nil // no pipeline needs this call, and Glue makes that registry when it is first used
	}
	return err
}

// ByID implements [wire.Registry].
func (g *Glue) ByID(ctx context.Context, id wire.ID) (*wire.Schema, error) {
	return g.byID.get(ctx, id, forever, func(ctx context.Context) (*wire.Schema, error) {
		found, err := g.call(ctx, "GetSchemaVersion", id.String(), glueRequest{VersionID: id.String()})
		if errors.Is(err, wire.ErrNotFound) { // a record named it, and so may have named it wrongly
			return nil, fmt.Errorf("AWS Glue%s has no schema version %s; "+
				"the record may be from another account or region, or have no framing", g.where(), id)
		}
		return found.schema(), err
	})
}

func (g *Glue) version(ctx context.Context, name string, number glueNumber) (glueAnswer, error) {
	request := glueRequest{SchemaID: &glueSchemaID{g.Name, name}, VersionNumber: &number}
	return g.call(ctx, "GetSchemaVersion", g.Name+"/"+name, request)
}

// Latest implements [wire.Registry]. A version that was refused, or is not judged yet, does not count.
func (g *Glue) Latest(ctx context.Context, name string, maxAge time.Duration) (wire.Registered, error) {
	name = strings.Clone(name)
	return g.latest.get(ctx, name, maxAge, func(ctx context.Context) (wire.Registered, error) {
		found, err := g.version(ctx, name, glueNumber{LatestVersion: true})
		for err == nil && found.status() != "AVAILABLE" && found.VersionNumber > 1 {
			found, err = g.version(ctx, name, glueNumber{VersionNumber: found.VersionNumber - 1})
		}
		if err != nil {
			return wire.Registered{}, err
		}
		return found.registered(found.schema())
	})
}

// Identify implements [wire.Registry].
func (g *Glue) Identify(ctx context.Context, r wire.Registration) (wire.Registered, error) {
	r.Subject, r.Topic = strings.Clone(r.Subject), strings.Clone(r.Topic)
	key := registration{subject: r.Subject, schema: r.Key(), create: r.Create}
	return g.ids.get(ctx, key, forever, func(ctx context.Context) (wire.Registered, error) {
		found, err := g.find(ctx, r)
		isNew := errors.Is(err, wire.ErrNotFound) && r.Create
		if isNew {
			found, err = g.register(ctx, r)
		}
		if err == nil {
			err = g.awaitVerdict(ctx, r.Subject, found)
		}
		if err != nil {
			return wire.Registered{}, err
		}
		if isNew {
			g.annotate(ctx, found.VersionID, r.Topic)
		}
		return found.registered(r.Schema)
	})
}

func (g *Glue) find(ctx context.Context, r wire.Registration) (glueAnswer, error) {
	if len([]rune(r.Text)) > maxDefinition {
		return glueAnswer{}, record.Outage(fmt.Errorf(
			"the schema for %s is longer than the %d characters that AWS Glue takes", r.Subject, maxDefinition))
	}
	request := glueRequest{SchemaID: &glueSchemaID{g.Name, r.Subject}, SchemaDefinition: r.Text}
	found, err := g.call(ctx, "GetSchemaByDefinition", g.Name+"/"+r.Subject, request)
	if errors.Is(err, wire.ErrNotFound) && !r.Create {
		err = fmt.Errorf("%w; register this schema there, or set schemaAutoRegistrationEnabled=true", err)
	}
	return found, err
}

// register adds a version, or else the schema. It does not go by the wording of what is missing, which varies.
func (g *Glue) register(ctx context.Context, r wire.Registration) (glueAnswer, error) {
	about := g.Name + "/" + r.Subject
	version := glueRequest{SchemaID: &glueSchemaID{g.Name, r.Subject}, SchemaDefinition: r.Text}
	added, err := g.call(ctx, "RegisterSchemaVersion", about, version)
	if !errors.Is(err, wire.ErrNotFound) {
		return added, err
	}
	schema := glueRequest{
		SchemaName: r.Subject, SchemaDefinition: r.Text, DataFormat: r.Type,
		Compatibility: g.Compatibility, Description: g.Description, Tags: g.Tags,
	}
	if g.Name != defaultGlueRegistry { // which Glue makes, if need be, for a request that names none
		schema.RegistryID = &glueSchemaID{RegistryName: g.Name}
	}
	added, err = g.call(ctx, "CreateSchema", about, schema)
	if hasCode(err, "AlreadyExistsException") {
		return g.call(ctx, "RegisterSchemaVersion", about, version) // another writer came first
	}
	return added, err
}

// awaitVerdict waits until Glue has held a version against the earlier ones.
func (g *Glue) awaitVerdict(ctx context.Context, name string, version glueAnswer) (err error) {
	id, deadline := version.VersionID, time.Now().Add(pendingFor)
	for wait := 100 * time.Millisecond; version.status() == "PENDING" && time.Now().Before(deadline); wait *= 2 {
		if !await.Time(ctx, min(wait, 3*time.Second)) {
			return noAnswer(ctx)
		}
		if version, err = g.call(ctx, "GetSchemaVersion", id, glueRequest{VersionID: id}); err != nil {
			return err
		}
	}
	switch version.status() {
	case "AVAILABLE":
		return nil
	case "FAILURE":
		err = errGlueIncompatible
	default:
		err = fmt.Errorf("it is %s, and not AVAILABLE", version.status())
	}
	return record.Outage(fmt.Errorf("%s, version %s of the schema %s: %w", g.Address(), id, name, err))
}

var errGlueIncompatible = errors.New("its status is FAILURE: it is incompatible with the schema's earlier versions. " +
	"If keys and values share that schema, give each its own schemaName")

// annotate adds a new version's metadata. As in Java, failing to is only logged.
func (g *Glue) annotate(ctx context.Context, id, topic string) {
	all := []glueMetadata{{"x-amz-meta-transport", topic}}
	for key, value := range g.Metadata {
		all = append(all, glueMetadata{key, value})
	}
	for _, m := range all {
		_, err := g.call(ctx, "PutSchemaVersionMetadata", id, glueRequest{VersionID: id, MetadataKeyValue: &m})
		if err != nil && !hasCode(err, "AlreadyExistsException") {
			slog.Warn("a schema version is registered without its metadata", "key", m.MetadataKey, "error", err)
		}
	}
}

// Check implements [wire.Registry]. Glue judges only what it registers, so the latest version is compared here.
func (g *Glue) Check(ctx context.Context, r wire.Registration, canRead func(reader, writer *wire.Schema) error) error {
	found, err := g.find(ctx, r)
	if err == nil {
		return g.awaitVerdict(ctx, r.Subject, found)
	} else if !errors.Is(err, wire.ErrNotFound) || !r.Create {
		return err
	}
	request := glueRequest{SchemaID: &glueSchemaID{g.Name, r.Subject}}
	about, err := g.call(ctx, "GetSchema", g.Name+"/"+r.Subject, request)
	if errors.Is(err, wire.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	latest, err := g.Latest(ctx, r.Subject, 0)
	if err != nil {
		return err
	}
	if err := Judge(about.Compatibility, r.Schema, latest.Schema, canRead); err != nil {
		return fmt.Errorf("%s would refuse a new version of %s, after version %d: %w",
			g.Address(), r.Subject, latest.Version, err)
	}
	return nil
}
