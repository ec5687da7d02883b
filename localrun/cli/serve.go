package cli

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/sluice/sluice/adapters/socket"
	httptrigger "github.com/sluice/sluice/adapters/trigger/http"
)

// serveGrace is how long the requests under way have to finish after an interrupt.
const serveGrace = 30 * time.Second

type serveCommand struct {
	configFlags
	Listen         string `default:"127.0.0.1:8082" placeholder:"HOST:PORT" help:"Where to listen (${default}). Port 0 takes a free one."`
	AllowAnonymous bool   `help:"Listen beyond loopback without http.tokens or http.signature, for when something in front checks callers."`
}

func (*serveCommand) Help() string {
	return `It takes JSON, CSV, text, forms, signed webhooks, CloudEvents
and the Confluent REST Proxy's produce requests.

    sluice serve -p clicks.properties -c prod
    curl --json '{"page":"/"}' http://127.0.0.1:8082/topics/clicks

To try it without a cluster, use sluice dev.`
}

func (c *serveCommand) Run(ctx context.Context, a *app) error {
	address, err := net.ResolveTCPAddr("tcp", c.Listen)
	if err != nil {
		return misuse{fmt.Errorf("--listen takes HOST:PORT, such as 127.0.0.1:8082: %w", err)}
	}
	setup, err := c.loadStrictly(ctx, a)
	if err != nil {
		return err
	}
	handler, err := httptrigger.New(ctx, setup)
	if err != nil {
		return err
	}
	defer handler.Close()
	if !address.IP.IsLoopback() && !handler.ChecksCallers() && !c.AllowAnonymous {
		const problem = "anyone who can reach %s could write to Kafka; " +
			"set http.tokens or http.signature, or pass --allow-anonymous"
		return misuse{fmt.Errorf(problem, c.Listen)}
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	handler.Log = slog.New(slog.NewTextHandler(a.stderr, nil))
	paceCollector(handler.MaxMemory())
	server := httptrigger.NewServer(handler)
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	fmt.Fprintf(a.stderr, "Listening on http://%s for %s\n", listener.Addr(), strings.Join(handler.Topics(), ", "))
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(socket.Listener{TCPListener: listener}) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), serveGrace)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		return server.Close() // only streams last so long, and each report has been sent
	}
	return nil
}

// paceCollector makes the collector work harder when requests take their whole budget. It would
// otherwise let garbage grow to the size of what is in use. What the pipeline has loaded is allowed for.
func paceCollector(budget int64) {
	if os.Getenv("GOMEMLIMIT") == "" {
		var loaded runtime.MemStats
		runtime.ReadMemStats(&loaded)
		const inPipeline = 64 << 20 // for each core
		limit := 3*float64(loaded.HeapAlloc) + 2*float64(budget) + inPipeline*float64(runtime.GOMAXPROCS(0))
		debug.SetMemoryLimit(int64(min(limit, 1<<62)))
	}
}
