package zipped

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/sluice/sluice/adapters/files"
)

// maxTokenBytes bounds a tag or a text, which package xml holds whole. A cell has 32,767 characters at most.
const maxTokenBytes = 1 << 20

var (
	errToken = errors.New("a text or a tag is longer than any that Excel writes")
	errXML   = errors.New("a part is not well-formed XML")
)

// part is the XML of one member of a workbook, as a stream of tags.
type part struct {
	in     io.Reader
	tokens *xml.Decoder
	unseen int // bytes read since the last token
	depth  int

	// The current tag: its name without a prefix, whether it opens or closes, and the text before it.
	name  string
	opens bool
	attrs []xml.Attr
	text  []byte
	err   error
}

func newPart(in io.Reader) *part {
	p := &part{in: in}
	p.tokens = xml.NewDecoder(p)
	return p
}

func (p *part) Read(b []byte) (int, error) {
	n, err := p.in.Read(b)
	if p.unseen += n; p.unseen > maxTokenBytes {
		return 0, errToken
	}
	return n, err
}

// next goes to the next tag, and reports whether there is one. If not, p.err may say why.
func (p *part) next() bool {
	for p.text, p.unseen = p.text[:0], 0; p.err == nil; {
		token, err := p.tokens.RawToken()
		switch t := token.(type) {
		case xml.StartElement:
			p.name, p.opens, p.attrs, p.depth = t.Name.Local, true, t.Attr, p.depth+1
			return true
		case xml.EndElement:
			p.name, p.opens, p.depth = t.Name.Local, false, p.depth-1
			return true
		case xml.CharData:
			p.text = append(p.text, t...)
		}
		if files.IsEnd(err) && p.depth == 0 {
			return false
		}
		if errors.As(err, new(*xml.SyntaxError)) { // its message may quote a cell
			err = errXML
		}
		p.err = files.Damaged("xlsx", err)
	}
	return false
}

func (p *part) isStart(name string) bool { return p.opens && p.name == name }

func (p *part) attr(name string) string {
	for _, a := range p.attrs {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// appendRichText reads on to the end of the current element, and appends the text of its
// runs. It leaves out the guides to pronunciation that Japanese text has.
func (p *part) appendRichText(dst []byte) []byte {
	start, phonetic := len(dst), false
	for depth := p.depth; p.next() && p.depth >= depth; {
		if p.name == "rPh" {
			phonetic = p.opens
		} else if p.name == "t" && !p.opens && !phonetic {
			dst = appendUnescaped(dst, p.text)
		}
		if len(dst)-start > maxTokenBytes {
			p.err = files.Damaged("xlsx", errToken)
		}
	}
	return dst
}

// appendUnescaped reads _x000D_ and its like, by which Excel writes what XML cannot hold.
func appendUnescaped(dst, text []byte) []byte {
	for {
		i := bytes.Index(text, []byte("_x"))
		if i < 0 {
			return append(dst, text...)
		}
		r, rest, ok := cutEscape(text[i:])
		if !ok {
			dst, text = append(dst, text[:i+len("_x")]...), text[i+len("_x"):]
			continue
		}
		// An escape is a unit of UTF-16, so an emoji takes two.
		if low, after, _ := cutEscape(rest); utf16.DecodeRune(r, low) != utf8.RuneError {
			r, rest = utf16.DecodeRune(r, low), after
		}
		dst, text = utf8.AppendRune(append(dst, text[:i]...), r), rest
	}
}

// cutEscape reads the escape that text starts with, if it does.
func cutEscape(text []byte) (unit rune, rest []byte, ok bool) {
	const size = len("_x000D_")
	if len(text) < size || !bytes.HasPrefix(text, []byte("_x")) || text[size-1] != '_' {
		return 0, text, false
	}
	code, err := strconv.ParseUint(string(text[2:size-1]), 16, 16)
	return rune(code), text[size:], err == nil
}
