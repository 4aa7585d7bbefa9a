package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
)

// commonTable is one query of a WITH clause.
type commonTable struct {
	*pg.CommonTableExpr
	// level has the WITH clause.
	level *level
	// mayRecurse is set under WITH RECURSIVE.
	mayRecurse bool
	// plan is set once the query is bound.
	plan    *plan.CTE
	columns []attribute

	// work is set while the arm that may read the query itself is bound.
	work *plan.WorkTable
	// barriers is the length of Binder.barriers when that arm began.
	barriers int
	// reader is the level whose FROM has read it.
	reader *level
	// returnsNothing is set for a write that lacks RETURNING.
	returnsNothing bool
}

func (c *commonTable) query() *pg.SelectStmt { return c.Ctequery.GetSelectStmt() }

// with binds a WITH clause. Under RECURSIVE its queries see one another, so each is bound when first needed.
func (b *Binder) with(n *pg.WithClause) {
	l := b.level
	for _, node := range n.GetCtes() {
		c := &commonTable{CommonTableExpr: node.GetCommonTableExpr(), level: l, mayRecurse: n.Recursive}
		if slices.ContainsFunc(l.ctes, func(other *commonTable) bool { return other.Ctename == c.Ctename }) {
			b.Errorf(c.Location, sqlerr.DuplicateAlias, `WITH query name "%s" specified more than once`, c.Ctename)
		}
		if !n.Recursive {
			b.bindCTE(c)
		}
		l.ctes = append(l.ctes, c)
	}
	for _, c := range l.ctes {
		b.bindCTE(c)
	}
}

func (b *Binder) bindCTE(c *commonTable) {
	if c.plan != nil || b.failed() {
		return
	}
	outer := b.level
	b.level, b.ctes = c.level, append(b.ctes, c)
	var r result
	switch {
	case c.query() == nil:
		r = b.writeInWith(c)
	case c.mayRecurse && c.query().Op == pg.SetOperation_SETOP_UNION:
		r = b.recursiveUnion(c)
	default:
		r = b.nestedQuery(c.query())
	}
	b.level, b.ctes = outer, b.ctes[:len(b.ctes)-1]
	if c.reader == nil && (c.SearchClause != nil || c.CycleClause != nil) {
		b.Errorf(c.Location, sqlerr.SyntaxError, "WITH query is not recursive")
	}
	node, columns := b.derived(r)
	node, columns = b.onceForAllSteps(c, node, columns)
	c.columns = b.cteColumns(c, columns, len(columns)-c.extraColumns())
	c.plan = &plan.CTE{
		Name:            c.Ctename,
		Arm:             plan.Arm{Input: node, Columns: columnsOf(columns)},
		Materialized:    c.Ctematerialized == pg.CTEMaterialize_CTEMaterializeAlways,
		NotMaterialized: c.Ctematerialized == pg.CTEMaterialize_CTEMaterializeNever,
	}
}

// cteColumns applies a query's column list to its own columns, which are the first ones.
func (b *Binder) cteColumns(c *commonTable, columns []attribute, own int) []attribute {
	own = max(own, 0)
	return append(b.renamed(columns[:own], syntax.Strings(c.Aliascolnames), `WITH query "`+c.Ctename+`"`, c.Location), columns[own:]...)
}

func columnsOf(attributes []attribute) []*plan.Column {
	return mapped(attributes, func(a attribute) *plan.Column { return a.column })
}

func (b *Binder) findCTE(n *pg.RangeVar) *commonTable {
	for l := b.level; l != nil && n.Schemaname == ""; l = l.parent {
		if i := slices.IndexFunc(l.ctes, func(c *commonTable) bool { return c.Ctename == n.Relname }); i >= 0 {
			return l.ctes[i]
		}
	}
	return nil
}

