package authz

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

func checkName(name string) error {
	if isReserved(name) {
		return sqlerr.New(reservedName, `role name "%s" is reserved`, name).WithDetail(`Role names starting with "pg_" are reserved.`)
	}
	return nil
}

// checkFree fails if a name cannot be given to a role. A start-up file may reuse a saved role's name, and so hide that
// role.
func (e *Editor) checkFree(name string) error {
	old, outsider := e.Shared.recorded(name), e.Outsider(name)
	hides := e.StartUp && old != nil && old.Origin != ByStartUp && name != Bootstrap
	if err := checkName(name); err != nil || hides {
		return err
	}
	if old != nil || outsider != nil && (outsider.Listed && !e.StartUp || name == e.Login) {
		return sqlerr.New(sqlerr.DuplicateObject, `role "%s" already exists`, name)
	}
	return nil
}

// mayGive fails if the options set an attribute, such as CREATEDB, that r may not give because it lacks the attribute
// itself.
func (r *Rights) mayGive(action string, o *statement.RoleOptions, stated func(*bool) bool) error {
	for _, a := range []struct {
		name   string
		option *bool
		has    bool
	}{
		{"SUPERUSER", o.Superuser, false}, {"CREATEDB", o.CreateDB, r.CreateDB},
		{"REPLICATION", o.Replication, r.Replication}, {"BYPASSRLS", o.BypassRLS, r.BypassRLS},
	} {
		if stated(a.option) && !a.has && !r.Superuser {
			return Refused(action+" role", "Only roles with the %s attribute may %s roles with the %[1]s attribute.", a.name, action)
		}
	}
	return nil
}

// mayManage fails unless it may alter, rename or drop a role.
func (r *Rights) mayManage(action string, role *Role) error {
	switch {
	case r.Superuser:
		return nil
	case role.Superuser:
		return Refused(action+" role", "Only roles with the SUPERUSER attribute may %s roles with the SUPERUSER attribute.", action)
	case !r.CreateRole || !r.Administers(role.Name):
		return Refused(action+" role", `Only roles with the CREATEROLE attribute and the ADMIN option on role "%s" may %s this role.`, role.Name, action)
	}
	return nil
}

func (r *Role) set(o *statement.RoleOptions) {
	assign(&r.Superuser, o.Superuser)
	assign(&r.Inherit, o.Inherit)
	assign(&r.CreateRole, o.CreateRole)
	assign(&r.CreateDB, o.CreateDB)
	assign(&r.Login, o.Login)
	assign(&r.Replication, o.Replication)
	assign(&r.BypassRLS, o.BypassRLS)
	assign(&r.ConnectionLimit, o.ConnectionLimit)
	assign(&r.Verifier, o.Verifier)
	r.ValidUntil = cmp.Or(o.ValidUntil, r.ValidUntil)
}

// CreateRole is CREATE ROLE. key must be one that no role has ever had.
func (e *Editor) CreateRole(c *statement.CreateRole, key string) error {
	user := e.Current()
	if !user.Superuser && !user.CreateRole {
		return Refused("create role", "Only roles with the CREATEROLE attribute may create roles.")
	}
	if err := cmp.Or(user.mayGive("create", &c.RoleOptions, func(b *bool) bool { return b != nil && *b }), e.checkFree(c.Name)); err != nil {
		return err
	}
	role := newRole(c.Name, ByStartUp)
	if role.set(&c.RoleOptions); !e.StartUp {
		role.Key, role.Origin = key, BySQL
	}
	e.change(func(s *State) { s.Roles = put(s.Roles, c.Name, role, true) })
	if !user.Superuser {
		if err := e.mention(user.Name); err != nil {
			return err
		}
		e.putMembership(Membership{Role: c.Name, Member: user.Name, Grantor: Bootstrap, Admin: true})
	}
	for _, g := range []statement.GrantRole{
		{Roles: c.InRoles, Members: []string{c.Name}},
		{Roles: []string{c.Name}, Members: c.Members},
		{Roles: []string{c.Name}, Members: c.Admins, Admin: new(true)},
	} {
		if err := e.GrantRole(&g); err != nil {
			return err
		}
	}
	return nil
}

