package plan

import "github.com/pail/pail/internal/table"

// Write sends a query's rows to a table. The query's outputs are those that the fields name, in their order, and then RETURNING's.
type Write struct {
	// Target is nil until the statement is to run.
	Target table.Target
	// Values is the number of the target's columns, or 0 if no row is added.
	Values int
	// Removes says that a table.RowID follows: that of the row to remove, or null.
	// Only the first row that names an ID counts. With Once, a second is an error.
	Removes, Once bool
	// Chooses says that a bool follows, which is false if the row only removes.
	Chooses bool
}

// Consumed is the number of outputs before RETURNING's.
func (w *Write) Consumed() int {
	n := w.Values
	if w.Removes {
		n++
	}
	if w.Chooses {
		n++
	}
	return n
}
