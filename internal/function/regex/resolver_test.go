package regex

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/pail/pail/internal/sqlerr"
)

// endless returns an expression and a text in which the backtracking engine finds a match at once, and after which
// some 10^11 ways to cut the text remain to be tried for a longer one.
func endless(t *testing.T) (*Regex, string) {
	t.Helper()
	r, err := Compile(`(x?)(a*)(a*)(a*)(a*)(a*)\1`, Flags{})
	if err != nil {
		t.Fatal(err)
	}
	return r, strings.Repeat("a", 500) + "b"
}

func TestTheResolverCanBeCanceled(t *testing.T) {
	r, s := endless(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := r.Find(ctx, s, 0, true, func(Match) bool { return true }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
	if got := allMatches(t, r, "aab"); len(got) == 0 || got[0][1] != 2 {
		t.Errorf("the next search found %v", got)
	}
}

func TestTheResolverGivesUp(t *testing.T) {
	r, s := endless(t)
	r.resolver.patience = time.Nanosecond
	if err := r.Find(t.Context(), s, 0, true, func(Match) bool { return true }); !sqlerr.Is(err, sqlerr.InvalidRegularExpression) {
		t.Errorf("got %v, want 2201B", err)
	}
}
