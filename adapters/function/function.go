// Package function is what the three Lambda functions share: their environment,
// their start, their deadline and their report of each invocation.
package function

import (
	"context"
	"errors"
	"net/http"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-lambda-go/lambdacontext"
	"github.com/go-faster/jx"
	"github.com/kelseyhightower/envconfig"

	"github.com/sluice/sluice/adapters/socket"
	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/core/await"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/plugin"
)

// Handler does one function's work. It must be safe for concurrent use.
type Handler interface {
	// Handle answers an event, whose bytes the next invocation overwrites, and
	// notes what it did in report. The context ends a little before Lambda's deadline.
	Handle(ctx context.Context, event []byte, report *Report) ([]byte, error)
}

var errNotReady = errors.New("time ran out while reading the config, its secrets or its database; " +
	"check that the function can reach S3 and Secrets Manager, as in a VPC it needs " +
	"endpoints or a NAT gateway, or raise its timeout")

type environment struct {
	Pipeline   string `envconfig:"PIPELINE" required:"true"`
	Connection string `envconfig:"CONNECTION"`
}

// Start runs the function that newHandler makes, and does not return.
func Start[H Handler](plugins plugin.Set, newHandler func(context.Context, *wiring.Setup) (H, error)) {
	StartWithStandIn(plugins, newHandler, nil)
}

// StartWithStandIn is [Start] for a function whose callers wait for a reply. While an
// outage keeps its handler from being made, standIn answers in place of an error.
func StartWithStandIn[H Handler](
	plugins plugin.Set, newHandler func(context.Context, *wiring.Setup) (H, error), standIn Handler,
) {
	limitMemory()
	// aws-lambda-go copies the default transport for the Runtime API, and has no option for another.
	if transport, ok := http.DefaultTransport.(*http.Transport); ok {
		transport.DialContext = socket.Dial
	}
	f := &runner{log: os.Stdout, standIn: standIn}
	f.build = func(ctx context.Context) (Handler, error) {
		var env environment
		if err := envconfig.Process("SLUICE", &env); err != nil {
			return nil, config.Invalid("SLUICE_PIPELINE", "is not set; give paths, s3:// addresses or a config's text")
		}
		setup, err := wiring.Load(ctx, wiring.Sources{
			Pipeline: PipelineSources(env.Pipeline), Connection: env.Connection, Plugins: plugins,
		})
		if err != nil {
			return nil, err
		}
		handler, err := newHandler(ctx, setup)
		if err == nil {
			f.logStart(ctx, setup)
		}
		return handler, err
	}
	// Lambda allows ten seconds to start. What fails here is tried again, and reported, by each invocation.
	ctx, cancel := context.WithTimeout(context.Background(), 9*time.Second)
	_, _ = f.ready(ctx)
	cancel()
	lambda.Start(f)
}

// PipelineSources returns what a value of SLUICE_PIPELINE stands for: a config's text, or a list of locations.
func PipelineSources(variable string) []string {
	if wiring.IsText(variable) {
		return []string{variable}
	}
	return config.SplitList(variable)
}

// limitMemory makes the collector work harder near the function's memory size. It
// would otherwise let garbage grow to the size of what is in use.
func limitMemory() {
	if size := int64(lambdacontext.MemoryLimitInMB) << 20; size > 0 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(size / 4 * 3)
	}
}

type runner struct {
	log     *os.File
	build   func(context.Context) (Handler, error)
	standIn Handler // may be nil

	mu      sync.Mutex
	handler Handler
}

// logStart writes the log's first line, if the transforms have anything to say, such as their databases' dates.
func (f *runner) logStart(ctx context.Context, setup *wiring.Setup) {
	var report Report
	report.Pipeline, _ = setup.Config.Root().Lookup("name")
	_, _ = f.log.Write(report.appendList(ctx, nil, new(jx.Encoder), "INFO", "notes", setup.Notes))
}

func (f *runner) ready(ctx context.Context) (Handler, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.handler != nil {
		return f.handler, nil
	}
	// Files and secrets are read with timeouts of their own, which can outlast ctx.
	handler, err := await.Result(ctx, func() (Handler, error) { return f.build(ctx) })
	if err == nil {
		f.handler = handler
	} else if ctx.Err() != nil {
		err = errNotReady
	}
	return f.handler, err
}

// Invoke implements [lambda.Handler].
func (f *runner) Invoke(ctx context.Context, event []byte) (reply []byte, err error) {
	start := time.Now()
	if deadline, ok := ctx.Deadline(); ok {
		// An error says why; a timeout says nothing, and costs a cold start.
		margin := min(max(deadline.Sub(start)/10, 250*time.Millisecond), 2*time.Second, deadline.Sub(start)/2)
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-margin))
		defer cancel()
	}
	var report Report
	handler, err := f.ready(ctx)
	if err != nil && f.standIn != nil && !config.IsInvalid(err) {
		handler, report.Err, err = f.standIn, err, nil
	}
	if err == nil {
		reply, err = handler.Handle(ctx, event, &report)
	}
	if err != nil {
		report.Err = err
	}
	_, _ = f.log.Write(report.appendLine(ctx, nil, time.Since(start))) // there is nowhere to report a failed log
	return reply, err
}
