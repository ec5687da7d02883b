package datum_test

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/linkedin/goavro/v2"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/core/codec/avrocodec/avsc"
	"github.com/sluice/sluice/core/codec/avrocodec/datum"
	"github.com/sluice/sluice/core/record"
)

// generator draws schemas, and values of them in goavro's form.
type generator struct {
	*rapid.T
	names int
}

func (g *generator) upTo(n int) int { return rapid.IntRange(0, n).Draw(g.T, "n") }

func (g *generator) schema(depth int, inUnion bool) *avsc.Type {
	last := avsc.Union
	if depth == 0 {
		last = avsc.String
	} else if inUnion {
		last = avsc.Map
	}
	g.names++
	t, name := &avsc.Type{Kind: last - avsc.Kind(g.upTo(int(last)))}, fmt.Sprintf("space%d.T%d", g.names%2, g.names)
	switch t.Kind {
	case avsc.Record:
		t.Name = name
		for i := range 1 + g.upTo(4) {
			t.Fields = append(t.Fields, avsc.Field{Name: fmt.Sprint("f", i), Type: g.schema(depth-1, false)})
		}
	case avsc.Enum:
		t.Name, t.Symbols = name, []string{"A", "B", "C"}
	case avsc.Fixed:
		t.Name, t.Size = name, 1+g.upTo(4)
	case avsc.Array, avsc.Map:
		t.Elem = g.schema(depth-1, false)
	case avsc.Union:
		seen := map[string]bool{}
		for range 1 + g.upTo(4) {
			if branch := g.schema(depth-1, true); !seen[branch.Label()] {
				seen[branch.Label()], t.Branches = true, append(t.Branches, branch)
			}
		}
	}
	return t
}

func (g *generator) value(t *avsc.Type) any {
	switch t.Kind {
	case avsc.Boolean:
		return rapid.Bool().Draw(g.T, "v")
	case avsc.Int:
		return rapid.Int32().Draw(g.T, "v")
	case avsc.Long:
		return rapid.Int64().Draw(g.T, "v")
	case avsc.Float:
		return rapid.Float32Range(-math.MaxFloat32, math.MaxFloat32).Draw(g.T, "v")
	case avsc.Double:
		return rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64).Draw(g.T, "v")
	case avsc.Bytes:
		return rapid.SliceOf(rapid.Byte()).Draw(g.T, "v")
	case avsc.Fixed:
		return rapid.SliceOfN(rapid.Byte(), t.Size, t.Size).Draw(g.T, "v")
	case avsc.String:
		return rapid.String().Draw(g.T, "v")
	case avsc.Enum:
		return t.Symbols[g.upTo(2)]
	case avsc.Array:
		items := make([]any, g.upTo(3))
		for i := range items {
			items[i] = g.value(t.Elem)
		}
		return items
	case avsc.Map, avsc.Record:
		members := map[string]any{}
		for _, f := range t.Fields {
			members[f.Name] = g.value(f.Type)
		}
		for t.Kind == avsc.Map && g.upTo(1) == 1 {
			members[rapid.StringMatching(`[a-zé]{1,3}`).Draw(g.T, "key")] = g.value(t.Elem)
		}
		return members
	case avsc.Union:
		if branch := t.Branches[g.upTo(len(t.Branches)-1)]; branch.Kind != avsc.Null {
			return goavro.Union(branch.Label(), g.value(branch))
		}
	}
	return nil
}

// Goavro's binary and JSON are both read, and what is written from either, goavro reads as the same.
func TestAgainstGoavro(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		g := &generator{T: rt}
		root := g.schema(4, false)
		theirs, err := goavro.NewCodec(root.String())
		if err != nil {
			rt.Fatal(root, err)
		}
		s, want, arena := schemaOf(t, root.String()), g.value(root), new(record.Arena)
		binary, _ := theirs.BinaryFromNative(nil, want)
		text, _ := theirs.TextualFromNative(nil, want)

		fromBinary, err := s.Decode(t.Context(), arena, nil, binary)
		if err != nil {
			rt.Fatal(root, err)
		}
		fromText, err := s.FromJSON(arena, valueOf(t, string(text)))
		if err != nil {
			rt.Fatal(root, string(text), err)
		}
		for _, v := range []record.Value{fromBinary, fromText} {
			ours, err := new(datum.Encoder).Append(nil, s.Root, v)
			if err != nil {
				rt.Fatal(root, err)
			}
			got, rest, err := theirs.NativeFromBinary(ours)
			if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" || len(rest) > 0 || err != nil {
				rt.Fatal(root, diff, rest, err)
			}
		}
		if len(binary) > 0 {
			if _, _, err := s.Next(arena, binary[:g.upTo(len(binary)-1)]); err == nil {
				rt.Fatal(root, "a datum that was cut short was read")
			}
		}
	})
}

// FuzzDecode holds that whatever is read can be written, and is then read as the same.
func FuzzDecode(f *testing.F) {
	s := schemaOf(f, recordOf("R",
		`"u","type":["null","boolean","int","float","bytes",`+suit+`,{"type":"map","values":"R"}]`,
		`"a","type":{"type":"array","items":["null","long","double","R",{"type":"array","items":"null"}]}`,
		`"d","type":["null",`+money+`,"string"]`))
	f.Add([]byte("\x00\x00\x00"))
	f.Add([]byte("\x0c\x02\x02k\x0a\x02\x00\x00\x00\x04\x02\x05\x08\x06\x00\x00\x02\x04\x0f\xb4"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var written [2][]byte
		for i := range written {
			v, _, err := s.Next(new(record.Arena), data)
			if err != nil && (i == 0 || strings.Contains(err.Error(), "claims more")) {
				return
			} else if err != nil {
				t.Fatal(err)
			}
			if data, err = new(datum.Encoder).Append(nil, s.Root, v); err != nil {
				if text := err.Error(); !strings.Contains(text, "UTF-8") && !strings.Contains(text, "digits") {
					t.Fatal(err)
				}
				return
			}
			written[i] = data
		}
		if !bytes.Equal(written[0], written[1]) {
			t.Fatalf("% x became % x", written[0], written[1])
		}
	})
}
