package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/statement"
)

// savedAccess is the roles, grants and policies. An item of an ACL is spelled as an aclitem.
type savedAccess struct {
	Roles       []savedRole       `json:"roles,omitempty"`
	Memberships []savedMembership `json:"memberships,omitempty"`
	Protections []savedProtection `json:"protections,omitempty"`
	Defaults    []savedDefault    `json:"default_privileges,omitempty"`
	Settings    []savedSettings   `json:"settings,omitempty"`
}

type savedRole struct {
	Name            string `json:"name"`
	Key             string `json:"key"`
	Superuser       bool   `json:"superuser,omitempty"`
	Inherit         bool   `json:"inherit,omitempty"`
	CreateRole      bool   `json:"create_role,omitempty"`
	CreateDB        bool   `json:"create_db,omitempty"`
	Login           bool   `json:"login,omitempty"`
	Replication     bool   `json:"replication,omitempty"`
	BypassRLS       bool   `json:"bypass_rls,omitempty"`
	ConnectionLimit int    `json:"connection_limit"`
	Verifier        string `json:"verifier,omitempty"`
	Supersedes      string `json:"supersedes,omitempty"`
	// ValidUntil is in microseconds since 1970.
	ValidUntil *int64       `json:"valid_until,omitempty"`
	Comment    string       `json:"comment,omitempty"`
	Origin     authz.Origin `json:"origin,omitempty"`
}

type savedMembership struct {
	Role    string `json:"role"`
	Member  string `json:"member"`
	Grantor string `json:"grantor"`
	Admin   bool   `json:"admin,omitempty"`
	Inherit bool   `json:"inherit,omitempty"`
	Set     bool   `json:"set,omitempty"`
}

// savedProtection has no ACL for the initial one, and an empty ACL if nothing is granted.
type savedProtection struct {
	Kind statement.ObjectKind `json:"kind"`
	savedName
	Owner       string              `json:"owner"`
	ACL         []string            `json:"acl,omitzero"`
	Columns     map[string][]string `json:"columns,omitempty"`
	RowSecurity bool                `json:"row_security,omitempty"`
	Force       bool                `json:"force,omitempty"`
	Policies    []savedPolicy       `json:"policies,omitempty"`
}

// savedPolicy has the letter of its command's privilege, or none for all commands. The empty role is PUBLIC.
type savedPolicy struct {
	Name        string          `json:"name"`
	Restrictive bool            `json:"restrictive,omitempty"`
	Command     string          `json:"command,omitempty"`
	Roles       []string        `json:"roles"`
	Using       *savedCondition `json:"using,omitempty"`
	Check       *savedCondition `json:"check,omitempty"`
}

type savedCondition struct {
	SQL        string     `json:"sql"`
	Uses       []savedUse `json:"uses"`
	Positional bool       `json:"positional,omitempty"`
}

type savedDefault struct {
	Role   string               `json:"role"`
	Schema string               `json:"schema,omitempty"`
	Kind   statement.ObjectKind `json:"kind"`
	ACL    []string             `json:"acl"`
}

type savedSettings struct {
	Role       string        `json:"role,omitempty"`
	InDatabase bool          `json:"in_database,omitempty"`
	Values     []savedOption `json:"values"`
}

func encodeAccess(s *authz.State) (saved savedAccess) {
	if s == nil {
		return saved
	}
	for _, name := range slices.Sorted(maps.Keys(s.Roles)) {
		role := savedRole(*s.Roles[name])
		if role.ValidUntil != nil {
			role.ValidUntil = new(datetime.ToUnix(*role.ValidUntil))
		}
		saved.Roles = append(saved.Roles, role)
	}
	for m := range s.AllMemberships() {
		saved.Memberships = append(saved.Memberships, savedMembership(m))
	}
	for o, p := range s.Objects() {
		saved.Protections = append(saved.Protections, encodeProtection(o, p))
	}
	for _, scope := range s.DefaultScopes() {
		saved.Defaults = append(saved.Defaults, savedDefault{scope.Role, scope.Schema, scope.Kind, s.Defaults[scope].Strings()})
	}
	for _, scope := range s.SettingScopes() {
		saved.Settings = append(saved.Settings, savedSettings{scope.Role, scope.InDatabase, encodeOptions(s.Settings[scope])})
	}
	return saved
}

