package jsoncodec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-faster/jx"
	"github.com/segmentio/asm/utf8"

	"github.com/sluice/sluice/core/internal/unchecked"
	"github.com/sluice/sluice/core/record"
)

var (
	errNotUTF8 = errors.New("not JSON: the bytes are not UTF-8")
	errTooDeep = fmt.Errorf("JSON nested more than %d deep", record.MaxDepth)
	errTooMany = fmt.Errorf("JSON with more than %d values; split it into several records", record.MaxValues)
	errSyntax  = errors.New("not valid JSON")
)

// manyValues take a megabyte, which a parser does not keep from one document to the next.
const manyValues = 1 << 15

// Parser reads JSON into schemaless values. Objects keep their order, and
// numbers their spelling. Of two members with one name the last wins, as in
// Java, so that a transform never leaves a second copy untouched.
//
// jx reads every token. The Parser steps between them itself, so that it can
// pass over the member names that a stream repeats: see [lead].
//
// The zero Parser is ready; it is not safe for concurrent use.
type Parser struct {
	// KeepsText has objects and arrays keep their text, as [record.Value.Verbatim] gives it.
	// It is not for a caller that changes them in place.
	KeepsText bool

	arena  *record.Arena
	data   []byte
	at     int
	values int // read so far
	// escaped is where the next string with a backslash opens, or the end. Those before it need no copy.
	escaped int
	// odd is just past the last byte that a writer would not give back as it is, such as a space.
	odd int
	// err is the first failure. The parser then stands at the end, where every loop stops.
	err error

	members members
	fields  []record.Field
	items   []record.Value
}

// Parse returns the one JSON value in data. It borrows from data and from a.
func (p *Parser) Parse(a *record.Arena, data []byte) (record.Value, error) {
	p.open(a, data)
	v := p.value(&p.members.root, 0)
	if p.peek(); p.at < len(data) {
		p.fail(errSyntax)
	}
	if p.values > manyValues { // what is left on the stacks would keep all of them alive
		p.fields, p.items = nil, nil
	}
	if p.err != nil {
		return record.Value{}, explain(data, p.err)
	}
	return v, nil
}

func (p *Parser) open(a *record.Arena, data []byte) {
	p.arena, p.data, p.at, p.values, p.odd, p.err = a, data, 0, 1, 0, nil
	p.fields, p.items = p.fields[:0], p.items[:0]
	p.members.begin()
	if p.findEscaped(); !utf8.Valid(data) {
		p.fail(errNotUTF8)
	}
}

func (p *Parser) fail(err error) record.Value {
	if p.at = len(p.data); p.err == nil {
		p.err = err
	}
	return record.Value{}
}

