// Package starter holds the pipeline that sluice init writes and sluice demo runs.
package starter

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice/sluice/layers/sample"
)

// The files that [Write] writes, besides [sample.FileName].
const (
	Pipeline  = "pipeline.properties"
	Schema    = "visit.avsc"
	JSONLines = "visits.jsonl"
	CSV       = "visits.csv"
)

//go:embed files
var files embed.FS

// Write writes the starter into dir, which it makes if need be. If any of its files
// is there already, it writes none, and the error is [fs.ErrExist].
func Write(dir string) error {
	var taken []string
	for _, name := range []string{Pipeline, Schema, JSONLines, CSV, sample.FileName} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			taken = append(taken, filepath.Join(dir, name))
		}
	}
	if len(taken) > 0 {
		return fmt.Errorf("%s: %w", strings.Join(taken, ", "), fs.ErrExist)
	}
	texts, err := fs.Sub(files, "files")
	if err = errors.Join(err, os.MkdirAll(dir, 0o777)); err != nil {
		return err
	}
	if err := os.CopyFS(dir, texts); err != nil {
		return err
	}
	return sample.WriteFile(filepath.Join(dir, sample.FileName))
}
