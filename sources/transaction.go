package sources

import (
	"context"
	"slices"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/iceberg/managed"
	"github.com/pail/pail/sources/internal/lake"
	"github.com/pail/pail/sources/internal/system"
)

// Connection owns a schema pg_temp.
type Connection struct {
	catalog   *Catalog
	temporary catalog.Definitions
	// memory holds the temporary tables as they are now. Their older states share most of their rows.
	memory memory.Holding
	oids   *system.Numbers
}

// Connect returns a connection with no temporary relations.
func (c *Catalog) Connect() *Connection {
	return &Connection{catalog: c, memory: c.memory.NewAccount().NewHolding(), oids: system.TemporaryNumbers()}
}

// Close releases the memory of the temporary tables.
func (c *Connection) Close() { c.memory.Release() }

// settle makes the memory that is held follow a state that already exists, so it is too late to fail.
func (c *Connection) settle(d catalog.Definitions) { _ = c.memory.Resize(d.TemporaryBytes()) }

// Transaction holds changes that no one else sees yet. It ends with Commit or Rollback.
type Transaction struct {
	connection *Connection
	state      Savepoint
	// work is nil until a statement begins.
	work *managed.Work
}

// Savepoint is a transaction's state at one time.
type Savepoint struct {
	// definitions are what the changes make of base. Changes to temporary
	// tables are not listed, as no other transaction can meet them.
	definitions catalog.Definitions
	base        *catalog.Definitions
	changes     []change
	// draft is the one table of an Iceberg catalog that has been written to, or nil.
	draft *managed.Draft
}

// change can be made again, on top of what others have committed meanwhile.
type change struct {
	lifetime catalog.Lifetime
	apply    func(*catalog.Editor) error
	// temporary are the connection's relations as the change first met them.
	temporary catalog.Definitions
}

// Begin starts a transaction.
func (c *Connection) Begin() *Transaction {
	base := c.catalog.committed.Load()
	return &Transaction{connection: c, state: Savepoint{definitions: base.WithTemporary(c.temporary), base: base}}
}

// Savepoint returns the present state.
func (t *Transaction) Savepoint() Savepoint {
	t.state.changes = slices.Clip(t.state.changes)
	return t.state
}

// RollbackTo undoes all that followed a savepoint, which stays usable.
func (t *Transaction) RollbackTo(s Savepoint) {
	t.state = s
	t.connection.settle(s.definitions)
}

// Rollback undoes all of the changes.
func (t *Transaction) Rollback() {
	t.RollbackTo(t.connection.Begin().state)
	t.endWork()
}

// endWork removes the files that no commit has kept.
func (t *Transaction) endWork() {
	if t.work != nil {
		t.work.Settle(managed.RolledBack)
		t.work.End()
		t.work = nil
	}
}

// DiscardTemporary drops the connection's temporary relations.
func (t *Transaction) DiscardTemporary() { t.state.definitions = t.state.definitions.Shared() }

// catchUp makes the transaction's changes again, if others have committed since they were made.
func (t *Transaction) catchUp(listing *lake.Listing) error {
	base := t.connection.catalog.committed.Load()
	if base == t.state.base {
		return nil
	}
	editor := catalog.Editor{Definitions: *base, Lake: listing}
	for _, c := range t.state.changes {
		editor.Definitions, editor.Lifetime = editor.WithTemporary(c.temporary), c.lifetime
		if err := c.apply(&editor); err != nil {
			return err
		}
	}
	t.state.base, t.state.definitions = base, editor.WithTemporary(t.state.definitions)
	return nil
}

// Commit makes all of the changes, or none: it fails if one of them no longer
// applies, such as a table that another transaction has created meanwhile.
func (t *Transaction) Commit(ctx context.Context) error {
	commit := t.submit
	if len(t.state.changes) > 0 {
		commit = t.publish
	}
	if err := commit(ctx); err != nil {
		return err
	}
	editor := catalog.Editor{Definitions: t.state.definitions}
	editor.FinishTransaction()
	t.connection.temporary = catalog.Definitions{}.WithTemporary(editor.Definitions)
	t.connection.settle(editor.Definitions)
	t.endWork()
	*t = *t.connection.Begin()
	return nil
}

func (t *Transaction) publish(ctx context.Context) error {
	c := t.connection.catalog
	c.commits.Lock()
	defer c.commits.Unlock()
	if err := t.catchUp(c.lake.List(context.Background())); err != nil {
		return err
	}
	// Another catalog's commit cannot be undone, so it comes when only the disk can still fail this one.
	if err := t.submit(ctx); err != nil {
		return err
	}
	shared := t.state.definitions.Shared()
	outcome, err := t.save(&shared)
	if t.work.Settle(outcome); err != nil && t.state.draft != nil {
		return sqlerr.From(err).WithDetail("The write to the catalog's table was committed.")
	} else if err != nil {
		return err
	}
	c.committed.Store(&shared)
	t.work.Published(t.state.base.ManagedTables(), shared.ManagedTables())
	return nil
}