func encodeProtection(o authz.Object, p *authz.Protection) savedProtection {
	saved := savedProtection{Kind: o.Kind, savedName: savedName(o.Name), Owner: p.Owner, RowSecurity: p.RowSecurity, Force: p.Force}
	if p.ACL != nil {
		saved.ACL = p.ACL.Strings()
	}
	for column, acl := range p.Columns {
		saved.Columns = with(saved.Columns, column, acl.Strings())
	}
	for _, policy := range p.Policies {
		saved.Policies = append(saved.Policies, savedPolicy{
			policy.Name, policy.Restrictive, authz.Item{Privileges: policy.Command}.Letters(), policy.Roles,
			encodeCondition(policy.Using), encodeCondition(policy.Check),
		})
	}
	return saved
}

func encodeCondition(condition *statement.View) *savedCondition {
	if condition == nil {
		return nil
	}
	saved := &savedCondition{SQL: condition.SQL, Positional: condition.Positional}
	for _, use := range condition.Uses {
		saved.Uses = append(saved.Uses, encodeUse(use))
	}
	return saved
}

// decodeAccess leaves the protections to protect.
func decodeAccess(saved savedAccess) *authz.State {
	s := &authz.State{
		Roles: map[string]*authz.Role{}, Memberships: map[string][]authz.Membership{},
		Defaults: map[authz.DefaultScope]authz.ACL{}, Settings: map[authz.SettingScope][]statement.Option{},
	}
	for _, r := range saved.Roles {
		if r.ValidUntil != nil {
			r.ValidUntil = new(datetime.FromUnix(*r.ValidUntil))
		}
		s.Roles[r.Name] = new(authz.Role(r))
	}
	for _, m := range saved.Memberships {
		s.Memberships[m.Member] = append(s.Memberships[m.Member], authz.Membership(m))
	}
	for _, d := range saved.Defaults {
		s.Defaults[authz.DefaultScope{Role: d.Role, Schema: d.Schema, Kind: d.Kind}] = decodeACL(d.ACL)
	}
	for _, list := range saved.Settings {
		s.Settings[authz.SettingScope{Role: list.Role, InDatabase: list.InDatabase}] = decodeOptions(list.Values)
	}
	return s
}

func decodeACL(items []string) authz.ACL {
	if items == nil {
		return nil
	}
	acl := make(authz.ACL, len(items))
	for i, item := range items {
		acl[i] = authz.ParseItem(item)
	}
	return acl
}

// protect decodes protections into a layer that is being read.
func (l *layer) protect(protections []savedProtection) error {
	for _, saved := range protections {
		p := &authz.Protection{Owner: saved.Owner, ACL: decodeACL(saved.ACL), RowSecurity: saved.RowSecurity, Force: saved.Force}
		for column, acl := range saved.Columns {
			p.Columns = with(p.Columns, column, decodeACL(acl))
		}
		for _, policy := range saved.Policies {
			using, usingErr := policy.Using.decode(policy.Name)
			check, checkErr := policy.Check.decode(policy.Name)
			if err := cmp.Or(usingErr, checkErr); err != nil {
				return err
			}
			command, _ := authz.ParseLetters(policy.Command)
			p.Policies = append(p.Policies, &statement.Policy{
				Name: policy.Name, Restrictive: policy.Restrictive, Command: command, Roles: policy.Roles, Using: using, Check: check,
			})
		}
		l.access.Record(authz.Object{Kind: saved.Kind, Name: statement.Name(saved.savedName)}, p)
	}
	return nil
}

func (c *savedCondition) decode(policy string) (*statement.View, error) {
	if c == nil {
		return nil, nil
	}
	if len(c.Uses) == 0 {
		return nil, fmt.Errorf("policy %q lacks its table", policy)
	}
	r, err := decodeRelation(savedRelation{savedName: savedName{Name: policy}, SQL: c.SQL, Uses: c.Uses, Positional: c.Positional, Bound: true}, nil)
	if err != nil {
		return nil, err
	}
	return r.View, nil
}
