package delegate

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/draft"
)

// maxInlined stops a chain of shared subplans, each used twice, from doubling at each link.
const maxInlined = 64

// translate returns n's query, given those of its inputs, which are all for one server. If both results are nil, n runs
// locally and there is no refusal to report.
func (g *delegator) translate(n plan.Node, inputs []*query) (q *query, err error) {
	// Put off until after a join, it would be called for other rows.
	if len(inputs) > 0 && slices.ContainsFunc(plan.Expressions(n), plan.IsVolatile) {
		return nil, errors.New("a volatile function, and all after it, runs here")
	}
	switch n := n.(type) {
	case *plan.Scan:
		q, err = g.scan(n)
	case *plan.SharedScan:
		q = g.inline(n)
	case *plan.Filter:
		q = g.plain(inputs[0])
		q.restrict(n.Conditions)
	case *plan.Project:
		q = g.project(n, inputs[0])
	case *plan.Sort:
		q = inputs[0].clone()
		q.order = n.Keys
		q.putOff(func(input plan.Node) plan.Node { return &plan.Sort{Input: input, Keys: n.Keys} }, plan.ColumnExprs(plan.SortColumns(n.Keys))...)
	case *plan.Limit:
		q, err = g.limit(n, inputs[0])
	case *plan.Aggregate:
		q, err = g.aggregate(n, inputs[0])
	case *plan.Join:
		q, err = g.join(n, inputs[0], inputs[1])
	case *plan.SetOperation:
		q, err = g.union(n, inputs)
	case *plan.Window:
		q, err = g.window(n, inputs[0])
	}
	if errors.Is(err, errPutOff) {
		return nil, nil
	}
	return q, err
}

func (g *delegator) scan(n *plan.Scan) (*query, error) {
	q := &query{server: g.spark, reads: []remote.Read{{Context: g.Exprs.Env.Context, Table: n.Table, Request: g.Request(n)}}, terms: map[*plan.Column]remote.Term{}}
	source := g.Ask(n)
	if home, ok := n.Table.(remote.Table); ok {
		q.server = home.Server()
	}
	if q.server == nil || source.System || slices.ContainsFunc(n.Conditions, plan.IsVolatile) {
		return nil, nil
	}
	from, terms, err := q.server.Relation(q.reads[0], g.alias())
	if err != nil {
		return nil, err
	}
	q.from, q.rows = from, float64(source.Rows)
	for i, c := range n.Columns {
		q.terms[c] = terms[i]
	}
	if len(source.Layouts) > 0 {
		q.scheme = &source.Layouts[0].Scheme
	}
	sent := q.restrict(n.Conditions)
	if q.server == g.spark {
		q.worthwhile = isForSpark(g.Draft, n)
	} else {
		// A plain scan applies the simple conditions too, and reads partitions in parallel.
		q.worthwhile = q.scheme == nil && slices.ContainsFunc(sent, func(e plan.Expr) bool { return !draft.Pushable(n, e) })
	}
	return q, nil
}

// inline has Spark run a shared subplan for each use, unless two runs could differ.
func (g *delegator) inline(n *plan.SharedScan) *query {
	root := g.Shared[n.Shared].Root
	if g.spark == nil || g.inlined == maxInlined || plan.HasVolatile(root) || plan.ContainsNode(root, dependsOnArrival) {
		return nil
	}
	g.inlined++
	q := g.weigh(plan.Arm{Input: root, Columns: n.Sources}.Copy(&g.Columns).Rename(n.Columns)).query
	if q == nil || q.server != g.spark {
		return nil
	}
	return q
}

func dependsOnArrival(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Limit:
		return true
	case *plan.Window:
		return slices.ContainsFunc(n.Calls, func(call plan.WindowCall) bool {
			return tellsPeersApart(call) || call.Function.Window == function.NotAWindow && call.Column.Type.IsFloat()
		})
	case *plan.Aggregate:
		return slices.ContainsFunc(n.Calls, func(call plan.AggregateCall) bool { return call.Column.Type.Storage() == types.AsFloat })
	}
	return false
}

