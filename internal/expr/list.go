package expr

import (
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/vector"
)

// maxShared bounds the quadratic search for repeated calls.
const maxShared = 256

// List evaluates several expressions on the same rows. A call that several of
// them make unconditionally is computed once, and a column of JSON text is parsed once for all its fields.
type List struct {
	evaluators []Evaluator
	calls      []*sharedCall
	documents  []*documents
	out        []*vector.Vector
	narrower
}

type sharedCall struct {
	expr   *plan.Call
	inner  Evaluator
	result *vector.Vector // nil until computed for the current batch
}

// List compiles exprs for batches of the given columns.
func (c *Context) List(exprs []plan.Expr, columns []*plan.Column) *List {
	l := &List{out: make([]*vector.Vector, len(exprs))}
	compiler := &compiler{Context: c, columns: columns, documents: &l.documents}
	for _, e := range exprs {
		l.evaluators = append(l.evaluators, l.compile(compiler, e))
	}
	l.narrower = compiler.newNarrower()
	return l
}

func (l *List) compile(c *compiler, e plan.Expr) Evaluator {
	call, ok := e.(*plan.Call)
	if !ok || len(l.calls) >= maxShared || plan.IsVolatile(e) || c.mappedColumn(e) >= 0 || plan.JSONFieldOf(e) != nil {
		return c.value(e)
	}
	for _, shared := range l.calls {
		if plan.Equal(shared.expr, call) {
			return shared
		}
	}
	args := make([]Evaluator, len(call.Args))
	for i, arg := range call.Args {
		args[i] = l.compile(c, arg)
	}
	shared := &sharedCall{expr: call, inner: c.call(call, args)}
	l.calls = append(l.calls, shared)
	return shared
}

// Each calls use with a vector for each expression: once or, if the values are wide, for a few of the rows at a time.
func (l *List) Each(columns []*vector.Vector, rows vector.Selection, use func(values []*vector.Vector, rows vector.Selection) error) error {
	if l.budget != nil {
		return l.each(rows, func(piece vector.Selection) error { return l.eval(columns, piece) }, func(piece vector.Selection) error { return use(l.out, piece) })
	}
	if err := l.eval(columns, rows); err != nil {
		return err
	}
	return use(l.out, rows)
}

func (l *List) eval(columns []*vector.Vector, rows vector.Selection) (err error) {
	for _, shared := range l.calls {
		shared.result = nil
	}
	for _, d := range l.documents {
		d.forget()
	}
	for i, e := range l.evaluators {
		if l.out[i], err = e.Eval(columns, rows); err != nil {
			return err
		}
	}
	return nil
}

func (s *sharedCall) Eval(columns []*vector.Vector, rows vector.Selection) (_ *vector.Vector, err error) {
	if s.result == nil {
		s.result, err = s.inner.Eval(columns, rows)
	}
	return s.result, err
}

// Filter is a list of conditions, each tested on the rows that passed those before it.
type Filter []Condition

// Filter compiles conditions for batches of the given columns.
func (c *Context) Filter(conditions []plan.Expr, columns []*plan.Column) Filter {
	compiler := &compiler{Context: c, columns: columns}
	filter := compiler.predicates(conditions)
	if compiler.budget == nil {
		return filter
	}
	return Filter{compiler.narrowed(filter)}
}

// Test implements Condition, for a caller that does not tell null from false.
func (f Filter) Test(columns []*vector.Vector, rows vector.Selection) (yes, _ vector.Selection, err error) {
	yes, err = f.Select(columns, rows)
	return yes, nil, err
}

// Select returns the rows that pass.
func (f Filter) Select(columns []*vector.Vector, rows vector.Selection) (_ vector.Selection, err error) {
	for _, condition := range f {
		if len(rows) == 0 {
			break
		}
		if rows, _, err = condition.Test(columns, rows); err != nil {
			return nil, err
		}
	}
	return rows, nil
}
