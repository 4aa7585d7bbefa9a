package command

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/parser/internal/bind"
	"github.com/pail/pail/parser/internal/syntax"
)

// pendingConstraint is a constraint that is added once all of the statement's columns are known.
// column is set if it was written as part of a column's definition.
type pendingConstraint struct {
	*pg.Constraint
	column string
}

// defineColumn reads a column of a CREATE TABLE or of an ADD COLUMN.
func (a *alteration) defineColumn(d *pg.ColumnDef) {
	written := &pg.ColumnDef{
		Colname: d.Colname, TypeName: d.TypeName, CollClause: d.CollClause, Constraints: d.Constraints, Fdwoptions: d.Fdwoptions, Location: d.Location,
	}
	integer, isSerial := serialTypes[syntax.Builtin(d.TypeName.Names)]
	if isSerial {
		written.TypeName = &pg.TypeName{Names: []*pg.Node{pg.MakeStrNode("pg_catalog"), pg.MakeStrNode(integer)}, Location: nowhere}
		if len(d.TypeName.ArrayBounds) > 0 {
			a.Errorf(d.TypeName.Location, sqlerr.FeatureNotSupported, "array of serial is not implemented")
		}
	}
	c, sources := a.column(written), 0
	if isSerial {
		c.NotNull, c.Sequence, sources = true, a.impliedSequence(c, nil), 1
		c.Default = statement.NextValue(c.Sequence)
	}
	first := len(a.pending)
	for _, node := range d.Constraints {
		switch n := node.GetConstraint(); n.Contype {
		case pg.ConstrType_CONSTR_NULL, pg.ConstrType_CONSTR_NOTNULL:
		case pg.ConstrType_CONSTR_DEFAULT:
			sources++
		case pg.ConstrType_CONSTR_IDENTITY:
			sources, c.NotNull = sources+1, true
			a.addIdentity(&c, n)
		case pg.ConstrType_CONSTR_GENERATED:
			sources, c.Generated = sources+1, true
			a.pending = append(a.pending, pendingConstraint{n, c.Name})
		case pg.ConstrType_CONSTR_ATTR_DEFERRABLE, pg.ConstrType_CONSTR_ATTR_DEFERRED:
			if len(a.pending) == first {
				a.Errorf(n.Location, sqlerr.SyntaxError, "misplaced DEFERRABLE clause")
				continue
			}
			last := &a.pending[len(a.pending)-1]
			last.Constraint = proto.CloneOf(last.Constraint)
			last.Deferrable, last.Initdeferred = true, last.Initdeferred || n.Contype == pg.ConstrType_CONSTR_ATTR_DEFERRED
		case pg.ConstrType_CONSTR_ATTR_NOT_DEFERRABLE, pg.ConstrType_CONSTR_ATTR_IMMEDIATE:
		default:
			a.pending = append(a.pending, pendingConstraint{n, c.Name})
		}
	}
	if sources > 1 {
		a.Errorf(d.Location, sqlerr.SyntaxError, `multiple default values specified for column "%s" of table "%s"`, c.Name, a.AlterTable.Name.Name)
	}
	a.addColumn(a.Definitions(), c) // for its checks
	a.Columns = append(a.Columns, statement.AlteredColumn{ColumnDefinition: c, Was: -1, Computed: sources > 0 || c.Declared.ID == types.DomainID})
}

// addPending adds the constraints that have waited. Foreign keys come last, as they may refer to the others.
func (a *alteration) addPending() {
	isForeign := func(p pendingConstraint) int { return vector.Bit(p.Contype == pg.ConstrType_CONSTR_FOREIGN) }
	slices.SortStableFunc(a.pending, func(x, y pendingConstraint) int { return isForeign(x) - isForeign(y) })
	for _, p := range a.pending {
		columns := syntax.Strings(slices.Concat(p.Keys, p.FkAttrs))
		if p.column != "" {
			columns = []string{p.column}
		}
		switch p.Contype {
		case pg.ConstrType_CONSTR_GENERATED:
			a.generate(a.existing(p.column), p.RawExpr)
		case pg.ConstrType_CONSTR_CHECK:
			a.addCheck(p.Constraint)
		case pg.ConstrType_CONSTR_PRIMARY, pg.ConstrType_CONSTR_UNIQUE:
			a.addKey(p.Constraint, columns)
		case pg.ConstrType_CONSTR_FOREIGN:
			a.addForeignKey(p.Constraint, columns)
		default:
			a.Unsupported(p.Location, "an exclusion constraint")
		}
	}
	a.pending = nil
}

