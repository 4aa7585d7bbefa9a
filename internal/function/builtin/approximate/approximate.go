// Package approximate holds the aggregates that estimate from a sketch of bounded size.
//
// A sketch depends only on the values that it was given, and not on their order or on how they were shared among
// workers. So each estimate is the same at every run. A sketch can be stored as a bytea and merged later, which makes
// its encoding and its hashes part of what users keep: they must not change.
package approximate

import (
	"slices"

	"github.com/pail/pail/internal/function/lift"
)

// Functions returns the package's declarations.
func Functions() lift.Set { return slices.Concat(distinctCounts(), percentiles()) }

// The first byte of a stored sketch says what it is.
const (
	sparseSketch   = 1
	denseSketch    = 2
	quantileSketch = 3
)

func errNoSketch(maker string) error {
	return lift.Invalid("the argument is not a result of %s", maker)
}
