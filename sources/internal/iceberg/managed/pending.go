package managed

import (
	"context"
	"slices"
	"strings"

	"github.com/pail/pail/internal/spill"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/storage"
)

// PendingCommit is a RemoteCatalog's table with a transaction's changes. It never changes.
type PendingCommit struct {
	// base is the table as the catalog gave it. If creates is set, the catalog has only staged it.
	base    *metadata.Table
	creates bool
	table   *Table
	changes []*Change
	// restores, if set, is the snapshot that the table is rolled back to before the changes.
	restores *int64
}

// NewPendingCommit begins from a snapshot that the catalog has given.
func NewPendingCommit(ctx context.Context, name string, current *iceberg.Snapshot) (*PendingCommit, error) {
	if err := checkWritable(name, current); err != nil {
		return nil, err
	}
	s := state{folder: current.Folder, document: current.Table}
	s.folder.Origin = strings.TrimSuffix(s.folder.Origin, "/")
	if err := s.readManifests(ctx); err != nil {
		return nil, err
	}
	return &PendingCommit{base: current.Table, table: newTable(s.document.UUID, s)}, nil
}

// NewPendingCreation begins from a table that the catalog has staged for a definition.
func NewPendingCreation(ctx context.Context, name string, staged *iceberg.Snapshot, wanted *metadata.Definition) (_ *PendingCommit, err error) {
	document := *staged.Table
	if document.Definition, err = WithDeclaredTypes(document.Definition, wanted); err != nil {
		return nil, err
	}
	d, err := NewPendingCommit(ctx, name, iceberg.NewSnapshot(staged.Folder, &document, nil))
	if err != nil {
		return nil, err
	}
	d.creates = true
	return d, nil
}

// WithDeclaredTypes returns the definition that a catalog has made of a wanted one, with its columns' types as they were
// declared. The properties give those by the columns' IDs, which the catalog has chosen anew.
func WithDeclaredTypes(made, wanted *metadata.Definition) (*metadata.Definition, error) {
	asked, given := wanted.Schema(wanted.SchemaID).Fields, made.Schema(made.SchemaID).Fields
	if !slices.EqualFunc(asked, given, func(a, b metadata.Field) bool { return a.Type.SQL() == b.Type.SQL() }) {
		return nil, sqlerr.Unsupported("creating a table in a catalog that gives it other columns")
	}
	d := new(*made)
	d.Properties = map[string]string{}
	for name, value := range made.Properties {
		if !strings.HasPrefix(name, metadata.DeclaredTypePrefix) {
			d.Properties[name] = value
		}
	}
	for i, f := range asked {
		if declared := wanted.Properties[declaredTypeProperty(f.ID)]; declared != "" {
			d.Properties[declaredTypeProperty(given[i].ID)] = declared
		}
	}
	return d, nil
}

// checkWritable refuses a table that other writers would fill otherwise than pail can.
func checkWritable(name string, s *iceberg.Snapshot) error {
	d := s.Table
	switch _, writable := storage.As[storage.Writable](s.System, s.Path); {
	case d.Format != metadata.WrittenFormat:
		return sqlerr.Unsupported("writing to %q, a table of Iceberg's format %d,", name, d.Format)
	case !writable:
		return sqlerr.Unsupported("writing to %q, a catalog's table that is not in an object store,", name)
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

// PendingSnapshot returns the table's columns and rows.
func (w *Warehouse) PendingSnapshot(d *PendingCommit) (*iceberg.Snapshot, error) {
	return w.Snapshot(d.table)
}

// WritePending is Write for a pending commit. Each file is written to the warehouse, and moves to the table's folder once it is whole.
func (w *Txn) WritePending(ctx context.Context, name string, d *PendingCommit, mode statement.WriteMode) (*Target, error) {
	target, err := w.Write(name, d.table, mode)
	if err != nil {
		return nil, err
	}
	// A pending commit has read all the table's manifests for itself.
	if err := w.unsaved.raise(target.state.folder.Path, metadata.Memory(target.state.entries)); err != nil {
		return nil, err
	}
	target.uploadTo(ctx)
	return target, nil
}

// AlterPending is Alter for a pending commit.
func (w *Txn) AlterPending(ctx context.Context, name string, d *PendingCommit, a *statement.AlterTable) (_ *Target, rewrite bool, _ error) {
	target, err := w.WritePending(ctx, name, d, statement.Rewrite)
	if err != nil {
		return nil, false, err
	}
	definition, rewrite, err := alterRemote(target.change.base, a)
	if err != nil {
		return nil, false, err
	}
	target.redefine(definition, rewrite)
	return target, rewrite, nil
}

// CompactPending is Compact for the small files of a pending commit.
func (w *Txn) CompactPending(ctx context.Context, name string, d *PendingCommit, occasion Occasion) (*Target, *iceberg.Snapshot, error) {
	target, merged, err := w.Compact(ctx, name, d.table, occasion, spill.Folder{})
	if target != nil {
		target.uploadTo(ctx)
	}
	return target, merged, err
}

// RollBackPending makes the snapshot that some options choose the current one again. As other engines do, it adds none.
func (w *Warehouse) RollBackPending(ctx context.Context, name string, d *PendingCommit, options []statement.Option) (*PendingCommit, error) {
	if d.creates || d.changes != nil {
		return nil, sqlerr.Unsupported("rolling back %q, a catalog's table, in a transaction that has changed it", name)
	}
	now, err := w.load(d.table)
	if err != nil {
		return nil, err
	}
	chosen, err := iceberg.Open(now.folder, now.document, options)
	if err == nil {
		err = checkRestorable(name, chosen.Columns, now.snapshot().Columns)
	}
	if err != nil {
		return nil, err
	}
	s := state{folder: now.folder, document: new(*now.document)}
	s.document.SnapshotID = chosen.ChosenID()
	if err := s.readManifests(ctx); err != nil {
		return nil, err
	}
	return &PendingCommit{base: d.base, table: newTable(s.document.UUID, s), restores: s.document.SnapshotID}, nil
}

// Amend is Apply for a pending commit.
func (w *Warehouse) Amend(d *PendingCommit, c *Change) (*PendingCommit, error) {
	t, err := w.Apply(d.table, c)
	if err != nil {
		return nil, err
	}
	return &PendingCommit{base: d.base, creates: d.creates, table: t, changes: append(slices.Clip(d.changes), c), restores: d.restores}, nil
}

// OnlyVacuums reports whether the commit leaves the table's rows and definition as they are.
func (d *PendingCommit) OnlyVacuums() bool {
	return !d.creates && d.restores == nil && !slices.ContainsFunc(d.changes, func(c *Change) bool { return !c.keepsRows })
}
