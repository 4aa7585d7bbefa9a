package bind

import (
	"errors"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/builtin"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/resolve"
	"github.com/pail/pail/parser/internal/syntax"
)

func (b *Binder) operatorExpr(n *pg.A_Expr) plan.Expr {
	symbol, at := operatorSymbol(n.Name), n.Location
	switch n.Kind {
	case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
		return b.quantified(symbol, n.Kind == pg.A_Expr_Kind_AEXPR_OP_ALL, b.expr(n.Lexpr), b.expr(n.Rexpr), at)
	case pg.A_Expr_Kind_AEXPR_DISTINCT:
		return b.distinctFrom(n, types.NotEqual)
	case pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return b.distinctFrom(n, types.Equal)
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		return b.nullIf(n)
	case pg.A_Expr_Kind_AEXPR_IN:
		return b.inList(n, symbol)
	case pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN,
		pg.A_Expr_Kind_AEXPR_BETWEEN_SYM, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		return b.between(n, strings.HasPrefix(symbol, "NOT"), strings.HasSuffix(symbol, "SYMMETRIC"))
	default:
	}
	if n.Lexpr == nil {
		return b.operator(symbol, at, b.expr(n.Rexpr))
	}
	left := b.side(n.Lexpr)
	if link := n.Rexpr.GetSubLink(); left.isRow && link.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK {
		return b.compareWithSubquery(symbol, left, link, at)
	}
	return b.applyToSides(symbol, left, b.side(n.Rexpr), at)
}

func operatorSymbol(name []*pg.Node) string {
	if symbol := syntax.Builtin(name); symbol != "" {
		return symbol
	}
	return syntax.Dotted(name)
}

// operator applies a prefix or binary operator.
func (b *Binder) operator(symbol string, at int32, args ...operand) plan.Expr {
	m, ok := b.findOperator(symbol, at, typesOf(args)...)
	if !ok {
		return plan.NewNull(types.Unknown)
	}
	return b.apply(m, args, at)
}

// test applies a binary operator that a construct needs to be true or false.
func (b *Binder) test(symbol string, at int32, left, right operand) plan.Expr {
	e := b.operator(symbol, at, left, right)
	if t := e.ResultType(); t != types.Bool {
		return b.Errorf(at, sqlerr.DatatypeMismatch, "operator %s must yield type boolean, not type %s", symbol, t)
	}
	return e
}

func (b *Binder) findOperator(symbol string, at int32, args ...types.Type) (resolve.Match, bool) {
	m, err := b.resolver.Operator(symbol, args...)
	if err != nil {
		b.Fail(at, operatorError(err, symbol, args))
		return m, false
	}
	if m.Function.Comparison != 0 {
		m.Params = b.comparedAs(m.Params, args, at)
	}
	return m, true
}

// comparedAs drops the casts that plan.Compare does not need, and that would hide a column from pruning.
func (b *Binder) comparedAs(params, args []types.Type, at int32) []types.Type {
	left, right := args[0].Base(), args[1].Base()
	switch {
	case left.IsInteger() && right.IsInteger(), left.IsFloat() && right.IsFloat():
		return []types.Type{left, right}
	case params[0] == types.Text && params[1] == types.Text && slices.Contains([]types.Type{left, right}, types.Varchar) &&
		(left == right || left == types.Unknown || right == types.Unknown):
		return []types.Type{types.Varchar, types.Varchar}
	case left.ID == types.RecordID && right.ID == types.RecordID && !resolve.SameFields(left, right):
		b.Errorf(at, sqlerr.DatatypeMismatch, "cannot compare records whose columns differ in number or type")
	}
	for _, t := range args {
		b.comparable(typed(plan.NewNull(t)), forEquality)
	}
	return params
}

