package engine

import (
	"context"

	"github.com/pail/pail/engine/internal/cursor"
	"github.com/pail/pail/engine/internal/lock"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/parser"
	"github.com/pail/pail/sources"
)

// written is one statement's write to a table, with what it may do to the table's keys.
type written struct {
	*sources.TableWriter
	change sources.KeyChange
	// deletes and changesKeys are as in statement.Write.
	deletes, changesKeys bool
}

// replacing describes a write that may replace any row.
func replacing(w *sources.TableWriter) *written {
	return &written{TableWriter: w, change: sources.KeyChange{KeyCheck: statement.KeyCheck{Table: w.Name, Added: true, Removed: true}}}
}

// include adds the work of an INSERT, an UPDATE, a DELETE or a MERGE. It comes before the first row.
func (w *written) include(s *statement.Write) {
	adds := s.Command == statement.Insert || s.Command == statement.Merge || s.ChangesKeys
	if adds {
		w.RecordKeys()
	}
	c := &w.change
	c.Table, c.Added, c.Removed = w.Name, c.Added || adds, c.Removed || s.Deletes || s.ChangesKeys
	c.Retryable, w.deletes, w.changesKeys = c.Retryable || s.OnConflict, w.deletes || s.Deletes, w.changesKeys || s.ChangesKeys
}

// finish ends a statement's writes, whose queries have run. Only then are keys checked, so that one write may rely on another.
func (t *task) finish(ctx context.Context, writes ...*written) error {
	for _, w := range writes {
		if _, err := t.lockTable(ctx, w.Name, statement.RowExclusiveLock); err != nil {
			return err
		}
		if err := t.finishWrite(ctx, w.TableWriter); err != nil {
			return err
		}
	}
	// New keys are checked first. Otherwise an ON DELETE action would mistake a new row that refers to nothing
	// for a row whose parent has just been deleted.
	for _, w := range writes {
		added := w.change
		added.Removed = false
		if err := t.checkKeys(ctx, added, w.TableWriter); err != nil {
			return err
		}
	}
	for _, w := range writes {
		if !w.change.Removed {
			continue
		}
		acted, err := t.applyActions(ctx, w)
		if err == nil {
			err = t.checkKeys(ctx, sources.KeyChange{KeyCheck: statement.KeyCheck{Table: w.Name, Removed: true}, Retryable: acted}, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkKeys fails if a change has broken a table's keys. w is the writer that made it, or nil.
func (t *task) checkKeys(ctx context.Context, change sources.KeyChange, w *sources.TableWriter) error {
	check, needed, err := t.snapshot.NoteKeys(change, w)
	if !needed {
		return err
	}
	return t.runKeyCheck(ctx, check)
}

func (t *task) runKeyCheck(ctx context.Context, check statement.KeyCheck) error {
	queries, err := parser.BindKeyChecks(t.environment(), check)
	for i := 0; i < len(queries) && err == nil; i++ {
		_, err = t.executeOwn(ctx, queries[i], cursor.Skip)
	}
	return err
}

// executeOwn is execute for a query that the engine has added to the client's statement.
func (t *task) executeOwn(ctx context.Context, bound *plan.Query, emit cursor.Emit) (int64, error) {
	q, err := t.newPlan(ctx, bound)
	if err != nil {
		return 0, err
	}
	q.uncounted = true
	return q.drain(ctx, emit)
}

// applyActions carries out the ON DELETE of the foreign keys that refer to a table. It reports whether there is any.
func (t *task) applyActions(ctx context.Context, w *written) (acted bool, _ error) {
	parent := t.snapshot.Objects().OwnTable(w.Name)
	if parent == nil || !w.deletes {
		return false, nil
	}
	for _, name := range parent.Referrers {
		for _, k := range t.snapshot.Objects().OwnTable(name).Constraints.ForeignKeys {
			if k.Parent(name) != parent.Name || k.OnDelete != statement.Cascade && k.OnDelete != statement.SetNull {
				continue
			}
			if acted = true; w.changesKeys {
				return false, sqlerr.Unsupported("deleting rows and changing keys of table %q at once, while a foreign key has an ON DELETE action,", w.Name.Name)
			}
			if err := t.applyAction(ctx, name, k); err != nil {
				return false, err
			}
		}
	}
	return acted, nil
}

func (t *task) applyAction(ctx context.Context, child statement.Name, k statement.ForeignKey) error {
	action, err := parser.BindReferentialAction(t.environment(), child, k)
	if err != nil {
		return err
	}
	w, err := t.beginWrite(action)
	if err != nil {
		return err
	}
	rows, err := t.executeOwn(ctx, into(w.Target, *action.Query), cursor.Skip)
	if err != nil || rows == 0 {
		return err
	}
	return t.finish(ctx, w)
}

// checkKeysAtCommit checks the deferred constraints, and the transaction's keys against those that others have committed
// since its statements checked them. Until the transaction ends, it keeps others from committing keys to the same tables.
func (s *Session) checkKeysAtCommit(ctx context.Context) error {
	own := s.transaction.catalog
	if tables := own.TablesOfKeys(); tables != nil {
		// Wait for any retrying transaction that has exclusive use of a table before taking the locks, since it may need them too.
		if err := own.AwaitTurn(ctx); err != nil {
			return err
		}
		for _, oid := range tables {
			claim := lock.Claim{Key: lock.Key{Space: lock.Commit, ID: int64(oid)}, Mode: statement.ExclusiveLock}
			if err := s.locks.Acquire(ctx, claim, lock.Transaction, 0); err != nil {
				return err
			}
		}
	}
	stale, err := own.StaleKeys(ctx)
	if stale == nil {
		return err
	}
	s.transaction.committing = true
	t := s.newTask(ctx, nil)
	defer t.end()
	for _, change := range stale {
		err := t.runKeyCheck(ctx, change.KeyCheck)
		if change.Retryable && (sqlerr.Is(err, sqlerr.UniqueViolation) || sqlerr.Is(err, sqlerr.ForeignKeyViolation)) {
			return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent update").
				WithDetail("Another transaction has committed a row that conflicts with this one's in table %q.", change.Table.Name).
				WithHint("The transaction might succeed if retried.")
		} else if err != nil {
			return err
		}
	}
	return nil
}
