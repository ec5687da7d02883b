package avrocodec

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/sluice/sluice/core/codec/avrocodec/avsc"
)

// Registry is a Schema Registry. It is safe for concurrent use, and remembers its
// answers. Its errors are [record.Outage]s, but for an id that names no Avro schema.
type Registry interface {
	ByID(ctx context.Context, id int) (*avsc.Document, error)
	ByGUID(ctx context.Context, guid [16]byte) (*avsc.Document, error)
	// Latest returns the subject's latest version as it was at most maxAge ago,
	// or at any time if maxAge is negative.
	Latest(ctx context.Context, subject string, maxAge time.Duration) (Registered, error)
	// Register returns the id of a schema, which it adds to the subject if need be.
	Register(ctx context.Context, subject string, schema *avsc.Document, normalize bool) (id int, err error)
	// Lookup is Register for a schema that the subject must have already.
	Lookup(ctx context.Context, subject string, schema *avsc.Document, normalize bool) (id int, err error)
}

// ErrNoSubject is in the error of a [Registry] that does not have a subject.
var ErrNoSubject = errors.New("the subject does not exist")

// Registered is a schema with its id.
type Registered struct {
	*avsc.Document
	ID int
	// Version is the schema's place in the subject that it was found by, if any.
	Version int
}

// maxRehearsed is how many schemas a dry run remembers: it forgets the oldest,
// whose records have long been printed.
const maxRehearsed = 1 << 14

// rehearsal gives ids to the schemas of a dry run, from the top of the range,
// where they are not mistaken for a real registry's.
type rehearsal struct {
	mu      sync.Mutex
	last    int
	ids     map[string]int
	schemas map[int]*avsc.Document
}

func newRehearsal() *rehearsal {
	return &rehearsal{last: math.MaxInt32, ids: map[string]int{}, schemas: map[int]*avsc.Document{}}
}

func (r *rehearsal) register(schema *avsc.Document) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := schema.Root.String()
	if id, ok := r.ids[key]; ok {
		return id
	}
	r.last--
	r.ids[key], r.schemas[r.last] = r.last, schema
	if oldest, ok := r.schemas[r.last+maxRehearsed]; ok {
		delete(r.ids, oldest.Root.String())
		delete(r.schemas, r.last+maxRehearsed)
	}
	return r.last
}

// byID returns nil if r is nil, or did not give out id.
func (r *rehearsal) byID(id int) *avsc.Document {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.schemas[id]
}
