package sources

import (
	"context"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/iceberg/managed"
	"github.com/pail/pail/sources/internal/iceberg/rest"
)

const icebergWrapper = "iceberg"

// isKept reports whether a relation, which may be nil, is a table that an Iceberg catalog keeps.
func (s *Snapshot) isKept(r *catalog.Relation) bool {
	if r == nil || r.Server == "" {
		return false
	}
	server := s.system.Definitions.Server(r.Server)
	return server != nil && server.Wrapper == icebergWrapper
}

// keptSnapshot returns a kept table as the statement sees it: the transaction's draft, if it has written to the table.
func (s *Snapshot) keptSnapshot(r *catalog.Relation) (managed.Keeper, *iceberg.Snapshot, error) {
	v, err := s.visit(r.Server)
	if err != nil {
		return nil, nil, err
	}
	visit := v.(*rest.Visit)
	var snapshot *iceberg.Snapshot
	keeper := visit.Table(remoteTable(r))
	if draft := s.transaction.state.draft; draft != nil && draft.Keeper == keeper {
		snapshot, err = s.catalog.warehouse.DraftSnapshot(draft)
	} else {
		snapshot, err = visit.Snapshot(s.access.Context, keeper)
	}
	return keeper, snapshot, err
}

// openKept returns a kept table, with any further columns that its files can give.
func (s *Snapshot) openKept(r *catalog.Relation, further ...table.Column) (table.Table, error) {
	_, snapshot, err := s.keptSnapshot(r)
	if err != nil {
		return nil, err
	}
	return s.files.OpenSnapshot(r.Name.Name, snapshot, append(snapshot.TableColumns(), further...)), nil
}

func (s *Snapshot) keptWriter(r *catalog.Relation, mode statement.WriteMode) (*TableWriter, error) {
	keeper, snapshot, err := s.keptSnapshot(r)
	if err != nil {
		return nil, err
	}
	t := s.transaction
	draft := t.state.draft
	if draft == nil {
		if draft, err = managed.NewDraft(s.access.Context, r.Name.Name, keeper, snapshot); err != nil {
			return nil, err
		}
	} else if draft.Keeper != keeper {
		return nil, sqlerr.Unsupported("writing to a second table of a catalog in one transaction").WithDetail("The two could not be committed together.")
	}
	target, err := t.work.WriteDraft(s.access.Context, r.Name.Name, draft, mode)
	return &TableWriter{Target: target, snapshot: s, conclude: func() (func(*catalog.Editor) error, error) {
		change, err := target.Change()
		if change == nil {
			return nil, err
		}
		amended, err := t.work.Amend(draft, change)
		if err == nil {
			t.state.draft = amended
		}
		return nil, err
	}}, err
}

// submit commits what the transaction has written to a kept table.
func (t *Transaction) submit(ctx context.Context) error {
	if t.state.draft == nil {
		return nil
	}
	return t.work.Submit(ctx, t.state.draft)
}
