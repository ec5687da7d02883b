package dev

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/adapters/files"
	s3trigger "github.com/sluice/sluice/adapters/trigger/s3"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/localrun/embedded"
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
	if cloudTrail.Match(members["Records"]) {
		return false
	}
	marks := []string{"Records", "detail-type", "requestContext", "httpMethod"}
	return bytes.HasPrefix(members["records"], []byte("{")) || string(members["Event"]) == `"s3:TestEvent"` ||
		slices.ContainsFunc(marks, func(mark string) bool { return members[mark] != nil })
}

// cloudTrail tells a trail's file, whose Records come from a service's host and not from such as aws:s3.
var cloudTrail = regexp.MustCompile(`"eventSource"\s*:\s*"[\w.-]+\.amazonaws\.com"`)

// eventMark is a member that only an event has, laid out as editors and AWS's console show one.
var eventMark = regexp.MustCompile(`(?m)^\s+"(eventSource|detail-type|requestContext|httpMethod)"\s*:`)

// check refuses an event that an edit has broken, which would else pass for plain input.
func (in Input) check() error {
	syntax, broken := errors.AsType[*json.SyntaxError](json.Unmarshal(in.text(), new(json.RawMessage)))
	if !broken || !eventMark.Match(in.Data) {
		return nil
	}
	line := 1 + bytes.Count(in.text()[:syntax.Offset], []byte("\n"))
	return config.Invalid(in.Name, fmt.Sprintf("looks like an event, but line %d is not valid JSON: %v", line, syntax))
}

// kafkaEvent has a value for each document of a JSON input, and else for each line.
func (in Input) kafkaEvent(topic string) ([]byte, error) {
	settings := files.Settings{Format: files.FormatLines, MaxRowBytes: maxEventBytes}
	var first json.RawMessage
	if json.NewDecoder(bytes.NewReader(in.text())).Decode(&first) == nil && (first[0] == '{' || first[0] == '[') {
		settings.Format = files.FormatJSON
	}
	rows, err := files.Open(files.Source{Reader: bytes.NewReader(in.Data), Name: in.Name, Size: int64(len(in.Data))},
		settings)
	if err != nil {
		return nil, err
	}
	var values [][]byte
	for row, err := range rows.Rows() {
		if err != nil {
			return nil, err
		}
		if row.Data == nil {
			return nil, fmt.Errorf("%s: %w", rows.Place(row), row.Err)
		}
		values = append(values, bytes.Clone(row.Data))
	}
	return KafkaEvent(topic, values), nil
}

func (in Input) contentType() string {
	byExtension := map[string]string{".csv": "text/csv", ".tsv": "text/tab-separated-values", ".txt": "text/plain",
		".log": "text/plain"}
	byContent := "application/x-ndjson"
	if json.Valid(in.text()) {
		byContent = "application/json"
	}
	return cmp.Or(byExtension[strings.ToLower(filepath.Ext(in.Name))], byContent)
}

func (in Input) httpEvent(topic string, extra map[string]string) []byte {
	headers := map[string]string{"content-type": in.contentType()}
	maps.Copy(headers, extra)
	return HTTPEvent(topic, headers, in.Data)
}

// withHeaders returns the input, which is an event, with headers set in it.
func (in Input) withHeaders(headers map[string]string) ([]byte, error) {
	if len(headers) == 0 {
		return in.text(), nil
	}
	var event map[string]json.RawMessage
	if err := json.Unmarshal(in.text(), &event); err != nil {
		return nil, err
	}
	for _, member := range []string{"headers", "multiValueHeaders"} {
		var present map[string]json.RawMessage
		if _ = json.Unmarshal(event[member], &present); present == nil && member != "headers" {
			continue
		}
		all := map[string]json.RawMessage{}
		for name, value := range present {
			if _, replaced := headers[strings.ToLower(name)]; !replaced {
				all[name] = value
			}
		}
		for name, value := range headers {
			if all[name], _ = json.Marshal(value); member != "headers" {
				all[name] = slices.Concat([]byte("["), all[name], []byte("]"))
			}
		}
		event[member], _ = json.Marshal(all) // its parts are JSON already
	}
	return json.Marshal(event)
}

// pin finds an object's ETag or version, also in a notification that is quoted in another.
var pin = regexp.MustCompile(`(?i)("(?:etag|versionId|version-id)\\*"\s*:\s*\\*")[^"\\]*`)

// UploadObjects uploads the objects that an S3 event names, from the files that have their keys as
// paths within folder. It returns the event without their ETags and versions, which are made up or
// were other bytes'.
func (in Input) UploadObjects(folder string, to *embedded.S3) ([]byte, error) {
	for _, object := range s3trigger.Objects(in.text()) {
		data, err := fs.ReadFile(os.DirFS(folder), object.Key)
		if err != nil {
			return nil, config.Invalid(in.Name, fmt.Sprintf("names %s, but there is no file %s; "+
				"put the file's path in the event as its key, or name its folder with --objects",
				object, filepath.Join(folder, object.Key)))
		}
		if _, err := to.Put(object.Bucket, object.Key, data); err != nil {
			return nil, err
		}
	}
	return pin.ReplaceAll(in.text(), []byte("$1")), nil
}
