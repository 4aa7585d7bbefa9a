package bind

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/collation"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/builtin/cast"
	"github.com/pail/pail/internal/function/builtin/textual"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/resolve"
	"github.com/pail/pail/parser/internal/syntax"
)

// derivation is the collation of an expression, by the rules of PostgreSQL's manual. The zero value is the default.
type derivation struct {
	name     string
	explicit bool
	// conflicts is another implicit collation that has met this one. The expression then has none.
	conflicts string
}

const defaultCollation = "default"

// stored is the name that a column's definition keeps.
func (d derivation) stored() string {
	if d.name == defaultCollation {
		return ""
	}
	return d.name
}

func isCollatable(t types.Type) bool {
	if t = t.Underlying(); t.ID == types.ArrayID {
		t = t.Element()
	}
	return t.Category() == types.StringCategory
}

// Collation returns the name that a COLLATE clause, which may be nil, gives a column or a domain of a type.
func (b *Binder) Collation(n *pg.CollateClause, t types.Type) string {
	if n == nil {
		return ""
	}
	name := syntax.Builtin(n.Collname)
	if !isCollatable(t) {
		b.Errorf(n.Location, sqlerr.DatatypeMismatch, "collations are not supported by type %s", t)
	}
	if name != defaultCollation && !collation.Exists(name) {
		b.hinted(n.Location, sqlerr.UndefinedObject, `A language's collation has ICU's name, such as "en-US-x-icu".`,
			`collation "%s" for encoding "UTF8" does not exist`, syntax.Dotted(n.Collname))
	}
	return derivation{name: name}.stored()
}

// collate binds COLLATE. A literal keeps it until it has a type.
func (b *Binder) collate(n *pg.CollateClause) operand {
	arg := b.expr(n.Arg)
	name := cmp.Or(b.Collation(n, cmp.Or(arg.typ, types.Text)), defaultCollation)
	if arg.isUnknown() {
		arg.collation = name
		return arg
	}
	arg.expr = b.label(plan.ExplicitCollation, arg.expr, text(name))
	return arg
}

func (b *Binder) collationOf(e plan.Expr) derivation {
	if b.traits == nil || !isCollatable(e.ResultType()) {
		return derivation{}
	}
	switch e := e.(type) {
	case *plan.Column:
		return b.traits[e].collation
	case *plan.Call:
		if name := e.Function.Name; name == plan.ExplicitCollation || name == plan.ImplicitCollation {
			labeled, _ := e.Args[1].(*plan.Const)
			return derivation{name: labeled.Value.String, explicit: name == plan.ExplicitCollation}
		}
		return b.collationAmong(e.Args, nowhere)
	case *plan.Let:
		return b.collationOf(e.Body)
	case *plan.Subquery:
		return b.collationOf(e.Result)
	case *plan.Case, *plan.Coalesce:
		return b.collationAmong(armsOf(e), nowhere)
	}
	return derivation{}
}

// commonCollation is that of a result of some type that is made of some operands.
func (b *Binder) commonCollation(t types.Type, operands []plan.Expr) derivation {
	if b.traits == nil || !isCollatable(t) {
		return derivation{}
	}
	return b.collationAmong(operands, nowhere)
}

// collationAmong lets an explicit collation win over implicit ones, and any over the default.
func (b *Binder) collationAmong(operands []plan.Expr, at int32) (all derivation) {
	for i := 0; i < len(operands) && b.traits != nil; i++ {
		switch d := b.collationOf(operands[i]); {
		case d.explicit && all.explicit && d.name != all.name:
			b.Errorf(at, sqlerr.CollationMismatch, `collation mismatch between explicit collations "%s" and "%s"`, all.name, d.name)
		case all.explicit || d.name == "":
		case d.explicit || all.name == "" || d.conflicts != "":
			all = d
		case d.name != all.name:
			all.conflicts = d.name
		}
	}
	return all
}

// leaveQuery makes the collation of a query's output implicit.
func (b *Binder) leaveQuery(c *plan.Column) {
	if t := b.traits[c]; t.collation.explicit {
		t.collation = derivation{name: t.collation.stored()}
		b.traits[c] = t
	}
}

// requireCollation fails unless values can be compared under a collation.
func (b *Binder) requireCollation(d derivation, at int32) {
	const hint = "Use the COLLATE clause to set the collation explicitly."
	if d.conflicts != "" {
		b.hinted(at, sqlerr.IndeterminateCollation, hint, "could not determine which collation to use for string comparison")
	} else if name, refused := collation.IsNondeterministic(d.name); refused {
		b.Fail(at, sqlerr.Unsupported(`comparing text under the nondeterministic collation "%s"`, name).WithHint(hint))
	}
}

// fieldCollations lists those of the fields within a type.
func fieldCollations(t types.Type) (names []string) {
	for _, f := range t.Fields() {
		if names = append(names, fieldCollations(f.Type)...); f.Collation != "" {
			names = append(names, f.Collation)
		}
	}
	return names
}

