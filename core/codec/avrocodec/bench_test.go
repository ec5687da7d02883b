package avrocodec_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/core/codec/jsoncodec"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/localrun/rig/testenv"
)

const hit = `{"id":1234567,"time":1767000000000,"ip_address":"203.0.113.77","method":"GET",` +
	`"path":"/products/4711?ref=mail","status":200,"bytes":48213,"seconds":0.127,"referrer":"https://example.com/",` +
	`"user_agent":"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",` +
	`"email":"***","session":{"token":"9f86d081884c7d65","visits":12},"tags":["web","eu"],"origin":"sluice",` +
	`"ip2location_country_code":"DE","ip2location_country_name":"Germany"}`

// workloads returns functions that each encode or decode one record.
func workloads(t testing.TB) map[string]func() {
	weblogs, err := os.ReadFile(testenv.Root() + "/testdata/bench/weblogs.avsc")
	if err != nil {
		t.Fatal(err)
	}
	var fields, cells []string
	for i := range 500 {
		kind, cell := []string{`"long"`, `["null","double"]`, `{"type":"int","logicalType":"date"}`, `"string"`}[i%4],
			[]string{"42", "1.25", "2020-09-24", "é"}[i%4]
		fields, cells = append(
			fields,
			fmt.Sprintf(`{"name":"c_%d","type":%s}`, i, kind),
		), append(
			cells,
			fmt.Sprintf(`"c %d":%q`, i, cell),
		)
	}
	slices.Reverse(cells)
	work := map[string]func(){}
	for name, c := range map[string][2]string{
		"web log": {string(weblogs), hit},
		"500 text cells, backwards": {`{"type":"record","name":"R","fields":[` + strings.Join(fields, ",") + `]}`, "{" +
			strings.Join(cells, ",") + "}"},
	} {
		h, ctx := newHarness(t, jsonToAvro, schemaFile(t, c[0])), t.Context()
		codec, meta, arena, message := h.pipeline.Value.Writer.New(), record.NewMeta(
			"out",
		), new(
			record.Arena,
		), []byte(
			h.run(c[1]),
		)
		v, err := new(jsoncodec.Parser).Parse(new(record.Arena), []byte(c[1]))
		h.must(err)
		work["encode "+name] = func() {
			if message, err = codec.Encode(ctx, message[:0], &meta, v); err != nil {
				t.Fatal(err)
			}
		}
		work["decode "+name] = func() {
			arena.Reset()
			if _, err := codec.Decode(ctx, arena, &meta, message); err != nil {
				t.Fatal(err)
			}
		}
	}
	return work
}

func TestNothingIsAllocated(t *testing.T) {
	for name, work := range workloads(t) {
		if allocations := testing.AllocsPerRun(100, work); allocations > 0 {
			t.Errorf("%s: %v allocations", name, allocations)
		}
	}
}

func BenchmarkCodec(b *testing.B) {
	for name, work := range workloads(b) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				work()
			}
		})
	}
}
