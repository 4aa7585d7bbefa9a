package bind

import (
	"cmp"
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/builtin/textual"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
)

// A function in LANGUAGE sql is bound in place of each call. An expression stays one, and any other body becomes a subquery
// or, in FROM, a lateral query. Each argument is evaluated once.

// frame is the call whose body is being bound.
type frame struct {
	name      string
	arguments []frameArgument
}

type frameArgument struct {
	name  string
	value plan.Expr
}

// argumentNamed is nil unless a name, which may have the function's before it, is a parameter's.
func (b *Binder) argumentNamed(parts ...string) plan.Expr {
	if b.inBody == nil || len(parts) > 2 || len(parts) == 2 && parts[0] != b.inBody.name {
		return nil
	}
	for _, a := range b.inBody.arguments {
		if a.name == parts[len(parts)-1] {
			return a.value
		}
	}
	return nil
}

func (b *Binder) argumentNumbered(n *pg.ParamRef) plan.Expr {
	if n.Number < 1 || int(n.Number) > len(b.inBody.arguments) {
		return b.Errorf(n.Location, sqlerr.UndefinedParameter, "there is no parameter $%d", n.Number)
	}
	return b.inBody.arguments[n.Number-1].value
}

// looksNamesUp is false inside a view, whose names were looked up when it was made.
func (b *Binder) looksNamesUp() bool {
	return len(b.views) == 0 || b.views[len(b.views)-1].View.Unbound
}

// routines returns the functions of the catalog's that a call may mean. A view keeps those that it meant when it was made.
func (b *Binder) routines(n *pg.FuncCall) (found []*statement.Routine) {
	if b.in.Objects == nil || len(n.Funcname) > 1 && n.Funcname[len(n.Funcname)-2].GetString_().GetSval() == "pg_catalog" {
		return nil
	}
	written := b.Qualified(syntax.Strings(n.Funcname), n.Location)
	if b.looksNamesUp() || b.inTableText {
		if found = b.in.Objects.Functions(written); found != nil && b.in.Authority != nil && !b.inTableText {
			if err := b.in.Authority.CheckSchema(written.Schema); err != nil {
				b.Fail(n.Location, err)
			}
		}
		return found
	}
	for _, use := range b.views[len(b.views)-1].View.Uses {
		if use.Call != statement.FunctionUse || use.Written.Schema != written.Schema || statement.FunctionName(use.Written.Name) != written.Name {
			continue
		}
		namesakes := b.in.Objects.Functions(statement.Name{Schema: use.Name.Schema, Name: statement.FunctionName(use.Name.Name)})
		found = append(found, slices.DeleteFunc(namesakes, func(r *statement.Routine) bool { return r.Name != use.Name })...)
	}
	return found
}

// resolveFunction finds the overload among the built-in functions of a name, and then the catalog's.
func (b *Binder) resolveFunction(name string, c *invocation) (err error) {
	resolver, routines := b.resolver, map[*function.Function]*statement.Routine{}
	for _, r := range b.routines(c.FuncCall) {
		f := overloadOf(r)
		hides := func(other *function.Function) bool { return slices.Equal(other.Args, f.Args) }
		if !slices.ContainsFunc(resolver.Further, hides) && !slices.ContainsFunc(b.in.Registry.Overloads(name), hides) {
			resolver.Further, routines[f] = append(resolver.Further, f), r
		}
	}
	c.match, err = resolver.Function(name, typesOf(c.args), c.names)
	if c.routine = routines[c.match.Function]; c.routine != nil && err == nil {
		b.useRoutine(*c)
	}
	return err
}

func overloadOf(r *statement.Routine) *function.Function {
	f := &function.Function{Name: statement.FunctionName(r.Name.Name), Result: resultType(r.Function)}
	if outputs := r.Outputs(); len(outputs) == 1 {
		f.ResultName = outputs[0].Name
	}
	for _, p := range r.Inputs() {
		if f.Args, f.ArgNames = append(f.Args, p.SQLType().Underlying().Base()), append(f.ArgNames, p.Name); p.Default != "" {
			f.Defaults = append(f.Defaults, p.Default)
		}
	}
	return f
}

