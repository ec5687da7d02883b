package binwriter

import (
	"errors"
	"fmt"

	"github.com/sluice/sluice/core/geo"
)

// A pool holds each distinct text once, encoded as the file has it: a length byte, then the text.
type pool struct {
	data    []byte
	offsets map[string]uint32
}

// add returns the offset of text in the pool. Neighbouring ranges share most of their texts, so it
// first tries likely, an offset that it returned before, or zero.
func (p *pool) add(text string, likely uint32) (uint32, error) {
	if entry := p.data[likely:]; len(entry) > 0 && string(entry[1:1+int(entry[0])]) == text {
		return likely, nil
	}
	return p.intern(len(p.data), text)
}

// addCountry returns the offset of a country's code, which has the name at a fixed distance.
func (p *pool) addCountry(code, name string) (uint32, error) {
	if len(code) >= geo.CountryNameOffset {
		return 0, errors.New("a country code has at most two letters")
	}
	start := len(p.data)
	padded := [geo.CountryNameOffset]byte{byte(len(code)), ' ', ' '}
	copy(padded[1:], code)
	p.data = append(p.data, padded[:]...)
	return p.intern(start, name)
}

// intern ends the entry that began at start with text, and takes it back if the pool has it.
func (p *pool) intern(start int, text string) (uint32, error) {
	if len(text) > geo.MaxTextSize {
		return 0, fmt.Errorf("a text has at most %d bytes", geo.MaxTextSize)
	}
	p.data = append(append(p.data, byte(len(text))), text...)
	if offset, ok := p.offsets[string(p.data[start:])]; ok {
		p.data = p.data[:start]
		return offset, nil
	}
	p.offsets[string(p.data[start:])] = uint32(start)
	return uint32(start), nil
}
