package bind

import (
	"math"
	"math/big"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
)

// operand is a bound expression, with what is needed to convert it or to report an error in it.
type operand struct {
	expr plan.Expr
	// typ is expr's type, less a modifier that a cast has dropped.
	typ types.Type
	// node is nil unless the SQL spells the expression out.
	node *pg.Node
	// collation is that of a COLLATE on a literal or a parameter that has no type yet.
	collation string
}

func typed(e plan.Expr) operand { return operand{expr: e, typ: e.ResultType()} }

// with returns o as it is after a conversion.
func (o operand) with(e plan.Expr) operand {
	return operand{expr: e, typ: e.ResultType(), node: o.node}
}

func (o operand) at() int32 { return syntax.Start(o.node) }

func (o operand) isUnknown() bool { return o.typ.ID == types.UnknownID }

func typesOf(operands []operand) []types.Type {
	return mapped(operands, func(o operand) types.Type { return o.typ })
}

func exprsOf(operands []operand) []plan.Expr {
	return mapped(operands, func(o operand) plan.Expr { return o.expr })
}

func mapped[T, U any](list []T, f func(T) U) []U {
	out := make([]U, len(list))
	for i, element := range list {
		out[i] = f(element)
	}
	return out
}

func (b *Binder) exprs(nodes []*pg.Node) []operand { return mapped(nodes, b.expr) }

func (b *Binder) expr(node *pg.Node) operand {
	o := operand{node: node}
	if b.failed() {
		return o.with(plan.NewNull(types.Unknown))
	}
	if key := b.level.keyWrittenAs(node); key != nil {
		return o.with(key)
	}
	switch n := node.Node.(type) {
	case *pg.Node_TypeCast:
		o = b.typeCast(n.TypeCast)
	case *pg.Node_CollateClause:
		o = b.collate(n.CollateClause)
	default:
		o = typed(b.plainExpr(node))
	}
	o.node = node
	return o
}

func (b *Binder) plainExpr(node *pg.Node) plan.Expr {
	switch n := node.Node.(type) {
	case *pg.Node_AConst:
		return b.constant(n.AConst)
	case *pg.Node_ParamRef:
		return b.parameter(n.ParamRef)
	case *pg.Node_ColumnRef:
		return b.columnRef(n.ColumnRef)
	case *pg.Node_AExpr:
		return b.operatorExpr(n.AExpr)
	case *pg.Node_BoolExpr:
		return b.boolExpr(n.BoolExpr)
	case *pg.Node_NullTest:
		return b.nullTest(n.NullTest)
	case *pg.Node_BooleanTest:
		return b.booleanTest(n.BooleanTest)
	case *pg.Node_FuncCall:
		return b.funcCall(n.FuncCall)
	case *pg.Node_GroupingFunc:
		return b.groupingFunc(n.GroupingFunc)
	case *pg.Node_SqlvalueFunction:
		return b.valueFunction(n.SqlvalueFunction)
	case *pg.Node_SubLink:
		return b.subLink(n.SubLink)
	case *pg.Node_CaseExpr:
		return b.caseExpr(n.CaseExpr)
	case *pg.Node_CoalesceExpr:
		return b.coalesce(n.CoalesceExpr)
	case *pg.Node_MinMaxExpr:
		return b.extreme(n.MinMaxExpr)
	case *pg.Node_AArrayExpr:
		return b.array(n.AArrayExpr, types.Unknown)
	case *pg.Node_RowExpr:
		return b.row(b.rowFields(n.RowExpr))
	case *pg.Node_AIndirection:
		return b.indirection(b.expr(n.AIndirection.Arg), n.AIndirection.Indirection).expr
	case *pg.Node_JsonValueExpr:
		return b.jsonValue(n.JsonValueExpr)
	case *pg.Node_JsonIsPredicate:
		return b.isJSON(n.JsonIsPredicate)
	case *pg.Node_JsonObjectConstructor:
		return b.jsonObject(n.JsonObjectConstructor)
	case *pg.Node_JsonArrayConstructor:
		return b.jsonArray(n.JsonArrayConstructor)
	case *pg.Node_JsonArrayQueryConstructor:
		return b.jsonArrayOfQuery(n.JsonArrayQueryConstructor)
	case *pg.Node_JsonArrayAgg:
		return b.jsonArrayAggregate(n.JsonArrayAgg)
	case *pg.Node_JsonObjectAgg:
		return b.jsonObjectAggregate(n.JsonObjectAgg)
	case *pg.Node_SetToDefault:
		return b.Errorf(n.SetToDefault.Location, sqlerr.SyntaxError, "DEFAULT is not allowed in this context")
	}
	return b.Unsupported(syntax.Start(node), "an expression of kind %s", syntax.Kind(node))
}

func (b *Binder) constant(c *pg.A_Const) plan.Expr {
	switch v := c.Val.(type) {
	case *pg.A_Const_Ival:
		return int4(int(v.Ival.GetIval()))
	case *pg.A_Const_Fval:
		return b.number(v.Fval.GetFval(), c.Location)
	case *pg.A_Const_Boolval:
		return plan.NewBool(v.Boolval.GetBoolval())
	case *pg.A_Const_Sval:
		return &plan.Const{Type: types.Unknown, Value: types.Value{String: v.Sval.GetSval()}}
	case *pg.A_Const_Bsval:
		return b.literal(v.Bsval.GetBsval(), types.Bit, c.Location)
	}
	return plan.NewNull(types.Unknown)
}

