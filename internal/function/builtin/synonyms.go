package builtin

import (
	_ "embed" // for the lists of PostgreSQL's functions
	"slices"
	"strings"
	"sync"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/builtin/cast"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
)

// synonymLines each hold the name of a function of PostgreSQL 16's, the operator or hidden function that does its
// work, and its argument types.
//
//go:embed synonyms.txt
var synonymLines string

// postgresNames are those of all other functions of PostgreSQL 16's that SQL can call.
//
//go:embed postgres_functions.txt
var postgresNames string

var synonyms = sync.OnceValues(func() (*function.Registry, map[*function.Function]string) {
	r, symbols := &function.Registry{}, map[*function.Function]string{}
	r.SetCasts(cast.Make)
	for line := range strings.Lines(synonymLines) {
		words := strings.Fields(line)
		f := lift.Declare(words[0] + "(" + strings.Join(words[2:], ", ") + ") bytea") // an operator has a result of its own
		r.Add(f)
		symbols[f] = words[1]
	}
	return r, symbols
})

// Synonyms declares the functions behind operators, and those that give a value's binary form. They have no kernels.
func Synonyms() *function.Registry {
	r, _ := synonyms()
	return r
}

// SynonymOf returns the operator, or the hidden function, that one of the Synonyms stands for.
func SynonymOf(f *function.Function) string {
	_, symbols := synonyms()
	return symbols[f]
}

// IsUnbuilt reports whether PostgreSQL has a function of a name, and pail has none.
func IsUnbuilt(name string) bool {
	_, isType := types.ByName(name) // whose function is a cast
	return !isType && Registry().Overloads(name) == nil && Synonyms().Overloads(name) == nil &&
		slices.Contains(strings.Fields(postgresNames), name)
}
