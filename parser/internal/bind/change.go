package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
)

// change is an UPDATE or a DELETE while it is bound. Its node yields each of the table's rows once.
type change struct {
	relation *statement.Relation
	node     plan.Node
	// own is the table's source. It comes first among the visible ones.
	own source
	// chosen is true for the rows that change, and never null.
	chosen *plan.Column
}

// Update binds UPDATE.
func (b *Binder) Update(n *pg.UpdateStmt) *statement.Update {
	defer b.enter()()
	c := b.chooseRows(n.Relation, n.WithClause, n.FromClause, n.WhereClause)
	if b.failed() {
		return nil
	}
	b.level.clause = inUpdate
	places := b.targetColumns(c.relation, n.TargetList)
	var updated []plan.Item
	for i := 0; i < len(places) && !b.failed(); i++ {
		value := b.assignOrDefault(b.assignedValue(n.TargetList[i].GetResTarget()), c.relation, places[i])
		old := c.own.columns[places[i]].column
		updated = append(updated, plan.Item{Column: b.factory.New(old.Name, old.Type), Expr: ifElse(c.chosen, value, old)})
	}
	c.node, c.own.columns = plan.Extend(c.node, updated...), slices.Clone(c.own.columns)
	for i, item := range updated {
		c.own.columns[places[i]].column = item.Column
	}
	b.level.visible[0] = c.own
	return &statement.Update{Write: b.finishChange(c, n.ReturningList)}
}

// assignedValue binds one column's new value, also from SET (a, b) = (x, y) or = (SELECT x, y).
func (b *Binder) assignedValue(n *pg.ResTarget) operand {
	multiple := n.Val.GetMultiAssignRef()
	if multiple == nil {
		return b.exprOrDefault(n.Val)
	}
	count, place := int(multiple.Ncolumns), multiple.Colno-1
	switch row, link := multiple.Source.GetRowExpr(), multiple.Source.GetSubLink(); {
	case row != nil && len(row.Args) == count:
		return b.exprOrDefault(row.Args[place])
	case link.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK:
		if r := b.subquery(link); len(r.targets) == count {
			r.targets = r.targets[place : place+1]
			return operand{node: multiple.Source}.with(scalarSubquery(b.project(r)))
		}
	case row == nil:
		b.Errorf(n.Location, sqlerr.FeatureNotSupported, "source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression")
	}
	return typed(b.Errorf(n.Location, sqlerr.SyntaxError, "number of columns does not match number of values"))
}

// Delete binds DELETE.
func (b *Binder) Delete(n *pg.DeleteStmt) *statement.Delete {
	defer b.enter()()
	c := b.chooseRows(n.Relation, n.WithClause, n.UsingClause, n.WhereClause)
	if b.failed() {
		return nil
	}
	return &statement.Delete{Write: b.finishChange(c, n.ReturningList)}
}

func (b *Binder) chooseRows(n *pg.RangeVar, with *pg.WithClause, others []*pg.Node, where *pg.Node) (c change) {
	if c.relation = b.writeTarget(n); c.relation == nil {
		return c
	}
	b.with(with)
	item := b.scan(c.relation.Table, source{name: n.Relname, schema: c.relation.Name.Schema}, n.Alias)
	joined := b.from(others)
	b.checkAliases(item.sources, b.level.visible)
	b.level.visible = slices.Concat(item.sources, b.level.visible)
	conditions := b.conditions(inWhere, where, "WHERE")
	c.own, c.node, c.chosen = item.sources[0], item.node, b.factory.New("chosen", types.Bool)
	passes := plan.NewAnd(conditions...)
	if len(others) > 0 {
		matched := b.factory.New("matched", types.Bool)
		c.node, passes = b.joinOnce(item.node, plan.Extend(joined, plan.Item{Column: matched, Expr: plan.NewBool(true)}), conditions), matched
	}
	c.node = plan.Extend(c.node, plan.Item{Column: c.chosen, Expr: &plan.Coalesce{Args: []plan.Expr{passes, plan.NewBool(false)}, Type: types.Bool}})
	return c
}

// joinOnce is a left join that pairs each left row with at most one of its matches, and keeps the left rows' order.
func (b *Binder) joinOnce(left, right plan.Node, on []plan.Expr) plan.Node {
	numbered := func(input plan.Node, within ...*plan.Column) (plan.Node, *plan.Column) {
		call := plan.WindowCall{
			Column: b.factory.New("row_number", types.Int8), Function: b.in.Registry.Overloads("row_number")[0],
			Frame: plan.Frame{End: plan.Bound{Kind: plan.CurrentRow}},
		}
		return &plan.Window{Input: input, PartitionBy: within, Calls: []plan.WindowCall{call}}, call.Column
	}
	left, row := numbered(left)
	pairs, match := numbered(&plan.Join{Kind: plan.LeftJoin, Left: left, Right: right, On: on}, row)
	first := plan.NewFilter(pairs, &plan.Compare{Op: types.Equal, Left: match, Right: plan.NewInt8(1)})
	return &plan.Sort{Input: first, Keys: []plan.SortKey{{Column: row}}}
}

// finishChange evaluates RETURNING for the chosen rows alone, so that the others cannot make it fail.
func (b *Binder) finishChange(c change, returning []*pg.Node) statement.Write {
	r := result{node: c.node}
	for _, column := range append(columnsOf(c.own.columns), c.chosen) {
		r.targets = append(r.targets, target{name: column.Name, value: typed(column)})
	}
	returned := b.returning(returning)
	for _, t := range returned {
		if !isColumn(t.value.expr) {
			t.value.expr = ifElse(c.chosen, t.value.expr, plan.NewNull(t.value.typ))
		}
		r.targets = append(r.targets, t)
	}
	return statement.Write{Target: c.relation, Query: b.finish(r), Returning: len(returned)}
}
