package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/sluice/sluice/adapters/redrive"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/localrun/internal/show"
)

type redriveCommand struct {
	configFlags
	Topic     string `arg:"" optional:"" help:"The dead-letter topic, if it is not the pipeline's own."`
	Discard   bool   `help:"Give up the letters that still fail or, without a pipeline, all that are waiting."`
	Overwrite bool   `help:"Replay a letter though a compacted topic has a newer value for its key."`
	DryRun    bool   `help:"Say which letters would now pass, and change nothing."`
}

func (*redriveCommand) Help() string {
	return `Without a pipeline it only groups the letters by cause. A letter that has been replayed is not sent again.

  sluice redrive -c prod visits-dead
  sluice redrive -c prod -p fixed.properties --dry-run
  sluice redrive -c prod -p fixed.properties
  sluice redrive -c prod -p fixed.properties --discard`
}

func (c *redriveCommand) Run(ctx context.Context, a *app) error {
	setup, err := c.loadStrictly(ctx, a)
	if err != nil {
		return err
	}
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	tried := len(c.Pipeline) > 0
	own, others, err := redrive.Run(ctx, setup, redrive.Options{
		Topic: c.Topic, ListOnly: !tried, DryRun: c.DryRun, Discard: c.Discard, Overwrite: c.Overwrite,
	})
	if err != nil {
		return err
	}
	others = slices.DeleteFunc(others, func(r redrive.Report) bool { return r.Letters == 0 })
	switch {
	case own.Letters > 0:
		return c.conclude(a.stdout, own)
	case len(others) == 0, own.Topic != "": // all its own have been replayed
		fmt.Fprintln(a.stdout, "No dead letters are waiting.")
	case !tried:
		for _, report := range others {
			printLetters(a.stdout, report, false)
		}
	default:
		var names []string
		for _, report := range others {
			names = append(names, report.Pipeline)
		}
		const problem = "%s has no dead letters of this pipeline, only of %q; to replay those, set name to theirs"
		return config.Invalid("name", fmt.Sprintf(problem, others[0].Topic, names))
	}
	return nil
}

func (c *redriveCommand) conclude(out io.Writer, r redrive.Report) error {
	printLetters(out, r, len(c.Pipeline) > 0)
	replayed, discarded, failing := "Replayed", "Discarded", r.Letters-r.Passing
	if c.DryRun {
		replayed, discarded = "Would replay", "Would discard"
	}
	if len(c.Pipeline) > 0 {
		fmt.Fprintf(out, "%s %d of %d.\n", replayed, r.Passing, r.Letters)
	}
	if c.Discard {
		fmt.Fprintf(out, "%s %d.\n", discarded, failing)
	} else if failing > 0 && !c.DryRun {
		return fmt.Errorf("still failing, and left in the topic for the next run: %d", failing)
	}
	return nil
}

// printLetters lists the causes. If the letters were tried, it says how that went.
func printLetters(out io.Writer, r redrive.Report, tried bool) {
	name := show.Printable(cmp.Or(r.Pipeline, "an unnamed pipeline"))
	fmt.Fprintf(out, "Dead letters of %s in %s: %d\n", name, r.Topic, r.Letters)
	for _, c := range r.Causes() {
		fmt.Fprintf(out, "%7d  %s\n         first: %s\n", c.Letters, show.Printable(c.Text), show.Printable(c.First))
		if tried && c.Passing == c.Letters {
			fmt.Fprintln(out, "         now: all pass")
		} else if tried {
			fmt.Fprintf(out, "         now: %d still fail: %s\n", c.Letters-c.Passing, show.Printable(c.Now))
		}
	}
}
