package bind

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/builtin/system"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/guard"
)

const (
	inGenerated clause = "column generation expressions"
	inIndex     clause = "index expressions"
)

// isStored reports whether c is one whose expression a table keeps, and which may therefore read only its row.
func (c clause) isStored() bool { return c == inCheck || c == inGenerated || c == inIndex }

// overRow binds an expression of the catalog's over a row's columns. It needs no privilege on them.
func (b *Binder) overRow(c clause, sql string, columns []attribute) operand {
	reads, o := b.reads, typed(plan.NewNull(types.Unknown))
	b.reads = nil
	b.inDefinition(sql, func(node *pg.Node) { o = b.rowExpr(c, node, "", columns) })
	b.reads = reads
	return o
}

func (b *Binder) rowExpr(c clause, node *pg.Node, table string, columns []attribute) operand {
	defer b.enter()()
	b.level.visible = []source{{name: table, columns: columns}}
	return b.exprIn(c, node)
}

// RowUse says what an expression over a table's row is for.
type RowUse uint8

// The uses.
const (
	CheckUse RowUse = iota
	GeneratedUse
	IndexUse
	PredicateUse
)

// StoreRowExpression binds an expression over a table's columns, and returns its SQL as the catalog is to keep it.
// For GeneratedUse, into is the generated column.
func (b *Binder) StoreRowExpression(use RowUse, sql string, columns []statement.ColumnDefinition, into statement.ColumnDefinition) string {
	return b.storeExpression(sql, func(inner *Binder, node *pg.Node) {
		row := mapped(columns, func(c statement.ColumnDefinition) attribute {
			value := inner.declaredAs(plan.NewNull(c.SQLType().Underlying()), c.SQLType(), c.Collation)
			return attribute{name: c.Name, column: inner.columnFor(c.Name, value.ResultType(), value)}
		})
		switch use {
		case CheckUse:
			inner.require(inner.rowExpr(inCheck, node, "", row), types.Bool, "CHECK")
		case GeneratedUse:
			value := inner.rowExpr(inGenerated, node, "", row)
			inner.assign(value, into)
			inner.requireImmutable(value.expr, "generation expression is not immutable")
		case IndexUse:
			value := inner.comparable(inner.defaultToText(inner.rowExpr(inIndex, node, "", row)), forEquality)
			inner.requireImmutable(value.expr, "functions in index expression must be marked IMMUTABLE")
		case PredicateUse:
			test := inner.require(inner.rowExpr(inIndex, node, "", row), types.Bool, "WHERE")
			inner.requireImmutable(test, "functions in index predicate must be marked IMMUTABLE")
		}
	})
}

// RequireEquality fails unless the values of a column can be compared, as those of a unique key must.
func (b *Binder) RequireEquality(c statement.ColumnDefinition) {
	value := b.declaredAs(plan.NewNull(c.SQLType().Underlying()), c.SQLType(), c.Collation)
	if b.failed() {
		return
	}
	b.comparable(typed(value), forEquality)
	if b.failed() {
		b.err = sqlerr.New(sqlerr.UndefinedObject, `data type %s has no default operator class for access method "btree"`, c.SQLType())
	}
}

// Comparable reports whether the values of two columns can be compared, as those of a foreign key must.
func (b *Binder) Comparable(x, y statement.ColumnDefinition) bool {
	_, err := b.resolver.Operator("=", x.SQLType().Underlying(), y.SQLType().Underlying())
	return err == nil
}

// requireImmutable fails unless an expression is immutable. As in PostgreSQL, a function that SQL has defined is judged
// by its declared volatility, and not by its body.
func (b *Binder) requireImmutable(e plan.Expr, message string) {
	plan.Walk(e, func(e plan.Expr) bool {
		volatility, isInlined := b.inlined[e]
		if call, ok := e.(*plan.Call); ok && !isInlined && !strings.HasPrefix(call.Function.Name, "$check ") {
			volatility = call.Function.Volatility
		}
		if volatility != function.Immutable {
			b.Errorf(nowhere, sqlerr.InvalidObjectDefinition, "%s", message)
		}
		return !isInlined
	})
}

