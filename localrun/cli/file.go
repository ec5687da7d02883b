package cli

import (
	"fmt"
	"os"

	"github.com/sluice/sluice/adapters/files"
	"github.com/sluice/sluice/adapters/files/parquet"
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
	}
	rows, err := files.Open(files.SourceOf(file), settings, parquet.Open)
	if err != nil {
		return err
	}
	if note := rows.Note(); note != "" {
		fmt.Fprintln(a.stderr, "sluice:", note)
	}
	return use(rows)
}