// number types a numeric literal by the narrowest of int4, int8 and numeric that holds it.
func (b *Binder) number(literal string, at int32) plan.Expr {
	literal = strings.ReplaceAll(literal, "_", "")
	base := 10
	if strings.ContainsAny(literal, "xXoObB") {
		base = 0
	}
	const longestInteger = len("-0b") + 64
	if len(literal) <= longestInteger {
		if n, ok := new(big.Int).SetString(literal, base); ok && n.IsInt64() {
			if v := n.Int64(); v >= math.MinInt32 && v <= math.MaxInt32 {
				return int4(int(v))
			}
			return plan.NewInt8(n.Int64())
		}
	}
	return b.literal(literal, types.Numeric, at)
}

func int4(n int) *plan.Const { return &plan.Const{Type: types.Int4, Value: types.Value{Int: int64(n)}} }

func text(s string) *plan.Const { return &plan.Const{Type: types.Text, Value: types.Value{String: s}} }

func (b *Binder) boolExpr(n *pg.BoolExpr) plan.Expr {
	keyword := strings.TrimSuffix(n.Boolop.String(), "_EXPR")
	args := mapped(n.Args, func(arg *pg.Node) plan.Expr { return b.require(b.expr(arg), types.Bool, keyword) })
	switch n.Boolop {
	case pg.BoolExprType_AND_EXPR:
		return plan.NewAnd(args...)
	case pg.BoolExprType_OR_EXPR:
		return plan.NewOr(args...)
	default:
		return &plan.Not{Arg: args[0]}
	}
}

// conditions binds a clause that filters, if there is one, and splits it at its ANDs.
func (b *Binder) conditions(c clause, node *pg.Node, keyword string) []plan.Expr {
	if node == nil {
		return nil
	}
	return conjuncts(nil, b.require(b.exprIn(c, node), types.Bool, keyword))
}

func conjuncts(list []plan.Expr, e plan.Expr) []plan.Expr {
	and, ok := e.(*plan.And)
	if !ok {
		return append(list, e)
	}
	for _, arg := range and.Args {
		list = conjuncts(list, arg)
	}
	return list
}

func (b *Binder) nullTest(n *pg.NullTest) plan.Expr {
	negated := n.Nulltesttype == pg.NullTestType_IS_NOT_NULL
	arg := b.expr(n.Arg)
	if _, isParameter := arg.expr.(*plan.Param); !isParameter {
		arg = b.defaultToText(arg)
	}
	switch {
	case arg.typ.ID != types.RecordID:
		return &plan.IsNull{Arg: arg.expr, Negated: negated}
	case negated:
		return b.internalCall("$row_is_not_null", types.Bool, arg.expr)
	}
	return b.internalCall("$row_is_null", types.Bool, arg.expr)
}

func (b *Binder) booleanTest(n *pg.BooleanTest) plan.Expr {
	keyword := strings.ReplaceAll(n.Booltesttype.String(), "_", " ")
	arg, negated := b.require(b.expr(n.Arg), types.Bool, keyword), strings.Contains(keyword, "NOT")
	if strings.HasSuffix(keyword, "UNKNOWN") {
		return &plan.IsNull{Arg: arg, Negated: negated}
	}
	test := &plan.Compare{Op: types.Equal, Left: arg, Right: plan.NewBool(strings.HasSuffix(keyword, "TRUE")), NullSafe: true}
	if negated {
		test.Op = types.NotEqual
	}
	return test
}

// share lets body use o several times, while it is evaluated once.
func (b *Binder) share(o operand, body func(operand) plan.Expr) plan.Expr {
	switch o.expr.(type) {
	case *plan.Column, *plan.Const, *plan.Param:
		return body(o)
	}
	column := b.columnFor(b.heading(o.node), o.typ, o.expr)
	return &plan.Let{Column: column, Value: o.expr, Body: body(o.with(column))}
}

// shareAll is share for several operands.
func (b *Binder) shareAll(operands []operand, body func([]operand) plan.Expr) plan.Expr {
	shared := make([]operand, 0, len(operands))
	var next func() plan.Expr
	next = func() plan.Expr {
		if len(shared) == len(operands) {
			return body(shared)
		}
		return b.share(operands[len(shared)], func(o operand) plan.Expr {
			shared = append(shared, o)
			return next()
		})
	}
	return next()
}

func (b *Binder) heading(node *pg.Node) string {
	return syntax.Heading(node, func(link *pg.SubLink) string { return b.headings[link] })
}

func isSubquery(e plan.Expr) bool {
	_, ok := e.(*plan.Subquery)
	return ok
}

func isColumn(e plan.Expr) bool {
	_, ok := e.(*plan.Column)
	return ok
}

func isVolatile(e plan.Expr) bool {
	call, ok := e.(*plan.Call)
	return ok && call.Function.Volatility == function.Volatile
}

// anyContains reports whether test holds anywhere in a list of expressions.
func anyContains(list []plan.Expr, test func(plan.Expr) bool) bool {
	return slices.ContainsFunc(list, func(e plan.Expr) bool { return plan.Contains(e, test) })
}
