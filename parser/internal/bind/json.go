package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

// jsonSubscript follows a path, as #> does: each step is a key or a place, as the value there requires.
func (b *Binder) jsonSubscript(container operand, indices []*pg.A_Indices) plan.Expr {
	path := mapped(indices, func(index *pg.A_Indices) plan.Expr {
		step := b.expr(index.Uidx)
		if !b.resolver.Implicit(step.typ, types.Int4) && !b.resolver.Implicit(step.typ, types.Text) {
			return b.hinted(step.at(), sqlerr.DatatypeMismatch, "jsonb subscript must be coercible to either integer or text.",
				"subscript type %s is not supported", step.typ)
		}
		return b.cast(step, types.Text, step.at()).expr
	})
	return b.operator("#>", container.at(), container, typed(b.hidden("$array", types.ArrayOf(types.Text), path...)))
}

// isJSON binds IS JSON to $is_json(text, kind, unique), where kind is any, object, array or scalar.
func (b *Binder) isJSON(n *pg.JsonIsPredicate) plan.Expr {
	arg := b.settle(b.expr(n.Expr))
	switch {
	case arg.typ == types.Bytea:
		arg = arg.with(b.call("convert_from", n.Location, arg, typed(text("UTF8"))))
	case arg.typ.Category() != types.StringCategory && arg.typ != types.JSON && arg.typ != types.JSONB:
		return b.Errorf(arg.at(), sqlerr.DatatypeMismatch, "cannot use type %s in IS JSON predicate", arg.typ)
	}
	kind := strings.ToLower(strings.TrimPrefix(n.ItemType.String(), "JS_TYPE_"))
	return b.hidden("$is_json", types.Bool, b.convert(arg, types.Text, function.Explicit), text(kind), plan.NewBool(n.UniqueKeys))
}

// jsonObject binds JSON_OBJECT to $json_object(absentOnNull, unique, key, value, ...).
func (b *Binder) jsonObject(n *pg.JsonObjectConstructor) plan.Expr {
	args := []plan.Expr{plan.NewBool(n.AbsentOnNull), plan.NewBool(n.Unique)}
	for _, node := range n.Exprs {
		pair := node.GetJsonKeyValue()
		args = append(args, b.settle(b.expr(pair.Key)).expr, b.jsonValue(pair.Value))
	}
	return b.jsonOutput(b.hidden("$json_object", types.JSON, args...), args, n.Output, n.Location)
}

// jsonArray binds JSON_ARRAY to $json_array(absentOnNull, value, ...).
func (b *Binder) jsonArray(n *pg.JsonArrayConstructor) plan.Expr {
	args := []plan.Expr{plan.NewBool(n.AbsentOnNull)}
	for _, node := range n.Exprs {
		args = append(args, b.jsonValue(node.GetJsonValueExpr()))
	}
	return b.jsonOutput(b.hidden("$json_array", types.JSON, args...), args, n.Output, n.Location)
}

func (b *Binder) jsonValue(n *pg.JsonValueExpr) plan.Expr {
	value := b.settle(b.expr(n.RawExpr))
	if n.Format.GetFormatType() == pg.JsonFormatType_JS_FORMAT_JSON && value.typ != types.JSONB {
		return b.cast(value, types.JSON, value.at()).expr
	}
	return value.expr
}

// jsonOutput applies RETURNING. Without it, a constructor gives jsonb if it was given any.
func (b *Binder) jsonOutput(e plan.Expr, args []plan.Expr, output *pg.JsonOutput, at int32) plan.Expr {
	to := types.JSON
	if slices.ContainsFunc(args, func(arg plan.Expr) bool { return arg.ResultType() == types.JSONB }) {
		to = types.JSONB
	}
	if output != nil {
		to = b.Type(output.TypeName)
	}
	return b.cast(typed(e), to, at).expr
}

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
