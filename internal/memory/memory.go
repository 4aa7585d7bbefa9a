// Package memory accounts for a server's memory against one limit.
//
// Accounts form a tree. Under the pool are the caches, which give their memory up on demand; the queries, which
// spill once they pass a share; and the sessions, whose temporary tables and cursors go to files past a part of the limit.
package memory

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/pail/pail/internal/sqlerr"
)

// sessionsPart is the part of the limit that all sessions together may keep between statements.
const sessionsPart = 8

// hugePart is the part of the limit beyond which one allocation, on top of garbage, could take the process well past it.
// A holder of twice that much does so by smaller steps, since each leaves the copy that it has outgrown as garbage.
const hugePart, hugeStepPart = 6, 16

// Pool is the memory of a whole server.
type Pool struct {
	limit                          int64
	all, caches, queries, sessions Account
	// reclaimers give up the caches' memory, in this order.
	reclaimers []func(bytes int64)

	// running counts the queries, and wanted the bytes that they wait for.
	running, wanted atomic.Int64
	mu              sync.Mutex
	open            map[*Account]bool
}

// NewPool returns a pool of limit bytes.
func NewPool(limit int64) *Pool {
	p := &Pool{limit: limit, open: map[*Account]bool{}}
	p.all.pool = p
	for _, branch := range []*Account{&p.caches, &p.queries, &p.sessions} {
		branch.pool, branch.parent = p, &p.all
	}
	return p
}

// Limit is the number of bytes that may be reserved.
func (p *Pool) Limit() int64 { return p.limit }

// Used is the number of bytes reserved.
func (p *Pool) Used() int64 { return p.all.Used() }

// Account is the memory of one holder, with that of the accounts under it. It is safe for concurrent use.
type Account struct {
	pool       *Pool
	parent     *Account
	used, peak atomic.Int64
	// query is nil unless the account is a running query's.
	query *query
}

// NewAccount opens an account for memory that is needed until it is released.
func (p *Pool) NewAccount() *Account { return p.all.child() }

// NewCacheAccount opens the account of a cache, whose reclaim gives up memory when a query lacks it. Call it before any query runs.
func (p *Pool) NewCacheAccount(reclaim func(bytes int64)) *Account {
	p.reclaimers = append(p.reclaimers, reclaim)
	return p.caches.child()
}

// NewSessionAccount opens an account for what outlives a statement. Its holder asks SessionsCanKeep first.
func (p *Pool) NewSessionAccount() *Account { return p.sessions.child() }

// SessionsCanKeep reports whether the sessions would stay within their part of the limit with so many more bytes.
func (p *Pool) SessionsCanKeep(bytes int64) bool {
	return p.sessions.Used()+bytes <= p.limit/sessionsPart
}

func (a *Account) child() *Account { return &Account{pool: a.pool, parent: a} }

// Reserve takes bytes from the pool, if need be from its caches, or fails with 53200. A query first waits for others to spill or end.
func (a *Account) Reserve(bytes int64) error {
	if a.reserveFromCaches(bytes) || a.query != nil && a.await(bytes) {
		if limit := a.pool.limit; bytes > limit/hugePart || bytes > limit/hugeStepPart && a.Used() > 2*limit/hugePart {
			runtime.GC() // the collector runs beside allocation, so it would be too late for one so large
		}
		return nil
	}
	return sqlerr.New(sqlerr.OutOfMemory, "out of memory").
		WithDetail("The query holds %d bytes and needs %d more; the limit for all queries is %d.", a.Used(), bytes, a.pool.limit).
		WithHint("Raise --memory-limit.")
}

func (a *Account) reserveFromCaches(bytes int64) bool {
	if a.ReserveSpare(bytes) {
		return true
	}
	for _, reclaim := range a.pool.reclaimers {
		if reclaim(a.pool.shortfall(bytes)); a.ReserveSpare(bytes) {
			return true
		}
	}
	return false
}

func (p *Pool) shortfall(bytes int64) int64 { return bytes - (p.limit - p.Used()) }

// ReserveSpare takes bytes that nothing else holds, and reports whether there were so many.
func (a *Account) ReserveSpare(bytes int64) bool {
	all := &a.pool.all
	if all.used.Add(bytes) > a.pool.limit && bytes > 0 {
		all.used.Add(-bytes)
		return false
	}
	for above := a.parent; above != all; above = above.parent {
		above.used.Add(bytes)
	}
	used := a.used.Add(bytes)
	for peak := a.peak.Load(); used > peak && !a.peak.CompareAndSwap(peak, used); {
		peak = a.peak.Load()
	}
	return true
}

// Release gives bytes back.
func (a *Account) Release(bytes int64) {
	for ; a != nil; a = a.parent {
		a.used.Add(-bytes)
	}
}

// Limit is the pool's.
func (a *Account) Limit() int64 { return a.pool.limit }

// Used is what the account holds.
func (a *Account) Used() int64 { return a.used.Load() }

// Peak is the most that the account has held.
func (a *Account) Peak() int64 { return a.peak.Load() }

// Close gives back all that is still held.
func (a *Account) Close() {
	if a.Release(a.Used()); a.query != nil {
		a.pool.forget(a)
	}
}

// Holding follows the size of one growing structure, for one goroutine at a time.
type Holding struct {
	account *Account
	bytes   int64
}

// NewHolding returns a holding of no bytes.
func (a *Account) NewHolding() Holding { return Holding{account: a} }

// Bytes is what is held.
func (h *Holding) Bytes() int64 { return h.bytes }

// Resize reserves or releases the difference from the previous size.
func (h *Holding) Resize(bytes int64) error {
	if bytes == h.bytes {
		return nil
	}
	if err := h.account.Reserve(bytes - h.bytes); err != nil {
		return err
	}
	h.bytes = bytes
	return nil
}

// Release gives back all that is held.
func (h *Holding) Release() {
	h.account.Release(h.bytes)
	h.bytes = 0
}
