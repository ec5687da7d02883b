// Package config reads Kafka Connect configs.
//
// A setting is declared once, as a tagged struct field (see [Setting]). Parsing,
// error messages and the reference docs all come from that declaration. Problems
// are collected, not returned, so that [Config.Err] reports them all together.
package config

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Source is the content of one config file.
type Source struct {
	// Location is the file's path or address, or "" for text that has none.
	Location string
	Data     []byte
	// Connection marks a connection file, as opposed to a pipeline's.
	Connection bool
	// Verbatim values, such as generated passwords, have no placeholders and are not trimmed.
	Verbatim bool
}

// Options connects a Config to the world outside it.
type Options struct {
	// Read fetches a file that a setting names. Nil reads local files only.
	Read func(location string) ([]byte, error)
	// Providers are the classes that config.providers may name, besides Kafka's own.
	Providers []ProviderClass
	// Reload, if set, returns the sources as they are now, for [Config.Fresh].
	Reload func() ([]Source, error)
}

// Config is a set of properties, with a record of which were read and what was
// wrong with them. It is safe for concurrent use.
type Config struct {
	options    Options
	properties map[string]property
	// blank are the locations of the sources in which nothing looks like a setting.
	blank []string

	mu       sync.Mutex
	asked    map[string]bool
	bindings []Binding
	problems []Problem
}

type property struct {
	text   string
	source *Source
	// overridden is what an earlier source said, or nil.
	overridden *property
}

// Load parses sources. Later ones override earlier ones.
func Load(options Options, sources ...Source) (*Config, error) {
	if options.Read == nil {
		options.Read = os.ReadFile
	}
	c := &Config{options: options, properties: map[string]property{}, asked: map[string]bool{}}
	for _, source := range sources {
		values, err := parse(source.Location, source.Data)
		if err != nil {
			c.report(Problem{Property: source.name(), Message: err.Error()})
		}
		if !hasSettings(values) && string(bytes.TrimSpace(source.Data)) != "{}" {
			c.blank = append(c.blank, source.Location)
		}
		for name, text := range values {
			p := property{text: text, source: &source}
			if earlier, set := c.properties[name]; set {
				p.overridden = &earlier
			}
			c.properties[name] = p
		}
	}
	return c, c.Err()
}

// FromMap returns a Config that holds the given properties.
func FromMap(values map[string]string) *Config {
	c, _ := Load(Options{})
	source := new(Source)
	for name, text := range values {
		c.properties[name] = property{text: text, source: source}
	}
	return c
}

func (s *Source) name() string {
	if s.Location == "" {
		return "the config's text"
	}
	return s.Location
}

// Fresh returns the properties with nothing read and no problems, so that they can
// be read again after a secret has changed. If reloading fails, they stay the same.
func (c *Config) Fresh() *Config {
	if c.options.Reload != nil {
		if sources, err := c.options.Reload(); err == nil {
			if fresh, err := Load(c.options, sources...); err == nil {
				return fresh
			}
		}
	}
	return &Config{options: c.options, properties: c.properties, blank: c.blank, asked: map[string]bool{}}
}

// settingName matches the names that Kafka's and Connect's settings have.
var settingName = regexp.MustCompile(
	`^([a-zA-Z][\w-]*\.\S+|name|topics?|file|transforms|predicates|acks|retries|partitioner)$`)

// hasSettings tells a config from what else parses as one: a CSV file, an error page, or a schema, which has a name.
func hasSettings(values map[string]string) bool {
	return values["type"] != "record" && slices.ContainsFunc(slices.Collect(maps.Keys(values)), settingName.MatchString)
}

// IsBlank reports whether the file at location has no settings, though no other file is the pipeline.
// An empty worker file, or one of overrides, is no mistake, and {} is empty on purpose.
func (c *Config) IsBlank(location string) bool {
	inFile := func(name string) bool {
		p, set := c.properties[name]
		return set && p.source.Location != "" && p.source.Location != location
	}
	return location != os.DevNull && slices.Contains(c.blank, location) &&
		!c.Root().Has("transforms") && !inFile("name") && !inFile("connector.class")
}

// Root returns the section that holds every property.
func (c *Config) Root() Section { return Section{config: c} }

// Err returns an [*Error] with every problem found so far, or nil.
func (c *Config) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.problems) == 0 {
		return nil
	}
	return &Error{slices.Clone(c.problems)}
}

// Unread returns, in order, the properties that nothing has asked for.
func (c *Config) Unread() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	names := slices.Sorted(maps.Keys(c.properties))
	return slices.DeleteFunc(names, func(name string) bool { return c.asked[name] })
}

// HasValue reports whether a property is set to more than the padding of base64. It does not count as reading it.
func (c *Config) HasValue(name string) bool {
	return strings.Trim(c.properties[name].text, `=;" `) != ""
}

// Suggest returns the setting that name is probably a misspelling of, or "".
func (c *Config) Suggest(name string) string {
	return Nearest(name, c.askedFor())
}

func (c *Config) askedFor() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.asked))
}

func (c *Config) ask(name string) property {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.asked[name] = true
	return c.properties[name]
}

// report keeps the first problem of each property: later ones follow from it.
func (c *Config) report(p Problem) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.ContainsFunc(c.problems, func(q Problem) bool { return q.Property == p.Property }) {
		c.problems = append(c.problems, p)
	}
}

// IsInvalid reports whether err says that a config is wrong, as opposed to a
// service that it relies on being down.
func IsInvalid(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && slices.ContainsFunc(e.Problems, func(p Problem) bool { return !p.Outage })
}
