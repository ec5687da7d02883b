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

// checkpointFormat is the version of [checkpoint], of [ledgerName] and of where they are kept.
// Clusters store them, so changing the meaning of any takes a new one.
const checkpointFormat = 2

// severalTopics stands for the topic of an object whose rows went to more than one.
const severalTopics = "*"

// IDPrefix starts each transactional id, before the pipeline's name.
const IDPrefix = "sluice-s3-"

// ledgerName returns an object's key among the checkpoints, and its transactional id.
func ledgerName(p *pipeline.Pipeline, ref s3.Ref) string {
	identity := strings.Join([]string{p.Name, p.Topic, ref.Bucket, ref.Key, cmp.Or(ref.Version, ref.ETag)}, "\x00")
	return fmt.Sprintf("%s%.64s-%.16x", IDPrefix, p.Name, sha256.Sum256([]byte(identity)))
}

// checkpoint is how far an object has got. The zero checkpoint is none.
type checkpoint struct {
	Format int `json:"format"`
	// Object is for people who read the checkpoints.
	Object string `json:"object"`
	files.Position
	Done bool `json:"done"`
	// These tell apart uploads of the same bytes under one key.
	Sequencer string `json:"sequencer,omitempty"`
	Modified  int64  `json:"modified"`
	// These say where the rows went, so that they can be loaded again once that is deleted.
	Topic   string `json:"topic,omitempty"`
	TopicID string `json:"topicId,omitempty"`
}

func parseCheckpoint(text []byte) (c checkpoint, err error) {
	var version struct{ Format int }
	if json.Unmarshal(text, &version) != nil || version.Format < 1 || version.Format > checkpointFormat {
		const problem = "its checkpoint has format %d, and this version of sluice reads formats 1 to %d"
		return c, fmt.Errorf(problem, version.Format, checkpointFormat)
	}
	return c, json.Unmarshal(text, &c)
}

func (c checkpoint) encode() []byte {
	c.Format = checkpointFormat
	text, _ := json.Marshal(c) // it has only plain fields
	return text
}

// note records which topics a batch's results went to.
func (c *checkpoint) note(batch *pipeline.Batch) {
	for m, isLetter := range batch.All() {
		switch {
		case isLetter || m.Topic == c.Topic:
		case c.Topic == "":
			c.Topic = strings.Clone(m.Topic)
		default:
			c.Topic, c.TopicID = severalTopics, ""
			return
		}
	}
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
