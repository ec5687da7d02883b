package loader

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/sluice/sluice/adapters/files"
	"github.com/sluice/sluice/adapters/s3"
	"github.com/sluice/sluice/core/pipeline"
)

// checkpointFormat is the version of [checkpoint] and of [ledgerName]. Clusters
// store both, so changing the meaning of either takes a new one.
const checkpointFormat = 1

// ledgerName returns the name of an object's consumer group and transactional id.
func ledgerName(p *pipeline.Pipeline, ref s3.Ref) string {
	identity := strings.Join([]string{p.Name, p.Topic, ref.Bucket, ref.Key, cmp.Or(ref.Version, ref.ETag)}, "\x00")
	return fmt.Sprintf("sluice-s3-%.64s-%.16x", p.Name, sha256.Sum256([]byte(identity)))
}

// checkpoint is how far an object has got. The zero checkpoint is none.
type checkpoint struct {
	Format int `json:"format"`
	// Object is for people who look at the group.
	Object string `json:"object"`
	files.Position
	Done bool `json:"done"`
	// These tell apart uploads of the same bytes under one key.
	Sequencer string `json:"sequencer,omitempty"`
	Modified  int64  `json:"modified"`
}

func parseCheckpoint(text string) (c checkpoint, err error) {
	var version struct{ Format int }
	if err := json.Unmarshal([]byte(text), &version); err != nil || version.Format != checkpointFormat {
		return c, fmt.Errorf("its checkpoint has format %d, and this version of sluice reads format %d", version.Format, checkpointFormat)
	}
	return c, json.Unmarshal([]byte(text), &c)
}

func (c checkpoint) String() string {
	const longestName = 400 // brokers take 4096 bytes of metadata, and JSON can need six for one
	c.Format, c.Object = checkpointFormat, fmt.Sprintf("%.*s", longestName, c.Object)
	text, _ := json.Marshal(c) // it has only plain fields
	return string(text)
}

// startFor returns where the load of an upload starts, given that c is stored. The
// same bytes uploaded again are loaded again, unless that is a try at finishing them.
func (c checkpoint) startFor(object *s3.Object, sequencer string) checkpoint {
	modified := max(object.Modified.Unix(), 0)
	newer := modified > c.Modified
	if sequencer != "" && c.Sequencer != "" {
		newer = follows(sequencer, c.Sequencer)
	}
	if c.Done && newer {
		c = checkpoint{}
	}
	if follows(sequencer, c.Sequencer) {
		c.Sequencer = sequencer
	}
	c.Object, c.Modified = object.String(), modified
	return c
}

// follows compares two of one key's sequencers, which are hexadecimal numbers of any length.
func follows(a, b string) bool {
	a, b = strings.ToUpper(strings.TrimLeft(a, "0")), strings.ToUpper(strings.TrimLeft(b, "0"))
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) > 0
}
