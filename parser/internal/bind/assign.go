package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// destination is a column that INSERT or SET names, or a part of one.
type destination struct {
	place int
	// path has the subscripts and the names of fields that lead to the part.
	path []*pg.Node
	at   int32
}

func (d destination) isPart() bool { return len(d.path) > 0 }

// columnsToWrite returns a table's columns, with the types that SQL declared.
func columnsToWrite(r *statement.Relation) []table.Column {
	if r.Declared == nil {
		return r.Table.Columns()
	}
	return mapped(r.Table.Columns(), func(c table.Column) table.Column {
		c.Type = r.Declaration(c.Name, c.Type).SQLType()
		return c
	})
}

// assignAll returns a row after some assignments. An operand with no expression is DEFAULT. Columns that are not
// assigned keep their values, which are nil in a new row.
func (b *Binder) assignAll(r *statement.Relation, row []plan.Expr, destinations []destination, values []operand) []plan.Expr {
	columns, edited := columnsToWrite(r), map[int]bool{}
	for i, d := range destinations[:min(len(values), len(destinations))] {
		c := columns[d.place]
		switch {
		case !d.isPart():
			row[d.place] = b.assignOrDefault(values[i], r, d.place)
		case values[i].expr == nil:
			row[d.place] = b.Errorf(d.at, sqlerr.FeatureNotSupported, "cannot set a part of a column to DEFAULT")
		default:
			whole := cmp.Or[plan.Expr](row[d.place], plan.NewNull(c.Type.Underlying()))
			row[d.place], edited[d.place] = b.assignPart(whole, c.Name, d, values[i]), true
		}
	}
	for place, c := range columns { // a domain is checked once all of its parts are set
		if edited[place] {
			row[place] = b.checkDomains(row[place], c.Type)
		}
	}
	return row
}

// assignPart returns whole with a value at the end of a path. name is that of the column or of the last field on the way.
func (b *Binder) assignPart(whole plan.Expr, name string, d destination, value operand) plan.Expr {
	t := whole.ResultType()
	if b.failed() {
		return whole
	}
	if !d.isPart() {
		if e := b.convert(value, t, function.Assignment); e != nil {
			return e
		}
		return b.hinted(value.at(), sqlerr.DatatypeMismatch, rewriteHint,
			`a part of "%s" is of type %s but expression is of type %s`, name, t, value.typ)
	}
	if indices := leadingSubscripts(d.path); len(indices) > 0 {
		d.path = d.path[len(indices):]
		return b.share(typed(whole), func(whole operand) plan.Expr { return b.assignSubscripted(whole, indices, name, d, value) })
	}
	field := d.path[0].GetString_().GetSval()
	place := slices.IndexFunc(t.Fields(), func(f types.Field) bool { return f.Name == field })
	switch {
	case d.path[0].GetAStar() != nil:
		return b.Errorf(d.at, sqlerr.FeatureNotSupported, `row expansion via "*" is not supported here`)
	case t.ID != types.RecordID:
		return b.Errorf(d.at, sqlerr.DatatypeMismatch,
			`cannot assign to field "%s" of column "%s" because its type %s is not a composite type`, field, name, t)
	case place < 0:
		return b.Errorf(d.at, sqlerr.UndefinedColumn,
			`cannot assign to field "%s" of column "%s" because there is no such column in data type %s`, field, name, t)
	}
	d.path = d.path[1:]
	return b.share(typed(whole), func(whole operand) plan.Expr {
		return b.internalCall("$set_field", t, whole.expr, b.assignPart(b.field(whole.expr, place), field, d, value), int4(place))
	})
}

func (b *Binder) assignSubscripted(whole operand, indices []*pg.A_Indices, name string, d destination, value operand) plan.Expr {
	setter, part, subscripts := "$set_member", types.JSONB, b.subscripts(whole, indices)
	switch {
	case b.failed():
		return whole.expr
	case slices.ContainsFunc(indices, (*pg.A_Indices).GetIsSlice):
		setter, part = "$set_slice", types.ArrayOf(whole.typ.Element())
	case whole.typ.ID == types.ArrayID:
		setter, part = "$set_element", whole.typ.Element()
	}
	return b.shareAll(mapped(subscripts, typed), func(subscripts []operand) plan.Expr {
		var old plan.Expr = plan.NewNull(part) // only a longer path needs it
		if d.isPart() && setter == "$set_element" {
			old = b.internalCall("$subscript", part, append([]plan.Expr{whole.expr}, exprsOf(subscripts)...)...)
		}
		return b.internalCall(setter, whole.typ, append([]plan.Expr{whole.expr, b.assignPart(old, name, d, value)}, exprsOf(subscripts)...)...)
	})
}

func placesOf(destinations []destination) []int {
	return mapped(destinations, func(d destination) int { return d.place })
}
