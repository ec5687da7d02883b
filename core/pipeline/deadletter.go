package pipeline

import (
	"cmp"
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

	DeadLetterFormat = "1"
)

// IsErrorHeader reports whether a dead letter added h to its input.
func IsErrorHeader(h record.Header) bool {
	return strings.HasPrefix(h.Key, ConnectHeaderPrefix) || strings.HasPrefix(h.Key, SluiceHeaderPrefix)
}

// IsDeadLetter tells the dead letters in a [Batch] from the results.
func (p *Pipeline) IsDeadLetter(m *record.Message) bool {
	if m.Topic != p.DeadLetterTopic {
		return false
	}
	_, marked := m.Header(HeaderFormat)
	return marked
}

func (w *Worker) deadLetter(bad *RecordError) error {
	letter := record.Message{Meta: record.NewMeta(w.DeadLetterTopic), Key: w.in.Key, Value: w.in.Value}
	letter.Partition = w.in.Partition
	context := w.errorHeaders(bad)
	letter.Headers = slices.Concat(w.in.Headers, context)
	if limit := w.options.MaxMessageBytes; limit != nil {
		to := destination{topic: letter.Topic, subscribed: slices.Contains(w.Topics, letter.Topic)}
		if err := w.refuseLoop(&to, "errors.deadletterqueue.topic.name"); err != nil {
			return err
		}
		if letter.Size() > limit(letter.Topic) {
			size := strconv.Itoa(len(letter.Key) + len(letter.Value))
			letter.Key, letter.Value = nil, []byte{}
			letter.Headers = slices.Concat(context, []record.Header{{Key: HeaderOmitted, Value: []byte(size)}})
		}
	}
	letter.Key, letter.Value = w.out.arena.CloneBytes(letter.Key), w.out.arena.CloneBytes(letter.Value)
	letter.Headers = w.out.cloneHeaders(letter.Headers)
	w.out.Messages = append(w.out.Messages, letter)
	w.out.hold(letter.Size())
	return nil
}

func (w *Worker) errorHeaders(bad *RecordError) (headers []record.Header) {
	add := func(key, text string) {
		if text != "" {
			headers = append(headers, record.Header{Key: key, Value: []byte(text)})
		}
	}
	addNumber := func(key string, n int64) {
		if n != record.None {
			add(key, strconv.FormatInt(n, 10))
		}
	}
	add(HeaderTopic, bad.Topic)
	addNumber(HeaderPartition, int64(bad.Partition))
	addNumber(HeaderOffset, bad.Offset)
	add(HeaderConnector, w.Name)
	add(HeaderTask, "0")
	add(HeaderStage, string(bad.Stage))
	add(HeaderClass, bad.Class)
	add(HeaderException, "org.apache.kafka.connect.errors.DataException")
	add(HeaderMessage, bad.Cause())
	add(HeaderFormat, DeadLetterFormat)
	add(HeaderFile, bad.Place.File)
	addNumber(HeaderLine, cmp.Or(bad.Place.Number, record.None))
	addNumber(HeaderTimestamp, w.in.Timestamp)
	return append(headers, w.in.ErrorHeaders...)
}
