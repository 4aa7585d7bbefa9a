package sources

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
)

// Objects returns the catalog's indexes, sequences and functions, for binding.
func (s *Snapshot) Objects() statement.Objects { return objects{s} }

type objects struct{ s *Snapshot }

func (o objects) Place(name statement.Name, temporary bool) statement.Name {
	if temporary && name.Schema == "" || name.Schema == catalog.NumberedTemporarySchema {
		name.Schema = catalog.TemporarySchema
	}
	name.Schema = o.s.schemaFor(name)
	return name
}

func (o objects) Taken(name statement.Name) bool {
	return o.s.names.Indexed(name) != nil || o.s.names.Relation(name) != nil
}

func (o objects) NewID(schema string) (uint32, error) {
	return catalog.NewID(schema, o.s.catalog.ids, &o.s.transaction.connection.ids)
}

func (o objects) IndexedTable(index statement.Name) (statement.Name, bool) {
	if r := o.s.names.SearchIndexed(index); r != nil {
		return r.Name, true
	}
	return statement.Name{}, false
}

func (o objects) IsSequence(name statement.Name) bool {
	r := o.s.names.Search(name)
	return r != nil && r.Sequence != nil
}

func (o objects) SequenceWithID(id uint32) *statement.Relation {
	if r := o.s.names.SequenceWithID(id); r != nil {
		return &statement.Relation{Name: r.Name, OID: r.ID, Sequence: r.Sequence}
	}
	return nil
}

func (o objects) Functions(name statement.Name) (found []*statement.Routine) {
	for _, r := range o.s.names.Functions(name) {
		o.s.forConnectors() // what is found may differ at the next statement
		found = append(found, o.s.names.Routine(r))
	}
	return found
}

func (o objects) Declaration(name statement.Name) *statement.CreateForeignTable {
	r := o.s.names.Search(name)
	if r == nil || r.Kind != statement.ForeignTableObject || r.Lifetime > catalog.Temporary {
		return nil
	}
	return &statement.CreateForeignTable{Name: r.Name, Columns: o.s.names.CurrentColumns(r.Columns), Server: r.Server, Options: r.Options}
}

func (o objects) OwnTable(name statement.Name) *statement.Relation {
	found := o.s.names.Search(name)
	if found == nil || found.Server != catalog.ManagedServer && found.Server != catalog.TemporaryServer {
		return nil
	}
	r := &statement.Relation{Name: found.Name, OID: found.ID, Columns: found.Columns}
	o.s.describeKeys(r, found)
	return r
}

func (o objects) Comments(name statement.Name) map[string]string { return o.s.names.Comments(name) }

func (d definer) createFunction(c *statement.CreateFunction) error {
	r := catalog.Relation{Kind: statement.FunctionObject, Name: c.Name, Function: c.Function}
	if err := cmp.Or(d.checkOwnSchema(c.Name, "a function"), d.place(&r)); err != nil {
		return err
	}
	if c.Function.Standard && readsTemporary(c.Function.Body) && r.Lifetime != catalog.Temporary {
		return sqlerr.Unsupported("a lasting function whose body is bound to a temporary relation")
	}
	return d.edit(func(e *catalog.Editor) error { return e.CreateFunction(r, c.Replace) })
}

func (d definer) dropIndexes(c statement.Drop) error {
	c.Names = slices.Clone(c.Names)
	for i, name := range c.Names {
		if table := d.s.names.SearchIndexed(name); table != nil {
			c.Names[i].Schema = table.Name.Schema
		} else {
			c.Names[i] = d.s.names.Qualify(name)
		}
	}
	return d.edit(func(e *catalog.Editor) error { return e.DropIndexes(c) })
}

