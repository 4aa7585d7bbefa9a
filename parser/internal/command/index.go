package command

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/bind"
	"github.com/pail/pail/parser/internal/syntax"
)

// indexDefinition makes the statements about indexes, and those that name a constraint outside ALTER TABLE's commands.
// Each is an alteration of the table. It returns nil for others.
func (t translator) indexDefinition(node *pg.Node) statement.Statement {
	switch n := node.Node.(type) {
	case *pg.Node_IndexStmt:
		return t.alterDefinition("CREATE INDEX", n.IndexStmt.Relation, false, func(a *alteration) { a.createIndex(n.IndexStmt) })
	case *pg.Node_RenameStmt:
		r := n.RenameStmt
		if r.RenameType == pg.ObjectType_OBJECT_TABCONSTRAINT {
			return t.alterDefinition("ALTER TABLE", r.Relation, r.MissingOk, func(a *alteration) { a.renameConstraint(r.Subname, r.Newname) })
		}
		if r.RenameType != pg.ObjectType_OBJECT_INDEX && r.RenameType != pg.ObjectType_OBJECT_TABLE {
			return nil
		}
		// As in PostgreSQL, ALTER TABLE renames an index too.
		if _, isIndex := t.env.Objects.IndexedTable(t.Name(r.Relation)); isIndex || r.RenameType == pg.ObjectType_OBJECT_INDEX {
			return t.alterIndex("ALTER INDEX", t.Name(r.Relation), r.MissingOk, func(a *alteration, x *statement.Index) {
				a.requireFree(r.Newname)
				x.Name = r.Newname
			})
		}
	case *pg.Node_CommentStmt:
		return t.commentOnConstraint(n.CommentStmt)
	}
	return nil
}

func (t translator) commentOnConstraint(n *pg.CommentStmt) statement.Statement {
	parts := syntax.Strings(n.Object.GetList().GetItems())
	switch n.Objtype {
	case pg.ObjectType_OBJECT_INDEX:
		return t.alterIndex("COMMENT", t.Qualified(parts, nowhere), false, func(_ *alteration, x *statement.Index) { x.Comment = n.Comment })
	case pg.ObjectType_OBJECT_TABCONSTRAINT:
		name := parts[len(parts)-1]
		return t.alterDefinition("COMMENT", rangeVarOf(t.Qualified(parts[:len(parts)-1], nowhere)), false, func(a *alteration) {
			if _, comment := a.constraintNamed(name); comment != nil {
				*comment = n.Comment
			} else {
				a.Fail(nowhere, a.noConstraint(name))
			}
		})
	default:
		return nil
	}
}

func rangeVarOf(name statement.Name) *pg.RangeVar {
	return &pg.RangeVar{Schemaname: name.Schema, Relname: name.Name, Location: nowhere}
}

// alterDefinition is alter for a statement with another command tag, such as CREATE INDEX, that leaves the columns as they are.
func (t translator) alterDefinition(tag string, table *pg.RangeVar, mayBeMissing bool, edit func(*alteration)) statement.Statement {
	a := t.alter(table, mayBeMissing, edit)
	a.Tag = tag
	return a
}

func (t translator) alterIndex(tag string, name statement.Name, mayBeMissing bool, edit func(*alteration, *statement.Index)) statement.Statement {
	table, found := t.env.Objects.IndexedTable(name)
	if !found {
		return t.missing(tag, name, mayBeMissing)
	}
	return t.alterDefinition(tag, rangeVarOf(table), false, func(a *alteration) { edit(a, &a.Constraints.Indexes[a.Constraints.Index(name.Name)]) })
}

// missing fails for a relation that does not exist, or else returns a statement that only says so.
func (t translator) missing(tag string, name statement.Name, mayBeMissing bool) statement.Statement {
	if !mayBeMissing {
		t.Errorf(nowhere, sqlerr.UndefinedTable, `relation "%s" does not exist`, name)
	}
	return &statement.AlterTable{Tag: tag, Skipped: []string{fmt.Sprintf("relation %q does not exist, skipping", name.Name)}}
}

func (a *alteration) requireFree(name string) {
	if a.isTaken(name) {
		a.Errorf(nowhere, sqlerr.DuplicateTable, `relation "%s" already exists`, name)
	}
}

// refuseIndexOptions lets only fillfactor pass, as CREATE TABLE does.
func (a *alteration) refuseIndexOptions(options []*pg.Node, tablespace string) {
	if others := slices.DeleteFunc(a.options(options), a.isFillFactor); len(others) > 0 {
		a.Unsupported(nowhere, "the option %q of an index", others[0].Name)
	}
	if tablespace != "" && tablespace != "pg_default" {
		a.Errorf(nowhere, sqlerr.UndefinedObject, `tablespace "%s" does not exist`, tablespace)
	}
}

