package authz

import (
	"iter"
	"maps"
	"slices"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

// AllMemberships yields those that SQL has granted, in the order of their members.
func (s *State) AllMemberships() iter.Seq[Membership] {
	return func(yield func(Membership) bool) {
		all := s.orEmpty().Memberships
		for _, member := range slices.Sorted(maps.Keys(all)) {
			for _, m := range all[member] {
				if !yield(m) {
					return
				}
			}
		}
	}
}

func (m Membership) sameGrant(other Membership) bool {
	return m.Role == other.Role && m.Member == other.Member && m.Grantor == other.Grantor
}

func (s *State) dropMemberships(unwanted func(Membership) bool) {
	kept := map[string][]Membership{}
	for m := range s.AllMemberships() {
		if !unwanted(m) {
			kept[m.Member] = append(kept[m.Member], m)
		}
	}
	s.Memberships = kept
}

func (e *Editor) putMembership(m Membership) {
	e.change(func(s *State) {
		s.Memberships = put(s.Memberships, m.Member, append(without(s.Memberships[m.Member], m.sameGrant), m), true)
	})
}

// GrantRole is GRANT or REVOKE of memberships.
func (e *Editor) GrantRole(g *statement.GrantRole) error {
	if len(g.Roles) == 0 || len(g.Members) == 0 {
		return nil
	}
	if err := e.mention(slices.Concat(g.Members, g.Roles)...); err != nil {
		return err
	}
	change := e.grantRole
	if g.Revoke {
		change = e.revokeRole
	}
	for _, role := range g.Roles {
		grantor, err := e.grantorOf(g, role)
		for i := 0; i < len(g.Members) && err == nil; i++ {
			err = change(g, Membership{Role: role, Member: g.Members[i], Grantor: grantor})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// grantorOf checks that the user may grant or revoke a role, and returns in whose name.
func (e *Editor) grantorOf(g *statement.GrantRole, role string) (string, error) {
	user, verb := e.Current(), "grant"
	if g.Revoke {
		verb = "revoke"
	}
	action := verb + ` role "` + role + `"`
	target, _ := e.find(role)
	switch admin := e.firstAdmin(user.inherited, role); {
	case !user.Superuser && target.Superuser:
		return "", Refused(action, "Only roles with the SUPERUSER attribute may %s roles with the SUPERUSER attribute.", verb)
	case !user.Superuser && admin == "":
		return "", Refused(action, `Only roles with the ADMIN option on role "%s" may %s this role.`, role, verb)
	case g.Grantor == "" && user.Superuser:
		return Bootstrap, nil
	case g.Grantor == "":
		return admin, nil
	case e.Role(g.Grantor) == nil:
		return "", NoRole(g.Grantor)
	case !user.Has(g.Grantor):
		return "", Refused(action, `Only roles with privileges of role "%s" may %s privileges as this role.`, g.Grantor, verb)
	case !g.Revoke && g.Grantor != Bootstrap && e.firstAdmin([]string{g.Grantor}, role) == "":
		return "", Refused(action, `The grantor must have the ADMIN option on role "%s".`, role)
	}
	return g.Grantor, nil
}

// granted returns the membership that SQL has made by the same grant.
func (e *Editor) granted(m Membership) (Membership, bool) {
	own := e.Shared.orEmpty().Memberships[m.Member]
	if i := slices.IndexFunc(own, m.sameGrant); i >= 0 {
		return own[i], true
	}
	return m, false
}

func (e *Editor) grantRole(g *statement.GrantRole, m Membership) error {
	if slices.Contains(e.reach(m.Role, anyMembership), m.Member) {
		return sqlerr.New(invalidGrantOperation, `role "%s" is a member of role "%s"`, m.Role, m.Member)
	}
	if g.Admin != nil && *g.Admin && m.Grantor != Bootstrap && !e.administersWithout(m.Grantor, m.Role, m.Member) {
		return sqlerr.New(invalidGrantOperation, "ADMIN option cannot be granted back to your own grantor")
	}
	old, exists := e.granted(m)
	if m = old; !exists {
		m.Inherit, m.Set = e.Role(m.Member).Inherit, true
	}
	assign(&m.Admin, g.Admin)
	assign(&m.Inherit, g.Inherit)
	assign(&m.Set, g.Set)
	if exists && m == old {
		e.notice(sqlerr.SuccessfulCompletion, `role "%s" has already been granted membership in role "%s" by role "%s"`, m.Member, m.Role, m.Grantor)
	}
	e.putMembership(m)
	return nil
}

// administersWithout reports whether a role has the admin option of another by a chain of grants that leaves out a third.
func (e *Editor) administersWithout(admin, role string, leftOut ...string) bool {
	return admin == Bootstrap || !slices.Contains(leftOut, admin) && slices.ContainsFunc(e.Memberships(admin), func(m Membership) bool {
		return m.Role == role && m.Admin && e.administersWithout(m.Grantor, role, append(slices.Clip(leftOut), admin)...)
	})
}

func (e *Editor) revokeRole(g *statement.GrantRole, wanted Membership) error {
	if o := e.Outsider(wanted.Member); o != nil && !o.Admin && (wanted.Role == ReadAllData || wanted.Role == ReadServerFiles) {
		return decidedOutside(o, "revoking "+wanted.Role+" from")
	}
	m, exists := e.granted(wanted)
	if !exists {
		e.notice(sqlerr.Warning, `role "%s" has not been granted membership in role "%s" by role "%s"`, m.Member, m.Role, m.Grantor)
		return nil
	}
	if g.Admin == nil && g.Inherit == nil && g.Set == nil {
		e.change(func(s *State) { s.dropMemberships(m.sameGrant) })
	} else {
		m.Admin, m.Inherit, m.Set = m.Admin && g.Admin == nil, m.Inherit && g.Inherit == nil, m.Set && g.Set == nil
		e.putMembership(m)
	}
	if m.Member == Bootstrap || e.firstAdmin([]string{m.Member}, m.Role) != "" {
		return nil
	}
	for dependent := range e.Shared.AllMemberships() {
		if _, still := e.granted(dependent); !still || dependent.Role != m.Role || dependent.Grantor != m.Member {
			continue
		}
		if !g.Cascade {
			return dependentPrivileges()
		}
		if err := e.revokeRole(&statement.GrantRole{Cascade: true}, dependent); err != nil {
			return err
		}
	}
	return nil
}
