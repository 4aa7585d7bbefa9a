package sources

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
)

// A mounted table is defined by its server, and pail's catalog has only what depends on it: views and comments.
// So a statement makes two changes. That to pail's catalog is always made again at the commit, as another
// transaction may have added a view meanwhile.

// mountedTable is one that SQL may alter, rename and drop.
type mountedTable struct {
	relation *catalog.Relation
	server   connector.RemoteDefiner
}

// mountedAmong returns the mounted tables among those that a DROP or a RENAME names. It fails if their servers take neither.
func (d definer) mountedAmong(names []statement.Name, kind statement.ObjectKind, verb string) (found []mountedTable, _ error) {
	for i, name := range names {
		r := d.s.names.Relation(name)
		if r == nil || r.Lifetime != catalog.Mounted || slices.Contains(names[:i], name) {
			continue
		}
		session, err := d.s.session(r.Server)
		server, ok := session.(connector.RemoteDefiner)
		switch {
		case err != nil || r.Fault != nil:
			return nil, cmp.Or(err, r.Fault)
		case kind != statement.TableObject && kind != statement.ForeignTableObject: // which the editor refuses
		case !ok:
			return nil, sqlerr.New(sqlerr.FeatureNotSupported, "cannot %s table %q because it belongs to server %q", verb, name.Name, r.Server)
		case kind == statement.ForeignTableObject: // which elsewhere touches only a declaration
			return nil, catalog.WrongKind(kind, name).WithHint("It is server %q's own table. Write TABLE to %s it there.", r.Server, verb)
		default:
			found = append(found, mountedTable{r, server})
		}
	}
	return found, nil
}

func (w Writes) createMounted(m *catalog.Mount, name statement.Name, c *statement.CreateTable) (*TableWriter, error) {
	session, err := w.s.session(m.Server)
	if err != nil {
		return nil, err
	}
	server, ok := session.(connector.RemoteDefiner)
	if !ok {
		return nil, sqlerr.Unsupported("creating a table in %q, a schema of server %q,", name.Schema, m.Server).
			WithHint("Create it in another schema.")
	}
	if w.skips(c, name) {
		return nil, nil
	}
	create := func(e *catalog.Editor) error { return e.CreateMounted(name) }
	if err := cmp.Or(refuseDeclared(c.Columns, m.Server), create(w.editor())); err != nil || w.s.names.Outage() != nil { // before the server is asked
		return nil, cmp.Or(w.s.names.Outage(), err)
	}
	r := &catalog.Relation{Name: name, Lifetime: catalog.Mounted, Server: m.Server, Options: connector.RemoteName(m.Database, name.Name)}
	write, err := server.CreateTable(w.s.forConnectors(), r, c)
	if err != nil {
		return nil, err
	}
	return w.writer(r, write, create), nil
}

func (w Writes) alterMounted(t mountedTable, a *statement.AlterTable) (_ *TableWriter, rewrite bool, _ error) {
	columns, err := t.server.Columns(w.s.forConnectors(), t.relation)
	if err != nil {
		return nil, false, err
	}
	alter := func(e *catalog.Editor) error { return e.AlterMounted(*t.relation, columns, a) }
	if err := cmp.Or(refuseDeclared(a.Definitions(), t.relation.Server), alter(w.editor())); err != nil { // before any row is computed
		return nil, false, err
	}
	write, rewrite, err := t.server.Alter(w.s.forConnectors(), t.relation, a)
	if err != nil {
		return nil, false, err
	}
	return w.writer(t.relation, write, alter), rewrite, nil
}
