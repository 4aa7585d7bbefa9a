package regex

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// checkFinder compares an expression's matches with and without its finder, and returns how many texts that decided.
func checkFinder(t *testing.T, source string, flags Flags, texts int, text func() string) (decided int) {
	t.Helper()
	fast, err := Compile(source, flags)
	if err != nil || fast.search == nil {
		return 0
	}
	slow, _ := Compile(source, flags)
	fast.searches, slow.searches = often-1, often
	for range texts {
		s := text()
		got := allMatches(t, fast, s)
		if want := allMatches(t, slow, s); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("%s on %q: got %v, want %v", fast.search, s, got, want)
		}
		if fast.finder.find(s, 0, make(Match, 2)) != undecided {
			decided++
		}
	}
	return decided
}

func TestTheFinderAgreesWithPackageRegexp(t *testing.T) {
	random, decided := rand.New(rand.NewPCG(2, 2)), 0
	text := func() string { return draw(random, 8, "a", "a", "b", "b", "k", "A", "\n", " ", "é", "李", "\u212a") }
	for range 8000 {
		source := draw(random, 7, "a", "b", "K", "é", ".", "^", "$", "*", "+", "?", "*?", "|", "(a|b*)", "(a|ab)", "(.*)", "(", ")",
			"()", "((a)|b)+", "(?:", "[^a]", `\n`, `\w`, "{2,3}", "{0}", `\A`, `\Z`)
		flags, _ := ParseFlags(draw(random, 2, "i", "n", "p", "w"))
		decided += checkFinder(t, source, flags, 30, text)
	}
	if decided < 50_000 {
		t.Errorf("the finder decided only %d texts", decided)
	}
}

func TestTheFinderGivesUp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for source, text := range map[string]func() string{
		"^[ab]*(a)[ab]{14}$": func() string { return draw(random, 60, "a", "b") }, // too many states
		"(a+)b":              func() string { return strings.Repeat("a", 100) },   // too many starts
	} {
		if decided := checkFinder(t, source, Flags{}, 300, text); decided == 300 {
			t.Errorf("it decided every text for %s", source)
		}
	}
}

func allMatches(t *testing.T, r *Regex, s string) (found []Match) {
	t.Helper()
	_ = r.Find(t.Context(), s, 0, true, func(m Match) bool {
		found = append(found, slices.Clone(m))
		return true
	})
	return found
}
