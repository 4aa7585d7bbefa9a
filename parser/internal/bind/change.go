package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

// change is an UPDATE, a DELETE or a MERGE while it is bound.
type change struct {
	relation *statement.Relation
	node     plan.Node
	// own is the table's source, and rowID says which of its rows each is.
	own   source
	rowID *plan.Column
	// scanned are the table's columns before any change, and read is what the statement needs in order to read them.
	scanned []attribute
	read    *statement.Demand
	// security, unless nil, is to filter the rows under barrier, once it is known whether the statement reads them.
	security *rowSecurity
	barrier  *plan.Barrier
	// changesKeys is set once an assignment may change a key.
	changesKeys bool
}

// writePrivileges has, for each command, the privileges of which it needs at least one.
var writePrivileges = map[statement.Command]statement.Privileges{
	statement.Update: statement.MayUpdate, statement.Delete: statement.MayDelete,
	statement.Merge: statement.MayInsert | statement.MayUpdate | statement.MayDelete,
}

// scanTarget reads the table that a statement changes. It has failed if the result has no node.
func (b *Binder) scanTarget(command statement.Command, n *pg.RangeVar, with *pg.WithClause) (c change) {
	if c.relation = b.writeTarget(n, writePrivileges[command]); c.relation == nil {
		return c
	}
	withRowID, err := b.in.Catalog.WithRowID(c.relation.Name)
	if err != nil {
		b.failToOpen(c.relation, writePrivileges[command], nowhere, err)
		return c
	}
	b.with(with)
	scan, columns := scanOf(&b.factory, withRowID, n.Relname, n.Alias)
	last := len(columns) - 1
	c.rowID = columns[last].column
	c.rowID.Name = "ctid"
	c.node, c.scanned = b.asDeclared(c.relation, scan, columns[:last]), columns[:last]
	if c.read, c.security = b.watchTarget(c.relation, c.scanned), b.rowSecurity(c.relation); c.security != nil {
		c.barrier = c.security.barrier(c.node, command)
		c.node = c.barrier
	}
	item := b.named(c.node, source{name: n.Relname, schema: c.relation.Name.Schema, columns: c.scanned, of: c.relation}, n.Alias)
	c.node, c.own = item.node, item.sources[0]
	return c
}

// chooseRows yields each row that changes, once for each of its matches in other tables. Its own source is the first visible one.
func (b *Binder) chooseRows(command statement.Command, n *pg.RangeVar, with *pg.WithClause, others []*pg.Node, where *pg.Node) change {
	c := b.scanTarget(command, n, with)
	if c.node == nil {
		return c
	}
	if joined := b.from(others); len(others) > 0 {
		c.node = &plan.Join{Left: c.node, Right: joined}
	}
	b.checkAliases([]source{c.own}, b.level.visible)
	b.level.visible = slices.Concat([]source{c.own}, b.level.visible)
	c.node = plan.NewFilter(c.node, b.conditions(inWhere, where, "WHERE")...)
	return c
}

// assignments returns the value of each of the table's columns after a SET. Those values may read the columns of
// subqueries, which the caller must compute first: one for each SET (a, b) = (SELECT ...).
func (b *Binder) assignments(c *change, list []*pg.Node) (row []plan.Expr, subqueries []plan.Item) {
	b.level.clause = inUpdate
	destinations := b.destinations(c.relation, list)
	b.demand(c.relation, statement.MayUpdate, placesOf(destinations)...)
	values := mapped(list, func(node *pg.Node) operand { return b.assignedValue(node.GetResTarget(), &subqueries) })
	b.checkGiven(c.relation, destinations, values, true)
	c.changesKeys = c.changesKeys || changesKeys(c.relation, destinations)
	return b.assignAll(c.relation, plan.ColumnExprs(columnsOf(c.own.columns)), destinations, values), subqueries
}

// onlyWhen makes some items null, without evaluating them, in the rows for which a condition is not true.
func onlyWhen(condition plan.Expr, items []plan.Item) []plan.Item {
	return mapped(items, func(item plan.Item) plan.Item {
		return plan.Item{Column: item.Column, Expr: ifElse(condition, item.Expr, plan.NewNull(item.Column.Type))}
	})
}

