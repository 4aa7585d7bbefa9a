package sources

import (
	"cmp"
	"context"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/connector/warehouse"
	"github.com/pail/pail/sources/internal/files"
	"github.com/pail/pail/sources/internal/tableformat/folder"
)

// Reading a table's files directly must not bypass its row security. So when a role names a location, its allow list
// also excludes the files of every table whose policies apply to that role.

func mayNameLocations(rights *authz.Rights) error {
	if rights.Has(authz.ReadServerFiles) {
		return nil
	}
	return authz.Refused("read a location", `Only roles with privileges of the "%s" role may name a file or a folder.`, authz.ReadServerFiles)
}

// within returns the statement in which a table is to be opened for a role.
func (f *tableFacts) within(st *connector.Statement, r *catalog.Relation, reader *authz.Rights) (*connector.Statement, error) {
	if locationOf(r) == "" || r.Lifetime == catalog.Transient || r.Lifetime == catalog.Mounted {
		return st, nil
	}
	o := authz.Relation(r.Name)
	p := f.roles.Protection(o)
	if r.Lifetime != catalog.Discovered { // its owner has named the location
		return f.withholding(st, f.roles.Rights(p.Owner), func(other *catalog.Relation) bool { return other.Name != r.Name }, true)
	}
	// The lake shows a declared table's files under a name of their own too, which pg_read_all_data must not open.
	if granted, _ := reader.Granted(o); reader.Superuser || granted&statement.MaySelect != 0 || len(p.Columns) > 0 || p.RowSecurity {
		return st, nil
	}
	return f.withholding(st, reader, func(other *catalog.Relation) bool {
		return other.Lifetime < catalog.Temporary && cmp.Or(locationOf(other), warehouse.LocationOf(other)) != ""
	}, false)
}

// withholding returns a statement that cannot reach the files of the chosen tables, if their row security applies to a
// role. With whole, it finds those that lie outside a table's location too, which costs a listing.
func (f *tableFacts) withholding(st *connector.Statement, role *authz.Rights, chosen func(*catalog.Relation) bool, whole bool) (*connector.Statement, error) {
	if role.Superuser || role.BypassRLS {
		return st, nil
	}
	var paths []string
	for o, p := range f.roles.Objects() {
		if !p.RowSecurity || !role.Secured(o.Name) {
			continue
		}
		r := f.names.Defined(o.Name)
		if r == nil && whole {
			r = f.names.Relation(o.Name)
		}
		if r == nil || !chosen(r) {
			continue
		}
		if r.Server == catalog.ManagedServer || r.Server == catalog.TemporaryServer { // which no location reaches, unless it was given one
			if location := warehouse.LocationOf(r); location != "" {
				paths = append(paths, location)
			}
			continue
		}
		own, err := f.pathsOf(st.Context, r, whole)
		if err != nil {
			return nil, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to read a location").
				WithDetail("Table %q has row security, and its files cannot be listed: SQLSTATE %s.", r.Name.Name, sqlerr.From(err).Code)
		}
		paths = append(paths, own...)
	}
	if err := f.names.Outage(); err != nil || paths == nil {
		return st, err
	}
	guarded := *st
	guarded.AllowList = f.catalog.guards.Withholding(st.AllowList, paths)
	return &guarded, nil
}

// pathsOf returns the folders and files that hold a table, with their links resolved.
func (f *tableFacts) pathsOf(ctx context.Context, r *catalog.Relation, whole bool) (paths []string, err error) {
	location := locationOf(r)
	if location != "" && !folder.IsGlob(location) {
		paths = []string{location}
	}
	if whole || paths == nil {
		err = f.ask(ctx, r, func(session connector.Session, s *connector.Statement) error {
			t, err := session.Open(s, r)
			if located, ok := t.(files.Located); ok && err == nil {
				var own []string
				own, err = located.Paths(ctx)
				paths = append(paths, own...)
			}
			return err
		})
	}
	if sqlerr.Is(err, sqlerr.UndefinedFile) { // it has no files now
		err = nil
	}
	for i, path := range paths {
		paths[i] = f.catalog.storage.Resolve(path)
	}
	return paths, err
}

// atLocation returns the statement in which a role may read a location that it names.
func (s *Snapshot) atLocation(role *authz.Rights) (*connector.Statement, error) {
	if err := mayNameLocations(role); err != nil {
		return nil, err
	}
	return s.facts.withholding(s.forConnectors(), role, func(*catalog.Relation) bool { return true }, true)
}

// checkDeclared fails if the user may not name the location of a new foreign table. That is asked again at each read.
func (d definer) checkDeclared(r *catalog.Relation) error {
	if locationOf(r) == "" || d.s.user.Superuser {
		return nil
	}
	st, err := d.s.atLocation(d.s.user)
	if err != nil {
		return err
	}
	session, err := d.s.session(r.Server)
	if err == nil {
		_, err = session.Open(st, r)
	}
	if sqlerr.Is(err, sqlerr.InsufficientPrivilege) {
		return err
	}
	return nil // the files need not be there yet
}
