package command

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/parser/internal/syntax"
)

// The bits of TableLikeClause.Options.
const (
	likeComments    = 1 << 0
	likeConstraints = 1 << 2
	likeDefaults    = 1 << 3
	likeGenerated   = 1 << 4
	likeIdentity    = 1 << 5
	likeIndexes     = 1 << 6
)

// defineTable makes a CREATE TABLE, as an alteration of a table that has nothing yet.
func (t translator) defineTable(n *pg.CreateStmt) *statement.CreateTable {
	c := t.createTable(n.Relation, n.Options, n.Oncommit)
	a := t.elements(n, t.env.Objects.Place(c.Name, c.Temporary))
	c.Columns, c.Constraints, c.Sequences, c.Comments, c.IfNotExists = a.Definitions(), a.Constraints, a.Sequences, a.comments, n.IfNotExists
	return c
}

// foreignColumns reads the columns of a CREATE FOREIGN TABLE.
func (t translator) foreignColumns(n *pg.CreateStmt) []statement.ColumnDefinition {
	a := t.elements(n, t.env.Objects.Place(t.Name(n.Relation), false))
	a.refuseOnForeignTable()
	return a.Definitions()
}

func (a *alteration) refuseOnForeignTable() {
	if a.NeedsOwnTable() {
		a.Unsupported(nowhere, "a constraint, an index, or a serial, identity or generated column, on a foreign table,")
	}
}

func (t translator) elements(n *pg.CreateStmt, name statement.Name) *alteration {
	if len(n.InhRelations) > 0 || n.Partspec != nil || n.OfTypename != nil {
		t.Unsupported(nowhere, "a table with INHERITS, PARTITION or OF")
	}
	a := &alteration{translator: t, AlterTable: &statement.AlterTable{Name: name}, creates: true}
	if n.IfNotExists && t.env.Objects.Taken(name) { // its indexes may well exist too
		return a
	}
	for _, element := range n.TableElts {
		switch d := element.GetColumnDef(); {
		case element.GetConstraint() != nil:
			a.pending = append(a.pending, pendingConstraint{Constraint: element.GetConstraint()})
		case element.GetTableLikeClause() != nil:
			a.like(element.GetTableLikeClause())
		case d.GetTypeName() != nil:
			a.defineColumn(d)
		}
	}
	a.addPending()
	return a
}

// like copies the columns of a table or a view, and as much else as the clause includes.
func (a *alteration) like(n *pg.TableLikeClause) {
	r := a.Copied(n.Relation)
	if r == nil {
		return
	}
	includes := func(bit uint32) bool { return n.Options&bit != 0 }
	for _, original := range a.ColumnsOf(r) {
		c := statement.ColumnDefinition{Name: original.Name, Collation: original.Collation, NotNull: original.NotNull}.WithType(original.SQLType())
		if original.Generated && includes(likeGenerated) || !original.Generated && includes(likeDefaults) {
			c.Default, c.Generated = original.Default, original.Generated
		}
		if original.Identity != "" && includes(likeIdentity) {
			c.Identity, c.Sequence = original.Identity, a.impliedSequence(c, nil)
			a.Sequences[len(a.Sequences)-1].Sequence = *a.env.Objects.SequenceWithID(original.Sequence).Sequence
		}
		a.addColumn(a.Definitions(), c) // for its checks
		a.Columns = append(a.Columns, statement.AlteredColumn{ColumnDefinition: c, Was: -1})
	}
	for column, text := range a.env.Objects.Comments(r.Name) {
		if column != "" && includes(likeComments) {
			a.comments = append(a.comments, statement.Option{Name: column, Value: text})
		}
	}
	kept := func(comment string) string {
		if includes(likeComments) {
			return comment
		}
		return ""
	}
	for _, check := range r.Constraints.Checks {
		if includes(likeConstraints) {
			check.Name, check.Comment, check.NotValid = a.constraintName(check.Name, nil, ""), kept(check.Comment), false
			a.Constraints.Checks = append(a.Constraints.Checks, check)
		}
	}
	for _, x := range r.Constraints.Indexes {
		if x.Name, x.Comment, x.KeyComment = "", kept(x.Comment), ""; includes(likeIndexes) {
			a.addIndex(x)
		}
	}
}

// alterForeign makes an ALTER TABLE of a foreign table, which changes only what pail knows of it.
func (t translator) alterForeign(declared *statement.CreateForeignTable, edit func(*alteration)) *statement.AlterTable {
	a := &alteration{translator: t, inferred: len(declared.Columns) == 0, using: map[string]*pg.Node{}, AlterTable: &statement.AlterTable{
		Name: declared.Name, Kind: statement.ForeignTableObject, IsForeign: true,
	}}
	for i, c := range declared.Columns {
		a.Columns = append(a.Columns, statement.AlteredColumn{ColumnDefinition: c, Was: i})
	}
	edit(a)
	a.addPending()
	switch a.refuseOnForeignTable(); {
	case len(declared.Columns) > 0 && len(a.Columns) == 0:
		t.Unsupported(nowhere, "a table with no columns")
	case len(a.Set) > 0 && a.inferred:
		t.Unsupported(nowhere, "changing the layout of %q, which its source gives,", declared.Name.Name)
	case len(a.Set) > 0:
		t.Fail(nowhere, sqlerr.New(sqlerr.WrongObjectType, `"%s" is a foreign table`, declared.Name.Name).WithHint("Use OPTIONS to change its options."))
	case slices.ContainsFunc(slices.Collect(maps.Values(a.using)), func(using *pg.Node) bool { return using != nil }):
		t.Errorf(nowhere, sqlerr.WrongObjectType, `"%s" is not a table`, declared.Name.Name)
	}
	return a.AlterTable
}

