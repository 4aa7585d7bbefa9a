// Package plan is the logical plan: what a query means, once its names and
// types are resolved. Nodes and expressions are immutable.
package plan

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/pail/pail/internal/types"
)

// ColumnID identifies a column within a statement.
type ColumnID int32

// Column is one column of a statement, defined by exactly one node. As an
// expression it refers to that column, from the same query level or a deeper one.
type Column struct {
	ID ColumnID
	// Name is only for EXPLAIN.
	Name string
	Type types.Type
}

// ColumnFactory numbers the columns of one statement.
type ColumnFactory struct {
	count ColumnID
	// growth is about the memory of the columns, nodes and expressions that were made since TakeGrowth.
	growth int64
}

// These estimate the memory that a column, a copied node and a copied expression take through planning and execution.
const columnBytes, nodeBytes, exprBytes = 700, 1500, 100

// TakeGrowth returns about how much the plan has grown since the last call.
func (f *ColumnFactory) TakeGrowth() (bytes int64) {
	bytes, f.growth = f.growth, 0
	return bytes
}

// New defines a column.
func (f *ColumnFactory) New(name string, t types.Type) *Column {
	f.count, f.growth = f.count+1, f.growth+columnBytes
	return &Column{ID: f.count, Name: name, Type: t}
}

// Like defines a column with the name and type of c.
func (f *ColumnFactory) Like(c *Column) *Column { return f.New(c.Name, c.Type) }

// ColumnSet is a set of columns. The zero value is empty. Only Add changes a set.
type ColumnSet []uint64

// SetOf returns the set of the given columns.
func SetOf(columns ...*Column) ColumnSet {
	var s ColumnSet
	s.Add(columns...)
	return s
}

// Add inserts columns into a set that nothing else shares.
func (s *ColumnSet) Add(columns ...*Column) {
	for _, c := range columns {
		for int(c.ID>>6) >= len(*s) {
			*s = append(*s, 0)
		}
		(*s)[c.ID>>6] |= 1 << (c.ID & 63)
	}
}

func (s ColumnSet) word(i int) uint64 {
	if i < len(s) {
		return s[i]
	}
	return 0
}

// Has reports whether c is a member.
func (s ColumnSet) Has(c *Column) bool { return s.word(int(c.ID>>6))&(1<<(c.ID&63)) != 0 }

// Empty reports whether s has no member.
func (s ColumnSet) Empty() bool { return s.SubsetOf(nil) }

// SubsetOf reports whether o has every member of s.
func (s ColumnSet) SubsetOf(o ColumnSet) bool {
	for i, w := range s {
		if w&^o.word(i) != 0 {
			return false
		}
	}
	return true
}

// Intersects reports whether s and o share a member.
func (s ColumnSet) Intersects(o ColumnSet) bool {
	for i, w := range s {
		if w&o.word(i) != 0 {
			return true
		}
	}
	return false
}

// Union returns the members of either set.
func (s ColumnSet) Union(o ColumnSet) ColumnSet {
	out := make(ColumnSet, max(len(s), len(o)))
	for i := range out {
		out[i] = s.word(i) | o.word(i)
	}
	return out
}

// Intersect returns the members of both sets.
func (s ColumnSet) Intersect(o ColumnSet) ColumnSet {
	out := make(ColumnSet, min(len(s), len(o)))
	for i := range out {
		out[i] = s[i] & o[i]
	}
	return out
}

// Minus returns the members of s that o lacks.
func (s ColumnSet) Minus(o ColumnSet) ColumnSet {
	out := slices.Clone(s)
	for i := range out {
		out[i] &^= o.word(i)
	}
	return out
}

// IDs yields the members in increasing order.
func (s ColumnSet) IDs() iter.Seq[ColumnID] {
	return func(yield func(ColumnID) bool) {
		for i, w := range s {
			for ; w != 0; w &= w - 1 {
				if !yield(ColumnID(i<<6 + bits.TrailingZeros64(w))) {
					return
				}
			}
		}
	}
}

// Pick returns those of columns that are members, in their order.
func (s ColumnSet) Pick(columns []*Column) []*Column {
	var picked []*Column
	for _, c := range columns {
		if s.Has(c) {
			picked = append(picked, c)
		}
	}
	return picked
}
