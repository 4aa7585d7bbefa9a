package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
)

// Referenced finds the table that a foreign key refers to. It returns nil if it has failed.
func (b *Binder) Referenced(n *pg.RangeVar) *statement.Relation {
	r := b.relation(b.in.Catalog.Target, b.Name(n), n.Location, statement.MayReference)
	if r != nil && (r.View != nil || r.Materialized != nil || r.Sequence != nil || r.Columns == nil) {
		b.Errorf(nowhere, sqlerr.WrongObjectType, `referenced relation "%s" is not a table`, r.Name.Name)
		return nil
	}
	return r
}

// DemandReferences notes that the statement makes a foreign key to some columns.
func (b *Binder) DemandReferences(r *statement.Relation, columns []string) {
	b.demand(r, statement.MayReference).Columns = columns
}

// Copied finds the relation of a LIKE, all of which the user must be able to read. It returns nil if it has failed.
func (b *Binder) Copied(n *pg.RangeVar) *statement.Relation {
	r := b.relation(b.in.Catalog.Target, b.Name(n), n.Location, statement.MaySelect)
	if r != nil {
		b.demand(r, statement.MaySelect).Columns = mapped(b.ColumnsOf(r), func(c statement.ColumnDefinition) string { return c.Name })
	}
	return r
}

// ColumnsOf returns the columns of a relation of any kind.
func (b *Binder) ColumnsOf(r *statement.Relation) []statement.ColumnDefinition {
	if r.Columns != nil || r.Table == nil {
		return r.Columns
	}
	columns := make([]statement.ColumnDefinition, len(r.Table.Columns()))
	for place := range columns {
		columns[place] = definitionOf(r, place)
	}
	return columns
}

// ParameterType is Type for a function's parameter or result, which may be polymorphic and has no modifier.
func (b *Binder) ParameterType(n *pg.TypeName) types.Type {
	if t, ok := types.ByName(syntax.Builtin(n.Names)); ok && (t.IsPseudo() || t == types.Void) && len(n.ArrayBounds) == 0 {
		return t
	}
	return b.Type(n).Base()
}

const inUsing clause = "transform expressions"

// Rewrite binds the query that computes an altered table's new rows from its present ones. using has the USING expressions, by column.
func (b *Binder) Rewrite(r *statement.Relation, columns []statement.AlteredColumn, using map[string]*pg.Node) *plan.Query {
	defer b.enter()()
	// The rows replace the table's, so it is read as an UPDATE reads it, which skips no bad file.
	withRowID, err := b.in.Catalog.WithRowID(r.Name)
	if err != nil {
		b.Fail(nowhere, err)
		return nil
	}
	node, own := scanOf(&b.factory, withRowID, r.Name.Name, nil)
	item := b.named(b.asDeclared(r, node, own[:len(own)-1]), source{name: r.Name.Name, schema: r.Name.Schema, columns: own[:len(own)-1]}, nil)
	b.level.visible = item.sources
	rows := result{node: item.node}
	for _, c := range columns {
		var value operand
		switch {
		case using[c.Name] != nil:
			value = b.exprIn(inUsing, using[c.Name])
		case c.Was >= 0:
			value = typed(item.sources[0].columns[c.Was].column)
		default:
			value = typed(b.storedDefault(c.ColumnDefinition))
		}
		converted := b.convert(value, c.SQLType(), function.Assignment)
		if converted == nil {
			converted = b.hinted(nowhere, sqlerr.DatatypeMismatch, "You might need to specify USING, with a cast.",
				`column "%s" cannot be cast automatically to type %s`, c.Name, c.SQLType())
		}
		b.storedDefault(c.ColumnDefinition) // it must suit the type, even if no row needs it
		rows.targets = append(rows.targets, target{name: c.Name, value: operand{expr: converted, typ: c.SQLType().Underlying()}})
	}
	definitions := mapped(columns, func(c statement.AlteredColumn) statement.ColumnDefinition { return c.ColumnDefinition })
	if slices.ContainsFunc(definitions, func(c statement.ColumnDefinition) bool { return c.Generated }) {
		node, row := b.derived(rows)
		node = b.generateColumns(definitions, node, row, nil)
		rows = resultOf(node, row)
	}
	b.toStored(rows.targets, len(columns))
	q := b.finish(rows)
	q.Write = &plan.Write{Values: len(columns)}
	return q
}

// Altered finds the table of an ALTER TABLE. It returns nil if it has failed, or if the table may be, and is, missing.
func (b *Binder) Altered(n *pg.RangeVar, mayBeMissing bool) *statement.Relation {
	switch r, err := b.in.Catalog.Target(b.Name(n)); {
	case mayBeMissing && r == nil && err == nil:
		return nil
	case r != nil && r.View != nil:
		b.Errorf(nowhere, sqlerr.WrongObjectType, `"%s" is not a table`, r.Name.Name)
	}
	r := b.writeTarget(n, 0)
	if r == nil {
		return nil
	}
	if _, err := b.in.Catalog.WithRowID(r.Name); err != nil {
		b.Fail(nowhere, err)
		return nil
	}
	return r
}

// Definition binds a materialized view's query. With stored, it gives the values that the view's table is to hold.
func (b *Binder) Definition(r *statement.Relation, stored bool) *plan.Query {
	defer b.enter()()
	asView := *r
	asView.View = &r.Materialized.View
	rows := resultOf(b.view(&asView, nowhere))
	if stored {
		b.toStored(rows.targets, len(rows.targets))
	}
	return b.finish(rows)
}

// Rows binds a read of all of a table.
func (b *Binder) Rows(r *statement.Relation) *plan.Query {
	defer b.enter()()
	node, s := b.read(r, source{name: r.Name.Name}, nil, nowhere)
	return b.finish(resultOf(node, s.columns))
}
