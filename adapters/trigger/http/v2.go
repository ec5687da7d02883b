package httptrigger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-faster/jx"

	"github.com/sluice/sluice/core/record"
)

var errNoRecords = unprocessable(0, `the body must be an object with at least one record in "records"`)

// v2Request is a request in version 1 or 2 of the protocol, less its records.
type v2Request struct {
	format    format
	partition int32
	refs      [2]schemaRef // by side
	schemas   [2]*schema
}

// v2Format returns the format that a media type such as application/vnd.kafka.json.v2+json names.
func v2Format(mediaType string) (format, error) {
	rest, isJSON := strings.CutSuffix(strings.TrimPrefix(mediaType, proxyTypePrefix), "+json")
	name, version, _ := strings.Cut(strings.TrimPrefix(rest, "."), ".")
	switch {
	case !isJSON:
	case rest == "" || rest == ".v1":
		return formatBinary, nil
	case version != "v1" && version != "v2":
	case name == "binary" || name == "json" || name == "avro":
		return format(strings.ToUpper(name)), nil
	case name == "text":
		return formatString, nil
	case name == "jsonschema" || name == "protobuf":
		return "", &failure{status: http.StatusUnsupportedMediaType, message: unsupportedFormats}
	}
	return "", errMediaType
}

func (x *exchange) produceV2(mediaType string, partition int32) (err error) {
	request := v2Request{partition: partition}
	if request.format, err = v2Format(mediaType); err != nil {
		return err
	}
	if err := x.readV2(&request); err != nil {
		return err
	}
	ctx, cancel := x.startClock()
	defer cancel()
	if request.format == formatAvro {
		if err := x.findV2Schemas(ctx, &request); err != nil {
			return err
		}
	}
	for i := range x.proxyRecords {
		r := &x.proxyRecords[i]
		r.key.format, r.key.schema = request.format, request.schemas[record.KeySide]
		r.value.format, r.value.schema = request.format, request.schemas[record.ValueSide]
		if err := cmp.Or(x.addProxyRecord(ctx, r, x.recordPlace(), "key"), x.checkGrowth()); err != nil {
			return err
		}
	}
	status := http.StatusOK // the proxy's clients look for a failed send in the offsets
	if f, failed := errors.AsType[*failure](x.send(ctx)); failed {
		switch f.status {
		case http.StatusNotFound:
			return f
		case http.StatusForbidden:
			status = f.status
		}
	}
	x.reply.ObjStart()
	x.writeOffsets(`,"error_code":null,"error":null}`)
	x.writeSchemaID(`,"key_schema_id":`, request.schemas[record.KeySide])
	x.writeSchemaID(`,"value_schema_id":`, request.schemas[record.ValueSide])
	x.reply.ObjEnd()
	x.respond(status)
	return nil
}

func (x *exchange) writeSchemaID(member string, s *schema) {
	if x.reply.RawStr(member); s == nil {
		x.reply.Null()
	} else {
		x.reply.Int(s.ID)
	}
}

func (x *exchange) findV2Schemas(ctx context.Context, request *v2Request) (err error) {
	var used [2]bool
	for i := range x.proxyRecords {
		used[record.KeySide] = used[record.KeySide] || !x.proxyRecords[i].key.isNull()
		used[record.ValueSide] = used[record.ValueSide] || !x.proxyRecords[i].value.isNull()
	}
	sides := []record.Side{record.KeySide, record.ValueSide}
	for _, side := range sides {
		if used[side] && request.refs[side] == (schemaRef{}) {
			code := [...]int{record.KeySide: codeNoKeySchema, record.ValueSide: codeNoValueSchema}[side]
			return unprocessable(code, fmt.Sprintf("Request includes %ss but does not include %[1]s schema", side))
		}
	}
	for _, side := range sides {
		if ref := request.refs[side]; ref != (schemaRef{}) {
			if request.schemas[side], err = x.findSchema(ctx, ref, side); err != nil {
				return err
			}
		}
	}
	return nil
}

// readV2 reads the whole body first, since the schemas may come after the records.
func (x *exchange) readV2(request *v2Request) error {
	body, err := x.readBody()
	if err != nil {
		return err
	}
	x.proxyRecords = x.proxyRecords[:0]
	key, value := &request.refs[record.KeySide], &request.refs[record.ValueSide]
	err = x.readDocument(body, errNoRecords, func(d *jx.Decoder, name []byte) (err error) {
		switch string(name) {
		case "records":
			err = d.Arr(func(d *jx.Decoder) error { return x.readV2Record(d, request.partition) })
		case "key_schema":
			key.text, err = d.Str()
		case "key_schema_id":
			key.id, err = d.Int()
		case "value_schema":
			value.text, err = d.Str()
		case "value_schema_id":
			value.id, err = d.Int()
		default:
			err = errUnknownMember
		}
		return inMember(name, err)
	})
	if err == nil && len(x.proxyRecords) == 0 {
		return errNoRecords
	}
	return err
}

func (x *exchange) readV2Record(d *jx.Decoder, partition int32) error {
	if len(x.proxyRecords) == x.settings.MaxRecords {
		return x.tooManyRecords()
	}
	r := proxyRecord{partition: partition, timestamp: record.None}
	err := eachMember(d, func(d *jx.Decoder, name []byte) (err error) {
		switch string(name) {
		case "key":
			r.key.data, err = d.Raw()
		case "value":
			r.value.data, err = d.Raw()
		case "headers":
			r.headers, err = d.Raw()
		case "partition":
			r.partition, err = readPartition(d)
		case "timestamp":
			if r.timestamp, err = d.Int64(); r.timestamp < 0 {
				err = errBefore1970
			}
		default:
			err = errUnknownMember
		}
		return inMember(name, err)
	})
	if err != nil {
		return inItem(len(x.proxyRecords), err)
	}
	x.proxyRecords = append(x.proxyRecords, r)
	return nil
}
