package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

// Mount shows the tables of a server's database in a schema.
type Mount struct {
	// Database and Schema are empty in a WholeServer mount.
	Server, Database, Schema string
	Kind                     MountKind
	Lifetime                 Lifetime
}

// MountKind says how a mount came to be. The values are saved.
type MountKind string

// The kinds.
const (
	// OneDatabase is the mount of a database that was named.
	OneDatabase MountKind = "database"
	// WholeServer mounts each database whose name means nothing else, now or later.
	WholeServer MountKind = "server"
	// PartOfServer is a database that a WholeServer mount has found. Its name is then resolved without asking any other server.
	PartOfServer MountKind = "part"
	// LeftOut keeps a WholeServer mount from showing a database that has been unmounted.
	LeftOut MountKind = "left out"
)

// key is a schema's name or, for a whole server, one that no schema has.
func (m Mount) key() string { return cmp.Or(m.Schema, keySeparator+m.Server) }

func (m Mount) describe() string {
	if m.Kind == WholeServer {
		return "mount of server " + m.Server
	}
	return "mount on schema " + m.Schema
}

// Remote asks the servers that are mounted. It is safe for concurrent use.
//
// A server that fails a listing is left out of it with a warning. One that fails to say whether a name exists sets the Outage.
type Remote interface {
	// Databases returns a PartOfServer mount for each database of some servers, and the servers that did not answer.
	Databases(servers []string) (found []Mount, failed []string)
	// Database returns the mount of a schema's name on the first of some servers that has it, or nil.
	Database(servers []string, schema string) *Mount
	Relations([]Mount) []*Relation
	// Relation asks for that table alone. It is nil if there is none.
	Relation(_ Mount, name string) *Relation
	Outage() error
}

// mount returns the one that is recorded under a key, or nil.
func (d Definitions) mount(key string) *Mount {
	return cmp.Or(d.layer(Transient).mounts[key], d.layer(Saved).mounts[key])
}

// mountsWhere returns those that are not hidden, in the order of their keys.
func (d Definitions) mountsWhere(chosen func(*Mount) bool) []Mount {
	return sortedMounts(overlaid(d.layer(Saved).mounts, d.layer(Transient).mounts), chosen)
}

func sortedMounts(mounts map[string]*Mount, chosen func(*Mount) bool) (sorted []Mount) {
	for m := range maps.Values(mounts) {
		if chosen(m) {
			sorted = append(sorted, *m)
		}
	}
	slices.SortFunc(sorted, func(a, b Mount) int { return cmp.Compare(a.key(), b.key()) })
	return sorted
}

func (d Definitions) mountsOf(server string) []Mount {
	return d.mountsWhere(func(m *Mount) bool { return m.Server == server })
}

// wholeServers names those that are mounted whole.
func (d Definitions) wholeServers() (servers []string) {
	for _, s := range d.Servers() {
		if d.mount(Mount{Server: s.Name}.key()) != nil {
			servers = append(servers, s.Name)
		}
	}
	return servers
}

func (d *Definitions) putMount(m Mount) {
	d.change(m.Lifetime, statement.Name{}, func(l *layer) { l.mounts = with(l.mounts, m.key(), &m) })
}

func (d *Definitions) removeMount(m Mount, longest Lifetime) {
	for lifetime := longest; lifetime < Temporary; lifetime++ {
		if old := d.layer(lifetime).mounts[m.key()]; old != nil && old.Server == m.Server {
			d.change(lifetime, statement.Name{}, func(l *layer) { l.mounts = without(l.mounts, m.key()) })
		}
	}
}

// MountOn returns the mount that gives a schema its tables, or nil.
func (r *Resolver) MountOn(schema string) *Mount {
	switch m := r.mount(schema); {
	case r.RecordsMountOn(schema):
		return m
	case m != nil || r.Remote == nil:
		return nil
	}
	// A server that is down must not stop the work in pail's own schemas, so they are never asked about.
	if servers := r.wholeServers(); servers != nil && !r.isOwnSchema(schema) {
		return r.Remote.Database(servers, schema)
	}
	return nil
}

// RecordsMountOn is MountOn without asking any server.
func (d Definitions) RecordsMountOn(schema string) bool {
	m := d.mount(schema)
	return m != nil && m.Kind != LeftOut
}

// isOwnSchema reports whether a schema would exist with no mount and no relation in it.
func (r *Resolver) isOwnSchema(name string) bool {
	return name == PublicSchema || isReserved(name) ||
		r.layer(Saved).schemas[name] || r.layer(Transient).schemas[name] || r.Discovered.HasSchema(name)
}

