package authz

import (
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

func (s DefaultScope) String() string {
	things := strings.Replace(noun(s.Kind), "table", "relation", 1) + "s"
	if s.Schema == "" {
		return "default privileges on new " + things + " belonging to role " + s.Role
	}
	return "default privileges on new " + things + " belonging to role " + s.Role + " in schema " + s.Schema
}

// initial is the scope's ACL before any ALTER DEFAULT PRIVILEGES. The defaults for a schema only add to those for all
// schemas.
func (s DefaultScope) initial() ACL {
	if s.Schema != "" {
		return ACL{}
	}
	return Initial(s.Kind, s.Role)
}

func (s *State) defaultACL(scope DefaultScope) ACL {
	if acl, ok := s.orEmpty().Defaults[scope]; ok {
		return acl
	}
	return scope.initial()
}

func (s *State) putDefault(scope DefaultScope, acl ACL) {
	s.Defaults = put(s.Defaults, scope, acl, !sameItems(acl, scope.initial()))
}

func sameItems(a, b ACL) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(i Item) bool { return !slices.Contains(b, i) })
}

// newACL returns the ACL of an object that a role makes now. It is nil if that is the initial one.
func (s *State) newACL(o Object, owner string) ACL {
	if len(s.orEmpty().Defaults) == 0 {
		return nil
	}
	acl := s.defaultACL(DefaultScope{owner, "", o.Kind})
	if o.Schema != "" {
		acl = acl.with(s.defaultACL(DefaultScope{owner, o.Schema, o.Kind})...)
	}
	if sameItems(acl, Initial(o.Kind, owner)) {
		return nil
	}
	return acl
}

// DefaultOwners returns the roles whose default privileges a statement is about.
func (v *View) DefaultOwners(c *statement.AlterDefaultPrivileges) []string {
	if len(c.Roles) == 0 {
		return []string{v.creator()}
	}
	roles := slices.Clone(c.Roles)
	for i, role := range roles {
		if o := v.Outsider(role); o != nil && o.Admin {
			roles[i] = Bootstrap
		}
	}
	return roles
}

// AlterDefaults is ALTER DEFAULT PRIVILEGES. An object with no recorded protection follows Bootstrap's defaults, which
// is how they reach a table that appears in the lake. Existing objects must not change, so their present protection is
// recorded first.
func (e *Editor) AlterDefaults(c *statement.AlterDefaultPrivileges, existing []Object) error {
	owners, schemas := e.DefaultOwners(c), c.Schemas
	if len(schemas) == 0 {
		schemas = []string{""}
	} else if c.Kind == statement.SchemaObject {
		return sqlerr.New(invalidGrantOperation, "cannot use IN SCHEMA clause when using GRANT/REVOKE ON SCHEMAS")
	}
	if err := e.mention(owners...); err != nil {
		return err
	}
	if user := e.Current(); slices.ContainsFunc(owners, func(role string) bool { return !user.Has(role) }) {
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to change default privileges")
	}
	if err := e.CheckGrantees(&c.Grant); err != nil {
		return err
	}
	for _, o := range existing {
		if e.Shared.Recorded(o) == nil || !e.StartUp && e.Saved.Recorded(o) == nil {
			e.update(o, func(*Protection) {})
		}
	}
	e.change(func(s *State) {
		for _, owner := range owners {
			for _, schema := range schemas {
				scope := DefaultScope{owner, schema, c.Kind}
				for _, grantee := range c.Grantees {
					s.putDefault(scope, e.apply(&c.Grant, s.defaultACL(scope), owner, itemOf(&c.Grant, grantee, owner, c.Privileges)))
				}
			}
		}
	})
	return nil
}

// SettingsOf returns the settings that a role's sessions begin with. If a name occurs twice, the later one wins.
func (s *State) SettingsOf(role string) (all []statement.Option) {
	for _, scope := range []SettingScope{{"", false}, {"", true}, {role, false}, {role, true}} {
		all = append(all, s.orEmpty().Settings[scope]...)
	}
	return all
}

// SetDefault is ALTER ROLE or ALTER DATABASE with SET or RESET. isLimit picks the settings that no role may change for itself.
func (e *Editor) SetDefault(c *statement.SetDefault, isLimit func(name string) bool) error {
	user := e.Current()
	administers := user.Superuser
	switch {
	case c.Role == "" && c.InDatabase && !user.Owns(Database):
		return NotOwner(statement.DatabaseObject, "")
	case c.Role == "" && !c.InDatabase && !user.Superuser:
		return Refused("alter setting", "Only roles with the SUPERUSER attribute may alter settings globally.")
	case c.Role != "":
		role, err := e.alterable(c.Role)
		if err != nil {
			return err
		}
		err = user.mayManage("alter", role)
		if administers = err == nil; !administers && role.Name != user.Name {
			return err
		}
		if err := e.mention(c.Role); err != nil {
			return err
		}
	}
	if !administers && isLimit(c.Name) {
		return sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied to set parameter "%s"`, c.Name)
	}
	scope := SettingScope{c.Role, c.InDatabase}
	e.change(func(s *State) {
		list := slices.Clone(s.Settings[scope])
		switch i := slices.IndexFunc(list, func(o statement.Option) bool { return o.Name == c.Name }); {
		case c.Value == nil:
			list = slices.DeleteFunc(list, func(o statement.Option) bool {
				return o.Name == c.Name || c.Name == "" && (administers || !isLimit(o.Name))
			})
		case i >= 0:
			list[i].Value = *c.Value
		default:
			list = append(list, statement.Option{Name: c.Name, Value: *c.Value})
		}
		s.Settings = put(s.Settings, scope, list, len(list) > 0)
	})
	return nil
}
