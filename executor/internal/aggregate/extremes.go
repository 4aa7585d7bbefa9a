package aggregate

import (
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/vector"
)

// findExtremes is consume for min and max alone. After each batch, it tells the scan which values could still change a result.
func (o *Operator) findExtremes(grid *pipeline.Grid[groups]) error {
	for _, bound := range o.Bounds {
		bound.Reset()
	}
	return o.input.Run(o.query.NewSink(pipeline.Needs{}, func(worker int) pipeline.Consumer {
		grouper, g, soFar := o.newGrouper(), grid.At(worker, 0), &vector.Vector{}
		return pipeline.PushFunc(func(b *vector.Batch) error {
			if err := grouper.add(g, b); err != nil {
				return err
			}
			for i, bound := range o.Bounds {
				if err := g.accumulators[i].Result(soFar, 0, 1); err != nil {
					return err
				}
				if !soFar.IsNull(0) {
					bound.Tighten(soFar.Ints[0], false)
				}
			}
			return nil
		})
	}))
}
