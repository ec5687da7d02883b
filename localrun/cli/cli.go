// Package cli is the sluice command. Each subcommand is one file that parses its
// flags, calls the package that does the work, and prints the result.
package cli

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"github.com/sluice/sluice/adapters/files/allformats"
	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/plugin"
	"github.com/sluice/sluice/localrun/internal/show"
)

// The exit statuses.
const (
	statusDone   = 0
	statusFailed = 1 // a record or a service failed
	statusMisuse = 2 // the command line or the config is wrong
)

type commands struct {
	Version kong.VersionFlag `help:"Print the version."`

	Demo demoCommand `cmd:"" group:"Start here:" help:"Show records from Kafka, S3 and HTTP going through one pipeline."`
	Init initCommand `cmd:"" group:"Start here:" help:"Write a project: a pipeline, sample input and an environment."`

	Check     checkCommand     `cmd:"" group:"Work on a pipeline:" help:"Say what a config will run, what it ignores and what is wrong with it."`
	Transform transformCommand `cmd:"" group:"Work on a pipeline:" help:"Run records through a pipeline, with no broker, and print the results."`
	Schema    schemaCommand    `cmd:"" group:"Work on a pipeline:" help:"Infer an Avro, Protobuf or JSON schema from a sample."`

	Load  loadCommand  `cmd:"" group:"Move records:" help:"Load the files that are already in S3, exactly once."`
	Serve serveCommand `cmd:"" group:"Move records:" help:"Run the HTTP produce endpoint on a port."`
	Run   runCommand   `cmd:"" group:"Move records:" help:"Run pipelines as a service, as connect-standalone.sh does."`

	Topics  topicsCommand  `cmd:"" group:"Talk to a cluster:" help:"List a cluster's topics, or create one."`
	Read    readCommand    `cmd:"" group:"Talk to a cluster:" help:"Print a topic's messages."`
	Write   writeCommand   `cmd:"" group:"Talk to a cluster:" help:"Write a file's rows to a topic."`
	Redrive redriveCommand `cmd:"" group:"Talk to a cluster:" help:"Group a DLQ by cause, and replay it through a fixed pipeline."`

	Package packageCommand `cmd:"" group:"Deploy:" help:"Turn a folder of pipelines into a stack, for SAM or Terraform."`

	Geo   geoCommand   `cmd:"" group:"Geolocation:" help:"Look addresses up in an IP2Location or MaxMind database."`
	Layer layerCommand `cmd:"" group:"Geolocation:" help:"Package geolocation databases as a Lambda layer."`

	Invoke    invokeCommand    `cmd:"" group:"Try the functions:" help:"Call a built function once, as sam local invoke does, without Docker."`
	Dev       devCommand       `cmd:"" group:"Try the functions:" help:"Run a project's functions and their services here, and reload them when a file is saved."`
	Bootstrap bootstrapCommand `cmd:"" hidden:""`
}

// Main runs the command with the given plug-ins, and exits.
func Main(plugins plugin.Set) {
	os.Exit(run(&app{os.Stdin, os.Stdout, os.Stderr, allformats.Add(plugins)}, os.Args[1:]))
}

func run(a *app, args []string) int {
	parser := kong.Must(new(commands),
		kong.Name("sluice"),
		kong.Description("Kafka Connect without a cluster: it runs a Connect config's transforms (SMTs) and "+
			"converters on records from topics, files and HTTP. Try: sluice demo"),
		kong.Vars{"version": versionLine()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 100}),
	)
	switch {
	case len(args) == 0:
		args = []string{"--help"}
	case args[0] == "help", args[0] == "version": // as git and go take them
		args = slices.Concat(args[1:], []string{"--" + args[0]})
	}
	parsed, err := parser.Parse(args)
	if err != nil {
		show.Tell(a.stderr, err.Error()+"\n"+usageHint(err))
		return statusMisuse
	}
	slog.SetDefault(show.NewLog(a.stderr))
	parsed.BindTo(context.Background(), (*context.Context)(nil))
	if err = parsed.Run(a); err == nil {
		return statusDone
	}
	if status, said := errors.AsType[exitStatus](err); said {
		return int(status)
	}
	show.Tell(a.stderr, err.Error())
	if config.IsInvalid(err) || errors.As(err, new(misuse)) {
		return statusMisuse
	}
	return statusFailed
}

// usageHint shows the first example of the subcommand that was mistyped.
func usageHint(err error) string {
	wrong, ok := errors.AsType[*kong.ParseError](err)
	if !ok || wrong.Context == nil || wrong.Context.Selected() == nil {
		return "See sluice --help, or sluice COMMAND --help."
	}
	command := wrong.Context.Selected()
	hint := "See sluice " + command.Name + " --help."
	for line := range strings.Lines(command.Detail) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "sluice "+command.Name+" ") {
			return "For example: " + line + "\n" + hint
		}
	}
	return hint
}

// misuse marks an error in the command line.
type misuse struct{ error }

// app is what every subcommand's Run is given, after a context.
type app struct {
	stdin          *os.File
	stdout, stderr io.Writer
	plugins        plugin.Set
}

// untilInterrupted is for a subcommand that must tidy up: its context ends at
// the first interrupt, and the second ends the process as usual.
func untilInterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// configFlags name a pipeline and a connection.
type configFlags struct {
	Pipeline   []string `short:"p" sep:"none" placeholder:"FILE" help:"A Connect config, as .properties, JSON or YAML, or one NAME=VALUE. Repeat it: later ones override earlier ones."`
	Connection string   `short:"c" placeholder:"FILE_OR_NAME" help:"A Kafka client properties file, the name of one in your config directory, or a Secrets Manager ARN."`
}

func (f configFlags) sources(a *app) wiring.Sources {
	return wiring.Sources{Pipeline: f.Pipeline, Connection: f.Connection, Plugins: a.plugins}
}

// load only warns of an empty pipeline, which is how people look at a file or a topic as it is.
func (f configFlags) load(ctx context.Context, a *app) (*wiring.Setup, error) {
	setup, err := wiring.Load(ctx, f.sources(a))
	if err != nil {
		return nil, err
	}
	if empty := f.refuseEmpty(setup); empty != nil {
		slog.Warn(empty.Error())
	}
	return setup, nil
}

// loadStrictly refuses an empty pipeline, through which records would be stored unmasked.
func (f configFlags) loadStrictly(ctx context.Context, a *app) (*wiring.Setup, error) {
	setup, err := wiring.Load(ctx, f.sources(a))
	if err != nil {
		return nil, err
	}
	return setup, f.refuseEmpty(setup)
}

func (f configFlags) refuseEmpty(setup *wiring.Setup) error {
	if i := slices.IndexFunc(f.Pipeline, setup.Config.IsBlank); i >= 0 {
		return config.Invalid(f.Pipeline[i], "has no settings, so nothing is masked or changed; "+
			"name the pipeline's config or, if records are to pass as they are, put the line transforms= in it")
	}
	return nil
}
