package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
)

const rewriteHint = "You will need to rewrite or cast the expression."

// writeTarget finds the table that a statement changes. It returns nil if it has failed.
func (b *Binder) writeTarget(n *pg.RangeVar) *statement.Relation {
	r := b.relation(n)
	if r != nil && r.View != nil {
		b.Unsupported(n.Location, "writing to a view")
	}
	if b.failed() {
		return nil
	}
	return r
}

// Insert binds INSERT.
func (b *Binder) Insert(n *pg.InsertStmt) *statement.Insert {
	if n.OnConflictClause != nil {
		b.Unsupported(n.OnConflictClause.Location, "ON CONFLICT")
	}
	into := b.writeTarget(n.Relation)
	if into == nil {
		return nil
	}
	defer b.enter()()
	b.with(n.WithClause)
	places := b.targetColumns(into, n.Cols)
	rows := placeholderResult()
	if s := n.SelectStmt.GetSelectStmt(); len(s.GetValuesLists()) > 0 && !hasOwnClauses(s) {
		rows = b.insertedValues(s.ValuesLists, into, places, n.Cols)
	} else if s != nil {
		rows = b.nestedQuery(s)
		b.checkWidth(valuesOf(rows.targets), places, n.Cols)
	}
	given := rows.targets
	rows.targets = nil
	for place, c := range into.Table.Columns() {
		var value plan.Expr
		if i := slices.Index(places, place); i >= 0 && i < len(given) {
			value = b.assign(given[i].value, c)
		} else {
			value = b.defaultValue(into, place)
		}
		rows.targets = append(rows.targets, target{name: c.Name, value: operand{expr: value, typ: c.Type}})
	}
	var returned []target
	if len(n.ReturningList) > 0 {
		node, columns := b.derived(rows)
		item := b.named(node, source{name: n.Relation.Relname, schema: into.Name.Schema, columns: columns}, n.Relation.Alias)
		rows.node, b.level.visible = item.node, item.sources
		for i, a := range columns {
			rows.targets[i].value = typed(a.column)
		}
		returned = b.returning(n.ReturningList)
	}
	rows.targets = append(rows.targets, returned...)
	return &statement.Insert{Write: statement.Write{Target: into, Query: b.finish(rows), Returning: len(returned)}}
}

func (b *Binder) returning(list []*pg.Node) []target {
	b.level.clause = inReturning
	return mapped(b.selectItems(list), func(item selectItem) target {
		t := b.target(item)
		t.value = b.settle(t.value)
		return t
	})
}

// targetColumns returns the places of the listed columns, or of all if none is.
func (b *Binder) targetColumns(r *statement.Relation, list []*pg.Node) []int {
	columns := mapped(r.Table.Columns(), func(c table.Column) attribute { return attribute{name: c.Name, foldable: c.FromFile} })
	var places []int
	for _, node := range list {
		n := node.GetResTarget()
		switch found := findAttributes(columns, n.Name, true); {
		case len(n.Indirection) > 0:
			b.Unsupported(n.Location, "assigning to a part of a column")
		case found == nil:
			b.Errorf(n.Location, sqlerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, n.Name, r.Name.Name)
		case slices.Contains(places, found[0]) && n.Val != nil:
			b.Errorf(n.Location, sqlerr.SyntaxError, `multiple assignments to same column "%s"`, n.Name)
		case slices.Contains(places, found[0]):
			b.Errorf(n.Location, sqlerr.DuplicateColumn, `column "%s" specified more than once`, n.Name)
		default:
			places = append(places, found[0])
		}
	}
	for i := 0; len(list) == 0 && i < len(columns); i++ {
		places = append(places, i)
	}
	return places
}

func (b *Binder) checkWidth(row []operand, places []int, listed []*pg.Node) {
	if len(row) > len(places) {
		b.Errorf(row[len(places)].at(), sqlerr.SyntaxError, "INSERT has more expressions than target columns")
	} else if len(row) < len(listed) {
		b.Errorf(syntax.Start(listed[len(row)]), sqlerr.SyntaxError, "INSERT has more target columns than expressions")
	}
}

// insertedValues binds the VALUES of an INSERT, where each cell is converted to its column by itself.
func (b *Binder) insertedValues(lists []*pg.Node, into *statement.Relation, places []int, listed []*pg.Node) result {
	if b.level.clause = inValues; len(lists) == 1 {
		b.level.clause = inInsertedRow
	}
	rows := b.valueRows(lists, b.exprOrDefault)
	if b.checkWidth(rows[0], places, listed); b.failed() {
		return placeholderResult()
	}
	if len(b.level.generators) > 0 {
		return result{node: b.generate(plan.OneRow(), false), targets: mapped(places[:len(rows[0])], func(place int) target {
			return target{value: typed(b.assignOrDefault(rows[0][slices.Index(places, place)], into, place))}
		})}
	}
	n := &plan.Values{Rows: make([][]plan.Expr, len(rows))}
	r := result{node: n}
	for i, place := range places[:len(rows[0])] {
		for j, row := range rows {
			n.Rows[j] = append(n.Rows[j], b.assignOrDefault(row[i], into, place))
		}
		c := into.Table.Columns()[place]
		n.Columns = append(n.Columns, b.factory.New(c.Name, c.Type))
		r.targets = append(r.targets, target{name: c.Name, value: typed(n.Columns[i])})
	}
	return r
}

// exprOrDefault binds an expression, or gives an operand with none for DEFAULT.
func (b *Binder) exprOrDefault(node *pg.Node) operand {
	if node.GetSetToDefault() != nil {
		return operand{node: node}
	}
	return b.expr(node)
}

func (b *Binder) assignOrDefault(o operand, r *statement.Relation, place int) plan.Expr {
	if o.expr == nil {
		return b.defaultValue(r, place)
	}
	return b.assign(o, r.Table.Columns()[place])
}

func (b *Binder) assign(o operand, c table.Column) plan.Expr {
	if e := b.convert(o, c.Type, function.Assignment); e != nil {
		return e
	}
	return b.hinted(o.at(), sqlerr.DatatypeMismatch, rewriteHint, `column "%s" is of type %s but expression is of type %s`, c.Name, c.Type, o.typ)
}

func (b *Binder) defaultValue(r *statement.Relation, place int) plan.Expr {
	c := r.Table.Columns()[place]
	var value plan.Expr = plan.NewNull(c.Type)
	if r.Defaults != nil && r.Defaults[place] != "" {
		b.inStoredText("SELECT "+r.Defaults[place], nowhere, func(s *pg.SelectStmt) {
			value = b.Default(s.TargetList[0].GetResTarget().Val, c)
		})
	}
	return value
}

// Default binds a column's DEFAULT expression.
func (b *Binder) Default(node *pg.Node, c table.Column) plan.Expr {
	defer b.enter()()
	return b.assign(b.exprIn(inDefault, node), c)
}

// Arguments binds those of EXECUTE, as one row of the parameters' types.
func (b *Binder) Arguments(nodes []*pg.Node, parameters []types.Type) *plan.Query {
	defer b.enter()()
	r := placeholderResult()
	for i, t := range parameters {
		arg := b.exprIn(inExecute, nodes[i])
		e := b.convert(arg, t, function.Assignment)
		if e == nil {
			e = b.hinted(arg.at(), sqlerr.DatatypeMismatch, rewriteHint,
				"parameter $%d of type %s cannot be coerced to the expected type %s", i+1, arg.typ, t)
		}
		r.targets = append(r.targets, target{name: syntax.NoHeading, value: typed(e)})
	}
	return b.finish(r)
}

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
