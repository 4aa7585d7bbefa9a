package command

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
)

const invalidGrantOperation sqlerr.Code = "0LP01"

// accessDefinition makes the statements about privileges, owners and policies, and returns nil for others.
func (t translator) accessDefinition(node *pg.Node) statement.Statement {
	switch n := node.Node.(type) {
	case *pg.Node_GrantStmt:
		return t.grant(n.GrantStmt)
	case *pg.Node_AlterDefaultPrivilegesStmt:
		return t.alterDefaults(n.AlterDefaultPrivilegesStmt)
	case *pg.Node_AlterOwnerStmt:
		s := n.AlterOwnerStmt
		if kind := grantedKinds[s.ObjectType]; kind == statement.SchemaObject || kind == statement.ServerObject || kind == statement.DatabaseObject {
			name := statement.Name{Name: s.Object.GetString_().GetSval()}
			return &statement.AlterSecurity{Tag: statement.Tag("ALTER " + kind), Kind: kind, Name: name, Owner: t.optionalRole(s.Newowner)}
		}
	case *pg.Node_CreatePolicyStmt:
		s := n.CreatePolicyStmt
		c := &statement.CreatePolicy{Tag: "CREATE POLICY", Table: t.Name(s.Table), Policy: statement.Policy{
			Name: s.PolicyName, Restrictive: !s.Permissive, Command: statement.PrivilegeNamed(s.CmdName), Roles: t.roles(s.Roles),
		}}
		t.Permit(c)
		c.Using, c.Check = t.condition(s.Table, pg.Token_USING, s.Qual), t.condition(s.Table, pg.Token_CHECK, s.WithCheck)
		return c
	case *pg.Node_AlterPolicyStmt:
		s := n.AlterPolicyStmt
		a := &statement.AlterPolicy{Tag: "ALTER POLICY", Table: t.Name(s.Table), Name: s.PolicyName, Roles: t.roles(s.Roles)}
		t.Permit(a)
		a.Using, a.Check = t.condition(s.Table, pg.Token_USING, s.Qual), t.condition(s.Table, pg.Token_CHECK, s.WithCheck)
		return a
	case *pg.Node_RenameStmt:
		if r := n.RenameStmt; r.RenameType == pg.ObjectType_OBJECT_POLICY {
			return &statement.AlterPolicy{Tag: "ALTER POLICY", Table: t.Name(r.Relation), Name: r.Subname, To: r.Newname}
		}
	case *pg.Node_DropStmt:
		if d := n.DropStmt; d.RemoveType == pg.ObjectType_OBJECT_POLICY {
			parts := syntax.Strings(d.Objects[0].GetList().GetItems())
			last := len(parts) - 1
			return &statement.DropPolicy{Tag: "DROP POLICY", Table: t.Qualified(parts[:last], nowhere), Name: parts[last], IfExists: d.MissingOk}
		}
	}
	return nil
}

// condition binds the condition after a policy's USING or CHECK, for the catalog to keep. It returns nil if there is none.
func (t translator) condition(table *pg.RangeVar, keyword pg.Token, written *pg.Node) *statement.View {
	if written == nil {
		return nil
	}
	r := t.Named(table)
	if r == nil {
		return nil
	}
	sql := t.tree.Bracketed(keyword)
	if written.GetAConst() != nil || written.GetColumnRef() != nil || written.GetFuncCall() != nil { // as PostgreSQL shows them
		sql = strings.TrimSpace(sql[1 : len(sql)-1])
	}
	return t.StoreCondition(r.Name, sql)
}

var grantedKinds = map[pg.ObjectType]statement.ObjectKind{
	pg.ObjectType_OBJECT_TABLE:          statement.TableObject,
	pg.ObjectType_OBJECT_SCHEMA:         statement.SchemaObject,
	pg.ObjectType_OBJECT_FOREIGN_SERVER: statement.ServerObject,
	pg.ObjectType_OBJECT_DATABASE:       statement.DatabaseObject,
	pg.ObjectType_OBJECT_SEQUENCE:       statement.SequenceObject,
	pg.ObjectType_OBJECT_FUNCTION:       statement.FunctionObject,
	pg.ObjectType_OBJECT_PROCEDURE:      statement.FunctionObject,
	pg.ObjectType_OBJECT_ROUTINE:        statement.FunctionObject,
}