// Update binds UPDATE.
func (b *Binder) Update(n *pg.UpdateStmt) *statement.Write {
	defer b.enter()()
	c := b.chooseRows(statement.Update, n.Relation, n.WithClause, n.FromClause, n.WhereClause)
	if b.failed() {
		return nil
	}
	var updated []plan.Item
	values, subqueries := b.assignments(&c, n.TargetList)
	c.node = plan.Extend(c.node, subqueries...)
	c.own.columns = slices.Clone(c.own.columns)
	for i, value := range values {
		if a := &c.own.columns[i]; value != a.column {
			a.column = b.columnFor(a.column.Name, a.column.Type, a.column)
			updated = append(updated, plan.Item{Column: a.column, Expr: value})
		}
	}
	c.node = b.generateColumns(c.relation.Columns, plan.Extend(c.node, updated...), c.own.columns, nil)
	b.watch(c.read, c.own.columns)
	b.level.visible[0] = c.own
	return b.finishChange(statement.Update, c, columnsOf(c.own.columns), n.ReturningList)
}

// assignedValue binds one column's new value, also from SET (a, b) = (x, y) or = (SELECT x, y).
//
// Such a subquery must run only once, or ORDER BY random() LIMIT 1 would take each column from another row. So the first
// column adds it to subqueries, as a record, and each column reads a field of that.
func (b *Binder) assignedValue(n *pg.ResTarget, subqueries *[]plan.Item) operand {
	multiple := n.Val.GetMultiAssignRef()
	if multiple == nil {
		return b.exprOrDefault(n.Val)
	}
	count, place := int(multiple.Ncolumns), multiple.Colno-1
	switch row, link := multiple.Source.GetRowExpr(), multiple.Source.GetSubLink(); {
	case row != nil:
		if items := b.expandAll(row.Args); len(items) == count {
			return items[place].valueOrDefault()
		}
	case link.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK:
		if place == 0 {
			value := b.rowSubquery(link)
			*subqueries = append(*subqueries, plan.Item{Column: b.factory.New("row", value.ResultType()), Expr: value})
		}
		record := (*subqueries)[len(*subqueries)-1].Column
		if len(record.Type.Fields()) == count {
			return operand{node: multiple.Source}.with(b.field(record, int(place)))
		}
	default:
		b.Errorf(n.Location, sqlerr.FeatureNotSupported, "source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression")
	}
	return typed(b.Errorf(n.Location, sqlerr.SyntaxError, "number of columns does not match number of values"))
}

// exprOrDefault binds an expression, or gives an operand with none for DEFAULT.
func (b *Binder) exprOrDefault(node *pg.Node) operand {
	return selectItem{node: node, bind: func() operand { return b.expr(node) }}.valueOrDefault()
}

// Delete binds DELETE.
func (b *Binder) Delete(n *pg.DeleteStmt) *statement.Write {
	defer b.enter()()
	c := b.chooseRows(statement.Delete, n.Relation, n.WithClause, n.UsingClause, n.WhereClause)
	if b.failed() {
		return nil
	}
	b.demand(c.relation, statement.MayDelete)
	return b.finishChange(statement.Delete, c, nil, n.ReturningList)
}

func (b *Binder) finishChange(command statement.Command, c change, values []*plan.Column, returning []*pg.Node) *statement.Write {
	r := result{node: c.node}
	for _, column := range append(values, c.rowID) {
		r.targets = append(r.targets, target{name: column.Name, value: typed(column)})
	}
	r.targets = append(r.targets, b.returning(returning)...)
	if reads := b.readsTarget(c.read); c.security != nil {
		c.security.hide(c.barrier, c.scanned, writePrivileges[command])
		if reads {
			c.security.hide(c.barrier, c.scanned, statement.MaySelect)
		}
		if command == statement.Update {
			r.node = c.security.checkNew(r.node, c.own.columns, statement.MayUpdate, reads, nil)
		}
	}
	if command == statement.Update {
		r.node = b.checkNewRows(c.relation, r.node, c.own.columns, nil)
	}
	w := b.finishWrite(command, c.relation, r, plan.Write{Values: len(values), Removes: true})
	w.ChangesKeys = c.changesKeys
	return w
}
