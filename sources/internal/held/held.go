// Package held counts a value that statements share, such as a table's list of files, for as long as any of them holds it.
//
// The metadata cache cannot do that: it declines a large value, and may drop one that is still in use.
package held

import (
	"sync"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/sqlerr"
)

// step is the size from which a value is reserved, and by which the reservation then changes.
const step = 64 << 10

// Size is the memory of one value. It is reserved once, however many hold the value. It is safe for concurrent use.
type Size struct {
	mu      sync.Mutex
	bytes   int64
	holders int
	// reserved serves only while there are holders.
	reserved memory.Holding
}

// NewSize returns that of a value which nothing holds yet.
func NewSize(bytes int64) *Size { return &Size{bytes: bytes} }

// Bytes is the size now.
func (s *Size) Bytes() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bytes
}

// Grow comes before the value takes so many more bytes. It fails with 53200 if the value is held and there is no room.
func (s *Size) Grow(bytes int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.holders > 0 {
		if err := s.reserve(s.bytes + bytes); err != nil {
			return err
		}
	}
	s.bytes += bytes
	return nil
}

// Shrink undoes a Grow.
func (s *Size) Shrink(bytes int64) { _ = s.Grow(-bytes) } // giving memory back never fails

func (s *Size) reserve(bytes int64) error {
	if s.reserved.Resize(bytes/step*step) == nil {
		return nil
	}
	return sqlerr.New(sqlerr.OutOfMemory, "out of memory").
		WithDetail("There is no room for a table's list of files, which takes at least %d bytes.", bytes).
		WithHint("Raise --memory-limit, or compact the table.")
}

func (s *Size) hold(pool *memory.Pool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.holders == 0 {
		s.reserved = pool.NewAccount().NewHolding()
		if err := s.reserve(s.bytes); err != nil {
			return err
		}
	}
	s.holders++
	return nil
}

func (s *Size) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.holders--; s.holders == 0 {
		s.reserved.Release()
	}
}

// Set is the values that one statement or transaction holds. It is safe for concurrent use.
type Set struct {
	mu sync.Mutex
	// pool is nil once the set is released.
	pool  *memory.Pool
	sizes map[string]*Size
}

// NewSet returns an empty one. The caller must Release it.
func NewSet(pool *memory.Pool) *Set { return &Set{pool: pool, sizes: map[string]*Size{}} }

// Hold adds a value in place of any that has its key, or fails with 53200. A transaction that opens the same value anew
// in each statement thus counts only the latest copy. After Release it does nothing.
func (s *Set) Hold(key string, size *Size) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	earlier := s.sizes[key]
	if s.pool == nil || earlier == size {
		return nil
	}
	if earlier != nil {
		earlier.release()
		delete(s.sizes, key)
	}
	err := size.hold(s.pool)
	if err == nil {
		s.sizes[key] = size
	}
	return err
}

// Release lets go of them all.
func (s *Set) Release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, size := range s.sizes {
		size.release()
	}
	s.pool, s.sizes = nil, nil
}
