package field

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice/sluice/core/record"
)

func TestAFlatEditIsAWalk(t *testing.T) {
	texts := []string{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"}
	names, random, a, flat := record.NewNames(texts...), rand.New(rand.NewPCG(1, 2)), new(record.Arena), 0
	// A rule is a new name, or else what to do.
	visit := func(rule *string, f *record.Field) (keep bool, err error) {
		switch *rule {
		case "drop":
			return false, nil
		case "fail":
			return true, errors.New("failed")
		case "blank":
			f.Value = record.String("")
		default:
			f.Name = *rule
		}
		return true, nil
	}
	rules := append([]string{"drop", "drop", "drop", "blank", "blank", "blank", "fail", "x", "y", `"`}, texts[:3]...)
	for range 20_000 {
		a.Reset()
		var s Selection[string]
		for range 1 + random.IntN(maxFlat) {
			p, _ := Parse(texts[random.IntN(len(texts))], V1)
			s.Put(p, rules[random.IntN(len(rules))])
		}
		var fields []record.Field
		for i := range names {
			if n := random.IntN(30); n > 1 {
				fields = append(fields, record.Field{Name: names[i].String(), Value: record.Int64(int64(i))})
			} else if n == 1 {
				fields = append(fields, record.Field{Name: names[i].String()})
			}
		}
		v := names.Object(fields)
		lacks := func(p Path) bool { inner, _ := p.Get(v); return inner.IsNull() }
		if !slices.ContainsFunc(s.paths, lacks) {
			flat++
		}
		got, found, err := s.Edit(a, v, visit)
		want, wantFound, wantErr := s.walk(a, v, visit, false)
		if fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && (!got.Equal(want) || found != wantFound) {
			t.Fatalf("%v %q: got %s, %v; want %s, %v", s.paths, s.rules,
				record.AppendText(nil, got), err, record.AppendText(nil, want), wantErr)
		}
		for i := 0; i < len(names) && err == nil; i++ {
			if at := a.Index(got, &names[i]); at != got.Index(texts[i]) {
				t.Fatalf("the shape of %s has %s at %d", record.AppendText(nil, got), texts[i], at)
			}
		}
	}
	if flat < 10_000 {
		t.Errorf("only %d edits were flat", flat)
	}
}
