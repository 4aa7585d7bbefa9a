package sources

import (
	"cmp"
	"context"
	"slices"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
)

// Define runs a statement that changes the catalog and no rows.
func (s *Snapshot) Define(definition statement.Statement) error {
	d := definer{s}
	switch c := definition.(type) {
	case *statement.CreateSchema:
		return d.edit(func(e *catalog.Editor) error { return e.CreateSchema(c.Name, c.Owner, c.IfNotExists) })
	case *statement.CreateForeignTable:
		return d.createForeignTable(c)
	case *statement.CreateView:
		return d.createView(c)
	case *statement.CreateType:
		return d.createType(c)
	case *statement.AlterType:
		return d.alterType(c)
	case *statement.CreateSequence:
		return d.createSequence(c)
	case *statement.AlterSequence:
		return d.alterSequence(c)
	case *statement.CreateFunction:
		return d.createFunction(c)
	case *statement.SetSchema:
		return d.setSchema(c)
	case *statement.Drop:
		return d.drop(c)
	case *statement.Rename:
		return d.rename(c)
	case *statement.Comment:
		return d.comment(c)
	case *statement.Mount:
		return d.mount(c)
	case *statement.Unmount:
		return d.unmount(c)
	case statement.Access:
		return d.defineAccess(c)
	}
	return d.defineServer(definition)
}

// definer changes the catalog for a statement. Permit has checked its rights.
type definer struct{ s *Snapshot }

func (d definer) editor() *catalog.Editor {
	editor := &catalog.Editor{Resolver: d.s.names, Session: d.s.Access().Session}
	if d.s.access.Transient {
		editor.Lifetime = catalog.Transient
	}
	return editor
}

// edit makes a change in the transaction, whole or not at all.
func (d definer) edit(apply connector.Edit) error { return d.record(apply, false) }

// record implements edit. With always, the change is replayed at the commit even if it changes nothing now.
func (d definer) record(apply connector.Edit, always bool) error {
	s := d.s
	editor, state := d.editor(), &s.transaction.state
	editor.Definitions = state.definitions
	// If the lake or a mounted server could not be asked, the change may have wrongly assumed that a name is unused.
	if err := apply(editor); err != nil || editor.Outage() != nil {
		return cmp.Or(editor.Outage(), err)
	}
	if always || editor.Shared() != state.definitions.Shared() {
		if !s.user.Superuser && !s.permitted {
			return authz.Refused("change the catalog", "Only roles with the SUPERUSER attribute may run this statement.")
		}
		temporary := catalog.Definitions{}.WithTemporary(state.definitions)
		state.changes = append(state.changes, change{
			lifetime: editor.Lifetime, session: editor.Session, apply: apply, temporary: temporary, mounts: s.mounted.Listing, pending: s.mounted.Pending,
		})
	}
	state.definitions, s.names.Definitions = editor.Definitions, editor.Definitions
	s.transaction.connection.account(state.definitions)
	clear(s.opened)
	for _, notice := range editor.Notices {
		if notice.Code[:2] == sqlerr.Warning[:2] {
			s.access.tell(notice)
		} else {
			s.access.notify(notice)
		}
	}
	return nil
}

// place gives a new relation its schema and its identity.
func (d definer) place(r *catalog.Relation) error {
	if r.Name.Schema = d.s.schemaFor(r.Name); r.Name.Schema == "" {
		return sqlerr.New(sqlerr.InvalidSchemaName, "no schema has been selected to create in")
	}
	if r.Kind == statement.TableObject || r.Materialized != nil {
		r.Server = catalog.ManagedServer
		if r.Name.Schema == catalog.TemporarySchema {
			r.Server = catalog.TemporaryServer
		}
	}
	if err := d.mayChange(r.Name); err != nil {
		return err
	}
	return d.editor().Identify(r, d.s.catalog.ids, &d.s.transaction.connection.ids)
}

// inTemporarySchema qualifies the name of a new relation if it is to be temporary.
func inTemporarySchema(name statement.Name, temporary bool) (statement.Name, error) {
	switch {
	case temporary && name.Schema != "" && name.Schema != catalog.TemporarySchema:
		return name, sqlerr.New(sqlerr.InvalidTableDefinition, "cannot create temporary relation in non-temporary schema")
	case temporary:
		name.Schema = catalog.TemporarySchema
	}
	return name, nil
}

