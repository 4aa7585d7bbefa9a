package expr

import "github.com/pail/pail/internal/vector"

// unknownRows remembers which rows were null in some operand of an AND or an OR.
type unknownRows struct {
	flags []bool
	any   bool
}

func (u *unknownRows) add(rows vector.Selection, span int) {
	if len(rows) == 0 {
		return
	}
	if !u.any {
		u.flags, u.any = vector.Resize(u.flags, span), true
		clear(u.flags)
	}
	raise(u.flags, rows)
}

type and struct {
	args         []Condition
	nulls        unknownRows
	merged       [2]vector.Selection // used in turn, as an operand may return the selection that it was given
	yes, unknown vector.Selection
}

func (a *and) Test(columns []*vector.Vector, rows vector.Selection) (_, _ vector.Selection, err error) {
	a.nulls.any = false
	notFalse := rows
	for _, arg := range a.args {
		yes, unknown, err := arg.Test(columns, notFalse)
		if err != nil {
			return nil, nil, err
		}
		if notFalse = yes; len(unknown) > 0 {
			a.nulls.add(unknown, rows.Span())
			a.merged[0], a.merged[1] = vector.Merge(yes, unknown, a.merged[1]), a.merged[0]
			notFalse = a.merged[0]
		}
		if len(notFalse) == 0 {
			return nil, nil, nil
		}
	}
	if !a.nulls.any {
		return notFalse, nil, nil
	}
	a.yes, a.unknown = notFalse.Where(a.nulls.flags, false, a.yes), notFalse.Where(a.nulls.flags, true, a.unknown)
	return a.yes, a.unknown, nil
}

type or struct {
	// trueOnly spares finding the null rows.
	trueOnly              bool
	args                  []Condition
	nulls                 unknownRows
	notTrue, yes, unknown vector.Selection
}

func (o *or) Test(columns []*vector.Vector, rows vector.Selection) (_, _ vector.Selection, err error) {
	o.nulls.any = false
	notTrue := rows
	for _, arg := range o.args {
		yes, unknown, err := arg.Test(columns, notTrue)
		if err != nil {
			return nil, nil, err
		}
		if len(yes) == len(notTrue) {
			return rows, nil, nil
		}
		if !o.trueOnly {
			o.nulls.add(unknown, rows.Span())
		}
		if len(yes) > 0 {
			o.notTrue = notTrue.Without(yes, o.notTrue)
			notTrue = o.notTrue
		}
	}
	o.yes = rows.Without(notTrue, o.yes)
	if !o.nulls.any {
		return o.yes, nil, nil
	}
	o.unknown = notTrue.Where(o.nulls.flags, true, o.unknown)
	return o.yes, o.unknown, nil
}

type not struct {
	arg Condition
	yes vector.Selection
}

func (n *not) Test(columns []*vector.Vector, rows vector.Selection) (_, _ vector.Selection, err error) {
	yes, unknown, err := n.arg.Test(columns, rows)
	if err != nil {
		return nil, nil, err
	}
	if n.yes = rows.Without(yes, n.yes); len(unknown) > 0 {
		n.yes = n.yes.Without(unknown, n.yes)
	}
	return n.yes, unknown, nil
}

type isNull struct {
	arg     Evaluator
	negated bool
	yes     vector.Selection
}

func (n *isNull) Test(columns []*vector.Vector, rows vector.Selection) (_, _ vector.Selection, err error) {
	v, err := n.arg.Eval(columns, rows)
	switch {
	case err != nil:
		return nil, nil, err
	case v.Nulls != nil:
		n.yes = rows.Where(v.Nulls, !n.negated, n.yes)
		return n.yes, nil, nil
	case n.negated:
		return rows, nil, nil
	}
	return nil, nil, nil
}

// nullSplit divides rows by whether any operand is null.
type nullSplit struct{ live, unknown vector.Selection }

func (s *nullSplit) split(rows vector.Selection, operands ...*vector.Vector) (live, unknown vector.Selection) {
	if live = vector.NotNull(operands, rows, &s.live); len(live) == len(rows) {
		return rows, nil
	}
	s.unknown = rows.Without(live, s.unknown)
	return live, s.unknown
}

// isTrue is a boolean value used as a condition.
type isTrue struct {
	arg   Evaluator
	nulls nullSplit
	yes   vector.Selection
}

func (t *isTrue) Test(columns []*vector.Vector, rows vector.Selection) (_, _ vector.Selection, err error) {
	v, err := t.arg.Eval(columns, rows)
	if err != nil {
		return nil, nil, err
	}
	live, unknown := t.nulls.split(rows, v)
	t.yes = live.Where(v.Bools, true, t.yes)
	return t.yes, unknown, nil
}
