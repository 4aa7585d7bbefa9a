package decorrelate

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/draft"
)

// unnester rewrites the right side of one lateral join.
type unnester struct {
	decorrelator
	left plan.Node
	// outer are the columns of left that the right side uses.
	outer    []*plan.Column
	outerSet plan.ColumnSet
	guard    []plan.Expr
	// readLeft returns another scan of left's rows. It is nil until a domain is needed.
	readLeft func() plan.Arm
	// widened are the work tables that now also carry the domain.
	widened []*plan.WorkTable
}

// unnested is a node with no outer reference. For each outer row, the rows that pass conditions are those that the
// correlated node would give.
type unnested struct {
	node       plan.Node
	conditions []plan.Expr
	// domain, if set, holds the node's copy of each outer column, and conditions only tie the two.
	domain []*plan.Column
}

// addBinaryForms adds to the outer columns the binary form of each whose equal values can be told apart. Otherwise a
// domain would keep one of the intervals '1 mon' and '30 days', and both outer rows would get that one's result.
// If no domain turns out to be needed, nothing uses the new columns and they are pruned.
func (u *unnester) addBinaryForms() {
	var items []plan.Item
	for _, c := range u.outer {
		if _, padded := c.Type.Length(); !padded && !draft.EqualMeansIdentical(c.Type) && c.Type != types.JSON {
			u.Define(c.Name, plan.NewCall(u.Functions.Exact("$send", types.Any), types.Bytea, c), &items)
		}
	}
	if items != nil {
		u.left, u.outer = plan.Extend(u.left, items...), slices.Concat(u.outer, plan.ItemColumns(items))
		u.outerSet = plan.SetOf(u.outer...)
	}
}

// newDomain returns the distinct values of the outer columns.
func (u *unnester) newDomain() unnested {
	columns := u.left.Output()
	if u.readLeft == nil {
		u.readLeft = u.Reuse(plan.Arm{Input: u.left, Columns: columns})
		u.left = u.readLeft().Rename(columns)
	}
	reading := u.readLeft()
	rename := substitution(columns, reading.Columns)
	keys := make([]*plan.Column, len(u.outer))
	for i, place := range plan.Positions(columns, u.outer) {
		keys[i] = reading.Columns[place]
	}
	input := plan.NewFilter(reading.Input, substituteAll(u.guard, rename)...)
	return u.withDomain(&plan.Aggregate{Input: input, Keys: keys, Purpose: plan.ForDistinct}, keys)
}

func (u *unnester) withDomain(n plan.Node, domain []*plan.Column) unnested {
	return unnested{node: n, conditions: sameValues(domain, u.outer), domain: domain}
}

// bound makes the outer columns available inside r, by joining it with a domain.
func (u *unnester) bound(r unnested) unnested {
	if r.domain != nil {
		return r
	}
	d := u.newDomain()
	return u.withDomain(&plan.Join{Left: d.node, Right: r.node, On: substituteAll(r.conditions, u.inDomain(d))}, d.domain)
}

// keyed returns r with columns that tell one outer row's rows from another's.
func (u *unnester) keyed(r unnested) (unnested, []*plan.Column) {
	var keys []*plan.Column
	own := plan.SetOf(r.node.Output()...)
	for _, condition := range r.conditions {
		if !plan.References(condition).Intersects(own) {
			continue
		}
		key := equatedColumn(condition, own)
		if key == nil {
			r = u.bound(r)
			return r, r.domain
		}
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return r, keys
}

// equatedColumn returns the own column that a condition equates with an outer expression, or nil.
func equatedColumn(condition plan.Expr, own plan.ColumnSet) *plan.Column {
	c, ok := condition.(*plan.Compare)
	if !ok || c.Op != types.Equal {
		return nil
	}
	for _, sides := range [][2]plan.Expr{{c.Left, c.Right}, {c.Right, c.Left}} {
		if column, ok := sides[0].(*plan.Column); ok && own.Has(column) && !plan.References(sides[1]).Intersects(own) {
			return column
		}
	}
	return nil
}

// ready binds r if the expressions cannot be evaluated on it as it is: they
// use outer columns, or might fail on a row that no outer row would have chosen.
func (u *unnester) ready(r unnested, exprs []plan.Expr) unnested {
	if u.usesOuter(exprs...) || len(r.conditions) > 0 && slices.ContainsFunc(exprs, plan.CanFail) {
		return u.bound(r)
	}
	return r
}

func (u *unnester) usesOuter(exprs ...plan.Expr) bool {
	return plan.References(exprs...).Intersects(u.outerSet)
}

func (u *unnester) inDomain(r unnested) plan.Substitution { return substitution(u.outer, r.domain) }

func substitution(from, to []*plan.Column) plan.Substitution {
	s := plan.Substitution{}
	for i, c := range to {
		s[from[i]] = c
	}
	return s
}

func substituteAll(exprs []plan.Expr, s plan.Substitution) []plan.Expr {
	substituted := make([]plan.Expr, len(exprs))
	for i, e := range exprs {
		substituted[i] = plan.Substitute(e, s)
	}
	return substituted
}

func sameValues(a, b []*plan.Column) []plan.Expr {
	conditions := make([]plan.Expr, len(a))
	for i := range a {
		conditions[i] = &plan.Compare{Op: types.Equal, Left: a[i], Right: b[i], NullSafe: true}
	}
	return conditions
}
