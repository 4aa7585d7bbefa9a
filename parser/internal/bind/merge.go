package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
)

const inMergeWhen clause = "MERGE WHEN conditions"

// Merge binds MERGE. Each row of the join gets the number of the first clause that takes it, and the values of that clause.
func (b *Binder) Merge(n *pg.MergeStmt) *statement.Write {
	if n.WithClause.GetRecursive() {
		b.Errorf(nowhere, sqlerr.SyntaxError, "WITH RECURSIVE is not supported for MERGE statement")
	}
	defer b.enter()()
	c := b.scanTarget(statement.Merge, n.Relation, n.WithClause)
	if c.node == nil {
		return nil
	}
	join := &plan.Join{Left: b.from([]*pg.Node{n.SourceRelation}), Right: c.node}
	sources := b.level.visible
	b.checkAliases([]source{c.own}, sources)
	both := slices.Concat(sources, []source{c.own})
	b.level.visible = both
	join.On = b.conditions(inJoin, n.JoinCondition, "JOIN/ON")

	choice := &plan.Case{Else: plan.NewNull(types.Int8), Type: types.Int8}
	action, columns := b.factory.New("action", types.Int8), columnsToWrite(c.relation)
	values, adds := make([][]plan.When, len(columns)), []plan.Expr(nil)
	exhausted, takenBy := map[bool]bool{}, map[pg.CmdType][]plan.Expr{}
	var subqueries []plan.Item
	for i, node := range n.MergeWhenClauses {
		when := node.GetMergeWhenClause()
		if exhausted[when.Matched] {
			b.Errorf(nowhere, sqlerr.SyntaxError, "unreachable WHEN clause specified after unconditional WHEN clause")
		}
		if exhausted[when.Matched], b.level.visible = when.Condition == nil, both; !when.Matched {
			join.Kind, b.level.visible = plan.LeftJoin, sources
		}
		var number plan.Expr = plan.NewInt8(int64(i))
		if when.CommandType == pg.CmdType_CMD_NOTHING {
			number = choice.Else
		}
		applies := ifElse(&plan.IsNull{Arg: c.rowID, Negated: when.Matched}, plan.NewAnd(b.conditions(inMergeWhen, when.Condition, "WHEN")...), plan.NewBool(false))
		choice.Whens = append(choice.Whens, plan.When{Condition: applies, Result: number})
		taken := &plan.Compare{Op: types.Equal, Left: action, Right: number}
		takenBy[when.CommandType] = append(takenBy[when.CommandType], taken)
		row, needed := b.mergedValues(&c, when)
		subqueries = append(subqueries, onlyWhen(taken, needed)...)
		for place, value := range row {
			values[place] = append(values[place], plan.When{Condition: taken, Result: value})
		}
		if when.CommandType == pg.CmdType_CMD_UPDATE || when.CommandType == pg.CmdType_CMD_INSERT {
			adds = append(adds, taken)
		}
	}
	if b.failed() {
		return nil
	}
	r := result{node: plan.NewFilter(plan.Extend(join, plan.Item{Column: action, Expr: choice}), &plan.IsNull{Arg: action, Negated: true})}
	r.node = plan.Extend(r.node, subqueries...)
	for place := 0; len(adds) > 0 && place < len(columns); place++ {
		t := columns[place].Type.Underlying()
		r.targets = append(r.targets, target{name: columns[place].Name, value: typed(&plan.Case{Whens: values[place], Else: plan.NewNull(t), Type: t})})
	}
	var added []attribute
	if len(adds) > 0 && (c.security != nil || hasRowRules(c.relation)) {
		r, added = b.mergedRow(c, r, plan.NewOr(adds...))
	}
	if reads := b.readsTarget(c.read); c.security != nil {
		r.node = b.secureMerge(c, r.node, added, takenBy, reads)
	}
	if added != nil {
		r.node = b.checkNewRows(c.relation, r.node, added, plan.NewOr(adds...))
	}
	write := plan.Write{Values: len(r.targets), Removes: true, Once: true, HasInsertFlag: true}
	r.targets = append(r.targets, target{name: c.rowID.Name, value: typed(c.rowID)}, target{name: "adds", value: typed(plan.NewOr(adds...))})
	w := b.finishWrite(statement.Merge, c.relation, r, write)
	w.Deletes, w.ChangesKeys = takenBy[pg.CmdType_CMD_DELETE] != nil, c.changesKeys
	return w
}

// mergedRow gives each value of the row that is added a column, and computes the generated ones where adds is true.
func (b *Binder) mergedRow(c change, r result, adds plan.Expr) (result, []attribute) {
	var items []plan.Item
	added := slices.Clone(c.scanned)
	for i, t := range r.targets {
		added[i].column = b.columnFor(t.name, t.value.typ, added[i].column)
		items = append(items, plan.Item{Column: added[i].column, Expr: t.value.expr})
	}
	node := b.generateColumns(c.relation.Columns, plan.Extend(r.node, items...), added, adds)
	return resultOf(node, added), added
}

// secureMerge applies the target's policies. As in PostgreSQL, only those of SELECT hide rows: a row that is seen,
// and that may not be updated or deleted, is an error. takenBy has the tests that choose each command's rows.
func (b *Binder) secureMerge(c change, node plan.Node, added []attribute, takenBy map[pg.CmdType][]plan.Expr, reads bool) plan.Node {
	if reads {
		c.security.hide(c.barrier, c.scanned, statement.MaySelect)
	}
	updates, deletes, inserts := takenBy[pg.CmdType_CMD_UPDATE], takenBy[pg.CmdType_CMD_DELETE], takenBy[pg.CmdType_CMD_INSERT]
	if updates != nil {
		node = c.security.check(node, c.scanned, statement.MayUpdate, badTargetRow, plan.NewOr(updates...))
	}
	if deletes != nil {
		node = c.security.check(node, c.scanned, statement.MayDelete, badTargetRow, plan.NewOr(deletes...))
	}
	if updates != nil {
		node = c.security.checkNew(node, added, statement.MayUpdate, reads, plan.NewOr(updates...))
	}
	if inserts != nil {
		node = c.security.checkNew(node, added, statement.MayInsert, false, plan.NewOr(inserts...))
	}
	return node
}

// mergedValues returns the row that a clause adds, or nil. subqueries are as for assignments.
func (b *Binder) mergedValues(c *change, when *pg.MergeWhenClause) (row []plan.Expr, subqueries []plan.Item) {
	switch when.CommandType {
	case pg.CmdType_CMD_UPDATE:
		return b.assignments(c, when.TargetList)
	case pg.CmdType_CMD_INSERT:
		b.level.clause = inValues
		places, given := b.destinations(c.relation, when.TargetList), mapped(when.Values, b.exprOrDefault)
		b.checkWidth(given, places, when.TargetList)
		defer b.override(when.Override)()
		b.checkGiven(c.relation, places, given, false)
		b.demand(c.relation, statement.MayInsert, placesOf(places[:min(len(places), len(given))])...)
		return b.completeRow(c.relation, places, given), nil
	case pg.CmdType_CMD_DELETE:
		b.demand(c.relation, statement.MayDelete)
	default:
		b.demand(c.relation, statement.MaySelect)
	}
	return nil, nil
}
