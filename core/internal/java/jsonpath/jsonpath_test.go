package jsonpath_test

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/core/codec/jsoncodec"
	"github.com/sluice/sluice/core/internal/java/jsonpath"
	"github.com/sluice/sluice/core/record"
)

const order = `{"id":9007199254740993,"huge":18446744073709551617,"status":"paid","qty":3,"code":"3",
	"price":12.5,"gift":false,"note":null,
	"a b":{"it's":"é😀"},"tags":["x","y"],"none":[],"limit":10,"left":{"p":1,"q":[2]},"right":{"q":[2.0],"p":1},
	"items":[{"sku":"A-1","n":4},{"sku":"B-2","n":20,"isbn":"0"}],"scores":[1,2,6]}`

var outcomes = map[jsonpath.Outcome][]string{
	jsonpath.Yes: {
		`$`, `$.status`, `status`, `$.gift`, `$['a b']["it's"]`, `$.items[-1].isbn`, `$..isbn`, `$.items[*].isbn`,
		`$.items[1:].isbn`,
		`$['absent','qty']`, `$[?(@.status == 'paid')]`, `$.[?(@.status=="paid")]`, `[?( @.qty>2&&@.price<=12.5 )]`,
		`$[?(@.qty == 3.0)]`, `$[?(@.qty == '3')]`, `$[?(@.code == 3)]`, `$[?(@.qty !== '3')]`, `$[?(@.gift == false)]`,
		`$[?(@.id > 9007199254740992.0)]`, `$[?(@.huge > 18446744073709551616)]`, `$[?(@.status > 'open')]`,
		`$[?(@.note == null)]`, `$[?(@.note)]`, `$[?(!@.absent)]`, `$[?(!(@.qty < 1))]`,
		`$[?(@.absent == 1 || @.qty == 3)]`,
		`$[?(@.status =~ /PA.*/i)]`, `$[?(@.qty =~ /\d/)]`, `$[?(@.tags =~ /y|\//)]`,
		`$[?(@.status IN ['new', 'paid'])]`,
		`$[?(@.note in [null])]`, `$[?(@.qty nin [])]`, `$[?('x' in @.tags)]`, `$[?(@.tags contains 'y')]`,
		`$[?(@.status contains 'ai')]`,
		`$[?(@.tags subsetof ['x','y','z'])]`, `$[?(@.tags anyof ['y','z'])]`, `$[?(@.tags noneof ['z'])]`,
		`$[?(@.tags all ['y'])]`,
		`$[?(@.tags size 2)]`, `$[?(@['a b']['it\'s'] size 3)]`, `$[?(@['a b'].* == ['\u00e9\ud83d\ude00'])]`,
		`$[?(@.none empty true)]`,
		`$[?(@.left == @.right)]`, `$.items[?(@.n > $.limit)].isbn`, `$.scores[?(@ > 5)]`, `$..[?(@.sku == 'B-2')]`,
		`$[?(@.items[?(@.n > 10)] empty false)]`, `$[?('A-1' in @.items[*].sku)]`, `$[?(@.items.length() == 2)]`,
		`$[?(@.scores.min() == 1 && @.scores.max() == 6 && @.scores.sum() == 9 && ` +
			`@.scores.avg() == 3 && @.scores.last() == 6)]`,
		`$[?(@.qty == 3 || @.qty == 4 && @.gift == true)]`,
	},
	jsonpath.No: {
		`$[?(@.status == 'open')]`, `$[?(@.status =~ /ai/)]`, `$[?(@.absent)]`, `$[?(@.note != null)]`,
		`$[?(@.qty === '3')]`,
		`$[?(@.code > 2)]`, `$[?(@.id == 9007199254740992)]`, `$[?(@.absent == 1 && @.qty == 4)]`,
		`$[?(@.absent && @.absent > 1)]`,
		`$.items[?(@.isbn == '1')]`, `$.none[?(@.a == 1)]`, `$.none[*]`, `$.items[5:]`, `$[?(@.items[*].absent)]`,
		`$[?(@.status noneof ['z'])]`, `$[?((@.qty == 3 || @.qty == 4) && @.gift == true)]`,
	},
	jsonpath.Missing: {
		`$.absent`, `$.note`, `$.note.inner`, `$.items[2]`, `$..absent`, `$[?(@.absent == 1)]`, `$[?(@.absent != 1)]`,
		`$[?(@.note > 1)]`,
		`$[?(!(@.absent == 1))]`, `$[?(@.absent == 1 || @.qty == 4)]`, `$.items[?(@.absent == 1)]`,
		`$.absent[?(@.a == 1)]`,
		`$[?(@.qty == @.absent)]`, `$[?(@.none.max() > 0)]`,
	},
}

