package aggregate

import (
	"sync"
	"sync/atomic"

	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/vector"
)

// Sizes are in batches, so that tests with tiny batches reach every path.
const (
	// regroupBatches of groups are the most that one worker will merge alone.
	regroupBatches = 8
	// A worker stops grouping by itself at manyGroups, or at someGroups if it has had hardly more rows.
	someGroups, manyGroups = 8, 256
	// The same holds for the rows that its DISTINCT calls keep, which merging would hash again, if its groups can fill the partitions.
	someKept, manyKept = 8, 64
	// heldBatches of rows wait for a partition before they are grouped there.
	heldBatches = 32
)

// regrouping does the work of a hash exchange. While groups are few, it moves only each worker's partial
// results. Once a worker has many groups, it hash-partitions its further rows instead. Each of those rows is
// then aggregated only once, in a table that fits the CPU's cache.
type regrouping struct {
	*Operator
	// labels is set if the output must follow the scheme. Otherwise the leading keys will do, which is cheaper.
	labels bool
	// routedKeys are the places among the keys of those that choose a row's partition, once some worker has chosen them.
	routedKeys []int
	choosing   sync.Once
	shards     []shard
	held       *pipeline.Collection
	parted     atomic.Int64
	// spilled takes a worker's held and further rows once it comes under pressure.
	spilled *pipeline.Overflow
}

// shard is the groups of one partition, which any worker may add to.
type shard struct {
	sync.Mutex
	groups *groups
}

func (o *Operator) newRegrouping(labels bool) *regrouping {
	columns := plan.TypesOf(o.columns)
	return &regrouping{
		Operator: o, labels: labels, shards: make([]shard, o.scheme.Count),
		held: o.query.NewCollection(columns, o.scheme.Count).KeepingCodes(), spilled: o.query.NewOverflow(columns, o.scheme.Count),
	}
}

func (r *regrouping) release() {
	r.held.Release()
	r.spilled.Release()
	for p := range r.shards {
		if g := r.shards[p].groups; g != nil {
			g.release()
		}
	}
}

// newRouter also returns what picks the router's keys from all of them. sample has some of the groups.
func (r *regrouping) newRouter(sample *groups) (*keys.Router, keyPicker) {
	if r.labels {
		return keys.NewRouter(*r.scheme), allKeys
	}
	r.choosing.Do(func() { r.routedKeys = r.chooseRoutedKeys(sample) })
	scheme := layout.Scheme{Family: layout.PailHash, Count: r.scheme.Count}
	for _, k := range r.routedKeys {
		scheme.Keys = append(scheme.Keys, r.keyTypes[k])
	}
	return keys.NewRouter(scheme), pipeline.NewPicker(r.routedKeys).Pick
}

// chooseRoutedKeys prefers one key of strings that nearly tells the groups apart by itself. Each partition then
// meets only its share of those strings, where by all the keys it would have to number and keep nearly every one.
func (r *regrouping) chooseRoutedKeys(sample *groups) []int {
	if len(r.aggregate.Dependent) == 0 && sample.index != nil && sample.count() >= someGroups*r.query.BatchRows {
		if key := sample.index.first.table.VariedStrings(); key >= 0 {
			return []int{key}
		}
	}
	return r.leadingKeys
}

// groupsAlone reports whether a worker should go on with its own groups, which have had so many rows.
func (r *regrouping) groupsAlone(own *groups, rows int) bool {
	groups, batch := own.count(), r.query.BatchRows
	paysAlone := func(held, some, many int) bool { return held < some*batch || held < many*batch && held < rows/8*7 }
	return paysAlone(groups, someGroups, manyGroups) && (groups < len(r.shards) || paysAlone(own.keptRows(), someKept, manyKept))
}

// consumer gives rows to a worker's own groups until that no longer pays.
func (r *regrouping) consumer(worker int, own *groups) pipeline.PushFunc {
	grouper, rows, spilling := r.newGrouper(), 0, false
	var router *keys.Router
	var pick keyPicker
	return func(b *vector.Batch) error {
		if !spilling && r.groupsAlone(own, rows) {
			rows += len(b.Rows)
			err := grouper.add(own, b)
			spilling = r.query.Pressed(own.bytes(), own.bytes()) // tables double
			return err
		}
		if r.parted.Add(int64(len(b.Rows))); router == nil {
			router, pick = r.newRouter(own)
		}
		parts := router.Split(pick(grouper.keys.Pick(b.Columns)), b.Rows)
		if spilling {
			return r.spilled.AddEach(worker, 0, b.Columns, parts)
		}
		for p, rows := range parts {
			held := r.held.At(worker, p)
			err := held.Append(b.Columns, rows)
			if pipeline.Refused(err) {
				spilling = true
				continue
			}
			if err == nil && held.Len >= heldBatches*r.query.BatchRows && !spilling {
				err = r.groupHeld(grouper, p, held, 0)
			}
			if err != nil {
				return err
			}
		}
		if spilling = spilling || r.query.Memory.Exceeds(0); spilling {
			return r.held.Drain(worker, r.spilled.Write)
		}
		return nil
	}
}

func (r *regrouping) groupsOf(partition, expected int) *groups {
	s := &r.shards[partition]
	if s.groups == nil {
		s.groups = r.newHashedGroups(expected)
	}
	return s.groups
}

func (r *regrouping) groupHeld(grouper grouper, partition int, held *pipeline.Buffer, expected int) error {
	r.shards[partition].Lock()
	defer r.shards[partition].Unlock()
	defer held.Clear()
	g, viewer := r.groupsOf(partition, expected), pipeline.NewViewer(held.Columns)
	return r.query.Batches(0, held.Len, func(from, to int) error {
		return grouper.add(g, &vector.Batch{Columns: viewer.Slice(from, to), Rows: vector.All(to - from)})
	})
}

// finish routes the workers' own groups, then completes and outputs each partition.
func (r *regrouping) finish(parts []*groups, total int64, sink *pipeline.Sink) error {
	if err := r.spilled.Seal(); err != nil {
		return err
	}
	routed := make([][][]uint32, len(parts)) // by worker, then partition
	err := r.query.Parallel(len(parts), total, func(_, i int) (err error) {
		router, pick := r.newRouter(parts[i])
		routed[i], err = parts[i].route(router, pick, len(r.shards))
		return err
	})
	if err != nil {
		return err
	}
	return r.query.Produce(sink, len(r.shards), total+r.parted.Load(), func(_, p int, next pipeline.Consumer) error {
		expected := 0
		for _, lists := range routed {
			expected += len(lists[p])
		}
		for _, held := range r.held.Partition(p) {
			expected += held.Len
		}
		merged := r.groupsOf(p, expected)
		defer func() { merged.release(); r.shards[p].groups = nil }()
		for i, part := range parts {
			if err := merged.absorb(part, routed[i][p]); err != nil {
				return err
			}
		}
		for _, held := range r.held.Partition(p) {
			if err := r.groupHeld(r.newGrouper(), p, held, expected); err != nil {
				return err
			}
		}
		return r.complete(merged, r.spilled, p, next)
	})
}
