package command

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
)

// definition makes the statements that change the catalog. It returns nil for others, and for those not built.
func (t translator) definition(node *pg.Node) statement.Statement {
	switch n := node.Node.(type) {
	case *pg.Node_CreateForeignTableStmt:
		f := n.CreateForeignTableStmt
		return &statement.CreateForeignTable{
			Name: t.Name(f.BaseStmt.Relation), Columns: t.foreignColumns(f.BaseStmt), Server: f.Servername,
			Options: t.options(f.Options), IfNotExists: f.BaseStmt.IfNotExists,
		}
	case *pg.Node_CreateStmt:
		return t.defineTable(n.CreateStmt)
	case *pg.Node_CreateTableAsStmt:
		if as := n.CreateTableAsStmt; as.Objtype == pg.ObjectType_OBJECT_TABLE && as.Query.GetSelectStmt() != nil {
			c := t.createTableAs(as.Into, as.Query.GetSelectStmt())
			c.IfNotExists = as.IfNotExists
			return c
		} else if as.Query.GetExecuteStmt() != nil {
			e := t.execute(as.Query.GetExecuteStmt())
			e.CreatesTable = true
			return e
		}
	case *pg.Node_ViewStmt:
		return t.createView(n.ViewStmt)
	case *pg.Node_CreateSchemaStmt:
		s := n.CreateSchemaStmt
		if len(s.SchemaElts) > 0 {
			t.Unsupported(nowhere, "CREATE SCHEMA with contents")
		}
		owner := t.optionalRole(s.Authrole)
		return &statement.CreateSchema{Name: cmp.Or(s.Schemaname, owner), Owner: owner, IfNotExists: s.IfNotExists}
	case *pg.Node_TruncateStmt:
		return t.truncate(n.TruncateStmt)
	case *pg.Node_AlterObjectSchemaStmt:
		return t.setSchema(n.AlterObjectSchemaStmt)
	case *pg.Node_CommentStmt:
		return t.comment(n.CommentStmt)
	case *pg.Node_DropStmt:
		return t.drop(n.DropStmt)
	case *pg.Node_AlterTableStmt:
		return t.alterTable(n.AlterTableStmt)
	case *pg.Node_RenameStmt:
		if r := n.RenameStmt; r.RenameType == pg.ObjectType_OBJECT_COLUMN && objectKind(r.RelationType) != "" {
			return t.renameColumn(r)
		}
		if r, kind := n.RenameStmt, objectKind(n.RenameStmt.RenameType); kind != "" && r.Relation != nil {
			return &statement.Rename{Kind: kind, Name: t.Name(r.Relation), To: r.Newname, IfExists: r.MissingOk}
		}
	}
	return nil
}

func (t translator) options(list []*pg.Node) []statement.Option {
	var options []statement.Option
	for _, node := range list {
		n := node.GetDefElem()
		if slices.ContainsFunc(options, func(o statement.Option) bool { return o.Name == n.Defname }) {
			t.Errorf(n.Location, sqlerr.DuplicateObject, `option "%s" provided more than once`, n.Defname)
		}
		value, ok := syntax.Literal(n.Arg)
		if !ok {
			value = "true"
		}
		options = append(options, statement.Option{Name: n.Defname, Value: value})
	}
	return options
}

func isTemporary(name *pg.RangeVar) bool {
	return name.Relpersistence == "t" || name.Schemaname == "pg_temp"
}

// newName reads the name of a relation that is to be made.
func (t translator) newName(n *pg.RangeVar) statement.Name {
	if isTemporary(n) && n.Schemaname != "" && n.Schemaname != "pg_temp" {
		t.Errorf(n.Location, sqlerr.InvalidTableDefinition, "cannot create temporary relation in non-temporary schema")
	}
	return t.Name(n)
}

