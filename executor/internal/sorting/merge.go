package sorting

import (
	"slices"
	"sort"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/vector"
)

// Run lends the next batch of some sorted rows, or nil at their end.
type Run func() (*vector.Batch, error)

// merger joins sorted runs into one. It works a round at a time: no run can still
// bring a row before the earliest end of their current batches, so the rows up to
// that are taken from each, and sorted together while they are in the CPU's cache.
type merger struct {
	order  []plan.SortKey
	places []int // of order's columns in a batch
	heads  []*head
	round  *pipeline.Buffer
}

// head is what is left of a run's current batch.
type head struct {
	vector.Batch
	next Run
}

// Merge emits the first width columns of the runs' rows, in order. Ties keep the order of their runs.
func Merge(q *pipeline.Query, runs []Run, columns []*plan.Column, order []plan.SortKey, width int, emit func([]*vector.Vector, vector.Selection) error) error {
	m := &merger{order: order, places: plan.Positions(columns, plan.SortColumns(order)), round: q.NewBuffer(plan.TypesOf(columns))}
	defer m.round.Release()
	for _, run := range runs {
		m.heads = append(m.heads, &head{next: run})
	}
	gatherer := pipeline.NewGatherer(width)
	for {
		if err := m.refill(); err != nil || len(m.heads) == 0 {
			return err
		}
		rows, err := m.takeRound(q)
		if err != nil {
			return err
		}
		err = q.Batches(0, len(rows), func(from, to int) error {
			return emit(gatherer.Gather(m.round.Columns[:width], rows[from:to]), vector.All(to-from))
		})
		if err != nil {
			return err
		}
	}
}

// refill gives each head some rows, and drops those that have no more.
func (m *merger) refill() error {
	live := m.heads[:0]
	for _, h := range m.heads {
		if len(h.Rows) == 0 {
			b, err := h.next()
			if err != nil {
				return err
			}
			if b == nil {
				continue
			}
			h.Batch = *b
		}
		live = append(live, h)
	}
	m.heads = live
	return nil
}

// takeRound fills round, and returns the order of its rows.
func (m *merger) takeRound(q *pipeline.Query) ([]uint32, error) {
	last := func(h *head) uint32 { return h.Rows[len(h.Rows)-1] }
	earliest := slices.MinFunc(m.heads, func(a, b *head) int { return m.compare(a, last(a), b, last(b)) })
	bound, leftOut := last(earliest), 1
	m.round.Clear()
	for _, h := range m.heads {
		n := len(h.Rows)
		if h == earliest {
			leftOut = 0 // its next batch may tie with the bound, and comes before the ties of later runs
		} else {
			n = sort.Search(n, func(i int) bool { return m.compare(h, h.Rows[i], earliest, bound) >= leftOut })
		}
		if err := m.round.Append(h.Columns, h.Rows[:n]); err != nil {
			return nil, err
		}
		h.Rows = h.Rows[n:]
	}
	keys := make([]Key, len(m.order))
	for k, key := range m.order {
		keys[k] = Key{Column: m.round.Columns[m.places[k]], Type: key.Column.Type, Direction: key.Direction}
	}
	return Order(keys, m.round.Len, q.Err)
}

func (m *merger) compare(a *head, i uint32, b *head, j uint32) int {
	for k, key := range m.order {
		x, y := a.Columns[m.places[k]].Value(i), b.Columns[m.places[k]].Value(j)
		if outcome := codec.CompareDirected(key.Column.Type, key.Direction, x, y); outcome != 0 {
			return outcome
		}
	}
	return 0
}
