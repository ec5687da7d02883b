package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"github.com/sluice/sluice/core/record"
)

// The first byte of a message says how the schema is named after it.
const (
	magicID   = 0 // by a 4-byte id
	magicGUID = 1 // by a 16-byte GUID
	magicGlue = 3 // by a byte for the compression, and AWS Glue's 16-byte id

	// zlibMark is Glue's second byte where all that follows the id is compressed.
	zlibMark = 5

	// MaxFrameSize is the most bytes that come before a message's data.
	MaxFrameSize = 18
)

var (
	errNoFrame = errors.New("it has no frame")

	frameSizes = [...]int{magicID: 5, magicGUID: 17, magicGlue: MaxFrameSize}
	// idHeaders may hold the frame, in place of the payload.
	idHeaders = [...]string{record.KeySide: "__key_schema_id", record.ValueSide: "__value_schema_id"}
)

// ID names a schema in a registry. It is a message's frame, padded with zeros.
type ID [MaxFrameSize]byte

// Number returns the ID of a schema that a Confluent registry has given the number n.
func Number(n int) (id ID) {
	binary.BigEndian.PutUint32(id[1:], uint32(n))
	return id
}

// VersionID returns the ID of a schema's version in AWS Glue.
func VersionID(version uuid.UUID) ID {
	id := ID{magicGlue}
	copy(id[2:], version[:])
	return id
}

// ParseID reads a number, for Confluent's registry, or a UUID, for AWS Glue's.
func ParseID(text string) (id ID, ok bool) {
	if len(text) == len("00000000-0000-0000-0000-000000000000") {
		version, err := uuid.Parse(text)
		return VersionID(version), err == nil
	}
	n, err := strconv.ParseUint(text, 10, 31)
	return Number(int(n)), err == nil
}

// Vendor returns whose registry the id is from.
func (id ID) Vendor() Vendor {
	if id[0] == magicGlue {
		return Glue
	}
	return Confluent
}

// Number returns the id's number, unless it is a UUID.
func (id ID) Number() (n int, ok bool) {
	return int(int32(binary.BigEndian.Uint32(id[1:]))), id[0] == magicID
}

// String returns the number or the UUID.
func (id ID) String() string {
	if n, ok := id.Number(); ok {
		return strconv.Itoa(n)
	}
	return uuid.UUID(id[frameSizes[id[0]]-len(uuid.UUID{}):]).String()
}

// AppendFrame appends the bytes that go before data of this schema.
func (id ID) AppendFrame(dst []byte) []byte { return append(dst, id[:frameSizes[id[0]]]...) }

// IsIDHeader reports whether a header called name says which schema a key or value has.
func IsIDHeader(name string) bool { return slices.Contains(idHeaders[:], name) }

// IsFramed reports whether a key or value says which schema in a Confluent registry it has.
func IsFramed(side record.Side, meta *record.Meta, data []byte) bool {
	header, _ := meta.Header(idHeaders[side])
	return data != nil && header != nil || frameSize(data) > 0 && data[0] == magicID
}

// NumberIn returns the number of the schema that a key or value names, if it names one by a number.
func NumberIn(side record.Side, meta *record.Meta, data []byte) (n int, ok bool) {
	var f frame
	err := f.read(side, meta, data)
	n, ok = f.id.Number()
	return n, ok && err == nil
}

// frame is a key or value, taken apart.
type frame struct {
	id         ID
	compressed bool
	// inHeader is the start of the payload, if a header held it after the id, as it does Protobuf's indexes.
	inHeader, payload []byte
}

// read takes a key or value apart. It fails with errNoFrame for what has none.
func (f *frame) read(side record.Side, meta *record.Meta, data []byte) error {
	head, _ := meta.Header(idHeaders[side])
	size := frameSize(head)
	switch {
	case head == nil:
		head, size = data, frameSize(data)
		f.inHeader, f.payload = nil, data[size:]
	case size == 0:
		return fmt.Errorf("the header %s holds no schema id", idHeaders[side])
	default:
		f.inHeader, f.payload = head[size:], data
	}
	if size == 0 {
		return errNoFrame
	}
	f.id = ID{}
	copy(f.id[:], head[:size])
	if f.compressed = head[0] == magicGlue && head[1] == zlibMark; f.compressed {
		f.id[1] = 0
	}
	return nil
}

// frameSize returns the size of the frame that data starts with, or 0.
func frameSize(data []byte) int {
	if len(data) == 0 || int(data[0]) >= len(frameSizes) || len(data) < frameSizes[data[0]] ||
		data[0] == magicGlue && data[1] != 0 && data[1] != zlibMark {
		return 0
	}
	return frameSizes[data[0]]
}

// unframed says what data that a vendor's converter cannot read is likely to be.
func unframed(side record.Side, data []byte, vendor Vendor, t Type) error {
	magic := [...]byte{Confluent: magicID, Glue: magicGlue}[vendor]
	likely := "It may be " + t.Name() + " without the registry's framing"
	switch text := bytes.TrimSpace(data); {
	case len(data) == 0:
		return errors.New("the " + side.String() + " is empty, so it has no schema id")
	case data[0] == magic && len(data) < frameSizes[magic]:
		return fmt.Errorf("the %s starts with byte 0x%02x, but ends before its schema id does. %s", side, magic, likely)
	case data[0] == magic:
		return fmt.Errorf("the %s starts with byte 0x03, but names no compression that AWS Glue has. %s", side, likely)
	case bytes.HasPrefix(data, []byte("Obj\x01")):
		likely = "It looks like an Avro container file"
	case bytes.HasPrefix(data, []byte("\xc3\x01")):
		likely = "It looks like Avro's single-object encoding"
	case looksLikeJSON(text):
		likely = "It looks like JSON: use JsonConverter"
	case isText(text) && len(text) == len(data):
		likely = "It looks like plain text: use StringConverter"
	}
	return fmt.Errorf("unknown magic byte: the %s starts with 0x%02x, where data from %s has 0x%02x. %s",
		side, data[0], vendor.Registry(), magic, likely)
}

// foreign is the error of a converter of type t for the other vendor's frame.
func (f *frame) foreign(side record.Side, t Type) error {
	if looksLikeJSON(f.payload) {
		t = JSONSchema
	}
	vendor, both := f.id.Vendor(), ""
	if vendor == Confluent {
		both = ", or set secondaryDeserializer to read both"
	}
	return fmt.Errorf("the %s is framed as by %s: if it is %s, use %s%s",
		side, vendor.Registry(), t.Name(), vendor.Class(t), both)
}

func looksLikeJSON(text []byte) bool {
	return len(text) > 0 && bytes.ContainsAny(text[:1], `{["`) && isText(text)
}

func isText(data []byte) bool {
	return !bytes.ContainsFunc(data, func(r rune) bool { return r < '\t' || '\r' < r && r < ' ' || r == '\uFFFD' })
}

// dropIDHeader drops any header that would overrule a message's new frame.
func dropIDHeader(side record.Side, meta *record.Meta) {
	if _, stale := meta.Header(idHeaders[side]); stale {
		isStale := func(h record.Header) bool { return h.Key == idHeaders[side] }
		meta.Headers = slices.DeleteFunc(slices.Clone(meta.Headers), isStale)
	}
}
