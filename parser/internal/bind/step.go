package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/staged"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
)

// stage adds a step that keeps a query's rows. Its last targets are the step's Claims.
func (b *Binder) stage(name string, r result, claims int) *staged.Table {
	q := b.finish(r)
	rows := stagedFor(name, q.Names[:len(q.Names)-claims], q.Output)
	b.steps = append(b.steps, statement.Step{Query: q, Rows: rows, Claims: claims})
	return rows
}

func stagedFor(name string, names []string, outputs []*plan.Column) *staged.Table {
	columns := make([]table.Column, len(names))
	for i := range columns {
		columns[i] = table.Column{Name: names[i], Type: outputs[i].Type}
	}
	return staged.New(name, columns)
}

// readStaged scans a step's rows, whose columns have the names and traits of some others. number increases from row to row.
func (b *Binder) readStaged(t *staged.Table, like []attribute) (_ plan.Node, columns []attribute, number *plan.Column) {
	scan, columns := scanOf(&b.factory, t, t.Name(), nil)
	for i, a := range like {
		columns[i].name = a.name
		b.setTrait(columns[i].column, b.traits[a.column])
	}
	return scan, columns[:len(like)], columns[len(like)].column
}

// AllowWrites lets one WITH clause, that at the top of a statement, have writes.
func (b *Binder) AllowWrites(with *pg.WithClause) { b.writingWith = with }

// Steps returns those that the statement needs before its own query.
func (b *Binder) Steps() []statement.Step { return b.steps }

func hasWrites(with *pg.WithClause) bool {
	return slices.ContainsFunc(with.GetCtes(), func(n *pg.Node) bool { return n.GetCommonTableExpr().Ctequery.GetSelectStmt() == nil })
}

// isAtTop reports whether a WITH query belongs to the clause that may have writes.
func (b *Binder) isAtTop(c *commonTable) bool {
	return slices.ContainsFunc(b.writingWith.GetCtes(), func(n *pg.Node) bool { return n.GetCommonTableExpr() == c.CommonTableExpr })
}

// writeInWith makes a step of a write, and returns the rows that it returns.
func (b *Binder) writeInWith(c *commonTable) result {
	var w *statement.Write
	switch n := c.Ctequery; {
	case !b.isAtTop(c):
		b.Errorf(c.Location, sqlerr.FeatureNotSupported, "WITH clause containing a data-modifying statement must be at the top level of a query or a write")
	case n.GetInsertStmt() != nil:
		w = b.Insert(n.GetInsertStmt())
	case n.GetUpdateStmt() != nil:
		w = b.Update(n.GetUpdateStmt())
	case n.GetDeleteStmt() != nil:
		w = b.Delete(n.GetDeleteStmt())
	default:
		b.Errorf(c.Location, sqlerr.FeatureNotSupported, "MERGE not supported in WITH query")
	}
	if b.failed() {
		return placeholderResult()
	}
	step, first := statement.Step{Query: w.Query, Write: w}, w.Query.Write.Consumed()
	returned := make([]attribute, len(w.Query.Output)-first)
	for i := range returned {
		returned[i] = attribute{name: w.Query.Names[first+i], column: w.Query.Output[first+i]}
	}
	if c.returnsNothing = len(returned) == 0; c.returnsNothing {
		b.steps = append(b.steps, step)
		return placeholderResult()
	}
	step.Rows = stagedFor(c.Ctename, w.Query.Names[first:], w.Query.Output[first:])
	b.steps = append(b.steps, step)
	node, columns, _ := b.readStaged(step.Rows, returned)
	return resultOf(node, columns)
}

// onceForAllSteps stages a volatile WITH query that several steps may read, so that they all see the same rows.
func (b *Binder) onceForAllSteps(c *commonTable, node plan.Node, columns []attribute) (plan.Node, []attribute) {
	if !b.isAtTop(c) || !hasWrites(b.writingWith) || b.failed() || !plan.HasVolatile(node) {
		return node, columns
	}
	node, columns, _ = b.readStaged(b.stage(c.Ctename, resultOf(node, columns), 0), columns)
	return node, columns
}
