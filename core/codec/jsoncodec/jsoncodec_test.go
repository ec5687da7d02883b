package jsoncodec_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/codec/jsoncodec"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/record"
)

const weblog = `{"id":1000000000001,"time":"2026-03-04 10:20:30","ip_address":"81.2.69.142","method":"GET",` +
	`"path":"/café/items/123456","status":"200","bytes":123456,"seconds":0.123,"cached":false,"referrer":null,` +
	`"agent":"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0","email":"user1234@example.com",` +
	`"session":{"token":"0123456789abcdef","visits":42},"tags":["eu","beta"]}`

func newCodec(settings map[string]string) codec.Codec {
	return jsoncodec.Converter.New(codec.Setup{Section: config.FromMap(settings).Root()})()
}

func roundTrip(t testing.TB, c codec.Codec, a *record.Arena, dst, data []byte) ([]byte, error) {
	a.Reset()
	v, err := c.Decode(t.Context(), a, nil, data)
	if err != nil {
		return nil, err
	}
	return c.Encode(t.Context(), dst, nil, v)
}

func TestPlainJSON(t *testing.T) {
	deep := strings.Repeat("[", record.MaxDepth) + strings.Repeat("]", record.MaxDepth)
	for in, want := range map[string]string{
		weblog: weblog,
		deep:   deep,
		` {"z": 123456789012345678901234567890, "a": 0.10000000000000000000001, "m": -0 } `: `{"z":123456789012345678901234567890,"a":0.10000000000000000000001,"m":-0}`,
		`{"ssn":"1","b":2,"s\u0073n":"3"}`:                                                  `{"ssn":"3","b":2}`,
		`"\ud83d\ude00\n\/"`:                                                                `"😀\n/"`,
		"[" + deep + "]":                                                                    "nested more than 500",
		`{"secret":hunter2}`: "not valid JSON at byte " +
			"11 of 18",
		`{"a":1} x`:                "not valid JSON at byte 9",
		`{"a":1}{"a":2}`:           "not valid JSON at byte 8",
		"\"\xff\"":                 "not UTF-8",
		"\x00\x00\x00\x00\x01\x02": "use AvroConverter",
	} {
		got, err := roundTrip(t, new(jsoncodec.Schemaless), new(record.Arena), nil, []byte(in))
		if err == nil && string(got) != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s gave %.60s, %v; want %.60s", in, got, err, want)
		}
	}
}

func TestStringsAgreeWithEncodingJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := []byte(rapid.StringMatching(`[a-z]{1,20}`).Draw(t, "text"))
		for i := range 256 * len(text) {
			odd := bytes.Clone(text)
			odd[i/256] = byte(i)
			var back string
			out, err := jsoncodec.Append(nil, record.String(string(odd)))
			if (err == nil) != utf8.Valid(odd) ||
				err == nil && (json.Unmarshal(out, &back) != nil || back != string(odd)) {
				t.Fatalf("%q gave %q, %v", odd, out, err)
			}
		}
	})
}

// document makes JSON with a few names, mostly in one order and one layout.
func document(random *rand.Rand, depth int) string {
	pick := func(choices ...string) string {
		return choices[min(random.IntN(len(choices)), random.IntN(len(choices)))]
	}
	space := func() string { return pick("", "", "", "", "", " ", "\n\t") }
	var parts []string
	switch kind := random.IntN(6); {
	case depth == 0 || kind == 0:
		return pick("1", `"a"`, "null", "true", "false", `"\"a\":"`, "-0.5e1", `"é"`, `"\/\n"`, `"\\u"`, `"\u00e9"`)
	case kind == 1:
		for range random.IntN(3) {
			parts = append(parts, document(random, depth-1))
		}
		return "[" + strings.Join(parts, ",") + space() + "]"
	}
	for _, usual := range []string{"a", "", "a_name_that_outgrows_the_head", "b"}[:random.IntN(5)] {
		odd := pick("a", `\u0061`, "b", fmt.Sprint(random.Int()), fmt.Sprint(random.Int()), strings.Repeat("long", 40))
		name := pick(usual, usual, odd, odd)
		parts = append(parts, space()+`"`+name+`"`+space()+":"+space()+document(random, depth-1)+space())
	}
	return "{" + strings.Join(parts, ",") + space() + "}"
}