// restrict adds conditions, and returns those that the server applies.
func (q *query) restrict(conditions []plan.Expr) (sent []plan.Expr) {
	var local []plan.Expr
	for _, condition := range conditions {
		if t, err := q.spell(condition); err == nil {
			q.where, sent = append(q.where, t.SQL), append(sent, condition)
		} else {
			q.note(err)
			local, q.unfiltered = append(local, condition), true
		}
	}
	if local != nil {
		q.putOff(func(input plan.Node) plan.Node { return plan.NewFilter(input, local...) }, local...)
	}
	return sent
}

func (g *delegator) project(n *plan.Project, input *query) *query {
	q, defined := g.plain(input), map[*plan.Column]remote.Term{}
	var local []plan.Item
	for _, item := range n.Items {
		t, err := q.spell(item.Expr)
		if _, renames := item.Expr.(*plan.Column); err == nil {
			defined[item.Column], q.computes = t, q.computes || !renames
		} else if item.Expr != item.Column {
			q.note(err)
			local = append(local, item)
		}
	}
	q.extend(local)
	maps.DeleteFunc(q.terms, func(c *plan.Column, _ remote.Term) bool { return !q.needed.Has(c) })
	maps.Copy(q.terms, defined)
	return q
}

// extend computes further columns here.
func (q *query) extend(items []plan.Item) {
	if len(items) > 0 {
		q.putOff(func(input plan.Node) plan.Node { return plan.Extend(input, items...) }, plan.Expressions(&plan.Project{Items: items})...)
	}
}

// limit has the server choose the rows. The local sort stays, and orders those few.
func (g *delegator) limit(n *plan.Limit, input *query) (*query, error) {
	count, hasCount := rowCount(n.Count)
	offset, hasOffset := rowCount(n.Offset)
	if input.unfiltered || !hasCount || n.Offset != nil && !hasOffset || len(n.Ties) > 0 || count+offset > math.MaxInt32 {
		return nil, errPutOff
	}
	q := g.plain(input)
	var clauses []remote.SQL
	for i, key := range q.order {
		spelled, err := q.key(key.Column, true)
		if err != nil {
			return nil, err
		}
		pattern := ", %s"
		if i == 0 {
			pattern = " ORDER BY %s"
		}
		clauses = append(clauses, remote.Format(pattern+remote.Direction(key.Direction), spelled))
	}
	g.nest(q, append(clauses, remote.Text(fmt.Sprintf(" LIMIT %d OFFSET %d", count, offset)))...)
	q.worthwhile, q.scheme = q.worthwhile || q.server != g.spark, nil
	return q, nil
}

func rowCount(e plan.Expr) (int64, bool) {
	if c, ok := e.(*plan.Const); ok && !c.Value.Null && c.Value.Int >= 0 && c.Value.Int <= math.MaxInt32 {
		return c.Value.Int, true
	}
	return 0, false
}

func (q *query) key(c *plan.Column, ordered bool) (remote.SQL, error) {
	t, err := q.term(c)
	if err != nil {
		return nil, err
	}
	return q.server.Key(t, ordered)
}

func (g *delegator) union(n *plan.SetOperation, inputs []*query) (*query, error) {
	if n.Kind != plan.Union || !n.All || slices.ContainsFunc(inputs, func(q *query) bool { return q.unfiltered }) {
		return nil, errPutOff
	}
	q := &query{server: inputs[0].server, terms: map[*plan.Column]remote.Term{}}
	arms := make([]*query, len(inputs))
	for a, input := range inputs {
		arms[a] = &query{from: input.from, where: input.where, terms: map[*plan.Column]remote.Term{}}
		q.reads, q.worthwhile = append(q.reads, input.reads...), q.worthwhile || input.worthwhile
		q.rows += input.rows
	}
	for i, c := range n.Columns {
		terms := make([]remote.Term, len(inputs))
		var err error
		for a, input := range inputs {
			if terms[a], err = input.term(n.Arms[a].Columns[i]); err != nil {
				return nil, err
			}
		}
		if terms, err = q.server.Unite(terms); err != nil {
			return nil, err
		}
		for a, arm := range arms {
			arm.terms[c] = terms[a]
		}
		q.terms[c] = terms[0]
	}
	selections := make([]remote.SQL, len(arms))
	for a, arm := range arms {
		selections[a] = arm.selecting(n.Columns)
	}
	g.derive(q, remote.Join(selections, " UNION ALL "))
	return q, nil
}