func (t translator) createTable(name *pg.RangeVar, options []*pg.Node, onCommit pg.OnCommitAction) *statement.CreateTable {
	c := &statement.CreateTable{Name: t.newName(name), Options: t.options(options), Temporary: isTemporary(name)}
	c.Options = slices.DeleteFunc(c.Options, t.isFillFactor)
	switch onCommit {
	case pg.OnCommitAction_ONCOMMIT_DELETE_ROWS:
		c.OnCommit = statement.DeleteRows
	case pg.OnCommitAction_ONCOMMIT_DROP:
		c.OnCommit = statement.DropTable
	default:
	}
	if onCommit > pg.OnCommitAction_ONCOMMIT_NOOP && !c.Temporary {
		t.Errorf(nowhere, sqlerr.InvalidTableDefinition, "ON COMMIT can only be used on temporary tables")
	}
	return c
}

// isFillFactor checks the option that reserves room in PostgreSQL's pages. No table here has pages to reserve it in.
func (t translator) isFillFactor(o statement.Option) bool {
	if o.Name != "fillfactor" {
		return false
	}
	if percent, err := strconv.Atoi(o.Value); err != nil || percent < 10 || percent > 100 {
		t.Errorf(nowhere, sqlerr.InvalidParameterValue, `value %s out of bounds for option "fillfactor"`, o.Value)
	}
	return true
}

func (t translator) createTableAs(into *pg.IntoClause, s *pg.SelectStmt) *statement.CreateTable {
	c := t.createTable(into.Rel, into.Options, into.OnCommit)
	query, outputs := t.StoredQuery(s)
	c.Query, c.NoData = query, into.SkipData
	c.Columns = t.queryColumns(&plan.Query{Names: query.Names, Output: outputs}, into.ColNames, "too many column names were specified")
	return c
}

// queryColumns defines a column for each output of a query, the first ones under new names.
func (t translator) queryColumns(q *plan.Query, aliases []*pg.Node, tooMany string) []statement.ColumnDefinition {
	if len(aliases) > len(q.Names) {
		t.Errorf(nowhere, sqlerr.SyntaxError, "%s", tooMany)
	}
	names := slices.Clone(q.Names)
	copy(names, syntax.Strings(aliases))
	var columns []statement.ColumnDefinition
	for i, name := range names {
		columns = t.addColumn(columns, t.Describe(name, q.Output[i]))
	}
	return columns
}

func (t translator) addColumn(columns []statement.ColumnDefinition, c statement.ColumnDefinition) []statement.ColumnDefinition {
	if slices.ContainsFunc(columns, func(other statement.ColumnDefinition) bool { return other.Name == c.Name }) {
		t.Errorf(nowhere, sqlerr.DuplicateColumn, `column "%s" specified more than once`, c.Name)
	}
	if c.Type == types.Record || c.Type == types.Void || c.Type == types.Unknown {
		t.Errorf(nowhere, sqlerr.InvalidTableDefinition, `column "%s" has pseudo-type %s`, c.Name, c.Type)
	}
	return append(columns, c)
}

// column reads the type, NOT NULL and DEFAULT of a column.
func (t translator) column(d *pg.ColumnDef) statement.ColumnDefinition {
	c := statement.ColumnDefinition{Name: d.Colname}.WithType(t.Type(d.TypeName))
	c.Collation = t.Collation(d.CollClause, c.SQLType())
	isForeign := t.tree.Node.GetCreateForeignTableStmt() != nil || t.tree.Node.GetAlterTableStmt().GetObjtype() == pg.ObjectType_OBJECT_FOREIGN_TABLE
	if c.RemoteName = t.remoteName(d.Fdwoptions); len(d.Fdwoptions) > 0 && !isForeign {
		t.Unsupported(d.Location, "an option on a column")
	}
	for i, node := range d.Constraints {
		switch constraint := node.GetConstraint(); constraint.Contype {
		case pg.ConstrType_CONSTR_NOTNULL:
			c.NotNull = true
		case pg.ConstrType_CONSTR_DEFAULT:
			t.Default(constraint.RawExpr, c)
			limit := nowhere
			if i+1 < len(d.Constraints) {
				limit = int(syntax.Start(d.Constraints[i+1]))
			}
			c.Default = t.StoreDefault(t.tree.TextAfter(pg.Token_DEFAULT, int(constraint.Location), limit, true), c)
		default:
		}
	}
	return c
}

