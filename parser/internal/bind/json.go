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
func (b *Binder) jsonSubscript(container operand, steps []plan.Expr) plan.Expr {
	path := mapped(steps, func(step plan.Expr) plan.Expr { return b.cast(typed(step), types.Text, nowhere).expr })
	return b.operator("#>", container.at(), container, typed(b.internalCall("$array", types.ArrayOf(types.Text), path...)))
}

func (b *Binder) jsonStep(index *pg.A_Indices) plan.Expr {
	step := b.defaultToText(b.expr(index.Uidx))
	if !b.resolver.Implicit(step.typ, types.Int4) && !b.resolver.Implicit(step.typ, types.Text) {
		return b.hinted(step.at(), sqlerr.DatatypeMismatch, "jsonb subscript must be coercible to either integer or text.",
			"subscript type %s is not supported", step.typ)
	}
	return step.expr
}

// isJSON binds IS JSON to $is_json(text, kind, unique), where kind is any, object, array or scalar.
func (b *Binder) isJSON(n *pg.JsonIsPredicate) plan.Expr {
	arg := b.defaultToText(b.expr(n.Expr))
	switch {
	case arg.typ == types.Bytea:
		arg = arg.with(b.call("convert_from", n.Location, arg, typed(text("UTF8"))))
	case arg.typ.Category() != types.StringCategory && arg.typ != types.JSON && arg.typ != types.JSONB:
		return b.Errorf(arg.at(), sqlerr.DatatypeMismatch, "cannot use type %s in IS JSON predicate", arg.typ)
	}
	kind := strings.ToLower(strings.TrimPrefix(n.ItemType.String(), "JS_TYPE_"))
	return b.internalCall("$is_json", types.Bool, b.convert(arg, types.Text, function.Explicit), text(kind), plan.NewBool(n.UniqueKeys))
}

// jsonObject binds JSON_OBJECT to $json_object(absentOnNull, unique, key, value, ...).
func (b *Binder) jsonObject(n *pg.JsonObjectConstructor) plan.Expr {
	args := []plan.Expr{plan.NewBool(n.AbsentOnNull), plan.NewBool(n.Unique)}
	for _, node := range n.Exprs {
		pair := node.GetJsonKeyValue()
		args = append(args, b.defaultToText(b.expr(pair.Key)).expr, b.jsonValue(pair.Value))
	}
	return b.jsonOutput(b.internalCall("$json_object", types.JSON, args...), args, n.Output, n.Location)
}

// jsonArray binds JSON_ARRAY to $json_array(absentOnNull, value, ...).
func (b *Binder) jsonArray(n *pg.JsonArrayConstructor) plan.Expr {
	args := []plan.Expr{plan.NewBool(n.AbsentOnNull)}
	for _, node := range n.Exprs {
		args = append(args, b.jsonValue(node.GetJsonValueExpr()))
	}
	return b.jsonOutput(b.internalCall("$json_array", types.JSON, args...), args, n.Output, n.Location)
}

func (b *Binder) jsonValue(n *pg.JsonValueExpr) plan.Expr {
	value := b.defaultToText(b.expr(n.RawExpr))
	if n.Format.GetEncoding() > pg.JsonEncoding_JS_ENC_DEFAULT && value.typ != types.Bytea {
		return b.Errorf(n.Format.Location, sqlerr.DatatypeMismatch, "JSON ENCODING clause is only allowed for bytea input type")
	}
	return b.formatted(value, n.Format)
}

// formatted applies FORMAT JSON, if it is given. bytea holds JSON as UTF-8.
func (b *Binder) formatted(value operand, format *pg.JsonFormat) plan.Expr {
	switch {
	case format.GetFormatType() != pg.JsonFormatType_JS_FORMAT_JSON || value.typ == types.JSONB || value.typ == types.JSON:
		return value.expr
	case value.typ == types.Bytea:
		b.requireUTF8(format)
		value = value.with(b.call("convert_from", format.Location, value, typed(text("UTF8"))))
	case value.typ.Category() != types.StringCategory:
		return b.Errorf(value.at(), sqlerr.DatatypeMismatch, "cannot use non-string types with explicit FORMAT JSON clause")
	}
	return b.cast(value, types.JSON, value.at()).expr
}

func (b *Binder) requireUTF8(format *pg.JsonFormat) {
	if format.GetEncoding() > pg.JsonEncoding_JS_ENC_UTF8 {
		b.hinted(format.Location, sqlerr.FeatureNotSupported, "Only UTF8 JSON encoding is supported.", "unsupported JSON encoding")
	}
}

// jsonOutput applies RETURNING. Without it, a constructor gives jsonb if it was given any.
func (b *Binder) jsonOutput(e plan.Expr, args []plan.Expr, output *pg.JsonOutput, at int32) plan.Expr {
	to := types.JSON
	if slices.ContainsFunc(args, func(arg plan.Expr) bool { return arg.ResultType() == types.JSONB }) {
		to = types.JSONB
	}
	if output == nil {
		return b.cast(typed(e), to, at).expr
	}
	format := output.GetReturning().GetFormat()
	switch to = b.Type(output.TypeName); {
	case to == types.Bytea:
		b.requireUTF8(format)
		return b.call("convert_to", at, b.cast(typed(e), types.Text, at), typed(text("UTF8")))
	case format.GetEncoding() > pg.JsonEncoding_JS_ENC_DEFAULT:
		return b.Errorf(format.Location, sqlerr.FeatureNotSupported, "cannot set JSON encoding for non-bytea output types")
	case format.GetFormatType() == pg.JsonFormatType_JS_FORMAT_JSON && to != types.JSON && to != types.JSONB && !isCollatable(to):
		return b.Errorf(format.Location, sqlerr.FeatureNotSupported, "cannot use JSON format with non-string output types")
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
	return &pg.Node{Node: &pg.Node_JsonValueExpr{JsonValueExpr: n}}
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
	element := b.formatted(b.defaultToText(r.targets[0].value), n.Format)
	call := plan.AggregateCall{
		Column: b.factory.New("json_array", types.JSON), Function: b.in.Registry.Overloads("json_agg_strict")[0],
		Args: []plan.Expr{element}, OrderBy: r.order,
	}
	all := &plan.Aggregate{Input: r.node, Calls: []plan.AggregateCall{call}}
	return b.jsonOutput(scalarSubquery(plan.Arm{Input: all, Columns: all.Output()}), call.Args, n.Output, n.Location)
}
