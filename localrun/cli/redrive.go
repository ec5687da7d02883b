package cli

import (
	"context"
	"fmt"

	"github.com/sluice/sluice/localrun/redrive"
)

type redriveCommand struct {
	configFlags
	Topic  string `arg:"" optional:"" help:"The dead-letter topic, if it is not the pipeline's own."`
	DryRun bool   `help:"Say which letters would now pass, and change nothing."`
}

func (*redriveCommand) Help() string {
	return `Without a pipeline it only groups the letters by cause. A letter that has been replayed is not sent again.

  sluice redrive -c prod visits-dead
  sluice redrive -c prod -p mended.properties --dry-run
  sluice redrive -c prod -p mended.properties`
}

func (c *redriveCommand) Run(ctx context.Context, a *app) error {
	setup, err := c.load(ctx, a)
	if err != nil {
		return err
	}
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	tried := len(c.Pipeline) > 0
	reports, err := redrive.Run(ctx, setup, redrive.Options{Topic: c.Topic, ListOnly: !tried, DryRun: c.DryRun})
	if err != nil {
		return err
	}
	var letters, passing int
	for _, report := range reports {
		if n, passed := report.Totals(); n > 0 {
			report.Print(a.stdout, tried)
			letters, passing = letters+n, passing+passed
		}
	}
	switch {
	case letters == 0:
		fmt.Fprintln(a.stdout, "No dead letters are waiting.")
	case tried && c.DryRun:
		fmt.Fprintf(a.stdout, "Would replay %d of %d.\n", passing, letters)
	case tried:
		if fmt.Fprintf(a.stdout, "Replayed %d of %d.\n", passing, letters); passing < letters {
			return fmt.Errorf("%d still fail, and stay in the topic for the next run", letters-passing)
		}
	}
	return nil
}
