// Package redrive groups dead letters by cause, and replays them through a mended pipeline.
//
// Its place is a consumer group's offsets, so it can only move forward. It
// therefore first sees which letters now pass, and then replays up to the last of
// those. A letter before that one which still fails is put back at the end of the
// topic; those after it stay where they are.
package redrive

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/sluice/sluice/adapters/kafka"
	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
)

// maxPipelines bounds how many pipelines may share a dead-letter topic.
const maxPipelines = 1000

// Options say what to do.
type Options struct {
	// Topic is the dead-letter topic, if it is not the pipeline's.
	Topic string
	// ListOnly groups the letters without trying them, and needs no pipeline.
	ListOnly bool
	// DryRun tries the letters, and changes nothing.
	DryRun bool
}

type redrive struct {
	cluster  *kafka.Cluster
	admin    *kadm.Client
	topic    string
	replayer *replayer // nil if the letters are only listed
	// shares are by the name of the pipeline that made the letters.
	shares map[string]*share
}

// share is the dead letters of one pipeline.
type share struct {
	Report
	group string
	// In each partition, the letters that are waiting lie from done to end, and
	// the last that now passes is before upTo.
	done, upTo, end map[int32]int64
}

// Run reports on the dead letters that have not been replayed, and replays those that now pass.
func Run(ctx context.Context, setup *wiring.Setup, options Options) ([]Report, error) {
	r := &redrive{cluster: setup.Cluster(), topic: options.Topic, shares: map[string]*share{}}
	var settings pipeline.Settings
	config.Bind(setup.Config.Root(), &settings)
	if r.topic == "" {
		r.topic = settings.DeadLetterTopic
	}
	if r.topic == "" {
		setup.Config.Root().Fail("errors.deadletterqueue.topic.name", errors.New("is not set; name the dead-letter topic as an argument"))
	}
	err := setup.Config.Err()
	if !options.ListOnly {
		r.replayer, err = newReplayer(ctx, setup, options.DryRun)
	}
	if err != nil {
		return nil, err
	}
	client, err := r.cluster.Consumer(ctx)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	r.admin = kadm.NewClient(client)

	if err := r.read(ctx, nil, r.survey); err != nil {
		return nil, err
	}
	if options.ListOnly || len(r.shares) == 0 {
		return r.reports(), nil
	}
	name, err := r.ownName(settings.Name)
	if err == nil {
		err = r.rehearse(ctx, name)
	}
	if err == nil && !options.DryRun {
		err = r.replay(ctx, name)
	}
	if err != nil {
		return nil, err
	}
	return []Report{r.shares[name].Report}, nil
}

func (r *redrive) names() []string { return slices.Sorted(maps.Keys(r.shares)) }

func (r *redrive) reports() (reports []Report) {
	for _, name := range r.names() {
		reports = append(reports, r.shares[name].Report)
	}
	return reports
}

// ownName picks the letters for the pipeline called name. Another pipeline's
// would get the wrong transforms, so a shared topic needs a name that matches.
func (r *redrive) ownName(name string) (string, error) {
	switch names := r.names(); {
	case r.shares[name] != nil:
		return name, nil
	case len(names) == 1:
		return names[0], nil
	default:
		return "", config.Invalid("name", fmt.Sprintf("%s has the dead letters of %q; set name to the one to replay", r.topic, names))
	}
}

// read hands each run of one partition's letters to visit.
func (r *redrive) read(ctx context.Context, from map[int32]int64, visit func(context.Context, []record.Message) error) error {
	reader, err := r.cluster.NewReader(ctx, r.topic, kafka.Range{From: from})
	if err != nil {
		return err
	}
	defer reader.Close()
	return reader.Each(ctx, func(letters []record.Message) error { return visit(ctx, letters) })
}

// survey counts the letters that are waiting, by pipeline and cause.
func (r *redrive) survey(ctx context.Context, letters []record.Message) error {
	for i := range letters {
		letter := &letters[i]
		s, err := r.shareOf(ctx, header(letter, pipeline.HeaderConnector))
		if err != nil {
			return err
		}
		if letter.Offset >= s.done[letter.Partition] {
			s.causeOf(letter).letters++
			s.end[letter.Partition] = letter.Offset + 1
		}
	}
	return nil
}

// rehearse finds which of the surveyed letters of one pipeline now pass.
func (r *redrive) rehearse(ctx context.Context, name string) error {
	s := r.shares[name]
	var results pipeline.Batch
	return r.read(ctx, s.done, func(ctx context.Context, letters []record.Message) error {
		for letter := range s.own(letters, s.end) {
			results.Reset()
			failure, err := r.replayer.try(ctx, letter, &results)
			switch cause := s.causeOf(letter); {
			case err != nil:
				return err
			case failure == "":
				cause.passing++
				s.upTo[letter.Partition] = letter.Offset + 1
			case cause.now == "":
				cause.now = failure
			}
		}
		return nil
	})
}

// own yields the letters that are the share's, and come before their partition's limit.
func (s *share) own(letters []record.Message, limits map[int32]int64) iter.Seq[*record.Message] {
	return func(yield func(*record.Message) bool) {
		for i := range letters {
			letter := &letters[i]
			if letter.Offset < limits[letter.Partition] && header(letter, pipeline.HeaderConnector) == s.Pipeline && !yield(letter) {
				return
			}
		}
	}
}

func (r *redrive) shareOf(ctx context.Context, name string) (*share, error) {
	if s := r.shares[name]; s != nil {
		return s, nil
	}
	if len(r.shares) == maxPipelines {
		return nil, fmt.Errorf("%s has the dead letters of more than %d pipelines", r.topic, maxPipelines)
	}
	name = strings.Clone(name)
	s := &share{Report: Report{Topic: r.topic, Pipeline: name}, group: "sluice-redrive-" + name}
	s.done, s.upTo, s.end = map[int32]int64{}, map[int32]int64{}, map[int32]int64{}
	committed, err := r.admin.FetchOffsets(ctx, s.group)
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, fmt.Errorf("reading the offsets of group %s: %w", s.group, r.cluster.Diagnose(err))
	}
	for partition, offset := range committed[r.topic] {
		s.done[partition] = offset.At
	}
	r.shares[name] = s
	return s, nil
}

func (r *redrive) replay(ctx context.Context, name string) error {
	s, producer := r.shares[name], r.cluster.NewProducer()
	defer producer.Close()
	var out pipeline.Batch
	return r.read(ctx, s.done, func(ctx context.Context, letters []record.Message) error {
		partition := letters[0].Partition
		if letters[0].Offset >= s.upTo[partition] {
			return nil
		}
		out.Reset()
		for letter := range s.own(letters, s.upTo) {
			if failure, err := r.replayer.try(ctx, letter, &out); err != nil {
				return err
			} else if failure != "" {
				out.Messages = append(out.Messages, putBack(*letter, failure))
			}
		}
		// An interrupt between sending and committing would have the batch sent again.
		ctx = context.WithoutCancel(ctx)
		if err := producer.Send(ctx, out.Messages); err != nil {
			return err
		}
		var offsets kadm.Offsets
		offsets.AddOffset(r.topic, partition, min(letters[len(letters)-1].Offset+1, s.upTo[partition]), -1)
		return r.cluster.Diagnose(r.admin.CommitAllOffsets(ctx, s.group, offsets))
	})
}
