package bind

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
)

const xmin = "xmin"

// withXmin adds the system column xmin to a table of pg_catalog, if the statement asks for system columns. Other tables lack
// it, since a client would take it for the version of a row.
func (b *Binder) withXmin(r *statement.Relation, item fromItem) fromItem {
	if s := &item.sources[0]; b.tableOIDs && r.Name.Schema == "pg_catalog" && findAttributes(s.columns, xmin, false) == nil {
		column := b.factory.New(xmin, types.XID)
		s.columns = append(s.columns, attribute{name: xmin, qualifier: s.name, column: column, hiddenFromStar: true})
		item.node = plan.Extend(item.node, plan.Item{Column: column, Expr: b.internalCall("$xmin", types.XID)})
	}
	return item
}

const tableOID = "tableoid"

// withTableOID adds the one system column that all of pail's tables have, if the statement needs it.
func (b *Binder) withTableOID(r *statement.Relation, item fromItem) fromItem {
	if s := &item.sources[0]; b.tableOIDs && !slices.ContainsFunc(s.columns, func(a attribute) bool { return a.name == tableOID }) {
		column := b.factory.New(tableOID, types.OID)
		s.columns = append(s.columns, attribute{name: tableOID, qualifier: s.name, column: column, hiddenFromStar: true})
		item.node = plan.Extend(item.node, plan.Item{Column: column, Expr: &plan.Const{Type: types.OID, Value: types.Value{Int: int64(r.OID)}}})
	}
	return item
}
