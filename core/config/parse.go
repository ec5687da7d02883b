package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest config file.
const MaxBytes = 4 << 20

// Parse reads the properties in a Java .properties file, in JSON that is flat or has
// them under "config" or "connectorConfiguration", or in a Strimzi resource's YAML.
func Parse(data []byte) (map[string]string, error) { return parse("", data) }

func parse(location string, data []byte) (map[string]string, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("is larger than %d MiB, so it is not a config", MaxBytes>>20)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("has zero bytes in it, so it is not a config, or is damaged; save it as UTF-8 text")
	}
	if start := bytes.TrimSpace(data); len(start) > 0 && (start[0] == '{' || start[0] == '[') {
		return parseJSON(data)
	}
	if isYAML(location, data) {
		return parseYAML(data)
	}
	return parseProperties(data)
}

// escapes matches an escaped backslash too, so that a pair after one is left alone.
var escapes = regexp.MustCompile(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`)

func parseProperties(data []byte) (map[string]string, error) {
	// The library corrupts surrogate pairs, and fails on a backslash before CRLF or the end.
	data = escapes.ReplaceAllFunc(data, func(escape []byte) []byte {
		var pair string
		if escape[1] != 'u' || json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &pair) != nil {
			return escape
		}
		return []byte(pair)
	})
	data = append(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), '\n')
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	p, err := loader.LoadBytes(data)
	if err != nil {
		return nil, fmt.Errorf(`%w (a backslash is written \\)`, err)
	}
	// Read as properties, JSON sets nothing, and records would pass untransformed.
	if slices.ContainsFunc(p.Keys(), func(name string) bool { return strings.IndexAny(name, `{"`) == 0 }) {
		return nil, errors.New("looks like JSON, but does not start with {; " +
			"remove whatever stands before it, such as a comment or a command")
	}
	values, hasTransforms := make(map[string]string, p.Len()), false
	for _, key := range p.Keys() {
		name := strings.Trim(key, invisible)
		values[name], _ = p.Get(key)
		hasTransforms = hasTransforms || strings.Contains(name, "transforms")
	}
	if hasTransforms {
		return values, refuseSecondList(data, listInProperties)
	}
	if at := buriedTransform.FindIndex(data); at != nil {
		return nil, fmt.Errorf("line %d has a transform's setting after other text, where it would do nothing; "+
			"start a line with each setting", lineAt(data, at[0]))
	}
	return values, nil
}

// invisible is what comes along with a line that is copied from a web page, or from the top of another file.
const invisible = "\u00a0\u200b\ufeff"

// buriedTransform matches a transform's class on a line that is no comment, and that starts with something else.
var buriedTransform = regexp.MustCompile(`(?m)^[ \t]*[^#!\s].*transforms\.[\w-]+\.type\s*[=:]`)

func parseJSON(data []byte) (map[string]string, error) {
	var top map[string]json.RawMessage
	if err := json.Unmarshal(data, &top); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("line %d is not valid JSON: %w", lineAt(data, int(syntax.Offset)), err)
		}
		return nil, errors.New("must be one JSON object, with one connector's config")
	}
	if top["apiVersion"] != nil || top["spec"] != nil {
		return parseYAML(data) // as kubectl get -o json prints a resource
	}
	members := top
	for wrapper, nameKey := range map[string]string{"config": "name", "connectorConfiguration": "connectorName"} {
		var inner map[string]json.RawMessage
		if json.Unmarshal(top[wrapper], &inner) == nil && inner != nil {
			members = inner
			if inner["name"] == nil && top[nameKey] != nil {
				inner["name"] = top[nameKey]
			}
		}
	}
	values := make(map[string]string, len(members))
	for name, raw := range members {
		var list []string
		var text string
		switch {
		case string(raw) == "null":
		case raw[0] == '{':
			return nil, fmt.Errorf(`%q holds an object; settings are flat, as in "%s.name": "value"`, name, name)
		case json.Unmarshal(raw, &text) == nil:
			values[name] = text
		case json.Unmarshal(raw, &list) == nil:
			values[name] = strings.Join(list, ",")
		default:
			values[name] = string(raw)
		}
	}
	return values, refuseSecondList(data, listInJSON)
}
