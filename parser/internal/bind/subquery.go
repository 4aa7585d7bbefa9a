package bind

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

func (b *Binder) subLink(link *pg.SubLink) plan.Expr {
	switch link.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return &plan.Subquery{Kind: plan.ExistsSubquery, Input: b.project(b.subquery(link)).Input}
	case pg.SubLinkType_ANY_SUBLINK, pg.SubLinkType_ALL_SUBLINK:
		return b.quantifiedSubquery(link)
	default:
	}
	r := b.subquery(link)
	if len(r.targets) != 1 {
		return b.Errorf(link.Location, sqlerr.SyntaxError, "subquery must return only one column")
	}
	if link.SubLinkType == pg.SubLinkType_ARRAY_SUBLINK {
		return b.arraySubquery(r, link.Location)
	}
	b.headings[link] = r.targets[0].name
	return scalarSubquery(b.project(r))
}

func scalarSubquery(arm plan.Arm) plan.Expr {
	return &plan.Subquery{Kind: plan.ScalarSubquery, Input: arm.Input, Result: arm.Columns[0]}
}

func (b *Binder) subquery(link *pg.SubLink) result {
	switch b.level.clause {
	case inDefault:
		b.Errorf(link.Location, sqlerr.FeatureNotSupported, "cannot use subquery in DEFAULT expression")
	case inCheck:
		b.Errorf(link.Location, sqlerr.FeatureNotSupported, "cannot use subquery in check constraint")
	case inGenerated, inIndex:
		b.Errorf(link.Location, sqlerr.FeatureNotSupported, "cannot use subquery in %s", b.level.clause)
	case inExecute:
		b.Errorf(link.Location, sqlerr.FeatureNotSupported, "cannot use subquery in EXECUTE parameter")
	default:
	}
	defer b.barRecursion("within a subquery")()
	return b.nestedQuery(link.Subselect.GetSelectStmt())
}

// quantifiedSubquery binds IN, ANY and ALL over a subquery.
func (b *Binder) quantifiedSubquery(link *pg.SubLink) plan.Expr {
	arm := b.project(b.subquery(link))
	left, symbol := b.side(link.Testexpr), "="
	if len(link.OperName) > 0 {
		symbol = operatorSymbol(link.OperName)
	}
	test := b.compareWithColumns(symbol, left, mapped(arm.Columns, func(c *plan.Column) operand { return typed(c) }), link.Location)
	if link.SubLinkType == pg.SubLinkType_ANY_SUBLINK {
		return &plan.Subquery{Kind: plan.AnySubquery, Input: arm.Input, Test: test}
	}
	return &plan.Not{Arg: &plan.Subquery{Kind: plan.AnySubquery, Input: arm.Input, Test: negate(test)}}
}

func negate(e plan.Expr) plan.Expr {
	switch e := e.(type) {
	case *plan.Compare:
		return &plan.Compare{Op: e.Op.Negated(), Left: e.Left, Right: e.Right, NullSafe: e.NullSafe}
	case *plan.Or:
		return plan.NewAnd(mapped(e.Args, negate)...)
	}
	return &plan.Not{Arg: e}
}

func (b *Binder) compareWithColumns(symbol string, left side, columns []operand, at int32) plan.Expr {
	switch {
	case len(columns) > len(left.values):
		return b.Errorf(at, sqlerr.SyntaxError, "subquery has too many columns")
	case len(columns) < len(left.values):
		return b.Errorf(at, sqlerr.SyntaxError, "subquery has too few columns")
	}
	return b.applyToSides(symbol, side{left.values, true}, side{columns, true}, at)
}

// rowSubquery binds a scalar subquery of any number of columns, whose value is its row as one record.
func (b *Binder) rowSubquery(link *pg.SubLink) plan.Expr {
	r := b.subquery(link)
	row := b.row(valuesOf(r.targets))
	if b.failed() {
		return row
	}
	r.targets = []target{{name: "row", value: typed(row)}}
	return scalarSubquery(b.project(r))
}

// compareWithSubquery binds (a, b) op (SELECT x, y).
func (b *Binder) compareWithSubquery(symbol string, left side, link *pg.SubLink, at int32) plan.Expr {
	subquery := b.rowSubquery(link)
	if b.failed() {
		return subquery
	}
	return b.share(typed(subquery), func(row operand) plan.Expr {
		fields := make([]operand, len(row.typ.Fields()))
		for i := range fields {
			fields[i] = typed(b.field(row.expr, i))
		}
		return b.compareWithColumns(symbol, left, fields, at)
	})
}

// arraySubquery binds ARRAY(SELECT ...) as array_agg in the subquery's order. No rows make an empty array.
func (b *Binder) arraySubquery(r result, at int32) plan.Expr {
	element := b.defaultToText(r.targets[0].value)
	t := b.arrayType(element.typ, at)
	m, err := b.resolver.Function("array_agg", []types.Type{element.typ}, nil)
	if err != nil {
		return b.Unsupported(at, "an array of type %s", element.typ)
	}
	call := plan.AggregateCall{Function: m.Function, Args: b.arguments(m, []operand{element}), OrderBy: r.order}
	call.Column = b.resultOf("array", t, call.Args)
	b.leaveQuery(call.Column)
	all := &plan.Aggregate{Input: r.node, Calls: []plan.AggregateCall{call}}
	return &plan.Coalesce{Args: []plan.Expr{scalarSubquery(plan.Arm{Input: all, Columns: all.Output()}), b.internalCall("$array", t)}, Type: t}
}
