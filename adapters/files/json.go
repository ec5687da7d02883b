package files

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"unicode/utf8"

	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/codec/jsoncodec"
	"github.com/sluice/sluice/core/record"
)

const jsonSpace = " \t\r\n"

var (
	errArrayEnd    = errors.New("the array has ended")
	errArrayOpen   = errors.New("the JSON array is never closed: the file is truncated")
	errArraySyntax = errors.New("not valid JSON, so the rest of the array cannot be told apart")
	errJSONSyntax  = errors.New("not valid JSON, and larger than input.max.row.bytes, " +
		"so the next value cannot be found")
)

func jsonFormat() Format {
	return Format{
		Name:     FormatJSON,
		Endings:  []string{".json", ".jsonl", ".ndjson"},
		Decoders: stateless(newJSONDecoder),
		fits:     func(t *text, settings Settings) bool { return settings.Records != "" || looksLikeJSON(t.data()) },
		start: func(t *text, settings Settings) error {
			if t.next = newJSONSplitter(&t.window).next; settings.Records != "" {
				t.startRecords(settings.recordsPath)
			}
			return nil
		},
	}
}

type jsonDecoder struct{ parser jsoncodec.Parser }

func newJSONDecoder() codec.Decoder { return &jsonDecoder{jsoncodec.Parser{KeepsText: true}} }

func (d *jsonDecoder) Decode(_ context.Context, a *record.Arena, _ *record.Meta, data []byte) (record.Value, error) {
	v, err := d.parser.Parse(a, data)
	if err != nil && !utf8.Valid(data) {
		err = errEncoding
	}
	return v, err
}

// looksLikeJSON tells JSON from text such as "[2020-09-24 20:45] info" and "{main} started".
func looksLikeJSON(head []byte) bool {
	head = bytes.TrimLeft(head, jsonSpace)
	objects := bytes.Count(head, []byte("\n{\""))
	if len(head) == 0 || head[0] != '{' && head[0] != '[' {
		return objects > 0 && 2*objects >= bytes.Count(head, []byte{'\n'}) // JSON lines whose first is bad
	}
	rest := bytes.TrimLeft(head[1:], jsonSpace)
	if len(rest) == 0 || rest[0] == '"' || rest[0] == '{' || objects > 0 {
		return true
	}
	values := json.NewDecoder(bytes.NewReader(head))
	for range 2 {
		if _, invalid := errors.AsType[*json.SyntaxError](values.Decode(new(json.RawMessage))); invalid {
			return false
		}
	}
	return true
}

// jsonSplitter finds values that follow one another, on lines or not, and the
// elements of an array that holds the file's rows. It leaves checking them to the decoder.
type jsonSplitter struct {
	*window
	unwrap bool // whether an outermost array holds rows, and is not one
	nested bool // whether the array is in an object, whose splitter goes on after it
	indent int  // of the line that the window is on
	// Within an array: whether an element may come next, and whether one must.
	mayStart, mustStart bool
}

func newJSONSplitter(w *window) *jsonSplitter {
	head := bytes.TrimLeft(w.data(), jsonSpace)
	s := &jsonSplitter{window: w, unwrap: bytes.HasPrefix(head, []byte("["))}
	if s.unwrap && !bytes.HasPrefix(bytes.TrimLeft(head[1:], jsonSpace), []byte("{")) {
		// [1,2] followed by more is the first of some JSON lines.
		n, outcome := new(jsonScan).feed(head)
		empty := outcome == closed && len(bytes.Trim(head[1:n-1], jsonSpace)) == 0
		s.unwrap = outcome != closed || empty || len(bytes.TrimLeft(head[n:], jsonSpace)) == 0
	}
	return s
}

func (s *jsonSplitter) next(row *Row) error {
	for {
		if len(s.data()) == 0 {
			if err := s.more(); IsEnd(err) && s.at.InArray {
				return s.fail(errArrayOpen)
			} else if err != nil {
				return err
			}
		}
		switch c := s.data()[0]; {
		case c == ' ' || c == '\t':
			s.indent++
			s.skip(1, 0)
		case c == '\n' || c == '\r':
			_, next, err := s.lineEnd(0)
			if err != nil {
				return err
			}
			s.indent = 0
			s.skip(next, 1)
		case !s.at.InArray && (c != '[' || !s.unwrap):
			return s.outermost(row)
		case !s.at.InArray:
			s.at.InArray, s.mayStart = true, true
			s.skip(1, 0)
		case c == ']' && !s.mustStart:
			s.at.InArray = false
			if s.skip(1, 0); s.nested {
				return errArrayEnd
			}
		case c == ',' && !s.mayStart:
			s.mayStart, s.mustStart = true, true
			s.skip(1, 0)
		case c == ',' || c == ']' || !s.mayStart:
			return s.fail(errArraySyntax)
		default:
			return s.element(row)
		}
	}
}

