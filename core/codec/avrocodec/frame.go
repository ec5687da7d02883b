package avrocodec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/sluice/sluice/core/codec/avrocodec/avsc"
	"github.com/sluice/sluice/core/codec/avrocodec/datum"
	"github.com/sluice/sluice/core/record"
)

// The first byte of a message says how the schema is named after it.
const (
	magicID   = 0 // by a 4-byte id
	magicGUID = 1 // by a 16-byte GUID
	magicGlue = 3 // by a byte for the compression, and AWS Glue's 16-byte id

	idFrameSize = 5
	// MaxFrameSize is the most bytes that come before a message's Avro data.
	MaxFrameSize = 18
)

var (
	frameSizes = [...]int{magicID: idFrameSize, magicGUID: 17, magicGlue: MaxFrameSize}
	// idHeaders may hold the frame, in place of the payload.
	idHeaders = [...]string{record.KeySide: "__key_schema_id", record.ValueSide: "__value_schema_id"}
)

// frame is the bytes that name a message's schema, padded with zeros.
type frame [MaxFrameSize]byte

func (f *frame) id() int { return int(int32(binary.BigEndian.Uint32(f[1:]))) }

// AppendFrame appends the frame for a schema id as Lambda spells it: a number for
// Confluent's registry, or a UUID for AWS Glue's. Other text has no frame.
func AppendFrame(dst []byte, schemaID string) []byte {
	if id, ok := avsc.ParseUUID(schemaID); ok {
		return append(append(dst, magicGlue, 0), id[:]...)
	}
	if id, err := strconv.ParseUint(schemaID, 10, 31); err == nil {
		return binary.BigEndian.AppendUint32(append(dst, magicID), uint32(id))
	}
	return dst
}

// IsFramed reports whether a key or value says which schema in a Confluent registry it has.
func IsFramed(side record.Side, meta *record.Meta, data []byte) bool {
	header, _ := meta.Header(idHeaders[side])
	return data != nil && header != nil || len(data) >= idFrameSize && data[0] == magicID
}

func unframe(side record.Side, meta *record.Meta, data []byte) (f frame, payload []byte, err error) {
	if header, _ := meta.Header(idHeaders[side]); header != nil {
		if size := frameSize(header); size != len(header) || size == 0 {
			return f, nil, fmt.Errorf("the header %s holds no schema id", idHeaders[side])
		}
		copy(f[:], header)
		return f, data, nil
	}
	size := frameSize(data)
	if size == 0 {
		return f, nil, unframed(side, data)
	}
	copy(f[:], data[:size])
	return f, data[size:], nil
}

// frameSize returns the size of the frame that data starts with, or 0.
func frameSize(data []byte) int {
	if len(data) == 0 || int(data[0]) >= len(frameSizes) || len(data) < frameSizes[data[0]] {
		return 0
	}
	return frameSizes[data[0]]
}

func unframed(side record.Side, data []byte) error {
	likely := "It may be Avro without the Schema Registry's framing"
	switch text := bytes.TrimSpace(data); {
	case len(data) == 0:
		return errors.New("the " + side.String() + " is empty, so it has no schema id")
	case data[0] == magicID:
		return fmt.Errorf("the %s starts with byte 0x00, but ends before its schema id does. %s", side, likely)
	case bytes.HasPrefix(data, []byte("Obj\x01")):
		likely = "It looks like an Avro container file"
	case bytes.HasPrefix(data, []byte("\xc3\x01")):
		likely = "It looks like Avro's single-object encoding"
	case len(text) > 0 && bytes.ContainsAny(text[:1], `{["`) && isText(text):
		likely = "It looks like JSON: use JsonConverter"
	case isText(text) && len(text) == len(data):
		likely = "It looks like plain text: use StringConverter"
	}
	return fmt.Errorf("unknown magic byte: the %s starts with 0x%02x, where Avro from a Schema Registry has 0x00. %s", side, data[0], likely)
}

func isText(data []byte) bool {
	return !bytes.ContainsFunc(data, func(r rune) bool { return r < '\t' || '\r' < r && r < ' ' || r == '\uFFFD' })
}

// appendMessage appends a frame, which [setID] completes, and v as a value of t.
func appendMessage(dst []byte, e *datum.Encoder, t *avsc.Type, v record.Value) ([]byte, error) {
	dst = append(dst, magicID, 0, 0, 0, 0)
	if t.Kind == avsc.Bytes {
		return e.AppendContent(dst, t, v) // the message's own length stands in for theirs
	}
	return e.Append(dst, t, v)
}

// setID completes a message, and drops any header that would overrule its frame.
func setID(message []byte, id int, side record.Side, meta *record.Meta) {
	binary.BigEndian.PutUint32(message[1:], uint32(id))
	if _, stale := meta.Header(idHeaders[side]); stale {
		meta.Headers = slices.DeleteFunc(slices.Clone(meta.Headers), func(h record.Header) bool { return h.Key == idHeaders[side] })
	}
}