// mayChange keeps SQL from creating, changing or dropping a relation of the system's.
func (d definer) mayChange(name statement.Name) error {
	if authz.IsSystem(authz.Relation(name)) && d.s.names.Defined(name) == nil {
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied: %q is part of the system catalog", name.String())
	}
	return nil
}

// waived returns waiver if the statement has a clause such as IF NOT EXISTS or OR REPLACE, and otherwise catalog.Fail.
func waived(asked bool, waiver catalog.IfTaken) catalog.IfTaken {
	if asked {
		return waiver
	}
	return catalog.Fail
}

func (d definer) createForeignTable(c *statement.CreateForeignTable) error {
	r := catalog.Relation{Name: c.Name, Columns: c.Columns, Options: c.Options}
	return d.createForeignTables(c.Server, []catalog.Relation{r}, waived(c.IfNotExists, catalog.Skip))
}

// createForeignTables checks the tables' options, but does not reach their server.
func (d definer) createForeignTables(server string, tables []catalog.Relation, ifTaken catalog.IfTaken) error {
	for i := range tables {
		tables[i].Kind, tables[i].Server = statement.ForeignTableObject, server
		if err := d.place(&tables[i]); err != nil {
			return err
		}
	}
	for i := range tables {
		if err := d.declare(&tables[i]); err != nil {
			return err
		}
	}
	return d.edit(func(e *catalog.Editor) error {
		for _, r := range tables {
			if err := d.s.catalog.connectors.CheckTable(e.Definitions, &r); err != nil {
				return err
			}
			if err := e.Create(r, ifTaken); err != nil {
				return err
			}
		}
		return nil
	})
}

// declare lets the connector of a foreign table check it, and complete its options.
func (d definer) declare(r *catalog.Relation) error {
	kind, err := d.s.catalog.connectors.Connector(d.s.names.Definitions, r.Server)
	if err != nil {
		return err
	}
	declarer, ok := kind.(connector.Declarer)
	if !ok {
		return nil
	}
	if err := declarer.Declare(d.s.forConnectors(), r); err != nil {
		return err
	}
	return d.checkDeclared(r)
}

func readsTemporary(v statement.View) bool {
	return slices.ContainsFunc(v.Uses, func(u statement.Use) bool { return u.Name.Schema == catalog.TemporarySchema })
}

// createView makes a view of a temporary relation temporary too.
func (d definer) createView(c *statement.CreateView) (err error) {
	if readsTemporary(c.View) && !c.Temporary {
		d.s.access.notify(sqlerr.New(sqlerr.SuccessfulCompletion, "view %q will be a temporary view", c.Name.Name))
	}
	r := catalog.Relation{Kind: statement.ViewObject, Columns: c.Columns, View: new(c.View), Options: c.Options}
	if r.Name, err = inTemporarySchema(c.Name, c.Temporary || readsTemporary(c.View)); err != nil {
		return err
	}
	if err := d.place(&r); err != nil {
		return err
	}
	return d.edit(func(e *catalog.Editor) error { return e.Create(r, waived(c.Replace, catalog.Replace)) })
}

func (d definer) drop(c *statement.Drop) error {
	d.s.transaction.freesSpace = true
	if c.Kind == statement.ServerObject {
		return d.edit(func(e *catalog.Editor) error { return e.Drop(*c) })
	}
	if c.Kind == statement.IndexObject {
		return d.dropIndexes(*c)
	}
	if c.Kind.IsType() {
		return d.dropTypes(*c)
	}
	qualified := *c
	if c.Kind != statement.SchemaObject {
		qualified.Names = nil
		for _, name := range c.Names {
			name = d.s.names.Qualify(name)
			if err := d.mayChange(name); err != nil {
				return err
			}
			qualified.Names = append(qualified.Names, name)
		}
	}
	mounted, err := d.mountedAmong(qualified.Names, c.Kind, "drop")
	if err == nil {
		err = d.editSame(qualified.Names, mounted != nil, func(e *catalog.Editor) error { return e.Drop(qualified) })
	}
	for i := 0; i < len(mounted) && err == nil; i++ {
		err = mounted[i].server.Drop(d.s.forConnectors(), mounted[i].relation)
	}
	return err
}

