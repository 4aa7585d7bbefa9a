// Package lock has the locks of one server, with PostgreSQL's modes. Requests wait in the order of their arrival,
// and one that would close a cycle of waits fails at once.
package lock

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

// Space says what kind of thing a Key names.
type Space uint8

// The spaces. Those of advisory locks are numbered as pg_locks.objsubid is.
const (
	Relation Space = iota
	AdvisoryInt8
	AdvisoryPair
	// Commit orders the commits that must see each other's keys in a table.
	Commit
)

// Key names what is locked.
type Key struct {
	Space Space
	ID    int64
}

// Claim is a lock in some mode.
type Claim struct {
	Key
	Mode statement.LockMode
}

// conflicts has, for each mode, a digit for each of the modes from the weakest on: 1 if the two conflict.
var conflicts = [...]string{
	statement.AccessShareLock:          "00000001",
	statement.RowShareLock:             "00000011",
	statement.RowExclusiveLock:         "00001111",
	statement.ShareUpdateExclusiveLock: "00011111",
	statement.ShareLock:                "00110111",
	statement.ShareRowExclusiveLock:    "00111111",
	statement.ExclusiveLock:            "01111111",
	statement.AccessExclusiveLock:      "11111111",
}

func conflict(a, b statement.LockMode) bool { return conflicts[a][b-1] == '1' }

// Manager is safe for concurrent use, as are its owners. The zero value is ready.
type Manager struct {
	mutex sync.Mutex
	locks map[Key]*state
}

type state struct {
	// holders has, for each mode, how often each owner holds it.
	holders [len(conflicts)]map[*Owner]int
	queue   []*request
}

type request struct {
	Claim
	owner   *Owner
	scope   Scope
	since   time.Time
	granted chan struct{}
}

// Scope is how long a lock is held.
type Scope bool

// The scopes.
const (
	Transaction Scope = false
	Session     Scope = true
)

// Owner is one session. Its locks never conflict with each other.
type Owner struct {
	manager   *Manager
	processID int32
	// transaction lists its claims in the order in which it got them, and session counts those that outlast it.
	transaction []Claim
	session     map[Claim]int
	waiting     []*request
}

// NewOwner returns an owner that holds no locks.
func (m *Manager) NewOwner(processID int32) *Owner { return &Owner{manager: m, processID: processID} }

func (m *Manager) stateOf(key Key) *state {
	if m.locks == nil {
		m.locks = map[Key]*state{}
	}
	if m.locks[key] == nil {
		m.locks[key] = &state{}
	}
	return m.locks[key]
}

// blockers lists those who hold a conflicting lock and, if queued is set, those who have waited longer for one.
func (s *state) blockers(r *request, queued bool) (owners []*Owner) {
	for mode := statement.AccessShareLock; mode <= statement.AccessExclusiveLock; mode++ {
		// One who already holds the lock goes first: those in the queue may be waiting for it.
		if queued = queued && s.holders[mode][r.owner] == 0; !conflict(r.Mode, mode) {
			continue
		}
		for holder := range s.holders[mode] {
			if holder != r.owner {
				owners = append(owners, holder)
			}
		}
	}
	for i := 0; queued && i < len(s.queue) && s.queue[i] != r; i++ {
		if other := s.queue[i]; other.owner != r.owner && conflict(r.Mode, other.Mode) {
			owners = append(owners, other.owner)
		}
	}
	return owners
}

func (s *state) grant(r *request) {
	o := r.owner
	held := s.holders[r.Mode][o]
	if r.scope == Transaction && held > o.session[r.Claim] {
		return // the transaction has it already
	}
	if s.holders[r.Mode] == nil {
		s.holders[r.Mode] = map[*Owner]int{}
	}
	if s.holders[r.Mode][o]++; r.scope == Transaction {
		o.transaction = append(o.transaction, r.Claim)
		return
	}
	if o.session == nil {
		o.session = map[Claim]int{}
	}
	o.session[r.Claim]++
}

// Try takes a lock only if that needs no wait.
func (o *Owner) Try(c Claim, scope Scope) bool {
	o.manager.mutex.Lock()
	defer o.manager.mutex.Unlock()
	s, r := o.manager.stateOf(c.Key), &request{Claim: c, owner: o, scope: scope}
	free := s.blockers(r, true) == nil
	if free {
		s.grant(r)
	}
	return free
}

// Acquire waits for a lock until ctx ends or, unless that is 0, for a timeout.
func (o *Owner) Acquire(ctx context.Context, c Claim, scope Scope, timeout time.Duration) error {
	r := &request{Claim: c, owner: o, scope: scope, since: time.Now(), granted: make(chan struct{})}
	if waits, err := o.manager.enqueue(r); !waits {
		return err
	}
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, sqlerr.New(sqlerr.LockNotAvailable, "canceling statement due to lock timeout"))
		defer cancel()
	}
	select {
	case <-r.granted:
		return nil
	case <-ctx.Done():
	}
	o.manager.mutex.Lock()
	defer o.manager.mutex.Unlock()
	if !slices.Contains(o.waiting, r) { // it was granted meanwhile
		return nil
	}
	o.manager.dequeue(r)
	o.manager.wake(c.Key)
	return context.Cause(ctx)
}

