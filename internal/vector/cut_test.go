package vector

import (
	"fmt"
	"slices"
	"testing"

	"github.com/pail/pail/internal/types"
)

func TestCutBoundsTheStringsOfEachPiece(t *testing.T) {
	strings := []string{"aa", "bb", "far too long", "", "c", "null", "dd"}
	var flat, coded, constant Vector
	flat.Reset(types.AsString, len(strings))
	coded.ResetDictionary(&Dictionary{Values: strings}, len(strings))
	copy(flat.Strings, strings)
	copy(coded.Codes, All(len(strings)))
	flat.SetNull(5)
	coded.SetNull(5)
	constant.Fill(types.Text, types.Value{String: "xx"}, len(strings))
	for v, want := range map[*Vector]string{&flat: "[[0 1] [2] [3 4 5 6]]", &coded: "[[0 1] [2] [3 4 5 6]]", &constant: "[[0 1] [2 3] [4 5] [6]]"} {
		if got := fmt.Sprint(slices.Collect(Cut([]*Vector{v}, All(len(strings)), 4))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if got := slices.Collect(Cut([]*Vector{v}, Selection{0, 4}, 4)); len(got) != 1 {
			t.Errorf("rows that fit were cut into %v", got)
		}
	}
}

func TestAReusedVectorKeepsNoOldStrings(t *testing.T) {
	var v Vector
	for _, reuse := range []func(){func() { v.Reset(types.AsString, 1) }, func() { v.ResetFor(types.AsString, Selection{2}) }} {
		v.Fill(types.Text, types.Value{String: "old"}, 3)
		if reuse(); v.Strings[:3][1] != "" {
			t.Error("a row that will not be set keeps its string alive")
		}
	}
}
