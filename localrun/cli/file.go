package cli

import (
	"errors"
	"os"

	"github.com/sluice/sluice/adapters/files"
	"github.com/sluice/sluice/adapters/files/parquet"
	"github.com/sluice/sluice/localrun/console"
)

// readRows opens the FILE of a command line, where "" and "-" are standard input, and calls use with its rows.
func (a *app) readRows(path string, settings files.Settings, use func(*files.Reader) error) error {
	file := a.stdin
	if path != "" && path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return misuse{err}
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.IsDir() {
			return misuse{errors.New(path + " is a folder; name one file")}
		}
	}
	rows, err := files.Open(files.SourceOf(file), settings, parquet.Open)
	if err != nil {
		return err
	}
	if note := rows.Note(); note != "" {
		console.Tell(a.stderr, note)
	}
	return use(rows)
}