// indexMethods are PostgreSQL's own. Whichever is named, an index is Bloom filters in the table's files.
var indexMethods = []string{"btree", "hash", "gist", "gin", "spgist", "brin"}

func (a *alteration) createIndex(n *pg.IndexStmt) {
	if n.IfNotExists && a.isTaken(n.Idxname) {
		a.Skipped = append(a.Skipped, fmt.Sprintf("relation %q already exists, skipping", n.Idxname))
		return
	}
	x := statement.Index{Name: n.Idxname, Unique: n.Unique, NullsEqual: n.NullsNotDistinct, Method: n.AccessMethod}
	if !slices.Contains(indexMethods, x.Method) {
		a.Errorf(nowhere, sqlerr.UndefinedObject, `access method "%s" does not exist`, x.Method)
	} else if x.Unique && x.Method != "btree" {
		a.Errorf(nowhere, sqlerr.FeatureNotSupported, `access method "%s" does not support unique indexes`, x.Method)
	}
	a.refuseIndexOptions(n.Options, n.TableSpace)
	for _, node := range n.IndexParams {
		part, reads := a.indexPart(node.GetIndexElem())
		x.Parts, x.Reads = append(x.Parts, part), append(x.Reads, reads...)
	}
	for _, node := range n.IndexIncludingParams {
		x.Include = append(x.Include, node.GetIndexElem().Name)
	}
	if n.WhereClause != nil {
		where, reads := a.rowExpression(bind.PredicateUse, n.WhereClause, statement.ColumnDefinition{})
		x.Where, x.Reads = where, append(x.Reads, reads...)
	}
	a.addIndex(x)
}

func (a *alteration) indexPart(n *pg.IndexElem) (part statement.IndexPart, reads []string) {
	part = statement.IndexPart{Column: n.Name, Collation: syntax.Last(n.Collation).GetString_().GetSval(), Class: syntax.Last(n.Opclass).GetString_().GetSval()}
	part.Descending = n.Ordering == pg.SortByDir_SORTBY_DESC
	part.NullsFirst = n.NullsOrdering == pg.SortByNulls_SORTBY_NULLS_FIRST || part.Descending && n.NullsOrdering != pg.SortByNulls_SORTBY_NULLS_LAST
	if ref := n.Expr.GetColumnRef(); len(ref.GetFields()) == 1 {
		part.Column = syntax.Strings(ref.Fields)[0]
	}
	if len(n.Collation) > 0 {
		collated := types.Text
		if a.place(part.Column) >= 0 {
			collated = a.existing(part.Column).SQLType()
		}
		a.Collation(&pg.CollateClause{Collname: n.Collation, Location: nowhere}, collated) // for its checks
	}
	if part.Column != "" {
		return part, []string{part.Column}
	}
	part.SQL, reads = a.rowExpression(bind.IndexUse, n.Expr, statement.ColumnDefinition{})
	return part, reads
}

// addIndex checks an index and adds it to the table. It chooses a name for one that has none.
func (a *alteration) addIndex(x statement.Index) {
	const maxColumns = 32
	if len(x.Parts)+len(x.Include) > maxColumns {
		a.Errorf(nowhere, sqlerr.TooManyColumns, "cannot use more than %d columns in an index", maxColumns)
	}
	var words []string
	for _, part := range x.Parts {
		if part.Column == "" {
			words = append(words, headingOf(part.SQL))
			continue
		}
		if words = append(words, part.Column); x.Unique && a.place(part.Column) >= 0 {
			a.RequireEquality(a.existing(part.Column).ColumnDefinition)
		}
	}
	for _, name := range slices.Concat(x.Reads, x.Include) {
		a.existing(name)
	}
	words, label := append(words, x.Include...), "idx"
	switch x.Kind {
	case statement.PrimaryKey:
		if words, label = nil, "pkey"; slices.ContainsFunc(a.Constraints.Indexes, func(other statement.Index) bool { return other.Kind == x.Kind }) {
			a.Errorf(nowhere, sqlerr.InvalidTableDefinition, `multiple primary keys for table "%s" are not allowed`, a.AlterTable.Name.Name)
		}
	case statement.UniqueKey:
		label = "key"
	}
	if x.Name == "" {
		x.Name = a.chooseName(words, label, func(name string) bool { return a.isTaken(name) || a.hasConstraint(name) })
	} else if a.requireFree(x.Name); x.Kind != "" {
		a.constraintName(x.Name, nil, "")
	}
	if a.Constraints.Indexes = append(a.Constraints.Indexes, x); x.Unique {
		a.Added = append(a.Added, x.Name)
	}
}

// headingOf is the word for an expression in the name of its index.
func headingOf(sql string) string {
	if tree, err := syntax.Expression(sql); err == nil {
		if name := syntax.Heading(tree, func(*pg.SubLink) string { return "" }); name != syntax.NoHeading {
			return name
		}
	}
	return "expr"
}
