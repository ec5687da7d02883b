package files

import (
	"context"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/core/record"
)

// HeaderLayout is the header of a dead letter from a file that holds its [Layout], as JSON.
const HeaderLayout = pipeline.HeaderLayout

// Layout is all that is needed to decode a file's rows. Users store it in dead
// letters, so its JSON is part of [pipeline.DeadLetterFormat].
type Layout struct {
	// Format names the [Format] that decodes the rows.
	Format string `json:"format"`

	Dialect
	Columns []string `json:"columns,omitempty"`
	// Optional is how many of the last columns had no name. A row has those only where it fills them.
	Optional int `json:"optional,omitempty"`
	// Copies has the header's name for each column that repeats one, and so was given another.
	Copies      map[string]string `json:"copies,omitempty"`
	EmptyAsNull bool              `json:"emptyAsNull,omitempty"`
	// Nulls are the cells that stand for null, and Numbers is how numbers are written.
	Nulls   []string        `json:"nulls,omitempty"`
	Numbers record.Notation `json:"numbers,omitempty"`
	// TitleLines is how many lines above the header were taken for a title.
	TitleLines int64 `json:"-"`

	// Schema is the Avro schema of the rows of an Avro or a Parquet file. Other formats may keep any JSON here.
	Schema json.RawMessage `json:"schema,omitempty"`

	// Written is when a file whose times have no year was written, in seconds since 1970.
	Written int64 `json:"written,omitempty"`
	// Folders are added to each row as fields.
	Folders []Folder `json:"folders,omitempty"`

	decoders func() codec.Decoder
	note     string
}

// NewDecoder returns a decoder of rows for one worker. The layout must be a [Reader]'s, or that of JSON.
func (l Layout) NewDecoder() codec.Decoder {
	if l.decoders == nil {
		return newJSONDecoder()
	}
	if len(l.Folders) > 0 {
		return folderDecoder{l.decoders(), l.Folders}
	}
	return l.decoders()
}

// withDecoders returns l with its decoders set, and the format that it names.
func (l Layout) withDecoders(settings Settings) (_ Layout, _ Format, err error) {
	f, _ := settings.format(l.Format)
	if f.Decoders == nil {
		return l, f, fmt.Errorf("this program cannot read the format %.40q", l.Format)
	}
	l.decoders, err = f.Decoders(l)
	return l, f, err
}

// Header returns the header that [DeadLetterDecoder] reads.
func (l Layout) Header() record.Header {
	text, _ := json.Marshal(l) // its schema has been parsed
	return record.Header{Key: HeaderLayout, Value: text}
}

// DeadLetterDecoder returns a decoder for the raw row in a dead letter whose
// [HeaderLayout] is header. Text that is not UTF-8 is read as settings now say.
func DeadLetterDecoder(header []byte, settings Settings) (codec.Decoder, error) {
	var l Layout
	if err := json.Unmarshal(header, &l); err != nil {
		return nil, fmt.Errorf("the header %s is not valid: %w", HeaderLayout, err)
	}
	l, f, err := l.withDecoders(settings)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the header %s: %w", HeaderLayout, err)
	case f.Open != nil, l.Schema != nil:
		return l.NewDecoder(), nil
	default:
		return recoder{l.NewDecoder(), settings.Encoding}, nil
	}
}

// recoder decodes rows that failed because input.encoding was wrong.
type recoder struct {
	codec.Decoder
	encoding Encoding
}

func (r recoder) Decode(ctx context.Context, a *record.Arena, meta *record.Meta, data []byte) (record.Value, error) {
	if !utf8.Valid(data) {
		var err error
		if data, _, err = transform.Bytes(r.encoding.decoder(), data); err != nil {
			return record.Value{}, errEncoding
		}
	}
	return r.Decoder.Decode(ctx, a, meta, data)
}
