package pipeline

import (
	"sync/atomic"
	"time"
)

const (
	// A task waits so long for a core before it takes a spare place, unless its query is young.
	youth, patience = 50 * time.Millisecond, 200 * time.Millisecond
	sparePerCore    = 4
)

// Pool is the right to use a core, shared by all queries. A worker holds a place for one task, so queries take turns.
// A task may be long, so there are spare places, whose holders share the cores as Go's scheduler sees fit.
type Pool struct{ cores, spare chan struct{} }

// NewPool returns a pool for so many cores.
func NewPool(threads int) Pool {
	return Pool{cores: make(chan struct{}, threads), spare: make(chan struct{}, sparePerCore*threads)}
}

// enter takes a place, unless stop comes first.
func (q *Query) enter(stop <-chan struct{}) bool {
	select {
	case q.Pool.cores <- struct{}{}:
		return true
	default:
	}
	var spare chan struct{}
	if time.Since(q.Started) < youth {
		spare = q.Pool.spare
	}
	timer := time.NewTimer(patience)
	defer timer.Stop()
	for {
		select {
		case q.Pool.cores <- struct{}{}:
			return true
		case spare <- struct{}{}:
			q.sparePlaces.Add(1)
			return true
		case <-timer.C:
			spare = q.Pool.spare
		case <-stop:
			return false
		}
	}
}

// leave gives up any one of the query's places: a spare one, if it has one.
func (q *Query) leave() {
	switch {
	case takeOne(&q.placeless):
	case takeOne(&q.sparePlaces):
		<-q.Pool.spare
	default:
		<-q.Pool.cores
	}
}

func takeOne(count *atomic.Int32) bool {
	for n := count.Load(); n > 0; n = count.Load() {
		if count.CompareAndSwap(n, n-1) {
			return true
		}
	}
	return false
}

// Idle gives up the calling task's place while wait blocks. A canceled query does not wait to get one back.
func (q *Query) Idle(wait func()) {
	q.leave()
	defer func() {
		if !q.enter(q.Context.Done()) {
			q.placeless.Add(1)
		}
	}()
	wait()
}
