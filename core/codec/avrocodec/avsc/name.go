package avsc

import (
	"strings"
	"unicode"

	"github.com/sluice/sluice/core/codec/internal/fit"
)

// Qualify returns the full name that name has inside namespace.
func Qualify(namespace, name string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return strings.TrimPrefix(name, ".")
	}
	return namespace + "." + name
}

// Split is the inverse of [Qualify].
func Split(full string) (namespace, name string) {
	dot := strings.LastIndexByte(full, '.')
	return full[:max(dot, 0)], full[dot+1:]
}

// IsValid reports whether Java takes name for a field, a symbol or a part of a full
// name. It takes more than is legal: the letters and digits of any script.
func IsValid(name string) bool {
	for i, r := range name {
		if r > 0xffff || r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return false
		}
	}
	return name != ""
}

// IsLegal reports whether Avro's specification, and so every library, allows name.
func IsLegal(name string) bool { return fit.IsLegal(name) }

// Underscore makes a name legal and keeps it readable: what Avro does not allow
// becomes an underscore, and one goes before a leading digit.
func Underscore(name string) string { return fit.Underscore(name) }
