package physical

import (
	"slices"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// Properties are promises about a node's rows. Claiming less costs a shuffle; claiming more costs an answer.
// They may name columns that the node no longer outputs, which no parent can ask about.
type Properties struct {
	Partitioning Partitioning
	Ordering     Ordering
	// Constants are the columns that have one value in all rows.
	Constants plan.ColumnSet
}

// Partitioning says what a row's partition label means. The zero value promises nothing.
type Partitioning struct {
	// Single means that all rows form one partition, whatever their labels.
	Single bool
	// Scheme, if there are Slots, is the function from a row's keys to its label.
	Scheme layout.Scheme
	Slots  []Slot
	// Scans are those whose declared buckets the promise rests on.
	Scans []*Scan
}

// Slot is one key of a scheme.
type Slot struct {
	// Exact columns equal the key in every row.
	Exact plan.ColumnSet
	// Padded columns equal it unless they are null, as an outer join leaves them.
	Padded plan.ColumnSet
}

// Hashed reports whether labels follow a scheme, of any family.
func (p Partitioning) Hashed() bool { return len(p.Slots) > 0 }

// Count is the number of partitions that an operator must keep apart.
func (p Partitioning) Count() int {
	if p.Hashed() {
		return p.Scheme.Count
	}
	return 1
}

// Ordering holds within each partition. A node that claims one can give each partition whole to one worker.
type Ordering struct {
	Keys []OrderKey
	// Scans are those whose declared order the promise rests on.
	Scans []*Scan
	// Merged says that a scan gives the order only to an operator that asks for it, by merging files.
	Merged bool
}

// OrderKey is one key of an order, and the columns that equal it.
type OrderKey struct {
	Columns plan.ColumnSet
	types.Direction
	// NeverNull makes the position of nulls moot.
	NeverNull bool
}

func (k OrderKey) serves(want plan.SortKey) bool {
	return k.Columns.Has(want.Column) && k.Descending == want.Descending && (k.NeverNull || k.NullsFirst == want.NullsFirst)
}

// Colocates reports whether rows with equal keys, nulls included, share a partition.
func (p Properties) Colocates(keys []*plan.Column) bool {
	if !p.Partitioning.Hashed() {
		return p.Partitioning.Single
	}
	fixed := plan.SetOf(keys...).Union(p.Constants)
	return !slices.ContainsFunc(p.Partitioning.Slots, func(s Slot) bool { return !s.Exact.Intersects(fixed) })
}

// Clusters reports whether rows with equal keys are adjacent in their partition, and if so, how each run is ordered.
func (p Properties) Clusters(keys []*plan.Column) (within Properties, ok bool) {
	missing := plan.SetOf(keys...).Minus(p.Constants)
	within = p
	within.Constants = plan.SetOf(keys...).Union(p.Constants)
	for !missing.Empty() {
		if len(within.Ordering.Keys) == 0 || !within.Ordering.Keys[0].Columns.Intersects(within.Constants) {
			return Properties{}, false
		}
		missing = missing.Minus(within.Ordering.Keys[0].Columns)
		within.Ordering.Keys = within.Ordering.Keys[1:]
	}
	return within, true
}

// SortedBy reports whether each partition is already in the given order.
func (p Properties) SortedBy(keys []plan.SortKey) bool {
	have, fixed := p.Ordering.Keys, p.Constants
	for _, want := range keys {
		if fixed.Has(want.Column) {
			continue
		}
		for len(have) > 0 && have[0].Columns.Intersects(fixed) {
			have = have[1:]
		}
		if len(have) == 0 || !have[0].serves(want) {
			return false
		}
		fixed = fixed.Union(have[0].Columns)
	}
	return true
}

// Serves reports whether a join may take the column for the slot's key. A padded
// member will do for "=", as its nulls match nothing, but not for a null-safe equality.
func (s Slot) Serves(c *plan.Column, nullSafe bool) bool {
	return s.Exact.Has(c) || !nullSafe && s.Padded.Has(c)
}
