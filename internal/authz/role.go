package authz

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Bootstrap is the superuser that always exists. It owns all that has no other owner.
const Bootstrap = "pail"

// The predefined roles that pail asks about.
const (
	ReadAllData      = "pg_read_all_data"
	WriteAllData     = "pg_write_all_data"
	ReadAllStats     = "pg_read_all_stats"
	ReadServerFiles  = "pg_read_server_files"
	WriteServerFiles = "pg_write_server_files"
	SignalBackend    = "pg_signal_backend"
)

const (
	monitor         = "pg_monitor"
	readAllSettings = "pg_read_all_settings"
	statScanTables  = "pg_stat_scan_tables"
)

// FixedOIDs are PostgreSQL's, for the roles that are built in.
var FixedOIDs = map[string]uint32{
	Bootstrap: 10, monitor: 3373, readAllSettings: 3374, ReadAllStats: 3375, statScanTables: 3377, SignalBackend: 4200,
	ReadServerFiles: 4569, WriteServerFiles: 4570, ReadAllData: 6181, WriteAllData: 6182,
}

// Role is a user or a group. It never changes.
type Role struct {
	Name string
	// Key outlasts a rename, and differs between two roles that have had one name.
	Key string

	Superuser, Inherit, CreateRole, CreateDB, Login, Replication, BypassRLS bool

	// ConnectionLimit is negative for none.
	ConnectionLimit int
	// Verifier checks the password, and is empty if there is none. For a user in the file of logins, Supersedes is the
	// fingerprint of the file's password when this one was set. Verifier applies only until the file's password
	// changes.
	Verifier, Supersedes string
	// ValidUntil, if set, is the timestamptz at which the password expires.
	ValidUntil *int64
	Comment    string
	Origin     Origin
}

// Origin says who defines a role.
type Origin uint8

// The origins. Their values are saved.
const (
	// BySQL is a client's CREATE ROLE.
	BySQL Origin = iota
	// ByStartUp is a start-up file's, which is not saved.
	ByStartUp
	// Outside is the origin of a role that is recorded only because a definition names it. It is an Outsider, or a
	// role of a start-up file. Once that is gone, the record keeps what was granted to it, and cannot log in.
	Outside
)

func newRole(name string, origin Origin) *Role {
	return &Role{Name: name, Key: name, Inherit: true, ConnectionLimit: -1, Origin: origin}
}

// Membership makes a role a member of another.
type Membership struct {
	Role, Member, Grantor string
	// Admin lets the member grant the role. Inherit gives it the role's privileges, and Set allows SET ROLE.
	Admin, Inherit, Set bool
}

// Outsider is a user whom SQL has not made: one that the file of logins lists, or any name on a server without that file.
type Outsider struct {
	Name string
	// Admin makes it a superuser. Any other is a member of ReadAllData and ReadServerFiles.
	Admin bool
	// Listed is set for a user of the file. Password then stands for the one that the file has.
	Listed   bool
	Password string
}

// Session says who the current user is, and how to find the users that are defined outside SQL. The zero value is
// Bootstrap, with no other users.
type Session struct {
	// Login is the role that has logged in. Authorized is session_user, and User is current_user.
	Login, Authorized, User string
	// Self is set if Login is an outsider. It keeps the rights that it logged in with.
	Self *Outsider
	// Others may be nil. It may read a file, so it is called only when the answer matters.
	Others func() map[string]Outsider
}

// View is the state of access as one session sees it. It is safe for concurrent use.
type View struct {
	Session
	// Temporary has the session's own relations.
	Shared, Temporary *State
}

func (v *View) user() string { return cmp.Or(v.User, Bootstrap) }

func isReserved(name string) bool { return strings.HasPrefix(name, "pg_") }

// recorded returns a role as SQL has left it, or nil.
func (s *State) recorded(name string) *Role {
	if r := s.orEmpty().Roles[name]; r != nil || FixedOIDs[name] == 0 {
		return r
	}
	r := newRole(name, Outside)
	if name == Bootstrap {
		r.Superuser, r.CreateRole, r.CreateDB, r.Replication, r.BypassRLS = true, true, true, true, true
	}
	return r
}

