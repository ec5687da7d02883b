package config

import (
	"strings"
	"testing"
)

func TestJSONBehindOtherTextIsRefused(t *testing.T) {
	for _, before := range []string{"// orders\n", "# orders\n", "```json\n", "curl -X PUT -d '"} {
		if _, err := Parse([]byte(before + "{\n  \"transforms\": \"mask\"\n}\n")); err == nil || !strings.Contains(err.Error(), "looks like JSON") {
			t.Errorf("after %q: %v", before, err)
		}
	}
}
