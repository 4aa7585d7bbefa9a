// Package evictable counts lazily loaded values, such as a table's deletes, against the memory limit.
//
// Unlike an entry of package metacache, such a value may take any part of the limit, since it is costly to load and a scan
// needs it again for each file. It is evicted when a query lacks memory, and is then loaded again when it is next needed.
package evictable

import (
	"container/list"
	"context"
	"runtime"
	"sync"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/sources/internal/parallel"
)

// Cache accounts for values. It is safe for concurrent use. With a nil Cache, values are neither counted nor evicted.
type Cache struct {
	account *memory.Account

	mu sync.Mutex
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
	c := &Cache{}
	c.account = pool.NewCacheAccount(c.shrink)
	return c
}

// Bytes is the memory that the loaded values hold.
func (c *Cache) Bytes() int64 { return c.account.Used() }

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
	e.pins--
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
	e.pins++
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
	return func() { c.unpin(e) }
}

func (c *Cache) reserve(bytes int64) error {
	if c == nil {
		return nil
	}
	return c.account.Reserve(bytes)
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

// Pin returns a value of any size, which stays counted until unpin is called. As load builds the value,
// it must reserve the memory that it is about to take, which fails with 53200 if there is no room.
func (v *Value[T]) Pin(
	ctx context.Context, c *Cache, load func(reserve func(bytes int64) error) (T, error),
) (value T, unpin func(), _ error) {
	s, err := v.lock(ctx, c)
	if err != nil {
		return value, nil, err
	}
	defer s.unlock()
	if value, unpin = s.pin(c); unpin != nil {
		return value, unpin, nil
	}
	var reserved int64
	defer func() { // after a panic too
		if unpin == nil && c != nil {
			c.account.Release(reserved)
		}
	}()
	value, err = load(func(bytes int64) error {
		err := c.reserve(bytes)
		if err == nil {
			reserved += bytes
		}
		return err
	})
	if err != nil {
		return value, nil, err
	}
	return value, s.keep(c, value, reserved), nil
}
