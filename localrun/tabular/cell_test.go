package tabular

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSeparatedCellsAreRecoverable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cells := rapid.SliceOfN(rapid.StringOf(rapid.RuneFrom([]rune("a;\"\n é"))), 2, 5).Draw(t, "cells")
		var row []byte
		for _, cell := range cells {
			row = append(AppendSeparated(row, []byte(cell), ";"), ';')
		}
		r := csv.NewReader(strings.NewReader(string(row[:len(row)-1])))
		r.Comma = ';'
		if got, err := r.Read(); !slices.Equal(got, cells) {
			t.Fatalf("%q reads as %q, %v", row, got, err)
		}
	})
	if got := string(AppendSeparated(nil, []byte("a|"), "||")); got != `"a|"` {
		t.Errorf("a cell that runs into the separator is %s", got)
	}
}

func TestFormulasStayText(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1": `"'=1+1"`, "\t@SUM(A1)": "\"'\t@SUM(A1)\"", "-2+3": `"'-2+3"`, "+x": `"'+x"`, "a;=1": `"a;=1"`, "-2.5e3": "-2.5e3", "a=b": "a=b", "": `""`,
	} {
		if got := string(AppendCSV(nil, []byte(cell))); got != want {
			t.Errorf("%q is %s, want %s", cell, got, want)
		}
	}
}
