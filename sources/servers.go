package sources

import (
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/foreign"
)

// editServers is edit for what only admins may do. Others learn nothing of why it might fail.
func (s *Snapshot) editServers(apply func(*catalog.Editor) error) error {
	if s.access.Reader {
		return onlyAdmins("define servers, user mappings or their tables")
	}
	return s.edit(apply)
}

func (c *Catalog) wrapper(name string) (foreign.Wrapper, error) {
	switch w := c.wrappers[name]; {
	case w != nil:
		return w, nil
	case name == catalog.FilesServer:
		return nil, sqlerr.Unsupported("a second server of files")
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, "foreign-data wrapper %q does not exist", name)
}

// checkOptions asks the wrapper of a server.
func (c *Catalog) checkOptions(d catalog.Definitions, server string, object foreign.Object, options foreign.Options) error {
	defined, err := d.FindServer(server)
	if err != nil {
		return err
	}
	w, err := c.wrapper(defined.Wrapper)
	if err != nil {
		return err
	}
	return w.Check(object, options)
}

// CreateServer is CREATE SERVER. Like the other definitions here, but for an import, it does not reach the server.
func (s *Snapshot) CreateServer(c *statement.CreateServer) error {
	return s.editServers(func(e *catalog.Editor) error {
		if err := e.CreateServer(c); err != nil || e.Server(c.Name) == nil {
			return err
		}
		return s.catalog.checkOptions(e.Definitions, c.Name, foreign.ServerObject, e.Server(c.Name).Options)
	})
}

// AlterServer is ALTER SERVER.
func (s *Snapshot) AlterServer(a *statement.AlterServer) error {
	return s.editServers(func(e *catalog.Editor) error {
		old, err := e.FindServer(a.Name)
		if err != nil {
			return err
		}
		altered := *old
		if a.Version != nil {
			altered.Version = *a.Version
		}
		if altered.Options, err = foreign.Options(old.Options).Changed(a.Changes); err != nil {
			return err
		}
		e.ReplaceServer(altered)
		return s.catalog.checkOptions(e.Definitions, a.Name, foreign.ServerObject, altered.Options)
	})
}

// CreateUserMapping is CREATE USER MAPPING.
func (s *Snapshot) CreateUserMapping(c *statement.CreateUserMapping) error {
	return s.editServers(func(e *catalog.Editor) error {
		if err := s.catalog.checkOptions(e.Definitions, c.Server, foreign.LoginObject, c.Options); err != nil {
			return err
		}
		return e.CreateMapping(c)
	})
}

// AlterUserMapping is ALTER USER MAPPING.
func (s *Snapshot) AlterUserMapping(a *statement.AlterUserMapping) error {
	return s.editServers(func(e *catalog.Editor) error {
		old, err := e.FindMapping(a.Mapping)
		if err != nil {
			return err
		}
		altered := *old
		if altered.Options, err = foreign.Options(old.Options).Changed(a.Changes); err != nil {
			return err
		}
		e.ReplaceMapping(altered)
		return s.catalog.checkOptions(e.Definitions, a.Server, foreign.LoginObject, altered.Options)
	})
}

// DropUserMapping is DROP USER MAPPING.
func (s *Snapshot) DropUserMapping(d *statement.DropUserMapping) error {
	return s.editServers(func(e *catalog.Editor) error { return e.DropMapping(d) })
}

// createRemoteTables defines tables of a server, in one schema.
func (s *Snapshot) createRemoteTables(server, schema string, tables []foreign.Table, conflict catalog.Conflict) error {
	return s.editServers(func(e *catalog.Editor) error {
		for _, t := range tables {
			if err := s.catalog.checkOptions(e.Definitions, server, foreign.TableObject, t.Options); err != nil {
				return err
			}
			name := statement.Name{Schema: schema, Name: t.Name}
			r := catalog.Relation{Kind: statement.ForeignTableObject, Name: name, Server: server, Columns: t.Columns, Options: t.Options}
			if len(r.Columns) > 0 && s.isKept(&r) {
				return sqlerr.Unsupported("declaring the columns of a catalog's table").WithHint("With (), it has those that the catalog gives it.")
			}
			if err := e.Create(r, conflict); err != nil {
				return err
			}
		}
		return nil
	})
}

// ImportForeignSchema is IMPORT FOREIGN SCHEMA.
func (s *Snapshot) ImportForeignSchema(i *statement.ImportForeignSchema) error {
	err := s.editServers(func(e *catalog.Editor) error {
		if err := s.catalog.checkOptions(e.Definitions, i.Server, foreign.ImportObject, i.Options); err != nil || e.HasSchema(i.LocalSchema) {
			return err
		}
		return catalog.NoSchema(i.LocalSchema)
	})
	if err == nil {
		err = s.mayChange(statement.Name{Schema: i.LocalSchema})
	}
	if err != nil {
		return err
	}
	visit, err := s.visit(i.Server)
	if err != nil {
		return err
	}
	tables, err := visit.List(i)
	if err != nil {
		return err
	}
	return s.createRemoteTables(i.Server, i.LocalSchema, tables, catalog.Fail)
}