func (s *jsonSplitter) element(row *Row) error {
	switch end, outcome, err := s.scan(row); {
	case err != nil:
		return err
	case outcome == unfinished:
		return s.fail(errArrayOpen)
	case outcome == broken:
		return s.fail(errArraySyntax)
	case outcome == closed:
		s.take(row, end, end, countLines(s.data()[:end]))
	}
	s.mayStart, s.mustStart = false, false
	return nil
}

// outermost reads a value that is in no array.
func (s *jsonSplitter) outermost(row *Row) error {
	data := s.data()
	if end := s.findBreak(0); data[0] != '{' && data[0] != '[' || end < len(data) && isOneObject(data[:end]) {
		if s.indent = 0; end == len(data) || data[end] != '\n' {
			return s.takeLine(row)
		}
		s.take(row, end, end+1, 1)
		return nil
	}
	end, outcome, err := s.scan(row)
	switch {
	case err != nil || outcome == dropped:
		return err
	case outcome == closed:
		end, err = s.withDebris(end)
	default:
		end, err = s.brokenEnd()
	}
	if errors.Is(err, errOverLimit) {
		return s.fail(errJSONSyntax)
	} else if err == nil {
		s.take(row, end, end, countLines(s.data()[:end]))
	}
	return err
}

// isOneObject is the quick way through JSON lines. It reports whether line's
// braces pair up, with none between two values. If unsure, it says no.
func isOneObject(line []byte) bool {
	last := len(line) - 1
	if line[0] != '{' || line[last] != '}' {
		return false
	}
	for i, objects := 0, 1; ; objects++ {
		if i += bytes.IndexByte(line[i:], '}') + 1; i > last {
			return bytes.Count(line, []byte{'{'}) == objects
		}
		if c := line[i]; c != ',' && c != '}' && c != ']' {
			return false
		}
	}
}

// withDebris returns end, or the line's end if what follows on it starts no
// value: a line with stray text fails as a whole.
func (s *jsonSplitter) withDebris(end int) (int, error) {
	for i := end; !s.stream || i < len(s.data()); i++ {
		switch c, err := s.peek(i); {
		case errors.Is(err, errOverLimit):
			return end, nil
		case err != nil || c == '\n' || c == '\r' || c == '{' || c == '[':
			return end, err
		case c != ' ' && c != '\t':
			end, _, err = s.lineEnd(i)
			return end, err
		}
	}
	return end, nil
}

// brokenEnd returns the end of a value whose brackets or quotes do not pair up.
// It has its first line, and those after it that are indented further or close it.
func (s *jsonSplitter) brokenEnd() (int, error) {
	for from := 0; ; {
		end, next, err := s.lineEnd(from)
		if err != nil || next == end {
			return end, err
		}
		c := byte(' ')
		for from = next; err == nil && from <= next+s.indent && (c == ' ' || c == '\t'); from++ {
			c, err = s.peek(from)
		}
		if err != nil || c != ' ' && c != '\t' && c != '}' && c != ']' {
			return end, err
		}
	}
}

// scan finds the end of the value that the window starts with. One that is
// over the limit is dropped: it is consumed, and row says so.
func (s *jsonSplitter) scan(row *Row) (end int, result outcome, err error) {
	var value jsonScan
	from := s.at
	for err == nil {
		n, found := value.feed(s.data()[end:])
		if end, result = end+n, found; result != unfinished {
			break
		}
		if err = s.extend(); errors.Is(err, errOverLimit) {
			n = len(bytes.TrimSuffix(s.data(), []byte{'\r'})) // it may be half a line end
			s.skip(n, countLines(s.data()[:n]))
			end, err = end-n, nil
		}
	}
	switch {
	case err != nil && !IsEnd(err):
		return 0, result, err
	case s.at == from:
		return end, result, nil
	case result != closed && (s.at.InArray || s.findBreak(0) < end || s.at.Lines > from.Lines):
		return 0, result, &lineError{errJSONSyntax, from.Lines + 1}
	case result == broken && s.findBreak(0) > end:
		return 0, result, s.fail(errJSONSyntax)
	}
	s.skip(end, countLines(s.data()[:end]))
	*row = Row{Line: from.Lines + 1, Err: &TooLongError{s.at.Offset - from.Offset, int64(s.limit)}}
	return 0, dropped, nil
}
