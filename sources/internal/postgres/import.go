package postgres

import (
	"cmp"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
)

const schemaQuery = "SELECT oid FROM pg_namespace WHERE nspname = $1"

// A partition is imported only by name, as its rows are its parent's too.
const tablesQuery = `
SELECT c.oid, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE nspname = $1 AND relkind IN ('r', 'p', 'v', 'm', 'f') AND (relname = ANY (coalesce($2::name[], '{}'))) = $3 AND ($3 OR NOT relispartition)`

// queryCatalog asks about the catalog, on a connection that it returns at once.
func (v *session) queryCatalog(ask func(*pgx.Batch)) error {
	conn, err := v.pool.take(v.planning, func(conn *pgxpool.Conn) error {
		batch := &pgx.Batch{}
		batch.Queue(begin)
		ask(batch)
		return conn.SendBatch(v.planning, batch).Close()
	})
	if err == nil {
		v.pool.release(conn)
	}
	return err
}

// Import implements connector.Importer.
func (v *session) Import(s *connector.Statement, request *statement.ImportForeignSchema) ([]catalog.Relation, error) {
	v.enter(s)
	notNull, err := codec.ParseText(types.Bool, cmp.Or(connector.Options(request.Options).Value("import_not_null"), "true"), nil)
	if err != nil {
		return nil, err
	}
	type listed struct {
		OID  uint32
		Name string
	}
	var (
		schemas    []uint32
		found      []listed
		attributes []attribute
	)
	err = v.queryCatalog(func(batch *pgx.Batch) {
		schema, names, only := request.RemoteSchema, request.Tables, request.LimitTo
		collect(batch.Queue(schemaQuery, schema), &schemas, pgx.RowTo[uint32])
		collect(batch.Queue(tablesQuery+" ORDER BY relname", schema, names, only), &found, pgx.RowToStructByPos[listed])
		collect(batch.Queue(attributesQuery+"a.attrelid IN (SELECT oid FROM ("+tablesQuery+") t) ORDER BY a.attnum", schema, names, only), &attributes, scanAttribute)
	})
	if err != nil {
		return nil, err
	}
	if len(schemas) == 0 {
		return nil, sqlerr.New(schemaNotFound, "schema %q is not present on foreign server %q", request.RemoteSchema, v.pool.name)
	}
	columns := map[uint32][]statement.ColumnDefinition{}
	for _, a := range attributes {
		a.notNull = a.notNull && notNull.Bool
		columns[a.relation] = append(columns[a.relation], a.definition())
	}
	tables := make([]catalog.Relation, len(found))
	for i, t := range found {
		options := connector.RemoteName(request.RemoteSchema, t.Name)
		tables[i] = catalog.Relation{Name: statement.Name{Name: t.Name}, Columns: columns[t.OID], Options: options}
	}
	return tables, nil
}

// Open implements connector.Session. It reaches the server only for a table that declares no columns, or has its enums.
func (v *session) Open(s *connector.Statement, r *catalog.Relation) (table.Table, error) {
	return v.open(s, r)
}

func (v *session) open(s *connector.Statement, r *catalog.Relation) (*foreignTable, error) {
	v.enter(s)
	if i := slices.IndexFunc(v.tables, func(t *foreignTable) bool { return t.declaration == r }); i >= 0 {
		return v.tables[i], nil
	}
	schema, name := connector.RemoteNameOf(r)
	t := &foreignTable{session: v, declaration: r, relation: quote(schema) + "." + quote(name), declared: slices.Clip(r.Columns)}
	if r.Lifetime == catalog.Mounted {
		t.declared = v.lookedUp[t.relation]
	}
	hasEnums := slices.ContainsFunc(t.declared, func(c statement.ColumnDefinition) bool { return isForeignEnum(c.Declared) })
	if len(t.declared) == 0 || hasEnums && r.Lifetime != catalog.Mounted {
		var attributes []attribute
		err := v.queryCatalog(func(batch *pgx.Batch) {
			collect(batch.Queue(tableAttributesQuery, t.relation), &attributes, scanAttribute)
		})
		if err != nil {
			return nil, err
		}
		t.declared = currentColumns(t.declared, attributes)
	}
	v.tables = append(v.tables, t)
	return t, nil
}

func isForeignEnum(t types.Type) bool { return t.Definition() != nil && t.Definition().Foreign }

// currentColumns returns the server's columns if none is declared, and otherwise gives enums the labels that they have now.
func currentColumns(declared []statement.ColumnDefinition, attributes []attribute) []statement.ColumnDefinition {
	columns := slices.Clone(declared)
	for _, a := range attributes {
		if len(declared) == 0 {
			columns = append(columns, a.definition())
		}
		for i, c := range declared {
			if a.enum != "" && isForeignEnum(c.Declared) && a.name == cmp.Or(c.RemoteName, c.Name) {
				columns[i] = c.WithType(a.asEnum(*c.Declared.Definition()))
			}
		}
	}
	return columns
}