// alterable returns a role that is not predefined.
func (e *Editor) alterable(name string) (*Role, error) {
	if isReserved(name) {
		return nil, sqlerr.New(reservedName, `role name "%s" is reserved`, name).WithDetail("Cannot alter reserved roles.")
	}
	return e.find(name)
}

// updateRole changes a copy of a role's record. A role of a start-up file is changed only until the server stops.
func (e *Editor) updateRole(role *Role, change func(*Role)) {
	apply := func(s *State) {
		changed := *cmp.Or(s.recorded(role.Name), newRole(role.Name, Outside))
		change(&changed)
		s.Roles = put(s.Roles, role.Name, &changed, true)
	}
	if role.Origin != ByStartUp || e.StartUp {
		e.change(apply)
		return
	}
	e.Shared = e.Shared.Copy()
	apply(e.Shared)
	e.Notices = append(e.Notices, sqlerr.New(sqlerr.Warning, `the change to role "%s" lasts only until pail stops`, role.Name).
		WithDetail("The --init file makes this role anew at each start."))
}

// decidedOutside is the error for a change to what the file of logins, or its absence, decides.
func decidedOutside(o *Outsider, what string) error {
	err := sqlerr.Unsupported(`%s user "%s"`, what, o.Name)
	if o.Listed {
		return err.WithDetail("The --users file defines this user.").WithHint("Change or delete its line there.")
	}
	return err.WithDetail("Without --users, a name that CREATE ROLE has not made is an admin's.")
}

// AlterRole is ALTER ROLE with options. Any role may change its own password.
func (e *Editor) AlterRole(c *statement.AlterRole) error {
	role, err := e.alterable(c.Name)
	if err != nil {
		return err
	}
	user, outsider := e.Current(), e.Outsider(c.Name)
	if ownPassword := user.Name == c.Name && c.RoleOptions == (statement.RoleOptions{Verifier: c.Verifier}); !ownPassword {
		if err := cmp.Or(user.mayManage("alter", role), user.mayGive("alter", &c.RoleOptions, func(b *bool) bool { return b != nil })); err != nil {
			return err
		}
	}
	options := c.RoleOptions
	switch changes := func(stated *bool, now bool) bool { return stated != nil && *stated != now }; {
	case c.Name == Bootstrap && changes(c.Superuser, true):
		return sqlerr.New(sqlerr.FeatureNotSupported, "permission denied to alter role").
			WithDetail("The bootstrap user must have the SUPERUSER attribute.")
	case outsider == nil:
	case changes(c.Superuser, role.Superuser) || changes(c.Login, role.Login):
		return decidedOutside(outsider, "changing LOGIN or SUPERUSER of")
	default: // the record must not keep these once the file has dropped the user
		options.Superuser, options.Login = nil, nil
	}
	e.updateRole(role, func(r *Role) {
		if r.set(&options); options.Verifier != nil && outsider != nil {
			r.Supersedes = outsider.Password
		}
		if options.Login != nil && r.Origin == Outside && r.Name != Bootstrap { // SQL takes over a role that the file has dropped
			r.Origin = BySQL
		}
	})
	return nil
}

// CommentOnRole is COMMENT ON ROLE.
func (e *Editor) CommentOnRole(c *statement.CommentOnRole) error {
	role, err := e.alterable(c.Name)
	if err == nil {
		err = e.Current().mayManage("comment on", role)
	}
	if err == nil {
		e.updateRole(role, func(r *Role) { r.Comment = c.Text })
	}
	return err
}

