package sources

import (
	"context"
	"slices"
	"time"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/connector/warehouse"
	"github.com/pail/pail/sources/internal/iceberg/managed"
	"github.com/pail/pail/sources/internal/mount"
	"github.com/pail/pail/sources/internal/system"
	"github.com/pail/pail/sources/internal/turns"
)

// Connection owns a schema pg_temp.
type Connection struct {
	catalog   *Catalog
	temporary catalog.Definitions
	// memory holds the temporary tables as they are now. Their older states share most of their rows.
	memory memory.Holding
	ids    catalog.TemporaryIDs
	// staged is the account of its Rows.
	staged *memory.Account
	draws  *draws
}

// Connect returns a connection with no temporary relations.
func (c *Catalog) Connect() *Connection {
	return &Connection{catalog: c, memory: c.memory.NewSessionAccount().NewHolding(), staged: c.memory.NewAccount(), draws: &draws{}}
}

// Close releases the memory of the temporary tables.
func (c *Connection) Close() { c.memory.Release() }

// account sets the reservation to the size of the temporary tables. Their rows already exist, so a failure is ignored.
func (c *Connection) account(d catalog.Definitions) { _ = c.memory.Resize(d.TemporaryBytes()) }

// Transaction holds changes that no one else sees yet. It ends with Commit or Rollback.
type Transaction struct {
	connection *Connection
	state      Savepoint
	// files is nil until a statement begins, and pin until one does so above ReadCommitted.
	files *managed.Txn
	pin   *pin
	// freesSpace is set once it drops, truncates or vacuums. Its commit may then spend the disk's reserve.
	freesSpace bool
	// writes counts its statements' writes to each managed table, by the table's ID.
	writes map[uint32]*tableWrites
	// turn is its place in the queue of commits, once it has asked for one.
	turn *turns.Turn
	// keys has what it has done to the keys of each table, by the table's ID.
	keys map[uint32]*keyChanges
}

// Savepoint is a transaction's state at one time.
type Savepoint struct {
	// definitions are what the changes make of base. Changes to temporary
	// tables are not listed, as no other transaction can meet them.
	definitions catalog.Definitions
	base        *catalog.Definitions
	changes     []change
	pending     connector.PendingCommit
}

// change is an edit of the catalog that can be replayed on top of what others have committed meanwhile.
type change struct {
	lifetime catalog.Lifetime
	session  authz.Session
	apply    connector.Edit
	// temporary are the connection's relations as the change first met them.
	temporary catalog.Definitions
	// mounts and pending hold what mounted servers answered the first time. A replay reuses that, so that no commit waits for a server.
	mounts  *mount.Listing
	pending map[connector.RemoteTable]connector.PendingName
	// rows is set if the change only adds and deletes rows of the table with an ID.
	rows  connector.RowChange
	table uint32
}

// fold merges the last change, which added or deleted rows of a table, with the previous such change of that table. It does so
// only if nothing but other tables' rows changed in between. wrap turns a change of rows into the writer's whole edit.
func (s *Savepoint) fold(table uint32, rows connector.RowChange, wrap func(connector.Edit) connector.Edit) {
	last := len(s.changes) - 1
	latest := s.changes[last]
	latest.table, latest.rows = table, rows
	earlier := s.changes[:last]
	for i := last - 1; i >= 0 && earlier[i].rows != nil; i-- {
		if earlier[i].table == table {
			latest.rows = earlier[i].rows.Then(rows)
			latest.apply = wrap(latest.rows.Apply)
			earlier = slices.Concat(earlier[:i], earlier[i+1:]) // a copy, since savepoints share the list
			break
		}
	}
	s.changes = append(earlier, latest)
}

// Begin starts a transaction.
func (c *Connection) Begin() *Transaction {
	base := c.catalog.committed.Load()
	return &Transaction{connection: c, state: Savepoint{definitions: base.WithTemporary(c.temporary), base: base}}
}

