package sources

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/iceberg/managed"
	"github.com/pail/pail/sources/internal/memtable"
)

// A statement checks the keys that it writes against its own snapshot of the table, which lacks what others commit meanwhile.
// So the transaction keeps those keys. If the table has changed by the time it commits, they are checked again.

// KeyChange is what one statement, or a whole transaction, has done to a table's keys.
type KeyChange struct {
	statement.KeyCheck
	// Retryable is set if the statement would have done otherwise had it seen a concurrent commit, as an upsert would.
	Retryable bool
}

// keyChanges is the KeyChange of a transaction.
type keyChanges struct {
	KeyChange
	// base is the earliest state that a check has seen.
	base *catalog.Definitions
	// written has the new rows' keys, in these columns. If it is nil, the whole table must be checked.
	written *memtable.Table
	columns []statement.ColumnDefinition
	held    []*Rows
}

// keyRecorder is a target that also keeps the key columns of the rows that it is given.
type keyRecorder struct {
	table.Target
	places []int
	rows   *Rows
}

func (k *keyRecorder) Create(partition []types.Value) (table.FileWriter, error) {
	w, err := k.Target.Create(partition)
	return &keyWriter{w, k}, err
}

type keyWriter struct {
	table.FileWriter
	recorder *keyRecorder
}

func (w *keyWriter) Write(columns []*vector.Vector, rows []uint32) error {
	keys := make([]*vector.Vector, len(w.recorder.places))
	for i, place := range w.recorder.places {
		keys[i] = columns[place]
	}
	increasing := rows
	if !slices.IsSorted(rows) {
		increasing = slices.Sorted(slices.Values(rows))
	}
	return cmp.Or(w.recorder.rows.Add(keys, increasing), w.FileWriter.Write(columns, rows))
}

func keyColumns(r *catalog.Relation) (columns []statement.ColumnDefinition, places []int) {
	names := r.Constraints.KeyColumns()
	for place, c := range r.Columns {
		if slices.Contains(names, c.Name) {
			columns, places = append(columns, c), append(places, place)
		}
	}
	return columns, places
}

// addBloomFilters makes a target write a Bloom filter for each plain column of the table's indexes.
func addBloomFilters(target table.Target, r *catalog.Relation) {
	var columns []string
	for _, x := range r.Constraints.Indexes {
		for _, part := range x.Parts {
			columns = append(columns, part.Column)
		}
	}
	if files, ok := target.(*managed.Target); ok && columns != nil {
		files.AddBloomFilters(columns)
	}
}

// RecordKeys makes the writer keep the keys of its rows, so that only those need be checked. It must precede the first row.
// It does nothing for an empty table, where checking all rows costs the same.
func (w *TableWriter) RecordKeys() {
	s, r := w.definer.s, w.relation
	columns, places := keyColumns(r)
	if w.recorder != nil || columns == nil {
		return
	}
	if session, _ := s.session(r.Server); session.(connector.Sizer).Bytes(s.forConnectors(), r) == 0 { // every connector that supports keys is a Sizer
		return
	}
	all := s.transaction.keysOf(r.ID)
	w.recorder = &keyRecorder{w.Target, places, s.NewRows((&catalog.Relation{Columns: columns}).TableColumns())}
	w.Target, all.held = w.recorder, append(all.held, w.recorder.rows)
}

func (t *Transaction) keysOf(table uint32) *keyChanges {
	if t.keys == nil {
		t.keys = map[uint32]*keyChanges{}
	}
	if t.keys[table] == nil {
		t.keys[table] = &keyChanges{base: t.state.base}
	}
	return t.keys[table]
}

// NoteKeys records what a statement has done to a table's keys, and returns the check to run now, if one is needed.
// Call it after the writer's Finish or, with a nil writer, after an ALTER TABLE.
func (s *Snapshot) NoteKeys(change KeyChange, w *TableWriter) (_ statement.KeyCheck, needed bool, err error) {
	r := s.names.Defined(change.Table)
	if r == nil {
		return change.KeyCheck, false, nil
	}
	change.Added = change.Added && r.Constraints.HasKeys()
	change.Removed = change.Removed && s.names.Referrers(r.Name) != nil
	if !change.Added && !change.Removed && change.New == nil {
		return change.KeyCheck, false, nil
	}
	var written *memtable.Table
	if w != nil && w.recorder != nil && change.Added {
		if written, err = w.recorder.rows.target.Table(); err != nil {
			return change.KeyCheck, false, err
		}
		change.Rows, change.Added = written, written.Bytes() > 0
	}
	s.transaction.keysOf(r.ID).add(change, r, written)
	return change.KeyCheck, change.Added || change.Removed || change.New != nil, nil
}

func (all *keyChanges) add(change KeyChange, r *catalog.Relation, written *memtable.Table) {
	all.Table, all.New = r.Name, append(all.New, change.New...)
	all.Removed, all.Retryable = all.Removed || change.Removed, all.Retryable || change.Retryable
	if !change.Added || change.New != nil {
		return
	}
	switch columns, _ := keyColumns(r); {
	case !all.Added:
		all.Added, all.written, all.columns = true, written, columns
	case all.written != nil && written != nil && slices.Equal(columns, all.columns):
		all.written = all.written.FollowedBy(written)
	default:
		all.written = nil
	}
}