// readCTE makes one use of a WITH query, with new columns.
func (b *Binder) readCTE(c *commonTable, at int32) (plan.Node, []attribute) {
	isSelfReference := slices.Contains(b.ctes, c)
	if isSelfReference {
		b.checkRecursion(c, at)
	} else {
		b.bindCTE(c)
	}
	if c.returnsNothing {
		b.Errorf(at, sqlerr.FeatureNotSupported, `WITH query "%s" does not have a RETURNING clause`, c.Ctename)
	}
	if b.failed() {
		return plan.OneRow(), nil
	}
	columns := mapped(c.columns, func(a attribute) attribute {
		a.column = b.columnFor(a.name, a.column.Type, a.column)
		return a
	})
	if isSelfReference {
		return b.readWorkTable(c, columns), columns
	}
	return &plan.CTEScan{CTE: c.plan, Columns: columnsOf(columns)}, columns
}

// barRecursion forbids reading a working table, until the function that it returns is called.
func (b *Binder) barRecursion(where string) (lift func()) {
	b.barriers = append(b.barriers, where)
	return func() { b.barriers = b.barriers[:len(b.barriers)-1] }
}

func (b *Binder) checkRecursion(c *commonTable, at int32) {
	const misplaced = `recursive reference to query "%s" must not appear %s`
	inner := b.ctes[slices.Index(b.ctes, c)+1:]
	switch {
	case slices.ContainsFunc(inner, func(other *commonTable) bool { return other.level == c.level }):
		b.Errorf(c.Location, sqlerr.FeatureNotSupported, "mutual recursion between WITH items is not implemented")
	case c.query().GetOp() != pg.SetOperation_SETOP_UNION:
		b.Errorf(c.Location, sqlerr.InvalidRecursion,
			`recursive query "%s" does not have the form non-recursive-term UNION [ALL] recursive-term`, c.Ctename)
	case c.work == nil:
		b.Errorf(at, sqlerr.InvalidRecursion, misplaced, c.Ctename, "within its non-recursive term")
	case len(b.barriers) > c.barriers:
		b.Errorf(at, sqlerr.InvalidRecursion, misplaced, c.Ctename, b.barriers[len(b.barriers)-1])
	case c.reader != nil:
		b.Errorf(at, sqlerr.InvalidRecursion, misplaced, c.Ctename, "more than once")
	}
}

// recursiveUnion binds a UNION under WITH RECURSIVE. If its right arm does not read it, it is an ordinary one.
func (b *Binder) recursiveUnion(c *commonTable) result {
	s := c.query()
	defer b.enter()()
	b.with(s.WithClause)
	anchor := b.nestedQuery(s.Larg)
	c.columns = mapped(anchor.targets, func(t target) attribute {
		if t.value.isUnknown() {
			t.value = b.cast(t.value, types.Text, nowhere)
		}
		column := b.columnFor(t.name, t.value.typ, t.value.expr)
		b.shapes.Forget(column) // the recursive term may give it others
		b.leaveQuery(column)
		return attribute{name: t.name, foldable: t.foldable, column: column}
	})
	own := len(c.columns)
	c.columns = b.cteColumns(c, c.columns, own)
	search := b.traversal(c)
	work := &plan.WorkTable{Name: c.Ctename}
	c.work, c.barriers = work, len(b.barriers)
	step := b.query(s.Rarg)
	if c.work = nil; c.reader == nil {
		return b.arrangeWhole(s, b.closeCombination(b.combine(startCombination(anchor), s, step)), "")
	}
	if len(s.SortClause) > 0 || s.LimitCount != nil || s.LimitOffset != nil || len(s.LockingClause) > 0 {
		b.Errorf(c.Location, sqlerr.FeatureNotSupported, "ORDER BY, OFFSET or LIMIT in a recursive query is not implemented")
	}
	if c.extraColumns() > 0 && s.Larg.Larg != nil {
		b.Errorf(c.Location, sqlerr.FeatureNotSupported, "with a SEARCH or CYCLE clause, the left side of the UNION must be a SELECT")
	}
	if c.extraColumns() > 0 && c.reader.parent != b.level {
		b.Errorf(c.Location, sqlerr.FeatureNotSupported,
			`with a SEARCH or CYCLE clause, the recursive reference to WITH query "%s" must be at the top level of its right-hand SELECT`, c.Ctename)
	}
	if b.failed() {
		return placeholderResult()
	}
	carried := valuesOf(step.targets[len(step.targets)-c.extraColumns():])
	step.targets = step.targets[:len(step.targets)-len(carried)]
	common := b.recursiveTypes(c, anchor, step)
	if b.failed() {
		return placeholderResult()
	}
	n := &plan.Recursive{Work: work, Columns: columnsOf(c.columns), Distinct: !s.All}
	anchor, step = b.converted(anchor, common, "UNION"), b.converted(step, common, "UNION")
	b.requireAnchorsCollations(c, anchor, step)
	n.Anchor = b.project(b.traverse(search, anchor, nil))
	n.Step = b.project(b.traverse(search, step, carried))
	return result{node: n, targets: mapped(c.columns, func(a attribute) target {
		return target{name: a.name, foldable: a.foldable, value: typed(a.column)}
	})}
}

