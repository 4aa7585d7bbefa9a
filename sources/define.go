package sources

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/files"
	"github.com/pail/pail/sources/internal/foreign"
	"github.com/pail/pail/sources/internal/storage"
)

// edit makes a change in the transaction, whole or not at all.
func (s *Snapshot) edit(apply func(*catalog.Editor) error) error {
	editor, state := s.editor(), &s.transaction.state
	if err := apply(editor); err != nil {
		return cmp.Or(s.lake.Outage(), err)
	}
	if err := s.lake.Outage(); err != nil { // the change may have taken a name for free
		return err
	}
	if editor.Shared() != state.definitions.Shared() {
		if s.access.Reader {
			return onlyAdmins("change the catalog")
		}
		state.changes = append(state.changes, change{editor.Lifetime, apply, state.definitions})
	}
	state.definitions = editor.Definitions
	s.transaction.connection.settle(state.definitions)
	clear(s.found)
	for _, notice := range editor.Notices {
		s.notify(notice)
	}
	return nil
}

func (s *Snapshot) notify(notice *sqlerr.Error) {
	if s.access.Notify != nil {
		s.access.Notify(notice)
	}
}

// place qualifies the name of a new relation.
func (s *Snapshot) place(name statement.Name, temporary bool) (statement.Name, error) {
	switch {
	case temporary && name.Schema != "" && name.Schema != catalog.TemporarySchema:
		return name, sqlerr.New(sqlerr.InvalidTableDefinition, "cannot create temporary relation in non-temporary schema")
	case temporary:
		name.Schema = catalog.TemporarySchema
	case name.Schema == "":
		first := slices.IndexFunc(s.access.SearchPath, s.editor().HasSchema)
		if first < 0 {
			return name, sqlerr.New(sqlerr.InvalidSchemaName, "no schema has been selected to create in")
		}
		name.Schema = s.access.SearchPath[first]
	}
	return name, s.mayChange(name)
}

// mayChange checks the right to create, change or drop a relation. A name without a schema is none that exists.
func (s *Snapshot) mayChange(name statement.Name) error {
	switch {
	case catalog.IsSystemSchema(name.Schema):
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied: %q is part of the system catalog", name.String())
	case s.access.Reader && name.Schema != "" && name.Schema != catalog.TemporarySchema:
		return onlyAdmins("change schema " + name.Schema)
	}
	return nil
}

func onlyAdmins(action string) error {
	return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to %s", action).
		WithDetail("Users who are not admins may only read, and make temporary objects.")
}

// waived returns waiver if the statement has the clause that asks for it.
func waived(asked bool, waiver catalog.Conflict) catalog.Conflict {
	if asked {
		return waiver
	}
	return catalog.Fail
}

func (s *Snapshot) create(r catalog.Relation, conflict catalog.Conflict) error {
	return s.edit(func(e *catalog.Editor) error { return e.Create(r, conflict) })
}

// CreateSchema is CREATE SCHEMA.
func (s *Snapshot) CreateSchema(c *statement.CreateSchema) error {
	return s.edit(func(e *catalog.Editor) error { return e.CreateSchema(c.Name, c.IfNotExists) })
}

// CreateForeignTable is CREATE FOREIGN TABLE. It checks the options, but reads no file.
func (s *Snapshot) CreateForeignTable(c *statement.CreateForeignTable) error {
	name, err := s.place(c.Name, false)
	switch {
	case err != nil:
		return err
	case c.Server != catalog.FilesServer:
		return s.createRemoteTables(c.Server, name.Schema, []foreign.Table{{Name: name.Name, Columns: c.Columns, Options: c.Options}}, waived(c.IfNotExists, catalog.Skip))
	case slices.ContainsFunc(c.Columns, func(column statement.ColumnDefinition) bool { return column.RemoteName != "" }):
		return sqlerr.Unsupported("an option on a column of a table of files")
	}
	options, err := files.ParseOptions(c.Options)
	if err == nil && len(c.Columns) > 0 {
		_, _, err = options.Keys(tableColumns(c.Columns))
	}
	if err != nil {
		return err
	}
	location, err := s.locate(options.Location)
	if err != nil {
		return err
	}
	r := catalog.Relation{Kind: statement.ForeignTableObject, Name: name, Columns: c.Columns, Options: slices.Clone(c.Options)}
	r.Options[slices.IndexFunc(r.Options, func(o statement.Option) bool { return o.Name == "location" })].Value = location
	return s.create(r, waived(c.IfNotExists, catalog.Skip))
}

func (s *Snapshot) locate(location string) (string, error) {
	path, err := storage.Locate(location)
	if err != nil {
		return "", err
	}
	return path, s.fence().Check(&s.catalog.storage, path)
}

// CreateView is CREATE VIEW. A view of a temporary relation is temporary too.
func (s *Snapshot) CreateView(c *statement.CreateView) error {
	readsTemporary := slices.ContainsFunc(c.View.Uses, func(u statement.Use) bool { return u.Resolved.Schema == catalog.TemporarySchema })
	if readsTemporary && !c.Temporary {
		s.notify(sqlerr.New(sqlerr.SuccessfulCompletion, "view %q will be a temporary view", c.Name.Name))
	}
	name, err := s.place(c.Name, c.Temporary || readsTemporary)
	if err != nil {
		return err
	}
	r := catalog.Relation{Kind: statement.ViewObject, Name: name, View: new(c.View)}
	for i, column := range c.View.Columns {
		r.Columns = append(r.Columns, statement.ColumnDefinition{Name: column, Type: c.Types[i]})
	}
	return s.create(r, waived(c.Replace, catalog.Replace))
}

// Drop is DROP.
func (s *Snapshot) Drop(d *statement.Drop) error {
	if d.Kind == statement.ServerObject {
		return s.editServers(func(e *catalog.Editor) error { return e.Drop(*d) })
	}
	qualified := *d
	if d.Kind != statement.SchemaObject {
		qualified.Names = nil
		for _, name := range d.Names {
			name = s.qualify(name)
			if err := s.mayChange(name); err != nil {
				return err
			}
			qualified.Names = append(qualified.Names, name)
		}
	}
	return s.edit(func(e *catalog.Editor) error { return e.Drop(qualified) })
}

// Rename is ALTER ... RENAME TO.
func (s *Snapshot) Rename(r *statement.Rename) error {
	if r.Kind == statement.ServerObject {
		return s.editServers(func(e *catalog.Editor) error { return e.RenameServer(r.Name.Name, r.To) })
	}
	name := s.qualify(r.Name)
	if err := s.mayChange(name); err != nil {
		return err
	}
	if r.IfExists && !s.editor().Has(name) {
		s.notify(sqlerr.New(sqlerr.SuccessfulCompletion, "relation %q does not exist, skipping", name.Name))
		return nil
	}
	return s.edit(func(e *catalog.Editor) error { return e.Rename(r.Kind, name, r.To) })
}
