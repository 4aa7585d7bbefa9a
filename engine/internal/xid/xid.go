// Package xid gives transactions the IDs that pg_current_xact_id and related functions show, and remembers how each ended.
// The IDs play no part in isolation: no row holds one.
package xid

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/pail/pail/internal/sqlerr"
)

// abortsRemembered is how many aborted transactions are remembered. The outcome of any older transaction is unknown.
const abortsRemembered = 1 << 16

// Registry assigns an ID to each transaction that writes or asks for one. It is safe for concurrent use.
type Registry struct {
	mutex sync.Mutex
	// known is the first ID whose outcome is known.
	next, known int64
	running     map[int64]bool
	aborted     []int64
}

// NewRegistry counts from the clock's milliseconds, so that IDs go on rising after a restart.
func NewRegistry() *Registry {
	first := time.Now().UnixMilli()
	return &Registry{next: first, known: first, running: map[int64]bool{}}
}

// Begin returns a transaction that has no ID yet.
func (r *Registry) Begin() *Transaction { return &Transaction{all: r} }

// Transaction is one transaction's entry in a Registry. It implements function.Transaction.
type Transaction struct {
	all *Registry
	// The mutex of all guards these. id and horizon are 0 until they are asked for.
	id, horizon int64
	ended       bool
}

// ID returns 0 if the transaction has none, unless assign is set.
func (t *Transaction) ID(assign bool) int64 {
	all := t.all
	all.mutex.Lock()
	defer all.mutex.Unlock()
	if t.id == 0 && assign {
		t.id, all.next = all.next, all.next+1
		if !t.ended {
			all.running[t.id] = true
		}
	}
	return t.id
}

// Horizon returns the transaction's ID, or else the next to be assigned. Later calls return the same value.
func (t *Transaction) Horizon() int64 {
	t.all.mutex.Lock()
	defer t.all.mutex.Unlock()
	if t.horizon == 0 {
		t.horizon = cmp.Or(t.id, t.all.next)
	}
	return t.horizon
}

// Running returns the IDs of all transactions in progress, and the next to be assigned.
func (t *Transaction) Running() (ids []int64, next int64) {
	t.all.mutex.Lock()
	defer t.all.mutex.Unlock()
	return slices.Sorted(maps.Keys(t.all.running)), t.all.next
}

// Status implements pg_xact_status. It is empty for an ID whose outcome has been forgotten.
func (t *Transaction) Status(id int64) (string, error) {
	all := t.all
	all.mutex.Lock()
	defer all.mutex.Unlock()
	switch {
	case id >= all.next:
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "transaction ID %d is in the future", id)
	case all.running[id]:
		return "in progress", nil
	case id < all.known:
		return "", nil
	case slices.Contains(all.aborted, id):
		return "aborted", nil
	}
	return "committed", nil
}

// End records whether the transaction committed.
func (t *Transaction) End(committed bool) {
	all := t.all
	all.mutex.Lock()
	defer all.mutex.Unlock()
	delete(all.running, t.id)
	t.ended = true
	if committed || t.id == 0 {
		return
	}
	if all.aborted = append(all.aborted, t.id); len(all.aborted) > abortsRemembered {
		all.known, all.aborted = max(all.known, all.aborted[0]+1), all.aborted[1:]
	}
}
