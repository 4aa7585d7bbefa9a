package bind

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/resolve"
	"github.com/pail/pail/parser/internal/syntax"
)

// fromCall is one function of a FROM item, with its column definition list.
type fromCall struct {
	node        *pg.Node
	definitions []*pg.Node
}

// functionRows collects the functions of one FROM item, which run side by side.
type functionRows struct {
	calls []plan.GeneratorCall
	// scalars are the functions that give one row.
	scalars []plan.Item
	// targets are the item's columns, over those of calls and scalars.
	targets []target
	// isScalar is set if the last function gives a plain value, not a record.
	isScalar bool
	// inlined, if set, is the query of a function that SQL has defined, which gives targets by itself.
	inlined plan.Node
}

func (b *Binder) rangeFunction(n *pg.RangeFunction) fromItem {
	b.level.clause = inFunction
	defer func() { b.level.clause = inFrom }()
	calls := b.fromCalls(n)
	name := b.heading(calls[0].node)
	if calls[0].node.GetFuncCall() != nil && b.in.Catalog.IsTableFunction(name) {
		return b.fileFunction(n, calls, name)
	}
	var rows functionRows
	for _, call := range calls {
		column := b.heading(call.node)
		if len(calls) == 1 && n.Alias != nil {
			column = n.Alias.Aliasname
		}
		b.addFunction(&rows, call, column)
	}
	all := result{node: rows.inlined, targets: rows.targets}
	switch {
	case rows.inlined == nil:
		all = b.sideBySide(rows, n.Ordinality)
	case len(calls) > 1:
		b.Unsupported(nowhere, "a set-returning function in LANGUAGE sql beside another in ROWS FROM")
	case n.Ordinality:
		all = b.numbered(all)
	}
	node, columns := b.derived(all)
	return b.named(node, source{name: name, columns: columns, scalar: rows.isScalar && len(columns) == 1}, n.Alias)
}

// fromCalls lists an item's functions. unnest(a, b) stands for unnest(a), unnest(b).
func (b *Binder) fromCalls(n *pg.RangeFunction) []fromCall {
	var calls []fromCall
	for _, entry := range n.Functions {
		pair := entry.GetList().GetItems()
		call, f := fromCall{node: pair[0], definitions: pair[1].GetList().GetItems()}, pair[0].GetFuncCall()
		if f == nil || syntax.Builtin(f.Funcname) != "unnest" || len(f.Args) < 2 {
			calls = append(calls, call)
			continue
		}
		for _, arg := range f.Args {
			calls = append(calls, fromCall{node: pg.MakeFuncCallNode(f.Funcname, []*pg.Node{arg}, f.Location)})
		}
	}
	if len(n.Coldeflist) > 0 {
		if len(calls) > 1 || n.Ordinality || calls[0].definitions != nil {
			b.hinted(syntax.Start(n.Coldeflist[0]), sqlerr.SyntaxError, "Put a column definition list for each function inside ROWS FROM().",
				"a column definition list cannot be used here")
		}
		calls[0].definitions = n.Coldeflist
	}
	return calls
}

// addFunction binds one function. name is for its column, if it gives a plain value that has none.
func (b *Binder) addFunction(rows *functionRows, call fromCall, name string) {
	n := call.node.GetFuncCall()
	if n == nil || n.Over != nil || b.isAggregate(n) {
		b.addScalar(rows, b.defaultToText(b.expr(call.node)).expr, name)
		return
	}
	c := b.invocation(n)
	if value := b.pseudoCall(c); value != nil {
		b.addScalar(rows, value, name)
		return
	}
	if !b.resolveCall(&c) {
		return
	}
	f, result := c.match.Function, b.definedType(c, call.definitions)
	if c.routine != nil && c.routine.Set {
		set := b.inlineSet(c, result, name)
		rows.inlined, rows.targets, rows.isScalar = set.node, set.targets, result.ID != types.RecordID
		return
	}
	// A function fills a row that it is given by that row's names, and the list then renames its fields.
	defer func(first int, defined []types.Field) {
		for i := range min(len(defined), len(rows.targets)-first) {
			rows.targets[first+i].name = defined[i].Name
		}
	}(len(rows.targets), result.Fields())
	result = cmp.Or(givenRow(c), result)
	if name = cmp.Or(f.ResultName, name); f.Generator == nil {
		c.match.Result = result
		b.addScalar(rows, b.scalarCall(c), name)
		return
	}
	generated := b.newGeneratorCall(c, result)
	if rows.calls = append(rows.calls, generated); f.Result.ID != types.RecordID {
		b.addValue(rows, generated.Columns[0], name)
		return
	}
	for i, column := range generated.Columns {
		field := result.Fields()[i]
		value := b.declaredAs(b.checkDomains(column, field.Declared()), field.Declared(), field.Collation)
		if domain := b.filledType(c, result); domain.ID == types.DomainID {
			value = b.field(b.checkDomains(b.internalCall("$row", result, plan.ColumnExprs(generated.Columns)...), domain), i)
		}
		rows.targets = append(rows.targets, target{name: column.Name, value: typed(value)})
	}
}

