package plan

import "github.com/pail/pail/internal/table"

// Write sends a query's rows to a table. The query's outputs are those that the fields name, in their order, and then RETURNING's.
type Write struct {
	// Target is nil until the statement is to run.
	Target table.Target
	// Values is the number of the target's columns, or 0 if no row is added.
	Values int
	// Removes is set if the values are followed by the table.RowID of a row to delete, or by null.
	// If several rows name one ID, only the first takes effect. With Once, that is an error instead.
	Removes, Once bool
	// HasInsertFlag is set if each row then has a bool, which is false if the row's values are not to be inserted, as for MERGE's DELETE.
	HasInsertFlag bool
}

// Consumed is the number of outputs before RETURNING's.
func (w *Write) Consumed() int {
	n := w.Values
	if w.Removes {
		n++
	}
	if w.HasInsertFlag {
		n++
	}
	return n
}
