package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pail/pail/internal/function/builtin/textual"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/staged"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/guard"
)

// A key is enforced after the write, by a query that fails if the table as it now is breaks it. The query looks only at
// the rows that have one of the written keys, and so only at the files that could hold one.

// keyedRows are the rows of a table that a unique index covers, each with its key.
type keyedRows struct {
	node plan.Node
	key  []*plan.Column
}

// readUnchecked scans some table in place of a relation's own, with no policy and no privilege.
func (b *Binder) readUnchecked(r *statement.Relation, t table.Table) (plan.Node, []attribute) {
	scan, columns := scanOf(&b.factory, t, t.Name(), nil)
	return b.asDeclared(r, scan, columns), columns
}

func columnNamed(columns []attribute, name string) *plan.Column {
	return columns[findAttributes(columns, name, false)[0]].column
}

// withKey computes an index's key for some rows. covered is true of the rows that the index holds to it.
func (b *Binder) withKey(x statement.Index, node plan.Node, columns []attribute) (_ keyedRows, covered plan.Expr) {
	var items []plan.Item
	var tests []plan.Expr
	if x.Where != "" {
		predicate := b.require(b.overRow(inIndex, x.Where, columns), types.Bool, "WHERE")
		holds := b.factory.New("indexed", types.Bool)
		node = plan.Extend(node, plan.Item{Column: holds, Expr: ifElse(predicate, plan.NewBool(true), plan.NewBool(false))})
		tests = append(tests, holds)
	}
	key := mapped(x.Parts, func(part statement.IndexPart) *plan.Column {
		if part.Column != "" {
			return columnNamed(columns, part.Column)
		}
		value := b.defaultToText(b.overRow(inIndex, part.SQL, columns)).expr
		if tests != nil { // it may fail for the rows that the index leaves out
			value = ifElse(tests[0], value, plan.NewNull(value.ResultType()))
		}
		items = append(items, plan.Item{Column: b.columnFor("key", value.ResultType(), value), Expr: value})
		return items[len(items)-1].Column
	})
	if !x.NullsEqual {
		tests = append(tests, notNull(key)...)
	}
	return keyedRows{plan.Extend(node, items...), key}, plan.NewAnd(tests...)
}

func notNull(columns []*plan.Column) []plan.Expr {
	return mapped(columns, func(c *plan.Column) plan.Expr { return &plan.IsNull{Arg: c, Negated: true} })
}

// indexed is withKey for only the rows that the index covers.
func (b *Binder) indexed(x statement.Index, node plan.Node, columns []attribute) keyedRows {
	rows, covered := b.withKey(x, node, columns)
	rows.node = plan.NewFilter(rows.node, conjuncts(nil, covered)...)
	return rows
}

func sameKey(left, right []*plan.Column, nullsEqual bool) []plan.Expr {
	tests := make([]plan.Expr, len(left))
	for i := range tests {
		tests[i] = &plan.Compare{Op: types.Equal, Left: left[i], Right: right[i], NullSafe: nullsEqual}
	}
	return tests
}

func exists(node plan.Node, conditions ...plan.Expr) plan.Expr {
	return &plan.Subquery{Kind: plan.ExistsSubquery, Input: plan.NewFilter(node, conditions...)}
}

// matching returns t without the files that cannot hold one of some keys, given the names that their columns have in each.
func matching(t table.Table, names []string, keys table.Table, keyNames []string) table.Table {
	place := func(of table.Table, name string) int {
		return slices.IndexFunc(of.Columns(), func(c table.Column) bool { return c.Name == name })
	}
	var pairs []staged.Pair
	for i := 0; i < len(names) && keys != nil; i++ {
		pair := staged.Pair{Column: place(t, names[i]), Key: place(keys, keyNames[i])}
		own, other := t.Columns()[pair.Column].Type, keys.Columns()[pair.Key].Type
		if own == other || own.IsInteger() && other.IsInteger() {
			pairs = append(pairs, pair)
		}
	}
	if pairs == nil {
		return t
	}
	return staged.Matching(t, keys, pairs)
}

// matchingIndex is matching for the plain columns of an index.
func matchingIndex(t, keys table.Table, x statement.Index) table.Table {
	var names []string
	for _, part := range x.Parts {
		if part.Column != "" {
			names = append(names, part.Column)
		}
	}
	return matching(t, names, keys, names)
}

