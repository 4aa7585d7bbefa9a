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
	// shared is for what all the transaction's states have in common. copies is for what each statement makes anew.
	shared, copies ledger
	// kept has, for each open savepoint, the copies that were made since the savepoint before it.
	kept []ledger
}

// ledger has bytes by path.
type ledger map[string]int64

// raise makes a path's charge at least so many bytes. It does not fall, since a savepoint may bring an earlier state back.
func (c *charges) raise(path string, bytes int64) error { return c.raiseIn(&c.shared, path, bytes) }

// raiseCopy is raise for a value that replaces an earlier statement's. The two add up only if a savepoint keeps the earlier one.
func (c *charges) raiseCopy(path string, bytes int64) error { return c.raiseIn(&c.copies, path, bytes) }

func (c *charges) raiseIn(l *ledger, path string, bytes int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	more := bytes - (*l)[path]
	if more <= 0 || c.pool == nil {
		return nil
	}
	if c.account == nil {
		c.account = c.pool.NewAccount()
	}
	if c.account.Reserve(more) != nil {
		return sqlerr.New(sqlerr.OutOfMemory, "out of memory").
			WithDetail("The transaction's changes hold %d bytes and need %d more; the limit for all queries is %d.", c.account.Used(), more, c.pool.Limit()).
			WithHint("Commit more often, release savepoints, or raise --memory-limit.")
	}
	if *l == nil {
		*l = ledger{}
	}
	(*l)[path] = bytes
	return nil
}

// KeepSavepoints follows each change in the number of the transaction's open savepoints.
func (w *Txn) KeepSavepoints(count int) {
	c := &w.unsaved
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.kept) < count {
		c.kept, c.copies = append(c.kept, c.copies), nil
	}
	for ; len(c.kept) > count; c.kept = c.kept[:len(c.kept)-1] {
		earlier := c.kept[len(c.kept)-1]
		if earlier == nil {
			continue
		}
		for path, bytes := range c.copies { // of two copies, only one lives on
			c.account.Release(min(bytes, earlier[path]))
			earlier[path] = max(bytes, earlier[path])
		}
		c.copies = earlier
	}
}

func (c *charges) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.account != nil {
		c.account.Close()
	}
	c.account, c.shared, c.copies, c.kept = nil, nil, nil, nil
}
