package draft

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// Ask returns the source's answer to a scan's request: its splits, statistics and layouts. The answer is cached.
func (d *Draft) Ask(scan *plan.Scan) *table.Scan {
	if answer := d.answers[scan]; answer != nil {
		return answer
	}
	answer, err := scan.Table.Scan(d.Exprs.Env.Context, d.Request(scan))
	if err != nil {
		d.Fail(err)
		answer = &table.Scan{Statistics: make([]table.Statistics, len(scan.Fields))}
	}
	if d.answers == nil {
		d.answers = map[*plan.Scan]*table.Scan{}
	}
	d.answers[scan] = answer
	return answer
}

// Request returns what a scan wants of its source.
func (d *Draft) Request(scan *plan.Scan) table.Request {
	return table.Request{Columns: scan.Fields, Filter: predicate(scan, plan.NewAnd(scan.Conditions...)), UseLayout: d.Settings.ExchangeElision}
}

// predicate returns a test that every row passing e also passes, or nil.
func predicate(scan *plan.Scan, e plan.Expr) table.Predicate {
	switch e := e.(type) {
	case *plan.And:
		return conjunction(scan, e.Args)
	case *plan.Or:
		parts := make(table.Or, len(e.Args))
		for i, arg := range e.Args {
			if parts[i] = predicate(scan, arg); parts[i] == nil {
				return nil
			}
		}
		return parts
	case *plan.Compare:
		field, isField := fieldOf(scan, e.Left)
		if value, ok := e.Right.(*plan.Const); ok && isField && !value.Value.Null && (!e.NullSafe || e.Op == types.Equal) {
			return table.Compare{Column: field, Op: e.Op, Value: value.Value}
		}
	case *plan.In:
		return membership(scan, e)
	case *plan.IsNull:
		if field, ok := fieldOf(scan, e.Arg); ok {
			return table.IsNull{Column: field, Negated: e.Negated}
		}
	case *plan.Column:
		return predicate(scan, &plan.Compare{Op: types.Equal, Left: e, Right: plan.NewBool(true)})
	}
	return nil
}

func conjunction(scan *plan.Scan, conditions []plan.Expr) table.Predicate {
	var parts table.And
	for _, condition := range conditions {
		if part := predicate(scan, condition); part != nil {
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return nil
	}
	return parts
}

func membership(scan *plan.Scan, e *plan.In) table.Predicate {
	field, ok := fieldOf(scan, e.Arg)
	if !ok {
		return nil
	}
	in := table.In{Column: field}
	for _, item := range e.List {
		value, ok := item.(*plan.Const)
		if !ok {
			return nil
		}
		if !value.Value.Null {
			in.Values = append(in.Values, value.Value)
		}
	}
	return in
}

func fieldOf(scan *plan.Scan, e plan.Expr) (int, bool) {
	column, _ := e.(*plan.Column)
	if at := slices.Index(scan.Columns, column); at >= 0 {
		return scan.Fields[at], true
	}
	return 0, false
}

// Pushable reports whether a source is given all of a scan's condition.
func Pushable(scan *plan.Scan, condition plan.Expr) bool {
	return !plan.Contains(condition, func(e plan.Expr) bool {
		and, ok := e.(*plan.And)
		return ok && slices.ContainsFunc(and.Args, func(arg plan.Expr) bool { return predicate(scan, arg) == nil })
	}) && predicate(scan, condition) != nil
}
