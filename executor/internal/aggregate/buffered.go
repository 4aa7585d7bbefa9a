package aggregate

import (
	"slices"

	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/executor/internal/sorting"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func newAccumulator(q *pipeline.Query, call plan.AggregateCall) function.Accumulator {
	site := function.Site{Args: plan.TypesOf(call.Args), Result: call.Column.Type, Env: q.Exprs.Env}
	for _, key := range call.OrderBy {
		site.Order = append(site.Order, key.Direction)
	}
	inner := call.Function.Aggregate(site)
	if _, unordered := inner.(function.Unordered); !call.Distinct && (len(call.OrderBy) == 0 || unordered) {
		return inner
	}
	return newBuffered(q, call, inner)
}

func newBuffered(q *pipeline.Query, call plan.AggregateCall, inner function.Accumulator) *buffered {
	b := &buffered{query: q, inner: inner, call: call, types: append([]types.Type{types.Int8}, plan.TypesOf(inputsOf(call))...)}
	b.startAfresh()
	return b
}

// startAfresh drops the stored rows and their memory, and keeps the groups.
func (b *buffered) startAfresh() {
	b.builders, b.stored, b.previous = nil, nil, nil
	for _, t := range b.types {
		builder := vector.NewBuilder(t)
		b.builders, b.stored = append(b.builders, builder), append(b.stored, &builder.Vector)
	}
	for group := range b.latest {
		b.latest[group] = vector.NoRow
	}
	b.forgetSeen()
}

func (b *buffered) forgetSeen() {
	if b.call.Distinct {
		b.seen = keys.NewTable(b.types[:1+len(b.call.Args)], 0)
	}
}

// buffered gives an aggregate DISTINCT and ORDER BY: it keeps the rows, and
// feeds them to the real accumulator when a result is first wanted.
type buffered struct {
	query *pipeline.Query
	inner function.Accumulator
	call  plan.AggregateCall
	// A stored row is its group, the call's arguments, then its sort keys.
	types    []types.Type
	builders []*vector.Builder
	stored   []*vector.Vector
	// latest holds each group's newest row, and previous each row's predecessor in its group.
	latest, previous []uint32
	seen             *keys.Table // nil without DISTINCT
	fed              bool
	// counts has each group's number of rows, for an ordered-set aggregate.
	counts []int64
	// runs is nil unless rows have been spilled.
	runs *sorting.Runs

	groups, sizes vector.Vector
	columns       []*vector.Vector
	ids           []uint32
}

func (b *buffered) Grow(n int) {
	if b.inner.Grow(n); b.call.Function.WithinGroup {
		b.counts = vector.Extend(b.counts, n)
	}
	for len(b.latest) < n {
		b.latest = append(b.latest, vector.NoRow)
	}
}

func (b *buffered) Add(groups []uint32, args []*vector.Vector, rows vector.Selection) error {
	b.groups.Reset(types.AsInt, rows.Span())
	for _, i := range rows {
		b.groups.Ints[i] = int64(groups[i])
	}
	b.store(args, rows)
	return nil
}

func (b *buffered) AddTo(group uint32, args []*vector.Vector, rows vector.Selection) error {
	b.groups.Fill(types.Int8, types.Value{Int: int64(group)}, rows.Span())
	b.store(args, rows)
	return nil
}

func (b *buffered) store(args []*vector.Vector, rows vector.Selection) {
	b.columns = append(append(b.columns[:0], &b.groups), args...)
	if b.seen != nil {
		b.ids = vector.Resize(b.ids, rows.Span())
		rows = b.seen.Insert(b.columns[:1+len(b.call.Args)], rows, b.ids)
	}
	for c, builder := range b.builders {
		builder.Append(b.columns[c], rows)
	}
	for _, i := range rows {
		group := b.groups.Ints[i]
		b.previous = append(b.previous, b.latest[group])
		if b.latest[group] = uint32(len(b.previous) - 1); b.call.Function.WithinGroup {
			b.counts[group]++
		}
	}
}

