package record_test

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/core/record"
)

func TestValueIsFourWords(t *testing.T) {
	if size := unsafe.Sizeof(record.Value{}); size != 32 {
		t.Errorf("a Value takes %d bytes", size)
	}
}

func TestNumberKinds(t *testing.T) {
	for literal, want := range map[string]record.Kind{
		"0": record.KindInt64, "-9223372036854775808": record.KindInt64, "9223372036854775807": record.KindInt64,
		"9223372036854775808": record.KindDecimal, "1.0": record.KindFloat64, "1e3": record.KindFloat64,
	} {
		v := record.Number(literal)
		if v.Kind() != want {
			t.Errorf("%s is %s, want %s", literal, v.Kind(), want)
		}
		if want == record.KindInt64 && fmt.Sprint(v.Int()) != literal {
			t.Errorf("%s reads as %d", literal, v.Int())
		}
	}
}

func TestIntegersAgreeWithStrconv(t *testing.T) {
	literals := rapid.OneOf(
		rapid.StringMatching(`-?(0|[1-9][0-9]{0,24})(\.[0-9]{1,9})?([eE][-+]?[0-9])?`),
		rapid.StringMatching(`-?(92233720368547758|184467440737095516)[0-9]{2}`),
	)
	rapid.Check(t, func(t *rapid.T) {
		for _, literal := range rapid.SliceOfN(literals, 50, 50).Draw(t, "literals") {
			want := record.Decimal(literal)
			if n, err := strconv.ParseInt(literal, 10, 64); err == nil {
				want = record.Int64(n)
			} else if strings.ContainsAny(literal, ".eE") {
				f, _ := strconv.ParseFloat(literal, 64)
				want = record.Float64(f)
			}
			if got := record.Number(literal); !got.Equal(want) {
				t.Fatalf("%s reads as the %s %s", literal, got.Kind(), record.AppendText(nil, got))
			}
		}
	})
}

func TestFloatsPrintAsInJava(t *testing.T) {
	for f, want := range map[float64]string{
		0: "0.0", 32: "32.0", 0.001: "0.001", 0.0001: "1.0E-4", 9999999: "9999999.0", 1e7: "1.0E7",
		-1.25e100: "-1.25E100", math.Inf(-1): "-Infinity",
	} {
		if got := string(record.AppendText(nil, record.Float64(f))); got != want {
			t.Errorf("%v prints as %s, want %s", f, got, want)
		}
	}
	if got := string(record.AppendText(nil, record.Float32(-122.078514))); got != "-122.078514" {
		t.Errorf("a float32 prints as %s", got)
	}
}

func TestObjectsPrintAsInConnect(t *testing.T) {
	v := record.Object([]record.Field{
		{Name: "gone"}, {Name: "id", Value: record.Int64(7)},
		{Name: "tags", Value: record.Array([]record.Value{record.String("a"), record.Bool(true)})},
	})
	if got := string(record.AppendText(nil, v)); got != "{gone=null, id=7, tags=[a, true]}" {
		t.Errorf("a map prints as %s", got)
	}
	v = v.WithSchema(&record.Schema{Kind: record.KindObject})
	if got := string(record.AppendText(nil, v)); got != "Struct{id=7,tags=[a, true]}" {
		t.Errorf("a struct prints as %s", got)
	}
}

func TestDecimalsAgreeWithBigRat(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, _ := new(big.Int).SetString(rapid.StringMatching(`-?[0-9]{1,40}`).Draw(t, "unscaled"), 10)
		scale := rapid.IntRange(0, 45).Draw(t, "scale")
		text := new(big.Rat).SetFrac(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)),
			nil)).FloatString(scale)
		unscaled, _, err := record.AppendUnscaled(nil, text, scale)
		if err != nil {
			t.Fatal(err)
		}
		if len(unscaled) > 1 && int8(unscaled[0]) == int8(unscaled[1])>>7 {
			t.Fatalf("%x is not the shortest form", unscaled)
		}
		if back, err := record.AppendDecimal(nil, unscaled, scale); string(back) != text {
			t.Fatalf("%s came back as %s, %v", text, back, err)
		}
	})
}

func TestDecimalsAreNeverRounded(t *testing.T) {
	for _, text := range []string{"1.234", "1e-3", "", ".", "1,5", "1e", "--1", "1e999999"} {
		if _, _, err := record.AppendUnscaled(nil, text, 2); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
	if got, precision, _ := record.AppendUnscaled(nil, "4.020e1", 2); string(got) != "\x0f\xb4" || precision != 4 {
		t.Errorf("40.20 is %x with precision %d", got, precision)
	}
}

func TestRepeatedFindsTheFirstRepeat(t *testing.T) {
	var a record.Arena
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(rapid.StringMatching(`[a-z]{0,3}`), 0, 80).Draw(t, "names")
		fields, want := make([]record.Field, len(names)), -1
		for i, name := range names {
			if fields[i].Name = name; want < 0 && slices.Contains(names[:i], name) {
				want = i
			}
		}
		if got := a.Repeated(fields); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}

func TestArenaKeepsWhatItHandedOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var a record.Arena
		var got, want []string
		for i, size := range rapid.SliceOf(rapid.IntRange(0, 300)).Draw(t, "sizes") {
			text := strings.Repeat(string(rune('a'+i%26)), size)
			if want = append(want, text); size%2 == 0 {
				got = append(got, a.KeepText(append(a.Buffer(), text...)))
			} else {
				got = append(got, record.TextOf(a.CloneBytes([]byte(text))))
			}
		}
		if !slices.Equal(got, want) {
			t.Fatal("pieces overlap")
		}
	})
}

