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
func (b *Binder) writeTarget(n *pg.RangeVar, privileges statement.Privileges) *statement.Relation {
	r := b.relation(b.in.Catalog.Target, b.Name(n), n.Location, privileges)
	if r != nil && r.View != nil {
		b.failToOpen(r, privileges, n.Location, sqlerr.Unsupported("writing to a view"))
	}
	if b.failed() {
		return nil
	}
	return r
}

// Insert binds INSERT.
func (b *Binder) Insert(n *pg.InsertStmt) *statement.Write {
	if n.OnConflictClause != nil {
		b.Unsupported(n.OnConflictClause.Location, "ON CONFLICT")
	}
	into := b.writeTarget(n.Relation, statement.MayInsert)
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
	b.demand(into, statement.MayInsert, places[:min(len(places), len(rows.targets))]...)
	if b.in.Overwrites {
		b.demand(into, statement.MayTruncate)
	}
	rows.targets = rowTargets(into, b.completeRow(into, places, valuesOf(rows.targets)))
	var returned []target
	if security := b.rowSecurity(into); len(n.ReturningList) > 0 || security != nil {
		node, columns := b.derived(rows)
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
	}
	write := plan.Write{Values: len(rows.targets)}
	rows.targets = append(rows.targets, returned...)
	return b.finishWrite(statement.Insert, into, rows, write)
}

// completeRow returns a value for each of a table's columns: those given for some places, and defaults for the rest.
func (b *Binder) completeRow(into *statement.Relation, places []int, given []operand) []plan.Expr {
	row := make([]plan.Expr, len(into.Table.Columns()))
	for place := range row {
		var value operand
		if i := slices.Index(places, place); i >= 0 && i < len(given) {
			value = given[i]
		}
		row[place] = b.assignOrDefault(value, into, place)
	}
	return row
}

func rowTargets(into *statement.Relation, row []plan.Expr) (targets []target) {
	for place, c := range into.Table.Columns() {
		targets = append(targets, target{name: c.Name, value: operand{expr: row[place], typ: c.Type}})
	}
	return targets
}

func (b *Binder) finishWrite(command statement.Command, into *statement.Relation, rows result, write plan.Write) *statement.Write {
	q := b.finish(rows)
	q.Write = &write
	return &statement.Write{Command: command, Target: into, Query: q}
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
	places := b.targetColumns(into, mapped(syntax.Strings(names), func(name string) *pg.Node { return pg.MakeResTargetNodeWithName(name, nowhere) }))
	if b.demand(into, statement.MayInsert, places...); b.rowSecurity(into) != nil {
		b.Fail(nowhere, sqlerr.New(sqlerr.FeatureNotSupported, "COPY FROM not supported with row-level security").WithHint("Use INSERT statements instead."))
	}
	sent := copied{into.Table, mapped(places, func(place int) table.Column { return into.Table.Columns()[place] })}
	scan, columns := scanOf(&b.factory, sent, "stdin", nil)
	row := b.completeRow(into, places, mapped(columns, func(a attribute) operand { return typed(a.column) }))
	node, columns := b.derived(result{node: scan, targets: rowTargets(into, row)})
	item := b.named(node, source{name: n.Relname, schema: into.Name.Schema, columns: columns}, nil)
	b.level.visible = item.sources
	rows := result{node: plan.NewFilter(item.node, b.conditions(inWhere, where, "WHERE")...), targets: rowTargets(into, plan.ColumnExprs(columnsOf(columns)))}
	return b.finishWrite(statement.Insert, into, rows, plan.Write{Values: len(columns)}), scan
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
	if r.Columns == nil {
		return plan.NewNull(r.Table.Columns()[place].Type)
	}
	return b.storedDefault(r.Columns[place])
}

func (b *Binder) storedDefault(c statement.ColumnDefinition) plan.Expr {
	var value plan.Expr = plan.NewNull(c.Type)
	if c.Default != "" {
		b.inStoredText(defaultPrefix+c.Default, nowhere, func(s *pg.SelectStmt) {
			value = b.Default(s.TargetList[0].GetResTarget().Val, table.Column{Name: c.Name, Type: c.Type})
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
