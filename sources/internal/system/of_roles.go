package system

import (
	"fmt"
	"slices"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/types"
)

// ofRoles has the relations that tell of roles, their memberships and their settings.
func ofRoles(name string) source {
	switch name {
	case "pg_authid":
		return eachRole(func(v *View, r *authz.Role, out *rows) { role(v, r, out).optional("rolpassword", r.Verifier) })
	case "pg_roles":
		return eachRole(func(v *View, r *authz.Role, out *rows) {
			role(v, r, out).text("rolpassword", hiddenPassword).texts("rolconfig", v.roleSettings(r)...)
		})
	case "pg_user", "pg_shadow":
		return eachRole(func(v *View, r *authz.Role, out *rows) {
			if r.Login {
				user(v, r, out).optional("passwd", choose(name == "pg_user", hiddenPassword, r.Verifier))
			}
		})
	case "pg_group":
		return eachRole(group)
	case "pg_auth_members":
		return eachRole(memberships)
	case "pg_shdescription":
		return eachRole(func(v *View, r *authz.Role, out *rows) {
			if r.Comment != "" {
				out.add().oid("objoid", v.roleOID(r.Name)).oid("classoid", classOID("pg_authid")).text("description", r.Comment)
			}
		})
	case "pg_db_role_setting":
		return whole(1, sessionDefaults)
	case "enabled_roles":
		return eachRole(func(v *View, r *authz.Role, out *rows) {
			if v.Access.Current().Has(r.Name) {
				out.add().text("role_name", r.Name)
			}
		})
	case "applicable_roles", "administrable_role_authorizations":
		return eachRole(func(v *View, r *authz.Role, out *rows) {
			for _, m := range v.Access.Memberships(r.Name) {
				if (m.Admin || name == "applicable_roles") && v.Access.Current().Has(m.Member) {
					out.add().text("grantee", m.Member).text("role_name", m.Role).yes("is_grantable", m.Admin)
				}
			}
		})
	}
	return nil
}

func (v *View) allRoles() []*authz.Role {
	v.loadingRoles.Do(func() {
		v.roles, v.roleNames = v.Access.Roles(), map[uint32]string{}
		for _, r := range v.roles {
			v.roleNames[v.roleOID(r.Name)] = r.Name
		}
	})
	return v.roles
}

// roleOID is 0 for PUBLIC.
func (v *View) roleOID(name string) uint32 {
	if oid := authz.FixedOIDs[name]; oid != 0 || name == authz.Public {
		return oid
	}
	return v.IDs.ForKey("role " + v.Access.Shared.KeyOf(name))
}

// RoleName implements function.Catalog.
func (v *View) RoleName(oid uint32) string {
	v.allRoles()
	return v.roleNames[oid]
}

func (v *View) roleComment(oid uint32) string {
	if r := v.Access.Role(v.RoleName(oid)); r != nil {
		return r.Comment
	}
	return ""
}

func eachRole(fill func(*View, *authz.Role, *rows)) source {
	return whole(len(authz.FixedOIDs), func(v *View, out *rows) {
		for _, r := range v.allRoles() {
			fill(v, r, out)
		}
	})
}

// hiddenPassword stands for every password, as in PostgreSQL.
const hiddenPassword = "********"

func validUntil(r *authz.Role) types.Value {
	if r.ValidUntil == nil {
		return types.Null
	}
	return types.Value{Int: *r.ValidUntil}
}

func role(v *View, r *authz.Role, out *rows) *rows {
	return out.add().oid("oid", v.roleOID(r.Name)).text("rolname", r.Name).bool("rolsuper", r.Superuser).bool("rolinherit", r.Inherit).
		bool("rolcanlogin", r.Login).bool("rolcreaterole", r.CreateRole).bool("rolcreatedb", r.CreateDB).bool("rolreplication", r.Replication).
		bool("rolbypassrls", r.BypassRLS).int("rolconnlimit", r.ConnectionLimit).set("rolvaliduntil", validUntil(r))
}

func user(v *View, r *authz.Role, out *rows) *rows {
	return out.add().oid("usesysid", v.roleOID(r.Name)).text("usename", r.Name).bool("usesuper", r.Superuser).bool("usecreatedb", r.CreateDB).
		bool("userepl", r.Replication).bool("usebypassrls", r.BypassRLS).set("valuntil", validUntil(r)).texts("useconfig", v.roleSettings(r)...)
}

func (v *View) roleSettings(r *authz.Role) []string {
	return spelled(v.Access.Shared.Copy().Settings[authz.SettingScope{Role: r.Name}])
}

func group(v *View, r *authz.Role, out *rows) {
	if r.Login {
		return
	}
	var members []uint32
	for _, other := range v.allRoles() {
		if slices.ContainsFunc(v.Access.Memberships(other.Name), func(m authz.Membership) bool { return m.Role == r.Name }) {
			members = append(members, v.roleOID(other.Name))
		}
	}
	out.add().text("groname", r.Name).oid("grosysid", v.roleOID(r.Name)).oids("grolist", members)
}

func memberships(v *View, r *authz.Role, out *rows) {
	for _, m := range v.Access.Memberships(r.Name) {
		out.add().oid("oid", v.IDs.ForKey(fmt.Sprintf("membership %q %q %q", m.Role, m.Member, m.Grantor))).
			oid("roleid", v.roleOID(m.Role)).oid("member", v.roleOID(m.Member)).oid("grantor", v.roleOID(m.Grantor)).
			bool("admin_option", m.Admin).bool("inherit_option", m.Inherit).bool("set_option", m.Set)
	}
}

func sessionDefaults(v *View, out *rows) {
	for _, scope := range v.Access.Shared.SettingScopes() {
		out.add().oid("setdatabase", choose[uint32](scope.InDatabase, databaseOID, 0)).oid("setrole", v.roleOID(scope.Role)).
			texts("setconfig", spelled(v.Access.Shared.Settings[scope])...)
	}
}
