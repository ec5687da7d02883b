package jsoncodec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/go-faster/jx"
	"github.com/segmentio/asm/utf8"

	"github.com/sluice/sluice/core/record"
)

var (
	errNotUTF8 = errors.New("not JSON: the bytes are not UTF-8")
	errTooDeep = fmt.Errorf("JSON nested more than %d deep", record.MaxDepth)
	errSyntax  = errors.New("not valid JSON")
)

// Parser reads JSON into schemaless values. Objects keep their order, and
// numbers their spelling. Of two members with one name the last wins, as in
// Java, so that a transform never leaves a second copy untouched.
//
// The zero Parser is ready; it is not safe for concurrent use.
type Parser struct {
	tokens  jx.Decoder
	arena   *record.Arena
	escapes bool // whether the document has a backslash anywhere
	fields  []record.Field
	items   []record.Value
}

// Parse returns the one JSON value in data. It borrows from data and from a.
func (p *Parser) Parse(a *record.Arena, data []byte) (record.Value, error) {
	if !utf8.Valid(data) {
		return record.Value{}, explain(data, errNotUTF8)
	}
	p.tokens.ResetBytes(data)
	p.arena, p.escapes = a, bytes.IndexByte(data, '\\') >= 0
	p.fields, p.items = p.fields[:0], p.items[:0]
	v, err := p.value(0)
	if err == nil && !p.atEnd() {
		err = errSyntax
	}
	if err != nil {
		return record.Value{}, explain(data, err)
	}
	return v, nil
}

// atEnd reports whether nothing follows the value. Next cannot tell the end from a stray byte.
func (p *Parser) atEnd() bool {
	return p.tokens.Next() == jx.Invalid && errors.Is(p.tokens.Skip(), io.EOF)
}

func (p *Parser) value(depth int) (record.Value, error) {
	switch p.tokens.Next() {
	case jx.String:
		if p.escapes {
			text, err := p.tokens.StrAppend(p.arena.Buffer())
			return record.String(p.arena.KeepText(text)), err
		}
		text, err := p.tokens.StrBytes()
		return record.PlainString(record.TextOf(text)), err
	case jx.Number:
		literal, err := p.tokens.Raw()
		if err != nil {
			return record.Value{}, err
		}
		return record.Number(record.TextOf(literal)), nil
	case jx.Bool:
		b, err := p.tokens.Bool()
		return record.Bool(b), err
	case jx.Null:
		return record.Value{}, p.tokens.Null()
	case jx.Object:
		return p.object(depth + 1)
	case jx.Array:
		return p.array(depth + 1)
	default:
		return record.Value{}, errSyntax
	}
}

func (p *Parser) object(depth int) (record.Value, error) {
	if depth > record.MaxDepth {
		return record.Value{}, errTooDeep
	}
	members, err := p.tokens.ObjIter()
	if err != nil {
		return record.Value{}, err
	}
	start := len(p.fields)
	for members.Next() {
		v, err := p.value(depth)
		if err != nil {
			return v, err
		}
		p.fields = append(p.fields, record.Field{Name: record.TextOf(members.Key()), Value: v})
	}
	fields := p.arena.CloneFields(p.fields[start:], 0)
	p.fields = p.fields[:start]
	if p.arena.Repeated(fields) >= 0 {
		fields = lastOfEachName(fields)
	}
	return record.Object(fields), members.Err()
}

func (p *Parser) array(depth int) (record.Value, error) {
	if depth > record.MaxDepth {
		return record.Value{}, errTooDeep
	}
	elements, err := p.tokens.ArrIter()
	if err != nil {
		return record.Value{}, err
	}
	start := len(p.items)
	for elements.Next() {
		v, err := p.value(depth)
		if err != nil {
			return v, err
		}
		p.items = append(p.items, v)
	}
	items := append(p.arena.Values(len(p.items)-start), p.items[start:]...)
	p.items = p.items[:start]
	return record.Array(items), elements.Err()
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
	case errors.Is(err, errTooDeep), errors.Is(err, errNotUTF8):
		return err
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return fmt.Errorf("%w at byte %d of %d", errSyntax, syntax.Offset, len(data))
	}
	return errSyntax
}
