package redrive

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/sluice/sluice/adapters/kafka"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
)

// tried is a letter, and what the pipeline now makes of it.
type tried struct {
	pipeline.Letter
	results []record.Message
	// failure is why it is still bad, or "".
	failure string
}

// pass is one reading of a share's letters.
type pass struct {
	// limits are the offsets, by partition, before which it ends.
	limits map[int32]int64
	// whole is [pipeline.Job.Whole].
	whole string
	// visit gets each batch, and its letters in the order of its outcomes.
	visit func(*pipeline.Batch, []tried) error
}

// try runs the share's letters through the pipeline.
func (r *redrive) try(ctx context.Context, s *share, p pass) error {
	reader, err := r.cluster.NewReader(ctx, r.Topic, kafka.Range{From: s.done})
	if err != nil {
		return err
	}
	defer reader.Close()
	from := &pipeline.Messages{NewAdapter: func() func(*pipeline.Input) error { return r.opener.NewAdapter(ctx) }}
	from.Read = func(ctx context.Context, letters []record.Message) ([]record.Message, error) {
		letters, err := reader.Next(ctx, letters)
		return slices.DeleteFunc(letters, func(m record.Message) bool {
			return m.Offset >= p.limits[m.Partition] ||
				pipeline.Letter{Message: &m}.Text(pipeline.HeaderConnector) != s.Pipeline
		}), err
	}
	var all []tried
	to := func(_ context.Context, b *pipeline.Batch) error {
		all = all[:0]
		for i, o := range b.Outcomes {
			t := tried{Letter: pipeline.Letter{Message: from.Original(b, i)}, results: b.Messages[o.First:o.End]}
			if bad, ok := errors.AsType[*pipeline.RecordError](o.Err); ok {
				t.failure = bad.Cause()
			} else if t.failure = r.guard.objection(&t); t.failure != "" {
				t.results = nil
			}
			all = append(all, t)
		}
		return p.visit(b, all)
	}
	return r.pipeline.Run(ctx, pipeline.Job{From: from, To: to, Survives: pipeline.IsBadRecord, Whole: p.whole})
}

// rehearse finds which of the surveyed letters now pass.
func (r *redrive) rehearse(ctx context.Context, s *share) error {
	note := func(_ *pipeline.Batch, letters []tried) (err error) {
		for i := 0; i < len(letters) && err == nil && !r.Overwrite; i++ {
			err = r.guard.note(ctx, &letters[i])
		}
		s.count(letters)
		return err
	}
	if err := r.try(ctx, s, pass{limits: s.end, whole: "the dead letters", visit: note}); err != nil {
		return err
	}
	if sought, err := r.guard.search(ctx); !sought || err != nil {
		return err
	}
	s.forgetCounts()
	return r.try(ctx, s, pass{limits: s.end, visit: func(_ *pipeline.Batch, letters []tried) error {
		s.count(letters)
		return nil
	}})
}

func (s *share) count(letters []tried) {
	for _, letter := range letters {
		if cause := s.causeOf(letter.Letter); letter.failure == "" {
			cause.Passing++
			s.Passing++
			s.upTo[letter.Partition] = letter.Offset + 1
		} else if cause.Now == "" {
			cause.Now = letter.failure
		}
	}
}

func (s *share) forgetCounts() {
	s.upTo, s.Passing = map[int32]int64{}, 0
	for _, cause := range s.causes {
		cause.Passing = 0
	}
}

func (r *redrive) replay(ctx context.Context, s *share) error {
	limits := s.upTo
	if r.Discard {
		limits = s.end
	}
	s.forgetCounts() // the broker has the last word
	// What is sent and cannot be committed would be sent again by every run.
	unmoved := map[int32]int64{}
	for partition := range limits {
		unmoved[partition] = s.done[partition]
	}
	if err := r.commit(ctx, s, unmoved); err != nil {
		return err
	}
	producer := r.opener.setup.Cluster().NewProducer()
	defer producer.Close()
	return r.try(ctx, s, pass{limits: limits, visit: func(b *pipeline.Batch, letters []tried) error {
		// An interrupt between sending and committing would have the batch sent again.
		ctx := context.WithoutCancel(ctx)
		if err := deliver(ctx, producer, b, letters); err != nil {
			return err
		}
		s.count(letters)
		var failing []record.Message
		reached := map[int32]int64{}
		for _, letter := range letters {
			if letter.failure != "" && !r.Discard {
				failing = append(failing, putBack(*letter.Message, letter.failure))
			}
			reached[letter.Partition] = letter.Offset + 1
		}
		if err := producer.Send(ctx, failing); err != nil {
			return err
		}
		return r.commit(ctx, s, reached)
	}})
}

// deliver sends the results of the letters that pass. One whose result the broker refuses fails after all.
func deliver(ctx context.Context, producer *kafka.Producer, b *pipeline.Batch, letters []tried) error {
	b.Messages = nil // made anew, without the results that the guard holds back
	for i, letter := range letters {
		o := &b.Outcomes[i]
		o.First, o.End = len(b.Messages), len(b.Messages)+len(letter.results)
		b.Messages = append(b.Messages, letter.results...)
	}
	if err := producer.Deliver(ctx, b); err != nil {
		return err
	}
	for i, o := range b.Outcomes {
		if bad, ok := errors.AsType[*pipeline.RecordError](o.Err); ok {
			letters[i].failure = bad.Cause()
		}
	}
	return nil
}

// discardAll gives up the waiting letters, if they are those of one pipeline.
func (r *redrive) discardAll(ctx context.Context) (Report, error) {
	waiting := slices.DeleteFunc(slices.Collect(maps.Values(r.shares)), func(s *share) bool { return s.Letters == 0 })
	switch {
	case len(waiting) == 0:
		return Report{}, nil
	case len(waiting) > 1:
		return Report{}, config.Invalid(r.Topic, "has the letters of several pipelines; name one with -p FILE")
	case r.DryRun:
		return waiting[0].Report, nil
	}
	return waiting[0].Report, r.commit(ctx, waiting[0], waiting[0].end)
}

func (r *redrive) commit(ctx context.Context, s *share, next map[int32]int64) error {
	var offsets kadm.Offsets
	for partition, offset := range next {
		offsets.AddOffset(r.Topic, partition, offset, -1)
	}
	if offsets == nil {
		return nil
	}
	err := r.admin.CommitAllOffsets(ctx, s.group, offsets)
	return kafka.Access{Operation: "Read", Topic: r.Topic, Group: s.group}.Explain(err)
}

// putBack returns letter for the end of its partition, with its new cause.
func putBack(letter record.Message, cause string) record.Message {
	letter.Pinned, letter.Headers = true, slices.Clone(letter.Headers)
	for i, h := range letter.Headers {
		if h.Key == pipeline.HeaderMessage {
			letter.Headers[i].Value = []byte(cause)
		}
	}
	return letter
}