// beginStatement brings the definitions up to what the statement is to see, and returns its read view.
func (t *Transaction) beginStatement(access *Access) *readView {
	c := t.connection.catalog
	if t.files == nil {
		// Room that has come free goes to the reserve before a write can take it.
		c.reserve.Refill()
		t.files = c.warehouse.Begin() // from here on, no file of a later state is removed
	}
	if t.pin == nil && access.Isolation > ReadCommitted {
		t.pin = &pin{definitions: c.committed.Load(), view: c.newReadView()}
		t.pin.view.lasting = true
		if access.Isolation == Serializable {
			t.pin.reads = map[string]tableRead{}
		}
	}
	var base *catalog.Definitions
	var view *readView
	if t.pin != nil && !access.Latest {
		base, view = t.pin.definitions, t.pin.view.share()
	} else {
		base, view = c.committed.Load(), c.newReadView()
	}
	_ = t.rebase(access.Context, base, view) // after a conflict the transaction keeps its state, and Commit reports it
	return view
}

func (t *Transaction) pendingNames() map[connector.RemoteTable]connector.PendingName {
	if t.state.pending == nil {
		return nil
	}
	return t.state.pending.Names()
}

func (t *Transaction) forConnectors(warn func(*sqlerr.Error)) *connector.Transaction {
	held := t.state.definitions.TemporaryBytes()
	c := t.connection
	reserve := func(bytes int64) bool {
		return c.catalog.memory.SessionsCanKeep(held+bytes-c.memory.Bytes()) && c.memory.Resize(held+bytes) == nil
	}
	return &connector.Transaction{Files: t.files, Pending: &t.state.pending, Warn: warn, Reserve: reserve, Spill: c.catalog.spill}
}

// Savepoint returns the present state.
func (t *Transaction) Savepoint() Savepoint {
	t.state.changes = slices.Clip(t.state.changes)
	return t.state
}

// KeepSavepoints is told how many are open. The states that they keep count against the memory limit.
func (t *Transaction) KeepSavepoints(count int) {
	if t.files != nil {
		t.files.KeepSavepoints(count)
	}
}

// RollbackTo undoes all that followed a savepoint, which stays usable.
func (t *Transaction) RollbackTo(s Savepoint) {
	t.state = s
	t.connection.account(s.definitions)
}

// Rollback undoes all of the changes.
func (t *Transaction) Rollback() {
	t.RollbackTo(t.connection.Begin().state)
	t.end()
}

// end removes the files that no commit has kept, and lets go of the versions that were pinned.
func (t *Transaction) end() {
	t.turn.End()
	t.releaseKeys()
	t.connection.draws.takeMoved()
	if t.files != nil {
		t.files.RemoveExpired()
		t.files.End()
		t.connection.catalog.reserve.Refill()
	}
	if t.pin != nil {
		t.pin.view.release()
	}
	t.files, t.pin, t.freesSpace, t.writes, t.turn = nil, nil, false, nil, nil
}

// DiscardTemporary drops the connection's temporary relations.
func (t *Transaction) DiscardTemporary() { t.state.definitions = t.state.definitions.Shared() }

// rebase replays the transaction's changes on base, unless they were made on it.
func (t *Transaction) rebase(ctx context.Context, base *catalog.Definitions, view *readView) error {
	if base == t.state.base {
		return nil
	}
	definitions, err := t.replay(ctx, base, view)
	if err == nil {
		t.state.base, t.state.definitions = base, definitions
	}
	return err
}

// replay returns what the transaction's changes make of a state.
func (t *Transaction) replay(ctx context.Context, base *catalog.Definitions, view *readView) (catalog.Definitions, error) {
	editor := catalog.Editor{Resolver: catalog.Resolver{Definitions: *base, System: system.Namespace{}, Discovered: view.lake.Namespace(ctx)}}
	for _, c := range t.state.changes {
		editor.Definitions, editor.Lifetime, editor.Session = editor.WithTemporary(c.temporary), c.lifetime, c.session
		editor.Remote = &mount.Namespace{Listing: c.mounts, Pending: c.pending}
		if err := c.apply(&editor); err != nil {
			return catalog.Definitions{}, err
		}
	}
	return editor.WithTemporary(t.state.definitions), nil
}

