package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/staged"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/guard"
)

// An INSERT with ON CONFLICT first stages the rows that it proposes. That evaluates their defaults once, numbers them,
// and lets their keys choose the files that they are joined with.

// upsert is an INSERT with ON CONFLICT while it is bound.
type upsert struct {
	*pg.InsertStmt
	into     *statement.Relation
	existing table.Table
	proposed *staged.Table
	// like has the names and the traits of the proposed rows' columns.
	like     []attribute
	arbiters []statement.Index
	security *rowSecurity
}

// onConflict binds the rest of an INSERT, given its rows.
func (b *Binder) onConflict(n *pg.InsertStmt, into *statement.Relation, node plan.Node, row []attribute) *statement.Write {
	if b.in.Overwrites {
		b.Unsupported(n.OnConflictClause.Location, "ON CONFLICT while pail.insert_mode overwrites")
	}
	u := &upsert{InsertStmt: n, into: into, like: row, security: b.rowSecurity(into), arbiters: b.arbiters(n, into)}
	if _, u.existing = b.wholeTable(into.Name); b.failed() {
		return nil
	}
	if u.security != nil {
		reads := n.OnConflictClause.Infer != nil || len(n.ReturningList) > 0
		node = u.security.checkNew(node, row, statement.MayInsert, reads, nil)
	}
	u.proposed = b.stage("excluded", resultOf(b.checkRow(into, node, row, nil), row), 0)
	if n.OnConflictClause.Action == pg.OnConflictAction_ONCONFLICT_NOTHING {
		return b.doNothing(u)
	}
	return b.doUpdate(u)
}

// arbiters returns the unique indexes whose conflicts the statement handles.
func (b *Binder) arbiters(n *pg.InsertStmt, into *statement.Relation) []statement.Index {
	clause, infer := n.OnConflictClause, n.OnConflictClause.Infer
	if infer == nil && clause.Action == pg.OnConflictAction_ONCONFLICT_UPDATE {
		b.hinted(clause.Location, sqlerr.SyntaxError, "For example, ON CONFLICT (column_name).",
			"ON CONFLICT DO UPDATE requires inference specification or constraint name")
	}
	suits := func(statement.Index) bool { return true }
	if name := infer.GetConname(); name != "" {
		suits = func(x statement.Index) bool { return x.Name == name && x.Kind != "" }
	} else if infer != nil {
		suits = b.inference(n, into)
	}
	var found []statement.Index
	for _, x := range into.Constraints.Indexes {
		if !x.Unique || !suits(x) {
			continue
		}
		if found = append(found, x); x.Timing != "" {
			b.Errorf(nowhere, sqlerr.ObjectNotInPrerequisiteState, "ON CONFLICT does not support deferrable unique constraints as arbiters")
		}
		if infer != nil && b.checksAccess() {
			b.demand(into, statement.MaySelect).Columns = x.Reads
		}
	}
	switch {
	case found != nil || infer == nil:
	case infer.Conname != "":
		b.Errorf(nowhere, sqlerr.UndefinedObject, `constraint "%s" for table "%s" does not exist`, infer.Conname, into.Name.Name)
	default:
		b.Errorf(nowhere, sqlerr.InvalidColumnReference, "there is no unique or exclusion constraint matching the ON CONFLICT specification")
	}
	// An index of every row finds all the conflicts that a partial one of the same key would.
	slices.SortStableFunc(found, func(x, y statement.Index) int { return cmp.Compare(x.Where, y.Where) })
	return found
}