// foreignCommand takes OPTIONS, of a foreign table or of one of its columns. It is false for any other command.
func (a *alteration) foreignCommand(n *pg.AlterTableCmd) bool {
	if n.Subtype != pg.AlterTableType_AT_GenericOptions && n.Subtype != pg.AlterTableType_AT_AlterColumnGenericOptions {
		return false
	}
	changes := optionChanges(n.Def.GetList().GetItems())
	if !a.IsForeign {
		a.Errorf(nowhere, sqlerr.WrongObjectType, `"%s" is not a foreign table`, a.AlterTable.Name.Name)
	}
	if n.Subtype == pg.AlterTableType_AT_GenericOptions {
		a.Changes = append(a.Changes, changes...)
		return true
	}
	c := a.existing(n.Name)
	for _, change := range changes {
		switch isSet := c.RemoteName != ""; {
		case change.Name != "column_name":
			a.Errorf(nowhere, sqlerr.InvalidOptionName, `invalid option "%s": a column takes only "column_name"`, change.Name)
		case isSet && change.Action == statement.AddOption:
			a.Errorf(nowhere, sqlerr.DuplicateObject, `option "%s" provided more than once`, change.Name)
		case !isSet && change.Action != statement.AddOption:
			a.Errorf(nowhere, sqlerr.UndefinedObject, `option "%s" not found`, change.Name)
		}
		c.RemoteName = change.Value
	}
	return true
}

// truncate finds the tables, with those that CASCADE adds, and the sequences that RESTART IDENTITY resets.
func (t translator) truncate(n *pg.TruncateStmt) statement.Statement {
	s := &statement.Truncate{}
	var found []*statement.Relation
	add := func(name statement.Name) {
		r := t.env.Objects.OwnTable(name)
		if r != nil && slices.ContainsFunc(found, func(other *statement.Relation) bool { return other.Name == r.Name }) {
			return
		}
		if s.Tables = append(s.Tables, name); r != nil {
			found = append(found, r)
		}
	}
	for _, relation := range n.Relations {
		add(t.Name(relation.GetRangeVar()))
	}
	t.Permit(s)
	for i := 0; i < len(found); i++ { //nolint:intrange // found grows on the way
		for _, child := range found[i].Referrers {
			before := len(found)
			add(child)
			if len(found) > before && n.Behavior != pg.DropBehavior_DROP_CASCADE {
				t.Fail(nowhere, sqlerr.New(sqlerr.FeatureNotSupported, "cannot truncate a table referenced in a foreign key constraint").
					WithDetail(`Table "%s" references "%s".`, child.Name, found[i].Name.Name).
					WithHint(`Truncate table "%s" at the same time, or use TRUNCATE ... CASCADE.`, child.Name))
			}
		}
		for _, c := range found[i].Columns {
			if owned := t.env.Objects.SequenceWithID(c.Sequence); owned != nil && n.RestartSeqs {
				s.Restarts = append(s.Restarts, &statement.AlterSequence{Name: owned.Name, Sequence: *owned.Sequence, Restart: &owned.Sequence.Start})
			}
		}
	}
	return s
}

func (t translator) lock(n *pg.LockStmt) statement.Statement {
	l := &statement.Lock{Mode: statement.LockMode(n.Mode), NoWait: n.Nowait}
	for _, relation := range n.Relations {
		l.Tables = append(l.Tables, t.Name(relation.GetRangeVar()))
	}
	return l
}

func (t translator) setSchema(n *pg.AlterObjectSchemaStmt) statement.Statement {
	s := &statement.SetSchema{Kind: objectKind(n.ObjectType), Schema: n.Newschema, IfExists: n.MissingOk}
	switch {
	case n.Relation != nil:
		s.Name = t.Name(n.Relation)
	case s.Kind == statement.FunctionObject:
		s.Name = t.functionNamed(n.Object.GetObjectWithArgs(), false)
	case typeKind(n.ObjectType) != "":
		s.Kind, s.Name = typeKind(n.ObjectType), t.typeName(n.Object.GetList().GetItems())
	default:
		return nil
	}
	return s
}

// commandWords has the SQL of those ALTER TABLE commands that cannot be derived from the grammar's names for them.
var commandWords = map[pg.AlterTableType]string{
	pg.AlterTableType_AT_SetOptions: "ALTER COLUMN ... SET (...)", pg.AlterTableType_AT_ResetOptions: "ALTER COLUMN ... RESET (...)",
	pg.AlterTableType_AT_DropCluster: "SET WITHOUT CLUSTER", pg.AlterTableType_AT_DropOids: "SET WITHOUT OIDS",
	pg.AlterTableType_AT_SetUnLogged: "SET UNLOGGED", pg.AlterTableType_AT_SetTableSpace: "SET TABLESPACE",
	pg.AlterTableType_AT_AddInherit: "INHERIT", pg.AlterTableType_AT_DropInherit: "NO INHERIT",
	pg.AlterTableType_AT_AddOf: "OF", pg.AlterTableType_AT_DropOf: "NOT OF",
	pg.AlterTableType_AT_DetachPartitionFinalize: "DETACH PARTITION",
}

func wordsOf(command pg.AlterTableType) string {
	return cmp.Or(commandWords[command], strings.Replace(syntax.Words(command, "AT_"), " TRIG", " TRIGGER", 1))
}
