package catalog

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

// Server is the definition of one. It never changes.
type Server struct {
	statement.Server
	Lifetime Lifetime
	// altered is set if a statement of a longer lifetime has changed it.
	altered bool
}

// Trusted reports whether the server is as a start-up file left it.
func (s *Server) Trusted() bool { return s.Lifetime == Transient && !s.altered }

// Mapping is a user mapping. It never changes.
type Mapping struct {
	statement.Mapping
	Lifetime Lifetime
	// Options may hold secrets.
	Options []statement.Option
	// altered is as in Server.
	altered bool
}

// Trusted reports whether the mapping is as a start-up file left it.
func (m *Mapping) Trusted() bool { return m.Lifetime == Transient && !m.altered }

// UserName is "public" for PUBLIC, which no role may be called.
func (m *Mapping) UserName() string { return cmp.Or(m.User, "public") }

func (m *Mapping) describe() string {
	return "user mapping for " + m.UserName() + " on server " + m.Server
}

// Server returns nil if SQL has defined none of this name.
func (d Definitions) Server(name string) *Server {
	return cmp.Or(d.layer(Transient).servers[name], d.layer(Saved).servers[name])
}

// Mapping returns nil if there is none.
func (d Definitions) Mapping(name statement.Mapping) *Mapping {
	return cmp.Or(d.layer(Transient).mappings[name], d.layer(Saved).mappings[name])
}

// Servers returns those that are not hidden, in the order of their names.
func (d Definitions) Servers() []*Server {
	return sortedServers(overlaid(d.layer(Saved).servers, d.layer(Transient).servers))
}

// Mappings returns those of a server that are not hidden, in the order of their users.
func (d Definitions) Mappings(server string) []*Mapping {
	all := sortedMappings(overlaid(d.layer(Saved).mappings, d.layer(Transient).mappings))
	return slices.DeleteFunc(all, func(m *Mapping) bool { return m.Server != server })
}

func overlaid[K comparable, V any](below, above map[K]V) map[K]V {
	all := map[K]V{}
	maps.Copy(all, below)
	maps.Copy(all, above)
	return all
}

func sortedServers(servers map[string]*Server) []*Server {
	return slices.SortedFunc(maps.Values(servers), func(a, b *Server) int { return cmp.Compare(a.Name, b.Name) })
}

func sortedMappings(mappings map[statement.Mapping]*Mapping) []*Mapping {
	return slices.SortedFunc(maps.Values(mappings), func(a, b *Mapping) int {
		return cmp.Or(cmp.Compare(a.Server, b.Server), cmp.Compare(a.User, b.User))
	})
}

func (d *Definitions) putServer(s Server) {
	d.change(s.Lifetime, statement.Name{}, func(l *layer) { l.servers = with(l.servers, s.Name, &s) })
}

func (d *Definitions) putMapping(m Mapping) {
	d.change(m.Lifetime, statement.Name{}, func(l *layer) { l.mappings = with(l.mappings, m.Mapping, &m) })
}

// removeServer drops a server with its mappings and mounts, as far as they last no longer than longest.
func (d *Definitions) removeServer(name string, longest Lifetime) {
	for _, m := range d.Mappings(name) {
		d.removeMapping(m.Mapping, longest)
	}
	for _, m := range d.mountsOf(name) {
		d.removeMount(m, longest)
	}
	for lifetime := longest; lifetime < Temporary; lifetime++ {
		if d.layer(lifetime).servers[name] != nil {
			d.change(lifetime, statement.Name{}, func(l *layer) { l.servers = without(l.servers, name) })
		}
	}
}

func (d *Definitions) removeMapping(name statement.Mapping, longest Lifetime) {
	for lifetime := longest; lifetime < Temporary; lifetime++ {
		if d.layer(lifetime).mappings[name] != nil {
			d.change(lifetime, statement.Name{}, func(l *layer) { l.mappings = without(l.mappings, name) })
		}
	}
}

// FindServer returns a server that SQL has defined, or says why there is none.
func (d Definitions) FindServer(name string) (*Server, error) {
	switch s := d.Server(name); {
	case s != nil:
		return s, nil
	case name == FilesServer:
		return nil, sqlerr.New(sqlerr.WrongObjectType, "server %q is built in, and serves only CREATE FOREIGN TABLE", name)
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, "server %q does not exist", name)
}

// CreateServer is CREATE SERVER.
func (e *Editor) CreateServer(c *statement.CreateServer) error {
	if old := e.Server(c.Name); c.Name == FilesServer || old != nil && old.Lifetime >= e.Lifetime {
		return e.skipTaken(c.IfNotExists, serverExists(c.Name))
	}
	// A saved mapping may have outlived a server of a start-up file. Its password is not for this one.
	e.removeServer(c.Name, e.Lifetime)
	e.putServer(Server{Server: c.Server, Lifetime: e.Lifetime})
	if e.Lifetime == Transient {
		return nil // what clients have granted on it must outlast a restart
	}
	return e.protect(authz.Server(c.Name), "")
}