// The documents have more names than a parser remembers, and some of them a byte changed.
func TestWhatAParserRemembersChangesNothing(t *testing.T) {
	random, veteran, a := rand.New(rand.NewPCG(1, 2)), new(jsoncodec.Schemaless), new(record.Arena)
	for range 10_000 {
		data := []byte(document(random, 3))
		if random.IntN(4) == 0 {
			data[random.IntN(len(data))] = `{}[],:" \a1`[random.IntN(11)]
		}
		got, err := roundTrip(t, veteran, a, nil, data)
		want, wantErr := roundTrip(t, new(jsoncodec.Schemaless), a, nil, data)
		if !bytes.Equal(got, want) || fmt.Sprint(err) != fmt.Sprint(wantErr) {
			t.Fatalf("%s gave %s, %v; want %s, %v", data, got, err, want, wantErr)
		}
		if valid := json.Valid(data) && utf8.Valid(data); valid != (err == nil) ||
			valid && got != nil && !reflect.DeepEqual(generic(data), generic(got)) {
			t.Fatalf("%s gave %s, %v", data, got, err)
		}
	}
}

// Each parser meets a few documents, since one that has seen spaces in its leads keeps no more text.
func TestKeptTextIsWhatWouldBeWritten(t *testing.T) {
	random, a, kept := rand.New(rand.NewPCG(3, 4)), new(record.Arena), 0
	for range 2000 {
		keeping := jsoncodec.Parser{KeepsText: true}
		for range 8 {
			a.Reset()
			text := document(random, 3)
			if random.IntN(4) > 0 {
				text = strings.Join(strings.Fields(text), "")
			}
			v, err := keeping.Parse(a, []byte(text))
			plain, _ := new(jsoncodec.Parser).Parse(a, []byte(text))
			got, _ := jsoncodec.Append(nil, v)
			if want, _ := jsoncodec.Append(nil, plain); err != nil || !bytes.Equal(got, want) || !v.Equal(plain) {
				t.Fatalf("%s gave %s, %v; want %s", text, got, err, want)
			}
			if v.Kind() == record.KindObject && v.Verbatim() != "" {
				kept++
			}
		}
	}
	if kept < 500 {
		t.Errorf("only %d objects kept their text", kept)
	}
}

// generic returns data in the reference decoder's own representation.
func generic(data []byte) (v any) {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	_ = d.Decode(&v)
	return v
}

func TestARepeatedNameIsFoundAmongFamiliarLeads(t *testing.T) {
	c, a := new(jsoncodec.Schemaless), new(record.Arena)
	for range 3 {
		for _, pair := range [][2]string{
			{`{"a":{"b":1,"a":2}}`, `{"a":{"b":1,"a":2}}`},
			{`{"a":{"b":1},"a":2}`, `{"a":2}`},
			{`{"a":1,"b":2,"c":3}`, `{"a":1,"b":2,"c":3}`},
			{`{"c":1}`, `{"c":1}`},
			{`{"c":1,"b":2,"c":3}`, `{"c":3,"b":2}`},
			{`{"c":1,"b":2,"c":3}`, `{"c":3,"b":2}`},
		} {
			if got, err := roundTrip(t, c, a, nil, []byte(pair[0])); string(got) != pair[1] {
				t.Errorf("%s gave %s, %v", pair[0], got, err)
			}
		}
	}
}

func TestEnvelopes(t *testing.T) {
	const (
		int8s    = `{"schema":{"type":"array","items":{"type":"int8","optional":false},"optional":false},"payload":`
		decimals = `{"schema":{"type":"bytes","optional":false,"name":"org.apache.kafka.connect.data.Decimal",` +
			`"parameters":{"scale":"2"}},"payload":`
	)
	record.Poison(t)
	c, a := newCodec(nil), new(record.Arena)
	for range 2 { // the second time, the schemas are familiar
		for in, want := range map[string]string{
			int8s + `[1,2.0]}`:                      int8s + `[1,2]}`,
			int8s + `[1,300]}`:                      `field "[1]": is a number that does not fit int8`,
			int8s + `["1"]}`:                        "is string, but its schema says int8",
			int8s + `[null]}`:                       "not optional",
			int8s + `[1],"more":1}`:                 "exactly the members",
			decimals + `40.2}`:                      decimals + `"D7Q="}`,
			decimals + `"D7Q="}`:                    decimals + `"D7Q="}`,
			decimals + `40.201}`:                    "rounded",
			`{"payload":{"a":1},"schema":null}`:     `{"schema":null,"payload":{"a":1}}`,
			`{"a":1}`:                               "set schemas.enable=false",
			`{"schema":{"type":"int"},"payload":1}`: "not one of Connect's types",
		} {
			got, err := roundTrip(t, c, a, nil, []byte(in))
			if err == nil && string(got) != want || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%s gave %s, %v; want %s", in, got, err, want)
			}
		}
	}
}