// compared checks that some values can be compared. It returns their collation, and whether their order is a language's.
func (b *Binder) compared(at int32, values ...plan.Expr) (name string, linguistic bool) {
	d := b.collationAmong(values, at)
	b.requireCollation(d, at)
	linguistic = d.name != "" && collation.IsLinguistic(d.name)
	for _, e := range values {
		for _, name := range fieldCollations(e.ResultType()) {
			b.requireCollation(derivation{name: name}, at)
			linguistic = linguistic || collation.IsLinguistic(name)
		}
	}
	return d.name, linguistic
}

// sortKeys replaces values that are to be ordered among each other by keys whose plain order is the collation's,
// and reports whether it had to. Nothing after the binder then needs to know of collations.
func (b *Binder) sortKeys(at int32, values []plan.Expr) bool {
	name, linguistic := b.compared(at, values...)
	for i := 0; i < len(values) && linguistic; i++ {
		values[i] = b.internalCall("$sort_key", values[i].ResultType().Base(), values[i], text(name))
	}
	return linguistic
}

// sortKey is sortKeys for one operand.
func (b *Binder) sortKey(o operand) (_ operand, replaced bool) {
	key := []plan.Expr{o.expr}
	if b.sortKeys(o.at(), key) {
		return o.with(key[0]), true
	}
	return o, false
}

// fromSortKey undoes sortKeys for a result that is one of the values, if keyed is set.
func (b *Binder) fromSortKey(e plan.Expr, keyed bool) plan.Expr {
	if !keyed {
		return e
	}
	return b.internalCall("$from_sort_key", e.ResultType(), e)
}

// orderArguments gives sort keys to an aggregate that orders its arguments, and reports whether its result is then one.
func (b *Binder) orderArguments(f *function.Function, args []plan.Expr, at int32) (givesKey bool) {
	switch f.Name {
	case "min", "max":
		return b.sortKeys(at, args)
	case "min_by", "max_by":
		b.comparable(typed(args[1]), forOrdering)
		b.sortKeys(at, args[1:])
	}
	return false
}

// searches are the functions that look for equal text, and do not give a bool.
var searches = regexp.MustCompile(`^(strpos|position|replace|split_part|string_to_|regexp_)`)

// apply calls a scalar function under the collation of its arguments.
func (b *Binder) apply(m resolve.Match, operands []operand, at int32) plan.Expr {
	f, args := m.Function, b.arguments(m, operands)
	for i, arg := range args {
		if call, converted := arg.(*plan.Call); converted && f.Comparison != 0 {
			if lenient := cast.ForComparison(operands[i].typ, call.Type); lenient != nil {
				args[i] = plan.NewCall(lenient, call.Type, call.Args...)
			}
		}
	}
	d := b.collationAmong(args, at)
	changesCase := d.stored() != "" && (collation.IsLinguistic(d.name) || slices.Contains(collation.Bytewise, d.name))
	switch name := f.Name; {
	case ordersByCollation(f) || name == "width_bucket":
		b.sortKeys(at, args)
	case f.Comparison != 0 || f.Compares:
		b.compared(at, args...)
	case d.name == "":
	case name == "lower" || name == "upper" || name == "initcap":
		b.requireCollation(derivation{conflicts: d.conflicts}, at)
		if changesCase {
			return b.internalCall("$"+name, types.Text, args[0], text(d.name))
		}
	case strings.HasSuffix(name, "~~*") && changesCase:
		lowered := mapped(args, func(arg plan.Expr) operand { return typed(b.internalCall("$lower", types.Text, arg, text(d.name))) })
		return b.operator(strings.TrimSuffix(name, "*"), at, lowered...)
	case m.Result == types.Bool || searches.MatchString(name):
		b.requireCollation(d, at)
	}
	return plan.NewCall(f, m.Result, args...)
}

// ordersByCollation is true of <, <=, > and >=, and not of ~<~ and the other pattern operators.
func ordersByCollation(f *function.Function) bool {
	return f.Comparison != 0 && f.Comparison != types.Equal && f.Comparison != types.NotEqual && f.Name[0] != '~'
}

// collationFor binds COLLATION FOR.
func (b *Binder) collationFor(arg operand) plan.Expr {
	d := b.collationOf(arg.expr)
	switch name := cmp.Or(arg.collation, d.name); {
	case !arg.isUnknown() && !isCollatable(arg.typ):
		return b.Errorf(arg.at(), sqlerr.DatatypeMismatch, "collations are not supported by type %s", arg.typ)
	case d.conflicts != "" || arg.isUnknown() && name == "":
		return plan.NewNull(types.Text)
	case name == "" && arg.typ == types.Name:
		return text(`"C"`)
	default:
		name, _ = collation.IsNondeterministic(name)
		return text(textual.QuoteIdentifier(cmp.Or(name, defaultCollation)))
	}
}
