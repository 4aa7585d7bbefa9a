package function

import (
	"context"

	"github.com/pail/pail/internal/types"
)

// Sequences are the catalog's, as one statement reaches them. Several workers may call it at once.
type Sequences interface {
	// Next fills values with the next ones of a sequence. An identity column's needs no privilege.
	Next(oid uint32, isIdentity bool, values []int64) error
	Set(oid uint32, value int64, called bool) error
	// Current is currval or, for the OID 0, lastval.
	Current(oid uint32) (int64, error)
	// Position is the last value that anyone has drawn. It is null before the first.
	Position(oid uint32) (types.Value, error)
}

// AdvisoryLock is one in some mode.
type AdvisoryLock struct {
	// Key has both halves, if IsPair is set.
	Key            int64
	IsPair, Shared bool
	// Lasting is set if it outlasts the transaction.
	Lasting bool
}

// Locks are those of the connection that runs a statement. Several workers may call it at once.
type Locks interface {
	TryLock(AdvisoryLock) (bool, error)
	Lock(context.Context, AdvisoryLock) error
	Unlock(AdvisoryLock) bool
	UnlockAll()
	// Blockers lists the connections for which one is waiting.
	Blockers(processID int32) []int32
}