func (m *Manager) enqueue(r *request) (waits bool, _ error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	s := m.stateOf(r.Key)
	blockers := s.blockers(r, true)
	blocker := m.waitingFor(r.owner, blockers, map[*Owner]bool{})
	switch {
	case blockers == nil, blocker != nil && s.blockers(r, false) == nil: // passing the queue is better than a deadlock
		s.grant(r)
		return false, nil
	case blocker != nil:
		return false, sqlerr.New(sqlerr.DeadlockDetected, "deadlock detected").
			WithDetail("Process %d would wait for process %d, which is waiting for it.", r.owner.processID, blocker.processID)
	}
	s.queue, r.owner.waiting = append(s.queue, r), append(r.owner.waiting, r)
	return true, nil
}

// waitingFor returns one of some owners that waits for target, directly or not, or else nil.
func (m *Manager) waitingFor(target *Owner, owners []*Owner, seen map[*Owner]bool) *Owner {
	for _, o := range owners {
		if o == target {
			return o
		}
		if seen[o] {
			continue
		}
		seen[o] = true
		for _, r := range o.waiting {
			if m.waitingFor(target, m.locks[r.Key].blockers(r, true), seen) != nil {
				return o
			}
		}
	}
	return nil
}

func (m *Manager) dequeue(r *request) {
	isIt := func(other *request) bool { return other == r }
	s := m.locks[r.Key]
	s.queue, r.owner.waiting = slices.DeleteFunc(s.queue, isIt), slices.DeleteFunc(r.owner.waiting, isIt)
}

// wake grants the requests that no longer have to wait, and forgets a lock that no one wants.
func (m *Manager) wake(key Key) {
	s := m.locks[key]
	for _, r := range slices.Clone(s.queue) {
		if s.blockers(r, true) == nil {
			m.dequeue(r)
			s.grant(r)
			close(r.granted)
		}
	}
	if len(s.queue) == 0 && !slices.ContainsFunc(s.holders[:], func(h map[*Owner]int) bool { return len(h) > 0 }) {
		delete(m.locks, key)
	}
}

func (o *Owner) release(c Claim, times int) {
	holders := o.manager.locks[c.Key].holders[c.Mode]
	if holders[o] -= times; holders[o] == 0 {
		delete(holders, o)
	}
	o.manager.wake(c.Key)
}

// Mark returns what ReleaseSince takes, to give up the locks that the transaction gets from now on.
func (o *Owner) Mark() int {
	o.manager.mutex.Lock()
	defer o.manager.mutex.Unlock()
	return len(o.transaction)
}

// ReleaseSince releases the locks that the transaction has taken since a Mark, or all of them if mark is 0.
func (o *Owner) ReleaseSince(mark int) {
	o.manager.mutex.Lock()
	defer o.manager.mutex.Unlock()
	for len(o.transaction) > mark {
		last := o.transaction[len(o.transaction)-1]
		o.transaction = o.transaction[:len(o.transaction)-1]
		o.release(last, 1)
	}
}

// Unlock gives up one hold of the session's. It reports whether there was one.
func (o *Owner) Unlock(c Claim) bool {
	o.manager.mutex.Lock()
	defer o.manager.mutex.Unlock()
	if o.session[c] == 0 {
		return false
	}
	if o.session[c]--; o.session[c] == 0 {
		delete(o.session, c)
	}
	o.release(c, 1)
	return true
}

// UnlockAll gives up all of the session's holds.
func (o *Owner) UnlockAll() {
	o.manager.mutex.Lock()
	defer o.manager.mutex.Unlock()
	held := o.session
	o.session = nil
	for c, times := range held {
		o.release(c, times)
	}
}

// Count is the number of different locks that the owner holds.
func (o *Owner) Count() int {
	o.manager.mutex.Lock()
	defer o.manager.mutex.Unlock()
	return len(o.session) + len(o.transaction)
}

// Entry is a lock that is held or, if Since is set, awaited.
type Entry struct {
	Claim
	ProcessID int32
	Since     time.Time
	Blockers  []int32
}

// Entries lists all locks, in no order.
func (m *Manager) Entries() (all []Entry) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for key, s := range m.locks {
		for mode, holders := range s.holders {
			for o := range holders {
				all = append(all, Entry{Claim: Claim{key, statement.LockMode(mode)}, ProcessID: o.processID})
			}
		}
		for _, r := range s.queue {
			e := Entry{Claim: r.Claim, ProcessID: r.owner.processID, Since: r.since}
			for _, o := range s.blockers(r, true) {
				e.Blockers = append(e.Blockers, o.processID)
			}
			all = append(all, e)
		}
	}
	return all
}
