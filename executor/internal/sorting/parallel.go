package sorting

import (
	"slices"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/vector"
)

const (
	// parallelBatches of rows are the least that are worth cutting into ranges.
	parallelBatches = 32
	ranges          = 256
	samplesPerRange = 16
)

// orderInParallel is Order for the coordinator. It cuts the rows into ranges
// of their first word, which then fit the cache, and sorts each as a task.
func orderInParallel(q *pipeline.Query, keys []Key, n int) ([]uint32, error) {
	var (
		whole          sorter
		entries, nulls []entry
		// Each range lies in cut, and has the same span of values as its spare.
		values, cut []entry
		starts      [ranges + 1]int
	)
	err := q.Parallel(1, 0, func(_, _ int) error {
		whole, entries = newSorter(keys, n, q.Err)
		if values = entries; keys[0].Column.Nulls != nil {
			values, nulls = whole.splitNulls(entries, &whole.keys[0])
		}
		loadWords(values, &whole.keys[0], 0)
		cut = whole.spare[:len(values)]
		starts = cutIntoRanges(cut, values)
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = q.Parallel(1+ranges, int64(n), func(_, task int) error {
		s := whole
		if task == 0 {
			s.spare = whole.spare[len(values):]
			s.sort(nulls, 1, 0)
			return s.err
		}
		from, to := starts[task-1], starts[task]
		s.spare = values[from:to]
		s.sortLoaded(cut[from:to], 0, 0)
		copy(values[from:to], cut[from:to])
		return s.err
	})
	return rowsOf(entries), err
}

// cutIntoRanges moves entries, keeping their order within each range, and returns where the ranges start. Equal words share a range.
func cutIntoRanges(to, from []entry) (starts [ranges + 1]int) {
	if len(from) == 0 {
		return starts
	}
	samples := make([]uint64, ranges*samplesPerRange)
	for i := range samples {
		samples[i] = from[i*len(from)/len(samples)].word
	}
	slices.Sort(samples)
	var least [ranges]uint64
	for r := range least {
		least[r] = samples[r*samplesPerRange]
	}
	for i := range from {
		var r uint8
		for step := uint8(ranges / 2); step > 0; step /= 2 {
			r += step & -uint8(vector.Bit(from[i].word >= least[r+step]))
		}
		from[i].inRange = r
		starts[int(r)+1]++
	}
	for r := range ranges {
		starts[r+1] += starts[r]
	}
	next := starts
	for _, e := range from {
		to[next[e.inRange]] = e
		next[e.inRange]++
	}
	return starts
}