// rowExpression returns the stored SQL of an expression over the table's row, and the columns that it reads.
func (a *alteration) rowExpression(use bind.RowUse, written *pg.Node, into statement.ColumnDefinition) (sql string, reads []string) {
	tree := proto.CloneOf(written)
	for _, ref := range syntax.ColumnRefs(tree) {
		parts := syntax.Strings(ref.Fields)
		if last := len(parts) - 1; last > 0 && parts[last-1] == a.AlterTable.Name.Name { // so that the table can be renamed
			ref.Fields, parts = ref.Fields[last:], parts[last:]
		}
		if !slices.Contains(reads, parts[0]) {
			reads = append(reads, parts[0])
		}
	}
	return a.StoreRowExpression(use, a.deparse(syntax.Deparse, tree), a.Definitions(), into), reads
}

// deparse returns the SQL of a part of the statement's tree.
func (t translator) deparse(toSQL func(*pg.Node) (string, error), tree *pg.Node) string {
	sql, err := toSQL(tree)
	if err != nil {
		t.Fail(nowhere, err)
	} else if t.tree.HasTryCast() { // which the tree does not tell from CAST
		t.Unsupported(nowhere, "TRY_CAST in a statement that stores a constraint, an index or a RETURN")
	}
	return sql
}

func (a *alteration) generate(c *statement.AlteredColumn, expression *pg.Node) {
	var reads []string
	c.Default, reads = a.rowExpression(bind.GeneratedUse, expression, c.ColumnDefinition)
	for _, name := range reads {
		if a.existing(name).Generated {
			a.Fail(nowhere, sqlerr.New(sqlerr.InvalidObjectDefinition, `cannot use generated column "%s" in column generation expression`, name).
				WithDetail("A generated column cannot reference another generated column."))
		}
	}
}

func (a *alteration) addCheck(n *pg.Constraint) {
	check := statement.Check{NotValid: n.SkipValidation && !a.creates}
	check.SQL, check.Reads = a.rowExpression(bind.CheckUse, n.RawExpr, statement.ColumnDefinition{})
	var only []string
	if len(check.Reads) == 1 {
		only = check.Reads
	}
	check.Name = a.constraintName(n.Conname, only, "check")
	if a.Constraints.Checks = append(a.Constraints.Checks, check); !check.NotValid {
		a.Added = append(a.Added, check.Name)
	}
}

func timingOf(n *pg.Constraint) statement.Timing {
	switch {
	case n.Initdeferred:
		return statement.Deferred
	case n.Deferrable:
		return statement.Deferrable
	}
	return ""
}

func (a *alteration) addKey(n *pg.Constraint, columns []string) {
	x := statement.Index{
		Name: n.Conname, Kind: statement.UniqueKey, Unique: true, NullsEqual: n.NullsNotDistinct, Timing: timingOf(n), Method: "btree",
		Include: syntax.Strings(n.Including), Reads: columns,
	}
	a.refuseIndexOptions(n.Options, n.Indexspace)
	if n.Indexname != "" {
		x = a.takeOverIndex(n, x)
		columns = x.Reads
	}
	if n.Contype == pg.ConstrType_CONSTR_PRIMARY {
		x.Kind = statement.PrimaryKey
	}
	for i, name := range columns {
		switch place := a.place(name); {
		case place < 0:
			a.Errorf(n.Location, sqlerr.UndefinedColumn, `column "%s" named in key does not exist`, name)
		case slices.Contains(columns[:i], name):
			a.Errorf(n.Location, sqlerr.DuplicateColumn, `column "%s" appears twice in %s constraint`, name, strings.ToLower(string(x.Kind)))
		case x.Kind == statement.PrimaryKey:
			a.Columns[place].NotNull = true
		}
		x.Parts = append(x.Parts, statement.IndexPart{Column: name})
	}
	a.addIndex(x)
}

