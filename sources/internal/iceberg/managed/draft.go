package managed

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/storage"
)

// An append that others overtake is made again, after a random pause whose bound doubles.
const (
	appendAttempts = 8
	firstPause     = 20 * time.Millisecond
)

// Keeper is a catalog elsewhere, as far as it keeps one table.
type Keeper interface {
	Load(context.Context) (*iceberg.Snapshot, error)
	// Advance makes a snapshot the current one. It fails with 40001 if base is out of date, and with 08007 if it may have succeeded.
	Advance(ctx context.Context, base *metadata.Table, next *metadata.Snapshot) error
}

// Draft is a Keeper's table with a transaction's changes. It never changes.
type Draft struct {
	Keeper  Keeper
	table   *Table
	changes []*Change
}

// NewDraft begins from a snapshot that the keeper has given.
func NewDraft(ctx context.Context, name string, keeper Keeper, current *iceberg.Snapshot) (_ *Draft, err error) {
	if err := checkWritable(name, current); err != nil {
		return nil, err
	}
	s := state{folder: current.Folder, document: current.Table}
	s.folder.Origin = strings.TrimSuffix(s.folder.Origin, "/")
	if err := s.readManifests(ctx); err != nil {
		return nil, err
	}
	return &Draft{Keeper: keeper, table: newTable(s.document.UUID, 0, s)}, nil
}

// checkWritable refuses a table that other writers would fill otherwise than pail can.
func checkWritable(name string, s *iceberg.Snapshot) error {
	d := s.Table
	switch {
	case d.Format != metadata.WrittenFormat:
		return sqlerr.Unsupported("writing to %q, a table of Iceberg's format %d,", name, d.Format)
	case !storage.IsRemote(s.Path):
		return sqlerr.Unsupported("writing to %q, a catalog's table that is not in S3,", name)
	}
	for _, c := range s.Columns {
		if !c.Field.Type.Writable() {
			return sqlerr.Unsupported("writing to column %q of %q, with its Iceberg type,", c.Name, name)
		}
	}
	keys := d.Keys(d.SpecID)
	for _, f := range d.Spec(d.SpecID).Fields {
		if f.Transform != "void" && !slices.ContainsFunc(keys, func(k metadata.Key) bool { return k.Field == f }) {
			return sqlerr.Unsupported("writing to %q, with its partition field %q,", name, f.Name)
		}
	}
	return nil
}

// DraftSnapshot returns the draft's columns and rows.
func (w *Warehouse) DraftSnapshot(d *Draft) (*iceberg.Snapshot, error) { return w.Snapshot(d.table) }

// WriteDraft is Write for a draft. Each file is written to the warehouse, and moves to the table's folder once it is whole.
func (w *Work) WriteDraft(ctx context.Context, name string, d *Draft, mode statement.WriteMode) (*Target, error) {
	target, err := w.Write(name, d.table, mode)
	if err != nil {
		return nil, err
	}
	target.folders = w.makeRoot
	target.upload = func(local, path string) error {
		w.claim(path)
		if err := w.objects.Upload(ctx, path, local); err != nil {
			return err
		}
		return w.disk.Remove(local)
	}
	return target, nil
}

// Amend is Apply for a draft.
func (w *Warehouse) Amend(d *Draft, c *Change) (*Draft, error) {
	t, err := w.Apply(d.table, c)
	if err != nil {
		return nil, err
	}
	return &Draft{Keeper: d.Keeper, table: t, changes: append(slices.Clip(d.changes), c)}, nil
}

// Submit commits a draft as one snapshot. Only appends survive another's commit:
// the deletes of other writers need not say which files they apply to.
func (w *Work) Submit(ctx context.Context, d *Draft) error {
	appends := !slices.ContainsFunc(d.changes, func(c *Change) bool { return c.claims != nil })
	for attempt := 1; ; attempt++ {
		err := w.advance(ctx, d)
		if !appends || attempt == appendAttempts || !sqlerr.Is(err, sqlerr.SerializationFailure) {
			return err
		}
		select {
		case <-time.After(rand.N(firstPause << (attempt - 1))):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if d, err = w.rebase(ctx, d); err != nil {
			return err
		}
	}
}

// rebase makes a draft's changes again, on what its keeper has now.
func (w *Work) rebase(ctx context.Context, old *Draft) (*Draft, error) {
	current, err := old.Keeper.Load(ctx)
	if err != nil {
		return nil, err
	}
	d, err := NewDraft(ctx, old.changes[0].name, old.Keeper, current)
	for i := 0; i < len(old.changes) && err == nil; i++ {
		d, err = w.Amend(d, old.changes[i])
	}
	return d, err
}

func (w *Work) advance(ctx context.Context, d *Draft) error {
	base, err := w.load(d.table)
	if err != nil {
		return err
	}
	s, err := nextVersion(base)
	if err != nil || len(s.outputs) == 0 {
		return err
	}
	made := s.added
	for _, o := range s.outputs {
		w.claim(o.path)
		made = append(made, o.path)
	}
	err = parallel.Try(ctx, storage.Width(s.folder.Path), len(s.outputs), func(ctx context.Context, i int) error {
		return w.objects.Put(ctx, s.outputs[i].path, s.outputs[i].data)
	})
	if err != nil {
		return err
	}
	// From here on, a cancel would only hide the outcome.
	err = commit(context.WithoutCancel(ctx), d.Keeper, base.document, s.document.Current())
	if err == nil || sqlerr.Is(err, sqlerr.TransactionResolutionUnknown) {
		w.disown(made)
	}
	return err
}

// commit advances a table, and looks at it again after an answer that may hide a success.
// A conflict is such an answer, since a proxy may have sent the request twice.
func commit(ctx context.Context, keeper Keeper, base *metadata.Table, next *metadata.Snapshot) error {
	err := keeper.Advance(ctx, base, next)
	conflict := sqlerr.Is(err, sqlerr.SerializationFailure)
	if !conflict && !sqlerr.Is(err, sqlerr.TransactionResolutionUnknown) {
		return err
	}
	now, unseen := keeper.Load(ctx)
	switch {
	case unseen == nil && now.Table.Snapshot(next.ID) != nil:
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
