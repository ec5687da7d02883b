package config

import (
	"bytes"
	"fmt"
	"regexp"
)

const hidingList = `transforms\.[\w.-]+\.(?:fields|exclude|blacklist)`

// These match the name and the value of a setting that may list fields to hide.
var (
	listInProperties = regexp.MustCompile(`(?m)^[ \t]*(` + hidingList + `)[ \t=:]+((?:.*\\\r?\n)*[^\r\n]*)`)
	listInJSON       = regexp.MustCompile(`"(` + hidingList + `)"\s*:\s*("[^"]*"|\[[^\]]*\])`)
)

// refuseSecondList fails if a file gives such a list twice. Only the second would count,
// so someone who adds a line for another field would stop hiding the first.
func refuseSecondList(data []byte, list *regexp.Regexp) error {
	first := map[string][]byte{}
	for _, at := range list.FindAllSubmatchIndex(data, -1) {
		name, value := string(data[at[2]:at[3]]), bytes.TrimSpace(data[at[4]:at[5]])
		if earlier, again := first[name]; again && !bytes.Equal(earlier, value) {
			return fmt.Errorf("line %d sets %s a second time, which would undo the first; "+
				"list all its fields in one setting", lineAt(data, at[0]), name)
		}
		first[name] = value
	}
	return nil
}

func lineAt(data []byte, offset int) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }
