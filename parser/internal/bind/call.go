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
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/resolve"
	"github.com/pail/pail/parser/internal/syntax"
)

const maxArguments = 100

// invocation is a call with its arguments bound.
type invocation struct {
	*pg.FuncCall
	name string
	// args end with those of WITHIN GROUP, or with those passed by names.
	args  []operand
	names []string
	match resolve.Match
	// spread is the array after VARIADIC. An operand of its element type stands for it in args.
	spread operand
	// routine is set if the match is a function that SQL has defined.
	routine *statement.Routine
}

func (b *Binder) funcCall(n *pg.FuncCall) plan.Expr {
	if n.Over == nil && b.isAggregate(n) {
		return b.inOwningLevel(func() plan.Expr { return b.aggregateCall(n) })
	}
	generatorUses := b.level.generatorUses
	c := b.invocation(n)
	if e := b.pseudoCall(c); e != nil {
		return e
	}
	switch {
	case !b.resolveCall(&c):
		return plan.NewNull(types.Unknown)
	case n.Over != nil:
		b.checkWindowArguments(c, generatorUses)
		return b.windowCall(c)
	case c.match.Function.Generator != nil:
		return b.generatorCall(c)
	}
	return b.scalarCall(c)
}

func (b *Binder) scalarCall(c invocation) plan.Expr {
	if c.routine != nil {
		return b.inline(c)
	}
	if c.match.Result == types.Record {
		return b.Errorf(c.Location, sqlerr.FeatureNotSupported, "function returning record called in context that cannot accept type record")
	}
	if c.FuncVariadic {
		return b.spreadCall(c)
	}
	if test := b.inputTest(c); test != nil {
		return test
	}
	e := b.apply(c.match, c.args, c.Location)
	if strings.HasSuffix(c.match.Function.Name, "_record") { // it has read the fields from JSON
		return b.checkDomains(e, b.filledType(c, c.match.Result))
	}
	return e
}

// spreadCall passes an array's elements as the variadic arguments.
func (b *Binder) spreadCall(c invocation) plan.Expr {
	last := len(c.args) - 1
	list := c.spread.expr
	if element := c.match.Params[last]; element != types.Any && (c.spread.isUnknown() || c.spread.typ.ID == types.ArrayID) {
		list = b.argument(c.spread, types.ArrayOf(element))
	}
	if list.ResultType().ID != types.ArrayID {
		return b.Errorf(c.spread.at(), sqlerr.DatatypeMismatch, "VARIADIC argument must be an array")
	}
	c.args[last] = typed(plan.NewNull(types.Unknown))
	return plan.NewCall(builtin.Spread(c.match.Function), c.match.Result, append(b.arguments(c.match, c.args)[:last], list)...)
}

// isAggregate decides by the name alone. It cannot wait for the arguments' types, since an aggregate's arguments are bound by other rules.
func (b *Binder) isAggregate(n *pg.FuncCall) bool {
	return slices.ContainsFunc(b.in.Registry.Overloads(syntax.Builtin(n.Funcname)),
		func(f *function.Function) bool { return f.Aggregate != nil })
}

func (b *Binder) invocation(n *pg.FuncCall) invocation {
	c := invocation{FuncCall: n, name: syntax.Dotted(n.Funcname)}
	var directDepth func() int
	if n.AggWithinGroup {
		directDepth = b.watchLevels()
	}
	if len(n.Args) > maxArguments {
		b.Errorf(n.Location, sqlerr.TooManyArguments, "cannot pass more than %d arguments to a function", maxArguments)
	}
	for _, arg := range n.Args {
		named := arg.GetNamedArgExpr()
		switch {
		case named == nil && c.names != nil:
			b.Errorf(syntax.Start(arg), sqlerr.SyntaxError, "positional argument cannot follow named argument")
		case named == nil:
		case slices.Contains(c.names, named.Name):
			b.Errorf(named.Location, sqlerr.SyntaxError, `argument name "%s" used more than once`, named.Name)
		default:
			c.names, arg = append(c.names, named.Name), named.Arg
		}
		c.args = append(c.args, b.expr(arg))
	}
	if n.FuncVariadic {
		last := &c.args[len(c.args)-1]
		if c.spread = *last; last.typ.ID == types.ArrayID {
			*last = last.with(plan.NewNull(last.typ.Element()))
		}
	}
	if n.AggWithinGroup {
		direct, orderedDepth := directDepth(), b.watchLevels()
		for _, item := range n.AggOrder {
			c.args = append(c.args, b.expr(item.GetSortBy().Node))
		}
		if direct >= 0 && direct < orderedDepth() {
			b.Errorf(n.Location, sqlerr.GroupingError, "outer-level aggregate cannot contain a lower-level variable in its direct arguments")
		}
	}
	return c
}

