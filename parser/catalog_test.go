package parser_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser"
)

type fakeTable struct {
	name    string
	columns []table.Column
}

func (t fakeTable) Name() string            { return t.name }
func (t fakeTable) Identity() string        { return t.name }
func (t fakeTable) Columns() []table.Column { return t.columns }

func (t fakeTable) Scan(context.Context, table.Request) (*table.Scan, error) {
	return nil, sqlerr.Unsupported("reading a fake table")
}

// fakeCatalog holds the relations of the schema public.
type fakeCatalog map[string]statement.Relation

func (c fakeCatalog) Relation(name statement.Name) (*statement.Relation, error) {
	r, ok := c[name.Name]
	if !ok || name.Schema != "" && name.Schema != "public" {
		return nil, nil
	}
	r.Name = statement.Name{Schema: "public", Name: name.Name}
	return &r, nil
}

func (fakeCatalog) RelationNames(string) []statement.Name { return nil }

func (fakeCatalog) Type(statement.Name) (types.Type, error) { return types.Unknown, nil }

func (fakeCatalog) Holders(types.Type) ([]*statement.Relation, error) { return nil, nil }

func (fakeCatalog) RowType(r *statement.Relation) types.Type {
	var fields []types.Field
	for _, c := range r.Table.Columns() {
		fields = append(fields, types.NewField(c.Name, c.Type))
	}
	return types.RecordOf(fields)
}

func (c fakeCatalog) Target(name statement.Name) (*statement.Relation, error) {
	return c.Relation(name)
}

func (c fakeCatalog) WithRowID(name statement.Name) (table.Table, error) {
	r, err := c.Relation(name)
	return fakeTable{name.Name, append(r.Table.Columns(), table.RowID())}, err
}

func (fakeCatalog) IsTableFunction(name string) bool { return strings.HasPrefix(name, "read_") }

// TableFunction makes a table whose one column is named after what was asked for.
func (fakeCatalog) TableFunction(_, name string, options []statement.Option) (*statement.Relation, error) {
	format := strings.TrimPrefix(name, "read_")
	column := table.Column{Name: strings.ReplaceAll(fmt.Sprint(format, options), " ", "="), Type: types.Text}
	return &statement.Relation{Table: fakeTable{format, []table.Column{column}}}, nil
}

// noObjects is a catalog's lack of indexes, sequences and functions.
type noObjects struct{ statement.Objects }

func (noObjects) Place(name statement.Name, _ bool) statement.Name { return name }
func (noObjects) Taken(statement.Name) bool                        { return false }
func (noObjects) Functions(statement.Name) []*statement.Routine    { return nil }

func environment() parser.Environment {
	catalog := fakeCatalog{
		"t": {Table: fakeTable{"t", []table.Column{
			{Name: "id", Type: types.Int4}, {Name: "name", Type: types.Text}, {Name: "price", Type: types.NumericOf(9, 2)},
			{Name: "day", Type: types.Date}, {Name: "tags", Type: types.ArrayOf(types.Int4)},
		}}},
		"u": {Columns: []statement.ColumnDefinition{{Type: types.Int8}, {Type: types.Varchar.WithLength(3), Default: "'x'"}}, Table: fakeTable{"u", []table.Column{
			{Name: "id", Type: types.Int8}, {Name: "code", Type: types.Varchar.WithLength(3)},
		}}},
		"f": {Table: fakeTable{"f", []table.Column{{Name: "UserId", Type: types.Int8, FromFile: true}}}},
		"v": {
			Columns: []statement.ColumnDefinition{{Name: "next", Type: types.Int4}, {Name: "name", Type: types.Text}},
			View: &statement.View{SQL: "SELECT id + 1, name FROM old", Uses: []statement.Use{{
				Written: statement.Name{Name: "old"}, Name: statement.Name{Schema: "public", Name: "t"},
				Columns: []statement.UsedColumn{{Name: "id", Type: types.Int4, Read: true}, {Name: "name", Type: types.Text, Read: true}},
			}}},
		},
		"broken": {View: &statement.View{SQL: "SELECT nope FROM t"}},
		"loop":   {View: &statement.View{SQL: "SELECT 1 FROM loop"}},
	}
	prepared := func(name string) ([]types.Type, bool) { return []types.Type{types.Int4}, name == "p" }
	return parser.Environment{Catalog: catalog, Objects: noObjects{}, Style: codec.DefaultStyle(), Database: "lake", Prepared: prepared}
}

// bind binds the last statement of sql.
func bind(env parser.Environment, sql string) (statement.Statement, []types.Type, error) {
	statements, err := parser.Parse(sql)
	if err != nil {
		return nil, nil, err
	}
	return statements[len(statements)-1].Bind(env, nil)
}
