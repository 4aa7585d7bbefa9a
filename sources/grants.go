package sources

import (
	"cmp"
	"crypto/rand"
	"slices"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
)

// defineAccess runs the statements about roles, privileges, owners and policies.
func (d definer) defineAccess(definition statement.Access) error {
	switch c := definition.(type) {
	case *statement.CreateRole:
		key := rand.Text()
		return d.edit(func(e *catalog.Editor) error { return e.CreateRole(c, key) })
	case *statement.AlterRole:
		return d.editAccess(func(e *authz.Editor) error { return e.AlterRole(c) })
	case *statement.RenameRole:
		return d.edit(func(e *catalog.Editor) error { return e.RenameRole(c.Name, c.To) })
	case *statement.CommentOnRole:
		return d.editAccess(func(e *authz.Editor) error { return e.CommentOnRole(c) })
	case *statement.DropRole:
		return d.edit(func(e *catalog.Editor) error { return e.DropRole(c) })
	case *statement.GrantRole:
		return d.editAccess(func(e *authz.Editor) error { return e.GrantRole(c) })
	case *statement.SetDefault:
		return d.editAccess(func(e *authz.Editor) error { return e.SetDefault(c, settings.IsLimit) })
	case *statement.ReassignOwned:
		return d.editAccess(func(e *authz.Editor) error { return e.Reassign(c) })
	case *statement.DropOwned:
		return d.edit(func(e *catalog.Editor) error { return e.DropOwned(c) })
	case *statement.Grant:
		return d.grant(c)
	case *statement.AlterDefaultPrivileges:
		return d.alterDefaults(c)
	case *statement.AlterSecurity:
		return d.alterSecurity(c)
	case *statement.CreatePolicy:
		return d.editPolicy(c.Table, false, c.Conditions(), func(e *authz.Editor, table statement.Name) error { return e.CreatePolicy(table, c.Policy) })
	case *statement.AlterPolicy:
		conditions := []*statement.View{c.Using, c.Check}
		return d.editPolicy(c.Table, false, conditions, func(e *authz.Editor, table statement.Name) error { return e.AlterPolicy(table, c) })
	case *statement.DropPolicy:
		return d.editPolicy(c.Table, c.IfExists, nil, func(e *authz.Editor, table statement.Name) error { return e.DropPolicy(table, c.Name, c.IfExists) })
	}
	return sqlerr.Internal("a %T defines nothing", definition)
}

func (d definer) editAccess(edit func(*authz.Editor) error) error {
	return d.edit(func(e *catalog.Editor) error { return e.EditAccess(edit) })
}

// find returns an object whose protection SQL may change.
func (d definer) find(kind statement.ObjectKind, name statement.Name) (authz.Object, error) {
	o, exists := d.s.object(kind, name)
	switch err := cmp.Or(d.s.CheckSchema(name.Schema), d.s.names.Outage()); {
	case err != nil:
		return o, err
	case authz.IsSystem(o) && d.s.names.Defined(o.Name) == nil && exists, o == authz.Schema(catalog.TemporarySchema):
		return o, sqlerr.Unsupported("changing the privileges of %s, which is the system's,", o)
	case exists:
		return o, nil
	case o.Kind == statement.ServerObject:
		_, err := d.s.names.FindServer(name.Name)
		return o, err
	case o.Kind == statement.SchemaObject:
		return o, catalog.NoSchema(name.Name)
	case name.Schema != "" && !d.s.names.HasSchema(name.Schema):
		return o, catalog.NoSchema(name.Schema)
	}
	return o, catalog.NoRelation(name)
}

// editObjects is like edit, but a replay fails with a conflict if one of the objects has since been dropped or replaced.
func (d definer) editObjects(objects []authz.Object, apply connector.Edit) error {
	var names []statement.Name
	var defined []authz.Object
	for _, o := range objects {
		if o.Kind == statement.TableObject {
			names = append(names, o.Name)
		}
		if o.Kind != statement.TableObject || d.s.names.Defined(o.Name) != nil {
			defined = append(defined, o)
		}
	}
	return d.editSame(names, false, func(e *catalog.Editor) error {
		for _, o := range defined {
			if _, exists := objectIn(&e.Resolver, o.Kind, o.Name); !exists && e.Defined(o.Name) == nil {
				return catalog.Conflict(o.Name.Name, "dropped or renamed")
			}
		}
		return apply(e)
	})
}

// relationsIn returns those of some schemas, or of all if none is given. It fails unless every server has answered.
func (d definer) relationsIn(schemas []string) (found []authz.Object, _ error) {
	var mounts []catalog.Mount
	for _, schema := range schemas {
		if _, err := d.find(statement.SchemaObject, statement.Name{Name: schema}); err != nil {
			return nil, err
		}
		if m := d.s.names.MountOn(schema); m != nil {
			mounts = append(mounts, *m)
		}
	}
	var outage error
	names := d.s.names
	names.Remote = d.s.listMounts(func(warning *sqlerr.Error) {
		outage = sqlerr.New(sqlerr.ConnectionFailure, "%s", warning.Message).WithDetail("%s", warning.Detail)
	})
	list := names.Relations
	if len(schemas) > 0 {
		list = func() []*catalog.Relation { return names.RelationsWith(mounts) }
	}
	for _, r := range list() {
		if len(schemas) == 0 && r.Lifetime != catalog.Temporary || slices.Contains(schemas, r.Name.Schema) {
			found = append(found, authz.Relation(r.Name))
		}
	}
	return found, cmp.Or(outage, names.Outage())
}