func (t translator) createView(n *pg.ViewStmt) statement.Statement {
	if n.WithCheckOption > pg.ViewCheckOption_NO_CHECK_OPTION {
		t.Unsupported(nowhere, "a view with CHECK OPTION")
	}
	v := &statement.CreateView{Name: t.newName(n.View), Replace: n.Replace, Temporary: isTemporary(n.View)}
	s := n.Query.GetSelectStmt()
	v.Options = t.viewOptions(n.Options, false)
	t.Unchecked(func() {
		v.Columns = t.queryColumns(t.query(s), n.Aliases, "CREATE VIEW specifies more column names than columns")
	})
	sql := t.tree.TextAfter(pg.Token_AS, int(n.View.Location), nowhere, false)
	// For CREATE RECURSIVE VIEW, the grammar makes up a WITH clause that the text lacks.
	if with := s.WithClause; with != nil && with.Location < 0 {
		name, columns := quoted(n.View.Relname), quoted(syntax.Strings(n.Aliases)...)
		sql = "WITH RECURSIVE " + name + " (" + columns + ") AS (" + sql + "\n) SELECT " + columns + " FROM " + name
	}
	v.View = t.StoreView(sql)
	return v
}

// quoted writes a list of identifiers.
func quoted(names ...string) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	return strings.Join(list, ", ")
}

// objectKind is empty for the kinds that pail lacks.
func objectKind(t pg.ObjectType) statement.ObjectKind {
	return map[pg.ObjectType]statement.ObjectKind{
		pg.ObjectType_OBJECT_TABLE:          statement.TableObject,
		pg.ObjectType_OBJECT_FOREIGN_TABLE:  statement.ForeignTableObject,
		pg.ObjectType_OBJECT_VIEW:           statement.ViewObject,
		pg.ObjectType_OBJECT_MATVIEW:        statement.MaterializedViewObject,
		pg.ObjectType_OBJECT_INDEX:          statement.IndexObject,
		pg.ObjectType_OBJECT_SEQUENCE:       statement.SequenceObject,
		pg.ObjectType_OBJECT_FUNCTION:       statement.FunctionObject,
		pg.ObjectType_OBJECT_SCHEMA:         statement.SchemaObject,
		pg.ObjectType_OBJECT_FOREIGN_SERVER: statement.ServerObject,
	}[t]
}

func (t translator) drop(n *pg.DropStmt) statement.Statement {
	d := &statement.Drop{Kind: objectKind(n.RemoveType), IfExists: n.MissingOk, Cascade: n.Behavior == pg.DropBehavior_DROP_CASCADE}
	if d.Kind == "" {
		return nil
	}
	for _, object := range n.Objects {
		parts := object.GetList().GetItems()
		if parts == nil {
			parts = []*pg.Node{object}
		}
		d.Names = append(d.Names, t.Qualified(syntax.Strings(parts), nowhere))
	}
	return d
}

func (t translator) comment(n *pg.CommentStmt) statement.Statement {
	c := &statement.Comment{Kind: objectKind(n.Objtype), Text: n.Comment}
	parts := syntax.Strings(n.Object.GetList().GetItems())
	switch {
	case n.Objtype == pg.ObjectType_OBJECT_COLUMN && len(parts) == 1:
		t.Errorf(nowhere, sqlerr.SyntaxError, "column name must be qualified")
	case n.Objtype == pg.ObjectType_OBJECT_COLUMN:
		c.Kind, c.Column, parts = statement.TableObject, parts[len(parts)-1], parts[:len(parts)-1]
	case c.Kind == statement.SchemaObject:
		parts = []string{n.Object.GetString_().GetSval()}
	case c.Kind == "" || c.Kind == statement.ServerObject:
		return nil
	}
	c.Name = t.Qualified(parts, nowhere)
	return c
}
