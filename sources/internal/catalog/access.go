package catalog

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

// Access returns the roles, grants and policies that are in force: the saved ones, as a start-up file has changed them.
func (d Definitions) Access() *authz.State {
	return cmp.Or(d.layer(Transient).access, d.layer(Saved).access)
}

// TemporaryAccess is Access for a connection's own relations.
func (d Definitions) TemporaryAccess() *authz.State { return d.layer(Temporary).access }

// View returns the state of access as the editor's session sees it.
func (e *Editor) View() *authz.View {
	return &authz.View{Session: e.Session, Shared: e.Access(), Temporary: e.TemporaryAccess()}
}

// EditAccess makes a change to roles, grants or policies.
func (e *Editor) EditAccess(edit func(*authz.Editor) error) error {
	a := &authz.Editor{View: *e.View(), Saved: e.layer(Saved).access, StartUp: e.Lifetime == Transient}
	if err := edit(a); err != nil {
		return err
	}
	e.Notices = append(e.Notices, a.Notices...)
	if a.Temporary != e.TemporaryAccess() {
		e.change(Temporary, statement.Name{}, func(l *layer) { l.access = a.Temporary })
	}
	if a.Shared != e.Access() && (a.Shared != a.Saved || e.layer(Transient).access != nil) {
		e.change(Transient, statement.Name{}, func(l *layer) { l.access = a.Shared })
	}
	if a.Saved == e.layer(Saved).access {
		return nil
	}
	if a.TouchedOthers {
		a.Touched = []statement.Name{{}}
	}
	for _, name := range a.Touched {
		e.change(Saved, name, func(l *layer) { l.access = a.Saved })
	}
	return nil
}

// protect gives a new object its owner, who is the current user unless one is named.
func (e *Editor) protect(o authz.Object, owner string) error {
	return e.EditAccess(func(a *authz.Editor) error { return a.Create(o, owner) })
}

// protectRelation is protect for a relation that is about to be put. Grants go by name, so some keep those that the name has.
func (e *Editor) protectRelation(r *Relation) error {
	o := authz.Relation(r.Name)
	switch {
	case r.Sequence != nil, r.Function != nil && (r.Lifetime != Transient || e.Access().Recorded(o) == nil):
		return e.EditAccess(func(a *authz.Editor) error { return a.CreateOfKind(o, r.Kind) })
	case r.Lifetime == Transient && e.Saved(r.Name) == nil: // what clients have granted on it must outlast a restart
		return nil
	case r.Kind != statement.ForeignTableObject || r.Lifetime == Temporary || e.undefined(r.Name) == nil:
		return e.protect(o, "")
	case !e.View().Current().Owns(o):
		return authz.NotOwner(statement.TableObject, r.Name.Name)
	}
	return nil // it declares a table of the lake anew, which must not shed its policies
}

func (e *Editor) unprotect(o authz.Object) {
	_ = e.EditAccess(func(a *authz.Editor) error {
		a.Forget(o)
		return nil
	})
}

func (e *Editor) moveProtection(from, to authz.Object) error {
	return e.EditAccess(func(a *authz.Editor) error { return a.Rename(from, to) })
}

// unprotectRelation follows the drop of a relation. A table of the lake that it was hiding keeps the name's grants.
func (e *Editor) unprotectRelation(r *Relation) {
	declared := r.Kind == statement.ForeignTableObject && r.Lifetime < Temporary
	if !declared || e.undefined(r.Name) == nil {
		e.unprotect(authz.Relation(r.Name))
	}
}

// policiesNeeding returns the policies that name some relations, and are on other tables.
func (e *Editor) policiesNeeding(doomed []*Relation) (policies []authz.TablePolicy, described []dependent) {
	for _, r := range doomed {
		for _, p := range e.View().PoliciesUsing(r.Name) {
			goes := slices.ContainsFunc(doomed, func(other *Relation) bool { return other.Name == p.Table })
			if !goes && !slices.Contains(policies, p) {
				policies, described = append(policies, p), append(described, dependent{p.String(), r.describe()})
			}
		}
	}
	return policies, described
}

func (e *Editor) dropPolicies(policies []authz.TablePolicy) {
	for _, p := range policies {
		_ = e.EditAccess(func(a *authz.Editor) error { return a.DropPolicy(p.Table, p.Name, false) }) // one that is gone will do
	}
}

// policiesReading returns the policies that read a column, and whether any of them knows it only by its name.
func (e *Editor) policiesReading(table *Relation, c statement.ColumnDefinition) (policies []authz.TablePolicy, byName bool) {
	for _, p := range e.View().PoliciesUsing(table.Name) {
		for _, condition := range p.Conditions() {
			reads, named := (&Relation{View: condition}).reads(table, c)
			byName = byName || named
			if reads && !slices.Contains(policies, p) {
				policies = append(policies, p)
			}
		}
	}
	return policies, byName
}

