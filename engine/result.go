package engine

import (
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Column describes one column of a result.
type Column struct {
	Name string
	Type types.Type
	// Binary is the form that Bind, or a binary cursor, asked for.
	Binary bool
}

// ResultWriter takes the results of statements. An error that it returns fails the statement.
type ResultWriter interface {
	// Columns comes before the rows of a statement that has a result set, even
	// an empty one, and anew at each Execute. Session.Style then gives their text form.
	Columns([]Column) error
	// Rows borrows a batch, which selects at least one row, until it returns.
	Rows(*vector.Batch) error
	// Complete ends a statement with its command tag.
	Complete(tag string) error
	// Empty takes the place of Complete for a text that holds no statement.
	Empty() error
}

// Severity ranks a notice.
type Severity string

// The severities, as the protocol spells them.
const (
	Notice  Severity = "NOTICE"
	Warning Severity = "WARNING"
)
