// Package randomid makes random UUIDs in a record's arena, where package uuid would allocate for each.
package randomid

import (
	"crypto/rand"
	"encoding/hex"

	"github.com/sluice/sluice/core/record"
)

// New returns the text of a UUID of version 4.
func New(a *record.Arena) string {
	id := a.Bytes(16)[:16]
	_, _ = rand.Read(id) // it never fails
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	text := hex.AppendEncode(a.Bytes(36), id[:4])
	for _, group := range [...][]byte{id[4:6], id[6:8], id[8:10], id[10:]} {
		text = hex.AppendEncode(append(text, '-'), group)
	}
	return record.TextOf(text)
}