// pseudoCall binds what only looks like a call: pg_typeof, a cast such as date(x), a field such as name(row), and the
// function behind an operator. It returns nil for a real one.
func (b *Binder) pseudoCall(c invocation) plan.Expr {
	if c.FuncVariadic || c.names != nil || c.Over != nil || aggregateSyntax(c) != "" || b.routines(c.FuncCall) != nil {
		return nil
	}
	name := syntax.Builtin(c.Funcname)
	if e := b.operatorCall(name, c); e != nil || len(c.args) != 1 {
		return e
	}
	arg := c.args[0]
	switch to, isType := types.ByName(name); {
	case name == "pg_typeof":
		return &plan.Const{Type: types.Regtype, Value: types.Value{Int: int64(b.declaredType(arg).OID())}}
	case name == "pg_collation_for":
		return b.collationFor(arg)
	case arg.typ.ID == types.RecordID:
		if _, err := b.resolver.Function(name, typesOf(c.args), nil); err != nil && slices.Contains(b.fieldNames(arg), name) {
			return b.namedField(arg, name)
		}
	case isType && to.Category() != types.PseudoCategory && to != types.Unknown && b.in.Registry.Exact(name, arg.typ) == nil:
		return b.convert(arg, to, function.Explicit)
	}
	return nil
}

// operatorCall binds a function of PostgreSQL's that does what an operator does, such as jsonb_exists. Otherwise it returns nil.
func (b *Binder) operatorCall(name string, c invocation) plan.Expr {
	if len(b.in.Registry.Overloads(name)) > 0 {
		return nil
	}
	m, err := resolve.Resolver{Registry: builtin.Synonyms()}.Function(name, typesOf(c.args), nil)
	if err != nil {
		return nil
	}
	args := b.arguments(m, c.args)
	if symbol := builtin.SynonymOf(m.Function); symbol[0] != '$' {
		return b.operator(symbol, c.Location, mapped(args, typed)...)
	}
	return b.internalCall(builtin.SynonymOf(m.Function), m.Result, args...)
}

// resolveCall finds the overload, and checks that the call is written as its kind requires.
func (b *Binder) resolveCall(c *invocation) bool {
	if b.failed() {
		return false
	}
	name := syntax.Builtin(c.Funcname)
	if strings.HasPrefix(name, "$") {
		name = "" // the hidden functions trust their callers
	}
	if err := b.resolveFunction(name, c); err != nil {
		b.Fail(c.Location, functionError(err, *c))
		return false
	}
	f := c.match.Function
	switch {
	case c.FuncVariadic && (!f.Variadic || f.Scalar == nil || len(c.args) != len(f.Args)):
		c.args[len(c.args)-1] = c.spread
		b.Fail(c.Location, functionError(nil, *c))
	case f.Aggregate != nil:
		b.checkAggregateSyntax(*c)
	case f.Window != function.NotAWindow && c.Over == nil:
		b.Errorf(c.Location, sqlerr.WrongObjectType, "window function %s requires an OVER clause", c.name)
	case f.Window != function.NotAWindow:
	case aggregateSyntax(*c) != "":
		b.Errorf(c.Location, sqlerr.WrongObjectType, "%s specified, but %s is not an aggregate function", aggregateSyntax(*c), c.name)
	case c.Over != nil:
		b.Errorf(c.Location, sqlerr.WrongObjectType, "OVER specified, but %s is not a window function nor an aggregate function", c.name)
	}
	return !b.failed()
}

// aggregateSyntax names the first part of a call that only aggregates take.
func aggregateSyntax(c invocation) string {
	switch {
	case c.AggStar:
		return c.name + "(*)"
	case c.AggDistinct:
		return "DISTINCT"
	case c.AggWithinGroup:
		return "WITHIN GROUP"
	case len(c.AggOrder) > 0:
		return "ORDER BY"
	case c.AggFilter != nil:
		return "FILTER"
	}
	return ""
}

func functionError(err error, c invocation) *sqlerr.Error {
	args := mapped(c.args, func(o operand) string { return o.typ.String() })
	for i, name := range c.names {
		place := len(args) - len(c.names) + i
		args[place] = name + " => " + args[place]
	}
	signature := c.name + "(" + strings.Join(args, ", ") + ")"
	switch {
	case errors.Is(err, resolve.ErrAmbiguous):
		return sqlerr.New(sqlerr.AmbiguousFunction, "function %s is not unique", signature).
			WithHint("Could not choose a best candidate function. You might need to add explicit type casts.")
	case errors.Is(err, resolve.ErrIndeterminate):
		return indeterminateError()
	}
	if name := strings.TrimPrefix(c.name, "pg_catalog."); builtin.IsUnbuilt(name) {
		return sqlerr.Unsupported("function %s", name)
	}
	missing := sqlerr.New(sqlerr.UndefinedFunction, "function %s does not exist", signature).
		WithHint("No function matches the given name and argument types. You might need to add explicit type casts.")
	if functions := builtin.Registry(); len(functions.Overloads(c.name)) == 0 {
		return missing.Suggesting(c.name, slices.DeleteFunc(functions.Names(), func(name string) bool { return name[0] == '$' }))
	}
	return missing
}

