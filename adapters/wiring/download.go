package wiring

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/sluice/sluice/adapters/s3"
	"github.com/sluice/sluice/core/record"
)

// localFile returns location if it is a path, and else downloads it to the temporary folder.
func (s *Setup) localFile(ctx context.Context, location string) (string, error) {
	if _, _, remote := s3.ParseAddress(location); !remote {
		return location, nil
	}
	body, err := s.open(ctx, location)
	if err != nil {
		return "", err
	}
	defer body.Close()
	file, err := os.CreateTemp("", "sluice-*")
	if err != nil {
		return "", record.Outage(err)
	}
	_, err = io.Copy(file, body)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", record.Outage(errors.Join(err, os.Remove(file.Name())))
	}
	return file.Name(), nil
}
