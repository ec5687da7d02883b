package standard_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/codec/jsoncodec"
	"github.com/sluice/sluice/core/codec/plain"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
	"github.com/sluice/sluice/core/transform/standard"
)

// bare returns a copy of v that is in no arena and has no shapes, so that no short cut applies to it.
func bare(v record.Value) record.Value {
	switch v.Kind() {
	case record.KindObject:
		var fields []record.Field
		for _, f := range v.Fields() {
			fields = append(fields, record.Field{Name: strings.Clone(f.Name), Value: bare(f.Value)})
		}
		return v.WithFields(fields)
	case record.KindArray:
		var items []record.Value
		for _, item := range v.Items() {
			items = append(items, bare(item))
		}
		return record.Array(items).WithSchema(v.Schema())
	}
	return v
}

// twice is a plug-in that passes a record on two times, and fails it if its value changes meanwhile.
type twice struct{}

func (*twice) Apply(a *record.Arena, r *record.Record, next transform.Next) error {
	kept, was := *r, bare(r.Value)
	for range 2 {
		*r = kept
		if err := a.Scoped(func() error { return next(r) }); err != nil {
			return err
		}
		if !kept.Value.Equal(was) {
			panic("a value changed under a plug-in")
		}
	}
	return nil
}

// share is a plug-in that leaves the key and the value with the same fields.
type share struct{}

func (*share) Edit(_ *record.Arena, r *record.Record, v record.Value) (record.Value, error) {
	r.Key = v
	return v, nil
}

// dice makes chains and records out of a few names, so that they meet often.
type dice struct{ *rand.Rand }

var fewNames = []string{"a", "b", "c", "email", "list", "user", "Email", "é", "a_rather_long_name", `q"`}

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d dice) name() string { return fewNames[min(d.IntN(len(fewNames)), d.IntN(len(fewNames)))] }

func (d dice) path() string { return d.pick("", "", "", "", "", "", "user.", "**.") + d.name() }

func (d dice) step() string {
	name := d.name()
	step := d.pick(
		"MaskField | fields="+d.path(), "MaskField | on.missing=ignore | fields="+d.path()+","+d.path(),
		"Hash | key=k | fields="+d.path(), "Cast | spec="+d.path()+":string", "Cast | spec=a:string,b:int64",
		"ReplaceField | exclude="+d.path(), "ReplaceField | renames="+name+":"+d.pick(d.name(), "new"),
		"ReplaceField | exclude="+name+" | renames=a:b,b:a", "ReplaceField | include=a,b,email,"+name,
		"InsertField | static.value=x | static.field="+d.pick(name, "added", "user.added"),
		"TimestampConverter | target.type=string | format=yyyy | field="+d.pick("b", name),
		"type=org.apache.kafka.connect.transforms.MaskField$Key | on.missing=ignore | fields="+name,
		"HoistField | field=user", "ExtractField | field=user", "ValueToKey | fields=user", "Flatten",
		"Explode | field=list", "type=test.Twice", "type=test.Share$Value",
		"Compute | fields=copy | fields.copy=value."+d.pick("user", "list", "a"),
		"Compute | fields=user | fields.user=[value.user, value.user]",
	)
	if d.IntN(8) == 0 {
		step += " | predicate=p | negate=true"
	}
	return step
}

func (d dice) object(depth int) string {
	names, space := slices.Clone(fewNames[:6]), ""
	if d.IntN(60) == 0 { // seldom, as a parser that expects spaces keeps no text
		space = " "
	}
	switch d.IntN(8) {
	case 0:
		d.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	case 1:
		names[d.IntN(len(names))] = d.name()
	case 2:
		names = append(names[:d.IntN(len(names))], fewNames[6+d.IntN(4)])
	}
	members := make([]string, len(names))
	for i, name := range names {
		value := d.pick("1", "20", "300", "4000", "50000", `"6"`, `"7"`, "null", `"\"8\/"`)
		switch {
		case name == "user" && depth > 0:
			value = d.object(depth - 1)
		case name == "list" && depth > 0:
			value = "[" + d.object(0) + "," + d.object(0) + "]"
		}
		members[i] = fmt.Sprintf("%q:%s%s", name, space, value)
	}
	return "{" + strings.Join(members, ","+space) + "}"
}

