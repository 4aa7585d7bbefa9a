// Package decoded keeps the decoded columns of files between queries.
package decoded

import (
	"container/list"
	"math"
	"sync"
	"sync/atomic"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/sources/internal/storage"
)

const (
	// A column is decoded whole once queries have asked for one in payingShare of its rows.
	payingShare = 16
	// maxGhosts bounds the columns that are remembered but not kept.
	maxGhosts = 1 << 16
)

// Key names one column of one block, in one version of a file.
type Key struct {
	File          storage.File
	Block, Column int
}

// Cache is safe for concurrent use. Its memory is reserved from the pool that queries use, and given up when they need it.
//
// When it is full, a column gets in only by displacing those that have not been used since
// its own previous use. One large scan thus displaces nothing, however often it is repeated.
type Cache struct {
	limit   int64
	account *memory.Account

	mu      sync.Mutex
	entries map[Key]*entry
	// kept and ghosts have the least recently used entry in front.
	kept, ghosts list.List
	size, clock  int64
	hits, misses int64
}

type entry struct {
	key     Key
	element *list.Element
	column  *Column // nil for a ghost
	// used is the time of its last use, and bytes its size if it has ever been decoded.
	used, bytes int64
	// asked counts the rows read from the file instead.
	asked atomic.Int64
	// claimed is set while the column is being decoded, and stays set if that failed and would again.
	claimed bool
	// readers counts the uses that have the column. Dropping it would free nothing until they end.
	readers int
}

// NewCache returns a cache of at most limit bytes, or nil if that is 0.
func NewCache(limit int64, pool *memory.Pool) *Cache {
	if limit <= 0 {
		return nil
	}
	c := &Cache{limit: limit, entries: map[Key]*entry{}}
	c.account = pool.NewCacheAccount(c.shrink)
	return c
}

// Usage counts the uses that found their column kept and those that did not, and the bytes kept. c may be nil.
func (c *Cache) Usage() (hits, misses, bytes int64) {
	if c == nil {
		return 0, 0, 0
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.hits, c.misses, c.size
}

// Use is one reader's use of a column. It serves one goroutine, which must Close it.
type Use struct {
	cache    *Cache
	entry    *entry
	column   *Column
	previous int64
	declined bool
}

// Use notes that a reader wants a column.
func (c *Cache) Use(key Key) *Use {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	switch {
	case e == nil:
		e = &entry{key: key}
		c.entries[key] = e
		c.remember(e)
		c.misses++
	case e.column == nil:
		c.misses++
		c.ghosts.MoveToBack(e.element)
	default:
		c.kept.MoveToBack(e.element)
		c.hits++
	}
	use := &Use{cache: c, entry: e, previous: e.used}
	use.take()
	c.clock++
	e.used = c.clock
	return use
}

// Hit reports whether the column was kept.
func (u *Use) Hit() bool { return u.column != nil }

// Declined reports whether this use will not bring the column into the cache, however many rows it asks for.
func (u *Use) Declined() bool { return u.declined }

// take gives the use its column, if that is kept.
func (u *Use) take() {
	if u.column = u.entry.column; u.column != nil {
		u.entry.readers++
	}
}

// Close lets the column be dropped.
func (u *Use) Close() {
	if u.column != nil {
		u.cache.mu.Lock()
		defer u.cache.mu.Unlock()
		u.entry.readers--
		u.column = nil
	}
}

// Has reports whether a column is kept now. That is no use of it.
func (c *Cache) Has(key Key) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	return e != nil && e.column != nil
}

func (c *Cache) remember(e *entry) {
	if e.element = c.ghosts.PushBack(e); c.ghosts.Len() > maxGhosts {
		oldest, _ := c.ghosts.Remove(c.ghosts.Front()).(*entry)
		delete(c.entries, oldest.key)
	}
}

// Source is how a column gets into the cache.
type Source struct {
	Rows int64
	// Bytes is about the size of the decoded values.
	Bytes int64
	// Decode reads all of the column. Its error only keeps the column out.
	Decode func() (*Column, error)
}

// Column returns the kept column, or else nil, and the caller then reads so many rows from the file.
func (u *Use) Column(rows int, source func() Source) *Column {
	if u.column != nil || u.declined {
		return u.column
	}
	s := source()
	if u.entry.asked.Add(int64(rows))*payingShare < s.Rows {
		return nil
	}
	if u.declined = true; u.cache.claim(u, s.Bytes) {
		if column, err := s.Decode(); err == nil {
			u.cache.keep(u, column)
		} else if storage.Interrupted(err) {
			u.cache.unclaim(u)
		}
	}
	return u.column
}

// claim reports whether the caller should decode a column, for which there is room.
func (c *Cache) claim(u *Use, bytes int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if u.take(); u.column != nil || u.entry.claimed || !c.makeRoom(max(bytes, u.entry.bytes), u.previous) {
		return false
	}
	u.entry.claimed = true
	return true
}

func (c *Cache) unclaim(u *Use) {
	c.mu.Lock()
	defer c.mu.Unlock()
	u.entry.claimed = false
}

func (c *Cache) keep(u *Use, column *Column) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := u.entry
	if e.claimed, e.bytes = false, column.bytes; c.entries[e.key] != e || !c.makeRoom(e.bytes, u.previous) || !c.account.ReserveSpare(e.bytes) {
		return
	}
	c.ghosts.Remove(e.element)
	e.column, e.element, c.size = column, c.kept.PushBack(e), c.size+e.bytes
	u.take()
}

// makeRoom drops columns last used before a time until so many bytes fit, and reports whether they do.
func (c *Cache) makeRoom(bytes, before int64) bool {
	for bytes <= c.limit && c.size+bytes > c.limit && c.dropOldest(before) {
	}
	return c.size+bytes <= c.limit
}

func (c *Cache) dropOldest(before int64) bool {
	for element := c.kept.Front(); element != nil; element = element.Next() {
		switch e, _ := element.Value.(*entry); {
		case e.used >= before:
			return false
		case e.readers == 0:
			c.drop(e)
			return true
		}
	}
	return false
}

func (c *Cache) drop(e *entry) {
	c.kept.Remove(e.element)
	c.account.Release(e.column.bytes)
	c.size, e.column = c.size-e.column.bytes, nil
	e.asked.Store(0)
	c.remember(e)
}

// shrink gives up at least so many bytes, if it has them.
func (c *Cache) shrink(bytes int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for target := c.size - bytes; c.size > target && c.dropOldest(math.MaxInt64); {
	}
}
