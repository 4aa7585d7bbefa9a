// Package catalog holds what SQL has defined, as an immutable value. It resolves names, tracks what depends on what, and saves it all.
package catalog

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// Lifetime says how long a definition lasts. Of two with the same name, the shorter-lived one hides the other.
type Lifetime uint8

// The lifetimes.
const (
	Saved     Lifetime = iota
	Transient          // until the server stops
	Temporary          // until the connection ends
	// Discovered is the lifetime of a relation that SQL has not defined: one of the lake's, or of the system's.
	Discovered
	// Mounted is that of a table which a mounted server has.
	Mounted
)

// The connectors that are built in. No server can have one of these names.
const (
	FilesServer     = "files"
	ManagedServer   = "\x00managed"
	TemporaryServer = "\x00temporary"
	SystemServer    = "\x00system"
)

// Relation is a table of any kind, a view or a type. It never changes.
type Relation struct {
	// ID is the relation's OID. It outlasts renames and restarts.
	ID       uint32
	Kind     statement.ObjectKind
	Name     statement.Name
	Lifetime Lifetime
	// Columns is empty for a table whose source gives them. LastColumn is the highest ID that a column has ever had.
	Columns    []statement.ColumnDefinition
	LastColumn int
	// Type is set for a type, View for a view, and the rest for a table.
	Type types.Type
	View *statement.View
	// Materialized is set for a materialized view, which is a managed table in all else.
	Materialized *statement.Materialized
	Constraints  statement.Constraints
	// Sequence and Counter are set for a sequence, and Function for a function.
	Sequence *statement.Sequence
	Counter  *Counter
	Function *statement.Function

	// Server names the connector that reads the table. Options and Contents mean something only to that.
	Server   string
	Options  []statement.Option
	Contents Contents
	OnCommit statement.OnCommit
	// Fault, if set, is why a table that is listed cannot be read.
	Fault error
}

// TableColumns returns the columns that SQL has declared.
func (r *Relation) TableColumns() []table.Column {
	columns := make([]table.Column, len(r.Columns))
	for i, c := range r.Columns {
		columns[i] = table.Column{Name: c.Name, Type: c.Type}
	}
	return columns
}

// Contents is one state of the rows of a table that pail itself holds. It never changes. Nil is no rows.
type Contents interface {
	// Memory is the bytes that count against the connection's memory.
	Memory() int64
}

// SavedContents are Contents in the data directory.
type SavedContents interface {
	Contents
	// Address is what the catalog saves to find them again.
	Address() (folder string, version int)
}

// layer holds the definitions of one lifetime. Its maps are copied, never changed.
type layer struct {
	relations nameMap[*Relation]
	comments  nameMap[Comments]
	// materialized names those of the relations that are materialized views.
	materialized map[statement.Name]bool
	// indexes has the name of each index's table, sequences the name for each idKey, and referring the tables that have foreign keys.
	indexes   nameMap[string]
	sequences nameMap[statement.Name]
	referring map[statement.Name]bool
	schemas   map[string]bool
	servers   map[string]*Server
	mappings  map[statement.Mapping]*Mapping
	mounts    map[string]*Mount
	// access, in the transient layer, is the whole state that is in force. It is nil there while that is the saved one.
	access *authz.State
	// nextID is above every ID that a saved relation has ever had.
	nextID uint32
	// touched lists the names whose relations, comments or protections have changed since the last commit.
	touched *touch
	// touchedOthers is set if anything else has.
	touchedOthers bool
}

type touch struct {
	name    statement.Name
	earlier *touch
}

func (l *layer) put(r *Relation) {
	old := l.relations.get(r.Name)
	l.noteConstraints(old, r)
	l.noteSequence(old, r)
	l.relations = l.relations.with(r.Name, r)
	if r.Materialized != nil && !l.materialized[r.Name] {
		l.materialized = with(l.materialized, r.Name, true)
	}
}

func (l *layer) remove(name statement.Name) {
	old := l.relations.get(name)
	l.noteConstraints(old, nil)
	l.noteSequence(old, nil)
	l.relations = l.relations.without(name)
	if l.materialized[name] {
		l.materialized = without(l.materialized, name)
	}
}

func (l *layer) touchedNames() []statement.Name {
	var names []statement.Name
	for t := l.touched; t != nil; t = t.earlier {
		names = append(names, t.name)
	}
	slices.SortFunc(names, CompareNames)
	return slices.Compact(names)
}

// Definitions is one state of the catalog. The zero value is empty.
type Definitions struct{ layers [Temporary + 1]*layer }

func (d Definitions) layer(lifetime Lifetime) layer {
	if l := d.layers[lifetime]; l != nil {
		return *l
	}
	return layer{}
}

// change replaces a layer by a changed copy. name is zero unless the change is to that name's relation, comments or protection.
func (d *Definitions) change(lifetime Lifetime, name statement.Name, change func(*layer)) {
	l := d.layer(lifetime)
	change(&l)
	if name == (statement.Name{}) {
		l.touchedOthers = true
	} else if lifetime == Saved {
		l.touched = &touch{name, l.touched}
	}
	d.layers[lifetime] = &l
}