// wholeTable opens a table so that no setting makes it skip a bad file, which could hide a key. It returns nil if it has failed.
func (b *Binder) wholeTable(name statement.Name) (*statement.Relation, table.Table) {
	r, err := b.in.Catalog.Target(name)
	if r == nil || err != nil {
		b.Fail(nowhere, cmp.Or(err, b.missingRelation(name)))
		return nil, nil
	}
	t, err := b.in.Catalog.WithRowID(name)
	if err != nil {
		b.Fail(nowhere, err)
		return nil, nil
	}
	return r, t
}

// KeyChecks returns the queries that fail if a table's keys do not hold.
func (b *Binder) KeyChecks(c statement.KeyCheck) (queries []*plan.Query) {
	r, t := b.wholeTable(c.Table)
	if r == nil {
		return nil
	}
	due := func(name string, timing statement.Timing) bool {
		if c.New != nil {
			return slices.Contains(c.New, name)
		}
		return c.Deferred || timing != statement.Deferred
	}
	add := func(node plan.Node) { queries = append(queries, b.finish(result{node: node})) }
	for _, check := range r.Constraints.Checks {
		if slices.Contains(c.New, check.Name) {
			node, columns := b.readUnchecked(r, t)
			add(b.checkExisting(r, node, columns, []statement.Check{check}))
		}
	}
	for _, x := range r.Constraints.Indexes {
		if c.Added && x.Unique && due(x.Name, x.Timing) {
			add(b.duplicates(r, t, x, c))
		}
	}
	for _, k := range r.Constraints.ForeignKeys {
		if c.Added && due(k.Name, k.Timing) {
			add(b.orphans(r, t, k, c.Rows, false))
		}
	}
	for i := 0; c.Removed && i < len(r.Referrers) && !b.failed(); i++ {
		child, rows := b.wholeTable(r.Referrers[i])
		for j := 0; child != nil && j < len(child.Constraints.ForeignKeys); j++ {
			k := child.Constraints.ForeignKeys[j]
			if k.Parent(child.Name) == r.Name && (due(k.Name, k.Timing) || k.OnDelete == statement.Restrict) {
				add(b.orphans(child, rows, k, nil, true))
			}
		}
	}
	return queries
}

// keyViolation is guard.Violation with a key in the detail, if the user may see the columns that it comes from.
func (b *Binder) keyViolation(failure *sqlerr.Error, r *statement.Relation, reads, names []string, key []*plan.Column, after string) plan.Expr {
	if !b.maySee(r, reads...) {
		key = nil
	}
	return guard.Violation(failure, "Key ("+strings.Join(names, ", ")+")=", plan.ColumnExprs(key), after)
}

func (b *Binder) duplicates(r *statement.Relation, t table.Table, x statement.Index, c statement.KeyCheck) plan.Node {
	node, columns := b.readUnchecked(r, matchingIndex(t, c.Rows, x))
	rows := b.indexed(x, node, columns)
	if c.Rows != nil {
		node, columns = b.readUnchecked(r, c.Rows)
		written := b.indexed(x, node, columns)
		rows.node = plan.NewFilter(rows.node, exists(written.node, sameKey(rows.key, written.key, x.NullsEqual)...))
	}
	count := plan.AggregateCall{Column: b.factory.New("count", types.Int8), Function: b.in.Registry.Exact("count")}
	groups := &plan.Aggregate{Input: rows.node, Calls: []plan.AggregateCall{count}}
	for _, part := range rows.key {
		groups.Keys = appendNew(groups.Keys, part)
	}
	message, after := `duplicate key value violates unique constraint "%s"`, " already exists."
	if c.New != nil {
		message, after = `could not create unique index "%s"`, " is duplicated."
	}
	names := mapped(x.Parts, func(p statement.IndexPart) string {
		if p.Column == "" {
			return p.SQL
		}
		return textual.QuoteIdentifier(p.Column)
	})
	repeated := plan.NewFilter(groups, &plan.Compare{Op: types.Greater, Left: count.Column, Right: plan.NewInt8(1)})
	return plan.NewFilter(repeated, b.keyViolation(violationOf(r, x.Name, sqlerr.UniqueViolation, message, x.Name), r, x.Reads, names, rows.key, after))
}