// privileges reads all of a GRANT or a REVOKE but its objects. It also returns the privileges on columns, by their names as written.
func (t translator) privileges(n *pg.GrantStmt) (g statement.Grant, columns map[string]statement.Privileges) {
	g = statement.Grant{
		Tag: "GRANT", Kind: grantedKinds[n.Objtype], Grantees: t.roles(n.Grantees), All: len(n.Privileges) == 0,
		Revoke: !n.IsGrant, Option: n.GrantOption, Cascade: n.Behavior == pg.DropBehavior_DROP_CASCADE,
	}
	if g.Revoke {
		g.Tag = "REVOKE"
	}
	if g.Kind == "" {
		t.Unsupported(nowhere, "%s on a %s", g.Tag, syntax.Words(n.Objtype, "OBJECT_"))
	}
	if n.Grantor != nil && t.role(n.Grantor) != t.env.User {
		t.Errorf(nowhere, sqlerr.FeatureNotSupported, "grantor must be current user")
	}
	if g.All {
		g.Privileges = g.Kind.Privileges()
	}
	columns = map[string]statement.Privileges{}
	for _, node := range n.Privileges {
		written := node.GetAccessPriv()
		privilege, allowed, subject := statement.PrivilegeNamed(written.PrivName), g.Kind.Privileges(), strings.ToLower(string(g.Kind))
		if g.Kind == statement.TableObject && n.Targtype == pg.GrantTargetType_ACL_TARGET_OBJECT && t.namesOnlySequences(n) {
			allowed, subject = statement.SequenceObject.Privileges(), "sequence"
		}
		if len(written.Cols) > 0 {
			allowed, subject = statement.ColumnPrivileges, "column"
		}
		switch {
		case len(written.Cols) > 0 && (g.Kind != statement.TableObject || n.Targtype != pg.GrantTargetType_ACL_TARGET_OBJECT):
			t.Errorf(nowhere, invalidGrantOperation, "column privileges are only valid for relations that are named")
		case written.PrivName == "":
			privilege, g.All = allowed, true
		case privilege == 0:
			t.Errorf(nowhere, sqlerr.SyntaxError, `unrecognized privilege type "%s"`, written.PrivName)
		case privilege&allowed == 0:
			t.Errorf(nowhere, invalidGrantOperation, "invalid privilege type %s for %s", strings.ToUpper(written.PrivName), subject)
		}
		if len(written.Cols) == 0 {
			g.Privileges |= privilege
		}
		for _, name := range syntax.Strings(written.Cols) {
			columns[name] |= privilege
		}
	}
	return g, columns
}

// namesOnlySequences reports whether a GRANT ... ON, which may leave out the word SEQUENCE, names nothing else.
func (t translator) namesOnlySequences(n *pg.GrantStmt) bool {
	return !slices.ContainsFunc(n.Objects, func(node *pg.Node) bool { return !t.env.Objects.IsSequence(t.Name(node.GetRangeVar())) })
}

func (t translator) grant(n *pg.GrantStmt) statement.Statement {
	g, columns := t.privileges(n)
	g.InSchemas = n.Targtype == pg.GrantTargetType_ACL_TARGET_ALL_IN_SCHEMA
	for _, node := range n.Objects {
		if f := node.GetObjectWithArgs(); f != nil {
			g.Names = append(g.Names, t.functionNamed(f, false))
			continue
		}
		relation := node.GetRangeVar()
		if relation == nil {
			g.Names = append(g.Names, statement.Name{Name: node.GetString_().GetSval()})
			continue
		}
		if g.Names = append(g.Names, t.Name(relation)); len(columns) > 0 {
			g.Columns = append(g.Columns, t.grantedColumns(relation, columns))
		}
	}
	return &g
}

