// Package remote is the contract with servers that run parts of a plan in SQL of their own.
//
// The planner writes the clauses, which all such servers share. A server spells
// the tables and the expressions, and refuses each whose meaning would change.
package remote

import (
	"context"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// Server runs queries. Within a statement, two values are equal if they are one server in one state.
//
// An error of any method but Read is a refusal: it says in plain words why that part runs locally.
type Server interface {
	// Name is what EXPLAIN calls it.
	Name() string
	// Relation returns an item for FROM that has the alias, and a term for each column of the read.
	Relation(read Read, alias string) (from SQL, columns []Term, err error)
	// Expr spells e, given its operands in the order of plan.MapOperands. It is never a Column or a Let.
	Expr(e plan.Expr, operands []Term) (Term, error)
	// Aggregate spells a call, but for its FILTER clause, which the planner appends.
	// rows bounds those of the tables that feed it, each counted as often as a join repeats it.
	Aggregate(call plan.AggregateCall, args []Term, rows float64) (Term, error)
	// Key spells a term so that it groups, and if ordered also sorts, as in pail.
	Key(t Term, ordered bool) (SQL, error)
	// Unite gives one type to the terms that feed a column of a UNION ALL.
	Unite(arms []Term) ([]Term, error)
	// Read says, without running a query, how its rows are read. The planner adds the estimates.
	Read(Query) (*table.Scan, error)
}

// WindowServer is a Server that also runs window functions.
type WindowServer interface {
	// Window spells a call that has no FILTER, with its OVER clause.
	Window(call plan.WindowCall, args []Term, over Window) (Term, error)
}

// Window is how a call's rows are partitioned and ordered.
type Window struct {
	PartitionBy []Term
	OrderBy     []SortKey
	// Rows is as for Server.Aggregate.
	Rows float64
}

// SortKey is one term of an order.
type SortKey struct {
	Term
	Direction types.Direction
}

// Table is a table whose rows are on a server.
type Table interface {
	table.Table
	Server() Server
}

// Term is an expression in a server's SQL. It needs no parentheses around it.
type Term struct {
	SQL SQL
	// Type is the server's own note of what it gives, such as the scale that all of a numeric's values have.
	Type types.Type
	// Digits and Summand are further notes, and are 0 if nothing is known. Digits bounds an integer's. Summand is set for
	// a group's sum or count, and bounds the whole digits of what each row has added to it.
	Digits, Summand int
}

// Read is one use of a table. The query itself applies the request's filter.
type Read struct {
	// Context stops the work of planning it.
	Context context.Context
	Table   table.Table
	Request table.Request
}

// Query is a SELECT.
type Query struct {
	SQL SQL
	// Columns are the types that the plan expects. If there are none, the query gives one column to ignore.
	Columns []types.Type
	Reads   []Read
}
