package command

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/users"
	"github.com/pail/pail/parser/internal/syntax"
)

// role returns the name of the role that is specified, which is empty for PUBLIC.
func (t translator) role(spec *pg.RoleSpec) string {
	switch spec.GetRoletype() {
	case pg.RoleSpecType_ROLESPEC_CURRENT_USER, pg.RoleSpecType_ROLESPEC_CURRENT_ROLE:
		return t.env.User
	case pg.RoleSpecType_ROLESPEC_SESSION_USER:
		return t.env.SessionUser
	default:
		return spec.GetRolename()
	}
}

// optionalRole is role for a clause that may be left out, and so cannot name PUBLIC.
func (t translator) optionalRole(spec *pg.RoleSpec) string {
	if spec.GetRoletype() == pg.RoleSpecType_ROLESPEC_PUBLIC {
		t.Errorf(nowhere, sqlerr.UndefinedObject, `role "public" does not exist`)
	}
	return t.role(spec)
}

func (t translator) roles(specs []*pg.Node) (names []string) {
	for _, node := range specs {
		names = append(names, t.role(node.GetRoleSpec()))
	}
	return names
}

// roleDefinition makes the statements about roles, and returns nil for others.
// Their errors have no position, as the line that it points to may hold a password.
func (t translator) roleDefinition(node *pg.Node) statement.Statement {
	switch n := node.Node.(type) {
	case *pg.Node_CreateRoleStmt:
		c := &statement.CreateRole{Tag: "CREATE ROLE", Name: n.CreateRoleStmt.Role}
		lists := t.roleOptions(n.CreateRoleStmt.Options, &c.RoleOptions)
		c.InRoles, c.Members, c.Admins = lists["addroleto"], lists["rolemembers"], lists["adminmembers"]
		if n.CreateRoleStmt.StmtType == pg.RoleStmtType_ROLESTMT_USER && c.Login == nil {
			c.Login = new(true)
		}
		return c
	case *pg.Node_AlterRoleStmt:
		return t.alterRole(n.AlterRoleStmt)
	case *pg.Node_DropRoleStmt:
		for _, spec := range n.DropRoleStmt.Roles {
			if spec.GetRoleSpec().Roletype != pg.RoleSpecType_ROLESPEC_CSTRING {
				t.Errorf(nowhere, sqlerr.InvalidParameterValue, "cannot use special role specifier in DROP ROLE")
			}
		}
		return &statement.DropRole{Tag: "DROP ROLE", Names: t.roles(n.DropRoleStmt.Roles), IfExists: n.DropRoleStmt.MissingOk}
	case *pg.Node_RenameStmt:
		if r := n.RenameStmt; r.RenameType == pg.ObjectType_OBJECT_ROLE {
			return &statement.RenameRole{Tag: "ALTER ROLE", Name: r.Subname, To: r.Newname}
		}
	case *pg.Node_CommentStmt:
		if c := n.CommentStmt; c.Objtype == pg.ObjectType_OBJECT_ROLE {
			return &statement.CommentOnRole{Tag: "COMMENT", Name: c.Object.GetString_().GetSval(), Text: c.Comment}
		}
	case *pg.Node_GrantRoleStmt:
		return t.grantRole(n.GrantRoleStmt)
	case *pg.Node_AlterRoleSetStmt:
		s := n.AlterRoleSetStmt
		return t.setDefault(&statement.SetDefault{Tag: "ALTER ROLE", Role: t.optionalRole(s.Role), InDatabase: s.Database != ""}, s.Setstmt)
	case *pg.Node_AlterDatabaseSetStmt:
		return t.setDefault(&statement.SetDefault{Tag: "ALTER DATABASE", InDatabase: true}, n.AlterDatabaseSetStmt.Setstmt)
	case *pg.Node_ReassignOwnedStmt:
		s := n.ReassignOwnedStmt
		return &statement.ReassignOwned{Tag: "REASSIGN OWNED", Roles: t.roles(s.Roles), To: t.role(s.Newrole)}
	case *pg.Node_DropOwnedStmt:
		s := n.DropOwnedStmt
		return &statement.DropOwned{Tag: "DROP OWNED", Roles: t.roles(s.Roles), Cascade: s.Behavior == pg.DropBehavior_DROP_CASCADE}
	}
	return nil
}

