package resolve

import (
	"errors"
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/types"
)

// The ways in which resolution fails.
var (
	ErrNoMatch       = errors.New("no overload takes these types")
	ErrAmbiguous     = errors.New("several overloads fit equally well")
	ErrIndeterminate = errors.New("only unknown types were passed for a polymorphic one")
)

// Match is the overload that a call means.
type Match struct {
	Function *function.Function
	// Params are the types to pass, with a variadic one repeated. Any is the only pseudo-type left.
	Params []types.Type
	// Places gives the place in Params of each argument. The other places take their defaults.
	Places []int
	Result types.Type
}

// candidate is an overload, laid out for one call.
type candidate struct {
	function *function.Function
	// params and places are in the order of the call's arguments.
	params []types.Type
	places []int
}

// Operator resolves a prefix or binary operator.
func (r Resolver) Operator(symbol string, args ...types.Type) (Match, error) {
	candidates := r.candidates(symbol, len(args), nil)
	assumed := args
	if len(args) == 2 && (args[0].ID == types.UnknownID) != (args[1].ID == types.UnknownID) {
		known := args[0]
		if known.ID == types.UnknownID {
			known = args[1]
		}
		assumed = []types.Type{known, known}
	}
	return r.choose(candidates, args, assumed)
}

// Function resolves a call. The last len(names) arguments are passed by those names.
func (r Resolver) Function(name string, args []types.Type, names []string) (Match, error) {
	return r.choose(r.candidates(name, len(args), names), args, args)
}

func (r Resolver) candidates(name string, count int, names []string) []candidate {
	var plain, variadic []candidate
	for _, f := range append(slices.Clip(r.Registry.Overloads(name)), r.Further...) {
		if c, ok := layOut(f, count, names); ok && f.Variadic {
			variadic = append(variadic, c)
		} else if ok {
			plain = append(plain, c)
		}
	}
	// A variadic function gives way to a plain one with the same types.
	variadic = slices.DeleteFunc(variadic, func(v candidate) bool {
		return slices.ContainsFunc(plain, func(c candidate) bool { return slices.Equal(c.params, v.params) })
	})
	return append(plain, variadic...)
}

func layOut(f *function.Function, count int, names []string) (candidate, bool) {
	required := len(f.Args) - len(f.Defaults)
	if count < required || count > len(f.Args) && !f.Variadic {
		return candidate{}, false
	}
	c := candidate{function: f, params: make([]types.Type, count), places: make([]int, count)}
	positional, given := count-len(names), 0
	for i := range count {
		place := i
		if i >= positional {
			if place = slices.Index(f.ArgNames, names[i-positional]); place < positional {
				return candidate{}, false
			}
		}
		if place < required {
			given++
		}
		c.params[i], c.places[i] = f.Args[min(place, len(f.Args)-1)], place
	}
	return c, given == required
}

// choose takes the candidate that has just the assumed types, or else the best for args.
func (r Resolver) choose(candidates []candidate, args, assumed []types.Type) (Match, error) {
	for _, c := range candidates {
		if slices.EqualFunc(c.params, assumed, SameShape) {
			return r.match(c, args)
		}
	}
	candidates = r.accepting(candidates, args)
	if len(candidates) == 0 {
		return Match{}, ErrNoMatch
	}
	if candidates = r.narrow(candidates, args); len(candidates) != 1 {
		return Match{}, ErrAmbiguous
	}
	return r.match(candidates[0], args)
}

func (r Resolver) accepting(candidates []candidate, args []types.Type) []candidate {
	return slices.DeleteFunc(candidates, func(c candidate) bool {
		_, ok := r.instantiate(c.params, args)
		return !ok
	})
}

// narrow applies the tie-breakers of the manual's section 10.2, in order.
func (r Resolver) narrow(candidates []candidate, args []types.Type) []candidate {
	candidates = keepBest(candidates, args, SameShape)
	candidates = keepBest(candidates, args, func(param, arg types.Type) bool {
		return SameShape(param, arg) || param.Preferred() && param.Category() == arg.Category()
	})
	if len(candidates) == 1 || !slices.Contains(args, types.Unknown) {
		return candidates
	}
	if candidates = byUnknownCategories(candidates, args); len(candidates) == 1 {
		return candidates
	}
	// Last, suppose that the unknown arguments have the type that all the others share.
	known := slices.DeleteFunc(slices.Clone(args), func(t types.Type) bool { return t == types.Unknown })
	if len(slices.CompactFunc(known, SameShape)) != 1 {
		return candidates
	}
	return r.accepting(candidates, slices.Repeat(known[:1], len(args)))
}

// keepBest keeps the candidates with the most parameters that fit their argument.
func keepBest(candidates []candidate, args []types.Type, fits func(param, arg types.Type) bool) []candidate {
	var best []candidate
	most := 0
	for _, c := range candidates {
		score := 0
		for i, arg := range args {
			if arg.ID != types.UnknownID && fits(c.params[i], arg) {
				score++
			}
		}
		if score > most {
			best, most = nil, score
		}
		if score == most {
			best = append(best, c)
		}
	}
	return best
}

// byUnknownCategories keeps the candidates that take, for each unknown argument, the
// string category or else the only one on offer, and its preferred type if any does.
func byUnknownCategories(candidates []candidate, args []types.Type) []candidate {
	kept := slices.Clone(candidates)
	for i, arg := range args {
		if arg.ID != types.UnknownID {
			continue
		}
		offered := func(test func(types.Type) bool) bool {
			return slices.ContainsFunc(candidates, func(c candidate) bool { return test(c.params[i]) })
		}
		category := candidates[0].params[i].Category()
		if offered(func(t types.Type) bool { return t.Category() == types.StringCategory }) {
			category = types.StringCategory
		} else if offered(func(t types.Type) bool { return t.Category() != category }) {
			return candidates
		}
		preferred := offered(func(t types.Type) bool { return t.Category() == category && t.Preferred() })
		kept = slices.DeleteFunc(kept, func(c candidate) bool {
			return c.params[i].Category() != category || preferred && !c.params[i].Preferred()
		})
	}
	if len(kept) == 0 {
		return candidates
	}
	return kept
}

func (r Resolver) match(c candidate, args []types.Type) (Match, error) {
	f := c.function
	in, _ := r.instantiate(c.params, args)
	m := Match{Function: f, Places: c.places, Result: in.concrete(f.Result)}
	for i := range max(len(f.Args), len(args)) {
		m.Params = append(m.Params, in.concrete(f.Args[min(i, len(f.Args)-1)]))
	}
	if slices.Contains(m.Params, types.Unknown) {
		return m, ErrIndeterminate
	}
	return m, nil
}
