package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
)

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
		extra[i].unstarred = true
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
		return b.hidden("$array", types.ArrayOf(row.ResultType()), row)
	}
	return b.call("array_append", nowhere, previous[place], typed(row))
}
