// Package builtin gathers PostgreSQL's functions, operators and casts from its subpackages, one for each family.
package builtin

import (
	"slices"
	"sync"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/builtin/aggregate"
	"github.com/pail/pail/internal/function/builtin/approximate"
	"github.com/pail/pail/internal/function/builtin/arithmetic"
	"github.com/pail/pail/internal/function/builtin/cast"
	"github.com/pail/pail/internal/function/builtin/catalog"
	"github.com/pail/pail/internal/function/builtin/composite"
	"github.com/pail/pail/internal/function/builtin/defined"
	"github.com/pail/pail/internal/function/builtin/document"
	"github.com/pail/pail/internal/function/builtin/formatting"
	"github.com/pail/pail/internal/function/builtin/network"
	"github.com/pail/pail/internal/function/builtin/pattern"
	"github.com/pail/pail/internal/function/builtin/ranged"
	"github.com/pail/pail/internal/function/builtin/series"
	"github.com/pail/pail/internal/function/builtin/system"
	"github.com/pail/pail/internal/function/builtin/temporal"
	"github.com/pail/pail/internal/function/builtin/textual"
)

// family is a chapter of the manual.
type family struct {
	title     string
	functions []*function.Function
}

func families() []family {
	return []family{
		{"Comparisons", comparisons()},
		{"Window functions", windowFunctions()},
		{"Aggregates", aggregate.Functions()},
		{"Mathematics", arithmetic.Functions()},
		{"Arrays and rows", composite.Functions()},
		{"JSON", document.Functions()},
		{"Formatting", formatting.Functions()},
		{"Patterns", pattern.Functions()},
		{"Series", series.Functions()},
		{"The server, and chance", ambient(system.Functions())},
		{"The catalog", ambient(catalog.Functions())},
		{"Dates and times", temporal.Functions()},
		{"Strings", textual.Functions()},
		{"Ranges", ranged.Functions()},
		{"Network addresses", network.Functions()},
		{"Enums", defined.Functions()},
		{"Aggregates of Trino's and DuckDB's", slices.Concat(aggregate.Borrowed(), approximate.Functions())},
	}
}

// ambient marks a family's stable functions as depending on the server's state, so that their results are never cached.
func ambient(functions []*function.Function) []*function.Function {
	for _, f := range functions {
		f.Ambient = f.Volatility == function.Stable
	}
	return functions
}

var registry = sync.OnceValue(func() *function.Registry {
	r := &function.Registry{}
	r.SetCasts(cast.Make)
	for _, f := range families() {
		r.Add(f.functions...)
	}
	return r
})

// Registry returns all that is built in. Callers must not add to it.
func Registry() *function.Registry { return registry() }

type quantifier struct {
	op  *function.Function
	all bool
}

var quantified sync.Map // quantifier to *function.Function

// Quantified returns the function of x and an array that computes x op ANY
// (array) or x op ALL (array): always the same one for the same arguments.
func Quantified(op *function.Function, all bool) *function.Function {
	known, _ := quantified.LoadOrStore(quantifier{op, all}, composite.Quantified(op, all))
	f, _ := known.(*function.Function)
	return f
}

var spread sync.Map // *function.Function to *function.Function

// Spread returns the function that a call with VARIADIC means: always the same one for the same f.
func Spread(f *function.Function) *function.Function {
	known, _ := spread.LoadOrStore(f, composite.Spread(f))
	spreading, _ := known.(*function.Function)
	return spreading
}
