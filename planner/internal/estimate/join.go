package estimate

import (
	"math"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// Spreads returns, for columns that a join makes equal, over how many values
// each one's rows are spread. Rows pair up at a rate of one over the larger spread.
//
// A filter on another column thins a key's values but leaves them drawn from
// the whole domain, so no spread is below the smallest domain. A column within
// the range of a unique one is taken to refer to it, and so has no more values.
func Spreads(columns []Column) []float64 {
	smallest := math.Inf(1)
	for _, c := range columns {
		smallest = min(smallest, c.Domain)
	}
	spreads := make([]float64, len(columns))
	for i, c := range columns {
		spreads[i] = max(c.Distinct, smallest)
		for _, key := range columns {
			if key.Domain >= 0.9*key.TableRows && c.Ranged && key.Ranged && c.Min >= key.Min && c.Max <= key.Max {
				spreads[i] = min(spreads[i], key.Domain)
			}
		}
	}
	return spreads
}

// Dependence is the factor that corrects for correlated equalities between two tables. Taken as independent, their
// columns could seem to have more combinations than the smaller table has rows.
func Dependence(combinedSpread float64, a, b Column) float64 {
	return max(combinedSpread/max(min(a.TableRows, b.TableRows), 1), 1)
}

// Match describes how the rows of a join's two sides pair up.
type Match struct {
	// Pairs is the share of all pairs that pass, and Left the share of left rows in one.
	Pairs, Left float64
}

// Matching estimates a join's conditions. leftColumns tells the sides apart.
func Matching(on []plan.Expr, left, right Relation, leftColumns plan.ColumnSet) Match {
	spread, covered, keys := 1.0, 1.0, 0
	var (
		rest []plan.Expr
		a, b Column
	)
	for _, condition := range on {
		l, r, ok := plan.EquiCondition(condition, leftColumns)
		if !ok {
			rest = append(rest, condition)
			continue
		}
		a, b = left.Expr(l), right.Expr(r)
		spreads := Spreads([]Column{a, b})
		spread, keys = spread*max(spreads[0], spreads[1]), keys+1
		covered *= min(b.Distinct/max(b.Domain, 1)*spreads[1]/spreads[0], 1)
	}
	if keys > 1 {
		spread /= Dependence(spread, a, b)
	}
	pairs := 1 / spread
	if len(rest) > 0 {
		both := left.With(right)
		both.Rows = max(both.Rows, 1) // a filter may have left none, of which no share can be taken
		pairs *= both.Filter(rest).Rows / both.Rows
	}
	return Match{Pairs: pairs, Left: min(covered, pairs*right.Rows)}
}

// Growth is how many rows a join gives for each left row.
func (m Match) Growth(kind plan.JoinKind, rightRows float64) float64 {
	const leastUnmatched = 0.1
	switch kind {
	case plan.InnerJoin:
		return m.Pairs * rightRows
	case plan.SemiJoin:
		return m.Left
	case plan.AntiJoin:
		return max(1-m.Left, leastUnmatched)
	case plan.MarkJoin, plan.SingleJoin:
		return 1
	default:
		return max(m.Pairs*rightRows, 1)
	}
}

func joined(n *plan.Join, left, right Relation) Relation {
	out := left.With(right)
	out.Rows = left.Rows * Matching(n.On, left, right, plan.SetOf(n.Left.Output()...)).Growth(n.Kind, right.Rows)
	if n.Kind == plan.FullJoin {
		out.Rows = max(out.Rows, right.Rows)
	}
	if n.Mark != nil {
		out.columns[n.Mark] = Column{Distinct: 2, Domain: 2, Width: widthOf(types.Bool)}
	}
	return out
}