func (b *Binder) addScalar(rows *functionRows, value plan.Expr, name string) {
	column := b.columnFor(name, value.ResultType(), value)
	rows.scalars = append(rows.scalars, plan.Item{Column: column, Expr: value})
	b.addValue(rows, column, name)
}

// addValue outputs a function's value: a record as its fields.
func (b *Binder) addValue(rows *functionRows, value *plan.Column, name string) {
	if rows.isScalar = value.Type.ID != types.RecordID; rows.isScalar {
		rows.targets = append(rows.targets, target{name: name, value: typed(value)})
		return
	}
	for i, f := range value.Type.Fields() {
		rows.targets = append(rows.targets, target{name: f.Name, value: typed(b.field(value, i))})
	}
}

// givenRow is the type of the row that a function such as json_populate_record is given to fill, or the zero type.
func givenRow(c invocation) types.Type {
	if c.match.Result.ID != types.RecordID || c.match.Function.Result.Fields() != nil || len(c.args) == 0 ||
		c.args[0].typ.ID != types.RecordID || c.args[0].typ.Fields() == nil {
		return types.Type{}
	}
	return c.args[0].typ
}

// filledType is the type of the row that a function fills, or the domain over it that the function was given.
func (b *Binder) filledType(c invocation, row types.Type) types.Type {
	if givenRow(c) == types.Unknown {
		return row
	}
	return cmp.Or(b.domainOf(c.args[0].expr), row)
}

// definedType is a function's result, with the fields that a column definition list gives it.
func (b *Binder) definedType(c invocation, definitions []*pg.Node) types.Type {
	result := c.match.Result
	switch {
	case definitions == nil && result == types.Record && givenRow(c).Definition() == nil:
		b.Errorf(c.Location, sqlerr.SyntaxError, `a column definition list is required for functions returning "record"`)
	case definitions != nil && result.ID != types.RecordID:
		b.Errorf(syntax.Start(definitions[0]), sqlerr.SyntaxError, `a column definition list is only allowed for functions returning "record"`)
	case definitions != nil && givenRow(c).Definition() != nil:
		b.Errorf(syntax.Start(definitions[0]), sqlerr.SyntaxError,
			"a column definition list is redundant for a function returning a named composite type")
	case definitions != nil && c.match.Function.Result.Fields() != nil:
		b.Errorf(syntax.Start(definitions[0]), sqlerr.SyntaxError, "a column definition list is redundant for a function with OUT parameters")
	}
	if definitions == nil || b.failed() {
		return result
	}
	defined := types.RecordOf(mapped(definitions, func(node *pg.Node) types.Field {
		return b.Field(node.GetColumnDef())
	}))
	if given := givenRow(c); given.Fields() != nil && !resolve.SameFields(given, defined) {
		b.Errorf(c.Location, sqlerr.DatatypeMismatch, "function return row and query-specified return row do not match")
	}
	return defined
}

// Field reads one of a composite type or of a column definition list.
func (b *Binder) Field(n *pg.ColumnDef) types.Field {
	f := types.NewField(n.Colname, b.Type(n.TypeName))
	f.Collation = cmp.Or(b.Collation(n.CollClause, f.Type), domainCollation(f.Domain))
	return f
}

// sideBySide runs an item's functions. Beside a set, a scalar runs as a set of one row.
func (b *Binder) sideBySide(rows functionRows, withOrdinality bool) result {
	ordinality := b.factory.New("ordinality", types.Int8)
	r := result{targets: rows.targets}
	if withOrdinality {
		r.targets = append(r.targets, target{name: ordinality.Name, value: typed(ordinality)})
	}
	if rows.calls == nil {
		r.node = plan.Extend(plan.OneRow(), append(rows.scalars, plan.Item{Column: ordinality, Expr: plan.NewInt8(1)})...)
		return r
	}
	n := &plan.Generate{Input: plan.OneRow(), Calls: rows.calls}
	for _, scalar := range rows.scalars {
		array := b.internalCall("$array", types.ArrayOf(scalar.Column.Type), scalar.Expr)
		m, err := b.resolver.Function("unnest", []types.Type{array.ResultType()}, nil)
		if err != nil || m.Result != scalar.Column.Type.Base() {
			b.Unsupported(nowhere, "a function of type %s beside a set in ROWS FROM", scalar.Column.Type)
		}
		n.Calls = append(n.Calls, plan.GeneratorCall{Columns: []*plan.Column{scalar.Column}, Function: m.Function, Args: []plan.Expr{array}})
	}
	if r.node = n; withOrdinality {
		n.Ordinality = ordinality
	}
	return r
}
