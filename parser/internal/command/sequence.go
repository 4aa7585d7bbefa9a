package command

import (
	"math"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
)

// serialTypes has the type that each shorthand stands for.
var serialTypes = map[string]string{
	"smallserial": "int2", "serial2": "int2", "serial": "int4", "serial4": "int4", "bigserial": "int8", "serial8": "int8",
}

// sequenceDefinition makes CREATE and ALTER SEQUENCE. It returns nil for other statements.
func (t translator) sequenceDefinition(node *pg.Node) statement.Statement {
	if n := node.GetCreateSeqStmt(); n != nil {
		c := t.newSequence(t.env.Objects.Place(t.newName(n.Sequence), isTemporary(n.Sequence)), types.Int8, n.Options)
		c.IfNotExists = n.IfNotExists
		return c
	}
	n := node.GetAlterSeqStmt()
	if n == nil {
		return nil
	}
	name := t.Name(n.Sequence)
	t.Permit(&statement.AlterSequence{Name: name})
	switch r, _ := t.env.Catalog.Target(name); {
	case r == nil:
		return t.missing("ALTER SEQUENCE", name, n.MissingOk)
	case r.Sequence == nil:
		t.Errorf(nowhere, sqlerr.WrongObjectType, `"%s" is not a sequence`, name.Name)
		return nil
	default:
		return t.alterSequence(r, n.Options)
	}
}

func (t translator) newSequence(name statement.Name, of types.Type, options []*pg.Node) *statement.CreateSequence {
	o := t.sequenceOptions(options)
	c := &statement.CreateSequence{Name: name, Sequence: statement.Sequence{Type: of, Increment: 1, Cache: 1}}
	c.Restart, c.OwnedBy = o.apply(&c.Sequence, true), o.owner()
	var err error
	if c.ID, err = t.env.Objects.NewID(name.Schema); err != nil {
		t.Fail(nowhere, err)
	}
	return c
}

func (t translator) alterSequence(r *statement.Relation, options []*pg.Node) *statement.AlterSequence {
	o, a := t.sequenceOptions(options), &statement.AlterSequence{Name: r.Name, Sequence: *r.Sequence}
	a.Restart, a.OwnedBy = o.apply(&a.Sequence, false), o.owner()
	return a
}

// sequenceOptions are those of one statement, by the grammar's names.
type sequenceOptions struct {
	translator
	given map[string]*pg.DefElem
}

func (t translator) sequenceOptions(list []*pg.Node) sequenceOptions {
	o := sequenceOptions{t, map[string]*pg.DefElem{}}
	for _, node := range list {
		n := node.GetDefElem()
		if o.given[n.Defname] != nil {
			t.Errorf(n.Location, sqlerr.SyntaxError, "conflicting or redundant options")
		}
		o.given[n.Defname] = n
	}
	return o
}

// number returns an option's value, or otherwise if it is not given or has no value.
func (o sequenceOptions) number(name string, otherwise int64) int64 {
	text, ok := syntax.Literal(o.given[name].GetArg())
	if !ok {
		return otherwise
	}
	value, err := codec.ParseText(types.Int8, text, o.env.Style)
	if err != nil {
		o.Fail(o.given[name].Location, err)
	}
	return value.Int
}

func rangeOf(integer types.Type) (least, greatest int64) {
	greatest = math.MaxInt64 >> (64 - 8*max(integer.Size(), 1))
	return -greatest - 1, greatest
}

// apply changes a sequence, and returns the value of RESTART if that is given. If the type changes, a bound that was
// the old type's limit becomes the new type's.
func (o sequenceOptions) apply(s *statement.Sequence, isNew bool) (restart *int64) {
	invalid := func(format string, args ...any) { o.Errorf(nowhere, sqlerr.InvalidParameterValue, format, args...) }
	oldLeast, oldGreatest := rangeOf(s.Type)
	if as := o.given["as"]; as != nil {
		s.Type = o.Type(as.Arg.GetTypeName())
	}
	if !s.Type.IsInteger() {
		invalid("sequence type must be smallint, integer, or bigint")
		return nil
	}
	least, greatest := rangeOf(s.Type)
	s.Increment, s.Cache = o.number("increment", s.Increment), o.number("cache", s.Cache)
	usualMin, usualMax := int64(1), greatest
	if s.Increment < 0 {
		usualMin, usualMax = least, -1
	}
	if isNew || o.given["minvalue"] != nil {
		s.Min = o.number("minvalue", usualMin)
	} else if s.Min == oldLeast {
		s.Min = least
	}
	if isNew || o.given["maxvalue"] != nil {
		s.Max = o.number("maxvalue", usualMax)
	} else if s.Max == oldGreatest {
		s.Max = greatest
	}
	if isNew {
		if s.Start = s.Min; s.Increment < 0 {
			s.Start = s.Max
		}
	}
	if s.Start = o.number("start", s.Start); o.given["cycle"] != nil {
		s.Cycle = o.boolean(o.given["cycle"])
	}
	switch first := o.number("restart", s.Start); {
	case s.Increment == 0:
		invalid("INCREMENT must not be zero")
	case s.Min < least || s.Max > greatest:
		invalid("MINVALUE (%d) or MAXVALUE (%d) is out of range for sequence data type %s", s.Min, s.Max, s.Type)
	case s.Min >= s.Max:
		invalid("MINVALUE (%d) must be less than MAXVALUE (%d)", s.Min, s.Max)
	case min(s.Start, first) < s.Min:
		invalid("START value (%d) cannot be less than MINVALUE (%d)", min(s.Start, first), s.Min)
	case max(s.Start, first) > s.Max:
		invalid("START value (%d) cannot be greater than MAXVALUE (%d)", max(s.Start, first), s.Max)
	case s.Cache < 1:
		invalid("CACHE (%d) must be greater than zero", s.Cache)
	case o.given["restart"] != nil:
		return &first
	}
	return nil
}