func (b *buffered) Merge(to []uint32, accumulator function.Accumulator, from []uint32) error {
	other, _ := accumulator.(*buffered)
	var rows, groups []uint32
	for i, group := range from {
		start := len(rows)
		for row := other.latest[group]; row != vector.NoRow; row = other.previous[row] {
			rows, groups = append(rows, row), append(groups, to[i])
		}
		slices.Reverse(rows[start:])
	}
	gatherer := pipeline.NewGatherer(len(b.stored) - 1)
	return b.query.Batches(0, len(rows), func(from, to int) error {
		return b.Add(groups[from:to], gatherer.Gather(other.stored[1:], rows[from:to]), vector.All(to-from))
	})
}

func (b *buffered) Result(out *vector.Vector, first, n int) error {
	if !b.fed {
		b.fed = true
		if err := b.feed(); err != nil {
			return err
		}
	}
	return b.inner.Result(out, first, n)
}

func (b *buffered) feed() error {
	if b.runs != nil {
		return b.feedSpilled()
	}
	inputs, places := b.stored[:1+len(b.call.Args)], b.sortPlaces()
	if len(places) == 0 {
		viewer := pipeline.NewViewer(inputs)
		return b.query.Batches(0, len(b.previous), func(from, to int) error {
			return b.feedSorted(viewer.Slice(from, to), vector.All(to-from))
		})
	}
	order, err := b.order(places)
	if err != nil {
		return err
	}
	gatherer := pipeline.NewGatherer(len(inputs))
	return b.query.Batches(0, len(order), func(from, to int) error {
		return b.feedSorted(gatherer.Gather(inputs, order[from:to]), vector.All(to-from))
	})
}

// feedSorted gives the real accumulator rows of their groups and the call's arguments.
func (b *buffered) feedSorted(columns []*vector.Vector, rows vector.Selection) error {
	if len(rows) == 0 {
		return nil
	}
	b.ids, b.columns = vector.Resize(b.ids, rows.Span()), append(b.columns[:0], columns[1:]...)
	for _, i := range rows {
		b.ids[i] = uint32(columns[0].Ints[i])
	}
	if b.call.Function.WithinGroup {
		b.sizes.Gather(&vector.Vector{Storage: types.AsInt, Ints: b.counts}, b.ids, rows)
		b.columns = append(b.columns, &b.sizes)
	}
	return b.inner.Add(b.ids, b.columns, rows)
}

// sortPlace is a stored column to sort by.
type sortPlace struct {
	column int
	types.Direction
}

// sortPlaces adds the arguments after the ORDER BY keys where the result would
// show their order, since PostgreSQL finds distinct values by sorting them.
func (b *buffered) sortPlaces() (places []sortPlace) {
	for i, key := range b.call.OrderBy {
		places = append(places, sortPlace{1 + len(b.call.Args) + i, key.Direction})
	}
	if storage := b.call.Column.Type.Storage(); b.call.Distinct && (storage == types.AsString || storage == types.AsFloat) {
		places = append(places, b.argumentPlaces()...)
	}
	return places
}

func (b *buffered) argumentPlaces() (places []sortPlace) {
	for i := range b.call.Args {
		places = append(places, sortPlace{column: 1 + i})
	}
	return places
}

func (b *buffered) order(places []sortPlace) ([]uint32, error) {
	sortKeys := make([]sorting.Key, len(places))
	for k, place := range places {
		sortKeys[k] = sorting.Key{Column: b.stored[place.column], Type: b.types[place.column], Direction: place.Direction}
	}
	return sorting.Order(sortKeys, len(b.previous), b.query.Err)
}

func (b *buffered) Clear() {
	b.inner.Clear()
	b.latest, b.previous, b.counts, b.fed = b.latest[:0], b.previous[:0], b.counts[:0], false
	for _, builder := range b.builders {
		builder.Clear()
	}
	b.forgetSeen()
}

func (b *buffered) Bytes() int64 {
	bytes := b.inner.Bytes() + vector.SizeOf(b.latest) + vector.SizeOf(b.previous) + vector.SizeOf(b.counts) + sorting.BytesPerRow*int64(len(b.previous))
	for _, builder := range b.builders {
		bytes += builder.Bytes()
	}
	if b.seen != nil {
		bytes += b.seen.Bytes()
	}
	return bytes
}