func (d definer) setSchema(c *statement.SetSchema) error {
	o, err := d.find(c.Kind, c.Name)
	if d.skipsMissing(c.IfExists, err) {
		return nil
	} else if err != nil {
		return err
	}
	r := d.s.names.Defined(o.Name)
	switch {
	case r == nil:
		return sqlerr.Unsupported("moving %q, which SQL has not defined in pail, to another schema", o.Name.Name)
	case c.Kind != r.Kind && (c.Kind != statement.TableObject || r.IsType() || r.Function != nil) && (c.Kind != statement.TypeObject || !r.IsType()):
		return catalog.WrongKind(c.Kind, r.Name)
	}
	if table, _ := d.s.names.SequenceOwner(r.ID); table != nil {
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot move an owned sequence into another schema")
	}
	if err := d.mayChange(statement.Name{Schema: c.Schema, Name: r.Name.Name}); err != nil {
		return err
	}
	return d.editSame([]statement.Name{r.Name}, false, func(e *catalog.Editor) error {
		if now := e.Defined(r.Name); now != nil {
			return e.SetSchema(now, c.Schema)
		}
		return catalog.Conflict(r.Name.Name, "dropped or renamed")
	})
}

// Lockable is a relation that other connections can reach too.
type Lockable struct {
	Name statement.Name
	OID  uint32
}

func isShared(r *catalog.Relation) bool {
	return r != nil && r.Name.Schema != catalog.TemporarySchema && r.Server != catalog.SystemServer
}

// Opened yields the relations that the statement has opened, as far as they can be locked.
func (s *Snapshot) Opened(yield func(Lockable) bool) {
	for name, r := range s.opened {
		if name.Schema != catalog.TemporarySchema && !authz.IsSystem(authz.Relation(name)) && !yield(Lockable{name, r.OID}) {
			return
		}
	}
}

// Lockable finds a relation. It is false if there is none, or if no other connection can reach it.
func (s *Snapshot) Lockable(name statement.Name) (Lockable, bool) {
	if r := s.names.Search(name); isShared(r) {
		return Lockable{r.Name, r.ID}, true
	}
	return Lockable{}, false
}

// ToLock returns what LOCK locks for a name, if the user may: a table, or a view and all that it reads. It opens none.
func (s *Snapshot) ToLock(name statement.Name, mode statement.LockMode) ([]Lockable, error) {
	if err := s.CheckSchema(name.Schema); err != nil {
		return nil, err
	}
	r := s.names.Search(name)
	if r == nil {
		return nil, cmp.Or(s.names.Outage(), catalog.NoRelation(name))
	}
	return s.toLock(r, mode, s.user, nil)
}

func (s *Snapshot) toLock(r *catalog.Relation, mode statement.LockMode, role *authz.Rights, found []Lockable) (_ []Lockable, err error) {
	needed := statement.MayUpdate | statement.MayDelete | statement.MayTruncate
	if mode <= statement.RowExclusiveLock {
		needed |= statement.MayInsert
	}
	if mode == statement.AccessShareLock {
		needed |= statement.MaySelect
	}
	switch held, _ := role.Held(authz.Relation(r.Name)); {
	case !r.IsListed() || r.Materialized != nil:
		return nil, sqlerr.New(sqlerr.WrongObjectType, "cannot lock relation %q", r.Name.Name)
	case held&needed == 0:
		return nil, authz.Denied(r.Kind, r.Name.Name)
	case !isShared(r) || slices.Contains(found, Lockable{r.Name, r.ID}):
		return found, nil
	}
	found = append(found, Lockable{r.Name, r.ID})
	if r.View == nil {
		return found, nil
	}
	if connector.Options(r.Options).Value(statement.SecurityInvoker) != "true" {
		role = s.rightsOf(s.Access().Protection(authz.Relation(r.Name)).Owner)
	}
	for i := 0; i < len(r.View.Uses) && err == nil; i++ {
		if used := s.names.Relation(r.View.Uses[i].Name); used != nil && used.IsListed() && used.Materialized == nil {
			found, err = s.toLock(used, mode, role, found)
		}
	}
	return found, err
}