// recursiveTypes checks that the step leaves the anchor's types as they are, since it was bound against those.
func (b *Binder) recursiveTypes(c *commonTable, anchor, step result) []types.Type {
	common := b.combine(startCombination(anchor), c.query(), step).types
	for i, t := range common {
		if assumed := c.columns[i].column.Type; t != assumed {
			b.hinted(anchor.targets[i].value.at(), sqlerr.DatatypeMismatch, "Cast the output of the non-recursive term to the correct type.",
				`recursive query "%s" column %d has type %s in non-recursive term but type %s overall`, c.Ctename, i+1, assumed, t)
		}
	}
	return common
}

// requireAnchorsCollations checks that the step leaves the anchor's collations as they are.
func (b *Binder) requireAnchorsCollations(c *commonTable, anchor, step result) {
	for i, first := range anchor.targets {
		column := c.columns[i].column
		assumed, overall := b.collationOf(column), b.commonCollation(column.Type, []plan.Expr{first.value.expr, step.targets[i].value.expr})
		// PostgreSQL's catalog has the collation C where pail's has the default, which sorts alike.
		if overall.conflicts != assumed.conflicts || overall.stored() != assumed.name && (assumed.name != "" || overall.name != "C") {
			b.hinted(first.value.at(), sqlerr.CollationMismatch, "Use the COLLATE clause to set the collation of the non-recursive term.",
				`recursive query "%s" column %d has collation "%s" in non-recursive term but collation "%s" overall`,
				c.Ctename, i+1, cmp.Or(assumed.name, defaultCollation), cmp.Or(overall.conflicts, overall.name))
		}
	}
}

// traversal is the SEARCH and CYCLE clauses of a recursive query. They add
// columns, which each step computes from those of the row that it came from.
type traversal struct {
	// searchBy and cycleBy are places among the query's own columns.
	searchBy, cycleBy []int
	breadthFirst      bool
	// looped and unlooped are the values of the cycle mark.
	looped, unlooped plan.Expr
}

// extraColumns counts SEARCH's sequence, and CYCLE's mark and path.
func (c *commonTable) extraColumns() int {
	count := 0
	if c.SearchClause != nil {
		count++
	}
	if c.CycleClause != nil {
		count += 2
	}
	return count
}

// traversal binds the clauses, and adds their columns to c's.
func (b *Binder) traversal(c *commonTable) traversal {
	var t traversal
	var names []string
	if n := c.SearchClause; n != nil {
		t.searchBy, t.breadthFirst = b.traversedColumns(c, n.SearchColList, "search", n.Location), n.SearchBreadthFirst
		names = append(names, n.SearchSeqColumn)
	}
	if n := c.CycleClause; n != nil {
		t.cycleBy = b.traversedColumns(c, n.CycleColList, "cycle", n.Location)
		t.looped, t.unlooped = b.cycleMarks(n)
		names = append(names, n.CycleMarkColumn, n.CyclePathColumn)
	}
	if b.failed() {
		return t
	}
	own := mapped(c.columns, func(a attribute) operand { return typed(a.column) })
	for i, value := range b.traversalValues(t, own, nil) {
		if findAttributes(c.columns, names[i], false) != nil {
			b.Errorf(c.Location, sqlerr.SyntaxError, `column name "%s" already used in WITH query column list`, names[i])
		}
		c.columns = append(c.columns, attribute{name: names[i], column: b.factory.New(names[i], value.ResultType())})
	}
	return t
}

