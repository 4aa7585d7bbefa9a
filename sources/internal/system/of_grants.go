package system

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/function/builtin/textual"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/catalog"
)

// ofGrants has the relations that tell of privileges and policies, besides the columns of type aclitem[].
func ofGrants(name string) source {
	// A role_ view leaves out what is only granted to PUBLIC.
	public := !strings.HasPrefix(name, "role_")
	switch name {
	case "pg_default_acl":
		return whole(1, defaultPrivileges)
	case "pg_init_privs":
		return whole(128, initialPrivileges)
	case "pg_policy":
		return eachPolicy(policy)
	case "pg_policies":
		return eachPolicy(policySummary)
	case "table_privileges", "role_table_grants":
		return eachRelation(func(r *relation, out *rows) { tablePrivileges(r, public, out) })
	case "column_privileges", "role_column_grants":
		return eachRelationsColumns(func(r *relation, out *rows) { columnPrivileges(r, public, out) })
	case "usage_privileges", "role_usage_grants":
		return whole(2, func(v *View, out *rows) { usagePrivileges(v, public, out) })
	}
	return nil
}

func (s schema) object() authz.Object {
	return authz.Schema(choose(s.oid == temporarySchemaOID, catalog.TemporarySchema, s.name))
}

// Rights is Access, for the functions that tell of privileges.
func (v *View) Rights() *authz.View { return v.Access }

// Object returns the relation, the schema or the server that has an OID.
func (v *View) Object(kind statement.ObjectKind, oid uint32) (_ authz.Object, exists bool) {
	switch kind {
	case statement.TableObject:
		if r := v.loaded().byOID[oid]; r != nil {
			return r.object(), true
		}
	case statement.FunctionObject:
		if r := v.loaded().functionsByOID[oid]; r != nil {
			return r.object(), true
		}
	case statement.SchemaObject:
		if i := slices.IndexFunc(v.allSchemas(), func(s schema) bool { return s.oid == oid }); i >= 0 {
			return v.allSchemas()[i].object(), true
		}
	case statement.ServerObject:
		for _, name := range v.serverNames() {
			if v.serverOID(name) == oid {
				return authz.Server(name), true
			}
		}
	default:
		return authz.Database, oid == databaseOID
	}
	return authz.Object{}, false
}

// ServerOID is 0 if there is no server of that name.
func (v *View) ServerOID(name string) uint32 {
	if !slices.Contains(v.serverNames(), name) {
		return 0
	}
	return v.serverOID(name)
}

func (v *View) serverNames() []string {
	names := []string{catalog.FilesServer}
	for _, s := range v.Servers() {
		names = append(names, s.Name)
	}
	return names
}

func (r *relation) owned() bool { return r.view.Access.Current().Owns(r.object()) }

// known reports whether information_schema shows the relation to the user, who must have some privilege on it.
func (r *relation) known() bool {
	user := r.view.Access.Current()
	whole, options := user.Held(r.object())
	some, _ := user.OnAnyColumn(r.object())
	return whole|options|some != 0
}

func (r *relation) readsOwned() []*relation {
	return slices.DeleteFunc(r.reads(), func(used *relation) bool { return !used.owned() })
}

// grant is a row of one of information_schema's views of privileges.
type grant struct {
	grantor, grantee, privilege string
	grantable                   bool
}

func (g grant) fill(out *rows) *rows {
	return out.text("grantor", g.grantor).text("grantee", cmp.Or(g.grantee, "PUBLIC")).text("privilege_type", g.privilege).
		yes("is_grantable", g.grantable)
}

// grants lists, once each, those among some privileges that the user has granted or been granted.
func (v *View) grants(acl authz.ACL, owner string, among statement.Privileges, public bool) (all []grant) {
	user := v.Access.Current()
	for _, item := range acl {
		toPublic := item.Grantee == authz.Public
		if !user.Has(item.Grantor) && !choose(toPublic, public, user.Has(item.Grantee)) {
			continue
		}
		for privilege, name := range (item.Privileges & among).Each() {
			g := grant{item.Grantor, item.Grantee, name, item.Options&privilege != 0 || v.Access.Rights(item.Grantee).Has(owner)}
			if !slices.Contains(all, g) {
				all = append(all, g)
			}
		}
	}
	return all
}

func tablePrivileges(r *relation, public bool, out *rows) {
	p := r.protection()
	for _, g := range r.view.grants(p.Granted(statement.TableObject), p.Owner, statement.TableObject.Privileges(), public) {
		g.fill(r.addRow(out)).yes("with_hierarchy", g.privilege == "SELECT")
	}
}

func columnPrivileges(r *relation, public bool, out *rows) {
	p := r.protection()
	acl := p.Granted(statement.TableObject)
	if len(p.Columns) == 0 && r.view.grants(acl, p.Owner, statement.ColumnPrivileges, public) == nil {
		return // without opening its files
	}
	for _, c := range r.columns(out.ctx) {
		for _, g := range r.view.grants(slices.Concat(acl, p.Columns[c.Name]), p.Owner, statement.ColumnPrivileges, public) {
			g.fill(r.addRow(out)).text("column_name", c.Name)
		}
	}
}

