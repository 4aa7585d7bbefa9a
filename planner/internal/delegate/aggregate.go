package delegate

import (
	"errors"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/planner/internal/draft"
)

func (g *delegator) aggregate(n *plan.Aggregate, input *query) (*query, error) {
	if input.unfiltered || len(n.Output()) == 0 {
		return nil, errPutOff
	}
	input = g.plain(input)
	q := &query{
		server: input.server, reads: input.reads, from: input.from, where: input.where, terms: map[*plan.Column]remote.Term{},
		worthwhile: input.worthwhile || input.server != g.spark,
	}
	keys := make([]remote.SQL, len(n.Keys))
	for i, c := range n.Keys {
		t, err := input.term(c)
		if err == nil {
			t.SQL, err = q.server.Key(t, false)
		}
		if err != nil {
			return nil, err
		}
		keys[i], q.terms[c] = t.SQL, t
	}
	for _, call := range n.Calls {
		if err := g.call(q, input, call); err != nil {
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

// call adds an aggregate to q. Of one that the server refuses, such as avg, it may still compute the parts.
func (g *delegator) call(q, input *query, call plan.AggregateCall) error {
	whole, refusal := input.aggregate(call)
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
		t, err := input.aggregate(first)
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
	if t, err = q.server.Aggregate(call, args); err == nil && call.Filter != nil {
		t.SQL = remote.Format("%s FILTER (WHERE %s)", t.SQL, filter.SQL)
	}
	return t, err
}