// Leads, shapes, drafts and kept text only save time: a pipeline gives the same without them.
func TestShortCutsChangeNothing(t *testing.T) {
	record.Poison(t)
	options := pipeline.Options{
		Transforms: append(standard.Transforms(), transform.Define[twice](transform.About{Class: "test.Twice"}),
			transform.DefineEditor[share](transform.About{Class: "test.Share"})),
		Converters: codec.Catalog{plain.StringConverter, jsoncodec.Converter},
	}
	const common = "predicates=p\n" +
		"predicates.p.type=org.apache.kafka.connect.transforms.predicates.RecordIsTombstone\n" +
		"key.converter=org.apache.kafka.connect.json.JsonConverter\nkey.converter.schemas.enable=false\n"
	chains, passed := uint64(500), uint64(0)
	if testing.Short() {
		chains = 50
	}
	for seed := range chains {
		d := dice{rand.New(rand.NewPCG(seed, 0))}
		chain := make([]string, 1+d.IntN(6))
		for i := range chain {
			chain[i] = d.step()
		}
		properties, _ := config.Parse([]byte(common + steps(chain...)))
		quick, err := pipeline.New(config.FromMap(properties), options)
		if err != nil {
			continue // such as a name that is renamed twice
		}
		slow, _ := pipeline.New(config.FromMap(properties), options)
		slow.Watch(func() pipeline.Hook {
			return pipeline.Hook{See: func(_ *pipeline.Input, _ int, _ *record.Arena, r *record.Record) error {
				r.Key, r.Value = bare(r.Key), bare(r.Value)
				return nil
			}}
		})
		watched, _ := pipeline.New(config.FromMap(properties), options)
		watched.Watch(keeper)
		if seed%2 == 0 {
			quick.Watch(glancer)
		}
		for range 25 {
			in := inputOf(d.object(1))
			if d.IntN(8) == 0 {
				in.Origin = &pipeline.Origin{Rule: pipeline.Rule{KeyField: d.pick("a", "email")}}
			}
			got, gotWatched := outcome(t, quick, in), outcome(t, watched, in)
			in.ValueDecoder = new(jsoncodec.Schemaless) // which expects nothing
			if want := outcome(t, slow, in); got != want || gotWatched != want {
				t.Fatalf("seed %d: %q on %s\n got %s\n and %s\nwant %s", seed, chain, in.Value, got, gotWatched, want)
			}
			if strings.HasSuffix(got, "<nil>") {
				passed++
			}
		}
	}
	if passed < 5*chains {
		t.Errorf("only %d records passed their chains", passed)
	}
}

func glancer() pipeline.Hook {
	see := func(*pipeline.Input, int, *record.Arena, *record.Record) error { return nil }
	return pipeline.Hook{See: see, Glances: true}
}

// keeper is a hook that holds what it saw before a step against what that is after it.
func keeper() pipeline.Hook {
	var seen, was record.Value
	last := 0
	return pipeline.Hook{See: func(_ *pipeline.Input, done int, _ *record.Arena, r *record.Record) error {
		if done == last+1 && !seen.Equal(was) {
			panic("a value changed under a hook")
		}
		seen, was, last = r.Value, bare(r.Value), done
		return nil
	}}
}

func outcome(t *testing.T, p *pipeline.Pipeline, in pipeline.Input) (text string) {
	messages, err := p.Process(t.Context(), in)
	for _, m := range messages {
		text += fmt.Sprintf("%s=%s ", m.Key, m.Value)
	}
	return text + fmt.Sprint(err)
}
