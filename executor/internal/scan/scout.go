package scan

import (
	"math"
	"slices"
	"sync"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/vector"
)

// A top-N sort's bound tightens slowly on a table that has no order. Most splits then have a row that leads for a while,
// and all their columns are decompressed for it. Scouting reads the sort key alone first, which finds the
// final bound and the splits that hold the winners. Only those are then read in full.

// repaysScouting reports whether the winners are too few to lie in every task, and their other columns are the larger part.
func (o *Operator) repaysScouting(tasks []task) bool {
	const leastTasks, leastWidthRatio = 4, 4
	if len(o.Bounds) != 1 || o.Bounds[0].Rows == 0 || int64(len(tasks)) < max(o.Bounds[0].Rows, leastTasks) {
		return false
	}
	// A split that has no statistics is text or Avro, of which one column costs about as much as all.
	if o.ahead != nil || !o.repeatable() || o.promise(tasks[0], o.Bounds[0]) == math.MinInt64 {
		return false
	}
	var scouted, all float64
	tested := plan.References(o.Scan.Conditions...)
	for i, c := range o.Scan.Columns {
		width := o.Scan.Source.Statistics[i].Width
		if all += width; c == o.Bounds[0].Column || tested.Has(c) {
			scouted += width
		}
	}
	return all >= leastWidthRatio*scouted
}

// scout tightens the bound to its last value, and returns the tasks that have a row within it.
func (o *Operator) scout(tasks []task, rows int64) ([]task, error) {
	all := &leaders{Bound: o.Bounds[0]}
	cursors, bests := make([]*cursor, o.Query.Workers()), slices.Repeat([]int64{math.MaxInt64}, len(tasks))
	err := o.Query.Parallel(len(tasks), rows, func(worker, i int) error {
		splits := slices.Concat(tasks[i].runs...)
		if !slices.ContainsFunc(splits, o.mayMatter) {
			return nil
		}
		if cursors[worker] == nil {
			cursors[worker] = o.newCursor([]*plan.Column{all.Column})
		}
		return cursors[worker].drain(splits, 0, pipeline.PushFunc(func(b *vector.Batch) error {
			bests[i] = min(bests[i], all.offer(b.Columns[0], b.Rows))
			return nil
		}))
	})
	var winners []task
	for i, t := range tasks {
		if bests[i] <= all.last() {
			winners = append(winners, t)
		}
	}
	return winners, err
}

// leaders has the places of the first values that have been seen, in order. It is safe for concurrent use.
type leaders struct {
	Bound
	mu     sync.Mutex
	places []int64
}

// last returns the place after which no value matters.
func (l *leaders) last() int64 {
	if int64(len(l.places)) < l.Rows {
		return math.MaxInt64
	}
	return l.places[l.Rows-1]
}

// offer returns the place of a batch's first row. Nulls do not count as leaders, since a bound cannot leave any out.
func (l *leaders) offer(v *vector.Vector, rows vector.Selection) (best int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	best = math.MaxInt64
	last, known := l.last(), len(l.places)
	for _, i := range rows {
		if v.IsNull(i) {
			if l.NullsFirst {
				best = math.MinInt64
			}
			continue
		}
		place := l.Place(v.Ints[i])
		if best = min(best, place); place < last {
			l.places = append(l.places, place)
		}
	}
	if len(l.places) > known && int64(len(l.places)) >= l.Rows {
		slices.Sort(l.places)
		l.places = l.places[:l.Rows]
		l.Tighten(l.Place(l.last()), true) // Place is its own inverse
	}
	return best
}
