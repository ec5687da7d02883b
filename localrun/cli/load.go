package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluice/sluice/adapters/loader"
	"github.com/sluice/sluice/adapters/s3"
	"github.com/sluice/sluice/localrun/internal/show"
)

type loadCommand struct {
	configFlags
	Address  string `arg:"" name:"s3://BUCKET/PREFIX" help:"The objects whose keys start with PREFIX."`
	Parallel int    `default:"1" placeholder:"N" help:"How many objects to load at once. With 1 they load in the order of their keys."`
}

func (*loadCommand) Help() string {
	return `It shares the S3 function's checkpoints: run it again, or beside the function, and no row is sent twice.
A finished object is remembered for a year, in the topic sluice-s3-checkpoints.

  sluice load -p pipeline.properties -c prod s3://drop/visits/2026-`
}

func (c *loadCommand) Run(ctx context.Context, a *app) error {
	bucket, prefix, ok := s3.ParseAddress(c.Address)
	switch {
	case !ok:
		return misuse{errors.New("name the objects as s3://BUCKET/PREFIX; for a local file, see sluice write")}
	case len(c.Pipeline) == 0:
		return misuse{errors.New("name the pipeline with -p FILE")}
	case c.Parallel < 1:
		return misuse{errors.New("--parallel must be at least 1")}
	}
	setup, err := c.loadStrictly(ctx, a)
	if err != nil {
		return err
	}
	l, err := loader.New(ctx, setup)
	if err != nil {
		return err
	}
	objects, size, err := setup.S3.List(ctx, bucket, prefix)
	if err != nil {
		return err
	}
	bar := a.newProgress(size)
	tell := func(text string) {
		bar.clear()
		show.Tell(a.stderr, text)
	}
	if len(objects) == 0 {
		tell("there are no objects under " + c.Address)
		return nil
	}
	interrupt, stop := untilInterrupted(ctx)
	defer stop()
	run := loader.Backfill{Loader: l, Parallel: c.Parallel, Tell: tell, Progress: func(t loader.Totals) {
		bar.update(t.Bytes, fmt.Sprintf("%d of %d objects", t.Loaded+t.AlreadyLoaded+t.LeftOut+t.Failed, len(objects)))
	}}
	totals, err := run.Run(ctx, interrupt, objects)
	tell(totals.String())
	return err
}