func (d definer) grant(c *statement.Grant) (err error) {
	var objects []authz.Object
	if c.InSchemas {
		var schemas []string
		for _, name := range c.Names {
			schemas, err = append(schemas, name.Name), cmp.Or(err, d.s.CheckSchema(name.Name))
		}
		if err == nil {
			objects, err = d.relationsIn(schemas)
		}
		if c.Kind != statement.TableObject {
			objects = nil
			for _, r := range d.s.names.AllDefined() {
				if r.Kind == c.Kind && slices.Contains(schemas, r.Name.Schema) {
					objects = append(objects, authz.Relation(r.Name))
				}
			}
		}
	}
	for i := 0; !c.InSchemas && i < len(c.Names) && err == nil; i++ {
		objects = append(objects, authz.Object{})
		objects[i], err = d.find(c.Kind, c.Names[i])
	}
	if err != nil {
		return err
	}
	kinds := make([]statement.ObjectKind, len(objects))
	for i, o := range objects {
		if kinds[i] = d.s.shownKind(o); c.Kind == statement.SequenceObject && kinds[i] != c.Kind {
			return catalog.WrongKind(c.Kind, o.Name)
		}
	}
	return d.editObjects(objects, func(e *catalog.Editor) error {
		return e.EditAccess(func(a *authz.Editor) error {
			err := a.CheckGrantees(c)
			for i := 0; i < len(objects) && err == nil; i++ {
				var columns map[string]statement.Privileges
				if c.Columns != nil {
					columns = c.Columns[i]
				}
				g := *c
				if kinds[i] == statement.SequenceObject { // which ON TABLE may name too
					g.Privileges &= kinds[i].Privileges()
					if g.All {
						g.Privileges = kinds[i].Privileges()
					}
				}
				err = a.Grant(&g, objects[i], kinds[i], columns)
			}
			return err
		})
	})
}

func (d definer) alterDefaults(c *statement.AlterDefaultPrivileges) error {
	var existing []authz.Object
	err := each(c.Schemas, func(schema string) error {
		_, err := d.find(statement.SchemaObject, statement.Name{Name: schema})
		return err
	})
	switch {
	case err != nil || !slices.Contains(d.s.Access().DefaultOwners(c), authz.Bootstrap):
	case c.Kind == statement.TableObject:
		existing, err = d.relationsIn(c.Schemas)
	case c.Kind == statement.SchemaObject:
		for _, schema := range d.s.names.Schemas() {
			if schema != catalog.TemporarySchema {
				existing = append(existing, authz.Schema(schema))
			}
		}
	}
	if err != nil {
		return err
	}
	return d.editAccess(func(e *authz.Editor) error { return e.AlterDefaults(c, existing) })
}

// skipsMissing reports whether err says that a relation is missing, and IF EXISTS turns that into a notice.
func (d definer) skipsMissing(ifExists bool, err error) bool {
	skips := ifExists && (sqlerr.Is(err, sqlerr.UndefinedTable) || sqlerr.Is(err, sqlerr.InvalidSchemaName))
	if skips {
		d.s.access.notify(sqlerr.New(sqlerr.SuccessfulCompletion, "%v, skipping", err))
	}
	return skips
}

func isViewKind(kind statement.ObjectKind) bool {
	return kind == statement.ViewObject || kind == statement.MaterializedViewObject
}

func (d definer) alterSecurity(c *statement.AlterSecurity) error {
	if c.Kind.IsType() {
		if _, err := d.s.names.FindType(c.Kind, d.s.qualifyType(c.Name)); err != nil {
			return err
		}
	}
	o, err := d.find(c.Kind, c.Name)
	switch kind := d.s.shownKind(o); {
	case d.skipsMissing(c.IfExists, err):
		return nil
	case err != nil:
		return err
	case (isViewKind(c.Kind) || c.Kind == statement.SequenceObject || c.Kind == statement.IndexObject) && kind != c.Kind:
		return catalog.WrongKind(c.Kind, o.Name)
	case isViewKind(kind) && (c.RowSecurity != nil || c.Force != nil):
		return catalog.WrongKind(statement.TableObject, o.Name)
	}
	return d.editObjects([]authz.Object{o}, func(e *catalog.Editor) error {
		if c.ViewOptions != nil {
			if err := e.SetViewOptions(o.Name, c.ViewOptions); err != nil {
				return err
			}
		}
		err := e.EditAccess(func(a *authz.Editor) error {
			if c.RowSecurity != nil || c.Force != nil {
				a.SetRowSecurity(o.Name, c.RowSecurity, c.Force)
			}
			return a.SetOwner(o, cmp.Or(c.Owner, a.Protection(o).Owner))
		})
		if err != nil || o.Kind != statement.TableObject {
			return err
		}
		return e.ShareOwner(o.Name)
	})
}

func (d definer) editPolicy(table statement.Name, ifExists bool, conditions []*statement.View, edit func(*authz.Editor, statement.Name) error) error {
	o, err := d.find(statement.TableObject, table)
	switch {
	case d.skipsMissing(ifExists, err):
		return nil
	case err != nil:
		return err
	case isViewKind(d.s.shownKind(o)):
		return catalog.WrongKind(statement.TableObject, o.Name)
	case o.Schema != catalog.TemporarySchema && slices.ContainsFunc(conditions, func(c *statement.View) bool { return c != nil && readsTemporary(*c) }):
		return sqlerr.Unsupported("a policy that reads a temporary relation, on a table that is not temporary,")
	}
	return d.editObjects([]authz.Object{o}, func(e *catalog.Editor) error {
		if err := e.CheckPolicy(conditions...); err != nil {
			return err
		}
		return e.EditAccess(func(a *authz.Editor) error { return edit(a, o.Name) })
	})
}
