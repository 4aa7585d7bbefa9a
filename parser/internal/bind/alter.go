package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

const inUsing clause = "transform expressions"

// Rewrite binds the query that computes an altered table's columns from its rows. using has the USING of some, by name.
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
