package bind

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/builtin"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
)

// maxFromItems bounds the joins that commas make, which the depth of the syntax tree does not.
const maxFromItems = 500

// fromItem is a bound FROM item, and the names that it brings. The last source has all its columns.
type fromItem struct {
	node    plan.Node
	sources []source
	isTable bool
}

func (f fromItem) columns() []attribute { return f.sources[len(f.sources)-1].columns }

func placeholderItem() fromItem { return fromItem{node: plan.OneRow(), sources: []source{{}}} }

// from binds a FROM clause, and makes its names visible.
func (b *Binder) from(items []*pg.Node) plan.Node {
	b.level.clause = inFrom
	node := plan.OneRow()
	if len(items) > maxFromItems {
		b.Errorf(nowhere, sqlerr.StatementTooComplex, "FROM lists can have at most %d entries", maxFromItems)
		items = nil
	}
	var sources []source
	for i, written := range items {
		item := b.fromItem(written, sources)
		b.checkAliases(sources, item.sources)
		sources = append(sources, item.sources...)
		if i == 0 {
			node = item.node
		} else {
			node = &plan.Join{Left: node, Right: item.node}
		}
	}
	b.level.visible = sources
	return node
}

func (b *Binder) checkAliases(earlier, later []source) {
	for _, s := range later {
		clashes := func(o source) bool {
			return o.name == s.name && (o.schema == "" || s.schema == "" || o.schema == s.schema)
		}
		if s.name != "" && slices.ContainsFunc(earlier, clashes) {
			b.Errorf(nowhere, sqlerr.DuplicateAlias, `table name "%s" specified more than once`, s.name)
		}
	}
}

// fromItem binds one item. If it is lateral, it sees the sources before it.
func (b *Binder) fromItem(node *pg.Node, before []source) fromItem {
	if b.failed() {
		return placeholderItem()
	}
	b.level.visible = nil
	switch n := node.Node.(type) {
	case *pg.Node_RangeVar:
		return b.rangeVar(n.RangeVar)
	case *pg.Node_JoinExpr:
		return b.join(n.JoinExpr, before)
	case *pg.Node_RangeSubselect:
		if n.RangeSubselect.Lateral {
			b.level.visible = before
		}
		input, columns := b.derived(b.nestedQuery(n.RangeSubselect.Subquery.GetSelectStmt()))
		return b.named(input, source{columns: columns}, n.RangeSubselect.Alias)
	case *pg.Node_RangeFunction:
		b.level.visible = before
		return b.rangeFunction(n.RangeFunction)
	case *pg.Node_RangeTableSample:
		return b.tableSample(n.RangeTableSample, before)
	}
	b.Unsupported(syntax.Start(node), "XMLTABLE")
	return placeholderItem()
}

// derived makes a query's outputs the columns of a FROM item.
func (b *Binder) derived(r result) (plan.Node, []attribute) {
	arm := b.project(r)
	columns := make([]attribute, len(r.targets))
	for i, t := range r.targets {
		columns[i] = attribute{name: t.name, column: arm.Columns[i], foldable: t.foldable}
	}
	return arm.Input, columns
}

// named applies an alias, if there is one, and completes a source.
func (b *Binder) named(node plan.Node, s source, alias *pg.Alias) fromItem {
	if alias != nil {
		s.name, s.schema, s.relation = alias.Aliasname, "", s.name
	}
	if len(alias.GetColnames()) > 0 && s.use != nil {
		b.recording.positional, s.use.fixedRow = true, true
	}
	s.columns = b.renamed(s.columns, syntax.Strings(alias.GetColnames()), `table "`+s.name+`"`, nowhere)
	if s.file != nil {
		s.columns = append(slices.Clip(s.columns), attribute{name: table.FileColumn, column: s.file, hiddenFromStar: true})
	}
	for i := range s.columns {
		if s.columns[i].qualifier = s.name; s.name == "" {
			s.columns[i].qualifier = "unnamed_subquery"
		}
	}
	if b.wholeRows[s.name] {
		s.present = b.factory.New(s.name, types.Bool)
		node = plan.Extend(node, plan.Item{Column: s.present, Expr: plan.NewBool(true)})
	}
	b.level.seen = append(b.level.seen, s)
	return fromItem{node: node, sources: []source{s}}
}