// inference returns the test of whether an index has the listed parts, and a predicate that the WHERE implies.
func (b *Binder) inference(n *pg.InsertStmt, into *statement.Relation) func(statement.Index) bool {
	infer := n.OnConflictClause.Infer
	_, columns := b.readUnchecked(into, into.Table)
	name := cmp.Or(n.Relation.Alias.GetAliasname(), n.Relation.Relname)
	listed := mapped(infer.IndexElems, func(node *pg.Node) plan.Expr {
		element := node.GetIndexElem()
		if element.Expr != nil {
			return b.defaultToText(b.rowExpr(inIndex, element.Expr, name, columns)).expr
		}
		if findAttributes(columns, element.Name, false) == nil {
			return b.Errorf(infer.Location, sqlerr.UndefinedColumn, `column "%s" does not exist`, element.Name)
		}
		return columnNamed(columns, element.Name)
	})
	var known []plan.Expr
	if infer.WhereClause != nil {
		known = conjuncts(nil, b.require(b.rowExpr(inIndex, infer.WhereClause, name, columns), types.Bool, "WHERE"))
	}
	return func(x statement.Index) bool {
		parts := mapped(x.Parts, func(part statement.IndexPart) plan.Expr {
			if part.Column != "" {
				return columnNamed(columns, part.Column)
			}
			return b.defaultToText(b.overRow(inIndex, part.SQL, columns)).expr
		})
		return allAmong(parts, listed) && allAmong(listed, parts) &&
			(x.Where == "" || allAmong(conjuncts(nil, b.overRow(inIndex, x.Where, columns).expr), known))
	}
}

func allAmong(some, all []plan.Expr) bool {
	return !slices.ContainsFunc(some, func(e plan.Expr) bool {
		return !slices.ContainsFunc(all, func(other plan.Expr) bool { return plan.Equal(e, other) })
	})
}

// overKey adds a window function of the rows that share a key.
func (b *Binder) overKey(rows keyedRows, order []plan.SortKey, name string, args ...plan.Expr) (plan.Node, *plan.Column) {
	m, _ := b.resolver.Function(name, plan.TypesOf(args), nil) // the callers name functions that exist
	call := plan.WindowCall{
		Column: b.factory.New(name, types.Int8), Function: m.Function, Args: args,
		Frame: plan.Frame{Unit: plan.RowsFrame, End: plan.Bound{Kind: plan.UnboundedFollowing}},
	}
	w := &plan.Window{Input: rows.node, OrderBy: order, Calls: []plan.WindowCall{call}}
	for _, part := range rows.key {
		w.PartitionBy = appendNew(w.PartitionBy, part)
	}
	return w, call.Column
}

// doNothing drops the rows that have a key of the table's, and has a step pick among those that share one.
func (b *Binder) doNothing(u *upsert) *statement.Write {
	node, row, number := b.readStaged(u.proposed, u.like)
	keys, covered := make([]keyedRows, len(u.arbiters)), make([]plan.Expr, len(u.arbiters))
	for i, x := range u.arbiters {
		keys[i], covered[i] = b.withKey(x, node, row)
		scan, columns := b.readUnchecked(u.into, matchingIndex(u.existing, u.proposed, x))
		existing := b.indexed(x, scan, columns)
		taken := exists(existing.node, append(sameKey(keys[i].key, existing.key, x.NullsEqual), conjuncts(nil, covered[i])...)...)
		node = plan.NewFilter(keys[i].node, &plan.Not{Arg: taken})
	}
	candidates := resultOf(node, row)
	for i := range u.arbiters {
		var first *plan.Column
		candidates.node, first = b.overKey(keyedRows{candidates.node, keys[i].key}, nil, "min", number)
		candidates.targets = append(candidates.targets, target{value: typed(ifElse(covered[i], first, plan.NewNull(types.Int8)))})
	}
	candidates.node = &plan.Sort{Input: candidates.node, Keys: []plan.SortKey{{Column: number}}}
	node, row, _ = b.readStaged(b.stage("inserted", candidates, len(u.arbiters)), u.like)
	rows := resultOf(node, row)
	rows.targets = append(rows.targets, b.returningOf(u, row)...)
	w := b.finishWrite(statement.Insert, u.into, rows, plan.Write{Values: len(row)})
	w.OnConflict = true
	return w
}

// ownSource is the table as the statement's clauses name it.
func (b *Binder) ownSource(u *upsert, columns []attribute) source {
	return b.named(plan.OneRow(), source{name: u.Relation.Relname, schema: u.into.Name.Schema, columns: columns, of: u.into}, u.Relation.Alias).sources[0]
}