// takeOverIndex is USING INDEX: it removes a unique index, and returns a key with its columns and, unless one is given, its name.
func (a *alteration) takeOverIndex(n *pg.Constraint, key statement.Index) statement.Index {
	i := a.Constraints.Index(n.Indexname)
	if i < 0 {
		a.Errorf(n.Location, sqlerr.UndefinedObject, `index "%s" does not exist`, n.Indexname)
		return key
	}
	x := a.Constraints.Indexes[i]
	if !x.Unique || x.Kind != "" || x.Columns() == nil {
		a.Errorf(n.Location, sqlerr.WrongObjectType, `cannot create a primary key or unique constraint using index "%s"`, x.Name)
	}
	a.Constraints.Indexes = slices.Delete(a.Constraints.Indexes, i, i+1)
	key.Name, key.Reads, key.Include, key.NullsEqual = cmp.Or(key.Name, x.Name), x.Columns(), x.Include, x.NullsEqual
	return key
}

var actions = map[string]statement.Action{"r": statement.Restrict, "c": statement.Cascade, "n": statement.SetNull}

func (a *alteration) addForeignKey(n *pg.Constraint, columns []string) {
	k := statement.ForeignKey{
		Columns: columns, References: syntax.Strings(n.PkAttrs), Timing: timingOf(n), OnUpdate: actions[n.FkUpdAction], OnDelete: actions[n.FkDelAction],
	}
	switch {
	case n.FkUpdAction != "a" && k.OnUpdate != statement.Restrict:
		a.Unsupported(n.Location, "a foreign key that changes rows ON UPDATE")
	case n.FkDelAction == "d" || len(n.FkDelSetCols) > 0:
		a.Unsupported(n.Location, "a foreign key with ON DELETE SET DEFAULT, or SET NULL of some columns,")
	case k.Timing == statement.Deferred && (k.OnDelete == statement.Cascade || k.OnDelete == statement.SetNull):
		a.Unsupported(n.Location, "a foreign key that is INITIALLY DEFERRED and changes rows ON DELETE")
	case n.FkMatchtype != "s" && len(columns) > 1:
		a.Unsupported(n.Location, "a foreign key with MATCH FULL")
	case n.SkipValidation:
		a.Unsupported(n.Location, "a foreign key that is NOT VALID")
	}
	parent := &statement.Relation{Name: a.AlterTable.Name, Columns: a.Definitions(), Constraints: a.Constraints}
	if name := a.Binder.Name(n.Pktable); !a.creates || name != parent.Name && name != (statement.Name{Name: parent.Name.Name}) {
		other := a.Referenced(n.Pktable)
		if other == nil {
			return
		}
		if other.Name != parent.Name {
			parent, k.Table = other, other.Name
		}
	}
	k.References = a.referencedKey(parent, k.References)
	k.Name = a.constraintName(n.Conname, columns, "fkey")
	if len(k.References) != len(columns) {
		a.Errorf(nowhere, sqlerr.InvalidForeignKey, "number of referencing and referenced columns for foreign key disagree")
		return
	}
	for i, name := range columns {
		own, other := a.existing(name), slices.IndexFunc(parent.Columns, func(c statement.ColumnDefinition) bool { return c.Name == k.References[i] })
		if other >= 0 && !a.Comparable(own.ColumnDefinition, parent.Columns[other]) {
			a.Fail(nowhere, sqlerr.New(sqlerr.DatatypeMismatch, `foreign key constraint "%s" cannot be implemented`, k.Name).
				WithDetail(`Key columns "%s" and "%s" are of incompatible types: %s and %s.`, name, k.References[i], own.SQLType(), parent.Columns[other].SQLType()))
		}
	}
	if k.Table != (statement.Name{}) {
		a.DemandReferences(parent, k.References)
	}
	a.Constraints.ForeignKeys, a.Added = append(a.Constraints.ForeignKeys, k), append(a.Added, k.Name)
}

