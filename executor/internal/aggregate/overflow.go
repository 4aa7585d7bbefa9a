package aggregate

import (
	"cmp"
	"slices"

	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/executor/internal/sorting"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/vector"
)

// One group's calls with DISTINCT or an order, and its percentiles, may keep more rows than fit. Those rows
// are sorted through a file. That begins only once the groups are final, since the file has their numbers.

// keepsRows reports whether a call holds its rows until it has them all.
func keepsRows(call plan.AggregateCall) bool { return call.Distinct || len(call.OrderBy) > 0 }

// spillKeptRows moves the rows that calls keep to files, if they press on the query's memory. g is merged into no other afterwards.
func (o *Operator) spillKeptRows(g *groups) error {
	var kept int64
	for i, call := range o.aggregate.Calls {
		if keepsRows(call) {
			kept += g.accumulators[i].Bytes()
		}
	}
	if kept < o.query.BatchBytes || !o.query.Pressed(kept, kept) { // their memory doubles
		return nil
	}
	for i, accumulator := range g.accumulators {
		var err error
		switch accumulator := accumulator.(type) {
		case *buffered:
			err = accumulator.spill()
		case function.Unordered:
			sorted := newBuffered(o.query, o.aggregate.Calls[i], accumulator.InOrder())
			g.accumulators[i], err = sorted, sorted.takeOver(accumulator, g.count())
		}
		if err != nil {
			return err
		}
	}
	return g.account()
}

// takeOver spills the rows of another accumulator's groups.
func (b *buffered) takeOver(other function.Unordered, groups int) error {
	b.Grow(groups)
	batch, ids := vector.NewVectors(len(b.types)-1), make([]uint32, 0, b.query.BatchRows)
	reset := func() {
		for c, v := range batch {
			v.Reset(b.types[1+c].Storage(), b.query.BatchRows)
		}
		ids = ids[:0]
	}
	flush := func() error {
		defer reset()
		if err := cmp.Or(b.query.Err(), b.Add(ids, batch, vector.All(len(ids)))); err != nil || b.Bytes() < other.Bytes()/4 {
			return err
		}
		return b.spill()
	}
	reset()
	for group := range uint32(groups) {
		for args := range other.Rows(group) {
			// The ordered arguments come last, and are also the sort keys.
			for c, value := range append(args, args[len(args)-len(b.call.OrderBy):]...) {
				batch[c].Set(uint32(len(ids)), value)
			}
			if ids = append(ids, group); len(ids) < b.query.BatchRows {
				continue
			}
			if err := flush(); err != nil {
				return err
			}
		}
	}
	if err := flush(); err != nil {
		return err
	}
	return b.spill()
}

// spill writes the stored rows as a sorted run.
func (b *buffered) spill() error {
	if len(b.previous) == 0 {
		return nil
	}
	places := b.sortPlaces()
	if b.call.Distinct { // equal rows of different runs must meet
		places = slices.Concat(places[:len(b.call.OrderBy)], b.argumentPlaces(), []sortPlace{{column: 0}})
	}
	if b.runs == nil {
		columns, order := make([]*plan.Column, len(b.types)), make([]plan.SortKey, len(places))
		for c, t := range b.types {
			columns[c] = &plan.Column{Type: t}
		}
		for k, place := range places {
			order[k] = plan.SortKey{Column: columns[place.column], Direction: place.Direction}
		}
		b.runs = sorting.NewRuns(b.query, columns, order, 1)
	}
	order, err := b.order(places)
	if err != nil {
		return err
	}
	defer b.startAfresh()
	return b.runs.Add(0, b.stored, order)
}

// feedSpilled merges the runs into the real accumulator.
func (b *buffered) feedSpilled() error {
	if err := b.spill(); err != nil {
		return err
	}
	inputs := 1 + len(b.call.Args)
	distinct := keys.NewRuns(b.types[:inputs])
	held := b.query.Memory.NewHolding()
	defer held.Release()
	return b.runs.Merge(0, func(columns []*vector.Vector, rows vector.Selection) error {
		if b.call.Distinct {
			rows = distinct.Starts(columns[:inputs], rows)
		}
		if err := cmp.Or(b.query.Err(), b.feedSorted(columns[:inputs], rows)); err != nil {
			return err
		}
		return held.Resize(b.inner.Bytes())
	})
}
