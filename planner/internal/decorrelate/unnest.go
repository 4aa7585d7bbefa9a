package decorrelate

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

func (u *unnester) correlated(n plan.Node) bool {
	return plan.OuterReferences(n).Intersects(u.outerSet) || len(u.widened) > 0 && plan.ContainsNode(n, func(n plan.Node) bool {
		scan, ok := n.(*plan.WorkScan)
		return ok && slices.Contains(u.widened, scan.Work)
	})
}

func (u *unnester) unnest(n plan.Node) unnested {
	if !u.correlated(n) {
		return unnested{node: n}
	}
	switch n := n.(type) {
	case *plan.Filter:
		return u.filtered(u.unnest(n.Input), n.Conditions)
	case *plan.Project:
		r := u.ready(u.unnest(n.Input), plan.Expressions(n))
		items := withPassThrough(n.Items, plan.References(r.conditions...).Pick(r.node.Output()))
		return u.above(r, &plan.Project{Items: items})
	case *plan.Sort, *plan.Generate:
		return u.above(u.ready(u.unnest(plan.Inputs(n)[0]), plan.Expressions(n)), n)
	case *plan.Aggregate:
		return u.aggregate(n)
	case *plan.Window:
		if slices.ContainsFunc(n.Calls, hasCorrelatedFrame) {
			u.Fail(sqlerr.Unsupported("a frame offset that varies with an outer query or a function's argument"))
		}
		r, keys := u.keyed(u.ready(u.unnest(n.Input), plan.Expressions(n)))
		return u.above(r, &plan.Window{PartitionBy: union(keys, n.PartitionBy), OrderBy: n.OrderBy, Calls: n.Calls})
	case *plan.Limit:
		return u.limit(n)
	case *plan.Join:
		return u.joined(n)
	case *plan.Values:
		return u.rows(n)
	case *plan.SetOperation:
		domain := u.Like(u.outer)
		all := &plan.SetOperation{Kind: n.Kind, All: n.All, Columns: slices.Concat(n.Columns, domain)}
		for _, arm := range n.Arms {
			all.Arms = append(all.Arms, u.arm(arm))
		}
		return u.withDomain(all, domain)
	case *plan.Recursive:
		domain := u.Like(u.outer)
		u.widened = append(u.widened, n.Work)
		return u.withDomain(&plan.Recursive{
			Work: n.Work, Columns: slices.Concat(n.Columns, domain), Anchor: u.arm(n.Anchor), Step: u.arm(n.Step), Distinct: n.Distinct,
		}, domain)
	case *plan.WorkScan:
		domain := u.Like(u.outer)
		return u.withDomain(&plan.WorkScan{Work: n.Work, Columns: slices.Concat(n.Columns, domain)}, domain)
	}
	u.Fail(sqlerr.Internal("cannot decorrelate %T", n))
	return unnested{node: n}
}

// above puts a node of one input on top of r, and replaces its outer references by r's domain columns.
func (u *unnester) above(r unnested, n plan.Node) unnested {
	inDomain := u.inDomain(r)
	r.node = plan.Rebuilder{
		Input: func(plan.Node) plan.Node { return r.node },
		Expr:  func(e plan.Expr) plan.Expr { return plan.Substitute(e, inDomain) },
	}.Rebuild(n)
	return r
}

func union(a, b []*plan.Column) []*plan.Column {
	return slices.Concat(a, plan.SetOf(b...).Minus(plan.SetOf(a...)).Pick(b))
}

// filtered pulls up the conditions that use outer columns, and those after them that can fail.
func (u *unnester) filtered(r unnested, conditions []plan.Expr) unnested {
	if r.domain != nil {
		return u.above(r, &plan.Filter{Conditions: conditions})
	}
	var staying []plan.Expr
	for _, condition := range plan.Conjuncts(conditions...) {
		if u.usesOuter(condition) || len(r.conditions) > 0 && raises(condition) {
			r.conditions = append(slices.Clip(r.conditions), condition)
		} else {
			staying = append(staying, condition)
		}
	}
	r.node = plan.NewFilter(r.node, staying...)
	return r
}

// raises reports whether a condition may fail for some rows and not for others.
func raises(condition plan.Expr) bool {
	return plan.Contains(condition, func(e plan.Expr) bool {
		call, ok := e.(*plan.Call)
		return ok && !call.Function.NeverFails
	})
}

func (u *unnester) arm(a plan.Arm) plan.Arm {
	r := u.bound(u.unnest(a.Input))
	return plan.Arm{Input: r.node, Columns: slices.Concat(a.Columns, r.domain)}
}

func (u *unnester) grouped(n *plan.Aggregate) unnested {
	r, keys := u.keyed(u.ready(u.unnest(n.Input), plan.Expressions(n)))
	return u.above(r, &plan.Aggregate{Keys: union(keys, n.Keys), Calls: n.Calls, Purpose: n.Purpose})
}

func (u *unnester) aggregate(n *plan.Aggregate) unnested {
	if len(n.Keys) > 0 {
		return u.grouped(n)
	}
	grouped, results := u.groupByOuter(n)
	d := u.newDomain()
	join := &plan.Join{Kind: plan.LeftJoin, Left: d.node, Right: grouped.node, On: substituteAll(grouped.conditions, u.inDomain(d))}
	return u.withDomain(plan.Extend(join, results...), d.domain)
}