// AwaitTurn must precede a commit. It waits for any transaction that has called Monopolize on the same tables.
func (t *Transaction) AwaitTurn(ctx context.Context) (err error) {
	if t.turn == nil {
		t.turn, err = t.connection.catalog.turns.Take(ctx, t.Changed(), false)
	}
	return err
}

// Changed names the saved relations that the transaction has changed.
func (t *Transaction) Changed() []statement.Name { return t.state.definitions.Touched() }

// Monopolize must precede the transaction's first statement. It blocks others' commits to some tables until the transaction ends.
// It does so for no longer than a limit, since the transaction might otherwise deadlock with one of them.
func (t *Transaction) Monopolize(ctx context.Context, tables []statement.Name, limit time.Duration) (err error) {
	if t.turn, err = t.connection.catalog.turns.Take(ctx, tables, true); err == nil {
		time.AfterFunc(limit, t.turn.End)
	}
	return err
}

// Commit makes all of the changes, or none: it fails if one of them no longer
// applies, such as a table that another transaction has created meanwhile.
func (t *Transaction) Commit(ctx context.Context) error {
	t.savePositions()
	if len(t.state.changes) > 0 || t.state.pending != nil {
		if err := t.publish(ctx); err != nil {
			return err
		}
	}
	editor := catalog.Editor{Resolver: catalog.Resolver{Definitions: t.state.definitions}, Lifetime: catalog.Temporary}
	editor.FinishTransaction()
	t.connection.temporary = catalog.Definitions{}.WithTemporary(editor.Definitions)
	t.connection.account(editor.Definitions)
	t.end()
	*t = *t.connection.Begin()
	return nil
}

func (t *Transaction) publish(ctx context.Context) error {
	c := t.connection.catalog
	if t.freesSpace && t.files != nil {
		t.files.OnFullDisk(c.reserve.Spend)
	}
	if err := warehouse.Prepare(ctx, t.files, t.state.definitions); err != nil {
		return err
	}
	if err := t.AwaitTurn(ctx); err != nil {
		return err
	}
	serializable := t.pin != nil && t.pin.reads != nil
	if serializable {
		// Asking other servers may take long, so only other serializable commits wait for it.
		c.serializable.Lock()
		defer c.serializable.Unlock()
		if err := t.validateOutside(ctx); err != nil {
			return err
		}
	} else if len(t.state.changes) == 0 {
		return t.state.pending.Commit(ctx, t.files)
	}
	c.commits.Lock()
	defer c.commits.Unlock()
	latest := c.committed.Load()
	if serializable {
		if err := t.validateManaged(latest); err != nil {
			return err
		}
	}
	if err := t.rebase(context.WithoutCancel(ctx), latest, c.newReadView()); err != nil {
		return err
	}
	if t.state.pending != nil {
		if err := t.state.pending.Commit(ctx, t.files); err != nil {
			return err
		}
	}
	c.mayUseReserve = t.freesSpace
	saved, outcome, err := warehouse.Commit(t.files, c.directory, t.state.definitions.Shared())
	t.files.Cleanup(outcome)
	if err != nil && t.state.pending != nil {
		return sqlerr.From(err).WithDetail("The changes to the catalog's tables were committed.")
	} else if err != nil {
		return err
	}
	c.committed.Store(new(saved.Committed()))
	warehouse.Published(t.files, *latest, saved)
	c.written.add(t.tablesWritten(1))
	return nil
}

func (c *Catalog) removeStrays() (unknown []string) {
	c.commits.Lock()
	defer c.commits.Unlock()
	c.mayUseReserve = true
	return warehouse.RemoveStrays(c.warehouse, c.directory, *c.committed.Load())
}
