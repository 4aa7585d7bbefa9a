package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

// The aggregates of SQL/JSON are other spellings of json_agg, json_object_agg and their variants.

func (b *Binder) jsonArrayAggregate(n *pg.JsonArrayAgg) plan.Expr {
	return b.jsonAggregate("json_agg", n.AbsentOnNull, n.Constructor, jsonValueNode(n.Arg))
}

func (b *Binder) jsonObjectAggregate(n *pg.JsonObjectAgg) plan.Expr {
	name := "json_object_agg"
	if n.Unique {
		name += "_unique"
	}
	return b.jsonAggregate(name, n.AbsentOnNull, n.Constructor, n.Arg.Key, jsonValueNode(n.Arg.Value))
}

func jsonValueNode(n *pg.JsonValueExpr) *pg.Node {
	if n.Format.GetFormatType() != pg.JsonFormatType_JS_FORMAT_JSON {
		return n.RawExpr
	}
	json := &pg.TypeName{Names: []*pg.Node{pg.MakeStrNode("json")}, Location: nowhere}
	return &pg.Node{Node: &pg.Node_TypeCast{TypeCast: &pg.TypeCast{Arg: n.RawExpr, TypeName: json, Location: nowhere}}}
}

func (b *Binder) jsonAggregate(name string, absentOnNull bool, n *pg.JsonAggConstructor, args ...*pg.Node) plan.Expr {
	if absentOnNull {
		name += "_strict"
	}
	result := b.funcCall(&pg.FuncCall{
		Funcname: []*pg.Node{pg.MakeStrNode(name)}, Args: args, AggOrder: n.AggOrder, AggFilter: n.AggFilter, Over: n.Over, Location: n.Location,
	})
	return b.jsonOutput(result, b.argumentsOf(result), n.Output, n.Location)
}

// argumentsOf returns those of the aggregate or the window function that defines a column.
func (b *Binder) argumentsOf(column plan.Expr) []plan.Expr {
	for l := b.level; l != nil; l = l.parent {
		if i := slices.IndexFunc(l.aggregates, func(c plan.AggregateCall) bool { return c.Column == column }); i >= 0 {
			return l.aggregates[i].Args
		}
	}
	for _, w := range b.level.windows {
		if w.Column == column {
			return w.Args
		}
	}
	return nil
}

// jsonArrayOfQuery binds JSON_ARRAY(SELECT ...), which keeps the subquery's order.
func (b *Binder) jsonArrayOfQuery(n *pg.JsonArrayQueryConstructor) plan.Expr {
	r := b.subquery(&pg.SubLink{Subselect: n.Query, Location: n.Location})
	if len(r.targets) != 1 {
		return b.Errorf(n.Location, sqlerr.SyntaxError, "subquery must return only one column")
	}
	element := b.settle(r.targets[0].value)
	if n.Format.GetFormatType() == pg.JsonFormatType_JS_FORMAT_JSON && element.typ != types.JSONB {
		element = b.cast(element, types.JSON, element.at())
	}
	call := plan.AggregateCall{
		Column: b.factory.New("json_array", types.JSON), Function: b.in.Registry.Overloads("json_agg_strict")[0],
		Args: []plan.Expr{element.expr}, OrderBy: r.order,
	}
	all := &plan.Aggregate{Input: r.node, Calls: []plan.AggregateCall{call}}
	return b.jsonOutput(scalarSubquery(plan.Arm{Input: all, Columns: all.Output()}), call.Args, n.Output, n.Location)
}
