// Package function declares what a function is, and holds the registry that
// the binder resolves calls against. Package builtin fills it.
package function

import (
	"iter"

	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Volatility says what a result depends on besides the arguments.
type Volatility uint8

// The volatilities, as in PostgreSQL.
const (
	Immutable Volatility = iota
	Stable               // the same throughout a statement
	Volatile
)

// Function is one overload of a function, operator or cast. Exactly one of
// Comparison, Scalar, Aggregate, Generator and Window is set.
type Function struct {
	// Name is a function's name, an operator's symbol, or the CatalogName of a cast's target.
	Name string
	// Args may hold pseudo-types. A prefix operator has one, a binary operator two.
	Args []types.Type
	// ArgNames, if set, allows named notation.
	ArgNames []string
	// Defaults are the values, as text, of the last arguments when they are left out.
	Defaults []string
	// Variadic lets the last of Args repeat once or more. The kernel gets each as an argument.
	Variadic bool
	// Result is a record type if the function returns several columns.
	Result types.Type
	// ResultName, if set, names the only column of the function in FROM, in place of its alias.
	ResultName string

	Volatility Volatility
	// Ambient says that a stable function asks the session, the server or the catalog, and not only the style and the clock.
	Ambient bool
	// CalledOnNull is false for a strict function, which never sees a row with a null argument.
	CalledOnNull bool
	// NeverFails lets the planner evaluate the function on rows that the query would have skipped.
	NeverFails bool
	// SafePattern, if set, reports whether no call can fail that has a given text as its last argument.
	SafePattern func(string) bool
	// Costly says that a call takes far longer than finding out whether its arguments have come before.
	Costly bool
	// Collects says that an aggregate's result is about as large as all of its rows.
	Collects bool
	// Compares limits polymorphic arguments to the types that have an order.
	Compares bool
	// Cast is set if the function converts between types, or applies a modifier.
	Cast CastContext

	// Comparison marks the operators that follow codec.Compare. They become
	// plan.Compare, which the planner understands and the evaluator runs.
	Comparison types.Comparison
	// Scalar makes a kernel for one call site and one worker, so it may keep state.
	Scalar func(Site) Kernel
	// OnLists, if set, makes the kernel for batches in which one array is a vector of lists. Any other array is then a constant.
	OnLists func(Site) Kernel
	// Aggregate makes an accumulator with no groups.
	Aggregate func(Site) Accumulator
	// DirectArgs is, for an aggregate that needs WITHIN GROUP, how many of Args
	// stand before it, or Hypothetical. Unless its accumulator is Unordered, rows reach it sorted,
	// with the number of their group's rows as one more argument, and it is never merged.
	DirectArgs  int
	WithinGroup bool
	// Generator makes the state of a set-returning function for one worker.
	Generator func(Site) Generator
	// Window marks a function that only the window operator computes.
	Window WindowKind
}

// Hypothetical as DirectArgs means as many direct arguments as ordered ones, of the same types.
const Hypothetical = -1

// CastContext says where a cast may be applied. Each includes those before it.
type CastContext uint8

// The cast contexts, as in pg_cast.
const (
	NotACast CastContext = iota
	Explicit
	Assignment
	Implicit
)

// Site is one call of a function in one execution.
type Site struct {
	// Args and Result are the actual types, with their modifiers.
	Args   []types.Type
	Result types.Type
	// Order gives the directions of an ordered-set aggregate's ordered arguments.
	Order []types.Direction
	Env   *Env
	// Budget is told, before it is made, of a result that may be far larger than the arguments.
	Budget *Budget
}

// Kernel computes the selected rows of out, and touches no others. There is at least one.
//
// out arrives Reset to the result's Storage and rows.Span() rows; a kernel may
// switch it to decimals with ResetDecimal, or gather into it. Arguments never have a dictionary,
// and numerics come in either form. A result's strings may be borrowed from
// the arguments, or from memory that the kernel reuses at its next call.
type Kernel func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error

// Accumulator holds an aggregate's state for groups numbered from 0.
// Arguments arrive as they do in a Kernel, and are borrowed.
type Accumulator interface {
	// Grow adds empty groups until there are n.
	Grow(n int)
	// Add feeds each selected row i to the group groups[i].
	Add(groups []uint32, args []*vector.Vector, rows vector.Selection) error
	// AddTo feeds all selected rows to one group.
	AddTo(group uint32, args []*vector.Vector, rows vector.Selection) error
	// Merge feeds the group from[i] of other, an accumulator of the same call,
	// to the group to[i]. It leaves other unchanged: several workers may read it at once.
	Merge(to []uint32, other Accumulator, from []uint32) error
	// Result resets out and fills it with the results of n groups, at most
	// vector.MaxRows. The groups may be fed further afterwards.
	Result(out *vector.Vector, first, n int) error
	// Clear drops all groups, and keeps their memory for new ones.
	Clear()
	// Bytes is the memory held, in constant time.
	Bytes() int64
}

// Unordered is the accumulator of an ordered-set aggregate that takes rows in any order, and so spares their sort.
type Unordered interface {
	Accumulator
	// Rows gives back the arguments of a group's rows, in a slice that the caller may change.
	Rows(group uint32) iter.Seq[[]types.Value]
	// InOrder returns an accumulator of the same call that takes sorted rows, and keeps few of them.
	InOrder() Accumulator
}

// Generator yields the rows of a set-returning function, for one set of arguments at a time.
type Generator interface {
	// Start begins a new set. The arguments stay valid until the next Start.
	Start(args []types.Value) error
	// Next writes up to limit rows, from row 0 on, and returns how many: 0 only at the end.
	// out has a vector for each result column, Reset to its Storage and limit rows.
	Next(out []*vector.Vector, limit int) (int, error)
}

// WindowKind names a window function that is not an aggregate.
type WindowKind uint8

// The window functions.
const (
	NotAWindow WindowKind = iota
	RowNumber
	Rank
	DenseRank
	PercentRank
	CumeDist
	Ntile
	Lag
	Lead
	FirstValue
	LastValue
	NthValue
)
