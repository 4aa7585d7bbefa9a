package bind

import (
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/statement"
)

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

func resultOf(node plan.Node, columns []attribute) result {
	return result{node: node, targets: mapped(columns, func(a attribute) target { return target{name: a.name, value: typed(a.column)} })}
}
