// Package results keeps the results of queries, and lets identical queries that run at the same time run once.
package results

import (
	"container/list"
	"context"
	"slices"
	"sync"

	"github.com/pail/pail/internal/digest"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

const (
	// A result is kept only if it takes at most one part in largestPart of the cache, and at most largestResult.
	largestPart   = 8
	largestResult = 32 << 20
	// entryBytes is about what a result takes besides its rows.
	entryBytes = 1 << 10
)

// Cache is safe for concurrent use. Its memory is reserved from the pool that queries use, and given up when they need it.
type Cache struct {
	limit   int64
	account *memory.Account

	mu      sync.Mutex
	entries map[digest.Sum]*result
	// kept has the least recently used result in front.
	kept list.List
	// running has the executions that identical queries wait for.
	running map[digest.Sum]*Recording
}

type result struct {
	key      Key
	batches  []*vector.Batch
	warnings []*sqlerr.Error
	bytes    int64
	element  *list.Element
	// readers counts its open Replays. Dropping it would free nothing until they end.
	readers int
}

// NewCache returns a cache of at most limit bytes, or nil if that is 0.
func NewCache(limit int64, pool *memory.Pool) *Cache {
	if limit <= 0 {
		return nil
	}
	c := &Cache{limit: limit, entries: map[digest.Sum]*result{}, running: map[digest.Sum]*Recording{}}
	c.account = pool.NewCacheAccount(func(bytes int64) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.shrinkTo(c.account.Used() - bytes)
	})
	return c
}

// Bytes is the memory of the results that are kept, or being recorded. c may be nil.
func (c *Cache) Bytes() int64 {
	if c == nil {
		return 0
	}
	return c.account.Used()
}

// Get returns a result if there is one, and otherwise a recording for the caller to give the rows of its own execution.
// If an identical query is running, it first waits for that one, unless that fails or has a slow client.
func (c *Cache) Get(ctx context.Context, key Key, columns []types.Type) (*Replay, *Recording, error) {
	for waited := false; ; waited = true {
		c.mu.Lock()
		if found := c.entries[key.sum]; found != nil && slices.Equal(found.key.functions, key.functions) {
			defer c.mu.Unlock()
			found.readers++
			c.kept.MoveToBack(found.element)
			return &Replay{cache: c, result: found}, nil, nil
		}
		first := c.running[key.sum]
		if first == nil || waited || !slices.Equal(first.key.functions, key.functions) {
			defer c.mu.Unlock()
			r := &Recording{cache: c, result: result{key: key}, columns: columns, awaited: make(chan struct{})}
			if first == nil {
				c.running[key.sum] = r
			}
			return nil, r, nil
		}
		c.mu.Unlock()
		select {
		case <-first.awaited:
		case <-ctx.Done():
			return nil, nil, context.Cause(ctx)
		}
	}
}

// reserve finds room for more of a result, by dropping the least recently used.
func (c *Cache) reserve(bytes int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.shrinkTo(c.limit - bytes)
	return c.account.Used()+bytes <= c.limit && c.account.ReserveSpare(bytes)
}

func (c *Cache) shrinkTo(bytes int64) {
	for element := c.kept.Front(); element != nil && c.account.Used() > bytes; {
		r, _ := element.Value.(*result)
		if element = element.Next(); r.readers == 0 {
			c.drop(r)
		}
	}
}

func (c *Cache) drop(r *result) {
	c.kept.Remove(r.element)
	delete(c.entries, r.key.sum)
	c.account.Release(r.bytes)
}

// keep takes over a result's memory, unless one with its key is being read.
func (c *Cache) keep(r *result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if other := c.entries[r.key.sum]; other != nil && other.readers > 0 {
		c.account.Release(r.bytes)
		return
	} else if other != nil {
		c.drop(other)
	}
	c.entries[r.key.sum], r.element = r, c.kept.PushBack(r)
}

// Replay reads a kept result. It serves one goroutine, which must Close it.
type Replay struct {
	cache  *Cache
	result *result
	next   int
}

// Warnings are those that the execution gave.
func (r *Replay) Warnings() []*sqlerr.Error { return r.result.warnings }

// Next returns a batch that must not be changed, or nil at the end.
func (r *Replay) Next() *vector.Batch {
	if r.next == len(r.result.batches) {
		return nil
	}
	r.next++
	return r.result.batches[r.next-1]
}

// Close lets the result be dropped.
func (r *Replay) Close() {
	r.cache.mu.Lock()
	defer r.cache.mu.Unlock()
	r.result.readers--
}
