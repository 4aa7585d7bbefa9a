package delegate

import (
	"errors"
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/draft"
)

func (g *delegator) aggregate(n *plan.Aggregate, input *query) (*query, error) {
	if input.unfiltered || len(n.Output()) == 0 {
		return nil, errPutOff
	}
	input = g.plain(input)
	q := &query{
		server: input.server, reads: input.reads, from: input.from, where: input.where, terms: map[*plan.Column]remote.Term{},
		worthwhile: input.worthwhile || input.server != g.spark, rows: input.rows,
	}
	keys := make([]remote.SQL, len(n.Keys))
	for i, c := range n.Keys {
		var err error
		if keys[i], q.terms[c], err = g.groupKey(input, c); err != nil {
			return nil, err
		}
	}
	for _, call := range n.Calls {
		if q.server == g.spark {
			call = filterArguments(call)
		}
		if err := g.call(q, call, input.aggregate); err != nil {
			return nil, err
		}
	}
	if len(keys) == 0 {
		g.nest(q)
	} else {
		g.nest(q, remote.Format(" GROUP BY %s", remote.Join(keys, ", ")))
	}
	return q, nil
}

// groupKey returns what to group by, and the column's value in each group.
func (g *delegator) groupKey(q *query, c *plan.Column) (key remote.SQL, t remote.Term, err error) {
	if t, err = q.term(c); err == nil {
		key, err = q.server.Key(t, false)
	}
	if err != nil || q.server != g.spark || slices.Equal(key, t.SQL) {
		return key, remote.Term{SQL: key, Type: t.Type, Digits: t.Digits}, err
	}
	// Spark's key has lost what tells equal values apart, such as the sign of a zero.
	t, err = q.aggregate(plan.AggregateCall{Column: c, Function: g.Functions.Exact("any_value", types.AnyElement), Args: []plan.Expr{c}})
	return key, t, err
}

// filterArguments moves a FILTER into the arguments of an aggregate that skips nulls.
// Spark may evaluate them for rows that a FILTER rejects, and its spelling of a call may hold several.
func filterArguments(call plan.AggregateCall) plan.AggregateCall {
	if call.Filter == nil || len(call.Args) != 1 || call.Function.CalledOnNull {
		return call
	}
	t := call.Args[0].ResultType()
	call.Args = []plan.Expr{&plan.Case{Whens: []plan.When{{Condition: call.Filter, Result: call.Args[0]}}, Else: plan.NewNull(t), Type: t}}
	call.Filter = nil
	return call
}

// call adds an aggregate to q. Of one that the server refuses, such as avg, it may still compute the parts.
func (g *delegator) call(q *query, call plan.AggregateCall, spell func(plan.AggregateCall) (remote.Term, error)) error {
	whole, refusal := spell(call)
	if refusal == nil {
		q.terms[call.Column] = whole
		return nil
	}
	steps, ok := g.Stepwise([]plan.AggregateCall{call}, draft.AnyNumbers)
	if !ok {
		return refusal
	}
	partials := make([]*plan.Column, len(steps.First))
	for i, first := range steps.First {
		t, err := spell(first)
		if err != nil {
			return err
		}
		partials[i], q.terms[first.Column] = first.Column, t
	}
	q.extend([]plan.Item{{Column: call.Column, Expr: steps.Results(partials)[0]}})
	q.note(refusal)
	return nil
}

func (q *query) aggregate(call plan.AggregateCall) (t remote.Term, err error) {
	if len(call.OrderBy) > 0 {
		return t, errors.New("an aggregate with ORDER BY runs here")
	}
	args, err := q.spellAll(call.Args)
	if err != nil {
		return t, err
	}
	var filter remote.Term
	if call.Filter != nil {
		if filter, err = q.spell(call.Filter); err != nil {
			return t, err
		}
	}
	if t, err = q.server.Aggregate(call, args, q.rows); err == nil && call.Filter != nil {
		t.SQL = remote.Format("%s FILTER (WHERE %s)", t.SQL, filter.SQL)
	}
	return t, err
}
