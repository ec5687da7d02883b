package layers

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluice/sluice/core/geo"
)

// A file is an open database.
type file struct {
	Database
	path string
	db   *geo.DB
}

func openFile(path string) (file, error) {
	db, err := geo.Open(path)
	if err != nil {
		return file{}, err
	}
	return file{Database{db.Header(), db.Fields(), Size(db.Size())}, path, db}, nil
}

// openSource opens source, unpacking it into scratch first if it is a zip.
func openSource(ctx context.Context, source, scratch string) (file, error) {
	f, err := openFile(source)
	if !errors.Is(err, geo.ErrZip) {
		return f, err
	}
	path, err := unzip(ctx, source, scratch)
	if err != nil {
		return file{}, fmt.Errorf("cannot use the zip %s: %w", source, err)
	}
	return openFile(path)
}