func operatorError(err error, symbol string, args []types.Type) error {
	use := symbol + " " + args[len(args)-1].String()
	if len(args) == 2 {
		use = args[0].String() + " " + use
	}
	switch {
	case errors.Is(err, resolve.ErrAmbiguous):
		return sqlerr.New(sqlerr.AmbiguousFunction, "operator is not unique: %s", use).
			WithHint("Could not choose a best candidate operator. You might need to add explicit type casts.")
	case errors.Is(err, resolve.ErrIndeterminate):
		return indeterminateError()
	}
	hint := "No operator matches the given name and argument types. You might need to add explicit type casts."
	if len(args) == 1 {
		hint = "No operator matches the given name and argument type. You might need to add an explicit type cast."
	}
	return sqlerr.New(sqlerr.UndefinedFunction, "operator does not exist: %s", use).WithHint("%s", hint)
}

// quantified binds x op ANY (array) and x op ALL (array).
func (b *Binder) quantified(symbol string, all bool, left, array operand, at int32) plan.Expr {
	element := types.Unknown
	if array.typ.ID == types.ArrayID {
		element = array.typ.Element()
	} else if !array.isUnknown() {
		return b.Errorf(at, sqlerr.WrongObjectType, "op ANY/ALL (array) requires array on right side")
	}
	m, ok := b.findOperator(symbol, at, left.typ, element)
	switch {
	case !ok || m.Result != types.Bool:
		return b.Errorf(at, sqlerr.WrongObjectType, "op ANY/ALL (array) requires operator to yield boolean")
	case m.Params[1].ID == types.ArrayID:
		return b.Errorf(at, sqlerr.UndefinedObject, "could not find array type for data type %s", m.Params[1])
	}
	op := m.Function.Comparison
	if items := b.arrayItems(array.expr); items != nil && (op == types.Equal && !all || op == types.NotEqual && all) {
		return b.membership(m, left, items, all)
	}
	args := []plan.Expr{b.argument(left, m.Params[0]), b.argument(array, types.ArrayOf(m.Params[1]))}
	b.compared(at, args...)
	if ordersByCollation(m.Function) {
		b.sortKeys(at, args)
	}
	return plan.NewCall(builtin.Quantified(m.Function, all), types.Bool, args...)
}

// arrayItems returns the elements of an ARRAY[...] of one dimension, and otherwise nil.
func (b *Binder) arrayItems(e plan.Expr) []operand {
	call, ok := e.(*plan.Call)
	if !ok || call.Function.Name != "$array" || len(call.Args) == 0 || call.Args[0].ResultType().ID == types.ArrayID {
		return nil
	}
	return mapped(call.Args, typed)
}

// membership tests left against items, under a comparison that has been resolved.
func (b *Binder) membership(m resolve.Match, left operand, items []operand, negated bool) plan.Expr {
	in := &plan.In{Arg: b.argument(left, m.Params[0])}
	in.List = mapped(items, func(item operand) plan.Expr { return b.argument(item, m.Params[1]) })
	if b.traits != nil {
		b.compared(left.at(), append([]plan.Expr{in.Arg}, in.List...)...)
	}
	if negated {
		return &plan.Not{Arg: in}
	}
	return in
}

// inList binds IN, whose symbol is =, and NOT IN. As in PostgreSQL, the items
// that use no column take one type together, and each other is compared by itself.
func (b *Binder) inList(n *pg.A_Expr, symbol string) plan.Expr {
	left, negated := b.side(n.Lexpr), symbol == "<>"
	var constants []operand
	var others []side
	for _, node := range n.Rexpr.GetList().GetItems() {
		if item := b.side(node); left.isRow || item.isRow || plan.Contains(item.values[0].expr, isColumn) {
			others = append(others, item)
		} else {
			constants = append(constants, item.values[0])
		}
	}
	m, together := b.listComparison(symbol, left, constants, n.Location)
	if together && len(others) == 0 {
		return b.membership(m, left.values[0], constants, negated)
	}
	return b.shareSide(left, func(left side) plan.Expr {
		var tests []plan.Expr
		if together {
			tests = append(tests, b.membership(m, left.values[0], constants, negated))
		} else {
			others = append(mapped(constants, scalarSide), others...)
		}
		for _, item := range others {
			tests = append(tests, b.applyToSides(symbol, left, item, n.Location))
		}
		if negated {
			return plan.NewAnd(tests...)
		}
		return plan.NewOr(tests...)
	})
}