// renamed returns a copy of columns, with new names for the first ones.
func (b *Binder) renamed(columns []attribute, names []string, owner string, at int32) []attribute {
	if len(names) > len(columns) {
		b.Errorf(at, sqlerr.InvalidColumnReference, "%s has %d columns available but %d columns specified", owner, len(columns), len(names))
		return columns
	}
	columns = slices.Clone(columns)
	for i, name := range names {
		columns[i].name, columns[i].foldable = name, false
	}
	return columns
}

// Qualified reads a name of up to three parts, the first of which must be this database.
// Each client names the database as it likes, so stored text may have any name there.
func (b *Binder) Qualified(parts []string, at int32) statement.Name {
	switch n := len(parts); {
	case n == 1:
		return statement.Name{Name: parts[0]}
	case n > 3:
		b.Errorf(at, sqlerr.SyntaxError, "improper qualified name (too many dotted names): %s", strings.Join(parts, "."))
	case n == 3 && parts[0] != b.in.Database && len(b.views) == 0 && b.recording == nil:
		b.Errorf(at, sqlerr.FeatureNotSupported, `cross-database references are not implemented: "%s"`, strings.Join(parts, "."))
	}
	return statement.Name{Schema: parts[len(parts)-2], Name: parts[len(parts)-1]}
}

// Name reads a relation's name.
func (b *Binder) Name(n *pg.RangeVar) statement.Name {
	parts := slices.DeleteFunc([]string{n.Catalogname, n.Schemaname, n.Relname}, func(part string) bool { return part == "" })
	return b.Qualified(parts, n.Location)
}

// finder is Catalog.Relation or Catalog.Target.
type finder func(statement.Name) (*statement.Relation, error)

// relation finds a table or a view, on which the statement will need one of some privileges. It returns nil if it has failed.
func (b *Binder) relation(find finder, name statement.Name, at int32, privileges statement.Privileges) *statement.Relation {
	if b.in.Authority != nil && b.looksNamesUp() {
		if err := b.in.Authority.CheckSchema(name.Schema); err != nil {
			b.Fail(at, err)
			return nil
		}
	}
	r, err := find(name)
	if err != nil {
		b.failToOpen(r, privileges, at, err)
		return nil
	}
	if r == nil {
		b.Fail(at, b.missingRelation(name))
	}
	return r
}

func (b *Binder) missingRelation(name statement.Name) error {
	err, known := sqlerr.New(sqlerr.UndefinedTable, `relation "%s" does not exist`, name), b.in.Catalog.RelationNames(name.Schema)
	if i := sqlerr.Nearest(name.Name, mapped(known, func(n statement.Name) string { return n.Name })); i >= 0 {
		return err.WithHint(`Perhaps you meant "%s", in the schema "%s".`, known[i].Name, known[i].Schema)
	}
	return err
}

func (b *Binder) rangeVar(n *pg.RangeVar) fromItem {
	if c := b.findCTE(n); c != nil {
		node, columns := b.readCTE(c, n.Location)
		return b.named(node, source{name: n.Relname, columns: columns}, n.Alias)
	}
	written := b.Name(n)
	use := b.recordedUse(statement.Use{Written: written})
	name := written
	if use != nil {
		name = use.Name
	}
	r := b.relation(b.in.Catalog.Relation, name, n.Location, statement.MaySelect)
	if r == nil {
		return placeholderItem()
	}
	demand := b.demand(r, statement.MaySelect)
	node, s := b.read(r, source{name: n.Relname, schema: r.Name.Schema, of: r}, n.Alias, n.Location)
	node = b.guarded(r, demand, node, s.columns)
	if s.file != nil { // a path tells the values of the partition's columns, so it needs a privilege on the whole table
		b.watch(demand, []attribute{{name: table.FileColumn, column: s.file}})
	}
	b.noteOrigins(r, s.columns)
	key := b.notePrimaryKey(r, s.columns)
	if b.isRecording() {
		s = b.recording.use(statement.Use{Written: written}, r, s, b.recording.tokens.Relation(n))
		key.use = s.use
	} else if use != nil {
		node, s = b.asRecorded(use, r, node, s, n.Location)
	}
	item := b.named(node, s, n.Alias)
	if item.isTable = r.View == nil; item.isTable {
		return b.withXmin(r, b.withTableOID(r, item))
	}
	return item
}

