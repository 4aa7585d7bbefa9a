package sources

import (
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
)

// defineServer runs the statements about servers and user mappings. Only an import reaches the server.
func (d definer) defineServer(definition statement.Statement) error {
	connectors, trusted := d.s.catalog.connectors, d.s.catalog.trustsDefinitions(&d.s.access)
	switch c := definition.(type) {
	case *statement.CreateServer:
		return d.edit(func(e *catalog.Editor) error {
			if err := e.CreateServer(c); err != nil || e.Server(c.Name) == nil {
				return err
			}
			return connectors.CheckServer(e.Definitions, c.Name, trusted)
		})
	case *statement.AlterServer:
		d.s.catalog.delays.End(c.Name)
		return d.edit(func(e *catalog.Editor) error { return connectors.AlterServer(e, c, trusted) })
	case *statement.CreateUserMapping:
		return d.editMapping(c.Mapping, func(e *catalog.Editor) error {
			if _, err := e.FindServer(c.Server); err != nil {
				return err
			}
			if err := e.CreateMapping(c); err != nil {
				return err
			}
			return connectors.CheckMapping(e.Definitions, c.Mapping, trusted)
		})
	case *statement.AlterUserMapping:
		return d.editMapping(c.Mapping, func(e *catalog.Editor) error { return connectors.AlterMapping(e, c, trusted) })
	case *statement.DropUserMapping:
		return d.edit(func(e *catalog.Editor) error { return e.DropMapping(c) })
	case *statement.ImportForeignSchema:
		return d.importSchema(c)
	}
	return sqlerr.Internal("a %T defines nothing", definition)
}

// editMapping is like edit, for a statement that creates or alters a user mapping.
func (d definer) editMapping(name statement.Mapping, apply connector.Edit) error {
	superuser := d.s.user.Superuser
	return d.edit(func(e *catalog.Editor) error {
		if err := apply(e); err != nil || superuser {
			return err
		}
		return checkOwnSecret(e.Mapping(name).Options)
	})
}

func (d definer) importSchema(i *statement.ImportForeignSchema) error {
	err := d.edit(func(e *catalog.Editor) error {
		if err := d.s.catalog.connectors.Check(e.Definitions, i.Server, connector.ImportObject, i.Options); err != nil || e.HasSchema(i.LocalSchema) {
			return err
		}
		return catalog.NoSchema(i.LocalSchema)
	})
	if err == nil {
		err = d.mayChange(statement.Name{Schema: i.LocalSchema})
	}
	if err != nil {
		return err
	}
	session, err := d.s.session(i.Server)
	if err != nil {
		return err
	}
	importer, ok := session.(connector.Importer)
	if !ok {
		return sqlerr.Unsupported("importing from server %q", i.Server)
	}
	tables, err := importer.Import(d.s.forConnectors(), i)
	if err != nil {
		return err
	}
	for t := range tables {
		tables[t].Name.Schema = i.LocalSchema
		d.adoptEnums(tables[t].Columns, i.LocalSchema)
	}
	return d.createForeignTables(i.Server, tables, catalog.Fail)
}
