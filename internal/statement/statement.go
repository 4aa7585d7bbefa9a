// Package statement holds the typed statements that the parser makes and the
// engine executes, and says what binding needs of a catalog.
package statement

import "github.com/pail/pail/internal/plan"

// Statement is a pointer to one of this package's statement types.
type Statement interface{ statement() }

// is marks the statement types.
type is struct{}

func (is) statement() {}

// Select is SELECT, VALUES or TABLE.
type Select struct {
	is
	Query *plan.Query
	// Origins has an entry for each output.
	Origins []Origin
}

// Origin is the column of a relation that an output repeats. It is zero for a computed one.
type Origin struct {
	Relation uint32
	// Column counts from 1.
	Column int16
}

// Explain is EXPLAIN, with PostgreSQL's defaults for the options left out.
type Explain struct {
	is
	// Statement is a *Select, a *Write, an *Execute, or a *CreateTable that has a query.
	Statement                                Statement
	Analyze, Verbose, Costs, Timing, Summary bool
	JSON                                     bool
}

// Truncate empties tables.
type Truncate struct {
	is
	Tables []Name
	// Restarts are those of RESTART IDENTITY.
	Restarts []*AlterSequence
}
