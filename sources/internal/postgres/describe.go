package postgres

import (
	"github.com/jackc/pgx/v5"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/types"
)

// The OIDs of the collations that every server has.
const defaultCollation, cCollation, posixCollation = 100, 950, 951

// database is what decides the meaning of text on a server.
type database struct {
	utf8 bool
	// bytewise is set if the default collation is C.
	bytewise bool
	// hashesAlike is set if the server hashes text as package layout does, which depends on its byte order.
	hashesAlike bool
}

// The column datlocprovider is read by way of JSON, as PostgreSQL 14 lacks it.
const databaseQuery = `
SELECT pg_encoding_to_char(encoding) = 'UTF8',
  datcollate IN ('C', 'POSIX') AND coalesce(to_jsonb(d) ->> 'datlocprovider', 'c') = 'c',
  hashtextextended($1::text COLLATE "C", $2) = $3
FROM pg_database d WHERE datname = current_database()`

func (d *database) queue(batch *pgx.Batch) {
	const probe = "longer than one block"
	batch.Queue(databaseQuery, probe, int64(layout.PostgresSeed), int64(layout.PostgresHashOf(types.Text, types.Value{String: probe}))).
		QueryRow(func(row pgx.Row) error { return row.Scan(&d.utf8, &d.bytewise, &d.hashesAlike) })
}

// sortsAlike reports whether a collation orders text by code point.
func (d *database) sortsAlike(collation uint32) bool {
	return d.utf8 && (collation == cCollation || collation == posixCollation || collation == defaultCollation && d.bytewise)
}

// description is what a server says of a table.
type description struct {
	// relations are the table, and then all below it, each after its parent.
	relations  []*relation
	attributes []attribute
	statistics []statistic
}

func (d *description) queue(batch *pgx.Batch, name string) {
	batch.Queue("SELECT FROM " + name + " LIMIT 0") // locks it and its partitions, which LOCK TABLE would need more rights for
	collect(batch.Queue(relationsQuery, name), &d.relations, scanRelation)
	collect(batch.Queue(tableAttributesQuery, name), &d.attributes, scanAttribute)
	collect(batch.Queue(statisticsQuery, name), &d.statistics, scanStatistic)
}

func collect[T any](query *pgx.QueuedQuery, into *[]T, scan pgx.RowToFunc[T]) {
	query.Query(func(rows pgx.Rows) (err error) {
		*into, err = pgx.CollectRows(rows, scan)
		return err
	})
}

// relation is a table, a view or a partition.
type relation struct {
	oid, parent uint32
	// name is qualified and quoted.
	name string
	// direct is set if reading it by its own name gives the rows that its parent would, and they keep to its bound.
	direct bool
	// tuples is negative if it was never analyzed. pages is its size then, and pagesNow its size now.
	tuples, pages, pagesNow float64
	isView                  bool
	// bound is the FOR VALUES clause of a partition.
	bound string
	// strategy is empty unless it is partitioned. A key is empty if it is an expression, or compares in a way of its own.
	strategy   string
	keys       []string
	collations []uint32
}

const relationsQuery = `
WITH RECURSIVE tree (oid, parent, depth) AS (
  SELECT $1::text::regclass::oid, 0::oid, 0
  UNION ALL
  SELECT inhrelid, inhparent, depth + 1 FROM tree JOIN pg_inherits ON inhparent = tree.oid WHERE NOT inhdetachpending
)
SELECT tree.oid, parent, tree.oid::regclass::text,
  coalesce(has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(relnamespace, 'USAGE') AND NOT relrowsecurity AND relkind <> 'f', false),
  coalesce(reltuples, -1)::float8, coalesce(relpages, 0)::float8, coalesce(pg_relation_size(c.oid), 0) / current_setting('block_size')::float8,
  coalesce(relkind IN ('v', 'f'), false), coalesce(pg_get_expr(relpartbound, c.oid), ''), coalesce(partstrat::text, ''), key.names, key.collations
FROM tree
  LEFT JOIN LATERAL (SELECT * FROM pg_class WHERE oid = tree.oid OFFSET 0) c ON true
  LEFT JOIN pg_partitioned_table ON partrelid = tree.oid,
  LATERAL (
    SELECT array_agg(CASE WHEN attname IS NOT NULL AND opcdefault AND opcnamespace = 'pg_catalog'::regnamespace AND collisdeterministic IS NOT false
        THEN attname::text ELSE '' END ORDER BY place), array_agg(k.coll ORDER BY place)
    FROM unnest(partattrs::int2[], partclass::oid[], partcollation::oid[]) WITH ORDINALITY k (number, class, coll, place)
      LEFT JOIN pg_attribute ON attrelid = tree.oid AND attnum = number
      LEFT JOIN pg_opclass o ON o.oid = class
      LEFT JOIN pg_collation l ON l.oid = k.coll
  ) key (names, collations)
ORDER BY depth, tree.oid`

func scanRelation(row pgx.CollectableRow) (*relation, error) {
	r := &relation{}
	return r, row.Scan(&r.oid, &r.parent, &r.name, &r.direct, &r.tuples, &r.pages, &r.pagesNow, &r.isView, &r.bound, &r.strategy, &r.keys, &r.collations)
}

// attribute is a column on the server.
type attribute struct {
	relation uint32
	name     string
	notNull  bool
	// typeOID and typeName are its type as declared. base and modifier are what is under any domains, and under the array if it is one.
	typeOID, base uint32
	typeName      string
	modifier      int32
	isArray       bool
	// enum is the name of base if that is an enum, and labels are its labels in order.
	enum   string
	labels []string
	// collation is 0 if the type has none.
	collation     uint32
	collationName string
	deterministic bool
}

// attributesQuery lacks its last condition.
const attributesQuery = `
SELECT a.attrelid, a.attname, a.attnotnull, a.atttypid, format_type(a.atttypid, a.atttypmod), base.type, base.modifier, base.is_array,
  coalesce((SELECT typname::text FROM pg_type WHERE oid = base.type AND typtype = 'e'), ''),
  ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = base.type ORDER BY enumsortorder),
  a.attcollation, coalesce((SELECT collname::text FROM pg_collation WHERE oid = a.attcollation), ''),
  (SELECT collisdeterministic FROM pg_collation WHERE oid = a.attcollation) IS NOT false
FROM pg_attribute a, LATERAL (
  WITH RECURSIVE layer (type, modifier, is_array, depth) AS (
    SELECT a.atttypid, a.atttypmod, false, 0
    UNION ALL
    SELECT CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, CASE typtype WHEN 'd' THEN typtypmod ELSE modifier END,
      is_array OR typtype <> 'd', depth + 1
    FROM layer, LATERAL (SELECT * FROM pg_type WHERE oid = layer.type OFFSET 0) t
    WHERE typtype = 'd' OR NOT is_array AND typinput = 'array_in'::regproc AND typdelim = ','
  )
  SELECT * FROM layer ORDER BY depth DESC LIMIT 1
) base
WHERE a.attnum > 0 AND NOT a.attisdropped AND `

const tableAttributesQuery = attributesQuery + "a.attrelid = $1::text::regclass ORDER BY a.attnum"

func scanAttribute(row pgx.CollectableRow) (a attribute, err error) {
	err = row.Scan(&a.relation, &a.name, &a.notNull, &a.typeOID, &a.typeName, &a.base, &a.modifier, &a.isArray,
		&a.enum, &a.labels, &a.collation, &a.collationName, &a.deterministic)
	return a, err
}
