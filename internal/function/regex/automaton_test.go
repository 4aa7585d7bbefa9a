package regex

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func draw(random *rand.Rand, most int, pieces ...string) string {
	var out strings.Builder
	for range random.IntN(most + 1) {
		out.WriteString(pieces[random.IntN(len(pieces))])
	}
	return out.String()
}

// checkMatches returns how many of the texts the automaton decided.
func checkMatches(t *testing.T, r *Regex, texts int, text func() string) (decided int) {
	t.Helper()
	for range texts {
		s := text()
		if got, err := r.Matches(t.Context(), s); err != nil || got != r.search.MatchString(s) {
			t.Fatalf("%s on %q gave %t, %v", r.search, s, got, err)
		}
		if r.automaton != nil && r.automaton.run(s) != undecided {
			decided++
		}
	}
	return decided
}

func TestTheAutomatonAgreesWithPackageRegexp(t *testing.T) {
	random, decided := rand.New(rand.NewPCG(1, 1)), 0
	for range 5000 {
		source := draw(random, 7, "a", "b", "K", "é", ".", "^", "$", "*", "+", "?", "|", "(a|b*)", "(", ")", "[^a]", `\n`, `\w`, "{2,3}", `\A`, `\Z`)
		flags, _ := ParseFlags(draw(random, 2, "i", "n", "p", "w"))
		if r, err := Compile(source, flags); err == nil && r.search != nil {
			decided += checkMatches(t, r, 150, func() string { return draw(random, 6, "a", "a", "b", "b", "k", "A", "\n", " ", "\x7f", "é") })
		}
	}
	if decided < 100_000 {
		t.Errorf("the automaton decided only %d texts", decided)
	}
}

func TestTheAutomatonStopsGrowing(t *testing.T) {
	r, err := Compile("a[ab]{14}$", Flags{})
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 1))
	checkMatches(t, r, 2000, func() string { return draw(random, 60, "a", "b") })
	if got := len(r.automaton.states); got != maxStates {
		t.Errorf("it has %d states, want %d", got, maxStates)
	}
}
