package catalog

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

// noteConstraints keeps a layer's lookups of indexes and foreign keys in step, as one relation replaces another. Either may be nil.
func (l *layer) noteConstraints(old, r *Relation) {
	var before, after statement.Constraints
	if old != nil {
		before = old.Constraints
	}
	if r != nil {
		after = r.Constraints
	}
	if !slices.EqualFunc(before.Indexes, after.Indexes, func(a, b statement.Index) bool { return a.Name == b.Name }) {
		for _, x := range before.Indexes {
			// A commit may hand a name from one table to another, and its tables are read back in the order of their names.
			if name := (statement.Name{Schema: old.Name.Schema, Name: x.Name}); l.indexes.get(name) == old.Name.Name {
				l.indexes = l.indexes.without(name)
			}
		}
		for _, x := range after.Indexes {
			l.indexes = l.indexes.with(statement.Name{Schema: r.Name.Schema, Name: x.Name}, r.Name.Name)
		}
	}
	if had, has := len(before.ForeignKeys) > 0, len(after.ForeignKeys) > 0; has && !had {
		l.referring = with(l.referring, r.Name, true)
	} else if had && !has {
		l.referring = without(l.referring, old.Name)
	}
}

// Indexed returns the table that has the index of a qualified name, or nil.
func (d Definitions) Indexed(index statement.Name) *Relation {
	for lifetime := range Temporary + 1 {
		if table := d.layer(lifetime).indexes.get(index); table != "" {
			return d.layer(lifetime).relations.get(statement.Name{Schema: index.Schema, Name: table})
		}
	}
	return nil
}

// SearchIndexed is Indexed for a name that may lack its schema.
func (r *Resolver) SearchIndexed(index statement.Name) *Relation { return r.search(index, r.Indexed) }

// Referrers returns the tables that have a foreign key to one, perhaps itself, in the order of their names.
func (d Definitions) Referrers(parent statement.Name) (children []*Relation) {
	for lifetime := range Temporary + 1 {
		l := d.layer(lifetime)
		for name := range l.referring {
			child := l.relations.get(name)
			if slices.ContainsFunc(child.Constraints.ForeignKeys, func(k statement.ForeignKey) bool { return k.Parent(name) == parent }) {
				children = append(children, child)
			}
		}
	}
	slices.SortFunc(children, func(a, b *Relation) int { return CompareNames(a.Name, b.Name) })
	return children
}

// checkConstraints fails if the name of one of a table's indexes is taken, or if another transaction has changed what its
// foreign keys refer to. old is the table before, or nil.
func (e *Editor) checkConstraints(old, r *Relation) error {
	for _, x := range r.Constraints.Indexes {
		name := statement.Name{Schema: r.Name.Schema, Name: x.Name}
		if holder := e.Indexed(name); holder != nil && holder != old || holder == nil && e.Relation(name) != nil {
			return alreadyExists(name)
		}
	}
	for _, k := range r.Constraints.ForeignKeys {
		if parent := e.Defined(k.Table); k.Table != (statement.Name{}) && (parent == nil || !parent.Constraints.HasKey(k.References)) {
			return Conflict(k.Table.Name, "altered, dropped or renamed")
		}
	}
	return nil
}

// changeReferences gives change each foreign key to a table, and drops those for which it returns false.
func (e *Editor) changeReferences(parent statement.Name, change func(child *Relation, k *statement.ForeignKey) (stays bool)) {
	for _, old := range e.Referrers(parent) {
		child := *old
		child.Constraints.ForeignKeys = nil
		for _, k := range old.Constraints.ForeignKeys {
			if k.Parent(old.Name) != parent || change(old, &k) {
				child.Constraints.ForeignKeys = append(child.Constraints.ForeignKeys, k)
			}
		}
		if !reflect.DeepEqual(child.Constraints, old.Constraints) {
			e.Put(&child)
		}
	}
}

// renameReferences has the foreign keys of other tables follow the renames of a table's columns.
func (e *Editor) renameReferences(parent statement.Name, names map[string]string) {
	e.changeReferences(parent, func(_ *Relation, k *statement.ForeignKey) bool {
		k.References = slices.Clone(k.References)
		for i, name := range k.References {
			if to, changes := names[name]; changes {
				k.References[i] = to
			}
		}
		return true
	})
}

func describeKey(name string, table *Relation) string {
	return "constraint " + name + " on " + table.describe()
}