// grantedColumns spells the names of columns as a relation does. A file may have them in another letter case.
func (t translator) grantedColumns(relation *pg.RangeVar, written map[string]statement.Privileges) map[string]statement.Privileges {
	r := t.Named(relation)
	if r == nil {
		return nil
	}
	var columns []table.Column
	for _, c := range r.Columns {
		columns = append(columns, table.Column{Name: c.Name})
	}
	if r.Table != nil {
		columns = r.Table.Columns()
	}
	granted := map[string]statement.Privileges{}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		i := slices.IndexFunc(columns, func(c table.Column) bool { return c.Name == name })
		if i < 0 {
			i = slices.IndexFunc(columns, func(c table.Column) bool { return c.FromFile && strings.ToLower(c.Name) == name })
		}
		if i < 0 {
			t.Errorf(nowhere, sqlerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name, r.Name.Name)
			break
		}
		granted[columns[i].Name] |= written[name]
	}
	return granted
}

func (t translator) alterDefaults(n *pg.AlterDefaultPrivilegesStmt) statement.Statement {
	a := &statement.AlterDefaultPrivileges{}
	a.Grant, _ = t.privileges(n.Action)
	a.Tag = "ALTER DEFAULT PRIVILEGES"
	for _, node := range n.Options {
		switch option := node.GetDefElem(); {
		case option.Defname == "schemas" && a.Schemas == nil:
			a.Schemas = syntax.Strings(option.Arg.GetList().GetItems())
		case option.Defname == "roles" && a.Roles == nil:
			a.Roles = t.roles(option.Arg.GetList().GetItems())
		default:
			t.Errorf(option.Location, sqlerr.SyntaxError, "conflicting or redundant options")
		}
	}
	return a
}

// alterSecurity takes out of an ALTER TABLE or VIEW the commands about its owner and its rows' security. It is nil if there are none.
func (t translator) alterSecurity(n *pg.AlterTableStmt) (_ *statement.AlterSecurity, others []*pg.Node) {
	kind := objectKind(n.Objtype)
	s := &statement.AlterSecurity{Tag: statement.Tag("ALTER " + kind), Kind: kind, Name: t.Name(n.Relation), IfExists: n.MissingOk}
	for _, node := range n.Cmds {
		command := node.GetAlterTableCmd()
		options := command.Def.GetList().GetItems()
		ofView := len(options) > 0 && (kind == statement.ViewObject || isViewOption(options[0].GetDefElem().GetDefname()))
		switch subtype := command.Subtype; {
		case subtype == pg.AlterTableType_AT_ChangeOwner:
			s.Owner = t.optionalRole(command.Newowner)
		case subtype == pg.AlterTableType_AT_EnableRowSecurity, subtype == pg.AlterTableType_AT_DisableRowSecurity:
			s.RowSecurity = new(subtype == pg.AlterTableType_AT_EnableRowSecurity)
		case subtype == pg.AlterTableType_AT_ForceRowSecurity, subtype == pg.AlterTableType_AT_NoForceRowSecurity:
			s.Force = new(subtype == pg.AlterTableType_AT_ForceRowSecurity)
		case ofView && (subtype == pg.AlterTableType_AT_SetRelOptions || subtype == pg.AlterTableType_AT_ResetRelOptions):
			s.ViewOptions = append(s.ViewOptions, t.viewOptions(options, subtype == pg.AlterTableType_AT_ResetRelOptions)...)
		default:
			others = append(others, node)
		}
	}
	if kind == "" || len(others) == len(n.Cmds) {
		return nil, others
	}
	return s, others
}

func isViewOption(name string) bool {
	return name == statement.SecurityBarrier || name == statement.SecurityInvoker
}

// viewOptions spells each value as true or false or, with reset, leaves it empty.
func (t translator) viewOptions(list []*pg.Node, reset bool) []statement.Option {
	options := t.options(list)
	for i, option := range options {
		on, err := codec.ParseText(types.Bool, option.Value, t.env.Style)
		switch options[i].Value = strconv.FormatBool(on.Bool); {
		case option.Name == "check_option":
			t.Unsupported(nowhere, "a view with CHECK OPTION")
		case !isViewOption(option.Name):
			t.Errorf(nowhere, sqlerr.InvalidParameterValue, `unrecognized parameter "%s"`, option.Name)
		case err != nil:
			t.Errorf(nowhere, sqlerr.InvalidParameterValue, `invalid value for boolean option "%s": %s`, option.Name, option.Value)
		case reset:
			options[i].Value = ""
		}
	}
	return options
}
