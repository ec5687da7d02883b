// Package dev stands in for a deployment, on loopback: the services, the three functions, and the
// triggers that Lambda would provide. The commands init, demo, dev and invoke are built on it.
package dev

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"golang.org/x/sync/errgroup"

	httptrigger "github.com/sluice/sluice/adapters/trigger/http"
	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/core/await"
	"github.com/sluice/sluice/core/plugin"
	"github.com/sluice/sluice/localrun/embedded"
	"github.com/sluice/sluice/localrun/internal/deploy"
)

// tick is how often topics and files are looked at.
const tick = 100 * time.Millisecond

// Options say what to run.
type Options struct {
	// Pipeline has the sources of one pipeline. Without it, the working directory is a project.
	Pipeline []string
	Plugins  plugin.Set
	Layer    *deploy.Layer
	// Folder acts as the bucket. It is made if it is missing.
	Folder string
	// AnyPorts leaves the usual ports to others.
	AnyPorts bool
	// Records gets a line for each record, and Log everything else.
	Records, Log io.Writer
}

type session struct {
	Options
	log      *log.Logger
	services *Services
	reader   *wiring.Setup
	sources  sourceFiles
	uploads  queue[embedded.Upload]
	// functions are replaced when a pipeline is saved.
	functions atomic.Pointer[[]*Functions]
}

// Run runs until ctx ends.
func Run(ctx context.Context, options Options) (err error) {
	s := &session{Options: options, log: log.New(options.Log, "", log.Ltime)}
	s.services, err = StartServices(ServiceOptions{
		Broker: []kfake.Opt{kfake.Ports(s.port(9092))}, RegistryPort: s.port(8081),
		S3: embedded.S3Options{Port: s.port(4566), Notify: s.uploads.add},
	})
	if err != nil {
		return err
	}
	defer s.services.Close()
	if s.reader, err = s.services.Load(ctx, wiring.Sources{}); err != nil {
		return err
	}
	// Some editors empty a file before they write it.
	s.sources.watcher = watcher{quiet: 3 * tick, files: map[string]watched{}}
	for _, file := range s.configFiles() {
		s.sources.add(file)
	}
	if err := s.deploy(ctx); err != nil {
		return err
	}
	if err := os.MkdirAll(s.Folder, 0o777); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", loopback(s.port(8082)))
	if err != nil {
		return err
	}
	server := httptrigger.NewServer(http.HandlerFunc(s.serveHTTP))
	defer server.Close()
	go server.Serve(listener) //nolint:errcheck // it returns only when closed

	dir, err := os.MkdirTemp("", "sluice-dev-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	connection := filepath.Join(dir, "dev.properties")
	if err := os.WriteFile(connection, []byte(s.services.Connection()), 0o600); err != nil {
		return err
	}
	s.welcome("http://"+listener.Addr().String(), connection)

	group, running := errgroup.WithContext(ctx)
	loops := []func(context.Context) error{s.showRecords, s.triggerKafka, s.triggerS3, s.uploadFolder, s.reloadOnSave}
	for _, loop := range loops {
		group.Go(func() error { return loop(running) })
	}
	if err = group.Wait(); errors.Is(ctx.Err(), context.Canceled) {
		return nil
	}
	return err
}

// port returns a service's usual port if it is free, and else zero, which takes any.
func (s *session) port(usual int) int {
	if s.AnyPorts {
		return 0
	}
	listener, err := net.Listen("tcp", loopback(usual))
	if err != nil {
		return 0
	}
	defer listener.Close()
	return usual
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

// repeat calls step each tick, until it fails or ctx ends.
func repeat(ctx context.Context, step func() error) error {
	for {
		if err := step(); err != nil {
			return err
		}
		if !await.Time(ctx, tick) {
			return ctx.Err()
		}
	}
}

// buckets lists the buckets that the folder stands for.
func (s *session) buckets() (buckets []string) {
	for _, f := range s.deployed() {
		if f.S3 != nil && !slices.Contains(buckets, f.Bucket) {
			buckets = append(buckets, f.Bucket)
		}
	}
	if buckets == nil {
		return []string{Bucket}
	}
	return buckets
}
