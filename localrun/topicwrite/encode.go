package topicwrite

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/field"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/core/transform"
	"github.com/sluice/sluice/localrun/tabular"
)

// maxColumns bounds the field names that joined rows keep a place for.
const maxColumns = 10_000

// text encodes text as it is, and anything else as JSON.
type text struct{}

func (text) Encode(_ context.Context, dst []byte, _ *record.Meta, v record.Value) ([]byte, error) {
	if v.IsNull() {
		return nil, nil
	}
	return tabular.AppendValue(dst, v)
}

// joiner encodes a row as its values with a separator between them. A field
// keeps the place that it first had, since JSON rows may differ in order.
type joiner struct {
	separator string
	columns   []string
	places    map[string]int
	values    []record.Value
	cell      []byte
}

func (j *joiner) Encode(ctx context.Context, dst []byte, meta *record.Meta, v record.Value) (_ []byte, err error) {
	values := v.Items()
	if v.Kind() == record.KindObject {
		if values, err = j.arrange(v.Fields()); err != nil {
			return nil, err
		}
	} else if v.Kind() != record.KindArray {
		return text{}.Encode(ctx, dst, meta, v)
	}
	for i, value := range values {
		if j.cell, err = tabular.AppendValue(j.cell[:0], value); err != nil {
			return nil, err
		}
		if i > 0 {
			dst = append(dst, j.separator...)
		}
		dst = tabular.AppendSeparated(dst, j.cell, j.separator)
	}
	return dst, nil
}

func (j *joiner) arrange(fields []record.Field) ([]record.Value, error) {
	clear(j.values)
	for place, f := range fields {
		if place >= len(j.columns) || j.columns[place] != f.Name {
			var known bool
			if place, known = j.places[f.Name]; !known {
				if place = len(j.columns); place == maxColumns {
					return nil, fmt.Errorf("the rows have more than %d different fields; use --format json", maxColumns)
				}
				j.columns, j.values = append(j.columns, strings.Clone(f.Name)), append(j.values, record.Value{})
				j.places[j.columns[place]] = place
			}
		}
		j.values[place] = f.Value
	}
	return j.values, nil
}

// keyFrom makes a field the record's key. It runs before the transforms, in case
// they drop or rename the field, and after them, so that a masked field gives a masked key.
type keyFrom struct {
	path field.Path
	last bool
}

func (k keyFrom) Apply(_ *record.Arena, r *record.Record, next transform.Next) error {
	if key, found := k.path.Get(r.Value); found {
		r.Key = key
	} else if k.last && r.Key.IsNull() {
		var names []string
		for _, f := range r.Value.Fields() {
			names = append(names, f.Name)
		}
		// Only a near name is quoted: in a file without a header, the names are data.
		return record.InField(k.path.String(), errors.New("is not in the row, so it cannot be the key"+config.DidYouMean(k.path.String(), names)))
	}
	return next(r)
}
