package kafka

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzJAAS(f *testing.F) {
	f.Add(`p;a "s=\`)
	f.Add(`a.Module required x='1' y=2;`)
	f.Fuzz(func(t *testing.T, password string) {
		var j jaas
		if _ = j.UnmarshalText([]byte(password)); !utf8.ValidString(password) { // any text may fail, but not panic
			return
		}
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(password)
		err := j.UnmarshalText([]byte(`a.b.Module required username=u password="` + quoted + `";`))
		if err != nil || j.module != "Module" || len(j.options) != 2 || j.options["password"] != password {
			t.Errorf("%q reads as %q, %v", password, j.options, err)
		}
	})
}
