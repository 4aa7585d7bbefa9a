package builtin_test

import (
	"slices"
	"testing"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/builtin"
	"github.com/pail/pail/internal/vector"
)

func TestEveryFunctionHasOneImplementationAndItsOwnSignature(t *testing.T) {
	r := builtin.Registry()
	for _, name := range r.Names() {
		overloads := r.Overloads(name)
		for i, f := range overloads {
			implementations := vector.Bit(f.Comparison != 0) + vector.Bit(f.Scalar != nil) + vector.Bit(f.Aggregate != nil) +
				vector.Bit(f.Generator != nil) + vector.Bit(f.Window != function.NotAWindow)
			if implementations != 1 {
				t.Errorf("%s%v has %d implementations", name, f.Args, implementations)
			}
			if slices.ContainsFunc(overloads[:i], func(g *function.Function) bool { return slices.Equal(f.Args, g.Args) }) {
				t.Errorf("%s%v is declared twice", name, f.Args)
			}
		}
	}
}
