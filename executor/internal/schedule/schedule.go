// Package schedule shares the cores among queries, by the time that each has used.
//
// A task runs while it has a place, and there is one for each core. Each query has a clock, which advances with
// the time that its tasks run. The pool's clock advances by the mean of the busy queries', so a query that is behind
// it is owed time. A free place goes to the query that is furthest behind, and a long task gives way between batches.
package schedule

import (
	"container/heap"
	"math"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// youth is how much time a query may use before it waits for a core, so that a short one never does.
	youth = 50 * time.Millisecond
	// credit is how far a query's clock may stray from the pool's.
	credit = 100 * time.Millisecond
	// quantum is the lead over another query at which a task gives way to it.
	quantum = 10 * time.Millisecond
	// patience is the longest that a task waits for a core. It then takes a spare place.
	patience = 200 * time.Millisecond
	// sparePerCore places let a query begin before a long task has reached the end of its batch.
	sparePerCore = 4
	// pausedPerCore bounds the tasks that have given way, since each keeps its buffers.
	pausedPerCore = 8
)

// Pool is the cores of a server.
type Pool struct {
	cores int
	made  time.Time
	// contended is set while tasks wait, or hold spare places.
	contended atomic.Bool

	mu      sync.Mutex
	clock   time.Duration
	waiting queue
	// busy counts the queries that have tasks, and paused the waiting tasks that have already begun.
	running, busy, paused int
}

// NewPool returns a pool of so many cores.
func NewPool(cores int) *Pool { return &Pool{cores: cores, made: time.Now()} }

func (p *Pool) elapsed() time.Duration { return time.Since(p.made) }

// Query is the tasks of one query. They may call it at once.
type Query struct {
	pool *Pool
	// canceled lets a task unwind without waiting for its turn.
	canceled <-chan struct{}
	// charged is the time up to which clock counts the running tasks.
	charged atomic.Int64

	// used is all the time that its tasks have run.
	clock, used    time.Duration
	tasks, running int
	// background is set if it runs behind all others. Its task may then go on until used reaches entitled.
	background bool
	entitled   time.Duration
}

// NewQuery returns a query that has used no time.
func (p *Pool) NewQuery(canceled <-chan struct{}) *Query {
	p.mu.Lock()
	defer p.mu.Unlock()
	return &Query{pool: p, canceled: canceled, clock: p.clock}
}

// NewBackgroundQuery returns a query that uses one core, and only while no other query wants it.
// So that it ends at all on a busy server, it gets a quantum each time that it has waited out its patience.
func (p *Pool) NewBackgroundQuery(canceled <-chan struct{}) *Query {
	return &Query{pool: p, canceled: canceled, background: true, used: youth}
}

// Count is the most tasks that the query should run at once.
func (q *Query) Count() int {
	if q.background {
		return 1
	}
	return q.pool.cores
}

// Enter returns when a task may begin. The task must then Leave.
func (q *Query) Enter() {
	p := q.pool
	p.mu.Lock()
	if q.charge(); q.tasks == 0 {
		p.busy++
	}
	q.tasks++
	if p.running < p.cores || p.hasSpare() && q.used < youth {
		q.start()
		p.unlock()
		return
	}
	q.wait(false)
}

// Leave gives up a task's place.
func (q *Query) Leave() {
	p := q.pool
	p.mu.Lock()
	defer p.unlock()
	q.stop()
	if q.tasks--; q.tasks == 0 {
		p.busy--
	}
	p.dispatch()
}

// Yield pauses the calling task if another query is owed its core. It is cheap enough to call for each batch,
// and does nothing outside a task.
func (q *Query) Yield() {
	p := q.pool
	if !p.contended.Load() || p.elapsed()-time.Duration(q.charged.Load()) < quantum/8 {
		return
	}
	p.mu.Lock()
	if q.charge(); q.running <= 0 || !q.mustGiveWay() {
		p.unlock()
		return
	}
	q.stop()
	p.dispatch()
	q.wait(true)
}

// Lend lets other queries have one of this query's places while wait blocks, and takes it back at once.
// So it may be called with locks held, and by goroutines that only serve a task.
func (q *Query) Lend(wait func()) {
	p := q.pool
	p.mu.Lock()
	q.stop()
	p.dispatch()
	p.unlock()
	defer func() {
		p.mu.Lock()
		q.start()
		p.unlock()
	}()
	wait()
}

func (q *Query) mustGiveWay() bool {
	switch p := q.pool; {
	case q.used < youth || p.paused >= pausedPerCore*p.cores:
		return false
	case q.background:
		return q.used >= q.entitled
	case p.running > p.cores:
		return q.clock >= p.clock
	default:
		return len(p.waiting) > 0 && q.clock > p.waiting[0].query.clock+quantum
	}
}

// charge brings the clocks up to date.
func (q *Query) charge() {
	p, now := q.pool, q.pool.elapsed()
	used := (now - time.Duration(q.charged.Swap(int64(now)))) * time.Duration(max(q.running, 0))
	q.used += used
	// Spare places add no cores, so they add nothing to a fair share.
	p.clock += used * time.Duration(p.cores) / time.Duration(max(p.running, p.cores)*max(p.busy, 1))
	if q.clock = min(max(q.clock+used, p.clock-credit), p.clock+credit); !p.contended.Load() {
		q.clock = p.clock // no one has gone without
	}
	if q.background {
		q.clock = math.MaxInt64 / 2 // which puts it last among those that wait
	}
}

func (q *Query) start() {
	q.charge()
	q.running++
	q.pool.running++
}

func (q *Query) stop() {
	q.charge()
	q.running--
	q.pool.running--
}

// wait unlocks the pool, and returns when the task has a place.
func (q *Query) wait(paused bool) {
	p := q.pool
	w := &waiter{query: q, clock: q.clock, paused: paused, begun: make(chan struct{})}
	if heap.Push(&p.waiting, w); paused {
		p.paused++
	}
	p.dispatch()
	p.unlock()
	ticker := time.NewTicker(patience)
	defer ticker.Stop()
	for {
		select {
		case <-w.begun:
			return
		case <-q.canceled:
			p.hurry(w, true)
		case <-ticker.C:
			// A paused task may hold a lock on which all the running ones wait.
			p.hurry(w, paused)
		}
	}
}

// hurry gives a waiting task a spare place. If it must, it does so though there is none.
func (p *Pool) hurry(w *waiter, must bool) {
	p.mu.Lock()
	defer p.unlock()
	if w.index >= 0 && (must || p.hasSpare()) {
		p.admit(w)
	}
}

func (p *Pool) hasSpare() bool { return p.running < (1+sparePerCore)*p.cores }

// dispatch gives the free cores to the tasks that are owed most.
func (p *Pool) dispatch() {
	for p.running < p.cores && len(p.waiting) > 0 {
		p.admit(p.waiting[0])
	}
}

func (p *Pool) admit(w *waiter) {
	if heap.Remove(&p.waiting, w.index); w.paused {
		p.paused--
	}
	w.query.start()
	w.query.entitled = w.query.used + quantum
	close(w.begun)
}

func (p *Pool) unlock() {
	p.contended.Store(p.running > p.cores || len(p.waiting) > 0)
	p.mu.Unlock()
}