// releaseKeys drops the foreign keys that refer to a key which a table no longer has, if cascade allows.
func (e *Editor) releaseKeys(table statement.Name, cascade bool) error {
	parent := e.Defined(table)
	subject := "a key of " + parent.describe()
	var lost []dependent
	e.changeReferences(table, func(child *Relation, k *statement.ForeignKey) bool {
		stays := parent.Constraints.HasKey(k.References)
		if !stays {
			lost = append(lost, dependent{describeKey(k.Name, child), subject})
		}
		return stays
	})
	return e.cascade([]string{subject}, lost, cascade)
}

// releaseTables drops the foreign keys and the defaults that need some doomed relations, and describes them.
func (e *Editor) releaseTables(doomed []*Relation) (lost []dependent) {
	goes := func(r *Relation) bool {
		return slices.ContainsFunc(doomed, func(other *Relation) bool { return other.Name == r.Name })
	}
	for _, r := range doomed {
		e.changeReferences(r.Name, func(child *Relation, k *statement.ForeignKey) bool {
			if !goes(child) {
				lost = append(lost, dependent{describeKey(k.Name, child), r.describe()})
			}
			return goes(child)
		})
		if r.Sequence != nil {
			lost = append(lost, e.releaseSequence(r, goes)...)
		}
	}
	return lost
}

// DropIndexes is DROP INDEX. A name without a schema is one that the search path did not find.
func (e *Editor) DropIndexes(d statement.Drop) error {
	for _, name := range d.Names {
		old := e.Indexed(name)
		if old == nil && e.Relation(name) != nil {
			return sqlerr.New(sqlerr.WrongObjectType, "%q is not an index", name.Name)
		} else if old == nil {
			if err := e.skipIf(d.IfExists, sqlerr.New(sqlerr.UndefinedObject, "index %q does not exist", name.Name)); err != nil {
				return err
			}
			continue
		}
		r, at := *old, old.Constraints.Index(name.Name)
		if owner := describeKey(name.Name, old); old.Constraints.Indexes[at].Kind != "" {
			return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop index %s because %s requires it", name.Name, owner).
				WithHint("You can drop %s instead.", owner)
		}
		r.Constraints.Indexes = slices.Delete(slices.Clone(r.Constraints.Indexes), at, at+1)
		e.Put(&r)
		if err := e.releaseKeys(r.Name, d.Cascade); err != nil {
			return err
		}
	}
	return nil
}

// Rules lists what a write to a table must obey, in a form that is only good for CheckRules.
func (d Definitions) Rules(r *Relation) (rules []string) {
	for _, x := range r.Constraints.Indexes {
		if x.Unique {
			rules = append(rules, fmt.Sprint(x.Parts, x.Where, x.NullsEqual))
		}
	}
	for _, check := range r.Constraints.Checks {
		rules = append(rules, check.SQL)
	}
	for _, k := range r.Constraints.ForeignKeys {
		rules = append(rules, fmt.Sprint(k.Columns, k.Table))
	}
	for _, child := range d.Referrers(r.Name) {
		for _, k := range child.Constraints.ForeignKeys {
			if k.Parent(child.Name) == r.Name {
				rules = append(rules, fmt.Sprint(child.ID, k.Name))
			}
		}
	}
	return rules
}

// CheckRules fails if another transaction has given a table a rule that a write did not know of.
func (e *Editor) CheckRules(table statement.Name, known []string) error {
	if now := e.Defined(table); now != nil && slices.ContainsFunc(e.Rules(now), func(rule string) bool { return !slices.Contains(known, rule) }) {
		return Conflict(table.Name, "added a constraint to")
	}
	return nil
}

// storedTexts lists the SQL of a table's constraints and indexes.
func storedTexts(c statement.Constraints) (texts []string) {
	for _, check := range c.Checks {
		texts = append(texts, check.SQL)
	}
	for _, x := range c.Indexes {
		texts = append(texts, x.Where)
		for _, part := range x.Parts {
			texts = append(texts, part.SQL)
		}
	}
	return texts
}

// releasePrimaryKey fails if an ALTER TABLE drops a key that some view's GROUP BY relies on, or with CASCADE drops the view.
func (e *Editor) releasePrimaryKey(table *Relation, a *statement.AlterTable) error {
	key := table.Constraints.Determinant()
	if key == nil || !slices.Contains(a.Dropped, key.Name) {
		return nil
	}
	readers := slices.DeleteFunc(e.viewsOf(table.Name), func(view *Relation) bool {
		return !slices.ContainsFunc(view.Query().Uses, func(use statement.Use) bool { return use.ByKey && use.Name == table.Name })
	})
	subject, doomed := "constraint "+key.Name+" on "+table.describe(), slices.Concat(readers, e.dependents(readers))
	lost := describeDependents(nil, doomed)
	for i := range readers {
		lost[i].needs = subject
	}
	return e.dropWith([]string{subject}, lost, doomed, a.DropsReferences)
}