func isReserved(schema string) bool {
	return IsSystemSchema(schema) || strings.HasPrefix(schema, "pg_")
}

// WithoutUser drops from a search path the schema that "$user" stands for, if only a server could say that it exists.
// Otherwise each unqualified name would cost a request, and fail while that server is down.
func (r *Resolver) WithoutUser(path []string, user string) []string {
	if !slices.Contains(path, user) || r.wholeServers() == nil || r.mount(user) != nil || r.DefinesSchema(user) || r.isOwnSchema(user) {
		return path
	}
	return slices.DeleteFunc(slices.Clone(path), func(schema string) bool { return schema == user })
}

// mounts returns the mount on each schema that has one now.
func (r *Resolver) mounts() []Mount {
	if r.Remote == nil {
		return nil
	}
	found, failed := r.Remote.Databases(r.wholeServers())
	exists, taken := make(map[Mount]bool, len(found)), map[string]bool{}
	var later []Mount
	for _, m := range found {
		exists[m] = true
		if r.mount(m.Schema) == nil && !taken[m.Schema] && !r.isOwnSchema(m.Schema) {
			taken[m.Schema], later = true, append(later, m)
		}
	}
	return append(later, r.mountsWhere(func(m *Mount) bool {
		same := Mount{Server: m.Server, Database: m.Database, Schema: m.Schema, Kind: PartOfServer}
		return m.Kind == OneDatabase || m.Kind == PartOfServer && (exists[same] || slices.Contains(failed, m.Server))
	})...)
}

// Mount mounts one database.
func (e *Editor) Mount(m Mount) error {
	if _, err := e.FindServer(m.Server); err != nil {
		return err
	}
	m.Kind, m.Lifetime = OneDatabase, e.Lifetime
	switch old := e.mount(m.Schema); {
	case isReserved(m.Schema):
		return sqlerr.New(reservedName, "cannot mount a database on system schema %q", m.Schema)
	case old != nil && old.Kind != LeftOut && old.Lifetime >= m.Lifetime && (old.Server != m.Server || old.Database != m.Database):
		return sqlerr.New(sqlerr.DuplicateObject, "schema %q is already mounted, from database %q of server %q", m.Schema, old.Database, old.Server).
			WithHint("Unmount it with pail.unmount, or mount on another schema.")
	case old != nil && old.Kind == LeftOut:
		e.removeMount(*old, e.Lifetime)
	}
	e.putMount(m)
	return nil
}

// MountServer mounts all of a server's databases, given those that it has now.
func (e *Editor) MountServer(server string, parts []Mount) error {
	if _, err := e.FindServer(server); err != nil {
		return err
	}
	e.putMount(Mount{Server: server, Kind: WholeServer, Lifetime: e.Lifetime})
	for _, m := range parts {
		m.Lifetime = e.Lifetime
		switch old := e.mount(m.Schema); {
		case isReserved(m.Schema):
		case old == nil:
			e.putMount(m)
		case old.Kind == LeftOut && old.Lifetime >= e.Lifetime:
			e.removeMount(*old, e.Lifetime)
			e.putMount(m)
		case old.Kind != LeftOut && (old.Server != server || old.Database != m.Database):
			e.Notices = append(e.Notices, sqlerr.New(sqlerr.Warning, "database %q of server %q is not mounted", m.Database, server).
				WithDetail("Schema %q is already mounted from server %q.", m.Schema, old.Server).
				WithHint("Mount it on another schema, with pail.mount(server, database, schema)."))
		}
	}
	return nil
}

// Unmount ends the mount on a schema. It drops no table.
func (e *Editor) Unmount(schema string) error {
	m := e.MountOn(schema)
	if m == nil {
		return sqlerr.New(sqlerr.UndefinedObject, "schema %q is not mounted", schema)
	}
	e.removeMount(*m, e.Lifetime)
	if whole := e.mount(Mount{Server: m.Server}.key()); whole != nil && strings.HasPrefix(m.Database, m.Schema) {
		e.putMount(Mount{Server: m.Server, Schema: schema, Kind: LeftOut, Lifetime: e.Lifetime})
	}
	return nil
}

// UnmountServer ends all of a server's mounts.
func (e *Editor) UnmountServer(server string) error {
	mounts := e.mountsOf(server)
	if mounts == nil {
		return sqlerr.New(sqlerr.UndefinedObject, "server %q is not mounted", server)
	}
	for _, m := range mounts {
		e.removeMount(m, e.Lifetime)
	}
	return nil
}
