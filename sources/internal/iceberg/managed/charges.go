package managed

import (
	"sync"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/sqlerr"
)

// charges count what a transaction keeps in memory until it ends, by the path of the file or table that it is kept for.
type charges struct {
	// pool may be nil.
	pool *memory.Pool

	mu      sync.Mutex
	account *memory.Account
	byPath  map[string]int64
}

// raise makes a path's charge at least so many bytes. A later statement's state replaces the earlier one, so charges do not add up.
// Nor do they fall, since a savepoint may bring the earlier state back.
func (c *charges) raise(path string, bytes int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	more := bytes - c.byPath[path]
	if more <= 0 || c.pool == nil {
		return nil
	}
	if c.account == nil {
		c.account, c.byPath = c.pool.NewAccount(), map[string]int64{}
	}
	if c.account.Reserve(more) != nil {
		return sqlerr.New(sqlerr.OutOfMemory, "out of memory").
			WithDetail("The transaction's changes hold %d bytes and need %d more; the limit for all queries is %d.", c.account.Used(), more, c.pool.Limit()).
			WithHint("Commit more often, or raise --memory-limit.")
	}
	c.byPath[path] = bytes
	return nil
}

func (c *charges) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.account != nil {
		c.account.Close()
	}
	c.account, c.byPath = nil, nil
}
