package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform/standard"
)

// Run a pipeline over bytes.
func Example() {
	const config = `transforms=mask
		transforms.mask.type=org.apache.kafka.connect.transforms.MaskField$Value
		transforms.mask.fields=email`
	ctx := context.Background()
	p, err := wiring.Open(ctx, standard.Catalog(), config)
	if err != nil {
		log.Fatal(err)
	}
	defer p.Close()
	out, err := p.Process(ctx, pipeline.Value("users", []byte(`{"id":7,"email":"kim@example.com"}`)))
	fmt.Println(string(out[0].Value), err)
	// Output: {"id":7,"email":""} <nil>
}

// cut is a source of values, in pieces of the given size.
func cut(values []string, size int) *pipeline.Messages {
	offset := 0
	return &pipeline.Messages{Read: func(_ context.Context, dst []record.Message) ([]record.Message, error) {
		for ; len(dst) < size && offset < len(values); offset++ {
			dst = append(dst,
				record.Message{Meta: record.Meta{Topic: "in", Offset: int64(offset)}, Value: []byte(values[offset])})
		}
		if offset == len(values) {
			return dst, io.EOF
		}
		return dst, nil
	}}
}

func TestAnyRunGivesWhatOneRecordAtATimeDoes(t *testing.T) {
	strict, tolerant := newPipeline(t, withEach), newPipeline(t, withEach+deadLetters)
	rapid.Check(t, func(r *rapid.T) {
		p := rapid.SampledFrom([]*pipeline.Pipeline{strict, tolerant}).Draw(r, "pipeline")
		values := make([]string, rapid.IntRange(0, 200).Draw(r, "count"))
		for i := range values {
			values[i] = "[" + strings.Repeat(strconv.Itoa(i)+",", i%3) + "0]"
			if rapid.IntRange(0, 60).Draw(r, "odd") == 30 {
				values[i] = rapid.SampledFrom([]string{`[]`, `[1,"bad"]`, `["down"]`}).Draw(r, "value")
			}
		}
		var want, got []string
		var wantErr error
		for i := 0; i < len(values) && wantErr == nil; i++ {
			var out []record.Message
			in := record.Message{Meta: record.Meta{Topic: "in", Offset: int64(i)}, Value: []byte(values[i])}
			out, wantErr = p.Process(t.Context(), pipeline.Input{Message: in})
			for _, m := range out {
				want = append(want, fmt.Sprint(i, m.Topic, string(m.Value)))
			}
		}

		from := cut(values, rapid.IntRange(1, 30).Draw(r, "size"))
		job := pipeline.Job{From: from, Lanes: rapid.IntRange(0, 5).Draw(r, "lanes")}
		if job.Hold = rapid.IntRange(0, 1).Draw(r, "hold") << 20; job.Hold > 0 && wantErr != nil {
			want = nil
		}
		job.To = func(_ context.Context, b *pipeline.Batch) error {
			for i, m := range b.Messages {
				got = append(got, fmt.Sprint(from.Original(b, b.InputOf(i)).Offset, m.Topic, string(m.Value)))
			}
			return nil
		}
		if err := p.Run(t.Context(), job); fmt.Sprint(err) != fmt.Sprint(wantErr) || !slices.Equal(got, want) {
			r.Fatalf("got %q, %v\nwant %q, %v", got, err, want, wantErr)
		}
	})
}

func TestResultsBoundEveryBatch(t *testing.T) {
	const items, count = 1000, 200
	values := slices.Repeat([]string{"[" + strings.Repeat("1,", items-1) + "1]"}, count)
	p := newPipeline(t, withEach)
	for _, hold := range []int{0, pipeline.MaxBatchBytes} {
		var total int
		err := p.Run(t.Context(),
			pipeline.Job{From: cut(values, count), Hold: hold, To: func(_ context.Context, b *pipeline.Batch) error {
				if total += len(b.Messages); len(b.Messages) > items*count/2 {
					return fmt.Errorf("a batch has %d messages", len(b.Messages))
				}
				return nil
			}})
		if err != nil || total != items*count {
			t.Errorf("holding %d: got %d messages, %v", hold, total, err)
		}
	}
}

func TestAFailedDestinationStopsAWaitingSource(t *testing.T) {
	var reads atomic.Int32
	from := &pipeline.Messages{Read: func(ctx context.Context, dst []record.Message) ([]record.Message, error) {
		if reads.Add(1) > 1 {
			<-ctx.Done()
		}
		return append(dst, input("1").Message), ctx.Err()
	}}
	down := errors.New("down")
	job := pipeline.Job{From: from, Lanes: 3, To: func(context.Context, *pipeline.Batch) error { return down }}
	if err := newPipeline(t, "").Run(t.Context(), job); !errors.Is(err, down) {
		t.Error(err)
	}
}
