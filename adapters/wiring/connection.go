package wiring

import (
	"cmp"
	"context"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/sluice/sluice/adapters/internal/secrets"
	"github.com/sluice/sluice/core/config"
)

// SecretsProperty lets a connection that is no secret itself be completed by some that are.
const SecretsProperty = "connection.secrets"

// connectionExtensions are what a named connection's file may end in.
var connectionExtensions = []string{".properties", ".json", ".conf", ""}

// withConnection returns the pipeline's sources with the connection at location, as it is now.
func (s *Setup) withConnection(
	ctx context.Context, pipeline []config.Source, location string,
) ([]config.Source, error) {
	if location == "" {
		return pipeline, nil
	}
	if secrets.IsARN(location) {
		return s.withSecret(ctx, pipeline, location)
	}
	if !IsText(location) && !isFile(location) && !strings.ContainsAny(location, `/\`) {
		var err error
		if location, err = namedConnection(location); err != nil {
			return nil, err
		}
	}
	connection, err := s.readSource(ctx, location)
	connection.Connection = true
	sources := append(slices.Clip(pipeline), connection)
	values, _ := config.Parse(connection.Data) // loading it will say what is wrong
	if own := overridesFor(pipeline, values); own != nil {
		sources = append(sources, config.Source{Location: connection.Location, Data: own, Connection: true})
	}
	for _, id := range config.SplitList(values[SecretsProperty]) {
		if !secrets.IsARN(id) {
			return nil, config.Invalid(SecretsProperty, "must be Secrets Manager ARNs, with commas between them")
		}
		if sources, err = s.withSecret(ctx, sources, id); err != nil {
			return nil, err
		}
	}
	return sources, err
}

// overridesFor returns, as a config, what an environment says under pipelines.NAME of this pipeline alone.
func overridesFor(pipeline []config.Source, environment map[string]string) []byte {
	// Finding the name parses every source again, and most connections have no use for it.
	prefix := sync.OnceValue(func() string {
		var name string
		for _, source := range pipeline {
			name = cmp.Or(nameIn(source), name)
		}
		return "pipelines." + name + "."
	})
	overrides := map[string]string{}
	for property, text := range environment {
		if !strings.HasPrefix(property, "pipelines.") {
			continue
		}
		if rest, ok := strings.CutPrefix(property, prefix()); ok {
			overrides[rest] = text
		}
	}
	if len(overrides) == 0 {
		return nil
	}
	text, _ := json.Marshal(overrides) // it has only strings
	return text
}

// withSecret returns sources overridden by the connection in a secret.
func (s *Setup) withSecret(ctx context.Context, sources []config.Source, arn string) ([]config.Source, error) {
	secret, err := s.read(ctx, arn)
	defaults, connection := secrets.Connection(arn, secret)
	return slices.Concat([]config.Source{defaults}, sources, []config.Source{connection}), err
}

// namedConnection returns the path of the connection called name in the user's config directory.
func namedConnection(name string) (string, error) {
	if _, _, err := net.SplitHostPort(name); err == nil {
		return "", config.Invalid(name, "no such file; to name a broker, give bootstrap.servers="+name)
	}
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
			extension := filepath.Ext(entry.Name())
			if !entry.IsDir() && slices.Contains(connectionExtensions, extension) {
				names = append(names, strings.TrimSuffix(entry.Name(), extension))
			}
		}
	}
	if len(names) == 0 {
		return "",
			config.Invalid(name, "no such file, and no named connections: save one as NAME.properties in "+folder)
	}
	return "", config.Invalid(name,
		"no such file or connection; those in "+filepath.Dir(folder)+" are: "+strings.Join(names, ", "))
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// SecretsProvider returns the config provider for Secrets Manager, with get in the service's place.
func SecretsProvider(get func(secrets.Reference) (string, error)) config.ProviderClass {
	return secrets.StandIn(get)
}

// SecretReference is what a placeholder asks of Secrets Manager.
type SecretReference = secrets.Reference

// SecretsSettings are the parameters of the config provider for Secrets Manager.
type SecretsSettings = secrets.ProviderSettings
