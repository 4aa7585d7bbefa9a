package expr

import (
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

type column int

func (c column) Eval(columns []*vector.Vector, _ vector.Selection) (*vector.Vector, error) {
	return columns[c], nil
}

type constant struct {
	typ   types.Type
	value types.Value
	out   vector.Vector
}

func (c *constant) Eval(_ []*vector.Vector, rows vector.Selection) (*vector.Vector, error) {
	if n := rows.Span(); n > c.out.Len() {
		c.out.Fill(c.typ, c.value, min(2*n-1, vector.MaxRows))
	}
	return &c.out, nil
}

// failure raises its error only if a row reaches it.
type failure struct{ err error }

func (f failure) Eval([]*vector.Vector, vector.Selection) (*vector.Vector, error) { return nil, f.err }

type let struct {
	value, body Evaluator
	current     *vector.Vector
}

func (l *let) Eval(columns []*vector.Vector, rows vector.Selection) (_ *vector.Vector, err error) {
	if l.current, err = l.value.Eval(columns, rows); err != nil {
		return nil, err
	}
	return l.body.Eval(columns, rows)
}

type letValue struct{ let *let }

func (v letValue) Eval([]*vector.Vector, vector.Selection) (*vector.Vector, error) {
	return v.let.current, nil
}

// operands evaluates several expressions to vectors with no dictionary.
type operands struct {
	args    []Evaluator
	vectors []*vector.Vector
	flat    []vector.Vector
}

func newOperands(args ...Evaluator) operands {
	return operands{args: args, vectors: make([]*vector.Vector, len(args)), flat: make([]vector.Vector, len(args))}
}

func (o *operands) eval(columns []*vector.Vector, rows vector.Selection) ([]*vector.Vector, error) {
	for i, arg := range o.args {
		v, err := arg.Eval(columns, rows)
		if err != nil {
			return nil, err
		}
		o.vectors[i] = v.Flat(rows, &o.flat[i])
	}
	return o.vectors, nil
}

type call struct {
	operands
	// onLists is nil unless the function has a kernel for lists.
	kernel, onLists function.Kernel
	storage         types.Storage
	calledOnNull    bool
	live            vector.Selection
	out             vector.Vector
	// budget is nil unless the result is a string. padded is the length to which its type fills it.
	budget *function.Budget
	padded int64
}

func (c *compiler) call(e *plan.Call, args []Evaluator) Evaluator {
	site := function.Site{Args: plan.TypesOf(e.Args), Result: e.Type, Env: c.Env}
	compiled := &call{operands: newOperands(args...), storage: e.Type.Storage(), calledOnNull: e.Function.CalledOnNull}
	if compiled.storage == types.AsString {
		if c.budget == nil {
			c.budget = function.NewBudget(c.BatchBytes, c.Env.Memory)
		}
		site.Budget, compiled.budget, compiled.padded = c.budget, c.budget, paddedLength(e.Type)
	}
	if compiled.kernel = e.Function.Scalar(site); e.Function.OnLists != nil {
		compiled.onLists = e.Function.OnLists(site)
	}
	return compiled
}

func paddedLength(t types.Type) int64 {
	if length, ok := t.Length(); ok && (t.ID == types.BpcharID || t.ID == types.BitID) {
		return int64(length)
	}
	return 0
}

// run calls the kernel within the budget. A string is expected to be about as long as the arguments.
func (c *call) run(args []*vector.Vector, rows vector.Selection) error {
	if c.onLists != nil && slices.ContainsFunc(args, func(arg *vector.Vector) bool { return arg.Elements != nil }) {
		return c.onLists(&c.out, args, rows) // which makes no strings
	}
	if c.budget == nil {
		return c.kernel(&c.out, args, rows)
	}
	expected := c.padded * int64(len(rows))
	for _, arg := range args {
		expected += arg.StringBytes(rows)
	}
	if err := c.budget.Spend(expected); err != nil {
		return err
	}
	if err := c.kernel(&c.out, args, rows); err != nil || len(rows) > 1 {
		return err
	}
	return c.budget.Spend(min(c.out.StringBytes(rows)-expected, 0))
}

func (c *call) Eval(columns []*vector.Vector, rows vector.Selection) (*vector.Vector, error) {
	args, err := c.eval(columns, rows)
	if err != nil {
		return nil, err
	}
	live := rows
	if !c.calledOnNull {
		live = vector.NotNull(args, rows, &c.live)
	}
	c.out.ResetFor(c.storage, rows)
	if len(live) > 0 {
		if err := c.run(args, live); err != nil {
			return nil, err
		}
	}
	if len(live) < len(rows) {
		c.out.Lengthen(rows.Span())
		c.out.Constant = false
		nulls := c.out.NullFlags()
		for _, arg := range args {
			if arg.Nulls != nil {
				for _, i := range rows {
					nulls[i] = nulls[i] || arg.Nulls[i]
				}
			}
		}
	}
	return &c.out, nil
}

// truthValue is a condition used as a value.
type truthValue struct {
	condition Condition
	out       vector.Vector
}

func (t *truthValue) Eval(columns []*vector.Vector, rows vector.Selection) (*vector.Vector, error) {
	yes, unknown, err := t.condition.Test(columns, rows)
	if err != nil {
		return nil, err
	}
	t.out.Reset(types.AsBool, rows.Span())
	clear(t.out.Bools)
	raise(t.out.Bools, yes)
	if len(unknown) > 0 {
		raise(t.out.NullFlags(), unknown)
	}
	return &t.out, nil
}

func raise(flags []bool, rows vector.Selection) {
	for _, i := range rows {
		flags[i] = true
	}
}