// limit numbers each outer row's rows, and keeps those in range.
func (u *unnester) limit(n *plan.Limit) unnested {
	input, order := n.Input, n.Ties
	if sort, ok := input.(*plan.Sort); ok {
		input, order = sort.Input, sort.Keys
	}
	r, keys := u.keyed(u.ready(u.unnest(input), plan.Expressions(n)))
	number, rank := u.Columns.New("row_number", types.Int8), u.Columns.New("rank", types.Int8)
	window := &plan.Window{PartitionBy: keys, OrderBy: order, Calls: []plan.WindowCall{
		{Column: number, Function: u.Functions.Exact("row_number")}, {Column: rank, Function: u.Functions.Exact("rank")},
	}}
	if len(n.Ties) == 0 {
		rank = number
	}
	var inRange []plan.Expr
	place := plan.Expr(rank)
	if n.Offset != nil {
		offset := &plan.Coalesce{Args: []plan.Expr{u.checkedCount("$offset", n.Offset), plan.NewInt8(0)}, Type: types.Int8}
		inRange = append(inRange, &plan.Compare{Op: types.Greater, Left: number, Right: offset})
		place = plan.NewCall(u.Functions.Exact("-", types.Int8, types.Int8), types.Int8, rank, offset)
	}
	within := &plan.Compare{Op: types.LessOrEqual, Left: place, Right: u.checkedCount("$limit", n.Count)}
	if count, ok := n.Count.(*plan.Const); ok && !count.Value.Null {
		inRange = append(inRange, within) // in this form, it lets the sort drop the rows that cannot lead
	} else if n.Count != nil {
		inRange = append(inRange, isNot(within, false)) // a null count is no limit
	}
	return u.above(u.above(r, window), &plan.Filter{Conditions: inRange})
}

// checkedCount wraps a LIMIT or an OFFSET, which may be nil, in the function that fails if it is negative.
func (u *unnester) checkedCount(check string, count plan.Expr) plan.Expr {
	if constant, ok := count.(*plan.Const); count == nil || ok && constant.Value.Int >= 0 {
		return count
	}
	return plan.NewCall(u.Functions.Exact(check, types.Int8), types.Int8, count)
}

// rows numbers the rows of a VALUES, so that a CASE over the domain can compute them.
func (u *unnester) rows(n *plan.Values) unnested {
	number := u.Columns.New("row", types.Int8)
	numbers := &plan.Values{Columns: []*plan.Column{number}}
	for i := range n.Rows {
		numbers.Rows = append(numbers.Rows, []plan.Expr{plan.NewInt8(int64(i))})
	}
	r := u.bound(unnested{node: numbers})
	items := plan.PassThrough(r.domain)
	for c, column := range n.Columns {
		choice := &plan.Case{Type: column.Type}
		for i, row := range n.Rows {
			choice.Whens = append(choice.Whens, plan.When{Condition: &plan.Compare{Op: types.Equal, Left: number, Right: numbers.Rows[i][0]}, Result: row[c]})
		}
		items = append(items, plan.Item{Column: column, Expr: choice})
	}
	return u.above(r, &plan.Project{Items: items})
}

func (u *unnester) joined(n *plan.Join) unnested {
	left, right := u.unnest(n.Left), u.unnest(n.Right)
	switch {
	case n.Kind == plan.FullJoin:
		return u.fullyJoined(n, u.bound(left), u.bound(right))
	case n.Kind == plan.InnerJoin:
		if left.domain == nil {
			left, right = right, left
		}
		left.node = &plan.Join{Left: left.node, Right: right.node}
		return u.filtered(left, slices.Concat(right.conditions, n.On))
	}
	join := &plan.Join{Kind: n.Kind, On: slices.Concat(right.conditions, n.On), Mark: n.Mark, Test: n.Test}
	if left = u.ready(left, plan.Expressions(join)); n.Kind == plan.SingleJoin && len(left.conditions) > 0 {
		left = u.bound(left) // a row that no outer row chooses must not fail the join
	}
	inDomain := u.inDomain(left)
	join.Left, join.Right = left.node, right.node
	left.node = plan.MapExpressions(join, func(e plan.Expr) plan.Expr { return plan.Substitute(e, inDomain) })
	return left
}

func (u *unnester) fullyJoined(n *plan.Join, left, right unnested) unnested {
	on := slices.Concat(sameValues(left.domain, right.domain), substituteAll(n.On, u.inDomain(left)))
	domain := u.Like(u.outer)
	items := make([]plan.Item, len(domain))
	for i, c := range domain {
		items[i] = plan.Item{Column: c, Expr: &plan.Coalesce{Args: []plan.Expr{left.domain[i], right.domain[i]}, Type: c.Type}}
	}
	return u.withDomain(plan.Extend(&plan.Join{Kind: plan.FullJoin, Left: left.node, Right: right.node, On: on}, items...), domain)
}

// hasCorrelatedFrame relies on the binder, which lets an offset use no column of its own query.
func hasCorrelatedFrame(call plan.WindowCall) bool {
	return slices.ContainsFunc([]plan.Bound{call.Frame.Start, call.Frame.End}, func(b plan.Bound) bool {
		return b.Offset != nil && !plan.References(b.Offset).Empty()
	})
}
