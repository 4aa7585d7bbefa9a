package bind

import (
	pg "github.com/pganalyze/pg_query_go/v5"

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
