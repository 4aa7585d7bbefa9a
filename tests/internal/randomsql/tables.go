package randomsql

import (
	"fmt"
	"path/filepath"
	"strings"
)

// kind is a family of types in which equal values are spelled alike. So it
// never shows which of two equal values a sort, a group or a DISTINCT kept.
type kind int

const (
	integerKind kind = iota
	decimalKind      // always of scale 2
	floatKind        // always a small multiple of 1/4, so that sums are exact
	textKind
	dateKind
	boolKind
	kinds
)

// literals are few, so that joins match and groups have several rows.
var literals = [kinds][]string{
	integerKind: list(`0 ; 1 ; 1 ; 2 ; 2 ; 3 ; 4 ; 5 ; (-1) ; 100`),
	decimalKind: list(`0.00 ; 1.00 ; 1.50 ; 2.00 ; (-0.25) ; 99.99`),
	floatKind:   list(`0::float8 ; 1::float8 ; 0.25::float8 ; 2.5::float8 ; '-3'::float8 ; 'NaN'::float8 ; 'Infinity'::float8`),
	textKind:    list(`''::text ; 'a'::text ; 'a'::text ; 'A'::text ; 'ab'::text ; 'b'::text ; 'é'::text ; 'a rather longer string'::text`),
	dateKind:    list(`date '2024-02-28' ; date '2024-02-29' ; date '2024-03-01' ; date '1969-12-31'`),
	boolKind:    list(`true ; false`),
}

var kindTypes = [kinds]string{"int4", "numeric(8,2)", "float8", "text", "date", "bool"}

type column struct {
	name string
	kind kind
}

// relation is a table or a CTE.
type relation struct {
	name    string
	columns []column
}

type table struct {
	relation
	types []string
	rows  int
}

func (t table) definitions() string {
	definitions := make([]string, len(t.columns))
	for i, c := range t.columns {
		definitions[i] = c.name + " " + t.types[i]
	}
	return strings.Join(definitions, ", ")
}

var tables = []table{
	{relation{"t1", []column{{"k", integerKind}, {"i", integerKind}, {"m", decimalKind}, {"s", textKind}, {"d", dateKind}, {"b", boolKind}}},
		[]string{"int4", "int8", "numeric(8,2)", "text", "date", "bool"}, 14},
	{relation{"t2", []column{{"k", integerKind}, {"j", integerKind}, {"f", floatKind}, {"s", textKind}, {"m", decimalKind}}},
		[]string{"int4", "int2", "float8", "text", "numeric(20,2)"}, 9},
	{relation{"t3", []column{{"k", integerKind}, {"v", textKind}, {"d", dateKind}, {"f", floatKind}}},
		[]string{"int8", "varchar(30)", "date", "float8"}, 5},
	{relation{"empty", []column{{"k", integerKind}, {"s", textKind}}}, []string{"int4", "text"}, 0},
}

// Tables is a script that makes the temporary tables that Query reads, with nulls and duplicate rows.
func Tables(seed uint64) string {
	d := newDice(seed, 0)
	var script strings.Builder
	for _, table := range tables {
		fmt.Fprintf(&script, "CREATE TEMP TABLE %s (%s);\n", table.name, table.definitions())
		row := make([]string, len(table.columns))
		for n := range table.rows {
			if n == 0 || d.chance(85) {
				for i, c := range table.columns {
					row[i] = d.literal(c.kind, 15)
				}
			}
			fmt.Fprintf(&script, "INSERT INTO %s VALUES (%s);\n", table.name, strings.Join(row, ", "))
		}
	}
	return script.String()
}

// MoveToParquet is a script for pail that replaces the tables with bucketed, sorted files under a folder.
func MoveToParquet(folder string) string {
	const layout = "bucketed_by 'k', bucket_count '3', sorted_by 'k'"
	var script strings.Builder
	for _, table := range tables {
		if table.rows > 0 {
			location := quote(filepath.Join(folder, table.name))
			fmt.Fprintf(&script, "COPY %s TO %s (FORMAT parquet, %s); DROP TABLE %[1]s;\n", table.name, location, layout)
			fmt.Fprintf(&script, "CREATE FOREIGN TABLE %s (%s) SERVER files OPTIONS (location %s, %s);\n", table.name, table.definitions(), location, layout)
		}
	}
	return script.String()
}

// CopyToSchema is a script for PostgreSQL that copies the tables to a new schema. The PARTITION BY clause may be empty, and then has no bounds.
func CopyToSchema(schema, partitionBy string, bounds ...string) string {
	var script strings.Builder
	fmt.Fprintf(&script, "CREATE SCHEMA %s;\n", schema)
	for _, table := range tables {
		name := schema + "." + table.name
		fmt.Fprintf(&script, "CREATE TABLE %s (%s) %s;\n", name, table.definitions(), partitionBy)
		for i, bound := range bounds {
			fmt.Fprintf(&script, "CREATE TABLE %s_%d PARTITION OF %[1]s %[3]s;\n", name, i, bound)
		}
		fmt.Fprintf(&script, "INSERT INTO %s TABLE %s; ANALYZE %[1]s;\n", name, table.name)
	}
	return script.String()
}

func (d dice) literal(k kind, percentNull int) string {
	if d.chance(percentNull) {
		return "NULL::" + kindTypes[k]
	}
	return pick(d, literals[k])
}