// RenameRole is ALTER ROLE ... RENAME TO.
func (e *Editor) RenameRole(from, to string) error {
	role, err := e.alterable(from)
	switch outsider := e.Outsider(from); {
	case err != nil:
		return err
	case from == e.Login || from == e.Authorized || from == e.user():
		return sqlerr.New(sqlerr.FeatureNotSupported, "session user cannot be renamed")
	case outsider != nil:
		return decidedOutside(outsider, "renaming")
	case role.Origin != BySQL:
		return sqlerr.Unsupported(`renaming role "%s", which no client has made,`, from)
	}
	if err := cmp.Or(e.checkFree(to), e.Current().mayManage("rename", role)); err != nil {
		return err
	}
	for _, o := range e.recordedObjects() {
		if e.Protection(o).mentions(from) || e.protectionIn(e.Saved, o).mentions(from) {
			e.update(o, func(p *Protection) { p.rename(from, to, true) })
		}
	}
	e.change(func(s *State) { s.renameRole(from, to) })
	return nil
}

func (s *State) renameRole(from, to string) {
	if r := s.Roles[from]; r != nil {
		renamed := *r
		renamed.Name = to
		s.Roles = put(put(s.Roles, from, nil, false), to, &renamed, true)
	}
	memberships, defaults, settings := map[string][]Membership{}, map[DefaultScope]ACL{}, map[SettingScope][]statement.Option{}
	for m := range s.AllMemberships() {
		m.Role, m.Member, m.Grantor = replaced(m.Role, from, to), replaced(m.Member, from, to), replaced(m.Grantor, from, to)
		memberships[m.Member] = append(memberships[m.Member], m)
	}
	for scope, acl := range s.Defaults {
		scope.Role = replaced(scope.Role, from, to)
		defaults[scope] = acl.renamed(from, to)
	}
	for scope, list := range s.Settings {
		scope.Role = replaced(scope.Role, from, to)
		settings[scope] = list
	}
	s.Memberships, s.Defaults, s.Settings = memberships, defaults, settings
}

// DropRole drops one role. others describes what else depends on it.
func (e *Editor) DropRole(name string, ifExists bool, others []string) error {
	user := e.Current()
	if !user.Superuser && !user.CreateRole {
		return Refused("drop role", "Only roles with the CREATEROLE attribute and the ADMIN option on the target roles may drop roles.")
	}
	role, err := e.find(name)
	switch outsider := e.Outsider(name); {
	case err != nil && ifExists:
		e.notice(sqlerr.SuccessfulCompletion, `role "%s" does not exist, skipping`, name)
		return nil
	case err != nil:
		return err
	case name == user.Name:
		return sqlerr.New(sqlerr.ObjectInUse, "current user cannot be dropped")
	case name == e.Login || name == e.Authorized:
		return sqlerr.New(sqlerr.ObjectInUse, "session user cannot be dropped")
	case user.mayManage("drop", role) != nil:
		return user.mayManage("drop", role)
	case FixedOIDs[name] != 0:
		return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop role %s because it is required by the database system", name)
	case outsider != nil && (outsider.Listed || e.Shared.recorded(name) == nil):
		return decidedOutside(outsider, "dropping")
	}
	lines := slices.Concat(e.dependents(name), others)
	if len(lines) == 0 && !e.StartUp { // a start-up file may have revoked what is still saved
		lines = (&View{Shared: e.Saved}).dependents(name)
	}
	if len(lines) > 0 {
		return sqlerr.New(sqlerr.DependentObjectsStillExist, `role "%s" cannot be dropped because some objects depend on it`, name).
			WithDetail("%s", strings.Join(lines[:min(len(lines), mostDependentsShown)], "\n"))
	}
	e.change(func(s *State) {
		s.Roles = put(s.Roles, name, nil, false)
		s.Settings = put(put(s.Settings, SettingScope{name, false}, nil, false), SettingScope{name, true}, nil, false)
		s.dropMemberships(func(m Membership) bool { return m.Role == name || m.Member == name })
	})
	return nil
}

const mostDependentsShown = 100
