package binwriter

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/sluice/sluice/core/geo"
)

// A pool holds each of a column's texts once, as the file has it: a length byte, then the text.
type pool struct {
	data    []byte
	offsets map[string]uint32
	// latest is the offset last returned. Neighbouring ranges share most of their texts.
	latest uint32
}

// add returns the offset of text in the pool.
func (p *pool) add(text string) (uint32, error) { return p.intern(len(p.data), text) }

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
	entry := p.data[start:]
	offset, known := p.latest, bytes.HasPrefix(p.data[p.latest:start], entry)
	if !known {
		offset, known = p.offsets[string(entry)]
	}
	if known {
		p.data = p.data[:start]
	} else {
		offset = uint32(start)
		p.offsets[string(entry)] = offset
	}
	p.latest = offset
	return offset, nil
}