func (b *Binder) cycleMarks(n *pg.CTECycleClause) (looped, unlooped plan.Expr) {
	marks, _ := b.unify(b.exprs([]*pg.Node{n.CycleMarkValue, n.CycleMarkDefault}), "CYCLE")
	return marks[0], marks[1]
}

func (b *Binder) traversedColumns(c *commonTable, list []*pg.Node, keyword string, at int32) []int {
	var places []int
	for _, name := range syntax.Strings(list) {
		switch found := findAttributes(c.columns, name, true); {
		case found == nil:
			b.Errorf(at, sqlerr.SyntaxError, `%s column "%s" not in WITH query column list`, keyword, name)
		case slices.Contains(places, found[0]):
			b.Errorf(at, sqlerr.DuplicateColumn, `%s column "%s" specified more than once`, keyword, name)
		default:
			places = append(places, found[0])
		}
	}
	return places
}

// readWorkTable scans the rows of the last step, but for those that closed a cycle.
func (b *Binder) readWorkTable(c *commonTable, columns []attribute) plan.Node {
	extra := columns[len(columns)-c.extraColumns():]
	for i := range extra {
		extra[i].hiddenFromStar = true
	}
	c.reader, b.level.recursion, b.level.carried = b.level, c, extra
	scan := &plan.WorkScan{Work: c.work, Columns: columnsOf(columns)}
	if c.CycleClause == nil {
		return scan
	}
	looped, _ := b.cycleMarks(c.CycleClause)
	return plan.NewFilter(scan, b.test("<>", c.CycleClause.Location, typed(extra[len(extra)-2].column), typed(looped)))
}

// traverse adds the extra columns to an arm. previous holds those of the row before, and is empty in the anchor.
func (b *Binder) traverse(t traversal, arm result, previous []operand) result {
	if t.searchBy == nil && t.cycleBy == nil {
		return arm
	}
	computed := extending(arm.node)
	for i, own := range arm.targets {
		arm.targets[i].value.expr = b.compute(&computed, own.name, own.value)
	}
	arm.node = plan.Extend(arm.node, computed.items...)
	for _, value := range b.traversalValues(t, valuesOf(arm.targets), previous) {
		arm.targets = append(arm.targets, target{name: syntax.NoHeading, value: typed(value)})
	}
	return arm
}

func (b *Binder) traversalValues(t traversal, own, previous []operand) []plan.Expr {
	pick := func(places []int) []operand { return mapped(places, func(i int) operand { return own[i] }) }
	var values []plan.Expr
	if t.searchBy != nil && t.breadthFirst {
		var depth plan.Expr = plan.NewInt8(0)
		if len(previous) > 0 {
			depth = b.operator("+", nowhere, typed(b.field(previous[0].expr, 0)), typed(plan.NewInt8(1)))
		}
		values = append(values, b.row(append([]operand{typed(depth)}, pick(t.searchBy)...)))
	} else if t.searchBy != nil {
		values = append(values, b.extendPath(previous, 0, b.row(pick(t.searchBy))))
	}
	if t.cycleBy != nil {
		row, mark, path := b.row(pick(t.cycleBy)), t.unlooped, len(previous)-1
		if path >= 0 {
			mark = ifElse(b.quantified("=", false, typed(row), previous[path], nowhere), t.looped, t.unlooped)
		}
		values = append(values, mark, b.extendPath(previous, path, row))
	}
	return values
}

// extendPath appends a row to the path at a place of previous, or starts one.
func (b *Binder) extendPath(previous []operand, place int, row plan.Expr) plan.Expr {
	if len(previous) == 0 {
		return b.internalCall("$array", types.ArrayOf(row.ResultType()), row)
	}
	return b.call("array_append", nowhere, previous[place], typed(row))
}