// unreferenced returns a condition on a foreign key's columns, which is true if the key is whole and its parent has no such row.
func (b *Binder) unreferenced(child *statement.Relation, k statement.ForeignKey, key []*plan.Column, written table.Table) []plan.Expr {
	parent, t := b.wholeTable(k.Parent(child.Name))
	if parent == nil {
		return nil
	}
	node, columns := b.readUnchecked(parent, matching(t, k.References, written, k.Columns))
	tests := make([]plan.Expr, len(key))
	for i, name := range k.References {
		tests[i] = b.test("=", nowhere, typed(key[i]), typed(columnNamed(columns, name)))
	}
	return append(notNull(key), &plan.Not{Arg: exists(node, tests...)})
}

func columnsNamed(columns []attribute, names []string) []*plan.Column {
	return mapped(names, func(name string) *plan.Column { return columnNamed(columns, name) })
}

// orphans fails at a row of child that refers to no row. written may be nil. If removed is set, the parent's change is blamed.
func (b *Binder) orphans(child *statement.Relation, t table.Table, k statement.ForeignKey, written table.Table, removed bool) plan.Node {
	node, columns := b.readUnchecked(child, matching(t, k.Columns, written, k.Columns))
	key := columnsNamed(columns, k.Columns)
	if written != nil {
		rows, columns := b.readUnchecked(child, written)
		node = plan.NewFilter(node, exists(rows, sameKey(key, columnsNamed(columns, k.Columns), false)...))
	}
	node = plan.NewFilter(node, b.unreferenced(child, k, key, written)...)
	parent, own := k.Parent(child.Name).Name, child.Name.Name
	failure := violationOf(child, k.Name, sqlerr.ForeignKeyViolation, `insert or update on table "%s" violates foreign key constraint "%s"`, own, k.Name)
	names, after := k.Columns, ` is not present in table "`+parent+`".`
	if removed {
		failure.Message = fmt.Sprintf(`update or delete on table "%s" violates foreign key constraint "%s" on table "%s"`, parent, k.Name, own)
		names, after = k.References, ` is still referenced from table "`+own+`".`
	}
	return plan.NewFilter(node, b.keyViolation(failure, child, k.Columns, mapped(names, textual.QuoteIdentifier), key, after))
}

// ReferentialAction binds the ON DELETE CASCADE or SET NULL of a foreign key, for the rows that now refer to no row.
// As in PostgreSQL, no policy and no privilege applies.
func (b *Binder) ReferentialAction(child statement.Name, k statement.ForeignKey) *statement.Write {
	r, t := b.wholeTable(child)
	if r == nil {
		return nil
	}
	node, columns := b.readUnchecked(r, t)
	row, rowID := columns[:len(columns)-1], target{value: typed(columns[len(columns)-1].column)}
	node = plan.NewFilter(node, b.unreferenced(r, k, columnsNamed(row, k.Columns), nil)...)
	if k.OnDelete == statement.Cascade {
		return b.finishWrite(statement.Delete, r, result{node: node, targets: []target{rowID}}, plan.Write{Removes: true})
	}
	var nulls []plan.Item
	for i, a := range row {
		if slices.Contains(k.Columns, a.name) {
			row[i].column = b.columnFor(a.name, a.column.Type, a.column)
			nulls = append(nulls, plan.Item{Column: row[i].column, Expr: b.checkDomains(plan.NewNull(a.column.Type), r.Columns[i].Declared)})
		}
	}
	node = b.generateColumns(r.Columns, plan.Extend(node, nulls...), row, nil)
	rows := resultOf(b.checkNewRows(r, node, row, nil), row)
	rows.targets = append(rows.targets, rowID)
	w := b.finishWrite(statement.Update, r, rows, plan.Write{Values: len(row), Removes: true})
	w.ChangesKeys = true
	return w
}

// uniqueKeys returns the sets of a table's columns, by place, in which no two rows agree, even if nulls count as equal.
func uniqueKeys(r *statement.Relation) (keys [][]int) {
	for _, x := range r.Constraints.Indexes {
		key := mapped(x.Columns(), func(name string) int {
			return slices.IndexFunc(r.Columns, func(c statement.ColumnDefinition) bool { return c.Name == name })
		})
		mayRepeatNull := !x.NullsEqual && slices.ContainsFunc(key, func(place int) bool { return !r.Columns[place].NotNull })
		if r.KeysHold && x.Unique && len(key) > 0 && !mayRepeatNull {
			keys = append(keys, key)
		}
	}
	return keys
}
