package physical

import (
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
)

// Write is plan.Write over an input of exactly the query's outputs. It outputs RETURNING's columns for each row that counts.
type Write struct {
	plan.Write
	Rules table.WriteRules
	// Ordered promises that each partition of the input already has the order that the rules ask for.
	Ordered bool
}

// WriteSort sorts the input of a Write by its partition values, and then by its order. It moves no row to another
// worker: the Write runs it, and so sorts and writes each of the target's partitions as a task of its own.
type WriteSort struct{ Rules table.WriteRules }

func (*Write) Name() string     { return "Write" }
func (*WriteSort) Name() string { return "Sort" }