func resultType(f *statement.Function) types.Type {
	outputs := f.Outputs()
	if len(outputs) < 2 {
		return f.Result.SQLType().Underlying()
	}
	fields := make([]types.Field, len(outputs))
	for i, p := range outputs {
		fields[i] = types.NewField(cmp.Or(p.Name, "column"+strconv.Itoa(i+1)), p.SQLType())
	}
	return types.RecordOf(fields)
}

// useRoutine demands the privilege to run a function, or records the use in the text that is being stored.
func (b *Binder) useRoutine(c invocation) {
	r := &statement.Relation{Name: c.routine.Name, OID: c.routine.OID}
	if b.demand(r, statement.MayExecute).Role = b.in.User; !b.isRecording() {
		return
	}
	place := b.recording.tokens.Relation(&pg.RangeVar{Location: c.Location})
	place.Form = statement.FunctionMention
	if b.recording.isDefault { // whose meaning must not follow search_path
		b.recording.literals[place] = textual.QuoteIdentifier(r.Name.Schema) + "." + textual.QuoteIdentifier(statement.FunctionName(r.Name.Name))
		return
	}
	written := b.Qualified(syntax.Strings(c.Funcname), c.Location)
	written.Name = r.Name.Name
	b.recording.mention(statement.Use{Written: written, Call: statement.FunctionUse}, r, place)
}

// routineArguments converts a call's, puts them in the function's order, and adds its defaults.
func (b *Binder) routineArguments(c invocation) []plan.Expr {
	inputs := c.routine.Inputs()
	passed := make([]plan.Expr, len(inputs))
	for i, place := range c.match.Places {
		passed[place] = b.checkDomains(b.argument(c.args[i], c.match.Params[place]), inputs[place].Declared)
	}
	for place, p := range inputs {
		if passed[place] == nil {
			passed[place] = b.storedDefault(p.ColumnDefinition)
		}
	}
	return passed
}

// bindOnce makes sure that each argument is evaluated once. It returns the value to use for each, and the items that compute
// those which are not constants or parameters.
func (b *Binder) bindOnce(arguments []plan.Expr) (values []plan.Expr, items []plan.Item) {
	for _, e := range arguments {
		switch plan.Uncast(e).(type) {
		case *plan.Const, *plan.Param:
			values = append(values, e)
		default:
			items = append(items, plan.Item{Column: b.columnFor("argument", e.ResultType(), e), Expr: e})
			values = append(values, items[len(items)-1].Column)
		}
	}
	return values, items
}

func newFrame(r *statement.Routine, values []plan.Expr) *frame {
	f := &frame{name: statement.FunctionName(r.Name.Name)}
	for i, p := range r.Inputs() {
		f.arguments = append(f.arguments, frameArgument{p.Name, values[i]})
	}
	return f
}

// body binds a function's query, with the caller's own rights, and converts its outputs to the result's columns.
func (b *Binder) body(r *statement.Routine, values []plan.Expr, returns types.Type, at int32) result {
	switch {
	case slices.ContainsFunc(b.views, func(v *statement.Relation) bool { return v.Name == r.Name }):
		b.Unsupported(at, "calling function %s from within itself", statement.FunctionName(r.Name.Name))
	case len(b.views) >= maxViewDepth || b.inlinings >= maxInlinings:
		b.Fail(at, syntax.TooDeep())
	}
	stored, rows := r.Body, placeholderResult()
	stored.Unbound = !r.Standard
	outer, role, inTableText := b.inBody, b.role, b.inTableText
	b.inBody, b.role, b.inTableText, b.inlinings = newFrame(r, values), b.in.User, false, b.inlinings+1
	b.views = append(b.views, &statement.Relation{Name: r.Name, OID: r.OID, View: &stored})
	b.inStoredText(stored.SQL, at, func(s *pg.SelectStmt) { rows = b.asResult(b.nestedQuery(s), r.Function, returns) })
	b.inBody, b.role, b.inTableText, b.views = outer, role, inTableText, b.views[:len(b.views)-1]
	return rows
}