// referencedKey returns the listed columns of a parent, which must be a key, or else those of its primary key.
func (a *alteration) referencedKey(parent *statement.Relation, listed []string) []string {
	if (parent.Name.Schema == temporarySchema) != (a.AlterTable.Name.Schema == temporarySchema) {
		a.Errorf(nowhere, sqlerr.InvalidTableDefinition, "constraints on temporary tables may reference only temporary tables, and others only permanent ones")
	}
	if len(listed) == 0 {
		i := slices.IndexFunc(parent.Constraints.Indexes, func(x statement.Index) bool { return x.Kind == statement.PrimaryKey })
		if i < 0 {
			a.Errorf(nowhere, sqlerr.UndefinedObject, `there is no primary key for referenced table "%s"`, parent.Name.Name)
			return nil
		}
		listed = parent.Constraints.Indexes[i].Columns()
	}
	if !parent.Constraints.HasKey(listed) {
		a.Errorf(nowhere, sqlerr.InvalidForeignKey, `there is no unique constraint matching given keys for referenced table "%s"`, parent.Name.Name)
	}
	return listed
}

const temporarySchema = "pg_temp"

func (a *alteration) dropConstraint(n *pg.AlterTableCmd) {
	c := &a.Constraints
	switch err := a.noConstraint(n.Name); {
	case a.hasConstraint(n.Name):
		c.Indexes = slices.DeleteFunc(c.Indexes, func(x statement.Index) bool { return x.Name == n.Name && x.Kind != "" })
		c.Checks = slices.DeleteFunc(c.Checks, func(x statement.Check) bool { return x.Name == n.Name })
		c.ForeignKeys = slices.DeleteFunc(c.ForeignKeys, func(x statement.ForeignKey) bool { return x.Name == n.Name })
		a.Dropped = append(a.Dropped, n.Name)
		a.DropsReferences = a.DropsReferences || n.Behavior == pg.DropBehavior_DROP_CASCADE
	case n.MissingOk:
		a.Skipped = append(a.Skipped, err.Error()+", skipping")
	default:
		a.Fail(nowhere, err)
	}
}

func (a *alteration) validateConstraint(name string) {
	if !a.hasConstraint(name) {
		a.Fail(nowhere, a.noConstraint(name))
	}
	for i, check := range a.Constraints.Checks {
		if check.Name == name && check.NotValid {
			a.Constraints.Checks[i].NotValid, a.Added = false, append(a.Added, name)
		}
	}
}

func (a *alteration) renameConstraint(from, to string) {
	own, _ := a.constraintNamed(from)
	if own == nil {
		a.Fail(nowhere, a.noConstraint(from))
		return
	}
	if i := a.Constraints.Index(from); i >= 0 && own == &a.Constraints.Indexes[i].Name {
		a.requireFree(to)
	}
	*own = a.constraintName(to, nil, "")
}

// constraintCommand takes the commands of ALTER TABLE about constraints and generated columns. It is false for any other.
func (a *alteration) constraintCommand(n *pg.AlterTableCmd) bool {
	switch n.Subtype {
	case pg.AlterTableType_AT_AddConstraint:
		a.pending = append(a.pending, pendingConstraint{Constraint: n.Def.GetConstraint()})
	case pg.AlterTableType_AT_DropConstraint:
		a.dropConstraint(n)
	case pg.AlterTableType_AT_ValidateConstraint:
		a.addPending()
		a.validateConstraint(n.Name)
	case pg.AlterTableType_AT_DropExpression:
		if c := a.existing(n.Name); c.Generated {
			c.Generated, c.Default = false, ""
		} else if !n.MissingOk {
			a.Errorf(nowhere, sqlerr.ObjectNotInPrerequisiteState, `column "%s" of relation "%s" is not a stored generated column`, n.Name, a.AlterTable.Name.Name)
		}
	default:
		return false
	}
	return true
}
