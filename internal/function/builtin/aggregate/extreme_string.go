package aggregate

import (
	"strings"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// stringExtreme is min and max of strings that compare bytewise.
type stringExtreme struct {
	wins  int
	best  [][]byte // nil until a group has a value
	bytes int
}

func (a *stringExtreme) Grow(n int)   { a.best = vector.Extend(a.best, n) }
func (a *stringExtreme) Clear()       { a.best, a.bytes = a.best[:0], 0 }
func (a *stringExtreme) Bytes() int64 { return vector.SizeOf(a.best) + int64(a.bytes) }

func (a *stringExtreme) offer(group uint32, s string) {
	best := a.best[group]
	if best != nil && strings.Compare(s, vector.Borrow(best)) != a.wins {
		return
	}
	if best == nil || cap(best) < len(s) {
		a.bytes += len(s) - cap(best)
		best = make([]byte, len(s))
	}
	a.best[group] = append(best[:0], s...)
}

func (a *stringExtreme) Add(groups []uint32, args []*vector.Vector, rows vector.Selection) error {
	for _, i := range rows {
		a.offer(groups[i], args[0].Strings[i])
	}
	return nil
}

func (a *stringExtreme) AddTo(group uint32, args []*vector.Vector, rows vector.Selection) error {
	for _, i := range rows {
		a.offer(group, args[0].Strings[i])
	}
	return nil
}

func (a *stringExtreme) Merge(to []uint32, other function.Accumulator, from []uint32) error {
	source, _ := other.(*stringExtreme)
	for k, group := range to {
		if best := source.best[from[k]]; best != nil {
			a.offer(group, vector.Borrow(best))
		}
	}
	return nil
}

func (a *stringExtreme) Result(out *vector.Vector, first, n int) error {
	out.Reset(types.AsString, n)
	var copies vector.Arena // rows that come later overwrite the state's bytes
	for i, best := range a.best[first : first+n] {
		if out.Strings[i] = copies.CopyBytes(best); best == nil {
			out.SetNull(uint32(i))
		}
	}
	return nil
}