// Shared returns d without a connection's own relations.
func (d Definitions) Shared() Definitions { return d.WithTemporary(Definitions{}) }

// WithTemporary returns d with the temporary relations of own in place of its own.
func (d Definitions) WithTemporary(own Definitions) Definitions {
	d.layers[Temporary] = own.layers[Temporary]
	return d
}

// Touched returns the names of the saved relations that have been made, changed or dropped since the last Committed.
func (d Definitions) Touched() []statement.Name { return new(d.layer(Saved)).touchedNames() }

// Committed returns d with nothing touched.
func (d Definitions) Committed() Definitions {
	if l := d.layer(Saved); l.touched != nil || l.touchedOthers {
		l.touched, l.touchedOthers = nil, false
		d.layers[Saved] = &l
	}
	return d
}

// Defined returns the relation that SQL has given a qualified name, or nil.
func (d Definitions) Defined(name statement.Name) *Relation {
	return cmp.Or(d.layer(Temporary).relations.get(name), d.layer(Transient).relations.get(name), d.Saved(name))
}

// Saved is Defined among the saved relations, hidden or not.
func (d Definitions) Saved(name statement.Name) *Relation { return d.layer(Saved).relations.get(name) }

// SavedWithID returns the saved relation of an ID, or nil. It is quick if that has the likely name.
func (d Definitions) SavedWithID(id uint32, likely statement.Name) *Relation {
	if r := d.Saved(likely); r != nil && r.ID == id {
		return r
	}
	for _, r := range d.AllSaved() {
		if r.ID == id {
			return r
		}
	}
	return nil
}

// AllSaved yields the saved relations, hidden or not.
func (d Definitions) AllSaved() iter.Seq2[statement.Name, *Relation] {
	return d.layer(Saved).relations.all()
}

// AllDefined returns the relations that are not hidden, in the order of their names.
func (d Definitions) AllDefined() []*Relation {
	return d.definedWhere(func(*Relation) bool { return true })
}

func (d Definitions) definedWhere(chosen func(*Relation) bool) (found []*Relation) {
	for lifetime := range Temporary + 1 {
		for name, r := range d.layer(lifetime).relations.all() {
			if chosen(r) && d.Defined(name) == r {
				found = append(found, r)
			}
		}
	}
	slices.SortFunc(found, func(a, b *Relation) int { return CompareNames(a.Name, b.Name) })
	return found
}

// CompareNames orders names by schema, then by name.
func CompareNames(a, b statement.Name) int {
	return cmp.Or(cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Name, b.Name))
}

// DefinesSchema is also true of a schema that came from the lake or from a start-up file, if a saved relation keeps it in being.
func (d Definitions) DefinesSchema(name string) bool {
	for lifetime := range Temporary + 1 {
		if l := d.layer(lifetime); l.schemas[name] || l.relations.hasSchema(name) {
			return true
		}
	}
	return false
}

func (d Definitions) definedSchemas() (names []string) {
	for lifetime := range Temporary + 1 {
		l := d.layer(lifetime)
		names = slices.AppendSeq(slices.AppendSeq(names, maps.Keys(l.schemas)), l.relations.schemas())
	}
	return names
}

// Put defines a relation, in place of any that has its name and lifetime.
func (d *Definitions) Put(r *Relation) {
	d.change(r.Lifetime, r.Name, func(l *layer) {
		l.put(r)
		if r.Lifetime == Saved && r.ID < endOfSavedIDs {
			l.nextID = max(l.nextID, r.ID+1)
		}
	})
}

func (d *Definitions) putSchema(name string, lifetime Lifetime) {
	d.change(lifetime, statement.Name{}, func(l *layer) { l.schemas = with(l.schemas, name, true) })
}

// remove drops the relations of this name that last no longer than longest.
func (d *Definitions) remove(name statement.Name, longest Lifetime) {
	for lifetime := longest; lifetime <= Temporary; lifetime++ {
		if d.layer(lifetime).relations.get(name) != nil {
			d.change(lifetime, name, func(l *layer) { l.remove(name) })
		}
	}
}

func (d *Definitions) removeSchema(name string, longest Lifetime) {
	d.forget(statement.Name{Schema: name}, longest)
	for lifetime := longest; lifetime <= Temporary; lifetime++ {
		if d.layer(lifetime).schemas[name] {
			d.change(lifetime, statement.Name{}, func(l *layer) { l.schemas = without(l.schemas, name) })
		}
	}
}

// TemporaryBytes is the memory that temporary tables hold.
func (d Definitions) TemporaryBytes() (bytes int64) {
	for _, r := range d.layer(Temporary).relations.all() {
		if r.Contents != nil {
			bytes += r.Contents.Memory()
		}
	}
	return bytes
}
