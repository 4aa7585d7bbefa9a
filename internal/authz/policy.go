package authz

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

// TablePolicy is a policy with the table that it is on.
type TablePolicy struct {
	Table statement.Name
	*statement.Policy
}

func (p TablePolicy) String() string { return "policy " + p.Name + " on " + Relation(p.Table).String() }

// PoliciesUsing returns those that name a relation. The relation's own do, if they have a condition.
func (v *View) PoliciesUsing(relation statement.Name) (found []TablePolicy) {
	for o, p := range v.Objects() {
		for _, policy := range p.Policies {
			if slices.ContainsFunc(policy.Conditions(), func(c *statement.View) bool { return c.Names(relation) }) {
				found = append(found, TablePolicy{o.Name, policy})
			}
		}
	}
	return found
}

func (p *Protection) policy(name string) int {
	return slices.IndexFunc(p.Policies, func(policy *statement.Policy) bool { return policy.Name == name })
}

func (p *Protection) putPolicy(policy *statement.Policy) {
	p.Policies = append(slices.DeleteFunc(p.Policies, func(old *statement.Policy) bool { return old.Name == policy.Name }), policy)
	slices.SortFunc(p.Policies, func(a, b *statement.Policy) int { return cmp.Compare(a.Name, b.Name) })
}

// updatePolicy changes a copy of a policy, in each state that has it.
func (e *Editor) updatePolicy(table statement.Name, name string, change func(*statement.Policy)) {
	e.update(Relation(table), func(p *Protection) {
		if i := p.policy(name); i >= 0 {
			policy := *p.Policies[i]
			change(&policy)
			p.Policies = slices.Delete(p.Policies, i, i+1)
			p.putPolicy(&policy)
		}
	})
}

// SetRowSecurity turns a table's row security, or its forcing on the owner, on or off. Either may be nil.
func (e *Editor) SetRowSecurity(table statement.Name, enabled, forced *bool) {
	e.update(Relation(table), func(p *Protection) {
		assign(&p.RowSecurity, enabled)
		assign(&p.Force, forced)
	})
}

func assign[T any](to, stated *T) {
	if stated != nil {
		*to = *stated
	}
}

// CreatePolicy is CREATE POLICY, by the table's owner. A start-up file's policy hides a saved one of the same name.
func (e *Editor) CreatePolicy(table statement.Name, policy statement.Policy) (err error) {
	o := Relation(table)
	if i := e.Protection(o).policy(policy.Name); i >= 0 && !e.hidesSaved(o, e.Protection(o).Policies[i]) {
		return policyExists(table, policy.Name)
	}
	if policy.Roles, err = e.policyRoles(policy.Roles); err != nil {
		return err
	}
	e.update(o, func(p *Protection) { p.putPolicy(&policy) })
	return checkClauses(&policy)
}

func (e *Editor) hidesSaved(o Object, policy *statement.Policy) bool {
	return e.StartUp && slices.Contains(e.protectionIn(e.Saved, o).Policies, policy)
}

func policyExists(table statement.Name, name string) error {
	return sqlerr.New(sqlerr.DuplicateObject, `policy "%s" for table "%s" already exists`, name, table.Name)
}

func (e *Editor) policyRoles(roles []string) ([]string, error) {
	if !slices.Contains(roles, Public) {
		return slices.Compact(slices.Sorted(slices.Values(roles))), e.mention(roles...)
	}
	if len(roles) > 1 {
		e.Notices = append(e.Notices, sqlerr.New(sqlerr.Warning, "ignoring specified roles other than PUBLIC").
			WithHint("All roles are members of the PUBLIC role."))
	}
	return []string{Public}, nil
}

func checkClauses(p *statement.Policy) error {
	switch {
	case p.Check != nil && (p.Command == statement.MaySelect || p.Command == statement.MayDelete):
		return sqlerr.New(sqlerr.SyntaxError, "WITH CHECK cannot be applied to SELECT or DELETE")
	case p.Using != nil && p.Command == statement.MayInsert:
		return sqlerr.New(sqlerr.SyntaxError, "only WITH CHECK expression allowed for INSERT")
	}
	return nil
}

func noPolicy(table statement.Name, name string) error {
	return sqlerr.New(sqlerr.UndefinedObject, `policy "%s" for table "%s" does not exist`, name, table.Name)
}

// FindPolicy fails unless a table has a policy of some name.
func (r *Rights) FindPolicy(table statement.Name, name string) error {
	if r.view.Protection(Relation(table)).policy(name) < 0 {
		return noPolicy(table, name)
	}
	return nil
}

// AlterPolicy is ALTER POLICY, by the table's owner.
func (e *Editor) AlterPolicy(table statement.Name, c *statement.AlterPolicy) (err error) {
	var roles []string
	switch p := e.Protection(Relation(table)); {
	case p.policy(c.To) >= 0:
		return policyExists(table, c.To)
	case p.policy(c.Name) < 0:
		return noPolicy(table, c.Name)
	case c.Roles != nil:
		if roles, err = e.policyRoles(c.Roles); err != nil {
			return err
		}
	}
	e.updatePolicy(table, c.Name, func(p *statement.Policy) {
		p.Name, p.Using, p.Check = cmp.Or(c.To, p.Name), cmp.Or(c.Using, p.Using), cmp.Or(c.Check, p.Check)
		if roles != nil {
			p.Roles = roles
		}
		err = cmp.Or(err, checkClauses(p))
	})
	return err
}

// DropPolicy is DROP POLICY, by the table's owner or by a cascade.
func (e *Editor) DropPolicy(table statement.Name, name string, ifExists bool) error {
	switch o := Relation(table); {
	case e.Protection(o).policy(name) >= 0:
		e.update(o, func(p *Protection) {
			p.Policies = slices.DeleteFunc(p.Policies, func(policy *statement.Policy) bool { return policy.Name == name })
		})
	case !ifExists:
		return noPolicy(table, name)
	default:
		e.notice(sqlerr.SuccessfulCompletion, `policy "%s" for relation "%s" does not exist, skipping`, name, table.Name)
	}
	return nil
}
