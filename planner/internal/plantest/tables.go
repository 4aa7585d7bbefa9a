package plantest

import (
	"context"
	"slices"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// column is a column with its number of distinct values.
type column struct {
	name     string
	typ      types.Type
	distinct int64
}

const (
	manyRows = 10_000_000
	splits   = 16
)

var salesColumns = []column{
	{"id", types.Int8, manyRows}, {"shop", types.Int4, 1000}, {"item", types.Int4, 40}, {"units", types.Int4, 20},
	{"price", types.NumericOf(9, 2), 5000}, {"weight", types.Float8, 100}, {"note", types.Text, manyRows / 2}, {"context", types.JSONB, 0},
}

// tables are those that the tests may name.
var tables = map[string]fake{
	"sales": {rows: manyRows, columns: salesColumns},
	// sorted_sales has a bucket of id in each file, and each file is sorted by id.
	"sorted_sales": {rows: manyRows, columns: salesColumns, bucketed: true},
	"returns":      {rows: manyRows / 2, columns: []column{{"id", types.Int8, manyRows / 2}, {"reason", types.Int4, 9}}, bucketed: true},
	// csv_sales gives other rows when other columns are read, as a CSV file with bad lines may.
	"csv_sales":   {rows: manyRows, columns: salesColumns, sensitive: true},
	"posts":       {rows: manyRows, columns: []column{{"shop", types.Int4, 1000}, {"tags", types.ArrayOf(types.Text), 0}, {"labels", types.ArrayOf(types.Text), 0}}},
	"small_sales": {rows: 100, columns: salesColumns},
	"shops":       {rows: 1000, columns: []column{{"shop", types.Int4, 1000}, {"region", types.Int4, 7}, {"name", types.Text, 1000}}},
}

// keyedShops is the table keyed_shops. Only shop is a key of it: name may be null, and region is unique among some rows alone.
func keyedShops(name statement.Name) *statement.Relation {
	t := tables["shops"]
	t.name = name.Name
	r := &statement.Relation{Name: name, Table: &t, KeysHold: true}
	for _, c := range t.columns {
		r.Columns = append(r.Columns, statement.ColumnDefinition{Name: c.name, Type: c.typ, NotNull: c.name != "name"})
		index := statement.Index{Name: c.name, Unique: true, Parts: []statement.IndexPart{{Column: c.name}}}
		if c.name == "region" {
			index.Where = "shop > 3"
		}
		r.Constraints.Indexes = append(r.Constraints.Indexes, index)
	}
	return r
}

type catalog struct{ statement.Catalog }

func (catalog) IsTableFunction(string) bool { return false }

func (catalog) Relation(name statement.Name) (*statement.Relation, error) {
	if name.Name == "keyed_shops" {
		return keyedShops(name), nil
	}
	t, ok := tables[name.Name]
	if !ok {
		return nil, nil
	}
	t.name = name.Name
	return &statement.Relation{Name: name, Table: &t}, nil
}

// fake implements table.Table and table.Nested. Its jsonb columns are records of a text os and an integer version.
type fake struct {
	name                string
	rows                int64
	columns             []column
	bucketed, sensitive bool
}

func (t *fake) Name() string     { return t.name }
func (t *fake) Identity() string { return t.name }

func (t *fake) Columns() (columns []table.Column) {
	for _, c := range t.columns {
		columns = append(columns, table.Column{Name: c.name, Type: c.typ})
	}
	return columns
}

func (t *fake) Scan(_ context.Context, request table.Request) (*table.Scan, error) {
	scan := &table.Scan{Files: splits, Rows: t.rows, ProjectionSensitive: t.sensitive}
	for _, field := range request.Columns {
		c := t.columns[field]
		stats := table.Statistics{Distinct: float64(min(c.distinct, t.rows)), Min: types.Null, Max: types.Null}
		if c.typ.IsInteger() {
			stats.Min, stats.Max = types.Value{Int: 1}, types.Value{Int: c.distinct}
		}
		scan.Statistics = append(scan.Statistics, stats)
	}
	numbers := make([]int, splits)
	for i := range numbers {
		scan.Splits, numbers[i] = append(scan.Splits, split{}), i
	}
	if t.bucketed {
		scheme := layout.Scheme{Family: layout.SparkHash, Keys: []types.Type{types.Int8}, Count: splits}
		scan.Layouts = []*table.Layout{{Scheme: scheme, Fields: []int{0}, Labels: numbers}}
		if at := slices.Index(request.Columns, 0); at >= 0 {
			scan.Order, scan.Runs = []table.SortKey{{Column: at}}, numbers
		}
	}
	return scan, nil
}

var members = []table.Shape{{Name: "os", Type: types.Text}, {Name: "version", Type: types.Int4}}

func (*fake) Shape(int) (table.Shape, error) {
	return table.Shape{Type: types.JSONB, Members: members}, nil
}

func (t *fake) WithParts(_ context.Context, _ table.Predicate, parts []table.Part) (table.Table, error) {
	with := *t
	with.columns = slices.Clone(t.columns)
	for _, part := range parts {
		c := column{name: part.Name(t.columns[part.Column].name), typ: types.JSONB}
		if part.Path != nil {
			c.typ = members[slices.IndexFunc(members, func(m table.Shape) bool { return m.Name == part.Path[0] })].Type
		}
		with.columns = append(with.columns, c)
	}
	return &with, nil
}

type split struct{ table.Split }

func (split) MayMatch(table.Predicate) bool { return true }