// editSame is like record, but a replay fails with a conflict if another relation has since taken one of the names.
func (d definer) editSame(names []statement.Name, always bool, apply connector.Edit) error {
	ids := make([]uint32, len(names))
	for i, name := range names {
		if r := d.s.names.Defined(name); r != nil {
			ids[i] = r.ID
		}
	}
	return d.record(func(e *catalog.Editor) error {
		for i, name := range names {
			if now := e.Defined(name); now != nil && now.ID != ids[i] {
				return catalog.Conflict(name.Name, "created or replaced")
			}
		}
		return apply(e)
	}, always)
}

func (d definer) rename(r *statement.Rename) error {
	if r.Kind == statement.ServerObject {
		return d.edit(func(e *catalog.Editor) error { return e.RenameServer(r.Name.Name, r.To) })
	}
	if r.Kind.IsType() {
		return d.editType(r.Name, func(e *catalog.Editor, name statement.Name) error { return e.RenameType(r.Kind, name, r.To) })
	}
	name := d.s.names.Qualify(r.Name)
	if err := d.mayChange(name); err != nil {
		return err
	}
	if r.IfExists && d.s.names.Relation(name) == nil {
		d.s.access.notify(sqlerr.New(sqlerr.SuccessfulCompletion, "relation %q does not exist, skipping", name.Name))
		return nil
	}
	mounted, err := d.mountedAmong([]statement.Name{name}, r.Kind, "rename")
	if err != nil {
		return err
	}
	err = d.editSame([]statement.Name{name}, mounted != nil, func(e *catalog.Editor) error {
		if r.Column != "" {
			return e.RenameViewColumn(name, r.Column, r.To)
		}
		return e.Rename(r.Kind, name, r.To)
	})
	if err != nil || mounted == nil {
		return err
	}
	return mounted[0].server.Rename(d.s.forConnectors(), mounted[0].relation, r.To)
}

func (d definer) comment(c *statement.Comment) error {
	name := statement.Name{Schema: c.Name.Name}
	if c.Kind != statement.SchemaObject {
		r := d.s.names.Search(c.Name)
		switch {
		case r == nil:
			return catalog.NoRelation(c.Name)
		case c.Column == "" && (!r.IsListed() || c.Kind == statement.SequenceObject) && r.Kind != c.Kind,
			c.Column == "" && ((r.View != nil) != (c.Kind == statement.ViewObject) || (r.Materialized != nil) != (c.Kind == statement.MaterializedViewObject)):
			return catalog.WrongKind(c.Kind, r.Name)
		case c.Column != "" && !slices.Contains(d.s.system.Describe(r).ColumnNames(context.Background()), c.Column):
			return sqlerr.New(sqlerr.UndefinedColumn, "column %q of relation %q does not exist", c.Column, r.Name.Name)
		}
		name = r.Name
	}
	if err := d.mayChange(name); err != nil {
		return err
	}
	return d.edit(func(e *catalog.Editor) error { return e.Comment(name, c.Column, c.Text) })
}

// UnboundViews names the views that a data directory of format 4 or earlier has left, each after those that it reads.
func (s *Snapshot) UnboundViews() (names []statement.Name) {
	seen := map[statement.Name]bool{}
	var visit func(statement.Name)
	visit = func(name statement.Name) {
		if r := s.names.Defined(name); r != nil && r.View != nil && r.View.Unbound && !seen[name] {
			seen[name] = true
			for _, use := range r.View.Uses {
				visit(use.Name)
			}
			names = append(names, name)
		}
	}
	for name := range s.names.AllSaved() {
		visit(name)
	}
	return names
}

// BindView gives one of the UnboundViews its bound query.
func (s *Snapshot) BindView(name statement.Name, view *statement.View) error {
	unbound := s.names.Defined(name)
	return definer{s}.edit(func(e *catalog.Editor) error { return e.BindView(unbound, view) })
}
