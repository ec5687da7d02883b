package invoke

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	s3trigger "github.com/sluice/sluice/adapters/trigger/s3"
	"github.com/sluice/sluice/localrun/embedded"
	"github.com/sluice/sluice/localrun/stack"
)

// Input is an event, or plain input to build one from.
type Input struct {
	// Name is the file's, without its folder.
	Name string
	Data []byte
}

// text returns the data without the mark that Windows editors start it with.
func (in Input) text() []byte { return bytes.TrimPrefix(in.Data, []byte("\ufeff")) }

// IsEvent reports whether the input is an event of any of the functions. A body for
// the REST Proxy has "records" too, but as a list.
func (in Input) IsEvent() bool {
	var members map[string]json.RawMessage
	if json.Unmarshal(in.text(), &members) != nil {
		return false
	}
	marks := []string{"Records", "detail-type", "requestContext", "httpMethod"}
	return bytes.HasPrefix(members["records"], []byte("{")) || string(members["Event"]) == `"s3:TestEvent"` ||
		slices.ContainsFunc(marks, func(mark string) bool { return members[mark] != nil })
}

// kafkaEvent has a value for each line that is not blank, unless the whole input is one JSON document.
func (in Input) kafkaEvent(topic string) []byte {
	if json.Valid(in.text()) {
		return stack.KafkaEvent(topic, [][]byte{bytes.TrimSpace(in.text())})
	}
	return stack.KafkaEvent(topic, bytes.FieldsFunc(in.text(), func(r rune) bool { return r == '\n' || r == '\r' }))
}

func (in Input) httpEvent(topic string, extra map[string]string) []byte {
	byExtension := map[string]string{".csv": "text/csv", ".tsv": "text/tab-separated-values", ".txt": "text/plain", ".log": "text/plain"}
	byContent := "application/x-ndjson"
	if json.Valid(in.text()) {
		byContent = "application/json"
	}
	headers := map[string]string{"content-type": cmp.Or(byExtension[strings.ToLower(filepath.Ext(in.Name))], byContent)}
	maps.Copy(headers, extra)
	return stack.HTTPEvent(topic, headers, in.Data)
}

// UploadObjects uploads the objects that an S3 event names, from the files that have their
// keys as paths within folder. One that is not there is left for the function to report.
func (in Input) UploadObjects(folder string, to *embedded.S3) error {
	for _, object := range s3trigger.Objects(in.text()) {
		data, err := fs.ReadFile(os.DirFS(folder), object.Key)
		if err != nil {
			continue
		}
		if _, err := to.Put(object.Bucket, object.Key, data); err != nil {
			return err
		}
	}
	return nil
}
