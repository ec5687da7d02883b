package pipeline

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/core/record"
)

// A dead letter is the input's key, value and headers, followed by these. Users
// store dead letters, so their meaning is fixed for each DeadLetterFormat.
const (
	ConnectHeaderPrefix = "__connect.errors."
	HeaderTopic         = ConnectHeaderPrefix + "topic"
	HeaderPartition     = ConnectHeaderPrefix + "partition"
	HeaderOffset        = ConnectHeaderPrefix + "offset"
	HeaderConnector     = ConnectHeaderPrefix + "connector.name"
	HeaderTask          = ConnectHeaderPrefix + "task.id"
	HeaderStage         = ConnectHeaderPrefix + "stage"
	HeaderClass         = ConnectHeaderPrefix + "class.name"
	HeaderException     = ConnectHeaderPrefix + "exception.class.name"
	HeaderMessage       = ConnectHeaderPrefix + "exception.message"

	SluiceHeaderPrefix = "__sluice.errors."
	HeaderFormat       = SluiceHeaderPrefix + "format"
	HeaderFile         = SluiceHeaderPrefix + "file"
	HeaderLine         = SluiceHeaderPrefix + "line"
	// HeaderTimestamp is the input's. The dead letter's own is when it failed,
	// so that retention does not remove an old record at once.
	HeaderTimestamp = SluiceHeaderPrefix + "timestamp"
	// HeaderOmitted is the size of an input that was too large to carry. The
	// dead letter then only points to it.
	HeaderOmitted = SluiceHeaderPrefix + "omitted.bytes"

	// These hold the input's [Origin].
	HeaderCaller    = SluiceHeaderPrefix + "caller"
	HeaderLayout    = SluiceHeaderPrefix + "layout"
	HeaderKeyLayout = SluiceHeaderPrefix + "key.layout"
	HeaderKeyField  = SluiceHeaderPrefix + "key.field"
	HeaderWriteAs   = SluiceHeaderPrefix + "write.as"
	HeaderSeparator = SluiceHeaderPrefix + "write.separator"

	DeadLetterFormat = "1"
)

// Way is how a record came.
type Way uint8

// The ways in.
const (
	FromTopic Way = iota
	FromFile
	FromCaller
)

// JSONLayout is the [Origin.Layout] of a key or value that is plain JSON, whatever its converter reads.
const JSONLayout = `{"format":"json"}`

// Origin is all, besides its message, that decides what becomes of an input.
// A dead letter keeps it, so that a replay gives what the first try would have.
type Origin struct {
	Way Way
	// Layout and KeyLayout say, in the source's own terms, how the value and the key are decoded.
	// Without one, a topic's are read by the converters, and another source's key is text.
	Layout, KeyLayout string
	// Address is the caller's, if the pipeline wants it.
	Address string
	Rule
}

func (in *Input) way() Way {
	if in.Origin == nil {
		return FromTopic
	}
	return in.Origin.Way
}

// letterHeaders returns the headers that say why in is bad, and how it came.
func letterHeaders(in *Input, pipeline string, bad *RecordError) (headers []record.Header) {
	add := func(key, text string) {
		if text != "" {
			headers = append(headers, record.Header{Key: key, Value: []byte(text)})
		}
	}
	addNumber := func(key string, n, least int64) {
		if n >= least {
			add(key, strconv.FormatInt(n, 10))
		}
	}
	add(HeaderTopic, in.Topic)
	addNumber(HeaderPartition, int64(in.Partition), 0)
	addNumber(HeaderOffset, in.Offset, 0)
	add(HeaderConnector, pipeline)
	add(HeaderTask, "0")
	add(HeaderStage, string(bad.Stage))
	add(HeaderClass, bad.Class)
	add(HeaderException, "org.apache.kafka.connect.errors.DataException")
	add(HeaderMessage, bad.Cause())
	add(HeaderFormat, DeadLetterFormat)
	add(HeaderFile, in.Place.File)
	addNumber(HeaderLine, in.Place.Number, 1)
	addNumber(HeaderTimestamp, in.Timestamp, 0)
	if o := in.Origin; o != nil {
		if o.Way == FromCaller {
			headers = append(headers, record.Header{Key: HeaderCaller, Value: []byte(o.Address)})
		}
		add(HeaderLayout, o.Layout)
		add(HeaderKeyLayout, o.KeyLayout)
		add(HeaderKeyField, o.KeyField)
		add(HeaderWriteAs, o.WriteAs)
		add(HeaderSeparator, o.Separator)
	}
	addNumber(HeaderOmitted, in.Omitted, 1)
	return headers
}

// Letter is a dead letter, sluice's own or one that Connect wrote with context headers.
type Letter struct{ *record.Message }

// Text returns the header called key, or "".
func (l Letter) Text(key string) string {
	value, _ := l.Header(key)
	return record.TextOf(value)
}

func (l Letter) number(key string) int64 {
	n, err := strconv.ParseInt(l.Text(key), 10, 64)
	if err != nil {
		return record.None
	}
	return n
}

// Open returns the input that the letter was made from, without its decoders. It borrows from the letter.
// With an error, it still says where the input was.
func (l Letter) Open() (Input, error) {
	in := Input{Message: *l.Message, Place: Place{File: l.Text(HeaderFile)}, Omitted: max(l.number(HeaderOmitted), 0)}
	in.Key, in.Value = l.content()
	in.Meta = record.Meta{
		Topic:     l.Text(HeaderTopic),
		Partition: int32(l.number(HeaderPartition)),
		Offset:    l.number(HeaderOffset),
		Timestamp: l.number(HeaderTimestamp),
		Headers:   slices.DeleteFunc(slices.Clone(l.Headers), IsErrorHeader),
	}
	if line := l.number(HeaderLine); line != record.None {
		in.Place.Unit, in.Place.Number = "line", line
	}
	in.Origin = &Origin{
		Layout: l.Text(HeaderLayout), KeyLayout: l.Text(HeaderKeyLayout), Address: l.Text(HeaderCaller),
		Rule: Rule{l.Text(HeaderKeyField), l.Text(HeaderWriteAs), l.Text(HeaderSeparator)},
	}
	if _, called := l.Header(HeaderCaller); called {
		in.Origin.Way = FromCaller
	} else if in.Offset == record.None {
		in.Origin.Way = FromFile
	}
	// What was never in a topic has a partition only if it asked for one.
	in.Pinned = in.Offset == record.None && in.Partition != record.None

	switch format := l.Text(HeaderFormat); {
	case in.Topic == "":
		return in, errors.New("it does not say where it came from, so it is not a dead letter with context headers")
	case format == "":
		in.Timestamp = l.Timestamp // Connect keeps the record's
	case format != DeadLetterFormat && format != ownKeyFormat:
		return in, fmt.Errorf("it has format %.10q, from a later sluice; upgrade", format)
	}
	return in, nil
}

// IsErrorHeader reports whether a dead letter added h to its input.
func IsErrorHeader(h record.Header) bool {
	return strings.HasPrefix(h.Key, ConnectHeaderPrefix) || strings.HasPrefix(h.Key, SluiceHeaderPrefix)
}
