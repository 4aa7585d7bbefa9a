package scan

import (
	"slices"
	"sort"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/executor/internal/sorting"
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/vector"
)

// merger joins sorted runs into one. It works a round at a time: no run can still
// bring a row before the earliest end of their current batches, so the rows up to
// that are taken from each, and sorted together while they are in the CPU's cache.
type merger struct {
	order   []plan.SortKey
	places  []int // of order's columns in a batch
	cursors []*cursor
	round   *pipeline.Buffer
}

func (o *Operator) merge(t task, next pipeline.Consumer) error {
	keys := plan.SortColumns(o.Scan.Order)
	columns := slices.Concat(o.Output, plan.SetOf(keys...).Minus(plan.SetOf(o.Output...)).Pick(keys))
	m := &merger{order: o.Scan.Order, places: plan.Positions(columns, keys), round: o.Query.NewBuffer(plan.TypesOf(columns))}
	defer m.round.Release()
	for _, run := range t.runs {
		c := o.newCursor(columns)
		defer c.close()
		c.splits, m.cursors = run, append(m.cursors, c)
	}
	gatherer, out := pipeline.NewGatherer(len(o.Output)), pipeline.Output{Next: next}
	for {
		if err := m.refill(); err != nil || len(m.cursors) == 0 {
			return err
		}
		order, err := m.takeRound(o.Query)
		if err != nil {
			return err
		}
		err = o.Query.Batches(0, len(order), func(from, to int) error {
			return out.Push(gatherer.Gather(m.round.Columns[:len(o.Output)], order[from:to]), vector.All(to-from), t.partition)
		})
		if err != nil {
			return err
		}
	}
}

// refill gives each cursor some rows, and drops those that have no more.
func (m *merger) refill() error {
	live := m.cursors[:0]
	for _, c := range m.cursors {
		if len(c.batch.Rows) == 0 {
			if more, err := c.advance(); err != nil {
				return err
			} else if !more {
				continue
			}
		}
		live = append(live, c)
	}
	m.cursors = live
	return nil
}

// takeRound fills round, and returns the order of its rows.
func (m *merger) takeRound(q *pipeline.Query) ([]uint32, error) {
	last := func(c *cursor) uint32 { return c.batch.Rows[len(c.batch.Rows)-1] }
	earliest := slices.MinFunc(m.cursors, func(a, b *cursor) int { return m.compare(a, last(a), b, last(b)) })
	bound := last(earliest)
	m.round.Clear()
	for _, c := range m.cursors {
		rows := c.batch.Rows
		n := len(rows)
		if c != earliest {
			n = sort.Search(n, func(i int) bool { return m.compare(c, rows[i], earliest, bound) > 0 })
		}
		if err := m.round.Append(c.batch.Columns, rows[:n]); err != nil {
			return nil, err
		}
		c.batch.Rows = rows[n:]
	}
	keys := make([]sorting.Key, len(m.order))
	for k, key := range m.order {
		keys[k] = sorting.Key{Column: m.round.Columns[m.places[k]], Type: key.Column.Type, Direction: key.Direction}
	}
	return sorting.Order(keys, m.round.Len, q.Err)
}

func (m *merger) compare(a *cursor, i uint32, b *cursor, j uint32) int {
	for k, key := range m.order {
		x, y := a.batch.Columns[m.places[k]].Value(i), b.batch.Columns[m.places[k]].Value(j)
		if outcome := codec.CompareDirected(key.Column.Type, key.Direction, x, y); outcome != 0 {
			return outcome
		}
	}
	return 0
}