func (t *Transaction) releaseKeys() {
	for _, all := range t.keys {
		for _, rows := range all.held {
			rows.Release()
		}
	}
	t.keys = nil
}

// related returns a table, and those that its foreign keys link it with in either direction.
func related(d catalog.Definitions, r *catalog.Relation) []*catalog.Relation {
	tables := append(d.Referrers(r.Name), r)
	for _, k := range r.Constraints.ForeignKeys {
		tables = append(tables, d.Defined(k.Parent(r.Name)))
	}
	return tables
}

// keyedTables yields those whose keys the transaction has changed, as far as they still exist.
func (t *Transaction) keyedTables(yield func(*catalog.Relation, *keyChanges) bool) {
	for _, id := range slices.Sorted(maps.Keys(t.keys)) {
		all := t.keys[id]
		if all.Table == (statement.Name{}) { // its statement changed nothing, or failed
			continue
		}
		if r := t.state.definitions.WithID(id, all.Table); r != nil && !yield(r, all) {
			return
		}
	}
}

// TablesOfKeys returns, in order, the OIDs of the tables on whose rows the transaction's keys depend. From StaleKeys until
// the commit, no other transaction that changes keys of these may commit.
func (t *Transaction) TablesOfKeys() (oids []uint32) {
	for r := range t.keyedTables {
		for _, other := range related(t.state.definitions, r) {
			if other.Lifetime == catalog.Saved {
				oids = append(oids, other.ID)
			}
		}
	}
	slices.Sort(oids)
	return slices.Compact(oids)
}

func defers(r *catalog.Relation) bool {
	return slices.ContainsFunc(r.Constraints.Indexes, func(x statement.Index) bool { return x.Timing == statement.Deferred }) ||
		slices.ContainsFunc(r.Constraints.ForeignKeys, func(k statement.ForeignKey) bool { return k.Timing == statement.Deferred })
}

// StaleKeys returns what must be checked before the commit: the deferred constraints, and the keys of the tables that others
// have changed. If there is any, it brings the transaction up to the latest commit, for a snapshot with Access.Latest.
func (t *Transaction) StaleKeys(ctx context.Context) (stale []KeyChange, _ error) {
	c := t.connection.catalog
	latest := c.committed.Load()
	contents := func(d *catalog.Definitions, r *catalog.Relation) catalog.Contents {
		if saved := d.SavedWithID(r.ID, r.Name); saved != nil {
			return saved.Contents
		}
		return nil
	}
	var ids []uint32
	for r, all := range t.keyedTables {
		tables := related(t.state.definitions, r)
		changed := all.base != latest && slices.ContainsFunc(tables, func(r *catalog.Relation) bool { return contents(all.base, r) != contents(latest, r) })
		all.Retryable = all.Retryable && changed
		if changed || slices.ContainsFunc(tables, defers) {
			ids = append(ids, r.ID)
		}
	}
	if ids == nil {
		return nil, nil
	}
	view := c.newReadView()
	defer view.release()
	if err := t.rebase(ctx, latest, view); err != nil {
		return nil, err
	}
	for r, all := range t.keyedTables {
		if !slices.Contains(ids, r.ID) {
			continue
		}
		change := all.KeyChange
		change.Table, change.New, change.Deferred = r.Name, nil, true
		if columns, _ := keyColumns(r); all.written != nil && slices.Equal(columns, all.columns) {
			change.Rows = all.written
		}
		stale = append(stale, change)
		if all.New != nil {
			stale = append(stale, KeyChange{KeyCheck: statement.KeyCheck{Table: r.Name, Added: true, New: all.New}})
		}
	}
	return stale, nil
}

// describeKeys gives a relation that has been found its constraints.
func (s *Snapshot) describeKeys(r *statement.Relation, found *catalog.Relation) {
	r.Constraints, r.Sequence = found.Constraints, found.Sequence
	if found.Constraints.IsEmpty() {
		return
	}
	// A transaction's own keys may clash with those that another has committed since, until one of its checks fails.
	r.KeysHold = s.transaction.keys[found.ID] == nil
	for _, child := range s.names.Referrers(found.Name) {
		r.Referrers = append(r.Referrers, child.Name)
	}
}

// AlterDefinition is an ALTER TABLE that changes nothing but the catalog.
func (w Writes) AlterDefinition(a *statement.AlterTable) error {
	old := w.s.names.Defined(a.Name)
	if !a.IsForeign {
		return w.edit(func(e *catalog.Editor) error { return e.Alter(old, a) })
	}
	altered, err := *old, error(nil)
	altered.Columns = a.Definitions()
	if altered.Options, err = connector.Options(old.Options).Changed(a.Changes); err != nil {
		return err
	}
	if err := cmp.Or(w.s.mayUseServer(old.Server), w.declare(&altered)); err != nil {
		return err
	}
	return w.edit(func(e *catalog.Editor) error {
		if now := e.Defined(a.Name); now != nil && !slices.Equal(now.Options, old.Options) {
			return catalog.Conflict(a.Name.Name, "altered")
		}
		if err := cmp.Or(w.s.catalog.connectors.CheckTable(e.Definitions, &altered), e.Alter(old, a)); err != nil {
			return err
		}
		r := *e.Defined(a.Name)
		r.Options = altered.Options
		e.Put(&r)
		return nil
	})
}
