package collation

import (
	"slices"
	"strings"
	"testing"
)

func TestKeysOrderAsTheLanguageDoes(t *testing.T) {
	var keys Keys
	for name, want := range map[string][]string{
		"C":           {"", "A", "B", "a", "a b", "ä"},
		"unicode":     {"", "a", "A", "ä", "a b", "B"},
		"de-AT-x-icu": {"a", "e\u0301", "é", "ö", "z"},
		"sv-x-icu":    {"a", "z", "ä", "ö"},
	} {
		var sorted []string
		for _, text := range slices.Backward(want) {
			sorted = append(sorted, string(keys.Append(nil, name, text, false)))
		}
		slices.Sort(sorted)
		for i, key := range sorted {
			sorted[i] = TextOf(key)
		}
		if !slices.Equal(sorted, want) {
			t.Errorf("%s: got %q, want %q", name, sorted, want)
		}
	}
}

func TestNames(t *testing.T) {
	for name := range strings.FieldsSeq("en_US en-US -x-icu EN-x-icu und-u-ks-level1-x-icu") {
		if Exists(name) {
			t.Errorf("%s exists", name)
		}
	}
	if all := Linguistic(); !slices.Contains(all, "fr-CA-x-icu") || !Exists("en-US-x-icu") {
		t.Errorf("the collations are %q", all)
	}
}
