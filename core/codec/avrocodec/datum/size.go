package datum

import (
	"github.com/sluice/sluice/core/codec/avrocodec/avsc"
	"github.com/sluice/sluice/core/record"
)

// Size returns the length of the value of type t at the start of data, without decoding it.
func Size(t *avsc.Type, data []byte) (int, error) {
	d := decoder{data: data, budget: freeValues + valuesPerByte*int64(len(data))}
	d.skip(t)
	return d.at, d.err
}

func (d *decoder) skip(t *avsc.Type) {
	switch t.Kind {
	case avsc.Null:
	case avsc.Boolean, avsc.Int, avsc.Long, avsc.Enum:
		d.long()
	case avsc.Float:
		d.take(4)
	case avsc.Double:
		d.take(8)
	case avsc.String, avsc.Bytes:
		d.take(d.long())
	case avsc.Fixed:
		d.take(int64(t.Size))
	case avsc.Union:
		if i, ok := d.position(len(t.Branches)); ok {
			d.skip(t.Branches[i])
		}
	default:
		if d.depth++; d.depth > record.MaxDepth {
			d.fail(errTooDeep)
		} else {
			d.skipContents(t)
		}
		d.depth--
	}
}

func (d *decoder) skipContents(t *avsc.Type) {
	if t.Kind == avsc.Record {
		for i := 0; i < len(t.Fields) && d.afford(1); i++ {
			d.skip(t.Fields[i].Type)
		}
		return
	}
	for count := d.block(); count > 0; count = d.block() {
		for ; count > 0 && d.err == nil; count-- {
			if t.Kind == avsc.Map {
				d.take(d.long())
			}
			d.skip(t.Elem)
		}
	}
}
