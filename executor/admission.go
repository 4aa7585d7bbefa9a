package executor

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/sqlerr"
)

const (
	// lightBytes is what a query may be expected to hold and still pass the queue by.
	lightBytes = 2 << 20
	// workingBytes is enough for a query of any size to spill well.
	workingBytes = 64 << 20
	maxQueued    = 1000
)

// admission queues the queries that are expected to hold much memory, so that each one's share is of some use.
type admission struct {
	room *semaphore.Weighted
	// most is the largest claim, so that a wild estimate cannot take all the room.
	most   int64
	queued atomic.Int32
}

func newAdmission(limit int64) *admission {
	return &admission{room: semaphore.NewWeighted(limit / 2), most: max(limit/16, min(workingBytes, limit/4))}
}

// enter waits for room. The caller leaves at its first row, so that a slow client keeps no one waiting. It may leave again.
func (a *admission) enter(ctx context.Context, expected float64) (leave func(), err error) {
	if expected < lightBytes {
		return func() {}, nil
	}
	claim := a.most
	if expected < float64(claim) {
		claim = int64(expected)
	}
	defer a.queued.Add(-1)
	if a.queued.Add(1) > maxQueued {
		return nil, sqlerr.New(sqlerr.OutOfMemory, "%d queries are already waiting for memory", maxQueued).WithHint("Try again, or raise --memory-limit.")
	}
	if a.room.Acquire(ctx, claim) != nil {
		return nil, context.Cause(ctx)
	}
	return sync.OnceFunc(func() { a.room.Release(claim) }), nil
}

// expectedBytes is what the planner's estimates say that a plan will hold.
func expectedBytes(p *physical.Plan) (bytes float64) {
	hold := func(rows float64, n *physical.Node) { bytes += rows * n.Estimate.Width }
	for _, shared := range p.Shared {
		hold(shared.Root.Estimate.Rows, shared.Root)
	}
	p.Walk(func(n *physical.Node) {
		switch op := n.Operator.(type) {
		case *physical.Join:
			if !op.Merging {
				hold(n.Inputs[1].Estimate.Rows, n.Inputs[1])
			}
		case *physical.Aggregate:
			if !op.Streaming {
				hold(n.Estimate.Rows, n)
			}
		case *physical.Sort:
			if op.Keep > 0 {
				hold(min(n.Estimate.Rows, float64(op.Keep)), n)
			} else {
				hold(n.Estimate.Rows, n)
			}
		}
	})
	return bytes
}
