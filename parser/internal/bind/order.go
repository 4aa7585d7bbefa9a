package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
)

// arrangement is a query's DISTINCT, ORDER BY and LIMIT. Its keys are places in targets.
type arrangement struct {
	// targets has the query's outputs, and after them any sort keys that are not output. outputs counts the former.
	targets []target
	outputs int

	order      []sortItem
	distinct   bool
	distinctOn []int

	count, offset plan.Expr
	withTies      bool
}

type sortItem struct {
	place int
	types.Direction
}

func (a *arrangement) sortsBy(place int) bool {
	return slices.ContainsFunc(a.order, func(item sortItem) bool { return item.place == place })
}

// arrangeWhole applies ORDER BY and LIMIT to a set operation, which has no name, or to VALUES.
func (b *Binder) arrangeWhole(s *pg.SelectStmt, r result, name string) result {
	whole := source{name: name}
	for i, t := range r.targets {
		column, _ := t.value.expr.(*plan.Column)
		whole.columns = append(whole.columns, attribute{name: t.name, qualifier: name, column: column, foldable: t.foldable})
		if r.targets[i].written = column; len(s.SortClause) > 0 {
			r.targets[i].value.node = nil // the first arm's spelling is not a name for the column
		}
	}
	b.level.visible, b.level.inputs = []source{whole}, extending(r.node)
	a := b.arrangement(s, r.targets)
	if s.Larg != nil && len(a.targets) > a.outputs {
		b.Fail(a.targets[a.outputs].value.at(), sqlerr.New(sqlerr.FeatureNotSupported, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause").
			WithDetail("Only result column names can be used, not expressions or functions.").
			WithHint("Add the expression/function to every SELECT, or move the UNION into a FROM clause."))
	}
	return b.arrange(b.computeWindows(b.group(r.node, a.targets, nil)), a)
}

func (b *Binder) arrangement(s *pg.SelectStmt, targets []target) *arrangement {
	a := &arrangement{targets: targets, outputs: len(targets), withTies: s.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES}
	for _, node := range s.SortClause {
		item := node.GetSortBy()
		if place := b.keyTarget(a, item.Node, inOrderBy, forOrdering); !a.sortsBy(place) {
			a.order = append(a.order, sortItem{place, b.direction(item)})
		}
	}
	if len(s.DistinctClause) > 0 && s.DistinctClause[0].GetNode() == nil {
		b.distinct(a)
	} else if len(s.DistinctClause) > 0 {
		b.distinctOn(a, s.DistinctClause)
	}
	if a.withTies && s.LimitCount.GetAConst().GetIsnull() {
		b.Errorf(nowhere, sqlerr.InvalidRowCountInLimit, "row count cannot be null in FETCH FIRST ... WITH TIES clause")
	}
	a.offset, a.count = b.rowCount(inOffset, s.LimitOffset), b.rowCount(inLimit, s.LimitCount)
	return a
}

func (b *Binder) direction(item *pg.SortBy) types.Direction {
	descending := item.SortbyDir == pg.SortByDir_SORTBY_DESC
	if item.SortbyDir == pg.SortByDir_SORTBY_USING {
		symbol := operatorSymbol(item.UseOp)
		if descending = symbol == ">"; !descending && symbol != "<" {
			b.Errorf(item.Location, sqlerr.WrongObjectType, "operator %s is not a valid ordering operator", symbol)
		}
	}
	nullsFirst := item.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST
	return types.Direction{Descending: descending, NullsFirst: nullsFirst || descending && item.SortbyNulls != pg.SortByNulls_SORTBY_NULLS_LAST}
}

// keyTarget returns the place of the target that a key means, and adds one if there is none.
func (b *Binder) keyTarget(a *arrangement, node *pg.Node, c clause, purpose string) int {
	names := mapped(a.targets[:a.outputs], func(t target) string { return t.name })
	place := b.outputNamed(node, c, names, func(i, j int) bool { return plan.Equal(a.targets[i].written, a.targets[j].written) })
	if place < 0 {
		place = slices.IndexFunc(a.targets, func(t target) bool { return t.value.node.GetColumnRef() == nil && syntax.Same(t.value.node, node) })
	}
	if place < 0 {
		key := b.exprIn(c, node)
		if place = slices.IndexFunc(a.targets, func(t target) bool { return plan.Equal(t.written, key.expr) }); place < 0 {
			place, a.targets = len(a.targets), append(a.targets, target{name: b.heading(node), value: key, written: key.expr})
		}
	}
	a.targets[place].value = b.comparable(a.targets[place].value, purpose)
	return place
}

// plainName returns the name that node consists of.
func plainName(node *pg.Node) (string, bool) {
	fields := node.GetColumnRef().GetFields()
	return syntax.Last(fields).GetString_().GetSval(), len(fields) == 1 && !isStar(fields)
}

// outputNamed returns the place of the output that node gives by name or number, or -1.
// A name may be that of several outputs if they are the same.
func (b *Binder) outputNamed(node *pg.Node, c clause, names []string, same func(i, j int) bool) int {
	if constant := node.GetAConst(); constant != nil {
		number := int(constant.GetIval().GetIval())
		switch {
		case constant.GetIval() == nil:
			b.Errorf(constant.Location, sqlerr.SyntaxError, "non-integer constant in %s", c)
		case number < 1 || number > len(names):
			b.Errorf(constant.Location, sqlerr.InvalidColumnReference, "%s position %d is not in select list", c, number)
		default:
			return number - 1
		}
	}
	name, ok := plainName(node)
	if !ok {
		return -1
	}
	first := slices.Index(names, name)
	for i := first + 1; i < len(names); i++ {
		if names[i] == name && !same(first, i) {
			b.Errorf(syntax.Start(node), sqlerr.AmbiguousColumn, `%s "%s" is ambiguous`, c, name)
		}
	}
	return first
}

func (b *Binder) distinct(a *arrangement) {
	a.distinct = true
	if len(a.targets) > a.outputs {
		b.Errorf(a.targets[a.outputs].value.at(), sqlerr.InvalidColumnReference,
			"for SELECT DISTINCT, ORDER BY expressions must appear in select list")
	}
	for i := range a.targets {
		a.targets[i].value = b.comparable(a.targets[i].value, forEquality)
	}
}

func (b *Binder) distinctOn(a *arrangement, keys []*pg.Node) {
	places := mapped(keys, func(node *pg.Node) int { return b.keyTarget(a, node, inDistinctOn, forEquality) })
	leading := slices.IndexFunc(a.order, func(item sortItem) bool { return !slices.Contains(places, item.place) })
	for i, place := range places {
		if leading >= 0 && !slices.ContainsFunc(a.order[:leading], func(item sortItem) bool { return item.place == place }) {
			b.Errorf(syntax.Start(keys[i]), sqlerr.InvalidColumnReference, "SELECT DISTINCT ON expressions must match initial ORDER BY expressions")
		}
		a.distinctOn = appendNew(a.distinctOn, place)
	}
}

// rowCount binds LIMIT or OFFSET. It returns nil where there is no bound.
func (b *Binder) rowCount(c clause, node *pg.Node) plan.Expr {
	if node == nil || node.GetAConst().GetIsnull() {
		return nil
	}
	return b.require(b.rowIndependent(c, node, string(c)), types.Int8, string(c))
}

// rowIndependent binds an expression that may use no column of the present level.
func (b *Binder) rowIndependent(c clause, node *pg.Node, construct string) operand {
	before := b.level.references
	o := b.exprIn(c, node)
	if b.level.references != before {
		b.Errorf(o.at(), sqlerr.InvalidColumnReference, "argument of %s must not contain variables", construct)
	}
	return o
}

// arrange stacks set-returning functions, DISTINCT, ORDER BY and LIMIT on node.
func (b *Binder) arrange(node plan.Node, a *arrangement) result {
	if b.failed() {
		return placeholderResult()
	}
	late := b.generatesAfterSort(a)
	if !late {
		node = b.generate(node, false)
	}
	var keys []plan.SortKey
	if a.order != nil || a.distinct || a.distinctOn != nil {
		node, keys = b.deduplicateAndSort(node, a, late)
	}
	if late {
		node = b.generate(node, false)
	}
	if a.count != nil || a.offset != nil {
		limit := &plan.Limit{Input: node, Count: a.count, Offset: a.offset}
		if node = limit; a.withTies {
			limit.Ties = keys
		}
	}
	return result{node: node, targets: a.targets[:a.outputs], order: keys}
}

// generatesAfterSort reports whether set-returning functions wait for the sort,
// which keeps each row's set together. They do unless a key needs them.
func (b *Binder) generatesAfterSort(a *arrangement) bool {
	l := b.level
	if a.order == nil || a.distinct || slices.ContainsFunc(l.generators, func(g *generator) bool { return anyContains(g.Args, isSubquery) }) {
		return false
	}
	for place, t := range a.targets {
		isKey := a.sortsBy(place) || slices.Contains(a.distinctOn, place)
		// A subquery may become a join, which keeps no order.
		if plan.Contains(t.value.expr, l.isGenerated) && (isKey || plan.Contains(t.value.expr, isSubquery)) {
			return false
		}
	}
	return true
}

func (b *Binder) deduplicateAndSort(node plan.Node, a *arrangement, beforeGenerators bool) (plan.Node, []plan.SortKey) {
	computed, columns := extending(node), make([]*plan.Column, len(a.targets))
	for i := range a.targets {
		t := &a.targets[i]
		if !t.value.isUnknown() && (!beforeGenerators || !plan.Contains(t.value.expr, b.level.isGenerated)) {
			columns[i] = b.compute(&computed, t.name, t.value)
			t.value.expr = columns[i]
		}
	}
	node = plan.Extend(node, computed.items...)
	if a.distinct {
		distinct := &plan.Aggregate{Input: node, Purpose: plan.ForDistinct}
		for _, c := range columns {
			distinct.Keys = appendNew(distinct.Keys, c)
		}
		node = distinct
	}
	collated := extending(node)
	keys := mapped(a.order, func(item sortItem) plan.SortKey {
		column := columns[item.place]
		if key, replaced := b.sortKey(typed(column)); replaced {
			column = b.compute(&collated, column.Name, key)
		}
		return plan.SortKey{Column: column, Direction: item.Direction}
	})
	node = plan.Extend(node, collated.items...)
	if a.distinctOn != nil {
		node = b.firstOfEach(node, mapped(a.distinctOn, func(place int) *plan.Column { return columns[place] }), keys)
	}
	if len(keys) == 0 {
		return node, nil
	}
	return &plan.Sort{Input: node, Keys: keys}, keys
}

// firstOfEach keeps the first row, in an order, of those that agree on some columns.
func (b *Binder) firstOfEach(node plan.Node, columns []*plan.Column, order []plan.SortKey) plan.Node {
	rowNumber := b.in.Registry.Exact("row_number")
	if rowNumber == nil {
		b.Unsupported(nowhere, "DISTINCT ON")
	}
	number := b.factory.New("row_number", types.Int8)
	w := &plan.Window{
		Input:   node,
		OrderBy: slices.DeleteFunc(slices.Clone(order), func(k plan.SortKey) bool { return slices.Contains(columns, k.Column) }),
		Calls:   []plan.WindowCall{{Column: number, Function: rowNumber, Frame: plan.Frame{End: plan.Bound{Kind: plan.CurrentRow}}}},
	}
	for _, c := range columns {
		w.PartitionBy = appendNew(w.PartitionBy, c)
	}
	return plan.NewFilter(w, &plan.Compare{Op: types.Equal, Left: number, Right: plan.NewInt8(1)})
}
