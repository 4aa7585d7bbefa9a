// Package catalog holds what SQL has defined, as an immutable value, and saves it.
package catalog

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/iceberg/managed"
	"github.com/pail/pail/sources/internal/lake"
	"github.com/pail/pail/sources/internal/memtable"
)

// Lifetime says how long a definition lasts. A shorter one hides a longer one of the same name.
type Lifetime uint8

// The lifetimes.
const (
	Saved     Lifetime = iota
	Transient          // until the server stops
	Temporary          // until the connection ends
)

// Relation is a table of any kind, or a view. It never changes.
type Relation struct {
	Kind     statement.ObjectKind
	Name     statement.Name
	Lifetime Lifetime
	// key, if set, is Key.
	key string
	// Columns is empty for a foreign table that infers them.
	Columns []statement.ColumnDefinition

	Server   string             // of a foreign table, unless that is of files
	Options  []statement.Option // of a foreign or a managed table
	Managed  *managed.Table
	View     *statement.View
	Rows     *memtable.Table // of a temporary table
	OnCommit statement.OnCommit
}

// Key tells a relation from the others in its schema, and stays the same when it is renamed.
func (r *Relation) Key() string { return cmp.Or(r.key, r.Name.Name) }

func (r *Relation) uses(name statement.Name) bool {
	return r.View != nil && slices.ContainsFunc(r.View.Uses, func(u statement.Use) bool { return u.Resolved == name })
}

// layer holds the definitions of one lifetime. Its maps are copied, never changed.
type layer struct {
	schemas   map[string]bool
	relations map[statement.Name]*Relation
	comments  map[statement.Name]Comments
	servers   map[string]*Server
	mappings  map[statement.Mapping]*Mapping
}

// Definitions is one state of the catalog. The zero value is empty.
type Definitions struct{ layers [Temporary + 1]*layer }

func (d Definitions) layer(lifetime Lifetime) layer {
	if l := d.layers[lifetime]; l != nil {
		return *l
	}
	return layer{}
}

// Shared returns d without a connection's own relations.
func (d Definitions) Shared() Definitions { return d.WithTemporary(Definitions{}) }

// WithTemporary returns d with the temporary relations of own in place of its own.
func (d Definitions) WithTemporary(own Definitions) Definitions {
	d.layers[Temporary] = own.layers[Temporary]
	return d
}

// Relation returns nil if there is none of this qualified name.
func (d Definitions) Relation(name statement.Name) *Relation {
	return cmp.Or(d.layer(Temporary).relations[name], d.layer(Transient).relations[name], d.layer(Saved).relations[name])
}

// Relations returns those that are not hidden, in the order of their names.
func (d Definitions) Relations() []*Relation {
	visible := map[statement.Name]*Relation{}
	for lifetime := range Temporary + 1 {
		maps.Copy(visible, d.layer(lifetime).relations)
	}
	return sorted(visible)
}

func sorted(relations map[statement.Name]*Relation) []*Relation {
	return slices.SortedFunc(maps.Values(relations), func(a, b *Relation) int { return CompareNames(a.Name, b.Name) })
}

// CompareNames orders names by schema, then by name.
func CompareNames(a, b statement.Name) int {
	return cmp.Or(cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Name, b.Name))
}

// Schemas returns the schemas' names, in order. A saved relation keeps its
// schema in being, even if that came from the lake or from a start-up file.
func (d Definitions) Schemas() []string {
	all := map[string]bool{lake.Public: true}
	for lifetime := range Temporary + 1 {
		maps.Copy(all, d.layer(lifetime).schemas)
		for name := range d.layer(lifetime).relations {
			all[name.Schema] = true
		}
	}
	return slices.Sorted(maps.Keys(all))
}

// freeKey returns the key for a new relation: its name, unless one that was renamed still has that.
func (d Definitions) freeKey(name statement.Name) string {
	taken := map[string]bool{}
	for lifetime := range Temporary + 1 {
		for other, r := range d.layer(lifetime).relations {
			if r.key != "" && other.Schema == name.Schema && other != name {
				taken[r.key] = true
			}
		}
	}
	key := name.Name
	for taken[key] {
		key += "'"
	}
	return key
}

func (d *Definitions) put(r *Relation) {
	l := d.layer(r.Lifetime)
	l.relations = with(l.relations, r.Name, r)
	d.layers[r.Lifetime] = &l
}

func (d *Definitions) putSchema(name string, lifetime Lifetime) {
	l := d.layer(lifetime)
	l.schemas = with(l.schemas, name, true)
	d.layers[lifetime] = &l
}

// remove drops the relations of this name that last no longer than longest.
func (d *Definitions) remove(name statement.Name, longest Lifetime) {
	for lifetime := longest; lifetime <= Temporary; lifetime++ {
		if l := d.layer(lifetime); l.relations[name] != nil {
			l.relations = without(l.relations, name)
			d.layers[lifetime] = &l
		}
	}
}

func (d *Definitions) removeSchema(name string, longest Lifetime) {
	d.forget(statement.Name{Schema: name}, longest)
	for lifetime := longest; lifetime <= Temporary; lifetime++ {
		if l := d.layer(lifetime); l.schemas[name] {
			l.schemas = without(l.schemas, name)
			d.layers[lifetime] = &l
		}
	}
}

func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	changed := make(map[K]V, len(m)+1)
	maps.Copy(changed, m)
	changed[key] = value
	return changed
}

func without[K comparable, V any](m map[K]V, key K) map[K]V {
	changed := maps.Clone(m)
	delete(changed, key)
	return changed
}

// TemporaryBytes is the memory that temporary tables hold.
func (d Definitions) TemporaryBytes() (bytes int64) {
	for _, r := range d.layer(Temporary).relations {
		if r.Rows != nil {
			bytes += r.Rows.Bytes()
		}
	}
	return bytes
}
