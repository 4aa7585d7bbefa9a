package vector

import "github.com/pail/pail/internal/simd"

// MaxRows is the most rows that a batch holds.
const MaxRows = 2048

// Selection lists the rows of a batch that count, in increasing order.
type Selection []uint32

var identity = func() Selection {
	all := make(Selection, MaxRows)
	for i := range all {
		all[i] = uint32(i)
	}
	return all
}()

// All selects the first n rows, at most MaxRows. The result must not be written to.
func All(n int) Selection { return identity[:n:n] }

// Span is the number of rows up to and including the last selected.
func (s Selection) Span() int {
	if len(s) == 0 {
		return 0
	}
	return int(s[len(s)-1]) + 1
}

// Dense reports whether s skips no row.
func (s Selection) Dense() bool { return s.Span() == len(s) }

// Where returns the rows of s whose flag equals want, in out's memory. out may be s.
func (s Selection) Where(flags []bool, want bool, out Selection) Selection {
	if out = Resize(out, len(s)); s.Dense() {
		return out[:simd.SelectFlags(out, flags[:len(s)], want)]
	}
	n := 0
	for _, i := range s {
		out[n] = i
		n += Bit(flags[i] == want)
	}
	return out[:n]
}

// Without returns the rows of s that are not in its subset, in out's memory. out may be s.
func (s Selection) Without(subset, out Selection) Selection {
	dropped := Extend(make([]bool, 0, MaxRows), s.Span())
	for _, i := range subset {
		dropped[i] = true
	}
	return s.Where(dropped, false, out)
}

// Bit is 1 for true. It compiles to no branch, so that a filter's speed does not depend on its data.
func Bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Batch is some rows of a relation. It is borrowed, like its vectors.
type Batch struct {
	Columns []*Vector
	// Rows selects the rows that count. Each vector is at least Rows.Span() long.
	Rows Selection
	// Partition is the label that the plan's partitioning gives these rows.
	Partition int
}

// Merge returns the rows of two disjoint selections, in out's memory, which is neither.
func Merge(a, b, out Selection) Selection {
	out = Resize(out, len(a)+len(b))[:0]
	for len(a) > 0 && len(b) > 0 {
		if a[0] < b[0] {
			out, a = append(out, a[0]), a[1:]
		} else {
			out, b = append(out, b[0]), b[1:]
		}
	}
	return append(append(out, a...), b...)
}

// NotNull returns the selected rows at which no vector is null: rows itself, or some in *scratch.
func NotNull(vectors []*Vector, rows Selection, scratch *Selection) Selection {
	for _, v := range vectors {
		if v.Nulls != nil {
			*scratch = rows.Where(v.Nulls, false, *scratch)
			rows = *scratch
		}
	}
	return rows
}

// NewVectors returns n empty vectors.
func NewVectors(n int) []*Vector {
	backing, vectors := make([]Vector, n), make([]*Vector, n)
	for i := range vectors {
		vectors[i] = &backing[i]
	}
	return vectors
}
