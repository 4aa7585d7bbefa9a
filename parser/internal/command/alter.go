package command

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/parser/internal/syntax"
)

// alteration is an ALTER TABLE while its commands are worked out.
type alteration struct {
	translator
	*statement.AlterTable
	using map[string]*pg.Node
	// materialized is set if the table is a materialized view's.
	materialized bool
	// inferred is set for a foreign table that was declared with no columns, and so takes those of its source.
	inferred bool
	// creates is set for CREATE TABLE, which alters a table that has nothing yet. comments are those that its LIKE copies.
	creates  bool
	comments []statement.Option
	// before are the table's constraints. pending are added to them once the columns are all known.
	before  statement.Constraints
	pending []pendingConstraint
}

// alter makes an ALTER TABLE of what edit does to a table's columns.
func (t translator) alter(name *pg.RangeVar, mayBeMissing bool, edit func(*alteration)) *statement.AlterTable {
	a := &alteration{translator: t, AlterTable: &statement.AlterTable{}, using: map[string]*pg.Node{}}
	t.Permit(&statement.AlterTable{Name: t.Name(name)}) // before anything is said of its columns
	if declared := t.env.Objects.Declaration(t.Name(name)); declared != nil {
		return t.alterForeign(declared, edit)
	}
	r := t.Altered(name, mayBeMissing)
	if r == nil {
		a.Skipped = []string{fmt.Sprintf("relation %q does not exist, skipping", name.Relname)}
		return a.AlterTable
	}
	columns := slices.Concat(r.Columns, r.Alterable)
	if a.AlterTable.Name = r.Name; columns == nil && len(r.Table.Columns()) > 0 {
		t.Unsupported(nowhere, "altering %q, whose columns its server gives,", r.Name.Name)
	}
	for i, c := range columns {
		a.Columns = append(a.Columns, statement.AlteredColumn{ColumnDefinition: c, Was: i})
	}
	a.materialized, a.before, a.Constraints = r.Materialized != nil, r.Constraints, r.Constraints.Clone()
	edit(a)
	a.addPending()
	if r.Columns == nil && a.NeedsOwnTable() {
		t.Unsupported(nowhere, "a constraint, an index, or a serial, identity or generated column, on %q, a table of another catalog,", r.Name.Name)
	}
	if r.Columns == nil || !a.changesOnlyCatalog(columns) {
		a.AlterTable.Query = t.Rewrite(r, a.Columns, a.using)
	}
	return a.AlterTable
}

// changesOnlyCatalog reports whether only pail's catalog changes, and the table's own metadata and rows stay as they are.
func (a *alteration) changesOnlyCatalog(before []statement.ColumnDefinition) bool {
	return len(a.Set) == 0 && a.RefreshEvery == nil && slices.EqualFunc(a.Columns, before, func(c statement.AlteredColumn, was statement.ColumnDefinition) bool {
		return c.ID == was.ID && c.Name == was.Name && c.NotNull == was.NotNull && c.Default == was.Default && !c.Retyped
	})
}

func (t translator) alterTable(n *pg.AlterTableStmt) statement.Statement {
	security, others := t.alterSecurity(n)
	if security != nil && len(others) == 0 {
		return security
	}
	if n.Objtype != pg.ObjectType_OBJECT_TABLE && n.Objtype != pg.ObjectType_OBJECT_MATVIEW && n.Objtype != pg.ObjectType_OBJECT_FOREIGN_TABLE {
		return nil
	}
	return t.alter(n.Relation, n.MissingOk, func(a *alteration) {
		switch a.Security, a.Kind = security, objectKind(n.Objtype); {
		case n.Objtype == pg.ObjectType_OBJECT_FOREIGN_TABLE && !a.IsForeign:
			a.Errorf(nowhere, sqlerr.WrongObjectType, `"%s" is not a foreign table`, n.Relation.Relname)
		case a.materialized:
			a.alterMaterializedView(others)
		case n.Objtype == pg.ObjectType_OBJECT_MATVIEW:
			a.Errorf(nowhere, sqlerr.WrongObjectType, `"%s" is not a materialized view`, n.Relation.Relname)
		default:
			for _, node := range others {
				a.command(node.GetAlterTableCmd())
			}
		}
	})
}

