package aggregate

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// newMode counts the values of a type whose equal values are identical. Those of any other are sorted.
func newMode(site function.Site) function.Accumulator {
	if site.Args[0].ComparesBytewise() {
		return &stringMode{site: site}
	}
	// The two zeros of floats are equal, and their keys are not.
	if a := newSamples(site, commonestKey, sortedMode); a != nil && a.storage != types.AsFloat {
		return a
	}
	return sortedMode(site)
}

func sortedMode(site function.Site) function.Accumulator {
	return lift.Accumulator(func(s *longestRun, _ *lift.Call) (types.Value, error) {
		s.best.Null = s.longest == 0
		return s.best, nil
	})(site)
}

// longestRun finds the mode of sorted values.
type longestRun struct {
	neverMerged[longestRun]
	best, current   types.Value
	longest, length int64
}

func (s *longestRun) Bytes() int { return len(s.best.String) + len(s.current.String) }

func (s *longestRun) Add(c *lift.Call, args []types.Value) error {
	if s.length == 0 || codec.Compare(c.Args[0], args[0], s.current) != 0 {
		s.current, s.length = lift.Own(args[0]), 0
	}
	if s.length++; s.length > s.longest {
		s.best, s.longest = s.current, s.length
	}
	return nil
}

// commonestKey counts the keys in an array if their range is about as narrow as their number, and otherwise sorts them.
func commonestKey(a *samples, s *keySample) (types.Value, error) {
	var best, most int64
	offer := func(key, count int64) { // in ascending order
		if count > most || count == most && a.site.Order[0].Descending {
			best, most = key, count
		}
	}
	least := slices.Min(s.keys)
	if width := uint64(slices.Max(s.keys) - least); width < 2*uint64(len(s.keys)) && len(s.keys) <= math.MaxInt32 {
		counts := make([]int32, width+1)
		for _, key := range s.keys {
			counts[key-least]++
		}
		for i, count := range counts {
			offer(least+int64(i), int64(count))
		}
		return a.valueOf(best), nil
	}
	slices.Sort(s.keys)
	for start, end := 0, 0; start < len(s.keys); start = end {
		for end < len(s.keys) && s.keys[end] == s.keys[start] {
			end++
		}
		offer(s.keys[start], int64(end-start))
	}
	return a.valueOf(best), nil
}

type stringMode struct {
	site   function.Site
	groups []tally
	bytes  int
}

// tally counts a group's values.
type tally struct {
	entries []counted
	// places is nil while there are few enough entries to scan.
	places map[string]int32
}

type counted struct {
	value string
	count int64
}

func (a *stringMode) InOrder() function.Accumulator { return sortedMode(a.site) }

func (a *stringMode) Rows(group uint32) iter.Seq[[]types.Value] {
	return func(yield func([]types.Value) bool) {
		args := make([]types.Value, 1, 2)
		for _, e := range a.groups[group].entries {
			for range e.count {
				if args[0] = lift.String(e.value); !yield(args) {
					return
				}
			}
		}
	}
}

func (a *stringMode) Grow(n int)   { a.groups = vector.Extend(a.groups, n) }
func (a *stringMode) Clear()       { clear(a.groups); a.groups, a.bytes = a.groups[:0], 0 }
func (a *stringMode) Bytes() int64 { return vector.SizeOf(a.groups) + int64(a.bytes) }

func (a *stringMode) count(t *tally, value string, times int64) {
	const fewEnoughToScan, entryBytes = 16, 80
	if t.places == nil {
		for i := range t.entries {
			if t.entries[i].value == value {
				t.entries[i].count += times
				return
			}
		}
	} else if place, known := t.places[value]; known {
		t.entries[place].count += times
		return
	}
	t.entries, a.bytes = append(t.entries, counted{strings.Clone(value), times}), a.bytes+len(value)+entryBytes
	if t.places == nil && len(t.entries) > fewEnoughToScan {
		t.places = map[string]int32{}
	}
	for t.places != nil && len(t.places) < len(t.entries) {
		next := len(t.places)
		t.places[t.entries[next].value] = int32(next)
	}
}

func (a *stringMode) Add(groups []uint32, args []*vector.Vector, rows vector.Selection) error {
	values := args[0].Strings
	for _, i := range rows {
		a.count(&a.groups[groups[i]], values[i], 1)
	}
	return nil
}

func (a *stringMode) AddTo(group uint32, args []*vector.Vector, rows vector.Selection) error {
	values := args[0].Strings
	for _, i := range rows {
		a.count(&a.groups[group], values[i], 1)
	}
	return nil
}

func (a *stringMode) Merge(to []uint32, other function.Accumulator, from []uint32) error {
	source, _ := other.(*stringMode)
	for k, group := range to {
		for _, e := range source.groups[from[k]].entries {
			a.count(&a.groups[group], e.value, e.count)
		}
	}
	return nil
}

// Result takes the first in the order among the values that are as frequent as each other.
func (a *stringMode) Result(out *vector.Vector, first, n int) error {
	out.Reset(types.AsString, n)
	direction := 1 - 2*vector.Bit(a.site.Order[0].Descending)
	for i, t := range a.groups[first : first+n] {
		if len(t.entries) == 0 {
			out.SetNull(uint32(i))
			continue
		}
		out.Strings[i] = slices.MinFunc(t.entries, func(x, y counted) int {
			return cmp.Or(cmp.Compare(y.count, x.count), direction*cmp.Compare(x.value, y.value))
		}).value
	}
	return nil
}
