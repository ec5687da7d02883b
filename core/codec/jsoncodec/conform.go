package jsoncodec

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/sluice/sluice/core/cache"
	"github.com/sluice/sluice/core/record"
)

// orderedShapes has the shape of the payloads that have just a struct's fields, in their order.
var orderedShapes cache.Cache[*record.Schema, record.Shape]

func isInOrder(s *record.Schema, payload record.Value) bool {
	shape := payload.Shape()
	if known, ok := orderedShapes.Get(s); ok && known == shape {
		return true
	}
	sameName := func(f record.Field, want record.SchemaField) bool { return f.Name == want.Name }
	inOrder := slices.EqualFunc(payload.Fields(), s.Fields, sameName)
	if inOrder && shape != 0 {
		orderedShapes.Put(s, shape)
	}
	return inOrder
}

// conform gives a freshly parsed payload the types that its envelope declares.
// Where Connect would put 0 or null for a value of the wrong type, it fails.
func conform(a *record.Arena, s *record.Schema, v record.Value, nullsAsDefaults bool) (record.Value, error) {
	if v.IsNull() {
		if nullsAsDefaults && !s.Default.IsNull() {
			return s.Default.Conforming(s), nil
		}
		if !s.Optional {
			return v, errNull(s)
		}
		return record.Null(s), nil
	}
	var err error
	switch kind := v.Kind(); {
	case s.Kind == record.KindObject && kind == record.KindObject:
		v, err = conformStruct(a, s, v, nullsAsDefaults)
	case s.Kind == record.KindMap && s.Key.Kind == record.KindString && kind == record.KindObject:
		fields := v.Fields() // nothing else has seen the payload, so it can change in place
		for i, f := range fields {
			if fields[i].Value, err = conform(a, s.Elem, f.Value, nullsAsDefaults); err != nil {
				return v, record.InEntry(err)
			}
		}
	case s.Kind == record.KindMap && s.Key.Kind != record.KindString && kind == record.KindArray:
		v, err = conformPairs(a, s, v.Items(), nullsAsDefaults)
	case s.Kind == record.KindArray && kind == record.KindArray:
		items := v.Items()
		for i, item := range items {
			if items[i], err = conform(a, s.Elem, item, nullsAsDefaults); err != nil {
				return v, record.InItem(i, err)
			}
		}
	case s.Kind != kind || kind == record.KindDecimal:
		v, err = Convert(a, s, v)
	}
	return v.Conforming(s), err
}

func conformStruct(
	a *record.Arena, s *record.Schema, payload record.Value, nullsAsDefaults bool,
) (_ record.Value, err error) {
	fields := payload.Fields()
	if !isInOrder(s, payload) {
		return rearrange(a, s, fields, nullsAsDefaults)
	}
	for i := range fields {
		want, v := s.Fields[i].Schema, &fields[i].Value
		if kind := v.Kind(); kind == want.Kind && kind < record.KindDecimal {
			v.Conform(want) // as most are, with no call
		} else if *v, err = conform(a, want, *v, nullsAsDefaults); err != nil {
			return payload, record.InField(fields[i].Name, err)
		}
	}
	return payload, nil
}

// rearrange is conformStruct for members that are in another order, or are not all there.
func rearrange(
	a *record.Arena, s *record.Schema, given []record.Field, nullsAsDefaults bool,
) (record.Value, error) {
	fields, next, used := a.Fields(len(s.Fields)), 0, 0
	for _, want := range s.Fields {
		// Payloads mostly follow their schema's order, so the search starts after the last find.
		var found record.Value
		absent := true
		for range given {
			f := &given[next]
			if next++; next == len(given) {
				next = 0
			}
			if f.Name == want.Name {
				found, absent, used = f.Value, false, used+1
				break
			}
		}
		v, err := conform(a, want.Schema, found, nullsAsDefaults || absent && !want.Schema.Optional)
		if err != nil {
			return v, record.InField(want.Name, err)
		}
		fields = append(fields, record.Field{Name: want.Name, Value: v})
	}
	if used < len(given) {
		return record.Object(fields), refuseSurplus(s, given)
	}
	return record.Object(fields), nil
}

var errSurplus = errors.New("is in the payload but not in its schema, so it would be lost; add it to the schema")

// refuseSurplus fails if a member that holds something is not one of the struct's fields.
func refuseSurplus(s *record.Schema, given []record.Field) error {
	declared := make(map[string]bool, len(s.Fields))
	for _, f := range s.Fields {
		declared[f.Name] = true
	}
	for _, f := range given {
		if !declared[f.Name] && !f.Value.IsNull() {
			return record.InField(f.Name, errSurplus)
		}
	}
	return nil
}

func conformPairs(
	a *record.Arena, s *record.Schema, entries []record.Value, nullsAsDefaults bool,
) (record.Value, error) {
	pairs := a.Values(2 * len(entries))
	for i, entry := range entries {
		if len(entry.Items()) != 2 {
			return entry, record.InItem(i, errors.New("must be a [key, value] pair"))
		}
		for j, part := range [...]*record.Schema{s.Key, s.Elem} {
			v, err := conform(a, part, entry.Items()[j], nullsAsDefaults)
			if err != nil {
				return v, record.InItem(i, err)
			}
			pairs = append(pairs, v)
		}
	}
	return record.Map(pairs), nil
}

// Convert turns a JSON scalar into the kind that s declares.
func Convert(a *record.Arena, s *record.Schema, v record.Value) (record.Value, error) {
	isText, number := v.Kind() == record.KindString, v.Literal()
	if v.Kind() == record.KindDecimal {
		number = v.Text()
	}
	switch want := s.Kind; {
	case (want.IsInt() || want.IsTemporal()) && number != "":
		n, whole := int64(0), v.Kind() == record.KindInt64
		if whole {
			n = v.Int()
		} else if v.Kind() == record.KindFloat64 {
			f := v.Float()
			n, whole = int64(f), f == math.Trunc(f) && math.Abs(f) <= 1<<53
		}
		if !whole || !want.Holds(n) {
			return v, fmt.Errorf("is a number that does not fit %s", want)
		}
		return record.Int(want, n), nil
	case want.IsFloat() && (number != "" || slices.Contains([]string{"NaN", "Infinity", "-Infinity"}, v.Text())):
		if isText {
			number = v.Text()
		}
		f, _ := strconv.ParseFloat(number, 64)
		if want == record.KindFloat32 {
			return record.Float32(float32(f)), nil
		}
		return record.Float64(f), nil
	case want == record.KindBytes && isText:
		raw, err := decodeBase64(a, v)
		return record.Bytes(raw), err
	case want == record.KindDecimal && isText:
		unscaled, err := decodeBase64(a, v)
		if err != nil {
			return v, err
		}
		return decimal(a, unscaled, s.Scale())
	case want == record.KindDecimal && number != "":
		unscaled, _, err := record.AppendUnscaled(a.Buffer(), number, s.Scale())
		if unscaled = a.Keep(unscaled); err != nil {
			return v, err
		}
		return decimal(a, unscaled, s.Scale())
	default:
		return v, fmt.Errorf("is %s, but its schema says %s", v.Kind(), want)
	}
}

func decodeBase64(a *record.Arena, v record.Value) ([]byte, error) {
	raw, err := base64.StdEncoding.AppendDecode(a.Buffer(), v.Bytes())
	return a.Keep(raw), err
}

func decimal(a *record.Arena, unscaled []byte, scale int) (record.Value, error) {
	text, err := record.AppendDecimal(a.Buffer(), unscaled, scale)
	return record.Decimal(a.KeepText(text)), err
}
