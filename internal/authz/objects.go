package authz

import (
	"cmp"
	"iter"
	"slices"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

// Objects yields the objects that have a recorded protection.
func (v *View) Objects() iter.Seq2[Object, *Protection] {
	return func(yield func(Object, *Protection) bool) {
		for _, s := range []*State{v.Shared, v.Temporary} {
			for o, p := range s.Objects() {
				if !yield(o, p) {
					return
				}
			}
		}
	}
}

// Create gives a new object its owner, and that role's default privileges. The owner is empty for the current user.
func (e *Editor) Create(o Object, owner string) error {
	if o.temporary() {
		p := &Protection{Owner: e.user(), ACL: e.Shared.newACL(o, e.user())}
		if e.Forget(o); p.Owner != cmp.Or(e.Login, Bootstrap) || p.ACL != nil {
			e.changeObject(o, func(s *State) { s.Record(o, p) })
		}
		return nil
	}
	// A table of the lake may be gone for a moment. Whoever takes its name meanwhile must not wipe its policies.
	if e.Shared.Recorded(o) != nil && !e.Current().Owns(o) {
		return NotOwner(o.Kind, o.Name.Name).WithDetail("The name has the grants of an earlier %s.", noun(o.Kind))
	}
	owner = cmp.Or(owner, e.creator())
	p := &Protection{Owner: owner, ACL: e.Shared.newACL(o, owner)}
	if e.Forget(o); owner == Bootstrap && p.ACL == nil && e.Saved.newACL(o, owner) == nil {
		return nil
	}
	e.changeObject(o, func(s *State) { s.Record(o, p) })
	for _, item := range p.Granted(o.Kind) {
		if err := e.mentionGrantees([]string{item.Grantee}); err != nil {
			return err
		}
	}
	return e.mention(owner)
}

// CreateOfKind is Create for a sequence or a function. Its ACL is always recorded, because a relation with none gets a
// table's.
func (e *Editor) CreateOfKind(o Object, kind statement.ObjectKind) error {
	if err := e.Create(o, ""); err != nil {
		return err
	}
	owner := e.Protection(o).Owner
	acl := e.Shared.newACL(Object{kind, o.Name}, owner)
	if acl == nil {
		acl = Initial(kind, owner)
	}
	e.update(o, func(p *Protection) { p.ACL = acl })
	for _, item := range acl {
		if err := e.mentionGrantees([]string{item.Grantee}); err != nil && item.Grantee != owner {
			return err
		}
	}
	return nil
}

// Forget removes what is recorded of an object that has been dropped.
func (e *Editor) Forget(o Object) {
	if e.stateOf(o).Recorded(o) != nil || !e.StartUp && e.Saved.Recorded(o) != nil {
		e.changeObject(o, func(s *State) { s.Record(o, nil) })
	}
	for _, scope := range e.Shared.DefaultScopes() {
		if o == Schema(scope.Schema) {
			e.change(func(s *State) { s.Defaults = put(s.Defaults, scope, nil, false) })
		}
	}
}

// Rename moves an object's protection to its new name, and updates the policies that refer to it.
func (e *Editor) Rename(from, to Object) error {
	if e.stateOf(to).Recorded(to) != nil && !e.Current().Owns(to) {
		return NotOwner(to.Kind, to.Name.Name).WithDetail("The name has the grants of an earlier %s.", noun(to.Kind))
	}
	if e.Forget(to); e.stateOf(from).Recorded(from) != nil || !e.StartUp && e.Saved.Recorded(from) != nil {
		e.changeObject(to, func(s *State) { s.Record(to, s.Recorded(from)) })
		e.Forget(from)
	}
	if from.Kind != statement.TableObject {
		return nil
	}
	redirect := func(condition *statement.View) *statement.View {
		if condition == nil {
			return nil
		}
		condition = new(*condition)
		condition.Uses = slices.Clone(condition.Uses)
		for i, use := range condition.Uses {
			if use.Name == from.Name {
				condition.Uses[i].Name = to.Name
			}
		}
		return condition
	}
	for _, user := range e.PoliciesUsing(from.Name) {
		e.updatePolicy(user.Table, user.Name, func(p *statement.Policy) { p.Using, p.Check = redirect(p.Using), redirect(p.Check) })
	}
	return nil
}

// MoveColumns gives the privileges on some of a relation's columns to their new names. An empty one drops them.
func (e *Editor) MoveColumns(relation statement.Name, names map[string]string) {
	if o := Relation(relation); len(names) > 0 && len(e.Protection(o).Columns) > 0 {
		e.update(o, func(p *Protection) {
			moved := map[string]ACL{}
			for name, acl := range p.Columns {
				if to, changes := names[name]; !changes {
					moved[name] = moved[name].with(acl...)
				} else if to != "" {
					moved[to] = acl
				}
			}
			p.Columns = moved
		})
	}
}

// SetOwner is ALTER ... OWNER TO, by the present owner.
func (e *Editor) SetOwner(o Object, owner string) error {
	if e.Protection(o).Owner == owner {
		return nil
	}
	user := e.Current()
	switch err := user.CheckSet(owner); {
	case err != nil:
		return err
	case user.Superuser:
	case o.Kind == statement.TableObject && !e.Rights(owner).May(Schema(o.Schema), statement.MayCreate):
		return Denied(statement.SchemaObject, o.Schema)
	case o.Kind == statement.SchemaObject && !user.May(Database, statement.MayCreate):
		return Denied(statement.DatabaseObject, "")
	case o == Database && !user.CreateDB:
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to change owner of database")
	}
	e.update(o, func(p *Protection) {
		for name, acl := range p.Columns {
			p.Columns[name] = acl.renamed(p.Owner, owner)
		}
		p.Owner, p.ACL = owner, p.ACL.renamed(p.Owner, owner)
	})
	return e.mention(owner)
}

// Owned checks that the user may dispose of what some roles own, and returns that.
func (e *Editor) Owned(action string, roles []string) (owned []Object, _ error) {
	for _, role := range roles {
		switch _, err := e.find(role); {
		case err != nil:
			return nil, err
		case !e.Current().Has(role):
			return nil, Refused(action+" objects", `Only roles with privileges of role "%s" may %s objects owned by it.`, role, action)
		case FixedOIDs[role] != 0:
			return nil, sqlerr.New(sqlerr.DependentObjectsStillExist,
				"cannot %s objects owned by role %s because they are required by the database system", action, role)
		}
	}
	for o, p := range e.Objects() {
		if slices.Contains(roles, p.Owner) {
			owned = append(owned, o)
		}
	}
	return owned, nil
}

// Reassign is REASSIGN OWNED.
func (e *Editor) Reassign(c *statement.ReassignOwned) error {
	owned, err := e.Owned("reassign", c.Roles)
	if err == nil {
		_, err = e.find(c.To)
	}
	if err == nil && !e.Current().Has(c.To) {
		err = Refused("reassign objects", `Only roles with privileges of role "%s" may reassign objects to it.`, c.To)
	}
	for i := len(owned) - 1; i >= 0 && err == nil; i-- { // tables first, while their schemas are as they were
		err = e.SetOwner(owned[i], c.To)
	}
	return err
}

// RevokeAll is the rest of DROP OWNED, once what a role owned is gone: it takes the role out of every ACL and policy.
// What could not be dropped, such as a table of the lake, goes back to Bootstrap.
func (e *Editor) RevokeAll(role string) {
	strip := func(acl ACL, owner string) ACL {
		for {
			i := slices.IndexFunc(acl, func(i Item) bool { return i.Grantee == role || i.Grantor == role })
			if i < 0 {
				return acl
			}
			acl, _ = e.revoke(acl, owner, acl[i])
		}
	}
	for _, o := range e.recordedObjects() {
		if !e.Protection(o).mentions(role) && !e.protectionIn(e.Saved, o).mentions(role) {
			continue
		}
		e.update(o, func(p *Protection) {
			if p.Owner == role {
				p.rename(role, Bootstrap, false)
			}
			p.ACL = strip(p.ACL, p.Owner)
			for name, acl := range p.Columns {
				p.Columns[name] = strip(acl, p.Owner)
			}
			for i, policy := range p.Policies {
				p.Policies[i] = new(*policy)
				p.Policies[i].Roles = without(policy.Roles, func(name string) bool { return name == role })
			}
			p.Policies = slices.DeleteFunc(p.Policies, func(policy *statement.Policy) bool { return len(policy.Roles) == 0 })
		})
	}
	e.change(func(s *State) {
		for scope, acl := range s.Defaults {
			s.putDefault(scope, strip(acl, scope.Role))
			if scope.Role == role {
				s.Defaults = put(s.Defaults, scope, nil, false)
			}
		}
		s.dropMemberships(func(m Membership) bool { return m.Grantor == role })
	})
}

func (p *Protection) grantsTo(role string) bool {
	for _, acl := range p.Columns {
		if acl.mentions(role) {
			return true
		}
	}
	return p.ACL.mentions(role)
}

func (p *Protection) mentions(role string) bool {
	return p.Owner == role || p.grantsTo(role) ||
		slices.ContainsFunc(p.Policies, func(policy *statement.Policy) bool { return slices.Contains(policy.Roles, role) })
}

// rename puts one role in another's place, in a copy that update has made.
func (p *Protection) rename(from, to string, inPolicies bool) {
	p.Owner, p.ACL = replaced(p.Owner, from, to), p.ACL.renamed(from, to)
	for name, acl := range p.Columns {
		p.Columns[name] = acl.renamed(from, to)
	}
	for i, policy := range p.Policies {
		if at := slices.Index(policy.Roles, from); at >= 0 && inPolicies {
			p.Policies[i] = new(*policy)
			p.Policies[i].Roles = slices.Replace(slices.Clone(policy.Roles), at, at+1, to)
		}
	}
}

// dependents describes what keeps a role from being dropped.
func (v *View) dependents(role string) (lines []string) {
	for o, p := range v.Objects() {
		if p.Owner == role {
			lines = append(lines, "owner of "+o.String())
		} else if p.grantsTo(role) {
			lines = append(lines, "privileges for "+o.String())
		}
		for _, policy := range p.Policies {
			if slices.Contains(policy.Roles, role) {
				lines = append(lines, "target of policy "+policy.Name+" on "+o.String())
			}
		}
	}
	for _, scope := range v.Shared.DefaultScopes() {
		if scope.Role == role {
			lines = append(lines, "owner of "+scope.String())
		} else if v.Shared.Defaults[scope].mentions(role) {
			lines = append(lines, "privileges for "+scope.String())
		}
	}
	for m := range v.Shared.AllMemberships() {
		if m.Grantor == role && m.Member != role && m.Role != role {
			lines = append(lines, "privileges for membership of role "+m.Member+" in role "+m.Role)
		}
	}
	return lines
}
