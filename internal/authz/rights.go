package authz

import (
	"slices"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

// Rights are what one role may do.
type Rights struct {
	*Role
	view *View
	// inherited are the roles whose privileges it has, itself first.
	inherited []string
}

// Rights returns those of a role. A name that is no role has those of Public.
func (v *View) Rights(name string) *Rights {
	r := &Rights{Role: v.Role(name), view: v}
	if r.Role == nil {
		r.Role = &Role{Name: name}
		return r
	}
	r.inherited = v.reach(name, func(m Membership) bool { return m.Inherit })
	if name == Bootstrap && !r.Superuser { // the file of logins lists it as a reader, who must not own everything
		r.inherited = r.inherited[1:]
	}
	return r
}

// Current returns the rights of the current user.
func (v *View) Current() *Rights { return v.Rights(v.user()) }

func (r *Rights) inherits(role string) bool { return slices.Contains(r.inherited, role) }

// Has reports whether it has a role's privileges.
func (r *Rights) Has(role string) bool { return r.Superuser || r.inherits(role) }

// MemberOf reports whether it is a member of a role, in any way.
func (r *Rights) MemberOf(role string) bool {
	return r.Superuser || slices.Contains(r.view.reach(r.Name, anyMembership), role)
}

// MaySet reports whether it may SET ROLE to a role.
func (r *Rights) MaySet(role string) bool {
	return r.Superuser || slices.Contains(r.view.reach(r.Name, func(m Membership) bool { return m.Set }), role)
}

// Administers reports whether it has the admin option of a role.
func (r *Rights) Administers(role string) bool {
	return r.Superuser || r.view.firstAdmin(r.view.reach(r.Name, anyMembership), role) != ""
}

// firstAdmin returns the first of some roles that has the admin option of a role itself, or "".
func (v *View) firstAdmin(among []string, role string) string {
	for _, member := range among {
		if slices.ContainsFunc(v.Memberships(member), func(m Membership) bool { return m.Role == role && m.Admin }) {
			return member
		}
	}
	return ""
}

// Protection returns an object's owner, privileges and policies. An object with none recorded is treated as if
// Bootstrap had just created it.
func (v *View) Protection(o Object) *Protection { return v.protectionIn(v.stateOf(o), o) }

func (v *View) stateOf(o Object) *State {
	if o.temporary() {
		return v.Temporary
	}
	return v.Shared
}

func (v *View) protectionIn(s *State, o Object) *Protection {
	switch p := s.Recorded(o); {
	case p != nil:
		return p
	case o.temporary() && v.Login != "":
		return &Protection{Owner: v.Login}
	}
	if acl := BuiltIn(o); acl != nil {
		return &Protection{Owner: Bootstrap, ACL: acl}
	}
	return &Protection{Owner: Bootstrap, ACL: s.newACL(o, Bootstrap)}
}

// BuiltIn returns the ACL that one of the system's own objects starts with, and nil for any other object.
func BuiltIn(o Object) ACL {
	switch {
	case o == Schema(publicSchema), o == Server(filesServer), o.Kind == statement.SchemaObject && isSystemSchema(o.Name.Name):
		return Initial(o.Kind, Bootstrap).with(Item{Public, Bootstrap, statement.MayUse, 0})
	case isSecret(o):
		return Initial(o.Kind, Bootstrap)
	case IsSystem(o):
		return Initial(o.Kind, Bootstrap).with(Item{Public, Bootstrap, statement.MaySelect, 0})
	}
	return nil
}

// These relations of the system's lie outside its two schemas.
var (
	History   = statement.Name{Schema: "pail", Name: "query_history"}
	Refreshes = statement.Name{Schema: "pail", Name: "materialized_views"}
	Advice    = statement.Name{Schema: "pail", Name: "advice"}
)

// InPailSchema reports whether a name is one of those three.
func InPailSchema(name statement.Name) bool {
	return name == History || name == Refreshes || name == Advice
}

func isSystemSchema(name string) bool { return name == "pg_catalog" || name == "information_schema" }

// IsSystem reports whether an object is a relation of the system's.
func IsSystem(o Object) bool {
	return isSystemSchema(o.Schema) || InPailSchema(o.Name)
}

// isSecret is true of the relations that show verifiers. In PostgreSQL pg_read_all_data may read them, but here
// that role comes with every reader's login.
func isSecret(o Object) bool {
	return o.Schema == "pg_catalog" && (o.Name.Name == "pg_authid" || o.Name.Name == "pg_shadow")
}

// Owns reports whether it has the rights of an object's owner.
func (r *Rights) Owns(o Object) bool { return r.Superuser || r.owns(o, r.view.Protection(o)) }

func (r *Rights) owns(o Object, p *Protection) bool { return r.is(o, p.Owner) }

// is reports whether a role's privileges on an object, or its ownership, extend to r.
func (r *Rights) is(o Object, role string) bool {
	return role == Public || r.inherits(role) || o.temporary() && role == r.Name
}

// options returns the grant options that it has by an ACL. An owner has all.
func (r *Rights) options(a ACL, owner string) privileges {
	if r.inherits(owner) {
		return ^privileges(0)
	}
	_, options := a.held(r.inherits)
	return options
}

// Held returns its privileges on the whole of an object, and those that it may grant.
func (r *Rights) Held(o Object) (granted, options statement.Privileges) {
	if all := grantable(o); r.Superuser {
		return all, all
	}
	if o == Schema(temporarySchema) {
		if granted, _ = r.Held(Database); granted&statement.MayCreateTemporary == 0 {
			return statement.MayUse, 0
		}
		return statement.MayUse | statement.MayCreate, 0
	}
	granted, options = r.Granted(o)
	return granted | r.predefined(o), options
}

// grantable returns all the privileges that an object can have. For a relation they include those of sequences and
// functions, since an Object does not say which kind of relation it is.
func grantable(o Object) statement.Privileges {
	if o.Kind == statement.TableObject {
		return o.Kind.Privileges() | statement.MayUse | statement.MayExecute
	}
	return o.Kind.Privileges()
}

// Granted is Held without what comes of being a superuser, or a member of a predefined role.
func (r *Rights) Granted(o Object) (granted, options statement.Privileges) {
	p := r.view.Protection(o)
	granted, options = p.Granted(o.Kind).held(func(role string) bool { return r.is(o, role) })
	if r.owns(o, p) {
		options = grantable(o)
	}
	return granted, options
}

func (r *Rights) predefined(o Object) (granted privileges) {
	reads, writes := r.inherits(ReadAllData), r.inherits(WriteAllData)
	if o.Kind == statement.SchemaObject && (reads || writes) {
		return statement.MayUse
	}
	if o.Kind == statement.TableObject && reads && !isSecret(o) {
		granted |= statement.MaySelect
	}
	if o.Kind == statement.TableObject && writes && !IsSystem(o) {
		granted |= statement.MayInsert | statement.MayUpdate | statement.MayDelete
	}
	return granted
}

// OnColumn returns what it has been granted on one column of a relation, beside what it holds on the whole.
func (r *Rights) OnColumn(o Object, column string) (granted, options statement.Privileges) {
	return r.view.Protection(o).Columns[column].held(func(role string) bool { return r.is(o, role) })
}

// OnAnyColumn is OnColumn, added up over all columns.
func (r *Rights) OnAnyColumn(o Object) (granted, options statement.Privileges) {
	for _, acl := range r.view.Protection(o).Columns {
		more, moreOptions := acl.held(func(role string) bool { return r.is(o, role) })
		granted, options = granted|more, options|moreOptions
	}
	return granted, options
}

// May reports whether it has a privilege on a whole object, or else on each of the given columns. If none is given, any
// column will do.
func (r *Rights) May(o Object, privilege statement.Privileges, columns ...string) bool {
	if granted, _ := r.Held(o); granted&privilege != 0 {
		return true
	}
	if len(columns) == 0 {
		granted, _ := r.OnAnyColumn(o)
		return granted&privilege != 0
	}
	return !slices.ContainsFunc(columns, func(column string) bool {
		granted, _ := r.OnColumn(o, column)
		return granted&privilege == 0
	})
}

// Secured reports whether a table's row security applies to it.
func (r *Rights) Secured(table statement.Name) bool {
	if r.Superuser || r.BypassRLS {
		return false
	}
	o := Relation(table)
	p := r.view.Protection(o)
	return p.RowSecurity && (p.Force || !r.owns(o, p))
}

// Policies returns those of a table that name it, or a role whose privileges it has.
func (r *Rights) Policies(table statement.Name) []*statement.Policy {
	o := Relation(table)
	return without(r.view.Protection(o).Policies, func(p *statement.Policy) bool {
		return !slices.ContainsFunc(p.Roles, func(role string) bool { return r.is(o, role) })
	})
}

// SeesAllOf reports whether no row and no column of a relation is hidden from it.
func (r *Rights) SeesAllOf(relation statement.Name) bool {
	granted, _ := r.Held(Relation(relation))
	return granted&statement.MaySelect != 0 && !r.Secured(relation)
}

// Denied is the error for a missing privilege on an object of some kind.
func Denied(kind statement.ObjectKind, name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for %s", described(kind, name))
}

// NotOwner is the error for what only an object's owner may do.
func NotOwner(kind statement.ObjectKind, name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InsufficientPrivilege, "must be owner of %s", described(kind, name))
}

func described(kind statement.ObjectKind, name string) string {
	if kind == statement.ForeignTableObject { // clients see it as an ordinary table
		kind = statement.TableObject
	}
	if name == "" {
		return "the " + noun(kind)
	}
	return noun(kind) + " " + name
}

// Refused is the error for an action that needs what the detail says.
func Refused(action, detail string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to %s", action).WithDetail(detail, args...)
}

// NoRole is the error for a role that does not exist.
func NoRole(name string) *sqlerr.Error {
	if name == Public {
		name = "public"
	}
	return sqlerr.New(sqlerr.UndefinedObject, `role "%s" does not exist`, name)
}

// CheckSet fails unless it may SET ROLE to a role, as it must to give that role an object.
func (r *Rights) CheckSet(role string) error {
	switch {
	case r.view.Role(role) == nil:
		return NoRole(role)
	case !r.MaySet(role):
		return sqlerr.New(sqlerr.InsufficientPrivilege, `must be able to SET ROLE "%s"`, role)
	}
	return nil
}
