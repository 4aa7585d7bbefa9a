package lift

import (
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// State is a pointer to one group's state in an aggregate. The zero value has seen no rows.
type State[S any] interface {
	*S
	// Add takes one row, whose strings are borrowed.
	Add(c *Call, args []types.Value) error
	// Merge takes the rows of another state, and neither changes nor shares its memory.
	Merge(c *Call, other *S) error
	// Bytes is the memory held outside the state itself, in constant time.
	Bytes() int
}

// Aggregate declares an aggregate that keeps an S for each group.
func Aggregate[S any, P State[S]](signature string, result func(P, *Call) (types.Value, error)) *function.Function {
	f := Declare(signature)
	f.Aggregate = Accumulator(result)
	return f
}

// Accumulator is the implementation that Aggregate declares.
func Accumulator[S any, P State[S]](result func(P, *Call) (types.Value, error)) func(function.Site) function.Accumulator {
	return func(site function.Site) function.Accumulator {
		return &states[S, P]{call: Call{Site: site}, result: result}
	}
}

type states[S any, P State[S]] struct {
	call   Call
	result func(P, *Call) (types.Value, error)
	groups []S
	row    []types.Value
	// largest is the bytes of the largest state. It is counted twice, since a state is copied when it grows.
	bytes, largest int
}

func (a *states[S, P]) Grow(n int)   { a.groups = vector.Extend(a.groups, n) }
func (a *states[S, P]) Clear()       { clear(a.groups); a.groups, a.bytes, a.largest = a.groups[:0], 0, 0 }
func (a *states[S, P]) Bytes() int64 { return vector.SizeOf(a.groups) + int64(a.bytes+a.largest) }

func (a *states[S, P]) Add(groups []uint32, args []*vector.Vector, rows vector.Selection) error {
	for k, i := range rows {
		if err := a.AddTo(groups[i], args, rows[k:k+1]); err != nil {
			return err
		}
	}
	return nil
}

func (a *states[S, P]) AddTo(group uint32, args []*vector.Vector, rows vector.Selection) error {
	state := P(&a.groups[group])
	before := state.Bytes()
	for _, i := range rows {
		a.row = rowOf(a.row, args, i)
		if err := state.Add(&a.call, a.row); err != nil {
			return err
		}
	}
	a.grew(state, before)
	return nil
}

func (a *states[S, P]) grew(state P, before int) {
	bytes := state.Bytes()
	a.bytes, a.largest = a.bytes+bytes-before, max(a.largest, bytes)
}

func (a *states[S, P]) Merge(to []uint32, other function.Accumulator, from []uint32) error {
	source, _ := other.(*states[S, P])
	for k, group := range to {
		state := P(&a.groups[group])
		before := state.Bytes()
		if err := state.Merge(&a.call, &source.groups[from[k]]); err != nil {
			return err
		}
		a.grew(state, before)
	}
	return nil
}

func (a *states[S, P]) Result(out *vector.Vector, first, n int) error {
	// Several workers may ask for results at once, so each has a call of its own.
	c := &Call{Site: a.call.Site}
	if c.Result.Storage() == types.AsString {
		c.Budget = function.NewBudget(0, c.Env.Memory)
		c.Budget.Begin(1)
		defer c.Budget.End()
	}
	out.Reset(c.Result.Storage(), n)
	for _, i := range vector.All(n) {
		v, err := a.result(&a.groups[first+int(i)], c)
		if err != nil {
			return err
		}
		out.Set(i, v)
	}
	out.Narrow(vector.All(n))
	return nil
}
