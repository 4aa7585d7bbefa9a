package delegate

import (
	"errors"
	"maps"
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/remote"
)

func (g *delegator) join(n *plan.Join, left, right *query) (*query, error) {
	if left.server != g.spark && g.betterHere(n, left, right) {
		return nil, errCheaperHere
	}
	// A side's local steps can wait until after the join only if its rows are never padded, nor only tested for.
	if n.Kind != plan.InnerJoin && len(right.later) > 0 || n.Kind == plan.FullJoin && len(left.later) > 0 {
		return nil, errPutOff
	}
	left, right = g.plain(left), g.plain(right)
	if n.Kind == plan.LeftJoin || n.Kind == plan.FullJoin {
		g.nest(right)
	}
	if n.Kind == plan.FullJoin {
		g.nest(left)
	}
	q := paired(left, right)
	q.worthwhile = q.worthwhile || q.server != g.spark
	if n.Kind == plan.InnerJoin {
		q.from, q.where = remote.Format("(%s CROSS JOIN %s)", left.from, right.from), slices.Concat(left.where, right.where)
		if sent := q.restrict(n.On); len(sent) == 0 && len(n.On) > 0 {
			return nil, errors.New("a join whose conditions are all tested here runs here")
		}
		return q, nil
	}
	terms, err := q.spellAll(n.On)
	if err != nil {
		return nil, err
	}
	on := remote.Spellings(terms)
	switch n.Kind {
	case plan.LeftJoin:
		q.from = remote.Format("(%s LEFT JOIN %s ON %s)", left.from, right.from, all(on))
		return q, nil
	case plan.FullJoin:
		if !slices.ContainsFunc(n.On, func(e plan.Expr) bool { return equates(n, e) }) {
			return nil, errors.New("a full join with no equality runs here")
		}
		q.from = remote.Format("(%s FULL JOIN %s ON %s)", left.from, right.from, all(on))
		return q, nil
	case plan.SemiJoin:
		q.where = append(q.where, right.exists(on...))
	case plan.AntiJoin:
		q.where = append(q.where, remote.Format("NOT %s", right.exists(on...)))
	case plan.MarkJoin:
		mark, err := q.mark(n, right, on)
		if err != nil {
			return nil, err
		}
		left.terms[n.Mark], q.computes = remote.Term{SQL: mark, Type: n.Mark.Type}, true
	default:
		return nil, errors.New("a subquery that must have at most one row runs here")
	}
	q.terms, q.rows = left.terms, left.rows
	return q, nil
}

// betterHere reports whether to run a join locally. That is better if the server would run it a row at a time or on
// unfiltered rows, or if it is large and can run here in parallel, partition by partition.
func (g *delegator) betterHere(n *plan.Join, left, right *query) bool {
	rows := func(n plan.Node) float64 { return g.estimator.Of(n).Rows }
	copartitioned := left.scheme != nil && right.scheme != nil && left.scheme.SameFunction(*right.scheme)
	return n.Kind == plan.MarkJoin || left.unfiltered || right.unfiltered || copartitioned && 4*rows(n) > max(rows(n.Left), rows(n.Right))
}

// paired returns the left query, with the right's terms and local steps too.
func paired(left, right *query) *query {
	q := left.clone()
	maps.Copy(q.terms, right.terms)
	q.reads, q.later, q.refusals = append(q.reads, right.reads...), append(q.later, right.later...), append(q.refusals, right.refusals...)
	q.needed, q.unfiltered, q.worthwhile = q.needed.Union(right.needed), q.unfiltered || right.unfiltered, q.worthwhile || right.worthwhile
	q.order, q.scheme = nil, nil
	q.rows = (left.rows + 1) * (right.rows + 1) // with those that are padded
	return q
}

// equates reports whether e is an equality between a join's two sides.
func equates(n *plan.Join, e plan.Expr) bool {
	a, b, ok := plan.ColumnEquality(e)
	left := plan.SetOf(n.Left.Output()...)
	return ok && !e.(*plan.Compare).NullSafe && left.Has(a) != left.Has(b)
}

func all(conditions []remote.SQL) remote.SQL {
	if len(conditions) == 0 {
		return remote.Text("true")
	}
	return remote.Join(conditions, " AND ")
}

// exists tests whether a row of q passes further conditions.
func (q *query) exists(conditions ...remote.SQL) remote.SQL {
	return remote.Format("EXISTS (SELECT 1 FROM %s WHERE %s)", q.from, all(slices.Concat(q.where, conditions)))
}

// mark writes a mark join's result (true, false or null) with EXISTS alone, since Spark's IN loses the null in a select
// list. Each operand's null has its own EXISTS, so that the server never compares all pairs of rows.
func (q *query) mark(n *plan.Join, right *query, on []remote.SQL) (remote.SQL, error) {
	if n.Test == nil {
		return right.exists(on...), nil
	}
	test, ok := n.Test.(*plan.Compare)
	if !ok || test.NullSafe {
		return nil, errors.New("a comparison of rows with a subquery's runs here")
	}
	var branches []remote.SQL
	for _, e := range []plan.Expr{test, &plan.IsNull{Arg: test.Left}, &plan.IsNull{Arg: test.Right}} {
		t, err := q.spell(e)
		if err != nil {
			return nil, err
		}
		if plan.References(e).Intersects(plan.SetOf(n.Right.Output()...)) {
			branches = append(branches, right.exists(append(slices.Clip(on), t.SQL)...))
		} else {
			branches = append(branches, remote.Format("(%s AND %s)", t.SQL, right.exists(on...)))
		}
	}
	return remote.Format("CASE WHEN %s THEN true WHEN %s OR %s THEN NULL ELSE false END", branches...), nil
}