// maxInlinings bounds the calls in one statement, since functions that each call the next twice double its size at each level.
const maxInlinings = 20_000

// asResult gives a body one target for each field of a result that is a record, and otherwise just one.
func (b *Binder) asResult(rows result, f *statement.Function, returns types.Type) result {
	fields := returns.Fields()
	switch {
	case b.failed():
		return placeholderResult()
	case returns == types.Void:
		rows.targets = []target{{value: typed(&plan.Const{Type: types.Void})}}
		return rows
	case returns.ID != types.RecordID:
		fields = []types.Field{types.NewField("", cmp.Or(f.Result.Declared, returns))}
	case len(rows.targets) == 1 && rows.targets[0].value.typ.ID == types.RecordID && (len(fields) != 1 || fields[0].Type.ID != types.RecordID):
		rows = b.opened(rows)
	}
	mismatch := sqlerr.New(sqlerr.InvalidFunctionDefinition, "return type mismatch in function declared to return %s", f.Result.SQLType())
	if len(rows.targets) != len(fields) {
		b.Fail(nowhere, mismatch.WithDetail("Final statement must return exactly %d column(s).", len(fields)))
		return placeholderResult()
	}
	for i, field := range fields {
		value := b.convert(rows.targets[i].value, field.Declared(), function.Assignment)
		if value == nil {
			value = b.Fail(nowhere, mismatch.WithDetail("Actual return type is %s.", rows.targets[i].value.typ))
		}
		rows.targets[i] = target{name: field.Name, value: typed(value)}
	}
	return rows
}

// opened replaces a query's one output, a record, by its fields.
func (b *Binder) opened(rows result) result {
	node, columns := b.derived(rows)
	rows = result{node: node}
	for i := range columns[0].column.Type.Fields() {
		rows.targets = append(rows.targets, target{value: typed(b.field(columns[0].column, i))})
	}
	return rows
}

func anyNull(values []plan.Expr) plan.Expr {
	return plan.NewOr(mapped(values, func(e plan.Expr) plan.Expr { return &plan.IsNull{Arg: e} })...)
}

// inline binds a call in an expression.
func (b *Binder) inline(c invocation) plan.Expr {
	r, returns := c.routine, c.match.Result
	values, items := b.bindOnce(b.routineArguments(c))
	rows := b.body(r, values, returns, c.Location)
	if b.failed() {
		return plan.NewNull(types.Unknown)
	}
	if returns.ID == types.RecordID {
		rows.targets = []target{{value: typed(b.internalCall("$row", returns, exprsOf(valuesOf(rows.targets))...))}}
	}
	e := rows.targets[0].value.expr
	if from, ok := rows.node.(*plan.Values); r.Set || !ok || len(from.Columns) > 0 {
		e = b.asSubquery(c, rows)
	}
	if clause := b.level.clause; (clause.isStored() || clause == inExecute) && plan.Contains(e, isSubquery) {
		return b.Unsupported(c.Location, "calling function %s, which has a query, in %s", c.name, clause)
	}
	if r.Strict && len(values) > 0 {
		e = ifElse(anyNull(values), plan.NewNull(e.ResultType()), e)
	}
	if b.inlined == nil {
		b.inlined = map[plan.Expr]function.Volatility{}
	}
	e = withItems(e, items)
	b.noteInlined(e, r.Volatility, items)
	if !r.Set {
		return e
	}
	unnest := invocation{FuncCall: c.FuncCall, name: c.name, args: []operand{typed(e)}}
	unnest.match, _ = b.resolver.Function("unnest", typesOf(unnest.args), nil) // which takes any array
	return b.generatorCall(unnest)
}