func TestOutcomes(t *testing.T) {
	v, arena := parse(t, order), new(record.Arena)
	for want, paths := range outcomes {
		for _, text := range paths {
			var p jsonpath.Path
			if err := p.UnmarshalText([]byte(text)); err != nil {
				t.Errorf("%s: %v", text, err)
			} else if got, err := p.Test(arena, new(record.Budget), v); err != nil || got != want {
				t.Errorf("%s: got outcome %d, %v; want %d", text, got, err, want)
			}
		}
	}
}

func TestTypedNumbers(t *testing.T) {
	v := record.Object([]record.Field{
		{Name: "ratio", Value: record.Float32(0.1)},
		{Name: "total", Value: record.Decimal("40.20")},
		{Name: "day", Value: record.Int(record.KindDate, 18529)},
	})
	p, err := jsonpath.Compile(`$[?(@.ratio == 0.1 && @.total == 40.2 && @.total > 40 && @.day == 18529)]`)
	if err != nil {
		t.Fatal(err)
	}
	arena := new(record.Arena)
	allocations := testing.AllocsPerRun(10, func() {
		arena.Reset()
		if got, err := p.Test(arena, new(record.Budget), v); err != nil || got != jsonpath.Yes {
			t.Errorf("got outcome %d, %v", got, err)
		}
	})
	if allocations != 0 {
		t.Errorf("got %v allocations", allocations)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		`$.status == 'paid'`:              "goes in a filter",
		`$[?(@.status = 'paid')]`:         "expected one of ==",
		`$[?(@.status == paid)]`:          "a quoted string",
		`$[?(@.a == 1]`:                   "position 13: expected )",
		`$[?(@.a =~ /(/)]`:                "never closed",
		`$[?(@.a =~ 'x')]`:                "expected a regular expression",
		`$.a.`:                            "expected a name",
		`$.a[0:4:2]`:                      "expected ]",
		`$.a.stddev()`:                    "the functions are",
		`$..a.length()`:                   "a path to one value",
		"$[?" + strings.Repeat("(", 1000): "nests more than",
	} {
		if _, err := jsonpath.Compile(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", text, err, want)
		}
	}
}

// FuzzPath checks that no path causes a panic, and that the two ways to run a definite one agree.
func FuzzPath(f *testing.F) {
	for _, paths := range outcomes {
		for _, text := range paths {
			f.Add(text)
		}
	}
	v := parse(f, order)
	f.Fuzz(func(t *testing.T, text string) {
		p, err := jsonpath.Compile(text)
		if err != nil {
			return
		}
		outcome, _ := p.Test(new(record.Arena), new(record.Budget), v)
		if !p.Definite() {
			return
		}
		if found, _ := p.Get(v); found.IsNull() == (outcome == jsonpath.Yes) {
			t.Errorf("Get finds %s, but the outcome is %d", found.Kind(), outcome)
		}
	})
}

func parse(t testing.TB, text string) record.Value {
	t.Helper()
	v, err := new(jsoncodec.Parser).Parse(new(record.Arena), []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}
