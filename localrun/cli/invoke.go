package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice/sluice/adapters/function"
	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/localrun/invoke"
	"github.com/sluice/sluice/localrun/starter"
)

// deploymentFlags name what sam build would pack.
type deploymentFlags struct {
	Template string `type:"existingfile" placeholder:"FILE" help:"The SAM template. The default is template.yaml, if it is here."`
	Layer    string `type:"path" default:"layer.zip" placeholder:"FILE" help:"The layer, or the database, that stands at /opt/geo/IP2LOCATION.BIN. The default is layer.zip."`
}

// resolve reads the template, and returns the pipeline: the one named, or else the one
// that would be deployed. For that it moves into the folder that sam build packs.
func (f deploymentFlags) resolve(fn invoke.Function, named []string) (invoke.Deployment, []string, error) {
	if f.Template == "" && pathExists("template.yaml") {
		f.Template = "template.yaml"
	}
	d, err := invoke.ReadTemplate(f.Template, fn)
	if err != nil {
		return d, nil, misuse{err}
	}
	if len(named) > 0 {
		return d, named, nil
	}
	if shell := os.Getenv("SLUICE_PIPELINE"); shell != "" {
		return d, function.PipelineSources(shell), nil
	}
	if packed := filepath.Join(filepath.Dir(f.Template), "pipeline"); f.Template != "" && pathExists(packed) {
		err = os.Chdir(packed)
	}
	deployed := cmp.Or(d.Variables["SLUICE_PIPELINE"], starter.Pipeline)
	if deployed == starter.Pipeline && !pathExists(deployed) {
		err = misuse{errors.New("there is no " + deployed + "; name a pipeline with -p FILE, or write one with sluice init")}
	}
	return d, function.PipelineSources(deployed), err
}

func pathExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

type invokeCommand struct {
	Function invoke.Function `arg:"" help:"kafka, s3 or http, or its logical id in the template."`
	Event    string          `short:"e" default:"-" placeholder:"FILE" help:"An event, or plain input to build one from. The default is standard input."`
	configFlags
	deploymentFlags
	Topic      string   `help:"The topic of a built Kafka or HTTP event. The default is the pipeline's."`
	Header     []string `short:"H" sep:"none" placeholder:"'NAME: VALUE'" help:"A header of a built HTTP event. Repeat it for more."`
	Objects    string   `type:"existingdir" default:"." placeholder:"DIR" help:"The folder that has the objects that an S3 event names. The default is this one."`
	Bootstrap  string   `type:"existingfile" placeholder:"FILE" help:"The function's binary. The default is the one that make build makes, or else sluice itself."`
	PrintEvent bool     `help:"Print the event, and do not invoke."`
}

func (*invokeCommand) Help() string {
	return `It prints the reply, then each record produced. The function's log goes to standard error. Without -c the broker, the registry and S3 are embedded.

  sluice invoke kafka -e visits.jsonl
  sluice invoke kafka -e visits.jsonl --print-event > event.json
  sluice invoke s3 -e visits.csv -p pipeline.properties
  sluice invoke HttpFunction -e request.json -c staging`
}

func (c *invokeCommand) Run(ctx context.Context, a *app) (err error) {
	v := invoke.Invocation{
		Function: c.Function, Bootstrap: c.Bootstrap, Layer: c.Layer,
		Sources: wiring.Sources{Connection: c.Connection, Transforms: a.transforms},
		Topic:   c.Topic, Headers: map[string]string{}, Objects: c.Objects, PrintEvent: c.PrintEvent,
	}
	for _, header := range c.Header {
		name, value, ok := strings.Cut(header, ":")
		if !ok {
			return misuse{errors.New("--header must be 'NAME: VALUE'")}
		}
		v.Headers[strings.ToLower(name)] = strings.TrimSpace(value)
	}
	if v.Input, err = c.readInput(a); err != nil {
		return misuse{err}
	}
	if pathExists(c.Connection) { // resolve may change the working directory
		if v.Connection, err = filepath.Abs(c.Connection); err != nil {
			return err
		}
	}
	if v.Deployment, v.Pipeline, err = c.resolve(c.Function, c.Pipeline); err != nil {
		return err
	}
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	return v.Run(ctx, a.stdout, a.stderr)
}

func (c *invokeCommand) readInput(a *app) (invoke.Input, error) {
	if c.Event != "-" {
		data, err := os.ReadFile(c.Event)
		return invoke.Input{Name: filepath.Base(c.Event), Data: data}, err
	}
	if isTerminal(a.stdin) {
		return invoke.Input{}, fmt.Errorf("name an event or plain input, as in: sluice invoke %s -e %s", c.Function, starter.JSONLines)
	}
	data, err := io.ReadAll(a.stdin)
	return invoke.Input{Name: "input", Data: data}, err
}

// bootstrapCommand is how sluice invoke runs a function where none is built.
type bootstrapCommand struct {
	Function invoke.Function `arg:""`
}

func (c *bootstrapCommand) Run(a *app) error {
	c.Function.Start(a.transforms)
	return nil
}
