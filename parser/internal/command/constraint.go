package command

import (
	"cmp"
	"slices"
	"strconv"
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

// hasConstraint reports whether the table has a constraint of a name.
func (a *alteration) hasConstraint(name string) bool {
	own, _ := a.constraintNamed(name)
	return own != nil
}

// constraintNamed returns where a constraint keeps its name and its comment, or nils.
func (a *alteration) constraintNamed(name string) (own, comment *string) {
	c := &a.Constraints
	if i := c.Index(name); i >= 0 && c.Indexes[i].Kind != "" {
		return &c.Indexes[i].Name, &c.Indexes[i].KeyComment
	}
	if i := slices.IndexFunc(c.Checks, func(x statement.Check) bool { return x.Name == name }); i >= 0 {
		return &c.Checks[i].Name, &c.Checks[i].Comment
	}
	if i := slices.IndexFunc(c.ForeignKeys, func(x statement.ForeignKey) bool { return x.Name == name }); i >= 0 {
		return &c.ForeignKeys[i].Name, &c.ForeignKeys[i].Comment
	}
	return nil, nil
}

func (a *alteration) noConstraint(name string) error {
	return sqlerr.New(sqlerr.UndefinedObject, `constraint "%s" of relation "%s" does not exist`, name, a.AlterTable.Name.Name)
}

// isTaken reports whether a relation or an index of the table's schema has a name, or is given it by this statement.
func (a *alteration) isTaken(name string) bool {
	qualified := statement.Name{Schema: a.AlterTable.Name.Schema, Name: name}
	return qualified == a.AlterTable.Name || a.Constraints.Index(name) >= 0 ||
		a.env.Objects.Taken(qualified) && a.before.Index(name) < 0 ||
		slices.ContainsFunc(a.Sequences, func(s *statement.CreateSequence) bool { return s.Name == qualified })
}

// chooseName names an index, a constraint or a sequence as PostgreSQL does. It joins the table's name, some columns' names
// and a label, and numbers the label until the name is free.
func (a *alteration) chooseName(columns []string, label string, taken func(string) bool) string {
	const maxNameBytes = 63
	for number := 0; ; number++ {
		table, middle, last := a.AlterTable.Name.Name, strings.Join(columns, "_"), label
		if number > 0 {
			last += strconv.Itoa(number)
		}
		for len(table)+len(middle)+len(last)+1+min(len(middle), 1) > maxNameBytes {
			if len(table) > len(middle) {
				table = table[:len(table)-1]
			} else {
				middle = middle[:len(middle)-1]
			}
		}
		parts := slices.DeleteFunc([]string{table, middle, last}, func(part string) bool { return part == "" })
		if name := strings.ToValidUTF8(strings.Join(parts, "_"), ""); !taken(name) {
			return name
		}
	}
}

// constraintName returns the given name, if it is free, or else chooses one.
func (a *alteration) constraintName(given string, columns []string, label string) string {
	if a.hasConstraint(given) {
		a.Errorf(nowhere, sqlerr.DuplicateObject, `constraint "%s" for relation "%s" already exists`, given, a.AlterTable.Name.Name)
	}
	if given == "" {
		return a.chooseName(columns, label, a.hasConstraint)
	}
	return given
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

// renameInConstraints renames a column in all constraints, indexes and generated columns.
func (a *alteration) renameInConstraints(from, to string) {
	names := func(list []string) []string {
		list = slices.Clone(list)
		for i := range list {
			if list[i] == from {
				list[i] = to
			}
		}
		return list
	}
	c := &a.Constraints
	for i := range c.Indexes {
		x := &c.Indexes[i]
		x.Parts, x.Include, x.Reads, x.Where = slices.Clone(x.Parts), names(x.Include), names(x.Reads), a.withColumnRenamed(x.Where, from, to)
		for k, part := range x.Parts {
			x.Parts[k].Column, x.Parts[k].SQL = names([]string{part.Column})[0], a.withColumnRenamed(part.SQL, from, to)
		}
	}
	for i, check := range c.Checks {
		c.Checks[i].SQL, c.Checks[i].Reads = a.withColumnRenamed(check.SQL, from, to), names(check.Reads)
	}
	for i, k := range c.ForeignKeys {
		if c.ForeignKeys[i].Columns = names(k.Columns); k.Table == (statement.Name{}) {
			c.ForeignKeys[i].References = names(k.References)
		}
	}
	for i, column := range a.Columns {
		if column.Generated {
			a.Columns[i].Default = a.withColumnRenamed(column.Default, from, to)
		}
	}
}

// referencesIn parses the stored SQL of an expression, and returns it with its references to a column.
func (t translator) referencesIn(sql, column string) (*pg.Node, []*pg.ColumnRef) {
	if sql == "" {
		return nil, nil
	}
	tree, err := syntax.Expression(sql)
	if err != nil {
		t.Fail(nowhere, err)
		return nil, nil
	}
	return tree, slices.DeleteFunc(syntax.ColumnRefs(tree), func(ref *pg.ColumnRef) bool { return ref.Fields[0].GetString_().GetSval() != column })
}

func (t translator) withColumnRenamed(sql, from, to string) string {
	tree, refs := t.referencesIn(sql, from)
	if len(refs) == 0 {
		return sql
	}
	for _, ref := range refs {
		ref.Fields[0] = pg.MakeStrNode(to)
	}
	return t.deparse(syntax.Deparse, tree)
}

// generatedFrom returns the generated columns that read a column.
func (a *alteration) generatedFrom(name string) (columns []string) {
	for _, c := range a.Columns {
		if !c.Generated {
			continue
		}
		if _, refs := a.referencesIn(c.Default, name); len(refs) > 0 {
			columns = append(columns, c.Name)
		}
	}
	return columns
}

// dropFromConstraints drops the constraints and indexes that use a column. With cascade, it also drops the columns that are
// generated from it.
func (a *alteration) dropFromConstraints(name string, cascade bool) {
	for _, generated := range a.generatedFrom(name) {
		if !cascade {
			a.Fail(nowhere, sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop column %s of table %s because other objects depend on it", name, a.AlterTable.Name.Name).
				WithDetail("column %s depends on it", generated).WithHint("Use DROP ... CASCADE to drop the dependent objects too."))
		}
		a.dropColumn(&pg.AlterTableCmd{Name: generated, Behavior: pg.DropBehavior_DROP_CASCADE})
	}
	c := &a.Constraints
	c.Indexes = slices.DeleteFunc(c.Indexes, func(x statement.Index) bool { return slices.Contains(slices.Concat(x.Reads, x.Include), name) })
	c.Checks = slices.DeleteFunc(c.Checks, func(x statement.Check) bool { return slices.Contains(x.Reads, name) })
	c.ForeignKeys = slices.DeleteFunc(c.ForeignKeys, func(x statement.ForeignKey) bool { return slices.Contains(x.Columns, name) })
	a.DropsReferences = a.DropsReferences || cascade
}

// recheckRetyped binds the checks that read a retyped column again, and has them validated.
// Keys need nothing here: they are validated whenever a table is rewritten.
func (a *alteration) recheckRetyped(name string) {
	if generated := a.generatedFrom(name); generated != nil {
		a.Fail(nowhere, sqlerr.New(sqlerr.FeatureNotSupported, "cannot alter type of a column used by a generated column").
			WithDetail(`Column "%s" is used by generated column "%s".`, name, generated[0]))
	}
	for _, check := range a.Constraints.Checks {
		if !slices.Contains(check.Reads, name) {
			continue
		}
		a.StoreRowExpression(bind.CheckUse, check.SQL, a.Definitions(), statement.ColumnDefinition{})
		if !check.NotValid {
			a.Added = append(a.Added, check.Name)
		}
	}
}

func (a *alteration) dropNotNull(c *statement.AlteredColumn) {
	for _, x := range a.Constraints.Indexes {
		if x.Kind == statement.PrimaryKey && slices.Contains(x.Reads, c.Name) {
			a.Errorf(nowhere, sqlerr.InvalidTableDefinition, `column "%s" is in a primary key`, c.Name)
		}
	}
	a.requireOrdinary(c, true)
	c.NotNull = false
}

// requireOrdinary fails for an identity column and, unless that is allowed, for a generated one.
func (a *alteration) requireOrdinary(c *statement.AlteredColumn, mayBeGenerated bool) {
	if c.Identity != "" {
		a.Errorf(nowhere, sqlerr.SyntaxError, `column "%s" of relation "%s" is an identity column`, c.Name, a.AlterTable.Name.Name)
	} else if c.Generated && !mayBeGenerated {
		a.Errorf(nowhere, sqlerr.SyntaxError, `column "%s" of relation "%s" is a generated column`, c.Name, a.AlterTable.Name.Name)
	}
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
