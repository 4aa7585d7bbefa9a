package engine

import (
	"context"
	"slices"
	"time"

	"github.com/pail/pail/engine/internal/classify"
	"github.com/pail/pail/engine/internal/lock"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources"
)

// maxLocks is how many different locks a session may hold and still take an advisory one.
const maxLocks = 100_000

func relationClaim(r sources.Lockable, mode statement.LockMode) lock.Claim {
	return lock.Claim{Key: lock.Key{Space: lock.Relation, ID: int64(r.OID)}, Mode: mode}
}

// acquire takes a relation's lock for the transaction, and reports whether it had to wait.
func (t *task) acquire(ctx context.Context, r sources.Lockable, mode statement.LockMode) (waited bool, _ error) {
	claim, locks := relationClaim(r, mode), t.session.locks
	if locks.Try(claim, lock.Transaction) {
		return false, nil
	}
	return true, locks.Acquire(ctx, claim, lock.Transaction, t.settings.LockTimeout)
}

// lockTable is acquire for a name. It does nothing if no relation has that name.
func (t *task) lockTable(ctx context.Context, name statement.Name, mode statement.LockMode) (waited bool, _ error) {
	if r, ok := t.snapshot.Lockable(name); ok {
		return t.acquire(ctx, r, mode)
	}
	return false, nil
}

// lockBound takes the locks of a bound statement. If it had to wait, the statement is stale: it must be bound again,
// so that it sees what the lock's holder has committed.
func (t *task) lockBound(ctx context.Context, bound statement.Statement) (stale bool, _ error) {
	tables, mode := classify.ChangedTables(bound)
	for _, name := range tables {
		if waited, err := t.lockTable(ctx, name, mode); waited {
			return true, err
		}
	}
	for r := range t.snapshot.Opened {
		if waited, err := t.acquire(ctx, r, statement.AccessShareLock); waited {
			return true, err
		}
	}
	return false, nil
}

// renew gives the task the catalog as it is now.
func (t *task) renew(ctx context.Context) {
	t.snapshot.Close()
	fresh := t.session.newTask(ctx, t.parsed)
	t.snapshot, t.env = fresh.snapshot, fresh.env
}

// lock is LOCK.
func (t *task) lock(ctx context.Context, l *statement.Lock) error {
	if t.session.transaction.block == noBlock {
		return outsideBlock("LOCK TABLE")
	}
	for _, name := range l.Tables {
		relations, err := t.snapshot.ToLock(name, l.Mode)
		for i := 0; i < len(relations) && err == nil; i++ {
			if !l.NoWait {
				_, err = t.acquire(ctx, relations[i], l.Mode)
			} else if !t.session.locks.Try(relationClaim(relations[i], l.Mode), lock.Transaction) {
				err = sqlerr.New(sqlerr.LockNotAvailable, `could not obtain lock on relation "%s"`, relations[i].Name.Name)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// advisoryLocks implements function.Locks.
type advisoryLocks struct {
	session *Session
	timeout time.Duration
}

func advisoryClaim(l function.AdvisoryLock) lock.Claim {
	claim := lock.Claim{Key: lock.Key{Space: lock.AdvisoryInt8, ID: l.Key}, Mode: statement.ExclusiveLock}
	if l.IsPair {
		claim.Space = lock.AdvisoryPair
	}
	if l.Shared {
		claim.Mode = statement.ShareLock
	}
	return claim
}

func (a advisoryLocks) TryLock(l function.AdvisoryLock) (bool, error) {
	if a.session.locks.Count() >= maxLocks {
		return false, tooMany("locks", maxLocks)
	}
	return a.session.locks.Try(advisoryClaim(l), lock.Scope(l.Lasting)), nil
}

func (a advisoryLocks) Lock(ctx context.Context, l function.AdvisoryLock) error {
	return a.session.locks.Acquire(ctx, advisoryClaim(l), lock.Scope(l.Lasting), a.timeout)
}

func (a advisoryLocks) Unlock(l function.AdvisoryLock) bool {
	claim := advisoryClaim(l)
	held := a.session.locks.Unlock(claim)
	if !held {
		a.session.warn(sqlerr.New(sqlerr.Warning, "you don't own a lock of type %s", claim.Mode))
	}
	return held
}

func (a advisoryLocks) UnlockAll() { a.session.locks.UnlockAll() }

func (a advisoryLocks) Blockers(processID int32) (blockers []int32) {
	for _, e := range a.session.engine.locks.Entries() {
		if e.ProcessID == processID {
			blockers = append(blockers, e.Blockers...)
		}
	}
	slices.Sort(blockers)
	return slices.Compact(blockers)
}

func (f sessionFacts) Locks() (all []sources.Lock) {
	for _, e := range f.session.engine.locks.Entries() {
		if e.Space != lock.Commit {
			all = append(all, sources.Lock{Advisory: int(e.Space), Key: e.ID, Mode: e.Mode, ProcessID: e.ProcessID, WaitingSince: e.Since})
		}
	}
	return all
}