func serverExists(name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.DuplicateObject, "server %q already exists", name)
}

func (e *Editor) skipTaken(ifNotExists bool, taken *sqlerr.Error) error {
	if !ifNotExists {
		return taken
	}
	e.notice(taken.Code, "%v, skipping", taken)
	return nil
}

// ReplaceServer gives an existing server another state.
func (e *Editor) ReplaceServer(s Server) {
	s.Lifetime, s.altered = max(s.Lifetime, e.Lifetime), e.Lifetime < s.Lifetime
	e.putServer(s)
}

// RenameServer gives a server another name. Its mappings, mounts and tables follow.
func (e *Editor) RenameServer(name, to string) error {
	old, err := e.FindServer(name)
	if err != nil {
		return err
	}
	if to == FilesServer || e.Server(to) != nil {
		return serverExists(to)
	}
	renamed, mappings, mounts := *old, e.Mappings(name), e.mountsOf(name)
	renamed.Name = to
	e.removeServer(name, e.Lifetime)
	e.removeServer(to, e.Lifetime)
	e.ReplaceServer(renamed)
	for _, m := range mappings {
		e.ReplaceMapping(Mapping{statement.Mapping{Server: to, User: m.User}, m.Lifetime, m.Options, m.altered})
	}
	for _, m := range mounts {
		m.Server, m.Lifetime = to, max(m.Lifetime, e.Lifetime)
		e.putMount(m)
	}
	for _, r := range e.tablesOn(name) {
		moved := *r
		moved.Server, moved.Lifetime = to, max(r.Lifetime, e.Lifetime)
		e.Put(&moved)
	}
	return e.moveProtection(authz.Server(name), authz.Server(to))
}

func (d Definitions) tablesOn(server string) []*Relation {
	return d.definedWhere(func(r *Relation) bool { return r.Server == server })
}

func (e *Editor) dropServers(d statement.Drop) error {
	var (
		subjects []string
		tables   []*Relation
		others   []dependent
	)
	for _, name := range d.Names {
		if _, err := e.FindServer(name.Name); err != nil {
			if err := e.skipIf(d.IfExists && name.Name != FilesServer, err); err != nil {
				return err
			}
			continue
		}
		subjects, tables = append(subjects, "server "+name.Name), append(tables, e.tablesOn(name.Name)...)
		for _, m := range e.Mappings(name.Name) {
			others = append(others, dependent{m.describe(), "server " + name.Name})
		}
		for _, m := range e.mountsOf(name.Name) {
			if m.Kind == OneDatabase || m.Kind == WholeServer {
				others = append(others, dependent{m.describe(), "server " + name.Name})
			}
		}
		e.removeServer(name.Name, e.Lifetime)
		e.unprotect(authz.Server(name.Name))
	}
	doomed := slices.Concat(tables, e.dependents(tables))
	lost := describeDependents(nil, doomed)
	for i, r := range tables {
		lost[i].needs = "server " + r.Server
	}
	return e.dropWith(subjects, append(others, lost...), doomed, d.Cascade)
}

// CreateMapping is CREATE USER MAPPING.
func (e *Editor) CreateMapping(c *statement.CreateUserMapping) error {
	if old := e.Mapping(c.Mapping); old != nil && old.Lifetime >= e.Lifetime {
		return e.skipTaken(c.IfNotExists, sqlerr.New(sqlerr.DuplicateObject, "user mapping for %q already exists for server %q", old.UserName(), c.Server))
	}
	e.putMapping(Mapping{Mapping: c.Mapping, Lifetime: e.Lifetime, Options: c.Options})
	return nil
}

// FindMapping returns a user mapping, or says why there is none.
func (d Definitions) FindMapping(name statement.Mapping) (*Mapping, error) {
	if _, err := d.FindServer(name.Server); err != nil {
		return nil, err
	}
	if m := d.Mapping(name); m != nil {
		return m, nil
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, "user mapping for %q does not exist for server %q", (&Mapping{Mapping: name}).UserName(), name.Server)
}

// ReplaceMapping gives an existing mapping another state.
func (e *Editor) ReplaceMapping(m Mapping) {
	m.Lifetime, m.altered = max(m.Lifetime, e.Lifetime), e.Lifetime < m.Lifetime
	e.putMapping(m)
}

// DropMapping is DROP USER MAPPING.
func (e *Editor) DropMapping(d *statement.DropUserMapping) error {
	if _, err := e.FindMapping(d.Mapping); err != nil {
		return e.skipIf(d.IfExists, err)
	}
	e.removeMapping(d.Mapping, e.Lifetime)
	return nil
}
