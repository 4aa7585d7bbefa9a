// Package layout describes how rows are spread over partitions and ordered
// within them, and computes the hashes that spread them.
package layout

import (
	"slices"

	"github.com/pail/pail/internal/types"
)

// Family is a kind of function from keys to partitions.
type Family uint8

// The families.
const (
	// PailHash is the executor's own hash. It never leaves a query.
	PailHash Family = iota + 1
	// SparkHash is Spark's bucketing: Murmur3 from seed 42, chained over the keys.
	SparkHash
)

// Scheme is a whole function from key to partition number.
type Scheme struct {
	Family Family
	// Keys are the types that the keys are hashed as: int4 and int8 hash differently.
	Keys  []types.Type
	Count int
}

// SameHash reports whether s and o differ at most in Count.
func (s Scheme) SameHash(o Scheme) bool {
	return s.Family == o.Family && slices.Equal(s.Keys, o.Keys)
}
