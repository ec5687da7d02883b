package httptrigger

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
)

var errTimestamp = &memberError{problem: "must be a time since 1970, such as 2024-01-02T03:04:05Z"}

// v3Record is a record in version 3 of the protocol, where each names its own
// formats, and succeeds or fails alone.
type v3Record struct {
	proxyRecord
	refs [2]schemaRef // by side
	// id names an entry of a batch.
	id string
	// err is why the record cannot be read.
	err error
}

func parseV3Record(data jx.Raw) v3Record {
	r := v3Record{proxyRecord: proxyRecord{partition: record.None, timestamp: record.None}}
	var d, member jx.Decoder
	d.ResetBytes(data)
	// A bad member does not end the reading, since the reply needs the id.
	err := eachMember(&d, func(d *jx.Decoder, name []byte) error {
		value, err := d.Raw()
		if member.ResetBytes(value); err == nil {
			if err := inMember(name, r.readMember(&member, name, value)); r.err == nil {
				r.err = err
			}
		}
		return err
	})
	if err = errors.Join(r.err, err); err != nil {
		r.err = protocolFailure("record", err)
	}
	return r
}

func (r *v3Record) readMember(d *jx.Decoder, name []byte, value jx.Raw) (err error) {
	switch string(name) {
	case "id":
		r.id, err = d.Str()
	case "partition_id":
		r.partition, err = readPartition(d)
	case "headers":
		r.headers = value
	case "key":
		err = readV3Part(d, &r.key, &r.refs[record.KeySide])
	case "value":
		err = readV3Part(d, &r.value, &r.refs[record.ValueSide])
	case "timestamp":
		text, _ := d.StrBytes() // anything else is no time either
		t, err := time.Parse(time.RFC3339, record.TextOf(text))
		if r.timestamp = t.UnixMilli(); err != nil || r.timestamp < 0 {
			return errTimestamp
		}
	default:
		err = errUnknownMember
	}
	return err
}

func readV3Part(d *jx.Decoder, p *part, ref *schemaRef) error {
	var typeName []byte
	err := eachMember(d, func(d *jx.Decoder, name []byte) (err error) {
		switch string(name) {
		case "type":
			typeName, err = d.StrBytes()
		case "data":
			p.data, err = d.Raw()
		case "schema":
			ref.text, err = d.Str()
		case "schema_id":
			ref.id, err = d.Int()
		case "schema_version":
			ref.version, err = d.Int()
		case "subject":
			ref.subject, err = d.Str()
		case "subject_name_strategy":
			ref.strategy, err = d.Str()
		default:
			err = errUnknownMember
		}
		return inMember(name, err)
	})
	if err != nil {
		return err
	}
	p.format, err = v3Format(record.TextOf(typeName), *ref)
	return err
}

// v3Format returns the format of a part that has the given type, if any, and schema members.
func v3Format(typeName string, ref schemaRef) (format, error) {
	refuse := func(problem string) (format, error) { return "", &memberError{problem: problem} }
	for _, plain := range [...]format{formatJSON, formatBinary, formatString} {
		if strings.EqualFold(typeName, string(plain)) {
			if ref != (schemaRef{}) {
				return refuse("cannot have a schema or subject with type " + string(plain))
			}
			return plain, nil
		}
	}
	switch typeName = strings.ToUpper(typeName); {
	case typeName == "JSONSCHEMA" || typeName == "PROTOBUF":
		return "", badRequest(unsupportedFormats)
	case typeName != "" && typeName != string(formatAvro):
		return refuse("must have a type of BINARY, JSON, STRING or AVRO")
	case (typeName == "") != (ref.text == ""):
		return refuse("must have both type and schema, or neither")
	case ref.id != 0 && ref.version != 0, ref.text != "" && (ref.id != 0 || ref.version != 0):
		return refuse("can have only one of schema, schema_id and schema_version")
	case ref.subject != "" && ref.strategy != "":
		return refuse("can have only one of subject and subject_name_strategy")
	}
	return formatAvro, nil
}

// addV3Record gives r an outcome, whatever becomes of it.
func (x *exchange) addV3Record(ctx context.Context, r *v3Record, number int64) {
	for side, p := range [...]*part{record.KeySide: &r.key, record.ValueSide: &r.value} {
		if r.err == nil && p.format == formatAvro && (!p.isNull() || r.refs[side] != schemaRef{}) {
			p.schema, r.err = x.findSchema(ctx, r.refs[side], record.Side(side))
		}
	}
	err := r.err
	if err == nil {
		err = x.checkGrowth()
	}
	if err == nil {
		err = x.addProxyRecord(ctx, &r.proxyRecord, pipeline.Place{Unit: "record", Number: number}, "name")
	}
	if err != nil {
		x.note(failureOf(err))
		x.outcomes = append(x.outcomes, outcome{err: err})
	}
}

func (x *exchange) writeV3Error(err error) {
	if f := failureOf(err); f.status == http.StatusUnprocessableEntity {
		x.writeError(f.status, "Error: "+strconv.Itoa(f.errorCode())+" : "+f.message)
	} else {
		x.writeError(f.errorCode(), f.message)
	}
}

// writeV3Success writes the members that say where r's first result landed. A
// record that a transform dropped has none, and is at partition and offset -1.
func (x *exchange) writeV3Success(r *v3Record, results []record.Message) {
	w, m := &x.reply, &record.Message{Meta: record.NewMeta(x.topic)}
	if len(results) > 0 {
		m = &results[0]
	}
	w.RawStr(`"cluster_id":`)
	x.writeText(x.request.PathValue("cluster"))
	w.RawStr(`,"topic_name":`)
	w.Str(x.topic)
	w.RawStr(`,"partition_id":`)
	w.Int32(m.Partition)
	w.RawStr(`,"offset":`)
	w.Int64(m.Offset)
	if len(results) > 0 {
		w.RawStr(`,"timestamp":"`)
		w.Buf = append(time.UnixMilli(m.Timestamp).UTC().AppendFormat(w.Buf, time.RFC3339Nano), '"')
		x.writeV3Part(`,"key":{"type":"`, r.key, m.Key)
		x.writeV3Part(`,"value":{"type":"`, r.value, m.Value)
	}
}

func (x *exchange) writeV3Part(opening string, p part, written []byte) {
	if p.format == "" {
		return
	}
	w := &x.reply
	w.RawStr(opening)
	w.RawStr(string(p.format))
	w.RawStr(`","size":`)
	w.Int(len(written))
	if s := p.schema; s != nil {
		w.RawStr(`,"subject":`)
		x.writeText(s.subject)
		w.RawStr(`,"schema_id":`)
		w.Int(s.ID)
		w.RawStr(`,"schema_version":`)
		w.Int(s.Version)
	}
	w.ObjEnd()
}
