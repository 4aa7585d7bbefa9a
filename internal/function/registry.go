package function

import (
	"maps"
	"slices"

	"github.com/pail/pail/internal/types"
)

// Registry lists functions and operators by name. It is filled once, and then only read.
type Registry struct {
	byName map[string][]*Function
}

// Add declares functions and operators.
func (r *Registry) Add(functions ...*Function) {
	if r.byName == nil {
		r.byName = map[string][]*Function{}
	}
	for _, f := range functions {
		r.byName[f.Name] = append(r.byName[f.Name], f)
	}
}

// Overloads returns the functions with a name, or the operators with a symbol.
func (r *Registry) Overloads(name string) []*Function { return r.byName[name] }

// Exact returns the overload that is declared with just these types, or nil.
func (r *Registry) Exact(name string, args ...types.Type) *Function {
	for _, f := range r.byName[name] {
		if slices.EqualFunc(f.Args, args, func(a, b types.Type) bool { return a == b.Base() }) {
			return f
		}
	}
	return nil
}

// Names lists every name and symbol, sorted.
func (r *Registry) Names() []string { return slices.Sorted(maps.Keys(r.byName)) }
