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

var listItem = regexp.MustCompile(`[^\s,"\[\]\\]+`)

// refuseSecondList fails if a file gives such a list again, without all that it had. Only the second
// would count, so someone who adds a line for another field would stop hiding the first.
func refuseSecondList(data []byte, list *regexp.Regexp) error {
	earlier := map[string]map[string]bool{}
	for _, at := range list.FindAllSubmatchIndex(data, -1) {
		name, items := string(data[at[2]:at[3]]), map[string]bool{}
		for _, item := range listItem.FindAll(data[at[4]:at[5]], -1) {
			items[string(item)] = true
		}
		for item := range earlier[name] {
			if !items[item] {
				return fmt.Errorf("line %d sets %s a second time, which would undo the first; "+
					"list all its fields in one setting", lineAt(data, at[0]), name)
			}
		}
		earlier[name] = items
	}
	return nil
}

func lineAt(data []byte, offset int) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }
