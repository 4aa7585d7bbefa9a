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
