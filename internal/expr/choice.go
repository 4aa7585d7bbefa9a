package expr

import (
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// choice is CASE.
type choice struct {
	conditions []Condition
	results    []Evaluator // one more than conditions: the last is ELSE
	remaining  vector.Selection
	merger
}

func (c *compiler) choice(e *plan.Case) Evaluator {
	ch := &choice{merger: merger{storage: e.Type.Storage()}}
	for arm, result := range resultsOf(e) {
		if arm < len(e.Whens) {
			ch.conditions = append(ch.conditions, c.predicate(e.Whens[arm].Condition))
		}
		ch.results = append(ch.results, c.value(result))
	}
	return ch
}

// resultsOf lists those of each WHEN, and then that of ELSE.
func resultsOf(e *plan.Case) (results []plan.Expr) {
	for _, when := range e.Whens {
		results = append(results, when.Result)
	}
	if e.Else == nil {
		return append(results, plan.NewNull(e.Type))
	}
	return append(results, e.Else)
}

func (c *choice) Eval(columns []*vector.Vector, rows vector.Selection) (_ *vector.Vector, err error) {
	c.begin(rows)
	remaining := rows
	for arm := 0; len(remaining) > 0; arm++ {
		taken := remaining
		if arm < len(c.conditions) {
			if taken, _, err = c.conditions[arm].Test(columns, remaining); err != nil {
				return nil, err
			}
			if len(taken) == 0 {
				continue
			}
		}
		v, err := c.results[arm].Eval(columns, taken)
		if err != nil || len(taken) == len(rows) {
			return v, err
		}
		c.add(v, taken)
		c.remaining = remaining.Without(taken, c.remaining)
		remaining = c.remaining
	}
	return &c.out, nil
}

type coalesce struct {
	args             []Evaluator
	remaining, taken vector.Selection
	merger
}

func (c *coalesce) Eval(columns []*vector.Vector, rows vector.Selection) (*vector.Vector, error) {
	c.begin(rows)
	remaining := rows
	for n, arg := range c.args {
		v, err := arg.Eval(columns, remaining)
		if err != nil {
			return nil, err
		}
		if v.Nulls == nil || n == len(c.args)-1 {
			if len(remaining) == len(rows) {
				return v, nil
			}
			c.add(v, remaining)
			break
		}
		c.taken = remaining.Where(v.Nulls, false, c.taken)
		c.add(v, c.taken)
		c.remaining = remaining.Where(v.Nulls, true, c.remaining)
		if remaining = c.remaining; len(remaining) == 0 {
			break
		}
	}
	return &c.out, nil
}

// merger assembles one vector from disjoint rows of several.
type merger struct {
	storage types.Storage
	out     vector.Vector
	live    vector.Selection
	// decimals are the rows written so far, while a numeric result is still AsDecimal.
	decimals vector.Selection
}

func (m *merger) begin(rows vector.Selection) {
	m.decimals = m.decimals[:0]
	if m.storage == types.AsNumeric {
		m.out.ResetDecimal(0, rows.Span())
	} else {
		m.out.ResetFor(m.storage, rows)
	}
}

func (m *merger) add(v *vector.Vector, rows vector.Selection) {
	if v.Nulls != nil {
		scatter(m.out.NullFlags(), v.Nulls, rows)
		m.live = rows.Where(v.Nulls, false, m.live)
		rows = m.live
	}
	if len(rows) == 0 {
		return
	}
	switch m.storage {
	case types.AsBool:
		scatter(m.out.Bools, v.Bools, rows)
	case types.AsInt:
		scatter(m.out.Ints, v.Ints, rows)
	case types.AsFloat:
		scatter(m.out.Floats, v.Floats, rows)
	case types.AsInterval:
		scatter(m.out.Intervals, v.Intervals, rows)
	case types.AsString:
		for _, i := range rows {
			m.out.Strings[i] = v.StringAt(i)
		}
	case types.AsNumeric, types.AsDecimal:
		m.addNumerics(v, rows)
	}
}

func (m *merger) addNumerics(v *vector.Vector, rows vector.Selection) {
	out := &m.out
	if out.Storage == types.AsDecimal {
		if v.Storage == types.AsDecimal && (len(m.decimals) == 0 || v.Scale == out.Scale) {
			out.Scale, m.decimals = v.Scale, append(m.decimals, rows...)
			scatter(out.Ints, v.Ints, rows)
			return
		}
		out.Numerics = vector.Resize(out.Numerics, out.Len())
		for _, i := range m.decimals {
			out.Numerics[i] = out.NumericAt(i)
		}
		out.Storage = types.AsNumeric
	}
	for _, i := range rows {
		out.Numerics[i] = v.NumericAt(i)
	}
}

func scatter[T any](dst, src []T, rows vector.Selection) {
	for _, i := range rows {
		dst[i] = src[i]
	}
}