// Outsider returns the user of that name that is defined outside SQL, or nil. A role from CREATE ROLE hides such a
// user, unless the file of logins lists it.
func (v *View) Outsider(name string) *Outsider {
	found := v.Self
	if name != v.Login {
		if found = nil; v.Others != nil {
			if other, ok := v.Others()[name]; ok {
				found = &other
			}
		}
	}
	if r := v.Shared.recorded(name); found == nil || isReserved(name) || !found.Listed && r != nil && r.Origin != Outside {
		return nil
	}
	return found
}

// usualOutsider is Outsider, but does not read the file of logins for the roles that most statements meet.
func (v *View) usualOutsider(name string) *Outsider {
	if r := v.Shared.recorded(name); name != v.Login && r != nil && (r.Origin != Outside || FixedOIDs[name] != 0) {
		return nil
	}
	return v.Outsider(name)
}

func (v *View) overlaid(name string, o *Outsider) *Role {
	r := v.Shared.recorded(name)
	if o == nil {
		return r
	}
	if r == nil {
		r = newRole(name, Outside)
	}
	overlaid := *r
	overlaid.Login, overlaid.Superuser = true, o.Admin || r.Superuser && name != Bootstrap
	if name == Bootstrap && !o.Admin {
		overlaid.CreateRole, overlaid.CreateDB, overlaid.Replication, overlaid.BypassRLS = false, false, false, false
	}
	return &overlaid
}

// Role returns nil if there is none of that name.
func (v *View) Role(name string) *Role { return v.overlaid(name, v.usualOutsider(name)) }

// KeyOf returns the Key of the role that has a name, or would have it if it were an outsider.
func (s *State) KeyOf(name string) string {
	if r := s.orEmpty().Roles[name]; r != nil {
		return r.Key
	}
	return name
}

// RoleWithKey returns the role that has a key, or nil. It is quick if that has the likely name.
func (s *State) RoleWithKey(key, likely string) *Role {
	if r := s.recorded(likely); r != nil && r.Key == key {
		return r
	}
	for _, r := range s.orEmpty().Roles {
		if r.Key == key {
			return r
		}
	}
	return nil
}

// Roles returns all, in the order of their names.
func (v *View) Roles() (all []*Role) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(FixedOIDs)), maps.Keys(v.Shared.orEmpty().Roles))
	if v.Others != nil {
		names = slices.AppendSeq(names, maps.Keys(v.Others()))
	}
	names = append(names, v.Login)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if r := v.overlaid(name, v.Outsider(name)); r != nil {
			all = append(all, r)
		}
	}
	return all
}

// Memberships returns those that a role has itself.
func (v *View) Memberships(member string) []Membership {
	var implied []string
	if o := v.usualOutsider(member); o != nil && !o.Admin {
		implied = []string{ReadAllData, ReadServerFiles}
	} else if member == monitor {
		implied = []string{readAllSettings, ReadAllStats, statScanTables}
	}
	all := slices.Clip(v.Shared.orEmpty().Memberships[member])
	for _, role := range implied {
		if !slices.ContainsFunc(all, func(m Membership) bool { return m.Role == role && m.Inherit }) {
			all = append(all, Membership{Role: role, Member: member, Grantor: Bootstrap, Inherit: true, Set: true})
		}
	}
	return all
}

// reach returns a role and all the roles that it is a member of, directly or not, through the memberships that follow
// accepts. The nearest come first.
func (v *View) reach(role string, follow func(Membership) bool) []string {
	found := []string{role}
	for i := 0; i < len(found); i++ {
		for _, m := range v.Memberships(found[i]) {
			if follow(m) && !slices.Contains(found, m.Role) {
				found = append(found, m.Role)
			}
		}
	}
	return found
}

func anyMembership(Membership) bool { return true }