// renameColumn takes ALTER TABLE and ALTER VIEW for either kind of relation, as PostgreSQL does.
func (t translator) renameColumn(n *pg.RenameStmt) statement.Statement {
	name := t.Name(n.Relation)
	if r, _ := t.env.Catalog.Target(name); r != nil && r.View != nil {
		return &statement.Rename{Kind: objectKind(n.RelationType), Name: name, Column: n.Subname, To: n.Newname, IfExists: n.MissingOk}
	}
	return t.alter(n.Relation, n.MissingOk, func(a *alteration) {
		if a.materialized || a.IsForeign {
			a.Kind = objectKind(n.RelationType)
		}
		if c := a.existing(n.Subname); a.isFree(n.Newname, false) {
			c.Name = n.Newname
			a.renameInConstraints(n.Subname, n.Newname)
		}
	})
}

func (a *alteration) place(name string) int {
	if a.inferred {
		a.Unsupported(nowhere, "changing the columns of %q, which its source gives,", a.AlterTable.Name.Name)
	}
	return slices.IndexFunc(a.Columns, func(c statement.AlteredColumn) bool { return c.Name == name })
}

// existing returns a placeholder if there is no such column.
func (a *alteration) existing(name string) *statement.AlteredColumn {
	if i := a.place(name); i >= 0 {
		return &a.Columns[i]
	}
	a.Errorf(nowhere, sqlerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name, a.AlterTable.Name.Name)
	return &statement.AlteredColumn{}
}

func (a *alteration) isFree(name string, mayExist bool) bool {
	switch message := fmt.Sprintf(`column "%s" of relation "%s" already exists`, name, a.AlterTable.Name.Name); {
	case a.place(name) < 0:
		return true
	case mayExist:
		a.Skipped = append(a.Skipped, message+", skipping")
	default:
		a.Errorf(nowhere, sqlerr.DuplicateColumn, "%s", message)
	}
	return false
}

func (a *alteration) command(n *pg.AlterTableCmd) {
	switch n.Subtype {
	case pg.AlterTableType_AT_SetRelOptions:
		a.Set = append(a.Set, a.options(n.Def.GetList().GetItems())...)
	case pg.AlterTableType_AT_ResetRelOptions:
		for _, option := range a.options(n.Def.GetList().GetItems()) {
			a.Set = append(a.Set, statement.Option{Name: option.Name})
		}
	case pg.AlterTableType_AT_AddColumn:
		if d := n.Def.GetColumnDef(); a.isFree(d.Colname, n.MissingOk) {
			a.defineColumn(d)
		}
	case pg.AlterTableType_AT_DropColumn:
		a.dropColumn(n)
	case pg.AlterTableType_AT_AlterColumnType:
		c, d := a.existing(n.Name), n.Def.GetColumnDef()
		before := c.Declared
		c.ColumnDefinition, a.using[n.Name] = c.WithType(a.Type(d.TypeName)), d.RawDefault
		c.Collation = a.Collation(d.CollClause, c.SQLType())
		// What is stored for a catalog's type does not show whether its values must be checked or converted.
		c.Computed = c.Computed || d.RawDefault != nil || c.Declared != before
		c.Retyped = true
		a.addColumn(nil, c.ColumnDefinition)
		a.retypeIdentity(c, d.TypeName)
		a.recheckRetyped(c.Name)
	case pg.AlterTableType_AT_ColumnDefault:
		c := a.existing(n.Name)
		a.requireOrdinary(c, false)
		if c.Default = ""; n.Def != nil {
			a.Default(n.Def, c.ColumnDefinition)
			keyword := a.tree.Before(pg.Token_DEFAULT, int(syntax.Start(n.Def)))
			c.Default = a.StoreDefault(a.tree.TextAfter(pg.Token_DEFAULT, keyword, nowhere, true), c.ColumnDefinition)
		}
	case pg.AlterTableType_AT_SetNotNull:
		a.existing(n.Name).NotNull = true
	case pg.AlterTableType_AT_DropNotNull:
		a.dropNotNull(a.existing(n.Name))
	default:
		if !a.constraintCommand(n) && !a.identityCommand(n) && !a.foreignCommand(n) {
			a.Unsupported(nowhere, "ALTER TABLE ... %s", wordsOf(n.Subtype))
		}
	}
}

func (a *alteration) dropColumn(n *pg.AlterTableCmd) {
	switch i := a.place(n.Name); {
	case i >= 0:
		if n.Behavior == pg.DropBehavior_DROP_CASCADE {
			a.Cascades = append(a.Cascades, a.Columns[i].ID)
		}
		a.Columns = slices.Delete(a.Columns, i, i+1)
		a.dropFromConstraints(n.Name, n.Behavior == pg.DropBehavior_DROP_CASCADE)
	case n.MissingOk:
		a.Skipped = append(a.Skipped, fmt.Sprintf(`column "%s" of relation "%s" does not exist, skipping`, n.Name, a.AlterTable.Name.Name))
	default:
		a.existing(n.Name)
	}
}
