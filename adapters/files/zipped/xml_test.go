package zipped

import "testing"

func TestEscapes(t *testing.T) {
	for text, want := range map[string]string{
		"a_x000D_b":             "a\rb",
		"_x005F_x0041_":         "_x0041_",
		"_xD83D__xDE00_!":       "😀!",
		"_xD83D__x0041_":        "\uFFFDA",
		"_xD83D_":               "\uFFFD",
		"_x41_ _xZZZZ_ _x0041!": "_x41_ _xZZZZ_ _x0041!",
		"_x":                    "_x",
	} {
		if got := appendUnescaped(nil, []byte(text)); string(got) != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
