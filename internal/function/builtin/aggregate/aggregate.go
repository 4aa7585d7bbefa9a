// Package aggregate holds the aggregate functions, apart from those of JSON.
package aggregate

import (
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/vector"
)

// Functions returns the package's declarations.
func Functions() lift.Set {
	return slices.Concat(counts(), exactSums(), inexactSums(), extremes(), bitStrings(), collectors(), statistics(), orderedSets())
}

func declare(signature string, makeAccumulator func(function.Site) function.Accumulator) *function.Function {
	f := lift.Declare(signature)
	f.Aggregate = makeAccumulator
	return f
}

// With few groups, a row often has to wait for the store of the row before it.
// Spreading the rows over lanes of partial results lets them overlap.
const (
	fewGroups = 16
	lanes     = 4
)

func useLanes(groups int, rows vector.Selection) bool {
	return groups <= fewGroups && len(rows) > fewGroups*lanes && len(rows) <= vector.MaxRows
}
