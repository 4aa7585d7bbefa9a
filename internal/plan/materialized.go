package plan

import (
	"github.com/pail/pail/internal/digest"
	"github.com/pail/pail/internal/table"
)

// MaterializedView is one that the planner may read in place of its tables.
type MaterializedView struct {
	Name string
	// Definition is its query, bound as of now. Rows reads what it holds, with the same outputs.
	// Rows is nil if the query no longer fits its tables.
	Definition, Rows *Query
	// Populated is false after WITH NO DATA. Basis is nil then, and whenever its last refresh could not be repeated exactly.
	Populated bool
	Basis     *Basis
}

// Basis is all that the rows of a materialized view were computed from.
type Basis struct {
	// Plan covers the query with its constants folded. So it changes with now(), current_user, a policy or a view that is read.
	Plan digest.Sum
	// Style covers those of the settings, such as the time zone, that the query's functions may read.
	Style digest.Sum
	// Tables has a version for each scan of the plan, in order.
	Tables []*table.Version
}
