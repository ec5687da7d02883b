package cli

import (
	"context"
	"errors"

	"github.com/sluice/sluice/localrun/internal/check"
)

type checkCommand struct{ configFlags }

func (*checkCommand) Help() string {
	return `It moves no record. With -c it also tries the cluster and the Schema Registry; without, it contacts neither.

  sluice check -p pipeline.properties
  sluice check -p worker.properties -p connector.json -c prod`
}

func (c *checkCommand) Run(ctx context.Context, a *app) error {
	options := check.Options{Pipeline: len(c.Pipeline) > 0, Connect: c.Connection != ""}
	if options == (check.Options{}) {
		return misuse{errors.New("name a pipeline with -p FILE, a connection with -c FILE_OR_NAME, or both")}
	}
	setup, err := c.load(ctx, a)
	if err != nil {
		return err
	}
	return check.Run(ctx, setup, options, a.stdout)
}
