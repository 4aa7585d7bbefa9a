package bind

import (
	"cmp"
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
func (b *Binder) writeTarget(n *pg.RangeVar, privileges statement.Privileges) *statement.Relation {
	r := b.relation(b.in.Catalog.Target, b.Name(n), n.Location, privileges)
	if r != nil && r.View != nil {
		b.failToOpen(r, privileges, n.Location, sqlerr.Unsupported("writing to a view"))
	}
	if r != nil && r.Sequence != nil {
		b.Errorf(nowhere, sqlerr.WrongObjectType, `cannot change sequence "%s"`, r.Name.Name)
	}
	if r != nil && r.Materialized != nil && privileges != 0 {
		b.Errorf(nowhere, sqlerr.WrongObjectType, `cannot change materialized view "%s"`, r.Name.Name)
	}
	if b.failed() {
		return nil
	}
	return r
}

// Insert binds INSERT.
func (b *Binder) Insert(n *pg.InsertStmt) *statement.Write {
	into := b.writeTarget(n.Relation, statement.MayInsert)
	if into == nil {
		return nil
	}
	defer b.enter()()
	b.with(n.WithClause)
	defer b.override(n.Override)()
	destinations := b.destinations(into, n.Cols)
	rows := placeholderResult()
	if s := n.SelectStmt.GetSelectStmt(); len(s.GetValuesLists()) > 0 && !hasOwnClauses(s) {
		rows, destinations = b.insertedValues(s.ValuesLists, into, destinations, n.Cols)
	} else if s != nil {
		rows = b.nestedQuery(s)
		b.checkWidth(valuesOf(rows.targets), destinations, n.Cols)
		b.checkGiven(into, destinations, valuesOf(rows.targets), false)
	}
	b.demand(into, statement.MayInsert, placesOf(destinations[:min(len(destinations), len(rows.targets))])...)
	if b.in.Overwrites {
		b.demand(into, statement.MayTruncate)
	}
	rows.targets = b.rowTargets(into, b.completeRow(into, destinations, valuesOf(rows.targets)))
	var returned []target
	if security := b.rowSecurity(into); len(n.ReturningList) > 0 || security != nil || hasRowRules(into) || n.OnConflictClause != nil {
		node, columns := b.derived(rows)
		if node = b.generateColumns(into.Columns, node, columns, nil); n.OnConflictClause != nil {
			return b.onConflict(n, into, node, columns)
		}
		item := b.named(node, source{name: n.Relation.Relname, schema: into.Name.Schema, columns: columns}, n.Relation.Alias)
		rows.node, b.level.visible = item.node, item.sources
		for i, a := range columns {
			rows.targets[i].value = typed(a.column)
		}
		read := b.watchTarget(into, columns)
		returned = b.returning(n.ReturningList)
		if reads := b.readsTarget(read); security != nil {
			rows.node = security.checkNew(rows.node, columns, statement.MayInsert, reads, nil)
		}
		rows.node = b.checkNewRows(into, rows.node, columns, nil)
	}
	write := plan.Write{Values: len(rows.targets)}
	rows.targets = append(rows.targets, returned...)
	return b.finishWrite(statement.Insert, into, rows, write)
}

// completeRow returns a value for each of a table's columns: those given for some destinations, and defaults for the rest.
func (b *Binder) completeRow(into *statement.Relation, destinations []destination, given []operand) []plan.Expr {
	row := b.assignAll(into, make([]plan.Expr, len(into.Table.Columns())), destinations, given)
	for place, value := range row {
		if value == nil {
			row[place] = b.defaultValue(into, place)
		}
	}
	return row
}

func (b *Binder) rowTargets(into *statement.Relation, row []plan.Expr) (targets []target) {
	for place, c := range into.Table.Columns() {
		declared := into.Declaration(c.Name, c.Type)
		value := operand{expr: b.declaredAs(row[place], declared.SQLType(), declared.Collation), typ: declared.SQLType().Underlying()}
		targets = append(targets, target{name: c.Name, value: value})
	}
	return targets
}

func (b *Binder) finishWrite(command statement.Command, into *statement.Relation, rows result, write plan.Write) *statement.Write {
	b.toStored(rows.targets, write.Values)
	q := b.finish(rows)
	q.Write = &write
	return &statement.Write{Command: command, Target: into, Query: q, Deletes: command == statement.Delete}
}

// copied is a table with only some of its columns.
type copied struct {
	table.Table
	columns []table.Column
}

func (c copied) Columns() []table.Column { return c.columns }

// CopyFrom binds COPY FROM as an INSERT of the rows of a scan, which has the named columns. It returns nil if it has failed.
func (b *Binder) CopyFrom(n *pg.RangeVar, names []*pg.Node, where *pg.Node) (*statement.Write, *plan.Scan) {
	into := b.writeTarget(n, statement.MayInsert)
	if into == nil {
		return nil, nil
	}
	defer b.enter()()
	destinations := b.destinations(into, mapped(syntax.Strings(names), func(name string) *pg.Node { return pg.MakeResTargetNodeWithName(name, nowhere) }))
	if len(names) == 0 {
		destinations = slices.DeleteFunc(destinations, func(d destination) bool { return definitionOf(into, d.place).Generated })
	}
	for _, d := range destinations {
		if c := definitionOf(into, d.place); c.Generated {
			b.Errorf(nowhere, sqlerr.InvalidColumnReference, `column "%s" is a generated column`, c.Name)
		}
	}
	sent := copied{into.Table, mapped(destinations, func(d destination) table.Column {
		c := columnsToWrite(into)[d.place]
		c.Type = c.Type.Underlying()
		return c
	})}
	b.demand(into, statement.MayInsert, placesOf(destinations)...)
	if b.rowSecurity(into) != nil {
		b.Fail(nowhere, sqlerr.New(sqlerr.FeatureNotSupported, "COPY FROM not supported with row-level security").WithHint("Use INSERT statements instead."))
	}
	scan, columns := scanOf(&b.factory, sent, "stdin", nil)
	row := b.completeRow(into, destinations, mapped(columns, func(a attribute) operand { return typed(b.checkDomains(a.column, a.column.Type)) }))
	node, columns := b.derived(result{node: scan, targets: b.rowTargets(into, row)})
	item := b.named(node, source{name: n.Relname, schema: into.Name.Schema, columns: columns}, nil)
	b.level.visible = item.sources
	node = b.generateColumns(into.Columns, plan.NewFilter(item.node, b.conditions(inWhere, where, "WHERE")...), columns, nil)
	rows := result{node: b.checkNewRows(into, node, columns, nil), targets: b.rowTargets(into, plan.ColumnExprs(columnsOf(columns)))}
	return b.finishWrite(statement.Insert, into, rows, plan.Write{Values: len(columns)}), scan
}

func (b *Binder) returning(list []*pg.Node) []target {
	b.level.clause = inReturning
	return mapped(b.selectItems(list), func(item selectItem) target {
		t := b.target(item)
		t.value = b.defaultToText(t.value)
		return t
	})
}

// destinations returns the listed columns, or all if none is. Only parts of one column may be listed together.
func (b *Binder) destinations(r *statement.Relation, list []*pg.Node) (all []destination) {
	columns := mapped(r.Table.Columns(), func(c table.Column) attribute { return attribute{name: c.Name, foldable: c.FromFile} })
	for _, node := range list {
		n := node.GetResTarget()
		found := findAttributes(columns, n.Name, true)
		clashes := func(d destination) bool { return d.place == found[0] && (!d.isPart() || len(n.Indirection) == 0) }
		switch {
		case found == nil:
			b.Errorf(n.Location, sqlerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, n.Name, r.Name.Name)
		case slices.ContainsFunc(all, clashes) && n.Val != nil:
			b.Errorf(n.Location, sqlerr.SyntaxError, `multiple assignments to same column "%s"`, n.Name)
		case slices.ContainsFunc(all, clashes):
			b.Errorf(n.Location, sqlerr.DuplicateColumn, `column "%s" specified more than once`, n.Name)
		default:
			all = append(all, destination{found[0], n.Indirection, n.Location})
		}
	}
	for i := 0; len(list) == 0 && i < len(columns); i++ {
		all = append(all, destination{place: i})
	}
	return all
}

func (b *Binder) checkWidth(row []operand, places []destination, listed []*pg.Node) {
	if len(row) > len(places) {
		b.Errorf(row[len(places)].at(), sqlerr.SyntaxError, "INSERT has more expressions than target columns")
	} else if len(row) < len(listed) {
		b.Errorf(syntax.Start(listed[len(row)]), sqlerr.SyntaxError, "INSERT has more target columns than expressions")
	}
}

// insertedValues binds the VALUES of an INSERT, where each cell is converted to its column by itself.
// It also returns the columns that its outputs are for, which are whole ones.
func (b *Binder) insertedValues(lists []*pg.Node, into *statement.Relation, named []destination, listed []*pg.Node) (result, []destination) {
	if b.level.clause = inValues; len(lists) == 1 {
		b.level.clause = inInsertedRow
	}
	given := b.valueRows(lists, selectItem.valueOrDefault)
	b.checkWidth(given[0], named, listed)
	if b.failed() {
		return placeholderResult(), nil
	}
	var whole []destination
	for _, d := range named[:len(given[0])] {
		if !slices.ContainsFunc(whole, func(other destination) bool { return other.place == d.place }) {
			whole = append(whole, destination{place: d.place})
		}
	}
	columns := columnsToWrite(into)
	n := &plan.Values{Rows: mapped(given, func(values []operand) []plan.Expr {
		b.checkGiven(into, named, values, false)
		row := b.assignAll(into, make([]plan.Expr, len(columns)), named, values)
		return mapped(whole, func(d destination) plan.Expr { return row[d.place] })
	})}
	if len(b.level.generators) > 0 {
		targets := mapped(n.Rows[0], func(e plan.Expr) target { return target{value: typed(e)} })
		return result{node: b.generate(plan.OneRow(), false), targets: targets}, whole
	}
	r := result{node: n}
	for i, d := range whole {
		c := columns[d.place]
		n.Columns = append(n.Columns, b.setTrait(b.factory.New(c.Name, c.Type.Underlying()), trait{domain: b.domainOf(n.Rows[0][i])}))
		r.targets = append(r.targets, target{name: c.Name, value: typed(n.Columns[i])})
	}
	return r, whole
}

func (b *Binder) assignOrDefault(o operand, r *statement.Relation, place int) plan.Expr {
	if o.expr == nil {
		return b.defaultValue(r, place)
	}
	c := r.Table.Columns()[place]
	return b.assign(o, r.Declaration(c.Name, c.Type))
}

func (b *Binder) assign(o operand, c statement.ColumnDefinition) plan.Expr {
	if e := b.convert(o, c.SQLType(), function.Assignment); e != nil {
		return e
	}
	return b.hinted(o.at(), sqlerr.DatatypeMismatch, rewriteHint, `column "%s" is of type %s but expression is of type %s`, c.Name, c.SQLType(), o.typ)
}

func (b *Binder) defaultValue(r *statement.Relation, place int) plan.Expr {
	return b.storedDefault(definitionOf(r, place))
}

func (b *Binder) storedDefault(c statement.ColumnDefinition) plan.Expr {
	var value plan.Expr = plan.NewNull(c.SQLType().Underlying())
	sql := cmp.Or(c.Default, domainDefault(c.Declared))
	switch {
	case c.Generated: // generateColumns replaces it
		return value
	case c.Identity != "":
		return b.nextIdentity(c)
	case sql == "":
		return b.checkDomains(value, c.Declared)
	}
	b.inDefinition(sql, func(node *pg.Node) { value = b.Default(node, c) })
	return value
}

// Default binds a column's DEFAULT expression.
func (b *Binder) Default(node *pg.Node, c statement.ColumnDefinition) plan.Expr {
	defer b.enter()()
	return b.assign(b.exprIn(inDefault, node), c)
}

// Arguments binds those of EXECUTE, as one row of the parameters' types.
func (b *Binder) Arguments(nodes []*pg.Node, parameters []types.Type) *plan.Query {
	return b.argumentRow(inExecute, nodes, parameters)
}

// CallArguments is Arguments for CALL. Unlike in PostgreSQL, they may have subqueries, such as one that finds a snapshot.
func (b *Binder) CallArguments(nodes []*pg.Node, parameters []types.Type) *plan.Query {
	return b.argumentRow("CALL arguments", nodes, parameters)
}

func (b *Binder) argumentRow(in clause, nodes []*pg.Node, parameters []types.Type) *plan.Query {
	defer b.enter()()
	r := placeholderResult()
	for i, t := range parameters {
		arg := b.exprIn(in, nodes[i])
		e := b.convert(arg, t, function.Assignment)
		if e == nil {
			e = b.hinted(arg.at(), sqlerr.DatatypeMismatch, rewriteHint,
				"parameter $%d of type %s cannot be coerced to the expected type %s", i+1, arg.typ, t)
		}
		r.targets = append(r.targets, target{name: syntax.NoHeading, value: typed(e)})
	}
	return b.finish(r)
}