// definitionOf returns the definition of a table's column. It has only a name and a type if the table's source gives the columns.
func definitionOf(r *statement.Relation, place int) statement.ColumnDefinition {
	if r.Columns != nil {
		return r.Columns[place]
	}
	c := r.Table.Columns()[place]
	return r.Declaration(c.Name, c.Type)
}

// checkAssignable refuses a value other than DEFAULT for a column that the table itself fills.
func (b *Binder) checkAssignable(r *statement.Relation, place int, isUpdate bool) {
	c := definitionOf(r, place)
	if !c.Generated && (c.Identity != statement.AlwaysIdentity || b.overriding && !isUpdate) {
		return
	}
	err := sqlerr.New(sqlerr.GeneratedAlways, `cannot insert a non-DEFAULT value into column "%s"`, c.Name)
	if isUpdate {
		err = sqlerr.New(sqlerr.GeneratedAlways, `column "%s" can only be updated to DEFAULT`, c.Name)
	}
	if c.Generated {
		err = err.WithDetail(`Column "%s" is a generated column.`, c.Name)
	} else if err = err.WithDetail(`Column "%s" is an identity column defined as GENERATED ALWAYS.`, c.Name); !isUpdate {
		err = err.WithHint("Use OVERRIDING SYSTEM VALUE to override.")
	}
	b.Fail(nowhere, err)
}

// checkGiven is checkAssignable for each value that is not DEFAULT.
func (b *Binder) checkGiven(r *statement.Relation, destinations []destination, values []operand, isUpdate bool) {
	for i, d := range destinations[:min(len(values), len(destinations))] {
		if values[i].expr != nil {
			b.checkAssignable(r, d.place, isUpdate)
		}
	}
}

// override follows an OVERRIDING clause, until the function that it returns is called.
func (b *Binder) override(kind pg.OverridingKind) (leave func()) {
	if kind == pg.OverridingKind_OVERRIDING_USER_VALUE {
		b.Unsupported(nowhere, "OVERRIDING USER VALUE")
	}
	before := b.overriding
	b.overriding = kind == pg.OverridingKind_OVERRIDING_SYSTEM_VALUE
	return func() { b.overriding = before }
}

func (b *Binder) nextIdentity(c statement.ColumnDefinition) plan.Expr {
	sequence := &plan.Const{Type: types.Regclass, Value: types.Value{Int: int64(c.Sequence)}}
	return b.assign(typed(b.internalCall(system.IdentityValue, types.Int8, sequence)), c)
}

// hasRowRules reports whether a table's new rows need generateColumns or checkRow.
func hasRowRules(r *statement.Relation) bool {
	return len(r.Constraints.Checks) > 0 || slices.ContainsFunc(r.Columns, func(c statement.ColumnDefinition) bool { return c.Generated })
}

// generateColumns replaces a new row's generated columns by their values. when, if set, tells the rows that are new.
func (b *Binder) generateColumns(definitions []statement.ColumnDefinition, node plan.Node, row []attribute, when plan.Expr) plan.Node {
	var items []plan.Item
	for place, c := range definitions {
		if !c.Generated || b.failed() {
			continue
		}
		value := b.declaredAs(b.assign(b.overRow(inGenerated, c.Default, row), c), c.SQLType(), c.Collation)
		if when != nil {
			value = ifElse(when, value, plan.NewNull(value.ResultType()))
		}
		items = append(items, plan.Item{Column: b.columnFor(c.Name, c.SQLType().Underlying(), value), Expr: value})
		row[place].column = items[len(items)-1].Column
	}
	return plan.Extend(node, items...)
}

