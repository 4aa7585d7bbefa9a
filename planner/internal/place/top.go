package place

import (
	"math"
	"slices"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/rule"
	"github.com/pail/pail/internal/types"
)

// mostRanks is the limit beyond which finding each group's first rows costs about as much as sorting them all.
const mostRanks = 1000

func (p *placer) limit(n *plan.Limit, input *physical.Node) *physical.Node {
	count, bounded := n.Count.(*plan.Const)
	offset, fixed := n.Offset.(*plan.Const)
	if n.Offset == nil {
		offset, fixed = plan.NewInt8(0), true
	}
	if p.Enabled(rule.TopN) && bounded && fixed && len(n.Ties) == 0 &&
		count.Value.Int > 0 && offset.Value.Int >= 0 && offset.Value.Int < math.MaxInt64-count.Value.Int {
		input = p.keepingFirst(input, count.Value.Int+offset.Value.Int)
	}
	input = gathered(input)
	return newNode(&physical.Limit{Count: n.Count, Offset: n.Offset, Ties: n.Ties}, input.Columns, input)
}

// keepingFirst tells the sort under n's projections, if there is one, that only its first rows are needed.
func (p *placer) keepingFirst(n *physical.Node, rows int64) *physical.Node {
	out := *n
	switch op := n.Operator.(type) {
	case *physical.Sort:
		top := &physical.Sort{Keys: op.Keys, Keep: rows}
		if n.Partitioning.Single && p.Enabled(rule.BoundScans) {
			top.Bound = boundOn(n.Inputs[0], op.Keys[0])
		}
		if top.Bound != nil && givesEveryScannedRow(n.Inputs[0]) {
			top.Bound.Rows = rows
		}
		out.Operator = top
	case *physical.Project:
		out.Inputs = []*physical.Node{p.keepingFirst(n.Inputs[0], rows)}
	}
	return &out
}

// givesEveryScannedRow reports whether n has exactly one row for each that a scan gives, and the same ones if it is run again.
func givesEveryScannedRow(n *physical.Node) bool {
	switch op := n.Operator.(type) {
	case *physical.Scan:
		return !slices.ContainsFunc(op.Conditions, plan.IsVolatile)
	case *physical.Project, *physical.Exchange, *physical.Regroup:
		return givesEveryScannedRow(n.Inputs[0])
	}
	return false
}

// keepingRanks tells the sort under a window that only each partition's first rows are needed, if
// the conditions on the window's output pass no others, and no call's result depends on later rows.
func (p *placer) keepingRanks(n *physical.Node, conditions []plan.Expr) *physical.Node {
	window, ok := n.Operator.(*physical.Window)
	if !ok || len(window.OrderBy) == 0 || !p.Enabled(rule.TopNPerGroup) {
		return n
	}
	ranks := int64(math.MaxInt64)
	for _, call := range window.Calls {
		if name := call.Function.Name; name != "row_number" && name != "rank" {
			return n
		}
		ranks = min(ranks, greatestPassing(conditions, call.Column))
	}
	sort, ok := n.Inputs[0].Operator.(*physical.Sort)
	grouped := len(window.PartitionBy)
	// A sort that was made for another purpose may have other keys.
	if !ok || ranks < 1 || ranks > mostRanks || len(sort.Keys) <= grouped || sort.Keys[grouped] != window.OrderBy[0] ||
		!slices.Equal(plan.SortColumns(sort.Keys[:grouped]), window.PartitionBy) {
		return n
	}
	out, input := *n, *n.Inputs[0]
	out.Inputs, input.Operator = []*physical.Node{&input}, &physical.Sort{Keys: sort.Keys, Ranks: int(ranks), Grouped: grouped}
	return &out
}

// greatestPassing returns an integer above which no value of a column passes all conditions.
func greatestPassing(conditions []plan.Expr, column *plan.Column) int64 {
	greatest := int64(math.MaxInt64)
	for _, condition := range conditions {
		compare, ok := condition.(*plan.Compare)
		if !ok || compare.Left != column || compare.Op&types.Greater != 0 {
			continue
		}
		if c, ok := compare.Right.(*plan.Const); ok && c.Type.IsInteger() && !c.Value.Null && c.Value.Int > 0 {
			if greatest = min(greatest, c.Value.Int); compare.Op == types.Less {
				greatest = min(greatest, c.Value.Int-1)
			}
		}
	}
	return greatest
}

// extremeBounds returns a bound for each call of an aggregate that only finds extremes of one scan's columns, or else none.
func (p *placer) extremeBounds(n *plan.Aggregate, input *physical.Node) (bounds []physical.Bound) {
	for _, call := range n.Calls {
		key, ok := call.Extreme()
		if !ok || len(n.Keys) > 0 || !p.Enabled(rule.BoundScans) {
			return nil
		}
		bound := boundOn(input, key)
		if bound == nil {
			return nil
		}
		bounds = append(bounds, *bound)
	}
	return bounds
}

// boundOn follows a key down to the scan whose rows each make their own rows of n, or returns nil. A bound
// tightens while the scan runs, so it must not reach one under a grouping, which would then see part of a group.
func boundOn(n *physical.Node, key plan.SortKey) *physical.Bound {
	at := slices.Index(n.Columns, key.Column)
	if at < 0 || key.Column.Type.Storage() != types.AsInt {
		return nil
	}
	switch op := n.Operator.(type) {
	case *physical.Scan:
		if mayDropRows(op) {
			return &physical.Bound{Scan: op, Column: key.Column, Direction: key.Direction}
		}
	case *physical.Filter, *physical.Exchange, *physical.Regroup:
		return boundOn(n.Inputs[0], key)
	case *physical.Project:
		key.Column, _ = plan.Uncast(op.Exprs[at]).(*plan.Column)
		return boundOn(n.Inputs[0], key)
	case *physical.Join:
		if !op.Kind.EmitsBuildLast() {
			return boundOn(n.Inputs[0], key)
		}
	}
	return nil
}
