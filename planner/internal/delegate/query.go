package delegate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/remote"
)

// maxPieces keeps a clause, and so a query's parameters, within what servers take.
const maxPieces = 50_000

var (
	errTooLong = errors.New("the query would be too long to send")
	// errPutOff is never shown in EXPLAIN, which already has the refusal that caused it.
	errPutOff      = errors.New("it follows a step that runs here")
	errCheaperHere = errors.New("a join that costs less here than on its server runs here")
)

// query is a SELECT that is being built, and the local steps that follow it. A node's query is a changed clone of its
// input's.
type query struct {
	server remote.Server
	reads  []remote.Read
	from   remote.SQL
	where  []remote.SQL
	terms  map[*plan.Column]remote.Term
	// rows is an upper bound on the rows of from, and on the rows that any grouping in it reads.
	rows float64
	// computes is set if some term is more than a column of from.
	computes bool
	// worthwhile is set if it does something that a plain scan would not, or not as well.
	worthwhile bool

	// later are the local steps, and needed the columns that they use.
	later    []func(plan.Node) plan.Node
	needed   plan.ColumnSet
	refusals []error
	// unfiltered is set if a local step drops rows. The server's rows must then not be counted, or made to fail.
	unfiltered bool
	// order is that of the last local step to sort.
	order []plan.SortKey
	// scheme is that of the one table that it reads, if that has any.
	scheme *layout.Scheme
}

func (q *query) clone() *query {
	c := *q
	c.terms = maps.Clone(q.terms)
	c.reads, c.where, c.later, c.refusals = slices.Clip(q.reads), slices.Clip(q.where), slices.Clip(q.later), slices.Clip(q.refusals)
	return &c
}

// putOff adds a local step that evaluates exprs.
func (q *query) putOff(step func(plan.Node) plan.Node, exprs ...plan.Expr) {
	q.later, q.needed = append(q.later, step), q.needed.Union(plan.References(exprs...))
}

func (q *query) note(refusal error) {
	if !errors.Is(refusal, errPutOff) {
		q.refusals = append(q.refusals, refusal)
	}
}

// spell translates an expression of q's columns.
func (q *query) spell(e plan.Expr) (remote.Term, error) {
	if q.unfiltered && plan.CanFail(e) {
		return remote.Term{}, errPutOff
	}
	return q.term(e)
}

func (q *query) term(e plan.Expr) (t remote.Term, err error) {
	switch e := e.(type) {
	case *plan.Column:
		if t, ok := q.terms[e]; ok {
			return t, nil
		}
		return t, errPutOff
	case *plan.SharedValue:
		return t, errors.New("the value of a subquery is applied here")
	case *plan.Let:
		if t, err = q.term(e.Value); err != nil {
			return t, err
		}
		q.terms[e.Column] = t
		defer delete(q.terms, e.Column)
		return q.term(e.Body)
	}
	var operands []remote.Term
	plan.MapOperands(e, func(operand plan.Expr) plan.Expr {
		if err == nil {
			t, err = q.term(operand)
			operands = append(operands, t)
		}
		return operand
	})
	if err != nil {
		return t, err
	}
	if t, err = q.server.Expr(e, operands); len(t.SQL) > maxPieces {
		return t, errTooLong
	}
	return t, err
}

func (q *query) spellAll(exprs []plan.Expr) (terms []remote.Term, err error) {
	terms = make([]remote.Term, len(exprs))
	for i, e := range exprs {
		if terms[i], err = q.spell(e); err != nil {
			return nil, err
		}
	}
	return terms, nil
}

// columns lists those that the server computes.
func (q *query) columns() []*plan.Column {
	return slices.SortedFunc(maps.Keys(q.terms), func(a, b *plan.Column) int { return cmp.Compare(a.ID, b.ID) })
}

func nameOf(c *plan.Column) remote.SQL { return remote.Text(fmt.Sprintf("c%d", c.ID)) }

// selecting returns the whole SELECT of some columns.
func (q *query) selecting(columns []*plan.Column) remote.SQL {
	items := []remote.SQL{remote.Text("1")}
	if len(columns) > 0 {
		items = make([]remote.SQL, len(columns))
	}
	for i, c := range columns {
		items[i] = remote.Format("%s AS %s", q.terms[c].SQL, nameOf(c))
	}
	return remote.Format("SELECT %s FROM %s%s", remote.Join(items, ", "), q.from, q.filter())
}

func (q *query) filter() remote.SQL {
	if len(q.where) == 0 {
		return nil
	}
	return remote.Format(" WHERE %s", remote.Join(q.where, " AND "))
}

func (g *delegator) alias() string {
	g.aliases++
	return fmt.Sprintf("t%d", g.aliases)
}

// derive makes q read from a SELECT that has a column for each of its terms.
func (g *delegator) derive(q *query, selection remote.SQL) {
	alias := remote.Text(g.alias())
	q.from, q.where, q.computes = remote.Format("(%s) AS %s", selection, alias), nil, false
	for c, t := range q.terms {
		t.SQL = remote.Format("%s.%s", alias, nameOf(c))
		q.terms[c] = t
	}
}

// nest makes q read from what it was, followed by further clauses.
func (g *delegator) nest(q *query, clauses ...remote.SQL) {
	g.derive(q, remote.Format("%s%s", q.selecting(q.columns()), slices.Concat(clauses...)))
}

// plain returns a clone whose terms are columns, so that using one twice does not repeat its text.
func (g *delegator) plain(q *query) *query {
	if q = q.clone(); q.computes {
		g.nest(q)
	}
	return q
}
