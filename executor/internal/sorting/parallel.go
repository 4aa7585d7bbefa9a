package sorting

import (
	"cmp"
	"slices"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/vector"
)

const (
	// parallelBatches of rows are the least that are worth cutting into ranges.
	parallelBatches = 32
	ranges          = 256
	samplesPerRange = 16
	// The rows whose first key is null lie in a slice of their own, before or after the ranges.
	sliceCount = ranges + 1
)

// parallelSort is Order for the coordinator. It cuts the rows into ranges of their first word,
// which then fit the cache, and sorts each as a task. All workers share each of the three passes.
type parallelSort struct {
	query *pipeline.Query
	keys  []Key
	// least has the least word of each range. Equal words share a range.
	least [ranges]uint64
	// firstRange and nullSlice are places among the slices.
	firstRange, nullSlice uint16
	// sliceOf has each row's slice.
	sliceOf []uint16
	entries []entry
	// next has, for each morsel, the count of its rows in each slice, and later the place of the next of them.
	next   [][sliceCount]uint32
	starts [sliceCount + 1]uint32
}

func orderInParallel(q *pipeline.Query, keys []Key, n int) ([]uint32, error) {
	morsels, rows := q.Morsels(1, func(int) int { return n })
	s := &parallelSort{query: q, sliceOf: make([]uint16, n), next: make([][sliceCount]uint32, len(morsels)), nullSlice: ranges}
	if keys[0].NullsFirst {
		s.firstRange, s.nullSlice = 1, 0
	}
	prepare := []func(){func() { s.keys = keysInWords(keys); s.sample(n) }, func() { s.entries = make([]entry, n) }}
	if err := q.Parallel(len(prepare), rows, func(_, i int) error { prepare[i](); return nil }); err != nil {
		return nil, err
	}
	if err := s.eachBatch(morsels, s.classify); err != nil {
		return nil, err
	}
	s.placeSlices()
	if err := s.eachBatch(morsels, s.scatter); err != nil {
		return nil, err
	}
	return s.sortSlices()
}

// sample chooses the ranges.
func (s *parallelSort) sample(n int) {
	const count = ranges * samplesPerRange
	var samples []entry
	for i := range count {
		if row := uint32(i * n / count); !s.keys[0].Column.IsNull(row) {
			samples = append(samples, entry{row: row})
		}
	}
	loadWords(samples, &s.keys[0], 0)
	slices.SortFunc(samples, func(a, b entry) int { return cmp.Compare(a.word, b.word) })
	for r := 0; r < ranges && len(samples) > 0; r++ {
		s.least[r] = samples[r*len(samples)/ranges].word
	}
}

// eachBatch gives visit the entries of all rows, with their first words, in order within each morsel.
func (s *parallelSort) eachBatch(morsels []pipeline.Morsel, visit func(morsel int, batch []entry)) error {
	return s.query.Parallel(len(morsels), int64(len(s.sliceOf)), func(_, m int) error {
		batch := make([]entry, s.query.BatchRows)
		return s.query.Batches(morsels[m].From, morsels[m].To, func(from, to int) error {
			batch = batch[:to-from]
			for i := range batch {
				batch[i].row = uint32(from + i)
			}
			loadWords(batch, &s.keys[0], 0)
			visit(m, batch)
			return nil
		})
	})
}

// classify takes each step of the binary search for all rows before the next, so that no load waits for another.
func (s *parallelSort) classify(morsel int, batch []entry) {
	sliceOf, counts := s.sliceOf[batch[0].row:][:len(batch)], &s.next[morsel]
	for step := uint16(ranges / 2); step > 0; step /= 2 {
		for i, r := range sliceOf {
			sliceOf[i] = r + step&-uint16(vector.Bit(batch[i].word >= s.least[(r+step)%ranges]))
		}
	}
	for i, e := range batch {
		if sliceOf[i] += s.firstRange; s.keys[0].Column.IsNull(e.row) {
			sliceOf[i] = s.nullSlice
		}
		counts[sliceOf[i]]++
	}
}

// placeSlices puts an earlier morsel's rows first in each slice, so that ties keep their order.
func (s *parallelSort) placeSlices() {
	var total uint32
	for slice := range sliceCount {
		for m := range s.next {
			s.next[m][slice], total = total, total+s.next[m][slice]
		}
		s.starts[slice+1] = total
	}
}

func (s *parallelSort) scatter(morsel int, batch []entry) {
	next := &s.next[morsel]
	for _, e := range batch {
		slice := s.sliceOf[e.row]
		s.entries[next[slice]] = e
		next[slice]++
	}
}

func (s *parallelSort) sortSlices() ([]uint32, error) {
	order, spares := make([]uint32, len(s.entries)), make([][]entry, s.query.Workers())
	return order, s.query.Parallel(sliceCount, int64(len(order)), func(worker, slice int) error {
		entries := s.entries[s.starts[slice]:s.starts[slice+1]]
		spares[worker] = vector.Resize(spares[worker], len(entries))
		own := sorter{keys: s.keys, spare: spares[worker], canceled: s.query.Err}
		if slice == int(s.nullSlice) {
			own.sort(entries, 1, 0)
		} else {
			own.sortLoaded(entries, 0, 0)
		}
		for i, e := range entries {
			order[int(s.starts[slice])+i] = e.row
		}
		return own.err
	})
}
