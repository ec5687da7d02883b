package dev

import (
	"cmp"
	"context"

	"github.com/sluice/sluice/adapters/s3"
	httptrigger "github.com/sluice/sluice/adapters/trigger/http"
	kafkatrigger "github.com/sluice/sluice/adapters/trigger/kafka"
	s3trigger "github.com/sluice/sluice/adapters/trigger/s3"
	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/pipeline"
)

// Functions are the handlers of one pipeline, in this process. One that the
// pipeline names no topic for is nil.
type Functions struct {
	*pipeline.Plan
	Kafka *kafkatrigger.Handler
	S3    *s3trigger.Handler
	HTTP  *httptrigger.Handler
	// Bucket is the one whose objects the S3 function loads.
	Bucket string

	callers callers
}

// bucketOf returns the bucket that stands for a pipeline's.
func bucketOf(root config.Section) string {
	var selection s3.Selection
	config.Bind(root, &selection)
	return cmp.Or(selection.Bucket, Bucket)
}

// Deploy builds the handlers, against the services. Close them when done. A pipeline that is
// one of several, and that declares files or an endpoint, gets only what it declares.
func (s *Services) Deploy(ctx context.Context, sources wiring.Sources, several bool) (*Functions, error) {
	setup, err := s.Load(ctx, sources)
	if err != nil {
		return nil, err
	}
	root := setup.Config.Root()
	f := &Functions{Plan: pipeline.NewPlan(root), Bucket: bucketOf(root), callers: callersOf(root)}
	loads, serves := f.Topic != "", f.Topic != "" || root.Has("http.topics")
	if several && (root.Has("s3.bucket") || root.Has("http.auth")) {
		loads, serves = root.Has("s3.bucket"), root.Has("http.auth")
	}
	if !f.Subscribes() && !loads && !serves {
		const problem = "is not set, nor is topic; set topics for the Kafka function, and topic for files and HTTP"
		return nil, cmp.Or(setup.Config.Err(), config.Invalid("topics", problem))
	}
	if f.Subscribes() {
		f.Kafka, err = build(ctx, s, sources, kafkatrigger.New)
	}
	if loads && err == nil {
		f.S3, err = build(ctx, s, sources, s3trigger.New)
	}
	if serves && err == nil {
		f.HTTP, err = build(ctx, s, sources, httptrigger.New)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// build gives each handler a config and connections of its own, as Lambda would.
func build[H any](
	ctx context.Context, s *Services, sources wiring.Sources,
	newHandler func(context.Context, *wiring.Setup) (*H, error),
) (*H, error) {
	setup, err := s.Load(ctx, sources)
	if err != nil {
		return nil, err
	}
	return newHandler(ctx, setup)
}

// Close ends the handlers' connections.
func (f *Functions) Close() {
	if f.Kafka != nil {
		f.Kafka.Close()
	}
	if f.HTTP != nil {
		f.HTTP.Close()
	}
}
