package bind

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/builtin"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/guard"
	"github.com/pail/pail/parser/internal/resolve"
	"github.com/pail/pail/parser/internal/syntax"
)

// Type returns the type that is named.
func (b *Binder) Type(name *pg.TypeName) types.Type {
	t, err := syntax.TypeOf(name, func() types.Type { return b.namedType(name) })
	if err != nil {
		b.Fail(name.Location, err)
		return types.Text
	}
	return t
}

func (b *Binder) typeCast(n *pg.TypeCast) operand {
	to := b.Type(n.TypeName)
	if syntax.IsTry(b.in.Source, n) {
		return b.tryCast(b.expr(n.Arg), to, n.Location)
	}
	if elements := n.Arg.GetAArrayExpr(); elements != nil && to.Underlying().ID == types.ArrayID {
		return b.cast(typed(b.array(elements, to.Underlying())), to, n.Location)
	}
	return b.cast(b.expr(n.Arg), to, n.Location)
}

// cast converts o as CAST does.
func (b *Binder) cast(o operand, to types.Type, at int32) operand {
	if to == types.Unknown && o.isUnknown() {
		return o
	}
	e := b.convert(o, to, function.Explicit)
	if e == nil {
		e = b.Errorf(at, sqlerr.CannotCoerce, "cannot cast type %s to %s", o.typ, to)
	}
	if !guard.IsDomain(to) {
		e = b.declaredAs(e, to, "")
	}
	if o = o.with(e); !o.isUnknown() {
		o.typ = o.typ.WithModifier(to.Underlying().Modifier())
	}
	return o
}

// convert returns o as a value of another type, or nil if the context allows no such cast.
func (b *Binder) convert(o operand, to types.Type, context function.CastContext) plan.Expr {
	if to.Definition() == nil {
		return b.convertValue(o, to, context)
	}
	if b.declaredType(o) == to {
		return o.expr
	}
	if to.Elem == types.DomainID && context == function.Explicit && (o.isUnknown() || o.typ.Category() == types.StringCategory) {
		// An array's text is read as input, which cuts no element short.
		return b.convert(o.with(b.convertValue(o, to.Underlying().Base(), context)), to, function.Assignment)
	}
	e := b.convertRow(o, to.Underlying(), context)
	if e == nil {
		e = b.convertValue(o, to.Underlying(), context)
	}
	if e == nil {
		return nil
	}
	return b.checkDomains(e, to)
}

// convertValue is convert to a type that is no domain, and checks none.
func (b *Binder) convertValue(o operand, to types.Type, context function.CastContext) plan.Expr {
	if o.isUnknown() {
		o = b.coerceUnknown(o, to)
	}
	e := o.expr
	gainsFields := to.Definition() != nil && o.typ.Definition() == nil
	if !o.isUnknown() && (!resolve.SameShape(o.typ, to) || o.typ.IsVector() != to.IsVector() || gainsFields) {
		f := b.resolver.Cast(o.typ, to, context)
		if f == nil {
			return nil
		}
		if context == function.Explicit {
			return plan.NewCall(f, to, e)
		}
		e = plan.NewCall(f, to.Base(), e)
	}
	return b.applyModifier(e, to, context)
}

// applyModifier fits a value to its type's modifier. Only an explicit cast may cut a string short.
func (b *Binder) applyModifier(e plan.Expr, to types.Type, context function.CastContext) plan.Expr {
	if to.Modifier() < 0 || to.Modifier() == e.ResultType().Modifier() || b.failed() {
		return e
	}
	if context != function.Explicit {
		if f := builtin.LengthCheck(to); f != nil {
			return plan.NewCall(f, to, e)
		}
	}
	if f := b.in.Registry.Cast(to.Base(), to.Base()); f != nil {
		return plan.NewCall(f, to, e)
	}
	return b.Unsupported(nowhere, "a modifier on type %s", to)
}

// coerceUnknown gives a type to a literal or a parameter that has none.
func (b *Binder) coerceUnknown(o operand, to types.Type) operand {
	if name := o.collation; name != "" {
		o.collation = ""
		if o = b.coerceUnknown(o, to); isCollatable(o.typ) {
			o.expr = b.label(plan.ExplicitCollation, o.expr, text(name))
		}
		return o
	}
	switch e := o.expr.(type) {
	case *plan.Param:
		if b.in.Parameters[e.Index] == types.Unknown {
			b.in.Parameters[e.Index] = to.Base()
		}
		return o.with(&plan.Param{Index: e.Index, Type: b.in.Parameters[e.Index].Underlying()})
	case *plan.Const:
		if e.Value.Null {
			return o.with(plan.NewNull(to))
		}
		if to.ID != types.IntervalID { // whose fields say what a bare number counts
			to = to.Base()
		}
		return o.with(b.quotedLiteral(e.Value.String, to, o.at()))
	}
	return o
}

// literal reads a constant.
func (b *Binder) literal(s string, t types.Type, at int32) plan.Expr {
	if t == types.Record {
		return b.Errorf(at, sqlerr.FeatureNotSupported, "input of anonymous composite types is not implemented")
	}
	value, err := codec.ParseText(t, s, b.in.Style)
	if err != nil {
		return b.Fail(at, err)
	}
	return &plan.Const{Type: t, Value: value}
}

// defaultToText makes text of an operand that nothing else has given a type.
func (b *Binder) defaultToText(o operand) operand {
	if o.isUnknown() {
		return b.coerceUnknown(o, types.Text)
	}
	return o
}

// require converts the argument of a construct that takes just one type.
func (b *Binder) require(o operand, to types.Type, construct string) plan.Expr {
	if e := b.convert(o, to, function.Assignment); e != nil {
		return e
	}
	return b.Errorf(o.at(), sqlerr.DatatypeMismatch, "argument of %s must be type %s, not type %s", construct, to, o.typ)
}

// commonType picks the type for the arms of a construct such as CASE.
func (b *Binder) commonType(arms []operand, construct string) types.Type {
	common, odd := b.resolver.Common(typesOf(arms))
	if odd >= 0 {
		b.Errorf(arms[odd].at(), sqlerr.DatatypeMismatch, "%s types %s and %s cannot be matched", construct, common, arms[odd].typ)
	}
	return common
}

// toCommon converts one arm to the type that commonType picked.
func (b *Binder) toCommon(o operand, common types.Type, construct string) plan.Expr {
	if e := b.convert(o, common, function.Implicit); e != nil {
		return e
	}
	return b.Errorf(o.at(), sqlerr.CannotCoerce, "%s could not convert type %s to %s", construct, o.typ, common)
}

// unify converts all arms to their common type.
func (b *Binder) unify(arms []operand, construct string) ([]plan.Expr, types.Type) {
	common := b.commonType(arms, construct)
	values := mapped(arms, func(o operand) plan.Expr { return b.toCommon(o, common, construct) })
	b.collationAmong(values, nowhere)
	return values, common
}

// The uses that need values to be comparable, as messages name their operators.
const (
	forEquality = "equality"
	forOrdering = "ordering"
)

// comparable readies o to be a key for sorting or grouping.
func (b *Binder) comparable(o operand, purpose string) operand {
	if o = b.defaultToText(o); !codec.Comparable(o.typ) {
		err := sqlerr.New(sqlerr.UndefinedFunction, "could not identify an %s operator for type %s", purpose, o.typ)
		if purpose == forOrdering {
			err = err.WithHint("Use an explicit ordering operator or modify the query.")
		}
		b.Fail(o.at(), err)
	}
	if b.traits != nil || o.typ.Fields() != nil {
		b.compared(o.at(), o.expr)
	}
	return o
}
