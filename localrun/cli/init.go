package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/sluice/sluice/localrun/internal/dev"
	"github.com/sluice/sluice/localrun/internal/show"
)

type initCommand struct {
	Dir  string `arg:"" optional:"" default:"." help:"The folder to write in. It is made if it is missing."`
	From string `enum:"visits,alb,cloudfront,cloudtrail,debezium,github" default:"visits" help:"What the pipeline takes: ${enum}."`
	Go   bool   `help:"Add a Go module for transforms of your own."`
}

func (initCommand) Help() string {
	return `It never overwrites: if one of its files is there already, it writes nothing.

Examples:

  sluice init visits && cd visits
  sluice transform -p pipeline.properties visits.csv
  sluice init logs --from alb`
}

// purposes say what a starter's files are for, by their folders or else their extensions. The rest are input.
var purposes = map[string]string{
	"deploy":      "an environment: the cluster and the network to deploy to",
	"plugins":     "your own transforms",
	"cmd":         "a main that is built with them",
	".mod":        "their Go module",
	".properties": "a Connect config",
	".avsc":       "the Avro schema that it writes",
	".BIN":        "a sample database, of made-up data",
}

func (c initCommand) Run(ctx context.Context, a *app) error {
	if info, err := os.Stat(c.Dir); err == nil && !info.IsDir() {
		return misuse{errors.New(c.Dir + " is a file; name a folder for the project")}
	}
	names, err := dev.Starter{From: c.From, Go: c.Go}.Write(c.Dir)
	if errors.Is(err, fs.ErrExist) {
		return misuse{fmt.Errorf("%w; nothing was written, so name another folder", err)}
	}
	if err != nil {
		return err
	}
	var input string
	for _, name := range names {
		folder, _, _ := strings.Cut(name, "/")
		purpose := cmp.Or(purposes[folder], purposes[path.Ext(name)])
		if purpose == "" {
			purpose, input = "sample input, made up", cmp.Or(input, name)
		}
		fmt.Fprintf(a.stdout, "%-24s %s\n", name, purpose)
	}
	sluice := "sluice"
	if c.Go {
		if err := dev.FetchModules(ctx, c.Dir); err != nil {
			show.Tell(a.stderr, "run go mod tidy in the project, since "+err.Error())
		}
		sluice = "go run ./cmd/sluice"
	}
	fmt.Fprintln(a.stdout, "\nNext:")
	if c.Dir != "." {
		fmt.Fprintf(a.stdout, "  cd %q\n", c.Dir)
	}
	_, err = fmt.Fprintf(a.stdout, "  %s transform -p %s %s\n  sluice dev\n  sluice package --env prod\n",
		sluice, dev.StarterPipeline, input)
	return err
}
