package aggregate

import (
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// groups holds the keys and the aggregates' states of some groups.
type groups struct {
	query *pipeline.Query
	// keys has a row for each group: its key as it first appeared. It has no columns while the index holds the keys.
	keys         *pipeline.Buffer
	index        *index // nil if there are no key columns, or groups are found by adjacency
	accumulators []function.Accumulator
	ids          []uint32
	held         memory.Holding
}

func (o *Operator) newGroups() *groups { return o.newGroupsCopying(o.keyTypes) }

func (o *Operator) newGroupsCopying(keyTypes []types.Type) *groups {
	g := &groups{query: o.query, keys: o.query.NewBuffer(keyTypes).KeepingCodes(), held: o.query.Memory.NewHolding()}
	for _, call := range o.aggregate.Calls {
		g.accumulators = append(g.accumulators, newAccumulator(o.query, call))
	}
	return g
}

// newHashedGroups is told the most groups that there will be, or 0.
func (o *Operator) newHashedGroups(expected int) *groups {
	if len(o.keyTypes) == 0 {
		return o.newGroups()
	}
	x, copied := o.newIndex(expected), o.keyTypes
	if x.holdsKeys {
		copied = nil
	}
	g := o.newGroupsCopying(copied)
	g.index = x
	return g
}

func (g *groups) count() int { return g.keys.Len }

// keptRows is the most rows that any call with DISTINCT holds.
func (g *groups) keptRows() (rows int) {
	for _, accumulator := range g.accumulators {
		if b, ok := accumulator.(*buffered); ok && b.call.Distinct {
			rows = max(rows, len(b.previous))
		}
	}
	return rows
}

// add starts a group for each selected row.
func (g *groups) add(keyColumns []*vector.Vector, rows vector.Selection) error {
	if len(rows) == 0 {
		return nil
	}
	if err := g.keys.Append(keyColumns, rows); err != nil {
		return err
	}
	for _, accumulator := range g.accumulators {
		accumulator.Grow(g.count())
	}
	return nil
}

// find returns the group of each selected row, indexed by row, starting new groups as needed.
func (g *groups) find(keyColumns []*vector.Vector, rows vector.Selection) ([]uint32, error) {
	g.ids = vector.Resize(g.ids, rows.Span())
	if g.index == nil {
		return g.ids, g.add(nil, vector.All(1-g.count())) // ids stay 0
	}
	return g.ids, g.index.find(g, keyColumns, rows, g.ids)
}

func (g *groups) account() error {
	bytes := g.stateBytes()
	if g.index != nil {
		bytes += g.index.bytes()
	}
	return g.held.Resize(bytes)
}

func (g *groups) stateBytes() (bytes int64) {
	for _, accumulator := range g.accumulators {
		bytes += accumulator.Bytes()
	}
	return bytes
}

func (g *groups) bytes() int64 { return g.keys.Bytes() + g.held.Bytes() }

// freeze ends the finding of groups, and lets their keys be read.
func (g *groups) freeze() {
	if g.index != nil && g.index.holdsKeys {
		g.keys.Columns = g.index.first.table.Decode()
	}
	g.index = nil
}

// absorb merges some of other's groups into g. If those were hashed, they are frozen by now.
func (g *groups) absorb(other *groups, chosen []uint32) error {
	gatherer := pipeline.NewGatherer(len(other.keys.Columns))
	return g.query.Batches(0, len(chosen), func(from, to int) error {
		for c, v := range gatherer {
			other.keys.Gather(v, c, chosen[from:to], vector.All(to-from))
		}
		ids, err := g.find(gatherer, vector.All(to-from))
		if err != nil {
			return err
		}
		return g.merge(ids, other, chosen[from:to])
	})
}

func (g *groups) merge(to []uint32, other *groups, from []uint32) error {
	for i, accumulator := range g.accumulators {
		if err := accumulator.Merge(to, other.accumulators[i], from); err != nil {
			return err
		}
	}
	return g.account()
}

// all lists every group.
func (g *groups) all() []uint32 {
	ids := make([]uint32, g.count())
	for i := range ids {
		ids[i] = uint32(i)
	}
	return ids
}

func (g *groups) clear() {
	g.keys.Clear()
	for _, accumulator := range g.accumulators {
		accumulator.Clear()
	}
}

func (g *groups) release() {
	g.keys.Release()
	g.held.Release()
	for _, accumulator := range g.accumulators {
		if b, ok := accumulator.(*buffered); ok && b.runs != nil {
			b.runs.Close()
		}
	}
}

// discard releases the groups, and lets go of their memory though g is still referred to.
func (g *groups) discard() {
	g.release()
	g.keys, g.index, g.accumulators = g.query.NewBuffer(nil), nil, nil
}

// emitter outputs finished groups, for one goroutine.
type emitter struct {
	columns []*vector.Vector
	out     pipeline.Output
}

func (o *Operator) newEmitter(next pipeline.Consumer) *emitter {
	return &emitter{columns: vector.NewVectors(len(o.keyTypes) + len(o.aggregate.Calls)), out: pipeline.Output{Next: next}}
}

func (e *emitter) emit(g *groups, from, to, partition int) error {
	return g.query.Batches(from, to, func(from, to int) error {
		for i, key := range g.keys.Columns {
			*e.columns[i] = key.Slice(from, to)
		}
		for i, accumulator := range g.accumulators {
			if err := accumulator.Result(e.columns[len(g.keys.Columns)+i], from, to-from); err != nil {
				return err
			}
		}
		return e.out.Push(e.columns, vector.All(to-from), partition)
	})
}
