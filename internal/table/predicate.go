package table

import "github.com/pail/pail/internal/types"

// Predicate is a test that a source can prune by. A nil Predicate passes every row.
//
// Its values are never null. They have their column's Storage, but need not
// fit its type: an int2 may meet 100000, and a numeric(9,2) 1.005.
type Predicate interface{ predicate() }

type (
	// And passes the rows that pass all of its parts.
	And []Predicate
	// Or passes the rows that pass any of its parts: with no parts, none.
	Or []Predicate
	// Compare passes the rows where "column Op Value" is true.
	Compare struct {
		Column int
		Op     types.Comparison
		Value  types.Value
	}
	// In passes the rows where the column equals one of Values.
	In struct {
		Column int
		Values []types.Value
	}
	// IsNull passes the rows where the column is null or, if Negated, is not.
	IsNull struct {
		Column  int
		Negated bool
	}
)

func (And) predicate()     {}
func (Or) predicate()      {}
func (Compare) predicate() {}
func (In) predicate()      {}
func (IsNull) predicate()  {}
