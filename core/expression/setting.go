package expression

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/record"
)

// FromSetting compiles and checks the expression in the setting called name.
// If it is wrong, that is recorded in s, and the program is nil.
func FromSetting(s config.Section, name string, dialect Dialect, want Result) *Program {
	text, resolved := s.Lookup(name)
	if !resolved && s.Has(name) {
		return nil // as Lookup has reported
	}
	if text == "" {
		s.Fail(name, errors.New("is required, and takes an expression that gives "+want.name))
		return nil
	}
	if s.LostBackslash(name) {
		s.Fail(name, errors.New(`has a single backslash, which a .properties file drops; double it, as in r'\\d+'`))
		return nil
	}
	p, err := Compile(Source{Text: text, Dialect: dialect, Secret: s.HasPlaceholder(name)})
	if err == nil {
		err = p.Check(want)
	}
	if err != nil {
		s.Fail(name, err)
		return nil
	}
	return p
}

const typeSpellings = "boolean, int8, int16, int32, int64, float32, float64, decimal(SCALE), " +
	"string, bytes, date, time, timestamp, list(TYPE) and map(TYPE)"

// ParseType returns the schema, which allows null, for a type as a config spells it: int32, decimal(2), list(string).
func ParseType(text string) (*record.Schema, error) {
	name, inner := strings.ToLower(strings.TrimSpace(text)), ""
	if parts := regexp.MustCompile(`^(\w+) *[(<](.*)[)>]$`).FindStringSubmatch(name); parts != nil {
		name, inner = parts[1], strings.TrimSpace(parts[2])
	}
	switch name {
	case "decimal":
		scale, err := strconv.Atoi(inner)
		if err != nil || scale < 0 || scale >= record.MaxDecimalDigits {
			return nil, errors.New("decimal takes the number of places after the point, as in decimal(2)")
		}
		return record.DecimalSchema(scale).AsOptional(), nil
	case "list", "array":
		item, err := ParseType(inner)
		return &record.Schema{Kind: record.KindArray, Optional: true, Elem: item}, err
	case "map":
		item, err := ParseType(inner)
		return &record.Schema{Kind: record.KindMap, Optional: true, Key: schemaFor(stringType), Elem: item}, err
	}
	synonyms := map[string]string{"bool": "boolean", "int": "int64", "long": "int64", "double": "float64"}
	for kind := record.KindBool; kind < record.KindArray && inner == ""; kind++ {
		if kind.String() == name || kind.String() == synonyms[name] {
			return record.Optional(kind), nil
		}
	}
	return nil, fmt.Errorf("%q is no type; the types are %s", strings.TrimSpace(text), typeSpellings)
}