// releaseFromPolicies is releaseColumn for policies. The column's grants follow later, with those of all the others.
func (e *Editor) releaseFromPolicies(table *Relation, before statement.ColumnDefinition, after *statement.AlteredColumn) error {
	switch policies, byName := e.policiesReading(table, before); {
	case len(policies) > 0 && after.Retyped:
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot alter type of a column used in a policy definition").
			WithDetail("%s depends on column %q", policies[0], before.Name)
	case byName:
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot rename a column that a policy finds by its name").
			WithDetail("%s depends on column %q", policies[0], before.Name)
	}
	return nil
}

// moveColumnGrants has the grants on columns follow their new names. An empty name is that of a dropped column.
func (e *Editor) moveColumnGrants(relation statement.Name, names map[string]string) error {
	return e.EditAccess(func(a *authz.Editor) error {
		a.MoveColumns(relation, names)
		return nil
	})
}

// CheckPolicy fails if another transaction has changed what a new condition was bound to.
func (e *Editor) CheckPolicy(conditions ...*statement.View) error {
	for _, condition := range conditions {
		if condition == nil {
			continue
		}
		if err := e.checkUses(condition); err != nil {
			return err
		}
	}
	return nil
}

// SetViewOptions is ALTER VIEW with SET or RESET. An empty value resets an option.
func (e *Editor) SetViewOptions(name statement.Name, changes []statement.Option) error {
	old := e.Defined(name)
	if old == nil || old.View == nil {
		return WrongKind(statement.ViewObject, name)
	}
	r := *old
	for _, change := range changes {
		r.Options = slices.DeleteFunc(slices.Clone(r.Options), func(o statement.Option) bool { return o.Name == change.Name })
		if change.Value != "" {
			r.Options = append(r.Options, change)
		}
	}
	r.Lifetime = max(r.Lifetime, e.Lifetime)
	e.Put(&r)
	return nil
}

// MappingsOf returns a user's own, on all servers.
func (d Definitions) MappingsOf(user string) (found []*Mapping) {
	for _, s := range d.Servers() {
		if m := d.Mapping(statement.Mapping{Server: s.Name, User: user}); m != nil {
			found = append(found, m)
		}
	}
	return found
}

// checkUnmapped keeps all but superusers from taking a name that has a user mapping, and so someone else's credentials.
func (e *Editor) checkUnmapped(name string) error {
	if mappings := e.MappingsOf(name); mappings != nil && !e.View().Current().Superuser {
		return authz.Refused("take the name of a user mapping", "There is a %s.", mappings[0].describe())
	}
	return nil
}

// CreateRole is CREATE ROLE.
func (e *Editor) CreateRole(c *statement.CreateRole, key string) error {
	return cmp.Or(e.EditAccess(func(a *authz.Editor) error { return a.CreateRole(c, key) }), e.checkUnmapped(c.Name))
}

// RenameRole is ALTER ROLE ... RENAME TO. The role's user mappings follow.
func (e *Editor) RenameRole(from, to string) error {
	if err := cmp.Or(e.EditAccess(func(a *authz.Editor) error { return a.RenameRole(from, to) }), e.checkUnmapped(to)); err != nil {
		return err
	}
	for _, m := range e.MappingsOf(from) {
		moved := *m
		moved.User = to
		e.removeMapping(m.Mapping, e.Lifetime)
		e.ReplaceMapping(moved)
	}
	return nil
}

// DropRole is DROP ROLE.
func (e *Editor) DropRole(c *statement.DropRole) error {
	for _, name := range c.Names {
		var mappings []string
		for _, m := range e.MappingsOf(name) {
			mappings = append(mappings, "owner of "+m.describe())
		}
		if err := e.EditAccess(func(a *authz.Editor) error { return a.DropRole(name, c.IfExists, mappings) }); err != nil {
			return err
		}
	}
	return nil
}

// DropOwned is DROP OWNED. It drops only what SQL has defined: never a table of the lake or of a mounted server.
func (e *Editor) DropOwned(c *statement.DropOwned) error {
	var owned []authz.Object
	if err := e.EditAccess(func(a *authz.Editor) (err error) {
		owned, err = a.Owned("drop", c.Roles)
		return err
	}); err != nil {
		return err
	}
	var relations []*Relation
	var subjects []string
	var others []statement.Drop
	for _, o := range owned {
		switch r, name := e.Defined(o.Name), o.Name.Name; {
		case o.Kind == statement.TableObject && r != nil:
			relations, subjects = append(relations, r), append(subjects, r.describe())
		case o.Kind == statement.SchemaObject && name != PublicSchema && !e.Discovered.HasSchema(name) && e.MountOn(name) == nil,
			o.Kind == statement.ServerObject && name != FilesServer:
			others = append(others, statement.Drop{Kind: o.Kind, Names: []statement.Name{o.Name}, IfExists: true, Cascade: c.Cascade})
		}
	}
	if err := e.dropAll(subjects, relations, e.dependents(relations), c.Cascade); err != nil {
		return err
	}
	for _, role := range c.Roles {
		for _, m := range e.MappingsOf(role) {
			e.removeMapping(m.Mapping, e.Lifetime)
		}
	}
	for _, drop := range others {
		if err := e.Drop(drop); err != nil {
			return err
		}
	}
	return e.EditAccess(func(a *authz.Editor) error {
		for _, role := range c.Roles {
			a.RevokeAll(role)
		}
		return nil
	})
}