func TestResolverFollowsEdits(t *testing.T) {
	id := record.Field{Name: "id", Value: record.Int64(1).WithSchema(record.Required(record.KindInt64))}
	base := &record.Schema{
		Kind: record.KindObject, Name: "Order", Fields: []record.SchemaField{{Name: "id", Schema: id.Value.Schema()}},
	}
	order := record.Object([]record.Field{id}).WithSchema(base)
	var r record.Resolver
	if s, _ := r.Resolve(order); s != base {
		t.Error("an unchanged struct got a new schema")
	}
	edited := order.WithFields([]record.Field{id, {Name: "note", Value: record.String("x")}})
	s, err := r.Resolve(edited)
	if err != nil || s.Name != "Order" || len(s.Fields) != 2 ||
		s.Fields[1].Schema != record.Optional(record.KindString) {
		t.Fatalf("got %+v, %v", s, err)
	}
	if allocs := testing.AllocsPerRun(10, func() {
		if again, _ := r.Resolve(edited); again != s {
			t.Error("one shape got two schemas")
		}
	}); allocs > 0 {
		t.Errorf("%v allocations", allocs)
	}
}

func TestFieldErrorsBuildAPath(t *testing.T) {
	err := record.InField("order", record.InField("items",
		record.InItem(2, record.InField("sku", errors.New("is null")))))
	if want := `field "order.items[2].sku": is null`; err.Error() != want {
		t.Errorf("got %v", err)
	}
	if record.IsOutage(err) || !record.IsOutage(record.InField("a", record.Outage(err))) {
		t.Error("outages and bad records are confused")
	}
}

// A decimal that is taken keeps its value, as math/big reads both texts.
func FuzzDecimal(f *testing.F) {
	f.Add("-12.50e1", int8(2))
	f.Add("123456789012345678901234567890", int8(-1))
	f.Fuzz(func(t *testing.T, text string, scale int8) {
		unscaled, _, err := record.AppendUnscaled(nil, text, int(scale))
		if err != nil {
			return
		}
		printed, err := record.AppendDecimal(nil, unscaled, int(scale))
		got, ok := new(big.Rat).SetString(string(printed))
		if err != nil || !ok {
			t.Fatalf("%s came back as %s: %v", text, printed, err)
		}
		if want, ok := new(big.Rat).SetString(text); ok && got.Cmp(want) != 0 {
			t.Errorf("%s came back as %s", text, printed)
		}
	})
}

func TestArenaMayBeUsedWhileABufferIsOpen(t *testing.T) {
	record.Poison(t)
	rapid.Check(t, func(t *rapid.T) {
		var a record.Arena
		var open [][]byte
		var got, want []string
		for i, size := range rapid.SliceOf(rapid.IntRange(1, 100)).Draw(t, "sizes") {
			text := strings.Repeat(string(rune('a'+i%26)), size)
			switch action := rapid.IntRange(0, 3).Draw(t, "action"); {
			case action == 0:
				got, want = append(got, record.TextOf(a.CloneBytes([]byte(text)))), append(want, text)
			case action == 1:
				_ = a.Scoped(func() error { a.Keep(append(a.Buffer(), a.CloneBytes([]byte(text))...)); return nil })
			case action == 2 || len(open) == 0:
				open = append(open, append(a.Buffer(), text...))
			default:
				at := size % len(open)
				b := open[at]
				got, want = append(got, a.KeepText(b)), append(want, strings.Repeat(string(b[:1]), len(b)))
				open = slices.Delete(open, at, at+1)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestPoisonReachesEveryArena(t *testing.T) {
	record.Poison(t)
	var a record.Arena
	before, inScope := a.CloneBytes([]byte("a")), []byte(nil)
	_ = a.Scoped(func() error { inScope = a.CloneBytes([]byte("b")); return nil })
	if string(before)+string(inScope) != "a#" {
		t.Errorf("after a scope: %s, %s", before, inScope)
	}
	if a.Reset(); string(before) != "#" {
		t.Errorf("after Reset: %s", before)
	}
}

func TestMisuseIsLoud(t *testing.T) {
	if reflect.TypeFor[record.Value]().Comparable() {
		t.Error("== compiles, and would compare pointers")
	}
	for name, misuse := range map[string]func(){
		"Int of a float":      func() { record.Float64(1).Int() },
		"Float of an integer": func() { record.Number("1").Float() },
		"Bool of text":        func() { record.String("true").Bool() },
		"Int of kind float":   func() { record.Int(record.KindFloat64, 1) },
		"Keep with no Buffer": func() { new(record.Arena).Keep([]byte("a")) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if !strings.HasPrefix(fmt.Sprint(recover()), "record: ") {
					t.Error("no panic")
				}
			}()
			misuse()
		})
	}
}

func TestEqualLooksAtContent(t *testing.T) {
	list := func(n record.Value) record.Value {
		return record.Array([]record.Value{n, record.String(strings.Clone("a"))})
	}
	if one := list(record.Number("1.50")); !one.Equal(list(record.Float64(1.5))) || one.Equal(list(record.Int64(1))) {
		t.Error("Equal is wrong")
	}
}

func FuzzStringBefore(f *testing.F) {
	f.Add("eight or more,b", byte(','))
	f.Add("a \"quote\" in it;b", byte(';'))
	f.Add("za\xc5\xbc\xc3 cut short\tb", byte('\t'))
	f.Fuzz(func(t *testing.T, s string, end byte) {
		want, _, _ := strings.Cut(s, string([]byte{end}))
		got := record.StringBefore(s, end)
		if got.Text() != want || got.IsPlain() && !record.Constant(want).IsPlain() {
			t.Errorf("got %q, plain: %t", got.Text(), got.IsPlain())
		}
	})
}
