package command

import (
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
)

// alteration is an ALTER TABLE while its commands are worked out.
type alteration struct {
	translator
	*statement.AlterTable
	using map[string]*pg.Node
	// materialized is set if the table is a materialized view's.
	materialized bool
}

// alter makes an ALTER TABLE of what edit does to a table's columns.
func (t translator) alter(name *pg.RangeVar, mayBeMissing bool, edit func(*alteration)) statement.Statement {
	a := &alteration{translator: t, AlterTable: &statement.AlterTable{}, using: map[string]*pg.Node{}}
	t.Permit(&statement.AlterTable{Name: t.Name(name)}) // before anything is said of its columns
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
	a.materialized = r.Materialized != nil
	edit(a)
	a.AlterTable.Query = t.Rewrite(r, a.Columns, a.using)
	return a.AlterTable
}

func (t translator) alterTable(n *pg.AlterTableStmt) statement.Statement {
	security, others := t.alterSecurity(n)
	if security != nil && len(others) == 0 {
		return security
	}
	if n.Objtype != pg.ObjectType_OBJECT_TABLE && n.Objtype != pg.ObjectType_OBJECT_MATVIEW {
		return nil
	}
	return t.alter(n.Relation, n.MissingOk, func(a *alteration) {
		switch a.Security, a.Kind = security, objectKind(n.Objtype); {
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
		if a.materialized {
			a.Kind = objectKind(n.RelationType)
		}
		if c := a.existing(n.Subname); a.isFree(n.Newname, false) {
			c.Name = n.Newname
		}
	})
}

func (a *alteration) place(name string) int {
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
		if c := a.column(n.Def.GetColumnDef()); a.isFree(c.Name, n.MissingOk) {
			a.addColumn(nil, c) // for its checks
			a.Columns = append(a.Columns, statement.AlteredColumn{ColumnDefinition: c, Was: -1, Computed: c.Default != "" || c.Declared.ID == types.DomainID})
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
	case pg.AlterTableType_AT_ColumnDefault:
		c := a.existing(n.Name)
		if c.Default = ""; n.Def != nil {
			a.Default(n.Def, c.ColumnDefinition)
			keyword := a.tree.Before(pg.Token_DEFAULT, int(syntax.Start(n.Def)))
			c.Default = a.StoreDefault(a.tree.TextAfter(pg.Token_DEFAULT, keyword, nowhere, true), c.ColumnDefinition)
		}
	case pg.AlterTableType_AT_SetNotNull, pg.AlterTableType_AT_DropNotNull:
		a.existing(n.Name).NotNull = n.Subtype == pg.AlterTableType_AT_SetNotNull
	default:
		a.Unsupported(nowhere, "ALTER TABLE with %s", strings.TrimPrefix(n.Subtype.String(), "AT_"))
	}
}

func (a *alteration) dropColumn(n *pg.AlterTableCmd) {
	switch i := a.place(n.Name); {
	case i >= 0:
		if n.Behavior == pg.DropBehavior_DROP_CASCADE {
			a.Cascades = append(a.Cascades, a.Columns[i].ID)
		}
		a.Columns = slices.Delete(a.Columns, i, i+1)
	case n.MissingOk:
		a.Skipped = append(a.Skipped, fmt.Sprintf(`column "%s" of relation "%s" does not exist, skipping`, n.Name, a.AlterTable.Name.Name))
	default:
		a.existing(n.Name)
	}
}
