package mapping

import (
	"github.com/sluice/sluice/core/codec/avrocodec/avsc"
	"github.com/sluice/sluice/core/record"
)

// AnythingName is the record in which Confluent's converter wraps schemaless
// data. It has an optional field for each type that a value can be.
const AnythingName = avsc.ConnectNamespace + ".Anything"

// Schemaless returns the data in a decoded Anything.
func Schemaless(a *record.Arena, anything record.Value) record.Value {
	for _, f := range anything.Fields() {
		v := f.Value
		switch v.Kind() {
		case record.KindNull:
			continue
		case record.KindArray, record.KindMap:
			items := a.Values(len(v.Items()))
			for _, item := range v.Items() {
				items = append(items, Schemaless(a, item))
			}
			if v.Kind() == record.KindArray {
				return record.Array(items)
			}
			return objectOrMap(a, items)
		default:
			return v.WithSchema(nil)
		}
	}
	return record.Value{}
}

func objectOrMap(a *record.Arena, pairs []record.Value) record.Value {
	fields := a.Fields(len(pairs) / 2)
	for i := 0; i < len(pairs) && pairs[i].Kind() == record.KindString; i += 2 {
		fields = append(fields, record.Field{Name: pairs[i].Text(), Value: pairs[i+1]})
	}
	if 2*len(fields) < len(pairs) || a.Repeated(fields) >= 0 {
		return record.Map(pairs)
	}
	return record.Object(fields)
}
