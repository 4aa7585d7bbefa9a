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
	// Statement is a *Select or an *Execute.
	Statement                                Statement
	Analyze, Verbose, Costs, Timing, Summary bool
	JSON                                     bool
}

// Write is what INSERT, UPDATE and DELETE share. Whether the target may be
// written, and its NOT NULL constraints, are left to check.
type Write struct {
	Target *Relation
	// Query begins with the target's columns, in their types.
	Query *plan.Query
	// Returning is how many of Query's last columns are those of RETURNING.
	Returning int
}

// Insert appends the rows of Query.
type Insert struct {
	is
	Write
}

// Update replaces the target's rows with those of Query. After the target's columns
// comes a bool, never null, that is true for the rows that were updated.
type Update struct {
	is
	Write
}

// Delete is like Update, but the bool is true for the rows to remove.
type Delete struct {
	is
	Write
}

// Truncate empties tables.
type Truncate struct {
	is
	Tables []Name
}