func indeterminateError() *sqlerr.Error {
	return sqlerr.New(sqlerr.DatatypeMismatch, "could not determine polymorphic type because input has type unknown")
}

// arguments converts args, puts them in the function's order, and adds its defaults.
func (b *Binder) arguments(m resolve.Match, args []operand) []plan.Expr {
	passed := make([]plan.Expr, len(m.Params))
	for i, place := range m.Places {
		passed[place] = b.argument(args[i], m.Params[place])
		b.checkPolymorphic(m.Function, place, args[i].with(passed[place]))
	}
	defaults := m.Function.Defaults
	for place, e := range passed {
		if e == nil {
			passed[place] = b.literal(defaults[place-len(passed)+len(defaults)], m.Params[place], nowhere)
		}
	}
	return passed
}

// checkPolymorphic refuses a type that fits a parameter, but not what the function does with it.
func (b *Binder) checkPolymorphic(f *function.Function, place int, o operand) {
	if f.Compares {
		b.comparable(o, forEquality)
	}
	if f.Result == types.AnyArray && f.Args[min(place, len(f.Args)-1)] == types.AnyElement && o.typ.ID == types.ArrayID {
		b.Errorf(o.at(), sqlerr.UndefinedObject, "could not find array type for data type %s", o.typ)
	}
}

// argument converts o to a parameter's type, which resolution has found it to fit.
func (b *Binder) argument(o operand, param types.Type) plan.Expr {
	if param == types.Any {
		return b.defaultToText(o).expr
	}
	if e := b.convert(o, param, function.Implicit); e != nil {
		return e
	}
	// Only a parameter fails here: another use has typed it since it was bound.
	return b.Errorf(o.at(), sqlerr.AmbiguousParameter, "inconsistent types deduced for a parameter")
}

// call applies a scalar function that a construct stands for.
func (b *Binder) call(name string, at int32, args ...operand) plan.Expr {
	m, err := b.resolver.Function(name, typesOf(args), nil)
	if err != nil {
		return b.Fail(at, functionError(err, invocation{name: name, args: args}))
	}
	return b.apply(m, args, at)
}

// internalCall applies a function that SQL cannot name, to arguments that already have their types.
func (b *Binder) internalCall(name string, result types.Type, args ...plan.Expr) plan.Expr {
	overloads := b.in.Registry.Overloads(name)
	if len(overloads) == 0 {
		return b.Unsupported(nowhere, "%s", strings.ToUpper(name[1:]))
	}
	return plan.NewCall(overloads[0], result, args...)
}

// valueFunction binds the functions that are written without brackets.
func (b *Binder) valueFunction(n *pg.SQLValueFunction) plan.Expr {
	now := func(t types.Type) plan.Expr {
		if n.Typmod >= 0 {
			t = syntax.WithPrecision(t, int(n.Typmod))
		}
		return b.cast(typed(b.call("now", n.Location)), t, n.Location).expr
	}
	switch n.Op {
	case pg.SQLValueFunctionOp_SVFOP_CURRENT_DATE:
		return now(types.Date)
	case pg.SQLValueFunctionOp_SVFOP_CURRENT_TIMESTAMP, pg.SQLValueFunctionOp_SVFOP_CURRENT_TIMESTAMP_N:
		return now(types.Timestamptz)
	case pg.SQLValueFunctionOp_SVFOP_LOCALTIMESTAMP, pg.SQLValueFunctionOp_SVFOP_LOCALTIMESTAMP_N:
		return now(types.Timestamp)
	case pg.SQLValueFunctionOp_SVFOP_LOCALTIME, pg.SQLValueFunctionOp_SVFOP_LOCALTIME_N:
		return now(types.Time)
	case pg.SQLValueFunctionOp_SVFOP_CURRENT_CATALOG:
		return b.call("current_database", n.Location)
	case pg.SQLValueFunctionOp_SVFOP_CURRENT_SCHEMA:
		return b.call("current_schema", n.Location)
	case pg.SQLValueFunctionOp_SVFOP_CURRENT_TIME, pg.SQLValueFunctionOp_SVFOP_CURRENT_TIME_N:
		return now(types.Timetz)
	case pg.SQLValueFunctionOp_SVFOP_SESSION_USER:
		return b.call("session_user", n.Location)
	default:
		return b.call("current_user", n.Location)
	}
}
