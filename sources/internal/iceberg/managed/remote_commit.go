package managed

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/storage"
)

// A commit that others overtake may be made again, after a random pause whose bound doubles.
const (
	commitAttempts = 8
	firstPause     = 20 * time.Millisecond
)

// RemoteCatalog is a catalog elsewhere, as far as it keeps one table. Equal values are the same table.
type RemoteCatalog interface {
	Load(context.Context) (*iceberg.Snapshot, error)
	// Advance commits a revision. It fails with 40001 if the base is out of date, and with 08007 if it may have succeeded.
	Advance(context.Context, *Revision) error
}

// Revision is what one commit does to a catalog's table.
type Revision struct {
	// Base is the table as it was loaded or, if the commit Creates it, as it was staged.
	Base    *metadata.Table
	Creates bool
	// Definitions are those that the table is given, one after another.
	Definitions []*metadata.Definition
	// Snapshot, if set, is to be added as the current one. Otherwise Restores, if set, is an earlier one that is to be current again.
	Snapshot *metadata.Snapshot
	Restores *int64
	// Expired and ExpiredRefs are to be forgotten.
	Expired     []int64
	ExpiredRefs []string
}

// madeIn reports whether a table shows the revision.
func (r *Revision) madeIn(now *metadata.Table) bool {
	switch {
	case now.UUID != r.Base.UUID:
		return false
	case r.Snapshot != nil:
		return now.Snapshot(r.Snapshot.ID) != nil
	case r.Restores != nil:
		return now.SnapshotID != nil && *now.SnapshotID == *r.Restores
	case r.Creates:
		return true
	case len(r.Definitions) > 0:
		return sameDefinition(now.Definition, r.Definitions[len(r.Definitions)-1])
	}
	return !slices.ContainsFunc(r.Expired, func(id int64) bool { return now.Snapshot(id) != nil })
}

func sameDefinition(a, b *metadata.Definition) bool {
	return a.SchemaID == b.SchemaID && a.SpecID == b.SpecID && a.OrderID == b.OrderID && maps.Equal(a.Properties, b.Properties) &&
		slices.Equal(a.Spec(a.SpecID).Fields, b.Spec(b.SpecID).Fields) && slices.Equal(a.Order(a.OrderID).Fields, b.Order(b.OrderID).Fields) &&
		slices.EqualFunc(a.Columns(a.SchemaID), b.Columns(b.SchemaID), func(x, y metadata.Column) bool {
			return x.Column == y.Column && x.Field.ID == y.Field.ID && x.Field.Required == y.Field.Required
		})
}

// Commit makes the changes at once. The new files then outlast the transaction, unless reclaim is called.
//
// An update, a delete or an overwrite does not survive another's commit: it may have missed rows that it should have changed.
func (d *PendingCommit) Commit(ctx context.Context, w *Txn, remote RemoteCatalog) (reclaim func(), err error) {
	if d.creates {
		return w.advance(ctx, d, remote)
	}
	turn := w.turnAt(remote)
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if d.restores != nil || slices.ContainsFunc(d.changes, func(c *Change) bool { return c.replacement != nil && !c.keepsRows }) {
		return w.advance(ctx, d, remote)
	}
	var conflict error
	next := d
	err = retry(ctx, func() (err error) {
		if next == nil {
			if next, conflict = w.rebase(ctx, d, remote); conflict != nil {
				return nil // no further attempt could do better
			}
		}
		reclaim, err = w.advance(ctx, next, remote)
		next = nil
		return err
	})
	if err = cmp.Or(err, conflict); err == nil && d.OnlyVacuums() {
		err = expire(ctx, remote, d.base.UUID)
	}
	return reclaim, err
}

// retry repeats an attempt while it fails with 40001.
func retry(ctx context.Context, attempt func() error) error {
	for made := 1; ; made++ {
		err := attempt()
		if made == commitAttempts || !sqlerr.Is(err, sqlerr.SerializationFailure) {
			return err
		}
		select {
		case <-time.After(rand.N(firstPause << (made - 1))):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// turnAt returns the lock of a catalog's table. The server's own commits take turns, since one that must be made again is
// slower than a first attempt, and could lose to those for ever.
func (w *Warehouse) turnAt(remote RemoteCatalog) chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.turns == nil {
		w.turns = map[RemoteCatalog]chan struct{}{}
	}
	if w.turns[remote] == nil {
		w.turns[remote] = make(chan struct{}, 1)
	}
	return w.turns[remote]
}

// rebase makes a pending commit's changes again, on what its catalog has now.
func (w *Txn) rebase(ctx context.Context, old *PendingCommit, remote RemoteCatalog) (*PendingCommit, error) {
	current, err := remote.Load(ctx)
	if err != nil {
		return nil, err
	}
	d, err := NewPendingCommit(ctx, old.changes[0].name, current)
	for i := 0; i < len(old.changes) && err == nil; i++ {
		d, err = w.Amend(d, old.changes[i])
	}
	return d, err
}

func (w *Txn) advance(ctx context.Context, d *PendingCommit, remote RemoteCatalog) (reclaim func(), _ error) {
	changed, err := w.load(d.table)
	if err != nil {
		return nil, err
	}
	s, err := nextVersion(changed)
	if err != nil {
		return nil, err
	}
	r := &Revision{Base: d.base, Creates: d.creates, Restores: d.restores}
	for _, c := range d.changes {
		if c.definition != c.base {
			r.Definitions = append(r.Definitions, c.definition)
		}
	}
	made := s.added
	if len(s.outputs) > 0 {
		r.Snapshot = s.document.Current()
		for _, o := range s.outputs {
			made = append(made, o.path)
		}
		if err := w.putOutputs(ctx, s); err != nil {
			return nil, err
		}
	} else if !r.Creates && r.Restores == nil && len(r.Definitions) == 0 {
		return func() {}, nil
	}
	err = commit(ctx, remote, r)
	if err == nil || sqlerr.Is(err, sqlerr.TransactionResolutionUnknown) {
		reclaim = w.disown(made)
	}
	return reclaim, err
}

func (w *Txn) putOutputs(ctx context.Context, s *saving) error {
	if err := checkFolder(&s.folder, s.metadataFolder); err != nil {
		return err
	}
	return parallel.Try(ctx, storage.Width(s.folder.Path), len(s.outputs), func(ctx context.Context, i int) error {
		o := s.outputs[i]
		return w.claimObject(&s.folder, o.path).Put(ctx, o.path, o.data)
	})
}

// commit advances a table, and looks at it again after an answer that may hide a success.
// A conflict is such an answer, since a proxy may have sent the request twice.
func commit(ctx context.Context, remote RemoteCatalog, r *Revision) error {
	ctx = context.WithoutCancel(ctx) // from here on, a cancel would only hide the outcome
	err := remote.Advance(ctx, r)
	conflict := sqlerr.Is(err, sqlerr.SerializationFailure) || sqlerr.Is(err, sqlerr.DuplicateTable)
	if !conflict && !sqlerr.Is(err, sqlerr.TransactionResolutionUnknown) {
		return err
	}
	now, unseen := remote.Load(ctx)
	switch {
	case unseen == nil && r.madeIn(now.Table):
		return nil
	case unseen != nil && conflict && !sqlerr.Is(unseen, sqlerr.UndefinedTable):
		return Unresolved(unseen)
	}
	return err
}

// Unresolved is the error of a commit whose outcome a failure has hidden.
func Unresolved(failure error) error {
	return sqlerr.New(sqlerr.TransactionResolutionUnknown, "%v", failure).WithDetail("The commit may have been made.")
}
