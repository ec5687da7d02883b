package fit

import (
	"errors"
	"net/url"
	"strings"

	"github.com/sluice/sluice/core/config"
)

// longestName is the longest name from the data that is looked for in other spellings.
const longestName = 1000

// BranchPrefix and a number are what Confluent's converter calls each branch of a JSON Schema's oneOf.
const BranchPrefix = "io.confluent.connect.json.OneOf.field."

// IsBranchName reports whether name is one of those, which no user chose, and so none has to rename.
func IsBranchName(name string) bool { return strings.HasPrefix(name, BranchPrefix) }

// IllegalName is what is wrong with a field whose name a schema language does not allow.
func IllegalName(language string) error {
	return errors.New("is not a legal " + language + " name, which has only letters, digits and _; " +
		"rename it, or set the converter's scrub.invalid.names=true")
}

// NotInSchema is what is wrong with a field that a schema, which has others, lacks.
func NotInSchema(field, schema string, others []string) error {
	hint := "; add it to the schema, or drop it with ReplaceField"
	if len(field) <= longestName {
		if near := config.Nearest(field, others); near != "" {
			hint = ", which has " + near + "; rename or drop it with ReplaceField"
		}
	}
	return errors.New("is not in the schema " + schema + hint)
}

// Underscore makes a name legal and keeps it readable: what Avro and Protobuf do not allow
// becomes an underscore, and one goes before a leading digit.
func Underscore(name string) string {
	if startsWithDigit(name) {
		name = "_" + name
	}
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
}

// Scrub makes a name legal as Confluent's scrub.invalid.names does.
func Scrub(name string) string {
	if startsWithDigit(name) {
		name = "x" + name
	}
	// Java's URLEncoder differs from Go's in these two characters.
	return Underscore(strings.NewReplacer("%2A", "*", "~", "%7E").Replace(url.QueryEscape(name)))
}

func startsWithDigit(name string) bool { return name != "" && name[0]-'0' <= 9 }

// IsLegal reports whether Avro's specification and Protobuf allow name.
func IsLegal(name string) bool { return name != "" && Underscore(name) == name }

// maxRespelled bounds what [Respellings] remembers. Past it, it starts afresh.
const maxRespelled = 1 << 14

// Respellings remembers the legal forms of names from the data, such as a CSV's headers.
// The zero Respellings is ready; it is not safe for concurrent use.
type Respellings struct{ known map[string][]string }

// Of returns the names under which a schema may have a field called name, or nil if that is legal itself.
func (r *Respellings) Of(name string) []string {
	forms, known := r.known[name]
	if known || len(name) > longestName || IsLegal(name) {
		return forms
	}
	if r.known == nil || len(r.known) >= maxRespelled {
		r.known = map[string][]string{}
	}
	name = strings.Clone(name)
	r.known[name] = []string{Scrub(name), Underscore(name)}
	return r.known[name]
}
