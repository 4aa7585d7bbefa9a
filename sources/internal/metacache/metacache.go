// Package metacache keeps what has been learned of files between statements: footers, surveys, manifests and the like.
package metacache

import (
	"math"

	"github.com/maypok86/otter/v2"

	"github.com/pail/pail/internal/memory"
)

const (
	// The cache holds at most one part in poolShare of the memory limit, and at most maxBytes.
	poolShare = 8
	maxBytes  = 1 << 30
	// entryBytes is about what an entry takes besides its value.
	entryBytes = 200
)

// Cache is safe for concurrent use. Its memory is reserved from the pool that queries use, and given up when they need it.
type Cache struct {
	// entries has keys and values of many types. Get and Put give them theirs back.
	entries *otter.Cache[any, entry]
	account *memory.Account
	scope   string
}

type entry struct {
	value any
	bytes uint32
}

// New returns an empty cache.
func New(pool *memory.Pool) *Cache {
	c := &Cache{}
	c.entries = otter.Must(&otter.Options[any, entry]{
		MaximumWeight:    uint64(max(min(pool.Limit()/poolShare, maxBytes), 1)),
		Weigher:          func(_ any, e entry) uint32 { return e.bytes },
		OnAtomicDeletion: func(e otter.DeletionEvent[any, entry]) { c.account.Release(int64(e.Value.bytes)) },
		Executor:         func(maintain func()) { maintain() },
	})
	c.account = pool.NewCacheAccount(c.shrink)
	return c
}

// Scoped returns the part of the cache that has a name. Parts share their memory, but no entry. The first one's name is empty.
func (c *Cache) Scoped(scope string) *Cache { return &Cache{c.entries, c.account, scope} }

// Bytes is the memory that all parts hold.
func (c *Cache) Bytes() int64 { return c.account.Used() }

// shrink drops the coldest entries.
func (c *Cache) shrink(bytes int64) {
	var cold []any
	for e := range c.entries.Coldest() {
		if bytes <= 0 {
			break
		}
		cold, bytes = append(cold, e.Key), bytes-int64(e.Value.bytes)
	}
	for _, key := range cold {
		c.entries.Invalidate(key)
	}
}

// typedKey keeps apart the entries that have equal keys but values of different types.
type typedKey[K comparable, V any] struct {
	scope string
	key   K
}

// Get returns the value of a type that was put under a key, if it is still there.
func Get[V any, K comparable](c *Cache, key K) (value V, ok bool) {
	e, _ := c.entries.GetIfPresent(typedKey[K, V]{c.scope, key})
	value, ok = e.value.(V)
	return value, ok
}

// Put offers a value of about so many bytes, in place of any that has its key. The cache may decline it.
func Put[V any, K comparable](c *Cache, key K, value V, bytes int64) {
	bytes += entryBytes
	if bytes > math.MaxUint32 || uint64(bytes) > c.entries.GetMaximum() || !c.account.ReserveSpare(bytes) {
		c.entries.Invalidate(typedKey[K, V]{c.scope, key})
		return
	}
	c.entries.Set(typedKey[K, V]{c.scope, key}, entry{value, uint32(bytes)})
}
