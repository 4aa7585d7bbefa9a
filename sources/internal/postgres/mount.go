package postgres

import (
	"github.com/jackc/pgx/v5"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/connector"
)

const schemasQuery = `
SELECT nspname FROM pg_namespace
WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' AND has_schema_privilege(oid, 'USAGE')`

// Databases implements connector.Browser. They are the schemas of the server's one database.
func (v *session) Databases(s *connector.Statement) (names []string, err error) {
	v.enter(s)
	err = v.queryCatalog(func(batch *pgx.Batch) { collect(batch.Queue(schemasQuery), &names, pgx.RowTo[string]) })
	return names, err
}

// Tables implements connector.Browser.
func (v *session) Tables(s *connector.Statement, schema string) (names []string, err error) {
	v.enter(s)
	var schemas []uint32
	err = v.queryCatalog(func(batch *pgx.Batch) {
		collect(batch.Queue(schemaQuery, schema), &schemas, pgx.RowTo[uint32])
		collect(batch.Queue("SELECT relname FROM ("+tablesQuery+") t", schema, []string{}, false), &names, pgx.RowTo[string])
	})
	if err == nil && len(schemas) == 0 {
		return nil, sqlerr.New(sqlerr.InvalidSchemaName, "schema %q does not exist on server %q", schema, v.pool.name)
	}
	return names, err
}

// HasTable implements connector.Browser. A partition is not listed, but can be named.
func (v *session) HasTable(s *connector.Statement, schema, name string) (bool, error) {
	tables, err := v.Import(s, &statement.ImportForeignSchema{RemoteSchema: schema, Tables: []string{name}, LimitTo: true})
	if sqlerr.Is(err, schemaNotFound) || len(tables) == 0 && err == nil {
		return false, nil
	}
	if err == nil {
		v.lookedUp[quote(schema)+"."+quote(name)] = tables[0].Columns
	}
	return err == nil, err
}

// Describe implements connector.Describer.
func (v *session) Describe(s *connector.Statement, schema string) (map[string][]table.Column, error) {
	tables, err := v.Import(s, &statement.ImportForeignSchema{RemoteSchema: schema})
	columns := make(map[string][]table.Column, len(tables))
	for _, t := range tables {
		columns[t.Name.Name] = t.TableColumns()
	}
	return columns, err
}