// roleOptions fills in a role's attributes, and returns the options that list roles.
func (t translator) roleOptions(list []*pg.Node, o *statement.RoleOptions) (lists map[string][]string) {
	flags := map[string]**bool{
		"superuser": &o.Superuser, "inherit": &o.Inherit, "createrole": &o.CreateRole, "createdb": &o.CreateDB,
		"canlogin": &o.Login, "isreplication": &o.Replication, "bypassrls": &o.BypassRLS,
	}
	lists = map[string][]string{}
	for _, node := range list {
		option := node.GetDefElem()
		if _, repeated := lists[option.Defname]; repeated {
			t.Errorf(nowhere, sqlerr.SyntaxError, "conflicting or redundant options")
		}
		lists[option.Defname] = t.roles(option.Arg.GetList().GetItems())
		switch value, _ := syntax.Literal(option.Arg); {
		case flags[option.Defname] != nil:
			*flags[option.Defname] = new(value == "true")
		case option.Defname == "password":
			verifier, err := users.VerifierOf(value)
			if o.Verifier = &verifier; err != nil {
				t.Fail(nowhere, err)
			}
		case option.Defname == "connectionlimit":
			if o.ConnectionLimit = new(int(option.Arg.GetInteger().GetIval())); *o.ConnectionLimit < -1 {
				t.Errorf(nowhere, sqlerr.InvalidParameterValue, "invalid connection limit: %d", *o.ConnectionLimit)
			}
		case option.Defname == "validUntil":
			until, err := codec.ParseText(types.Timestamptz, value, t.env.Style)
			if o.ValidUntil = &until.Int; err != nil {
				t.Fail(nowhere, err)
			}
		}
	}
	return lists
}

// alterRole also takes ALTER GROUP, with ADD USER or DROP USER.
func (t translator) alterRole(n *pg.AlterRoleStmt) statement.Statement {
	a := &statement.AlterRole{Tag: "ALTER ROLE", Name: t.role(n.Role)}
	members := t.roleOptions(n.Options, &a.RoleOptions)["rolemembers"]
	if members == nil {
		return a
	}
	if len(n.Options) > 1 {
		t.Unsupported(nowhere, "ALTER ROLE with USER and other options")
	}
	return &statement.GrantRole{Tag: a.Tag, Roles: []string{a.Name}, Members: members, Revoke: n.Action < 0}
}

func (t translator) grantRole(n *pg.GrantRoleStmt) statement.Statement {
	g := &statement.GrantRole{
		Tag: "GRANT ROLE", Members: t.roles(n.GranteeRoles), Grantor: t.optionalRole(n.Grantor),
		Revoke: !n.IsGrant, Cascade: n.Behavior == pg.DropBehavior_DROP_CASCADE,
	}
	if g.Revoke {
		g.Tag = "REVOKE ROLE"
	}
	for _, node := range n.GrantedRoles {
		if g.Roles = append(g.Roles, node.GetAccessPriv().PrivName); len(node.GetAccessPriv().Cols) > 0 {
			t.Errorf(nowhere, invalidGrantOperation, "column names cannot be included in GRANT/REVOKE ROLE")
		}
	}
	options := map[string]**bool{"admin": &g.Admin, "inherit": &g.Inherit, "set": &g.Set}
	for _, node := range n.Opt {
		if option := node.GetDefElem(); options[option.Defname] != nil {
			*options[option.Defname] = new(t.boolean(option))
		} else {
			t.Errorf(option.Location, sqlerr.SyntaxError, `unrecognized role option "%s"`, option.Defname)
		}
	}
	return g
}

func (t translator) setDefault(d *statement.SetDefault, n *pg.VariableSetStmt) statement.Statement {
	var err error
	switch s := t.set(n).(type) {
	case *statement.Reset:
		d.Name = s.Name
	case *statement.Set:
		if d.Name = s.Name; len(s.Values) > 0 {
			d.Value = new("")
			*d.Value, err = settings.Join(s.Name, s.Values)
		}
	default:
		t.Unsupported(nowhere, "a default for a transaction's modes")
	}
	if err == nil && d.Name != "" {
		d.Name, err = settings.CheckDefault(d.Name, d.Value)
	}
	if err != nil {
		t.Fail(nowhere, err)
	}
	return d
}
