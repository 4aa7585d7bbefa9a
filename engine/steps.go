package engine

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/pail/pail/engine/internal/cursor"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources"
)

// writeSet has one writer for each table that a statement writes, so that all its writes start from the same rows.
type writeSet struct {
	writers []*written
	staged  []*sources.Rows
}

func (w *writeSet) of(s *statement.Write) *written {
	return w.writers[slices.IndexFunc(w.writers, func(other *written) bool { return other.Name == s.Target.Name })]
}

func (w *writeSet) release() {
	for _, rows := range w.staged {
		rows.Release()
	}
}

// beginWrites returns the writers for some steps and a last write, which may be nil.
func (t *task) beginWrites(steps []statement.Step, last *statement.Write) (*writeSet, error) {
	var writes []*statement.Write
	for _, step := range append(slices.Clip(steps), statement.Step{Write: last}) {
		if step.Write != nil {
			writes = append(writes, step.Write)
		}
	}
	set := &writeSet{}
	for len(writes) > 0 {
		name := writes[0].Target.Name
		same := slices.DeleteFunc(slices.Clone(writes), func(w *statement.Write) bool { return w.Target.Name != name })
		writes = slices.DeleteFunc(writes, func(w *statement.Write) bool { return w.Target.Name == name })
		w, err := t.beginWrite(same...)
		if err != nil {
			return nil, err
		}
		set.writers = append(set.writers, w)
	}
	return set, nil
}

// beginWrite returns the one writer for some writes to the same table.
func (t *task) beginWrite(writes ...*statement.Write) (*written, error) {
	mode, name := t.modeOf(writes[0]), writes[0].Target.Name
	if removers := slices.DeleteFunc(slices.Clone(writes), func(w *statement.Write) bool { return !w.Query.Write.Removes }); len(removers) > 1 {
		return nil, sqlerr.Unsupported("updating or deleting rows of table %q twice in one statement", name.Name)
	} else if len(removers) == 1 && len(writes) > 1 {
		if mode = statement.Merging; t.settings.InsertMode != string(statement.Append) {
			return nil, sqlerr.Unsupported("overwriting table %q in a statement that also changes its rows", name.Name)
		}
	}
	writer, err := t.snapshot.Writes().Write(name, mode)
	if err != nil {
		return nil, err
	}
	if mode != statement.Append && !mode.Modifies() {
		return replacing(writer), nil
	}
	w := &written{TableWriter: writer}
	for _, s := range writes {
		w.include(s)
	}
	return w, nil
}

func (t *task) modeOf(w *statement.Write) statement.WriteMode {
	switch {
	case w.Command == statement.Delete:
		return statement.Deleting
	case w.Command == statement.Update:
		return statement.Updating
	case w.Query.Write.Removes:
		return statement.Merging
	}
	return statement.WriteMode(t.settings.InsertMode)
}

// runSteps runs the steps that precede a statement's main query, after checking that the transaction may write.
func (t *task) runSteps(ctx context.Context, steps []statement.Step, set *writeSet, command string) error {
	for _, w := range set.writers {
		if err := t.mayWriteTo(w.TableWriter, command); err != nil {
			return err
		}
	}
	for _, step := range steps {
		q := step.Query
		if step.Write != nil {
			q = into(set.of(step.Write).Target, *q)
		}
		if step.Rows == nil {
			if _, err := t.executeOwn(ctx, q, cursor.Skip); err != nil {
				return err
			}
			continue
		}
		rows, picker := t.snapshot.NewRows(step.Rows.Stored()), claimPicker{taken: make([]roaring64.Bitmap, step.Claims)}
		set.staged = append(set.staged, rows)
		if _, err := t.executeOwn(ctx, q, func(b *vector.Batch) error { return rows.Add(b.Columns, picker.pick(b)) }); err != nil {
			return err
		}
		kept, err := rows.Table()
		if err != nil {
			return err
		}
		step.Rows.Fill(kept)
	}
	return nil
}

// claimPicker applies a step's Claims: it keeps a row only if no row kept before has the same value in one of those columns.
// The values are row numbers, so they are dense enough for bitmaps.
type claimPicker struct {
	taken  []roaring64.Bitmap
	picked vector.Selection
}

func (p *claimPicker) pick(b *vector.Batch) vector.Selection {
	if len(p.taken) == 0 {
		return b.Rows
	}
	claims := b.Columns[len(b.Columns)-len(p.taken):]
	p.picked = p.picked[:0]
rows:
	for _, i := range b.Rows {
		for k, claim := range claims {
			if v := claim.Value(i); !v.Null && p.taken[k].Contains(uint64(v.Int)) {
				continue rows
			}
		}
		for k, claim := range claims {
			if v := claim.Value(i); !v.Null {
				p.taken[k].Add(uint64(v.Int))
			}
		}
		p.picked = append(p.picked, i)
	}
	return p.picked
}

// selectWriting runs a query that has writes in WITH.
func (t *task) selectWriting(ctx context.Context, s *statement.WritingSelect, emit cursor.Emit) (string, error) {
	set, err := t.beginWrites(s.Steps, nil)
	if err != nil {
		return "", err
	}
	defer set.release()
	if err := t.runSteps(ctx, s.Steps, set, "SELECT"); err != nil {
		return "", err
	}
	rows, err := t.execute(ctx, s.Select.Query, emit)
	if err != nil {
		return "", err
	}
	return counted("SELECT", rows), t.finish(ctx, set.writers...)
}
