package catalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

// Counter is a sequence's position. Unlike the rest of the catalog it changes in place, and no rollback undoes that.
// Saving a sequence writes down its position as of then, so each commit saves those that its transaction has moved.
type Counter struct {
	mutex sync.Mutex
	last  int64
	// called is false while last is still to be given out.
	called bool
}

// Position returns the columns last_value and is_called.
func (c *Counter) Position() (last int64, called bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.last, c.called
}

// Next fills values with the next ones of a sequence.
func (r *Relation) Next(values []int64) error {
	s, c := r.Sequence, r.Counter
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for i := range values {
		next, ascends := c.last+s.Increment, s.Increment > 0
		switch isPast := next > s.Max || next < s.Min || (next > c.last) != ascends; {
		case !c.called:
			c.called = true
		case !isPast:
			c.last = next
		case s.Cycle && ascends:
			c.last = s.Min
		case s.Cycle:
			c.last = s.Max
		case ascends:
			return sqlerr.New(sqlerr.SequenceLimitExceeded, "nextval: reached maximum value of sequence %q (%d)", r.Name.Name, s.Max)
		default:
			return sqlerr.New(sqlerr.SequenceLimitExceeded, "nextval: reached minimum value of sequence %q (%d)", r.Name.Name, s.Min)
		}
		values[i] = c.last
	}
	return nil
}

// SetPosition is setval.
func (r *Relation) SetPosition(value int64, called bool) error {
	if s := r.Sequence; value < s.Min || value > s.Max {
		return sqlerr.New(sqlerr.NumericValueOutOfRange, "setval: value %d is out of bounds for sequence %q (%d..%d)", value, r.Name.Name, s.Min, s.Max)
	}
	r.Counter.mutex.Lock()
	defer r.Counter.mutex.Unlock()
	r.Counter.last, r.Counter.called = value, called
	return nil
}

// NewSequence returns the relation of a CREATE SEQUENCE. Like a table's rows, it is saved even by a start-up file.
func NewSequence(c *statement.CreateSequence) Relation {
	r := Relation{ID: c.ID, Kind: statement.SequenceObject, Name: c.Name, Sequence: &c.Sequence, Counter: &Counter{last: *cmp.Or(c.Restart, &c.Start)}}
	if r.Name.Schema == TemporarySchema {
		r.Lifetime = Temporary
	}
	return r
}

// NewID returns the ID for a sequence.
func NewID(schema string, shared *IDs, own *TemporaryIDs) (uint32, error) {
	if schema == TemporarySchema {
		return own.next(), nil
	}
	return shared.nextSaved()
}

// SequenceWithID is nil if there is none.
func (d Definitions) SequenceWithID(id uint32) *Relation {
	for _, lifetime := range []Lifetime{Saved, Temporary} {
		if l := d.layer(lifetime); id != 0 {
			if name := l.sequences.get(idKey(id)); name != (statement.Name{}) {
				return l.relations.get(name)
			}
		}
	}
	return nil
}

func idKey(id uint32) statement.Name { return statement.Name{Name: strconv.FormatUint(uint64(id), 10)} }

// noteSequence keeps a layer's lookup of sequences in step, as one relation replaces another. Either may be nil.
func (l *layer) noteSequence(old, r *Relation) {
	if old != nil && old.Sequence != nil && l.sequences.get(idKey(old.ID)) == old.Name {
		l.sequences = l.sequences.without(idKey(old.ID))
	}
	if r != nil && r.Sequence != nil {
		l.sequences = l.sequences.with(idKey(r.ID), r.Name)
	}
}

// Sequences returns all, in the order of their names.
func (d Definitions) Sequences() []*Relation {
	return d.definedWhere(func(r *Relation) bool { return r.Sequence != nil })
}

// OwnedSequences returns those of some columns.
func (d Definitions) OwnedSequences(columns []statement.ColumnDefinition) (owned []*Relation) {
	for _, c := range columns {
		if s := d.SequenceWithID(c.Sequence); s != nil {
			owned = append(owned, s)
		}
	}
	return owned
}

// SequenceOwner returns the table and the place of the column that a sequence belongs to. The table is nil if there is none.
func (d Definitions) SequenceOwner(id uint32) (_ *Relation, place int) {
	owns := func(c statement.ColumnDefinition) bool { return c.Sequence == id }
	if found := d.definedWhere(func(r *Relation) bool { return slices.ContainsFunc(r.Columns, owns) }); found != nil {
		return found[0], slices.IndexFunc(found[0].Columns, owns)
	}
	return nil, 0
}

// SavePositions has the commit save some sequences, as far as they still exist.
func (e *Editor) SavePositions(ids []uint32) {
	for _, id := range ids {
		if r := e.SequenceWithID(id); r != nil {
			e.Put(r)
		}
	}
}

