package memory

import (
	"sync/atomic"
	"time"
)

const (
	// A query that lacks memory looks again at each retry, and gives up after patience.
	retry, patience = 5 * time.Millisecond, 30 * time.Second
	// largePart is the part of the limit from which a query is worth calling on for memory.
	largePart = 16
)

// Query describes a running query to the pool.
type Query struct {
	// Share lowers the query's share, unless it is 0.
	Share    int64
	Canceled <-chan struct{}
	// Idle runs wait, which blocks, without holding up other queries.
	Idle func(wait func())
}

type query struct {
	Query
	called chan struct{}
	// waiting counts its goroutines that wait for memory. gaveUp is set once one has waited in vain.
	waiting atomic.Int32
	gaveUp  atomic.Bool
}

// NewQueryAccount opens the account of a running query, which has a share of the pool until Close.
func (p *Pool) NewQueryAccount(q Query) *Account {
	a := p.queries.child()
	a.query = &query{Query: q, called: make(chan struct{}, 1)}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open[a] = true
	p.running.Store(int64(len(p.open)))
	return a
}

func (p *Pool) forget(a *Account) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.open, a)
	p.running.Store(int64(len(p.open)))
}

// Share is how much a query may hold before it should spill. Queries divide half of the pool: each may have what the
// others leave, and at least an equal part. The other half is room for buffers to double, and for single large values.
// No query has more than half of what all other holders leave, so it spills when another waits for memory.
func (a *Account) Share() int64 {
	p, own := a.pool, a.Used()
	fair := max(p.limit/2-(p.queries.Used()-own), p.limit/2/max(p.running.Load(), 1))
	left := p.limit - (p.Used() - p.caches.Used() - own) - p.wanted.Load()
	if fair = max(min(fair, left/2), 1); a.query.Share > 0 {
		return min(a.query.Share, fair)
	}
	return fair
}

// Exceeds reports whether so many more bytes would take the query past its share.
func (a *Account) Exceeds(more int64) bool { return a.Used()+more > a.Share() }

// IsLarge reports whether the query holds enough to be called on for memory.
func (a *Account) IsLarge() bool { return a.Used() > a.pool.limit/largePart }

// IsWanted reports whether the query is large, and another waits for memory.
func (a *Account) IsWanted() bool { return a.pool.wanted.Load() > 0 && a.IsLarge() }

// Called receives a value when IsWanted may have become true. A query that blocks for long selects on it.
func (a *Account) Called() <-chan struct{} { return a.query.called }

// await reserves bytes once other queries have given them up, unless they cannot.
func (a *Account) await(bytes int64) (reserved bool) {
	p, q := a.pool, a.query
	if q.gaveUp.Load() || a.Used() > p.limit/2 {
		return false
	}
	q.waiting.Add(1)
	defer q.waiting.Add(-1)
	p.wanted.Add(bytes)
	defer p.wanted.Add(-bytes)
	q.Idle(func() {
		for start := time.Now(); !reserved && p.callOnQueries() >= p.shortfall(bytes); reserved = a.reserveFromCaches(bytes) {
			select {
			case <-q.Canceled:
				return
			case <-time.After(retry):
			}
			if time.Since(start) > patience {
				q.gaveUp.Store(true)
				return
			}
		}
	})
	return reserved
}

// callOnQueries wakes the large queries, and returns what is held by those that can go on. Of queries that would
// all wait for each other, the last to ask thus gives up.
func (p *Pool) callOnQueries() (bytes int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for a := range p.open {
		if a.query.waiting.Load() > 0 {
			continue
		}
		if bytes += a.Used(); a.IsLarge() {
			select {
			case a.query.called <- struct{}{}:
			default:
			}
		}
	}
	return bytes
}
