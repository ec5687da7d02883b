package wiring

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/adapters/secrets"
	"github.com/sluice/sluice/core/config"
)

// connectionExtensions are what a named connection's file may end in.
var connectionExtensions = []string{".properties", ".json", ".conf", ""}

// withConnection returns the pipeline's sources with the connection at location, as it is now.
func (s *Setup) withConnection(ctx context.Context, pipeline []config.Source, location string) ([]config.Source, error) {
	if location == "" {
		return pipeline, nil
	}
	if secrets.IsARN(location) {
		secret, err := s.read(ctx, location)
		defaults, connection := secrets.Connection(location, secret)
		return slices.Concat([]config.Source{defaults}, pipeline, []config.Source{connection}), err
	}
	if !IsText(location) && !isFile(location) && !strings.ContainsAny(location, `/\`) {
		var err error
		if location, err = namedConnection(location); err != nil {
			return nil, err
		}
	}
	connection, err := s.readSource(ctx, location)
	connection.Connection = true
	return append(slices.Clip(pipeline), connection), err
}

// namedConnection returns the path of the connection called name in the user's config directory.
func namedConnection(name string) (string, error) {
	base, err := os.UserConfigDir()
	if err != nil {
		return "", config.Invalid(name, "no such file")
	}
	folder := filepath.Join(base, "sluice", "connections")
	var names []string
	for _, place := range []string{folder, filepath.Dir(folder)} {
		for _, extension := range connectionExtensions {
			if path := filepath.Join(place, name+extension); isFile(path) {
				return path, nil
			}
		}
		entries, _ := os.ReadDir(place) // no folder, no names
		for _, entry := range entries {
			if extension := filepath.Ext(entry.Name()); !entry.IsDir() && slices.Contains(connectionExtensions, extension) {
				names = append(names, strings.TrimSuffix(entry.Name(), extension))
			}
		}
	}
	if len(names) == 0 {
		return "", config.Invalid(name, "no such file, and no named connections: save one as NAME.properties in "+folder)
	}
	return "", config.Invalid(name, "no such file or connection; those in "+filepath.Dir(folder)+" are: "+strings.Join(names, ", "))
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}
