package jsoncodec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-faster/jx"
	"github.com/segmentio/asm/utf8"

	"github.com/sluice/sluice/core/record"
)

var (
	errNotUTF8 = errors.New("not JSON: the bytes are not UTF-8")
	errTooDeep = fmt.Errorf("JSON nested more than %d deep", record.MaxDepth)
	errTooMany = fmt.Errorf("JSON with more than %d values; split it into several records", record.MaxValues)
	errSyntax  = errors.New("not valid JSON")
)

// Parser reads JSON into schemaless values. Objects keep their order, and
// numbers their spelling. Of two members with one name the last wins, as in
// Java, so that a transform never leaves a second copy untouched.
//
// jx reads every token. The Parser steps between them itself, so that it can
// pass over the member names that a stream repeats: see [lead].
//
// The zero Parser is ready; it is not safe for concurrent use.
type Parser struct {
	tokens jx.Decoder
	arena  *record.Arena
	data   []byte
	at     int
	values int // read so far
	// backslash is where the next one is, or the end. Strings that close before it need no copy.
	backslash int

	leads  leads
	fields []record.Field
	items  []record.Value
}

// Parse returns the one JSON value in data. It borrows from data and from a.
func (p *Parser) Parse(a *record.Arena, data []byte) (record.Value, error) {
	if !utf8.Valid(data) {
		return record.Value{}, explain(data, errNotUTF8)
	}
	p.arena, p.data, p.at, p.values = a, data, 0, 0
	p.fields, p.items, p.leads.next = p.fields[:0], p.items[:0], 0
	p.findBackslash()
	v, err := p.value(0)
	if p.peek(); err == nil && p.at < len(data) {
		err = errSyntax
	}
	if err != nil {
		return record.Value{}, explain(data, err)
	}
	return v, nil
}

// peek passes over white space, and returns the next byte, or 0 at the end.
func (p *Parser) peek() byte {
	for ; p.at < len(p.data); p.at++ {
		if c := p.data[p.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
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

func (p *Parser) findBackslash() {
	p.backslash = len(p.data)
	if i := bytes.IndexByte(p.data[p.at:], '\\'); i >= 0 {
		p.backslash = p.at + i
	}
}

func (p *Parser) value(depth int) (record.Value, error) {
	first := p.peek()
	switch p.values++; {
	case p.values > record.MaxValues:
		return record.Value{}, errTooMany
	case first == '"':
		return p.text()
	case first != '{' && first != '[':
	case depth == record.MaxDepth:
		return record.Value{}, errTooDeep
	case first == '{':
		return p.object(depth + 1)
	default:
		return p.array(depth + 1)
	}
	p.tokens.ResetBytes(p.data[p.at:])
	token, err := p.tokens.Raw()
	p.at += len(token)
	switch {
	case err != nil || first == 'n':
		return record.Value{}, err
	case first == 't' || first == 'f':
		return record.Bool(first == 't'), nil
	default:
		return record.Number(record.TextOf(token)), nil
	}
}

func (p *Parser) text() (record.Value, error) {
	p.tokens.ResetBytes(p.data[p.at:])
	if p.backslash == len(p.data) || bytes.IndexByte(p.data[p.at+1:p.backslash], '"') >= 0 {
		text, err := p.tokens.StrBytes()
		p.at += len(text) + len(`""`)
		return record.PlainString(record.TextOf(text)), err
	}
	token, err := p.tokens.Raw()
	if err != nil {
		return record.Value{}, err
	}
	p.at += len(token)
	p.findBackslash()
	p.tokens.ResetBytes(token)
	text, err := p.tokens.StrAppend(p.arena.Bytes(len(token)))
	return record.String(record.TextOf(text)), err
}

func (p *Parser) object(depth int) (record.Value, error) {
	start := len(p.fields)
	for opening := byte('{'); p.at < len(p.data); opening = ',' {
		expected := p.leads.current()
		name, ok := expected.match(p.data[p.at:], opening)
		if ok {
			p.at += int(expected.length)
		} else if name, ok = p.readLead(opening); !ok {
			break
		}
		p.leads.next++
		v, err := p.value(depth)
		if err != nil {
			return v, err
		}
		p.fields = append(p.fields, record.Field{})
		f := &p.fields[len(p.fields)-1] // filled in place, which spares a copy
		f.Name, f.Value = name, v
	}
	if len(p.fields) == start && !p.take('{') || !p.take('}') {
		return record.Value{}, errSyntax
	}
	fields := p.arena.CloneFields(p.fields[start:], 0)
	p.fields = p.fields[:start]
	if p.arena.Repeated(fields) >= 0 {
		fields = lastOfEachName(fields)
	}
	return record.Object(fields), nil
}

// readLead reads and remembers a member's lead. If none is next, it reads nothing.
func (p *Parser) readLead(opening byte) (name string, ok bool) {
	start := p.at
	if p.take(opening) && p.peek() == '"' {
		nameAt := p.at + 1 - start
		if v, err := p.text(); err == nil && p.take(':') {
			if v.IsPlain() {
				p.leads.remember(p.data[start:p.at], opening, nameAt, len(v.Text()))
			}
			return v.Text(), true
		}
	}
	p.at = start
	return "", false
}

func (p *Parser) array(depth int) (record.Value, error) {
	start := len(p.items)
	p.at++
	for more := p.peek() != ']'; more; more = p.take(',') {
		v, err := p.value(depth)
		if err != nil {
			return v, err
		}
		p.items = append(p.items, v)
	}
	if !p.take(']') {
		return record.Value{}, errSyntax
	}
	items := append(p.arena.Values(len(p.items)-start), p.items[start:]...)
	p.items = p.items[:start]
	return record.Array(items), nil
}

func lastOfEachName(fields []record.Field) []record.Field {
	positions, kept := make(map[string]int, len(fields)), fields[:0]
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
	case len(data) >= 5 && data[0] == 0:
		return errors.New("not JSON: it starts with byte 0, as Avro from a Schema Registry does; use AvroConverter")
	case errors.Is(err, errTooDeep), errors.Is(err, errTooMany), errors.Is(err, errNotUTF8):
		return err
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return fmt.Errorf("%w at byte %d of %d", errSyntax, syntax.Offset, len(data))
	}
	return errSyntax
}