// peek passes over white space, and returns the next byte, or 0 at the end.
func (p *Parser) peek() byte {
	for ; p.at < len(p.data); p.at++ {
		if c := p.data[p.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
		p.odd = p.at + 1
	}
	return 0
}

// take passes over c, if it is next.
func (p *Parser) take(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.at++
	return true
}

func (p *Parser) findEscaped() {
	rest := p.data[p.at:]
	if i := bytes.IndexByte(rest, '\\'); i >= 0 {
		p.escaped = p.at + bytes.LastIndexByte(rest[:i], '"')
	} else {
		p.escaped = len(p.data)
	}
}

// value reads the value of a member, or an item in that.
func (p *Parser) value(of *member, depth int) record.Value {
	first := p.peek()
	switch {
	case first == '"':
		return p.text()
	case first != '{' && first != '[':
		return p.word(first)
	case depth == record.MaxDepth:
		return p.fail(errTooDeep)
	case first == '{':
		return p.object(of, depth+1)
	default:
		return p.array(of, depth+1)
	}
}

// count counts a member or an item.
func (p *Parser) count() {
	if p.values++; p.values > record.MaxValues {
		p.fail(errTooMany)
	}
}

// word reads a number, true, false or null.
func (p *Parser) word(first byte) record.Value {
	tokens := jx.DecodeBytes(p.data[p.at:])
	switch first {
	case 'n':
		if tokens.Null() == nil {
			p.at += len("null")
			return record.Value{}
		}
	case 't', 'f':
		if truth, err := tokens.Bool(); err == nil {
			p.at += len(strconv.FormatBool(truth))
			return record.Bool(truth)
		}
	default:
		if token, err := tokens.Raw(); err == nil {
			p.at += len(token)
			return record.Number(record.TextOf(token))
		}
	}
	return p.fail(errSyntax)
}

func (p *Parser) text() record.Value {
	if p.at >= p.escaped {
		return p.escapedText()
	}
	text, err := jx.DecodeBytes(p.data[p.at:]).StrBytes()
	if err != nil {
		return p.fail(errSyntax)
	}
	p.at += len(text) + len(`""`)
	return record.PlainString(record.TextOf(text), unchecked.Promise{})
}

func (p *Parser) escapedText() record.Value {
	token, err := jx.DecodeBytes(p.data[p.at:]).Raw()
	if err != nil {
		return p.fail(errSyntax)
	}
	if p.at += len(token); p.KeepsText && !isEscapedAsWritten(token) {
		p.odd = p.at
	}
	p.findEscaped()
	text, err := jx.DecodeBytes(token).StrAppend(p.arena.Bytes(len(token)))
	if err != nil {
		return p.fail(errSyntax)
	}
	return record.String(record.TextOf(text))
}

func (p *Parser) object(in *member, depth int) record.Value {
	p.members.objects++
	opening, start, number, mayRepeat := p.at, len(p.fields), p.members.objects, false
	shape := record.EmptyShape
	for expected := &in.first; ; {
		// The usual lead and the usual value are read here, since calls are much of a member's cost.
		var name string
		m := expected.to
		if p.follows(expected) {
			p.at, expected.misses, name = p.at+len(expected.text), 0, m.name.String()
		} else if m, name = p.otherLead(in, expected); m == nil {
			break
		}
		mayRepeat, m.object = mayRepeat || m.object >= number, number
		shape, expected = shape.With(&m.name), &m.next
		p.count()
		var v record.Value
		if at := p.at; at >= p.escaped || p.data[at] != '"' {
			v = p.value(m, depth)
		} else if text, err := jx.DecodeBytes(p.data[at:]).StrBytes(); err == nil {
			v, p.at = record.PlainString(record.TextOf(text), unchecked.Promise{}), at+len(text)+len(`""`)
		} else {
			p.fail(errSyntax)
		}
		n := len(p.fields)
		if n == cap(p.fields) {
			p.fields = doubled(p.fields)
		}
		p.fields = p.fields[:n+1]
		f := &p.fields[n] // filled in place, which spares a copy
		f.Name, f.Value = name, v
	}
	fields := p.fields[start:]
	p.fields = p.fields[:start]
	if mayRepeat && p.arena.Repeated(fields) >= 0 {
		fields, shape, p.odd = lastOfEachName(fields), 0, p.at
	}
	var object record.Value
	switch {
	case isLarge(len(fields), start):
		object, p.fields = record.Object(fields), doubled(p.fields)
	case len(fields) > 0 && p.isVerbatimFrom(opening):
		object = p.arena.VerbatimObject(fields, record.TextOf(p.data[opening:p.at]), unchecked.Promise{})
	default:
		object = record.Object(p.arena.CloneFields(fields, 0))
	}
	return object.WithShape(shape, unchecked.Promise{})
}

// isVerbatimFrom reports whether what has been read since opening is to be written as it is.
func (p *Parser) isVerbatimFrom(opening int) bool {
	return p.KeepsText && p.odd <= opening && !p.members.spaced
}

func (p *Parser) array(in *member, depth int) record.Value {
	opening, start := p.at, len(p.items)
	for first := true; p.item(first); first = false {
		p.count()
		v := p.value(in, depth)
		if len(p.items) == cap(p.items) {
			p.items = doubled(p.items)
		}
		p.items = append(p.items, v)
	}
	items := p.items[start:]
	switch p.items = p.items[:start]; {
	case isLarge(len(items), start):
		p.items = doubled(p.items)
		return record.Array(items)
	case len(items) > 0 && p.isVerbatimFrom(opening):
		return p.arena.VerbatimArray(items, record.TextOf(p.data[opening:p.at]), unchecked.Promise{})
	}
	return record.Array(append(p.arena.Values(len(items)), items...))
}

// isLarge reports whether a container should keep the stack that it was gathered on. A copy
// would double its memory, and both would stay with the worker.
func isLarge(length, below int) bool { return length > manyValues && length > below }

// doubled returns a copy of a stack, with room for as much again. The small steps of append would
// leave five times its size as garbage.
func doubled[T record.Field | record.Value](stack []T) []T {
	return append(make([]T, 0, max(2*len(stack), 16)), stack...)
}

// item starts an array's first or next item, or else ends the array.
func (p *Parser) item(first bool) bool {
	switch {
	case first && p.take('['):
		return !p.take(']')
	case !first && p.take(','):
		return true
	case first || !p.take(']'):
		p.fail(errSyntax)
	}
	return false
}

func lastOfEachName(fields []record.Field) []record.Field {
	positions, kept := map[string]int{}, fields[:0]
	for _, f := range fields {
		if i, seen := positions[f.Name]; seen {
			kept[i] = f
		} else {
			positions[f.Name], kept = len(kept), append(kept, f)
		}
	}
	return kept
}

// explain replaces the tokeniser's error, which quotes the input, by one that says where.
func explain(data []byte, err error) error {
	switch {
	case len(data) > 5 && data[0] == 0 && json.Valid(data[5:]):
		return errors.New("not JSON: it is JSON behind a Schema Registry's id; use JsonSchemaConverter")
	case len(data) >= 5 && data[0] == 0:
		return errors.New("not JSON: it starts with byte 0, as data from a Schema Registry does; " +
			"use AvroConverter or ProtobufConverter")
	case len(data) > 18 && data[0] == 3 && json.Valid(data[18:]):
		return errors.New("not JSON: it is JSON behind AWS Glue's id; use Glue's jsonschema.JsonSchemaConverter")
	case len(data) >= 18 && data[0] == 3:
		return errors.New("not JSON: it starts with byte 3, as data from AWS Glue Schema Registry does; " +
			"use AWSKafkaAvroConverter, ProtobufSchemaConverter or jsonschema.JsonSchemaConverter")
	case errors.Is(err, errTooDeep), errors.Is(err, errTooMany), errors.Is(err, errNotUTF8):
		return err
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return fmt.Errorf("%w at byte %d of %d", errSyntax, syntax.Offset, len(data))
	}
	return errSyntax
}

// ParseNumber returns the number that text spells, if JSON spells it so.
func ParseNumber(text string) (record.Value, bool) {
	if text == "" || text[0] != '-' && text[0]-'0' > 9 || !jx.Valid(record.BytesOf(text)) {
		return record.Value{}, false
	}
	return record.Number(text), true
}