// noteInlined records the declared volatility of a call's body, which lies within the Lets of its arguments.
func (b *Binder) noteInlined(e plan.Expr, volatility function.Volatility, items []plan.Item) {
	for let, ok := e.(*plan.Let); ok && slices.Contains(plan.ItemColumns(items), let.Column); let, ok = e.(*plan.Let) {
		e = let.Body
	}
	if !isColumn(e) {
		b.inlined[e] = volatility
	}
}

// withItems defines some columns for an expression. One that only repeats another column is replaced by that, so that
// a filter which calls the function can still prune files.
func withItems(e plan.Expr, items []plan.Item) plan.Expr {
	hasSubquery := plan.Contains(e, isSubquery)
	for _, item := range slices.Backward(items) {
		if isColumn(item.Expr) && !hasSubquery {
			e = plan.Substitute(e, plan.Substitution{item.Column: item.Expr})
		} else {
			e = &plan.Let{Column: item.Column, Value: item.Expr, Body: e}
		}
	}
	return e
}

// asSubquery gives a body's first row or, for a set, an array of all.
func (b *Binder) asSubquery(c invocation, rows result) plan.Expr {
	switch {
	case plan.HasVolatile(rows.node) || plan.IsVolatile(rows.targets[0].value.expr):
		// A subquery runs once for all the rows that give it the same arguments.
		return b.Unsupported(c.Location, "calling function %s, whose query is volatile, outside FROM", c.name)
	case c.routine.Set && c.match.Result.ID == types.ArrayID:
		return b.Unsupported(c.Location, "calling function %s, which returns a set of arrays, outside FROM", c.name)
	case c.routine.Set:
		return b.arraySubquery(rows, c.Location)
	}
	rows.node = &plan.Limit{Input: rows.node, Count: plan.NewInt8(1)}
	return scalarSubquery(b.project(rows))
}

// inlineSet binds a call of a set-returning function in FROM. name is for its column, if it has only one and no name.
func (b *Binder) inlineSet(c invocation, returns types.Type, name string) result {
	values, items := b.bindOnce(b.routineArguments(c))
	node, columns := b.derived(b.body(c.routine, values, returns, c.Location))
	if c.routine.Strict && len(values) > 0 {
		node = plan.NewFilter(node, &plan.Not{Arg: anyNull(values)})
	}
	if items != nil {
		node = &plan.Join{Left: plan.Extend(plan.OneRow(), items...), Right: node}
	}
	if outputs := c.routine.Outputs(); len(outputs) == 1 {
		name = cmp.Or(outputs[0].Name, name)
	}
	rows := resultOf(node, columns)
	for i := range rows.targets {
		rows.targets[i].name = cmp.Or(rows.targets[i].name, name)
	}
	return rows
}

// numbered adds WITH ORDINALITY to the rows of inlineSet.
func (b *Binder) numbered(rows result) result {
	node, number := b.overKey(keyedRows{node: rows.node}, nil, "row_number")
	return result{node: node, targets: append(rows.targets, target{name: "ordinality", value: typed(number)})}
}

// StoreBody checks a new function's body against its result. It returns the body as the catalog is to keep it.
func (b *Binder) StoreBody(r *statement.Routine) statement.View {
	return b.store(r.Body.SQL, recording{}, func(inner *Binder, s *pg.SelectStmt) *plan.Query {
		inner.inBody = newFrame(r, mapped(r.Inputs(), func(p statement.Parameter) plan.Expr {
			return inner.declaredAs(inner.factory.New(p.Name, p.SQLType().Underlying()), p.SQLType(), "")
		}))
		rows := inner.nestedQuery(s)
		if returns := resultType(r.Function); returns != types.Record {
			rows = inner.asResult(rows, r.Function, returns)
		}
		return inner.finish(rows)
	})
}
