// Package loader puts the rows of S3 objects into Kafka, exactly once. Rows and
// the position reached commit together in transactions, with no other store.
package loader

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sluice/sluice/adapters/files"
	"github.com/sluice/sluice/adapters/files/allformats"
	"github.com/sluice/sluice/adapters/kafka"
	"github.com/sluice/sluice/adapters/s3"
	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
)

// The headers that say where a record is from. Rows count from 1.
const (
	HeaderBucket = "sluice.s3.bucket"
	HeaderKey    = "sluice.s3.key"
	HeaderRow    = "sluice.s3.row"
)

// ObjectHeaders returns the headers that all rows of an object have.
func ObjectHeaders(ref s3.Ref) []record.Header {
	return []record.Header{{Key: HeaderBucket, Value: []byte(ref.Bucket)}, {Key: HeaderKey, Value: []byte(ref.Key)}}
}

// Settings say how objects are loaded. [files.Settings] say how they are read.
type Settings struct {
	s3.Selection

	ExactlyOnce    string        `config:"exactly.once.source.support" default:"enabled" enum:"enabled,preparing,disabled" doc:"Whether rows are sent in transactions. With disabled they arrive at least once."`
	CommitInterval time.Duration `config:"transaction.boundary.interval.ms" default:"1000" min:"0" doc:"How often rows and the position reached are committed. It is held to half of transaction.timeout.ms."`
}

// Bind returns the settings in cfg, and records their problems there.
func Bind(cfg *config.Config) (s Settings) {
	config.Bind(cfg.Root(), &s)
	if strings.ContainsAny(s.Bucket, "/:*, \"") {
		cfg.Root().Fail("s3.bucket", errors.New("must be the name of one bucket; a prefix goes in s3.include"))
	}
	cfg.Root().Sub("s3").RefuseMisspelt("the S3 function")
	return s
}

// Loader loads objects. It is safe for concurrent use.
type Loader struct {
	Pipeline *pipeline.Pipeline

	settings Settings
	input    files.Settings
	cluster  *kafka.Cluster
	producer *kafka.Producer
	journal  *kafka.Journal
	s3       *s3.Client
}

// New returns a loader for setup's pipeline, or all the problems of its config.
func New(ctx context.Context, setup *wiring.Setup) (_ *Loader, err error) {
	root := setup.Config.Root()
	l := &Loader{settings: Bind(setup.Config), cluster: setup.Cluster(), s3: setup.S3}
	// A transaction must end well before the brokers would abort it.
	l.settings.CommitInterval = min(l.settings.CommitInterval, l.cluster.TransactionTimeout()/2)
	l.input = files.Bind(root, allformats.Add(setup.Plugins))
	l.producer, l.journal = l.cluster.NewProducer(), l.cluster.NewJournal(CheckpointTopic)
	if topic, _ := root.Lookup("topic"); topic == "" {
		root.Fail("topic", errors.New("is required: name the topic that the rows of files go to"))
	}
	if l.Pipeline, err = setup.Pipeline(ctx, pipeline.Ingest); err != nil {
		return nil, err
	}
	return l, nil
}

// Job is an upload to load.
type Job struct {
	s3.Ref
	// Sequencer and Time are from the upload's event, if there is one.
	Sequencer string
	Time      time.Time
	// Progress, if set, is called after each batch with the bytes of the object read so far.
	Progress func(bytes int64)
}

// Outcome is what became of a job that did not fail.
type Outcome uint8

const (
	// Loaded means that the last row is now committed.
	Loaded Outcome = iota
	// AlreadyLoaded means that it had been before, and nothing was sent.
	AlreadyLoaded
	// Paused means that time ran out. The same job goes on from the last commit.
	Paused
	// Replaced means that a later upload, which is a job of its own, has taken the bytes' place.
	Replaced
	// LeftOut means that the object is not the pipeline's, or is no data.
	LeftOut
)

// Result is what one call of [Loader.Load] committed, even if it then failed.
type Result struct {
	Outcome Outcome
	// Committed lists only the first rejected rows.
	Committed pipeline.Tally
	// Rows is how many of the object's rows are committed, by this call and earlier ones.
	Rows int64
	// Note is what a person should know, or "".
	Note string
}

// Load loads what is left of an upload. When pause ends, it commits what it has
// and stops; pause should end well before ctx. Errors name the object.
func (l *Loader) Load(ctx, pause context.Context, job Job) (Result, error) {
	if !l.settings.Takes(job.Bucket, job.Key) {
		return Result{Outcome: LeftOut}, nil
	}
	work := &load{Loader: l, job: job}
	err := work.run(ctx, pause)
	if errors.As(work.failure, new(*pipeline.RecordError)) {
		// The broker refused a row, which undid those before it too. This time the pipeline
		// knows that it will, and so stops where it does for any bad row.
		work = &load{Loader: l, job: job, Result: work.Result}
		err = work.run(ctx, pause)
	}
	switch {
	case errors.Is(err, s3.ErrReplaced):
		work.Outcome, err = Replaced, nil
		work.Note = fmt.Sprintf("%s was replaced when %d of its rows were loaded; "+
			"a bucket with versions would have kept the rest", job.Ref, work.Rows)
	case err != nil && work.Rows > 0:
		err = fmt.Errorf("%w (loaded up to row %d; a retry goes on from there)", err, work.Rows)
	}
	return work.Result, err
}
