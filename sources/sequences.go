package sources

import (
	"cmp"
	"slices"
	"sync"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/memtable"
	"github.com/pail/pail/sources/internal/system"
)

// draws is what a connection remembers of the sequences that it has used.
type draws struct {
	mutex sync.Mutex
	// current has currval by OID, and lastval under 0.
	current map[uint32]int64
	// moved are the saved sequences whose positions its transaction has changed.
	moved []uint32
}

func (d *draws) note(r *catalog.Relation, value int64, isCurrent, isLast bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.current == nil {
		d.current = map[uint32]int64{}
	}
	if isCurrent {
		d.current[r.ID] = value
	}
	if isLast {
		d.current[0] = value
	}
	if r.Lifetime == catalog.Saved && !slices.Contains(d.moved, r.ID) {
		d.moved = append(d.moved, r.ID)
	}
}

func (d *draws) takeMoved() (moved []uint32) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	moved, d.moved = d.moved, nil
	return moved
}

// DiscardSequences forgets what currval and lastval would give.
func (c *Connection) DiscardSequences() {
	c.draws.mutex.Lock()
	defer c.draws.mutex.Unlock()
	c.draws.current = nil
}

// savePositions has the commit save the sequences that the transaction has moved, so that no value which it has
// stored or acknowledged is given out again after a restart.
func (t *Transaction) savePositions() {
	moved := t.connection.draws.takeMoved()
	if moved == nil {
		return
	}
	save := func(e *catalog.Editor) error {
		e.SavePositions(moved)
		return nil
	}
	editor := catalog.Editor{Resolver: catalog.Resolver{Definitions: t.state.definitions}}
	editor.SavePositions(moved)
	t.state.definitions, t.state.changes = editor.Definitions, append(t.state.changes, change{apply: save})
}

// Sequences returns those of the catalog, for the statement's functions.
func (s *Snapshot) Sequences(readOnly bool) function.Sequences { return sequences{s, readOnly} }

type sequences struct {
	s        *Snapshot
	readOnly bool
}

// find returns a sequence on which the user has one of some privileges, unless those are none.
func (q sequences) find(oid uint32, privileges statement.Privileges) (*catalog.Relation, error) {
	r := q.s.names.SequenceWithID(oid)
	switch {
	case r == nil && q.s.system.Relation(oid) != nil:
		return nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a sequence`, q.s.system.ObjectName(types.Regclass, oid))
	case r == nil:
		return nil, sqlerr.New(sqlerr.UndefinedTable, "could not open relation with OID %d", oid)
	case privileges != 0 && !q.s.user.May(authz.Relation(r.Name), privileges):
		return nil, authz.Denied(statement.SequenceObject, r.Name.Name)
	}
	return r, nil
}

func (q sequences) findToMove(oid uint32, privileges statement.Privileges, function string) (*catalog.Relation, error) {
	r, err := q.find(oid, privileges)
	if err == nil && q.readOnly && r.Lifetime != catalog.Temporary {
		return nil, sqlerr.New(sqlerr.ReadOnlySQLTransaction, "cannot execute %s() in a read-only transaction", function)
	}
	return r, err
}

func (q sequences) Next(oid uint32, isIdentity bool, values []int64) error {
	privileges := statement.MayUse | statement.MayUpdate
	if isIdentity {
		privileges = 0
	}
	r, err := q.findToMove(oid, privileges, "nextval")
	if err == nil {
		err = r.Next(values)
	}
	if err == nil {
		q.s.transaction.connection.draws.note(r, values[len(values)-1], true, true)
	}
	return err
}

func (q sequences) Set(oid uint32, value int64, called bool) error {
	r, err := q.findToMove(oid, statement.MayUpdate, "setval")
	if err == nil {
		err = r.SetPosition(value, called)
	}
	if err == nil {
		q.s.transaction.connection.draws.note(r, value, called, false)
	}
	return err
}

func (q sequences) Current(oid uint32) (int64, error) {
	subject := "lastval"
	if oid != 0 {
		r, err := q.find(oid, statement.MayUse|statement.MaySelect)
		if err != nil {
			return 0, err
		}
		subject = `currval of sequence "` + r.Name.Name + `"`
	}
	d := q.s.transaction.connection.draws
	d.mutex.Lock()
	defer d.mutex.Unlock()
	value, drawn := d.current[oid]
	if !drawn {
		return 0, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "%s is not yet defined in this session", subject)
	}
	return value, nil
}

func (q sequences) Position(oid uint32) (types.Value, error) {
	r, err := q.find(oid, statement.MayUse|statement.MaySelect)
	if err != nil {
		return types.Null, err
	}
	last, called := r.Counter.Position()
	return types.Value{Int: last, Null: !called}, nil
}

// positionOf returns the one row that a sequence has as a table.
func positionOf(r *catalog.Relation) table.Table {
	columns := (&catalog.Relation{Columns: system.SequenceColumns}).TableColumns()
	last, called := r.Counter.Position()
	row := vector.NewVectors(len(columns))
	for i, value := range []types.Value{{Int: last}, {}, {Bool: called}} {
		row[i].Reset(columns[i].Type.Storage(), 1)
		row[i].Set(0, value)
	}
	rows := memtable.New(r.Name.Name, columns).Appender()
	rows.Append(row, vector.All(1))
	return rows.Table()
}

func (d definer) qualifyColumn(c *statement.ColumnName) *statement.ColumnName {
	if c == nil || *c == (statement.ColumnName{}) {
		return c
	}
	return &statement.ColumnName{Table: d.s.names.Qualify(c.Table), Column: c.Column}
}

func (d definer) createSequence(c *statement.CreateSequence) error {
	if err := cmp.Or(d.checkOwnSchema(c.Name, "a sequence"), d.mayChange(c.Name)); err != nil {
		return err
	}
	r, owner := catalog.NewSequence(c), d.qualifyColumn(c.OwnedBy)
	return d.edit(func(e *catalog.Editor) error {
		if err := e.Create(r, waived(c.IfNotExists, catalog.Skip)); err != nil || e.SequenceWithID(r.ID) == nil {
			return err
		}
		return e.SetSequenceOwner(&r, owner)
	})
}

// checkOwnSchema fails unless a new object has a schema of pail's own.
func (d definer) checkOwnSchema(name statement.Name, what string) error {
	if name.Schema == "" {
		return sqlerr.New(sqlerr.InvalidSchemaName, "no schema has been selected to create in")
	}
	if d.s.names.MountOn(name.Schema) != nil && name.Schema != catalog.PublicSchema {
		return sqlerr.Unsupported("%s in schema %q, which is mounted,", what, name.Schema)
	}
	return nil
}

func (d definer) alterSequence(c *statement.AlterSequence) error {
	a, restarted := *c, catalog.Restarted(c.Restart)
	a.OwnedBy = d.qualifyColumn(a.OwnedBy)
	return d.editSame([]statement.Name{a.Name}, false, func(e *catalog.Editor) error { return e.AlterSequence(&a, restarted) })
}
