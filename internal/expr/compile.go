// Package expr evaluates expressions over batches. Constant folding and
// execution share it. An expression touches selected rows only, so an untaken
// CASE arm or a filtered row cannot raise an error.
//
// A compiled expression owns the vectors and selections that it returns, until
// its next call, and serves one goroutine.
package expr

import (
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Context is what expressions need from their statement.
type Context struct {
	Env *function.Env
	// Shared gives the value of a shared subplan that has run, or the error that it ran into.
	Shared func(*plan.SharedValue) (types.Value, error)
	// BatchBytes bounds the strings that one compiled expression makes at a time, unless for a single row.
	BatchBytes int64
}

// Evaluator computes an expression for the selected rows, of which there is at least one.
type Evaluator interface {
	Eval(columns []*vector.Vector, rows vector.Selection) (*vector.Vector, error)
}

// Condition finds the selected rows for which an expression is true, and those for which it is null.
type Condition interface {
	Test(columns []*vector.Vector, rows vector.Selection) (yes, unknown vector.Selection, err error)
}

// Evaluator compiles e for batches of the given columns. It may refuse a batch with function.ErrTooWide, which a List never does.
func (c *Context) Evaluator(e plan.Expr, columns []*plan.Column) Evaluator {
	compiler := &compiler{Context: c, columns: columns}
	value := compiler.value(e)
	if compiler.budget == nil {
		return value
	}
	return budgeted{compiler.budget, value}
}

// Condition compiles a boolean expression for batches of the given columns.
func (c *Context) Condition(e plan.Expr, columns []*plan.Column) Condition {
	compiler := &compiler{Context: c, columns: columns}
	return compiler.narrowed(compiler.condition(e))
}

// Predicate is Condition for a caller that does not tell null from false. It need not report the null rows.
func (c *Context) Predicate(e plan.Expr, columns []*plan.Column) Condition {
	compiler := &compiler{Context: c, columns: columns}
	return compiler.narrowed(compiler.predicate(e))
}

// Constant evaluates an expression that uses no column.
func (c *Context) Constant(e plan.Expr) (types.Value, error) {
	if literal, ok := e.(*plan.Const); ok {
		return literal.Value, nil
	}
	v, err := c.Evaluator(e, nil).Eval(nil, vector.All(1))
	if err != nil {
		return types.Null, err
	}
	return v.Value(0), nil // nothing runs the evaluator again, so its string stays as it is
}

type compiler struct {
	*Context
	columns []*plan.Column
	lets    map[*plan.Column]*let
	// memoized is set while compiling an expression that is already computed once for each dictionary entry.
	memoized bool
	// documents, if not nil, lists the JSON that all the expressions of a List read together.
	documents *[]*documents
	// budget is nil until a call that makes strings has been compiled.
	budget   *function.Budget
	volatile []*oncePerRow
}

// mapped returns the evaluator that computes e once for each string or day of its only column, or nil.
func (c *compiler) mapped(e plan.Expr) Evaluator {
	i := c.mappedColumn(e)
	if i < 0 {
		return nil
	}
	c.memoized = true
	defer func() { c.memoized = false }()
	m := memo{column: i, inner: c.value(e), storage: e.ResultType().Storage()}
	if c.columns[i].Type.ID == types.DateID {
		return &dayMap{memo: m}
	}
	if isCostly(e) {
		m.inner = &repeatMap{column: i, inner: m.inner}
		return &dictionaryMap{memo: m, maxEntries: maxCostlyEntries}
	}
	return &dictionaryMap{memo: m, maxEntries: maxMappedEntries}
}

func isCostly(e plan.Expr) bool {
	return plan.Contains(e, func(e plan.Expr) bool {
		call, ok := e.(*plan.Call)
		return ok && call.Function.Costly
	})
}

func (c *compiler) mappedColumn(e plan.Expr) int {
	switch e.(type) {
	case *plan.Call, *plan.Case, *plan.Coalesce:
		// Numerics would be narrowed anew for each batch, which costs more than extracting a field of a date.
		return c.soleColumn(e, func(t types.Type) bool {
			return t.Storage() == types.AsString || t.ID == types.DateID && e.ResultType().Storage() != types.AsNumeric
		})
	}
	return -1
}

func (c *compiler) value(e plan.Expr) Evaluator {
	if mapped := c.mapped(e); mapped != nil {
		return mapped
	}
	switch e := e.(type) {
	case *plan.Column:
		if l := c.lets[e]; l != nil {
			return letValue{l}
		}
		if i := slices.Index(c.columns, e); i >= 0 {
			return column(i)
		}
		return failure{sqlerr.Internal("column %s#%d is not an input of its expression", e.Name, e.ID)}
	case *plan.Const:
		return &constant{typ: e.Type, value: e.Value}
	case *plan.SharedValue:
		value, err := c.Shared(e)
		if err != nil {
			return failure{err}
		}
		return &constant{typ: e.Column.Type, value: value}
	case *plan.Call:
		if field := c.jsonField(e); field != nil {
			return field
		}
		call := c.call(e, c.values(e.Args))
		if e.Function.Volatility != function.Volatile {
			return call
		}
		c.volatile = append(c.volatile, &oncePerRow{call: call, storage: e.Type.Storage()})
		return c.volatile[len(c.volatile)-1]
	case *plan.Case:
		if labelling := c.labelling(e); labelling != nil {
			return labelling
		}
		return c.choice(e)
	case *plan.Coalesce:
		return &coalesce{args: c.values(e.Args), merger: merger{storage: e.Type.Storage()}}
	case *plan.Let:
		l := c.bind(e)
		l.body = c.value(e.Body)
		return l
	case *plan.Compare, *plan.And, *plan.Or, *plan.Not, *plan.IsNull, *plan.In:
		return &truthValue{condition: c.condition(e)}
	}
	return failure{sqlerr.Internal("cannot evaluate %T", e)}
}

func (c *compiler) values(exprs []plan.Expr) []Evaluator {
	evaluators := make([]Evaluator, len(exprs))
	for i, e := range exprs {
		evaluators[i] = c.value(e)
	}
	return evaluators
}

func (c *compiler) bind(e *plan.Let) *let {
	l := &let{value: c.value(e.Value)}
	if c.lets == nil {
		c.lets = map[*plan.Column]*let{}
	}
	c.lets[e.Column] = l
	return l
}

func (c *compiler) condition(e plan.Expr) Condition {
	if i := c.soleStringColumn(e); i >= 0 {
		c.memoized = true
		defer func() { c.memoized = false }()
		// The entry of a null row may be any string, which only text is sure to take.
		harmless := plan.Leakproof(e) && !isCostly(e) && c.columns[i].Type.Category() == types.StringCategory
		return &dictionaryMemo{column: i, inner: c.condition(e), harmless: harmless}
	}
	switch e := e.(type) {
	case *plan.Compare:
		return c.comparison(e)
	case *plan.And:
		return &and{args: c.conditions(e.Args)}
	case *plan.Or:
		return &or{args: c.conditions(e.Args)}
	case *plan.Not:
		return &not{arg: c.condition(e.Arg)}
	case *plan.IsNull:
		return &isNull{arg: c.value(e.Arg), negated: e.Negated}
	case *plan.In:
		return c.in(e)
	}
	return &isTrue{arg: c.value(e)}
}

func (c *compiler) predicate(e plan.Expr) Condition {
	if r := c.rangeTest(e); r != nil {
		return r
	}
	if c.soleStringColumn(e) >= 0 {
		return c.condition(e)
	}
	switch e := e.(type) {
	case *plan.And:
		return c.predicates(e.Args)
	case *plan.Or:
		alternatives := make([]Condition, len(e.Args))
		for i, arg := range e.Args {
			alternatives[i] = c.predicate(arg)
		}
		return &or{args: alternatives, trueOnly: true}
	}
	return c.condition(e)
}

func (c *compiler) predicates(conditions []plan.Expr) (filter Filter) {
	for _, e := range JoinRanges(conditions) {
		filter = append(filter, c.predicate(e))
	}
	return filter
}

func (c *compiler) conditions(exprs []plan.Expr) []Condition {
	conditions := make([]Condition, len(exprs))
	for i, e := range exprs {
		conditions[i] = c.condition(e)
	}
	return conditions
}

func (c *compiler) soleStringColumn(e plan.Expr) int {
	return c.soleColumn(e, func(t types.Type) bool { return t.Storage() == types.AsString })
}

// soleColumn returns the place of the column that alone decides e, if its type is wanted, or else -1.
func (c *compiler) soleColumn(e plan.Expr, wanted func(types.Type) bool) int {
	if _, trivial := e.(*plan.IsNull); trivial || c.memoized {
		return -1
	}
	var sole *plan.Column
	other := plan.Contains(e, func(e plan.Expr) bool {
		column, ok := e.(*plan.Column)
		if ok && sole == nil {
			sole = column
		}
		return ok && (column != sole || !wanted(column.Type))
	})
	if other || sole == nil || plan.IsVolatile(e) {
		return -1
	}
	return slices.Index(c.columns, sole)
}
