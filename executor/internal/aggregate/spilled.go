package aggregate

import (
	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/vector"
)

// complete adds a partition's spilled rows to its groups, and outputs them. If they might not fit,
// the rows and the groups so far are both partitioned again, and one piece is grouped at a time.
func (o *Operator) complete(g *groups, spilled *pipeline.Overflow, partition int, next pipeline.Consumer) error {
	rows, bytes := spilled.Size(partition)
	if rows == 0 {
		g.freeze()
		return o.newEmitter(next).emit(g, 0, g.count(), partition)
	}
	const stateBytes = 32
	count, grouper, emitter := o.query.Pieces(rows, bytes+rows*stateBytes*int64(len(o.aggregate.Calls))), o.newGrouper(), o.newEmitter(next)
	finish := func(g *groups, from *pipeline.Overflow, p int) error {
		err := from.Read(p, func(b *vector.Batch) error {
			if err := o.spillKeptRows(g); err != nil {
				return err
			}
			return grouper.add(g, b)
		})
		if err != nil {
			return err
		}
		g.freeze()
		return emitter.emit(g, 0, g.count(), partition)
	}
	if count == 1 || len(o.keyTypes) == 0 {
		return finish(g, spilled, partition)
	}
	router, pieces := keys.NewPieceRouter(o.keyTypes, count), o.query.NewOverflow(plan.TypesOf(o.columns), count)
	defer pieces.Release()
	err := spilled.Read(partition, func(b *vector.Batch) error {
		return pieces.AddEach(0, 0, b.Columns, router.Split(grouper.keys.Pick(b.Columns), b.Rows))
	})
	if err != nil {
		return err
	}
	if err := pieces.Seal(); err != nil {
		return err
	}
	routed, err := g.route(router, allKeys, count)
	for p := 0; p < count && err == nil; p++ {
		piece := o.newHashedGroups(0)
		if err = piece.absorb(g, routed[p]); err == nil {
			err = finish(piece, pieces, p)
		}
		piece.release()
	}
	return err
}

// keyPicker chooses, among all the keys, those that decide a group's partition.
type keyPicker func([]*vector.Vector) []*vector.Vector

func allKeys(all []*vector.Vector) []*vector.Vector { return all }

// route freezes the groups, and lists those of each of count partitions, by some of their keys.
func (g *groups) route(router *keys.Router, pick keyPicker, count int) ([][]uint32, error) {
	lists := make([][]uint32, count)
	for p := range lists {
		lists[p] = make([]uint32, 0, g.count()/count*9/8)
	}
	copied := g.index == nil || !g.index.holdsKeys
	if g.freeze(); copied {
		g.keys.CodeStrings() // so that absorbing them does not copy them again
	}
	viewer := pipeline.NewViewer(pick(g.keys.Columns))
	return lists, g.query.Batches(0, g.count(), func(from, to int) error {
		for i, p := range router.Labels(viewer.Slice(from, to), vector.All(to-from)) {
			lists[p] = append(lists[p], uint32(from+i))
		}
		return nil
	})
}
