package function

import (
	"maps"
	"slices"
	"sync"

	"github.com/pail/pail/internal/types"
)

// Registry lists functions and operators by name. It is filled once, and then only read.
type Registry struct {
	byName   map[string][]*Function
	makeCast func(from, to types.Type) *Function
	casts    sync.Map // [2]types.Type to *Function
}

// SetCasts declares the casts, which are made when first asked for: arrays and records have too many to list.
func (r *Registry) SetCasts(makeCast func(from, to types.Type) *Function) { r.makeCast = makeCast }

// Cast returns the cast between two types, or nil: always the same one for the
// same base types. Its kernel also applies the modifier of Site.Result, as an explicit cast does.
func (r *Registry) Cast(from, to types.Type) *Function {
	pair := [2]types.Type{from.Base(), to.Base()}
	known, ok := r.casts.Load(pair)
	if !ok && r.makeCast != nil {
		known, _ = r.casts.LoadOrStore(pair, r.makeCast(pair[0], pair[1]))
	}
	f, _ := known.(*Function)
	return f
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