// AlterSequence changes a sequence's options and its owning column. restarted, if set, is its new position.
func (e *Editor) AlterSequence(a *statement.AlterSequence, restarted *Counter) error {
	old := e.Defined(a.Name)
	if old == nil || old.Sequence == nil {
		return Conflict(a.Name.Name, "dropped or renamed")
	}
	r := *old
	r.Sequence, r.Counter = &a.Sequence, cmp.Or(restarted, r.Counter)
	if last, _ := r.Counter.Position(); last < a.Min || last > a.Max {
		return sqlerr.New(sqlerr.InvalidParameterValue, "RESTART value (%d) must be between MINVALUE (%d) and MAXVALUE (%d)", last, a.Min, a.Max)
	}
	e.Put(&r)
	return e.SetSequenceOwner(&r, a.OwnedBy)
}

// Restarted returns the position after RESTART, or nil for a nil value.
func Restarted(value *int64) *Counter {
	if value == nil {
		return nil
	}
	return &Counter{last: *value}
}

// SetSequenceOwner is OWNED BY, with a qualified name. It does nothing for a nil column.
func (e *Editor) SetSequenceOwner(s *Relation, column *statement.ColumnName) error {
	if column == nil {
		return nil
	}
	own := func(table *Relation, place int, sequence uint32) {
		r := *table
		r.Columns = slices.Clone(r.Columns)
		r.Columns[place].Sequence = sequence
		e.Put(&r)
	}
	if table, place := e.SequenceOwner(s.ID); table != nil {
		if table.Columns[place].Identity != "" {
			return sqlerr.New(sqlerr.FeatureNotSupported, "cannot change ownership of identity sequence")
		}
		own(table, place, 0)
	}
	if *column == (statement.ColumnName{}) {
		return nil
	}
	table := e.Relation(column.Table)
	if table == nil {
		return NoRelation(column.Table)
	}
	place := slices.IndexFunc(table.Columns, func(c statement.ColumnDefinition) bool { return c.Name == column.Column })
	switch {
	case table.Kind != statement.TableObject || table.Lifetime != s.Lifetime:
		return sqlerr.New(sqlerr.WrongObjectType, "sequence cannot be owned by relation %q", table.Name.Name)
	case table.Name.Schema != s.Name.Schema:
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "sequence must be in same schema as table it is linked to")
	case e.ownerOf(table) != e.ownerOf(s):
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "sequence must have same owner as table it is linked to")
	case place < 0:
		return sqlerr.New(sqlerr.UndefinedColumn, "column %q of relation %q does not exist", column.Column, table.Name.Name)
	case table.Columns[place].Sequence != 0:
		return sqlerr.Unsupported("a second sequence that belongs to column %q", column.Column)
	}
	own(table, place, s.ID)
	return nil
}

func (e *Editor) ownerOf(r *Relation) string {
	return e.View().Protection(authz.Relation(r.Name)).Owner
}

// ShareOwner gives a table's sequences the table's owner.
func (e *Editor) ShareOwner(table statement.Name) error {
	r := e.Defined(table)
	if r == nil {
		return nil
	}
	for _, s := range e.OwnedSequences(r.Columns) {
		if err := e.EditAccess(func(a *authz.Editor) error { return a.SetOwner(authz.Relation(s.Name), e.ownerOf(r)) }); err != nil {
			return err
		}
	}
	return nil
}

// dropUnowned drops the sequences that a table had, and that none of its columns now has.
func (e *Editor) dropUnowned(old, now *Relation, cascade bool) error {
	var subjects []string
	orphans := slices.DeleteFunc(e.OwnedSequences(old.Columns), func(s *Relation) bool {
		return slices.ContainsFunc(now.Columns, func(c statement.ColumnDefinition) bool { return c.Sequence == s.ID })
	})
	for _, s := range orphans {
		subjects = append(subjects, s.describe())
	}
	if len(orphans) == 0 {
		return nil
	}
	return e.dropAll(subjects, orphans, e.dependents(orphans), cascade)
}

// releaseSequence takes a doomed sequence from the columns of the tables that stay, and describes the defaults that are lost.
func (e *Editor) releaseSequence(s *Relation, goes func(*Relation) bool) (lost []dependent) {
	draws := func(c statement.ColumnDefinition) bool {
		return strings.Contains(c.Default, statement.OIDLiteral(s.ID))
	}
	needs := func(c statement.ColumnDefinition) bool { return c.Sequence == s.ID || draws(c) }
	for _, old := range e.definedWhere(func(r *Relation) bool { return slices.ContainsFunc(r.Columns, needs) && !goes(r) }) {
		r := *old
		r.Columns = slices.Clone(r.Columns)
		for i, c := range old.Columns {
			if draws(c) {
				r.Columns[i].Default, lost = "", append(lost, dependent{"default value for column " + c.Name + " of " + r.describe(), s.describe()})
			}
			if c.Sequence == s.ID {
				r.Columns[i].Sequence = 0
			}
		}
		e.Put(&r)
	}
	return lost
}

// checkNotIdentity fails for the sequence of an identity column, which goes only with that.
func (e *Editor) checkNotIdentity(s *Relation) error {
	table, place := e.SequenceOwner(s.ID)
	if table == nil || table.Columns[place].Identity == "" {
		return nil
	}
	column := "column " + table.Columns[place].Name + " of " + table.describe()
	return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop %s because %s requires it", s.describe(), column).
		WithHint("You can drop %s instead.", column)
}