// read returns all of a relation's rows, and s with its columns.
func (b *Binder) read(r *statement.Relation, s source, alias *pg.Alias, at int32) (node plan.Node, _ source) {
	if r.View != nil {
		node, s.columns = b.view(r, at)
	} else {
		t := r.Table
		if b.filePaths {
			t = table.WithFileColumn(t)
		}
		var scan *plan.Scan
		scan, s.columns = scanOf(&b.factory, t, s.name, alias)
		node, scan.Keys = scan, uniqueKeys(r)
		if own := len(r.Table.Columns()); len(s.columns) > own {
			s.columns, s.file = s.columns[:own], s.columns[own].column
		}
		b.shapes.NoteTable(r.Table, columnsOf(s.columns))
		node = b.asDeclared(r, node, s.columns)
	}
	return node, s
}

// noteOrigins notes that some columns are those of a relation.
func (b *Binder) noteOrigins(r *statement.Relation, columns []attribute) {
	if b.origins == nil {
		b.origins = map[*plan.Column]statement.Origin{}
	}
	for i, a := range columns {
		b.origins[a.column] = statement.Origin{Relation: r.OID, Column: int16(cmp.Or(columnID(r, i), i+1))}
	}
}

// columnID is 0 unless the catalog has numbered the column.
func columnID(r *statement.Relation, place int) int {
	if r.Columns == nil {
		return 0
	}
	return r.Columns[place].ID
}

// scanOf returns a scan of all of a table's columns.
func scanOf(factory *plan.ColumnFactory, t table.Table, name string, alias *pg.Alias) (n *plan.Scan, columns []attribute) {
	if n = (&plan.Scan{Table: t, Alias: name}); alias != nil {
		n.Alias = alias.Aliasname
	}
	for i, c := range t.Columns() {
		column := factory.New(c.Name, c.Type)
		n.Columns, n.Fields = append(n.Columns, column), append(n.Fields, i)
		columns = append(columns, attribute{name: c.Name, column: column, foldable: c.FromFile})
	}
	return n, columns
}

// tableSample keeps each row with a chance. SYSTEM, which may take whole blocks, does the same.
func (b *Binder) tableSample(n *pg.RangeTableSample, before []source) fromItem {
	method := syntax.Builtin(n.Method)
	item := b.fromItem(n.Relation, nil)
	switch {
	case !item.isTable:
		b.Errorf(syntax.Start(n.Relation), sqlerr.FeatureNotSupported, "TABLESAMPLE clause can only be applied to tables and materialized views")
	case method != "system" && method != "bernoulli":
		b.Errorf(n.Location, sqlerr.UndefinedObject, "tablesample method %s does not exist", syntax.Dotted(n.Method))
	case len(n.Args) != 1:
		b.Errorf(n.Location, sqlerr.InvalidTablesampleArgument, "tablesample method %s requires 1 argument, not %d", method, len(n.Args))
	}
	b.level.visible = before
	percent := b.require(b.exprIn(inFunction, n.Args[0]), types.Float4, "TABLESAMPLE")
	var draw plan.Expr
	if n.Repeatable == nil {
		draw = b.call("random", n.Location)
	} else {
		row := b.row(mapped(item.sources[0].row(), func(a attribute) operand {
			b.demandColumn(a.column) // the draw would tell of its value
			return typed(a.column)
		}))
		seed := b.require(b.exprIn(inFunction, n.Repeatable), types.Float8, "REPEATABLE")
		draw = plan.NewCall(builtin.RepeatableDraw(), types.Float8, b.convert(typed(row), types.Text, function.Explicit), seed)
	}
	chance := plan.NewCall(builtin.SampleChance(), types.Float8, percent)
	item.node = plan.NewFilter(item.node, &plan.Compare{Op: types.Less, Left: draw, Right: chance})
	return item
}
