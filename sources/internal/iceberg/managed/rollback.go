package managed

import (
	"context"
	"slices"
	"time"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
)

// RollBack begins a write that needs no rows. It gives a table the files of the snapshot that some options choose.
// They make a new snapshot, so the later ones stay readable, and a second rollback can undo the first.
func (w *Txn) RollBack(ctx context.Context, name string, t *Table, options []statement.Option) (*Target, error) {
	target, err := w.Write(name, t, statement.Append)
	if err != nil {
		return nil, err
	}
	chosen, err := w.Travel(ctx, t, options)
	if err != nil {
		return nil, err
	}
	if err := checkRestorable(name, chosen.Columns, target.columns); err != nil {
		return nil, err
	}
	r := &rollback{swept: target.state.swept}
	if r.entries, err = chosen.Entries(ctx); err != nil {
		return nil, err
	}
	shareDeletes(r.entries)
	target.change.replacement = r
	return target, nil
}

// checkRestorable fails unless a snapshot's files give the present columns their values. A column that was added since is null.
func checkRestorable(name string, then, now []metadata.Column) error {
	find := func(columns []metadata.Column, c metadata.Column) int {
		return slices.IndexFunc(columns, func(other metadata.Column) bool { return other.Field.ID == c.Field.ID })
	}
	// A column whose values are rewritten gets a new ID, and then looks like one that was dropped and one that was added.
	lost := slices.ContainsFunc(then, func(c metadata.Column) bool { return find(now, c) < 0 })
	for _, c := range now {
		problem, was := "", find(then, c)
		if was < 0 && lost {
			problem = "has been replaced"
		} else if c.Field.Required && (was < 0 || !then[was].Field.Required) {
			problem = "has become NOT NULL"
		}
		if problem != "" {
			return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cannot roll table %q back, since column %q %s", name, c.Name, problem).
				WithHint("Read the snapshot with read_iceberg, and insert its rows.")
		}
	}
	return nil
}

// rollback is the replacement of all files by those of an earlier snapshot.
type rollback struct {
	entries []metadata.Entry
	// swept is the state's. A later sweep may have discarded the files.
	swept time.Time
}

func (r *rollback) applyTo(s *state) error {
	if !s.swept.Equal(r.swept) {
		return errOverlap
	}
	live := map[string]metadata.Entry{}
	for _, e := range s.entries {
		live[e.Path] = e
	}
	s.entries, s.rollbacks, s.rolledBack = nil, s.rollbacks+1, true
	for _, e := range r.entries {
		if own, ok := live[e.Path]; ok {
			s.entries = append(s.entries, own)
		} else {
			s.entries = append(s.entries, newEntry(e.File))
		}
	}
	return nil
}
