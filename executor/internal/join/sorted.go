package join

import (
	"slices"
	"sort"
	"unsafe"

	"github.com/pail/pail/executor/internal/sorting"
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// sortedIndex serves a join with no equality but a physical.Band. Its rows are sorted by the band's start, so
// those that start early enough are a prefix. Those that end late enough lie after the first that does.
type sortedIndex struct {
	band  *physical.Band
	order []uint32
	// starts has the start of each row of order, and reach the greatest end so far, if the band has ends.
	starts, reach vector.Vector
}

func (o *Operator) buildSorted(t *table) error {
	band := o.join.Band
	start := sorting.Key{Column: o.flatBuildColumn(t, band.Start.Build), Type: band.Start.Build.Type, Direction: types.Direction{Descending: band.Descending}}
	order, err := sorting.Order([]sorting.Key{start}, t.Len, o.query.Err)
	if err != nil {
		return err
	}
	// A null bound passes no probe row.
	order = slices.DeleteFunc(order, start.Column.IsNull)
	s := &sortedIndex{band: band, order: order}
	if band.End != nil {
		ends := o.flatBuildColumn(t, band.End.Build)
		s.order = slices.DeleteFunc(order, ends.IsNull)
		furthest := slices.Clone(s.order)
		for k := 1; k < len(furthest); k++ {
			if codec.Compare(band.End.Build.Type, ends.Value(furthest[k]), ends.Value(furthest[k-1])) < 0 {
				furthest[k] = furthest[k-1]
			}
		}
		s.reach.Gather(ends, furthest, rowsUpTo(len(furthest)))
	}
	s.starts.Gather(start.Column, s.order, rowsUpTo(len(s.order)))
	t.sorted = s
	return t.held.Resize((sorting.BytesPerRow + 2*int64(unsafe.Sizeof(numeric.Numeric{}))) * int64(t.Len))
}

func (o *Operator) flatBuildColumn(t *table, c *plan.Column) *vector.Vector {
	return t.Columns[slices.Index(o.columns, c)-o.probeWidth].Flat(rowsUpTo(t.Len), &vector.Vector{})
}

// rowsUpTo is vector.All for any number of rows.
func rowsUpTo(n int) vector.Selection {
	rows := make(vector.Selection, n)
	for i := range rows {
		rows[i] = uint32(i)
	}
	return rows
}

// candidates returns build rows among which are all that a probe row can match.
func (s *sortedIndex) candidates(start, end *vector.Vector, row uint32) []uint32 {
	if start.IsNull(row) || end != nil && end.IsNull(row) {
		return nil
	}
	value, direction := start.Value(row), types.Direction{Descending: s.band.Descending}
	to := sort.Search(len(s.order), func(k int) bool {
		return codec.CompareDirected(s.band.Start.Build.Type, direction, s.starts.Value(uint32(k)), value) > 0
	})
	if end == nil {
		return s.order[:to]
	}
	value = end.Value(row)
	return s.order[sort.Search(to, func(k int) bool { return codec.Compare(s.band.End.Build.Type, s.reach.Value(uint32(k)), value) >= 0 }):to]
}

// expandSorted pairs each probe row with its candidates, a batch of pairs at a time.
func (p *prober) expandSorted() error {
	var end *vector.Vector
	start, limit := p.batch.Columns[slices.Index(p.columns, p.join.Band.Start.Probe)], p.query.BatchRows
	if p.join.Band.End != nil {
		end = p.batch.Columns[slices.Index(p.columns, p.join.Band.End.Probe)]
	}
	probe, build := p.pairs.spareProbe[:0], p.pairs.spareBuild[:0]
	for _, i := range p.batch.Rows {
		for rows := p.table.sorted.candidates(start, end, i); len(rows) > 0 && !p.settled(i); {
			n := min(len(rows), limit-len(build))
			for range n {
				probe = append(probe, i)
			}
			if build, rows = append(build, rows[:n]...), rows[n:]; len(build) == limit {
				if err := p.matchPairs(probe, build); err != nil {
					return err
				}
				probe, build = probe[:0], build[:0]
			}
		}
	}
	return p.matchPairs(probe, build)
}