func usagePrivileges(v *View, public bool, out *rows) {
	for _, name := range v.serverNames() {
		p := v.Access.Protection(authz.Server(name))
		for _, g := range v.grants(p.Granted(statement.ServerObject), p.Owner, statement.MayUse, public) {
			named(g.fill(out.add()), "object", v.Server.Database(), "", name).text("object_type", "FOREIGN SERVER")
		}
	}
}

func defaultPrivileges(v *View, out *rows) {
	letters := map[statement.ObjectKind]string{
		statement.TableObject: "r", statement.SchemaObject: "n", statement.SequenceObject: "S", statement.FunctionObject: "f",
	}
	for _, scope := range v.Access.Shared.DefaultScopes() {
		out.add().oid("oid", v.IDs.ForKey(scope.String())).oid("defaclrole", v.roleOID(scope.Role)).
			text("defaclobjtype", letters[scope.Kind]).acl("defaclacl", v.Access.Shared.Defaults[scope])
		if scope.Schema != "" {
			out.oid("defaclnamespace", v.schema(scope.Schema).oid)
		}
	}
}

// initialPrivileges tells pg_dump which grants it need not repeat.
func initialPrivileges(v *View, out *rows) {
	add := func(class string, oid uint32, o authz.Object) {
		if acl := authz.BuiltIn(o); acl != nil {
			out.add().oid("objoid", oid).oid("classoid", classOID(class)).text("privtype", "i").acl("initprivs", acl)
		}
	}
	add("pg_foreign_server", filesServerOID, authz.Server(catalog.FilesServer))
	for _, s := range v.allSchemas() {
		add("pg_namespace", s.oid, s.object())
	}
	for _, r := range v.loaded().relations {
		add("pg_class", r.oid, r.object())
	}
}

func eachPolicy(fill func(*relation, *statement.Policy, *rows)) source {
	return whole(1, func(v *View, out *rows) {
		for o, p := range v.Access.Objects() {
			for i := 0; i < len(p.Policies) && v.loaded().byName[o.Name] != nil; i++ {
				fill(v.loaded().byName[o.Name], p.Policies[i], out.add())
			}
		}
	})
}

func policy(r *relation, p *statement.Policy, out *rows) {
	roles := make([]uint32, len(p.Roles))
	for i, name := range p.Roles {
		roles[i] = r.view.roleOID(name)
	}
	out.oid("oid", r.view.IDs.ForKey(fmt.Sprint("policy ", r.oid, " ", p.Name))).text("polname", p.Name).oid("polrelid", r.oid).
		text("polcmd", cmp.Or(authz.Item{Privileges: p.Command}.Letters(), "*")).bool("polpermissive", !p.Restrictive).oids("polroles", roles).
		optional("polqual", r.condition(p.Using)).optional("polwithcheck", r.condition(p.Check))
}

func policySummary(r *relation, p *statement.Policy, out *rows) {
	roles := make([]string, len(p.Roles))
	for i, name := range p.Roles {
		roles[i] = cmp.Or(name, "public")
	}
	out.text("schemaname", r.schema.name).text("tablename", r.name.Name).text("policyname", p.Name).text("cmd", "ALL").
		text("permissive", choose(p.Restrictive, "RESTRICTIVE", "PERMISSIVE")).texts("roles", roles...).
		optional("qual", r.condition(p.Using)).optional("with_check", r.condition(p.Check))
	for _, name := range p.Command.Each() {
		out.text("cmd", name)
	}
}

// condition returns that of one of the table's policies as it was written, but for the names that have changed since.
func (r *relation) condition(stored *statement.View) string {
	if stored == nil {
		return ""
	}
	own, others := stored.Uses[0], *stored
	others.Uses = slices.Clone(stored.Uses)
	others.Uses[0].Mentions = own.Mentions[min(1, len(own.Mentions)):] // the first comes before the condition
	sql := (&relation{Relation: &catalog.Relation{View: &others}, view: r.view}).Definition()
	sql = strings.TrimSuffix(sql[len(" "+statement.ConditionPrefix(own.Written)):], ";")
	renamed := map[string]string{own.Written.Name: r.name.Name}
	for _, c := range own.Columns {
		if i := slices.IndexFunc(r.Columns, func(now statement.ColumnDefinition) bool { return own.Is(c, r.ID, now) }); i >= 0 && c.Read {
			renamed[c.Name] = r.Columns[i].Name
		}
	}
	return wordsAndLiterals.ReplaceAllStringFunc(sql, func(word string) string {
		if names, _ := settings.SplitNames(word, "."); len(names) == 1 && renamed[names[0]] != "" && renamed[names[0]] != names[0] {
			return textual.QuoteIdentifier(renamed[names[0]])
		}
		return word
	})
}

var wordsAndLiterals = regexp.MustCompile(`'[^']*'|(?:"[^"]*")+|[\pL_][\pL\d_$]*`)
