package format

import (
	"testing"

	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func TestOnlyAWholeDictionaryRulesAStringOut(t *testing.T) {
	s := search{values: []types.Value{{String: "b"}, {String: "c"}}}
	for _, test := range []struct {
		dictionary *vector.Dictionary
		fails      bool
	}{
		{&vector.Dictionary{Values: []string{"a", ""}}, true},
		{&vector.Dictionary{Values: []string{"a", "c"}}, false},
		{&vector.Dictionary{Values: []string{"a", ""}, Partial: true}, false},
	} {
		if got := s.failsIn(test.dictionary); got != test.fails {
			t.Errorf("a search fails in %q (partial: %t): got %t", test.dictionary.Values, test.dictionary.Partial, got)
		}
	}
}