// owner reads OWNED BY.
func (o sequenceOptions) owner() *statement.ColumnName {
	parts := syntax.Strings(o.given["owned_by"].GetArg().GetList().GetItems())
	switch last := len(parts) - 1; {
	case last < 0:
		return nil
	case last > 0:
		return &statement.ColumnName{Table: o.Qualified(parts[:last], nowhere), Column: parts[last]}
	case parts[0] != "none":
		o.hintedError(sqlerr.SyntaxError, "invalid OWNED BY option", "Specify OWNED BY table.column or OWNED BY NONE.")
	}
	return &statement.ColumnName{}
}

func (t translator) hintedError(code sqlerr.Code, message, hint string) {
	t.Fail(nowhere, sqlerr.New(code, "%s", message).WithHint("%s", hint))
}

// impliedSequence adds the sequence of a serial or an identity column to the statement, and returns its OID.
func (a *alteration) impliedSequence(c statement.ColumnDefinition, options []*pg.Node) uint32 {
	name := statement.Name{Schema: a.AlterTable.Name.Schema}
	if given := a.sequenceOptions(options).given["sequence_name"]; given != nil {
		name.Name = syntax.Last(given.Arg.GetList().GetItems()).GetString_().GetSval()
	} else {
		name.Name = a.chooseName([]string{c.Name}, "seq", a.isTaken)
	}
	a.Sequences = append(a.Sequences, a.newSequence(name, c.Type, options))
	return a.Sequences[len(a.Sequences)-1].ID
}

func (a *alteration) addIdentity(c *statement.ColumnDefinition, n *pg.Constraint) {
	if !c.SQLType().IsInteger() {
		a.Errorf(nowhere, sqlerr.InvalidParameterValue, "identity column type must be smallint, integer, or bigint")
	}
	c.Identity, c.Sequence = statement.Identity(n.GeneratedWhen), a.impliedSequence(*c, n.Options)
}

// identityCommand takes the commands of ALTER TABLE about identity columns. It is false for any other.
func (a *alteration) identityCommand(n *pg.AlterTableCmd) bool {
	if n.Subtype != pg.AlterTableType_AT_AddIdentity && n.Subtype != pg.AlterTableType_AT_SetIdentity && n.Subtype != pg.AlterTableType_AT_DropIdentity {
		return false
	}
	c := a.existing(n.Name)
	unready := func(problem string) {
		a.Errorf(nowhere, sqlerr.ObjectNotInPrerequisiteState, `column "%s" of relation "%s" %s`, n.Name, a.AlterTable.Name.Name, problem)
	}
	switch adds := n.Subtype == pg.AlterTableType_AT_AddIdentity; {
	case adds && c.Identity != "":
		unready("is already an identity column")
	case adds && c.Default != "":
		unready("already has a default value")
	case adds && !c.NotNull:
		unready("must be declared NOT NULL before identity can be added")
	case adds:
		a.addIdentity(&c.ColumnDefinition, n.Def.GetConstraint())
	case c.Identity == "" && !n.MissingOk:
		unready("is not an identity column")
	case c.Identity == "":
	case n.Subtype == pg.AlterTableType_AT_DropIdentity:
		c.Identity, c.Sequence = "", 0
	default:
		options := n.Def.GetList().GetItems()
		if when := a.sequenceOptions(options).given["generated"]; when != nil {
			c.Identity = statement.Identity(when.Arg.GetInteger().GetIval())
		}
		a.alterOwnedSequence(c, options)
	}
	return true
}

func (a *alteration) alterOwnedSequence(c *statement.AlteredColumn, options []*pg.Node) {
	if owned := a.env.Objects.SequenceWithID(c.Sequence); owned != nil {
		a.SequenceChanges = append(a.SequenceChanges, a.alterSequence(owned, options))
	} else {
		a.Unsupported(nowhere, "changing an identity in the statement that adds it")
	}
}

// retypeIdentity has the sequence of an identity column follow the column's type.
func (a *alteration) retypeIdentity(c *statement.AlteredColumn, to *pg.TypeName) {
	if c.Identity != "" {
		a.alterOwnedSequence(c, []*pg.Node{pg.MakeSimpleDefElemNode("as", &pg.Node{Node: &pg.Node_TypeName{TypeName: to}}, nowhere)})
	}
}
