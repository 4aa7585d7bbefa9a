// Package evictable counts lazily loaded values, such as a table's deletes, against the memory limit.
//
// Unlike an entry of package metacache, such a value may take much of the limit, since it is costly to load and a scan
// needs it again for each file. It is evicted when a query lacks memory, and is then loaded again when it is next needed.
package evictable

import (
	"container/list"
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/parallel"
)

// pinnedPart is the part of the limit that values may pin together. Queries count on the rest, since they cannot take those back.
const pinnedPart = 2

// Cache accounts for values. It is safe for concurrent use. With a nil Cache, values are neither counted nor evicted.
type Cache struct {
	account *memory.Account
	// scratch holds what Borrow has lent, and lendable is what it may yet lend.
	scratch  *memory.Account
	lendable *semaphore.Weighted

	mu sync.Mutex
	// pinned is the bytes that cannot be evicted: those of the values that are in use, or that Pin is loading.
	pinned int64
	// entries has an *entry for each loaded value, the least recently used first.
	entries list.List
}

// entry is the cache's record of one loaded value. Its fields are guarded by the cache's mutex.
type entry struct {
	bytes int64
	// pins counts the callers that are using the value. element is nil once it has been evicted.
	pins    int
	element *list.Element
	forget  func()
}

// NewCache returns one whose memory comes from a pool. Call it before any query runs.
func NewCache(pool *memory.Pool) *Cache {
	c := &Cache{scratch: pool.NewAccount(), lendable: semaphore.NewWeighted(pool.Limit() / scratchPart)}
	c.account = pool.NewCacheAccount(c.shrink)
	return c
}

// Bytes is the memory that the loaded values hold.
func (c *Cache) Bytes() int64 { return c.account.Used() }

// CanPin reports whether values of so many bytes could be pinned together, if no others were.
func (c *Cache) CanPin(bytes int64) bool { return c == nil || bytes <= c.account.Limit()/pinnedPart }

func (c *Cache) shrink(bytes int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for element := c.entries.Front(); element != nil && bytes > 0; {
		e, _ := element.Value.(*entry)
		element = element.Next()
		if e.pins == 0 {
			bytes -= e.bytes
			c.evict(e)
		}
	}
}

func (c *Cache) evict(e *entry) {
	if e.element != nil {
		c.entries.Remove(e.element)
		c.account.Release(e.bytes)
		e.element = nil
		e.forget()
	}
}

func (c *Cache) unpin(e *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.pins--; e.pins == 0 {
		c.pinned -= e.bytes
	}
}

// Value is loaded when it is first needed, by one goroutine at a time. A failure is not remembered. The zero value is ready.
// All calls on one Value must give the same Cache.
type Value[T any] struct {
	// slot is apart from the Value, so that the cache does not keep the Value's owner from being collected.
	slot parallel.Lazy[*slot[T]]
}

type slot[T any] struct {
	// loading is a lock that a canceled caller need not wait for. It guards permanent.
	loading chan struct{}
	// permanent is set if the value is not counted, and stays.
	permanent bool
	// Unless it is, value and entry are guarded by the cache's mutex. entry is nil while there is no value.
	value T
	entry *entry
}

// Fixed returns a Value that could not be loaded again, and so is never evicted.
func Fixed[T any](value T) *Value[T] {
	v := &Value[T]{}
	v.slot.Set(&slot[T]{loading: make(chan struct{}, 1), permanent: true, value: value})
	return v
}

// lock returns the value's slot, with its lock for loading held.
func (v *Value[T]) lock(ctx context.Context, c *Cache) (*slot[T], error) {
	s, err := v.slot.Get(ctx, func() (*slot[T], error) {
		s := &slot[T]{loading: make(chan struct{}, 1)}
		if c != nil {
			runtime.AddCleanup(v, func(s *slot[T]) { s.discard(c) }, s)
		}
		return s, nil
	})
	if err != nil {
		return nil, err
	}
	select {
	case s.loading <- struct{}{}:
		return s, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (s *slot[T]) unlock() { <-s.loading }

func (s *slot[T]) discard(c *Cache) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.entry != nil {
		c.evict(s.entry)
	}
}

// pin returns the value if it is loaded. Otherwise unpin is nil.
func (s *slot[T]) pin(c *Cache) (value T, unpin func()) {
	if s.permanent {
		return s.value, func() {}
	} else if c == nil {
		return value, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	e := s.entry
	if e == nil {
		return value, nil
	}
	if e.pins++; e.pins == 1 {
		c.pinned += e.bytes
	}
	c.entries.MoveToBack(e.element)
	return s.value, func() { c.unpin(e) }
}

// keep stores a value whose bytes have been reserved, and pins it.
func (s *slot[T]) keep(c *Cache, value T, bytes int64) (unpin func()) {
	if c == nil {
		s.value, s.permanent = value, true
		return func() {}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	e := &entry{bytes: bytes, pins: 1, forget: func() {
		var none T
		s.value, s.entry = none, nil
	}}
	s.value, s.entry, e.element = value, e, c.entries.PushBack(e)
	c.pinned += bytes
	return func() { c.unpin(e) }
}

func (c *Cache) reserve(bytes int64) error {
	if c == nil {
		return nil
	}
	return c.account.Reserve(bytes)
}

// addPinned changes the count of pinned bytes, and reports whether that is then within its bound.
func (c *Cache) addPinned(bytes int64) bool {
	if c == nil {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pinned += bytes
	return c.CanPin(c.pinned)
}

func errPinned() error {
	return sqlerr.New(sqlerr.OutOfMemory, "out of memory").WithDetail("Too much of it holds deletes that are in use.")
}

// Get returns the value, which load gives with its size. It is for values that are small beside the limit:
// if there is no room to keep one, the caller gets it all the same.
func (v *Value[T]) Get(ctx context.Context, c *Cache, load func() (_ T, bytes int64, _ error)) (value T, _ error) {
	s, err := v.lock(ctx, c)
	if err != nil {
		return value, err
	}
	defer s.unlock()
	value, unpin := s.pin(c)
	if unpin != nil {
		unpin()
		return value, nil
	}
	value, bytes, err := load()
	if err == nil && c.reserve(bytes) == nil {
		s.keep(c, value, bytes)()
	}
	return value, err
}

// Pin returns a large value, which stays counted until unpin is called. As load builds the value, it must reserve the memory
// that it is about to take. Pin fails with 53200 if there is no room, or if more would be pinned than CanPin allows.
func (v *Value[T]) Pin(
	ctx context.Context, c *Cache, load func(reserve func(bytes int64) error) (T, error),
) (value T, unpin func(), _ error) {
	s, err := v.lock(ctx, c)
	if err != nil {
		return value, nil, err
	}
	defer s.unlock()
	if value, unpin = s.pin(c); unpin != nil {
		if !c.addPinned(0) {
			unpin()
			return value, nil, errPinned()
		}
		return value, unpin, nil
	}
	var asked, reserved int64
	defer func() { // after a panic too
		c.addPinned(-asked)
		if unpin == nil && c != nil {
			c.account.Release(reserved)
		}
	}()
	value, err = load(func(bytes int64) error {
		if asked += bytes; !c.addPinned(bytes) {
			return errPinned()
		}
		err := c.reserve(bytes)
		if err == nil {
			reserved += bytes
		}
		return err
	})
	if err != nil {
		return value, nil, err
	}
	c.addPinned(-asked) // keep counts them from here on
	asked = 0
	return value, s.keep(c, value, reserved), nil
}