// listComparison converts items in place to the type that they share with left, if they can be tested together.
func (b *Binder) listComparison(symbol string, left side, items []operand, at int32) (resolve.Match, bool) {
	if len(items) < 2 {
		return resolve.Match{}, false
	}
	common, ok := b.resolver.Unify(append(typesOf(left.values), typesOf(items)...))
	if !ok || common.ID == types.RecordID && common.Definition() == nil {
		return resolve.Match{}, false
	}
	m, ok := b.findOperator(symbol, at, left.values[0].typ, common)
	for i, item := range items {
		items[i] = item.with(b.convert(item, common.Base(), function.Implicit))
	}
	return m, ok && m.Function.Comparison != 0
}

func (b *Binder) between(n *pg.A_Expr, negated, symmetric bool) plan.Expr {
	bounds := n.Rexpr.GetList().GetItems()
	value, low, high := b.side(n.Lexpr), b.side(bounds[0]), b.side(bounds[1])
	above, below, both, either := ">=", "<=", plan.NewAnd, plan.NewOr
	if negated {
		above, below, both, either = "<", ">", plan.NewOr, plan.NewAnd
	}
	return b.shareSide(value, func(value side) plan.Expr {
		within := func(low, high side) plan.Expr {
			return both(b.applyToSides(above, value, low, n.Location), b.applyToSides(below, value, high, n.Location))
		}
		if !symmetric {
			return within(low, high)
		}
		return b.shareSide(low, func(low side) plan.Expr {
			return b.shareSide(high, func(high side) plan.Expr { return either(within(low, high), within(high, low)) })
		})
	})
}

// distinctFrom binds IS DISTINCT FROM, whose op is NotEqual, and IS NOT DISTINCT FROM.
func (b *Binder) distinctFrom(n *pg.A_Expr, op types.Comparison) plan.Expr {
	for _, pair := range [][2]*pg.Node{{n.Lexpr, n.Rexpr}, {n.Rexpr, n.Lexpr}} {
		if pair[1].GetAConst().GetIsnull() {
			return &plan.IsNull{Arg: b.defaultToText(b.expr(pair[0])).expr, Negated: op == types.NotEqual}
		}
	}
	tests := b.pairwise(b.side(n.Lexpr), b.side(n.Rexpr), n.Location, func(left, right operand) plan.Expr {
		return b.nullSafe(op, left, right, n.Location)
	})
	if op == types.NotEqual {
		return plan.NewOr(tests...)
	}
	return plan.NewAnd(tests...)
}

func (b *Binder) nullSafe(op types.Comparison, left, right operand, at int32) plan.Expr {
	m, ok := b.findOperator("=", at, left.typ, right.typ)
	if !ok {
		return plan.NewNull(types.Bool)
	}
	args := b.arguments(m, []operand{left, right})
	b.compared(at, args...)
	if m.Function.Comparison != 0 {
		return &plan.Compare{Op: op, Left: args[0], Right: args[1], NullSafe: true}
	}
	return b.shareAll(mapped(args, typed), func(args []operand) plan.Expr {
		bothNull := plan.NewAnd(&plan.IsNull{Arg: args[0].expr}, &plan.IsNull{Arg: args[1].expr})
		same := &plan.Coalesce{Args: []plan.Expr{plan.NewCall(m.Function, types.Bool, exprsOf(args)...), bothNull}, Type: types.Bool}
		if op == types.NotEqual {
			return &plan.Not{Arg: same}
		}
		return same
	})
}