// maySee reports whether an error may quote a table's values.
func (b *Binder) maySee(r *statement.Relation, columns ...string) bool {
	if b.in.Authority == nil {
		return true
	}
	_, secured := b.in.Authority.Policies(b.in.User, r.Name)
	return !secured && b.in.Authority.Check(statement.Demand{Role: b.in.User, Relation: r, Privilege: statement.MaySelect, Columns: columns}) == nil
}

func violationOf(r *statement.Relation, constraint string, code sqlerr.Code, format string, args ...any) *sqlerr.Error {
	err := sqlerr.New(code, format, args...)
	err.Schema, err.Table, err.Constraint = r.Name.Schema, r.Name.Name, constraint
	return err
}

// failIf makes the statement fail at a row for which a condition is true.
func failIf(node plan.Node, condition, violation plan.Expr) plan.Node {
	return plan.NewFilter(node, ifElse(condition, violation, plan.NewBool(true)))
}

func (b *Binder) failsCheck(check statement.Check, row []attribute) plan.Expr {
	return &plan.Not{Arg: b.require(b.overRow(inCheck, check.SQL, row), types.Bool, "CHECK")}
}

// checkRow makes the statement fail at a new row that breaks a NOT NULL or a CHECK, in PostgreSQL's order.
func (b *Binder) checkRow(r *statement.Relation, node plan.Node, row []attribute, when plan.Expr) plan.Node {
	var shown []plan.Expr
	if b.maySee(r, mapped(row, func(a attribute) string { return a.name })...) {
		shown = plan.ColumnExprs(columnsOf(row))
	}
	tests := &plan.Case{Else: plan.NewBool(true), Type: types.Bool}
	add := func(condition plan.Expr, failure *sqlerr.Error) {
		tests.Whens = append(tests.Whens, plan.When{Condition: condition, Result: guard.Violation(failure, "Failing row contains ", shown, ".")})
	}
	for place, c := range r.Columns {
		if c.NotNull {
			add(&plan.IsNull{Arg: row[place].column}, violationOf(r, "", sqlerr.NotNullViolation,
				`null value in column "%s" of relation "%s" violates not-null constraint`, c.Name, r.Name.Name))
		}
	}
	for _, check := range slices.SortedFunc(slices.Values(r.Constraints.Checks), func(x, y statement.Check) int { return cmp.Compare(x.Name, y.Name) }) {
		add(b.failsCheck(check, row), violationOf(r, check.Name, sqlerr.CheckViolation,
			`new row for relation "%s" violates check constraint "%s"`, r.Name.Name, check.Name))
	}
	switch {
	case tests.Whens == nil:
		return node
	case when == nil:
		return plan.NewFilter(node, tests)
	}
	return failIf(node, when, tests)
}

// checkNewRows is checkRow, unless the write's own test of NOT NULL is all that the table needs.
func (b *Binder) checkNewRows(r *statement.Relation, node plan.Node, row []attribute, when plan.Expr) plan.Node {
	if len(r.Constraints.Checks) == 0 {
		return node
	}
	return b.checkRow(r, node, row, when)
}

// checkExisting makes an ALTER TABLE fail at a row that breaks one of some checks.
func (b *Binder) checkExisting(r *statement.Relation, node plan.Node, row []attribute, checks []statement.Check) plan.Node {
	for _, check := range checks {
		failure := violationOf(r, check.Name, sqlerr.CheckViolation,
			`check constraint "%s" of relation "%s" is violated by some row`, check.Name, r.Name.Name)
		node = failIf(node, b.failsCheck(check, row), guard.Violation(failure, "", nil, ""))
	}
	return node
}

// changesKeys reports whether assigning to some columns could change a unique key or a foreign key.
func changesKeys(r *statement.Relation, destinations []destination) bool {
	keyed := r.Constraints.KeyColumns()
	for place, c := range r.Columns {
		if slices.Contains(keyed, c.Name) && (c.Generated || slices.Contains(placesOf(destinations), place)) {
			return true
		}
	}
	return false
}