func (b *Binder) returningOf(u *upsert, row []attribute) []target {
	read := b.watchTarget(u.into, row)
	b.level.visible = []source{b.ownSource(u, row)}
	returned := b.returning(u.ReturningList)
	b.readsTarget(read)
	return returned
}

// doUpdate joins each proposed row with the row that has its key, and gives the one or the other's update, as MERGE does.
func (b *Binder) doUpdate(u *upsert) *statement.Write {
	x, clause := u.arbiters[0], u.OnConflictClause
	node, proposed, number := b.readStaged(u.proposed, u.like)
	left, covered := b.withKey(x, node, proposed)
	peers := left
	if x.Where != "" { // the rows that the index leaves out must not count
		peers.key = plan.References(covered).Union(plan.SetOf(left.key...)).Pick(left.node.Output())
	}
	var later *plan.Column // is above 1 if a later row has the same key
	left.node, later = b.overKey(peers, []plan.SortKey{{Column: number, Direction: types.Direction{Descending: true}}}, "row_number")
	scan, old := b.readUnchecked(u.into, matchingIndex(u.existing, u.proposed, x))
	right := b.indexed(x, scan, old)
	old, rowID := old[:len(old)-1], old[len(old)-1].column
	on := sameKey(left.key, right.key, x.NullsEqual)
	if x.Where != "" {
		on = append(on, covered)
	}
	node = &plan.Join{Kind: plan.LeftJoin, Left: left.node, Right: right.node, On: on}
	conflicts := &plan.IsNull{Arg: rowID, Negated: true}
	if u.security != nil {
		node = u.security.check(node, old, statement.MayUpdate, badTargetRow, conflicts)
		node = u.security.check(node, old, statement.MaySelect, badTargetRow, conflicts)
	}

	c := change{relation: u.into, own: b.ownSource(u, old), read: b.watchTarget(u.into, old)}
	b.level.visible = []source{c.own, b.named(plan.OneRow(), source{name: "excluded", columns: proposed}, nil).sources[0]}
	updated, subqueries := b.assignments(&c, clause.TargetList)
	if wanted := b.conditions(inWhere, clause.WhereClause, "WHERE"); wanted != nil {
		node = plan.NewFilter(node, ifElse(conflicts, plan.NewAnd(wanted...), plan.NewBool(true)))
	}
	b.readsTarget(c.read)
	twice := sqlerr.New(sqlerr.CardinalityViolation, "ON CONFLICT DO UPDATE command cannot affect row a second time").
		WithHint("Ensure that no rows proposed for insertion within the same command have duplicate constrained values.")
	node = failIf(node, plan.NewAnd(covered, &plan.Compare{Op: types.Greater, Left: later, Right: plan.NewInt8(1)}), guard.Violation(twice, "", nil, ""))
	if b.failed() {
		return nil
	}

	node = plan.Extend(node, onlyWhen(conflicts, subqueries)...)
	row, items := slices.Clone(proposed), make([]plan.Item, len(proposed))
	for i, a := range proposed {
		row[i].column = b.columnFor(a.name, a.column.Type, a.column)
		items[i] = plan.Item{Column: row[i].column, Expr: &plan.Case{
			Whens: []plan.When{{Condition: conflicts, Result: updated[i]}}, Else: a.column, Type: a.column.Type,
		}}
	}
	if node = b.generateColumns(u.into.Columns, plan.Extend(node, items...), row, nil); u.security != nil {
		node = u.security.checkNew(node, row, statement.MayUpdate, true, conflicts)
	}
	if node = b.checkNewRows(u.into, node, row, conflicts); len(u.ReturningList) > 0 {
		node = &plan.Sort{Input: node, Keys: []plan.SortKey{{Column: number}}}
	}
	rows := resultOf(node, row)
	rows.targets = append(append(rows.targets, target{name: "ctid", value: typed(rowID)}), b.returningOf(u, row)...)
	w := b.finishWrite(statement.Insert, u.into, rows, plan.Write{Values: len(row), Removes: true})
	w.OnConflict, w.ChangesKeys = true, c.changesKeys
	return w
}
