package sources

import (
	"context"
	"fmt"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/connector/warehouse"
	"github.com/pail/pail/sources/internal/storage"
)

// Isolation is a transaction's isolation level.
//
// At every level, two transactions that change the same row conflict, and the second to commit fails. RepeatableRead
// adds one view of all tables for all statements, which makes it snapshot isolation. Serializable also fails a transaction that
// writes if a table which it read has changed since. So it could as well have run all at once at its commit.
type Isolation uint8

// The levels.
const (
	ReadCommitted Isolation = iota
	RepeatableRead
	Serializable
)

// pin is what all statements of a transaction see, above ReadCommitted.
type pin struct {
	definitions *catalog.Definitions
	view        *readView
	// reads is nil unless the transaction is serializable.
	reads map[string]tableRead
}

// tableRead is a table that a serializable transaction has read.
type tableRead struct {
	relation *catalog.Relation
	// definitions and access say how it was reached.
	definitions catalog.Definitions
	access      Access
}

func (t *Transaction) noteRead(r *catalog.Relation, access *Access) {
	if t.pin == nil || t.pin.reads == nil || r.Server == catalog.SystemServer || r.Server == catalog.TemporaryServer {
		return
	}
	key := fmt.Sprint(r.ID)
	database, name := connector.RemoteNameOf(r)
	if own, changed := t.pendingNames()[connector.RemoteTable{Server: r.Server, Database: database, Name: name}]; changed {
		if own.Committed == "" {
			return
		}
		r = new(*r)
		r.Options, key = connector.RemoteName(database, own.Committed), key+" "+own.Committed
	}
	if r.ID == 0 { // a location
		key = fmt.Sprintf("%q", r.Options)
	}
	if _, known := t.pin.reads[key]; !known {
		t.pin.reads[key] = tableRead{r, t.state.definitions, *access}
	}
}

// validateOutside fails if a table that is not a managed one has changed since the transaction read it.
func (t *Transaction) validateOutside(ctx context.Context) error {
	ctx = storage.Afresh(ctx)
	now := t.connection.catalog.newReadView()
	defer now.release()
	for _, r := range t.pin.reads {
		if r.relation.Server == catalog.ManagedServer {
			continue
		}
		before, err := r.version(ctx, t.pin.view)
		if err != nil {
			return err
		}
		after, err := r.version(ctx, now)
		if gone := sqlerr.Is(err, sqlerr.UndefinedFile) || sqlerr.Is(err, sqlerr.UndefinedTable); err != nil && !gone {
			return err
		} else if gone || before != after {
			return staleRead(r.relation)
		}
	}
	return nil
}

func (r tableRead) version(ctx context.Context, view *readView) (string, error) {
	session, err := view.session(r.definitions, r.relation.Server, &r.access)
	if err != nil {
		return "", err
	}
	return session.Version(view.statement(ctx, r.definitions, &r.access, nil), r.relation)
}

// validateManaged is validateOutside for pail's own tables. No other commit may run meanwhile.
func (t *Transaction) validateManaged(latest *catalog.Definitions) error {
	for _, r := range t.pin.reads {
		if r.relation.Server != catalog.ManagedServer {
			continue
		}
		before := t.pin.definitions.SavedWithID(r.relation.ID, r.relation.Name)
		if before == nil { // the transaction has made it
			continue
		}
		if after := latest.Saved(before.Name); !warehouse.SameRows(t.connection.catalog.warehouse, before, after) {
			return staleRead(before)
		}
	}
	return nil
}

func staleRead(r *catalog.Relation) error {
	return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to read/write dependencies among transactions").
		WithDetail("Table %q has changed since this transaction read it.", r.Name.Name).WithHint("The transaction might succeed if retried.")
}