func TestNoAllocationPerRecord(t *testing.T) {
	for envelope, data := range map[string]string{
		"false": strings.Replace(weblog, "Gecko", `\"Gecko\"`, 1),
		"true":  `{"schema":{"type":"struct","fields":[{"field":"n","type":"int32"}]},"payload":{"n":1}}`,
	} {
		c := newCodec(map[string]string{"schemas.enable": envelope})
		a := new(record.Arena)
		dst := make([]byte, 0, 1024)
		in := []byte(data)
		run := func() {
			if _, err := roundTrip(t, c, a, dst, in); err != nil {
				t.Fatal(err)
			}
		}
		run()
		if allocs := testing.AllocsPerRun(100, run); allocs > 0 {
			t.Errorf("schemas.enable=%s: %v allocations", envelope, allocs)
		}
	}
}

func FuzzAgainstEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		weblog, `[1,-0.5e+3,{"a":{"a":1,"a":[]}}]`, `"\ud800"`, `{"a":1,}`, `01`, `1 `, `nul`, `-`,
		`{ "\n" : [ ] , "" : { } }`, `{"a":{,"a":1}}`, `["\\",1\]`,
	} {
		f.Add([]byte(weblog), []byte(seed))
		f.Add([]byte(seed), []byte(seed))
	}
	f.Fuzz(func(t *testing.T, before, data []byte) {
		p := jsoncodec.Parser{KeepsText: true}
		_, _ = p.Parse(new(record.Arena), before) // what it remembers must not matter
		v, err := p.Parse(new(record.Arena), data)
		if valid := json.Valid(data) && utf8.Valid(data); valid != (err == nil) && len(data) < 2*record.MaxDepth {
			t.Fatalf("valid is %v, but got %v", valid, err)
		}
		// decoders differ on broken surrogate pairs
		if err != nil || bytes.Contains(bytes.ToLower(data), []byte(`\ud`)) {
			return
		}
		out, err := jsoncodec.Append(nil, v)
		if err != nil || !reflect.DeepEqual(generic(data), generic(out)) {
			t.Fatalf("got %s, %v", out, err)
		}
		v, _ = new(jsoncodec.Parser).Parse(new(record.Arena), data)
		if rewritten, _ := jsoncodec.Append(nil, v); !bytes.Equal(out, rewritten) {
			t.Fatalf("got %s from the kept text, and else %s", out, rewritten)
		}
	})
}

func FuzzEnvelope(f *testing.F) {
	f.Add([]byte(
		`{"schema":{"type":"struct","fields":[{"field":"m","type":"map","keys":{"type":"int8"},` +
			`"values":{"type":"float","default":1}}]},"payload":{"m":[[1,null]]}}`))
	f.Add([]byte(
		`{"schema":{"type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"-2"}},` +
			`"payload":"AQ=="}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		record.Poison(t)
		c, a := newCodec(nil), new(record.Arena)
		first, err := roundTrip(t, c, a, nil, data)
		if err != nil {
			return
		}
		if second, err := roundTrip(t, c, a, nil, first); err != nil || !bytes.Equal(first, second) {
			t.Fatalf("%s came back as %s, %v", first, second, err)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	var p jsoncodec.Parser
	var a record.Arena
	for data := []byte(weblog); b.Loop(); a.Reset() {
		if _, err := p.Parse(&a, data); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkAppend(b *testing.B) {
	v, err := new(jsoncodec.Parser).Parse(new(record.Arena), []byte(weblog))
	for dst := make([]byte, 0, 1024); err == nil && b.Loop(); {
		_, err = jsoncodec.Append(dst, v)
	}
	if err != nil {
		b.Fatal(err)
	}
}
