package lock

import (
	"context"
	"runtime"
	"slices"
	"testing"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

func claim(id int64, mode statement.LockMode) Claim { return Claim{Key{Relation, id}, mode} }

// await starts a request, and returns once it is in the queue.
func await(ctx context.Context, o *Owner, c Claim) <-chan error {
	done := make(chan error, 1)
	go func() { done <- o.Acquire(ctx, c, Transaction, 0) }()
	for !slices.ContainsFunc(o.manager.Entries(), func(e Entry) bool { return e.ProcessID == o.processID && !e.Since.IsZero() }) {
		runtime.Gosched()
	}
	return done
}

func TestConflictsAreSymmetric(t *testing.T) {
	for a := statement.AccessShareLock; a <= statement.AccessExclusiveLock; a++ {
		for b := statement.AccessShareLock; b <= statement.AccessExclusiveLock; b++ {
			if conflict(a, b) != conflict(b, a) {
				t.Errorf("%s and %s", a, b)
			}
		}
	}
}

func TestReadersDoNotPassAWaitingWriter(t *testing.T) {
	var m Manager
	reader, writer, late := m.NewOwner(1), m.NewOwner(2), m.NewOwner(3)
	reader.Try(claim(1, statement.AccessShareLock), Transaction)
	ctx, cancel := context.WithCancel(t.Context())
	writing := await(ctx, writer, claim(1, statement.AccessExclusiveLock))
	if late.Try(claim(1, statement.AccessShareLock), Transaction) {
		t.Error("a reader passed the queue")
	}
	if !reader.Try(claim(1, statement.RowExclusiveLock), Transaction) {
		t.Error("the holder must wait for one who waits for it")
	}
	reading := await(t.Context(), late, claim(1, statement.AccessShareLock))
	if cancel(); <-writing == nil || <-reading != nil {
		t.Error("the writer's cancel must fail it, and wake the reader")
	}
	reader.ReleaseSince(0)
	if late.ReleaseSince(0); len(m.locks) > 0 {
		t.Errorf("%d locks are left", len(m.locks))
	}
}

func TestTheRequestThatClosesACycleFails(t *testing.T) {
	var m Manager
	owners := []*Owner{m.NewOwner(0), m.NewOwner(1), m.NewOwner(2)}
	for i, o := range owners {
		o.Try(claim(int64(i), statement.ExclusiveLock), Transaction)
	}
	first, second := await(t.Context(), owners[0], claim(1, statement.ExclusiveLock)), await(t.Context(), owners[1], claim(2, statement.ExclusiveLock))
	if err := owners[2].Acquire(t.Context(), claim(0, statement.ExclusiveLock), Transaction, 0); !sqlerr.Is(err, sqlerr.DeadlockDetected) {
		t.Fatalf("got %v", err)
	}
	if owners[2].ReleaseSince(0); <-second != nil {
		t.Error("the second did not get its lock")
	}
	if owners[1].ReleaseSince(0); <-first != nil {
		t.Error("the first did not get its lock")
	}
}

func TestSessionHoldsAreCountedApartFromTheTransactions(t *testing.T) {
	var m Manager
	o, other, c := m.NewOwner(1), m.NewOwner(2), claim(1, statement.ExclusiveLock)
	for _, scope := range []Scope{Session, Transaction, Session, Transaction} {
		o.Try(c, scope)
	}
	if first, second, third := o.Unlock(c), o.Unlock(c), o.Unlock(c); !first || !second || third || other.Try(c, Session) {
		t.Error("two unlocks must succeed, and leave the transaction's hold")
	}
	if o.ReleaseSince(0); !other.Try(c, Session) {
		t.Error("the lock is still held")
	}
}
