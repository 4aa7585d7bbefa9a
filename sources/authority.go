package sources

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
)

// rolesOf returns the roles and privileges that a statement obeys. They are the latest committed ones, even in a transaction
// that sees older tables, so that a REVOKE takes effect in open transactions too.
func (t *Transaction) rolesOf(ctx context.Context, view *readView) *authz.State {
	own, latest := t.state.definitions, t.connection.catalog.committed.Load()
	if latest.Access() == t.state.base.Access() {
		return own.Access()
	}
	now, err := t.replay(ctx, latest, view)
	if err != nil {
		now = *latest
	}
	// Grants go by name. Where the name has since been dropped, or given to another relation, the transaction keeps its own.
	state := now.Access().Copy()
	for _, s := range []*authz.State{own.Access(), now.Access()} {
		for o := range s.Objects() {
			before, after := own.Defined(o.Name), now.Defined(o.Name)
			if now.Access().Recorded(o) == nil || before != nil && (after == nil || after.ID != before.ID) {
				state.Record(o, own.Access().Recorded(o))
			}
		}
	}
	return state
}

// Roles returns the committed state of access.
func (c *Catalog) Roles() *authz.State { return c.committed.Load().Access() }

// Access returns roles and privileges as the statement sees them. It may be used from any goroutine.
func (s *Snapshot) Access() *authz.View { return s.system.Access }

// Entitled fails if the session may no longer act as the role that it has logged in as, or has set.
func (s *Snapshot) Entitled() error { return s.unentitled }

// Restricted reports whether the statement has opened a table of which the user may not see every row and column.
func (s *Snapshot) Restricted() bool { return s.restricted.Load() }

// usable leaves out of a search path the schemas that the user may not use.
func (s *Snapshot) usable(path []string) []string {
	if s.user.Superuser {
		return path
	}
	return slices.DeleteFunc(slices.Clone(path), func(schema string) bool { return !s.user.May(authz.Schema(schema), statement.MayUse) })
}

func (s *Snapshot) rightsOf(role string) *authz.Rights {
	if role == s.user.Name || role == "" {
		return s.user
	}
	return s.Access().Rights(role)
}

// Check implements statement.Authority.
func (s *Snapshot) Check(d statement.Demand) error {
	if s.rightsOf(d.Role).May(authz.Relation(d.Relation.Name), d.Privilege, d.Columns...) {
		return nil
	}
	if d.Privilege == statement.MayExecute {
		return authz.Denied(statement.FunctionObject, statement.FunctionName(d.Relation.Name.Name))
	}
	if d.Relation.Sequence != nil {
		return authz.Denied(statement.SequenceObject, d.Relation.Name.Name)
	}
	if d.Relation.View != nil {
		return authz.Denied(statement.ViewObject, d.Relation.Name.Name)
	}
	if d.Relation.Materialized != nil {
		return authz.Denied(statement.MaterializedViewObject, d.Relation.Name.Name)
	}
	return authz.Denied(statement.TableObject, d.Relation.Name.Name)
}

// CheckSchema implements statement.Authority.
func (s *Snapshot) CheckSchema(name string) error {
	if name == "" || name == catalog.NumberedTemporarySchema || s.user.May(authz.Schema(name), statement.MayUse) || !s.names.HasSchema(name) {
		return nil
	}
	return authz.Denied(statement.SchemaObject, name)
}

// Policies implements statement.Authority.
func (s *Snapshot) Policies(role string, table statement.Name) ([]*statement.Policy, bool) {
	if rights := s.rightsOf(role); rights.Secured(table) {
		return rights.Policies(table), true
	}
	return nil, false
}

// Permit implements statement.Authority. If a statement that is not listed here changes the catalog, definer.record
// refuses it unless the user is a superuser. A missing object passes, so that the statement itself reports it as missing.
// Package authz checks the statements about roles and grants.
func (s *Snapshot) Permit(bound statement.Statement) (err error) {
	if s.user.Superuser {
		return nil
	}
	switch c := bound.(type) {
	case *statement.Explain:
		return s.Permit(c.Statement)
	case *statement.CreateSchema:
		if err = s.need(authz.Database, statement.MayCreate); err == nil && c.Owner != "" {
			err = s.user.CheckSet(c.Owner)
		}
	case *statement.CreateTable:
		err = s.mayCreate(c.Name, c.Temporary)
	case *statement.CreateView:
		err = s.mayCreate(c.Name, c.Temporary || readsTemporary(c.View))
	case *statement.CreateType:
		err = s.mayCreate(statement.Name{Schema: c.Definition.Schema}, false)
	case *statement.CreateSequence:
		err = s.mayCreate(c.Name, false)
	case *statement.CreateFunction:
		err = s.mayCreate(c.Name, false)
	case *statement.AlterSequence:
		err = s.mustOwn(statement.SequenceObject, c.Name)
	case *statement.SetSchema:
		err = cmp.Or(s.mustOwn(c.Kind, c.Name), s.mayCreate(statement.Name{Schema: c.Schema}, false))
	case *statement.AlterType:
		err = s.mustOwn(c.Kind, c.Name)
	case *statement.CreateForeignTable:
		err = cmp.Or(s.mayCreate(c.Name, false), s.mayUseServer(c.Server))
	case *statement.ImportForeignSchema:
		err = cmp.Or(s.mayCreate(statement.Name{Schema: c.LocalSchema}, false), s.mayUseServer(c.Server))
	case *statement.Drop:
		err = each(c.Names, func(name statement.Name) error { return s.mayDrop(c.Kind, name) })
	case *statement.Rename:
		if err = s.mustOwn(c.Kind, c.Name); err == nil && c.Column == "" && c.Kind != statement.ServerObject {
			renamed, _ := s.object(c.Kind, c.Name)
			err = s.mayCreate(renamed.Name, false)
		}
	case *statement.Comment:
		err = s.mustOwn(c.Kind, c.Name)
	case *statement.AlterTable:
		if err = s.mustOwn(statement.TableObject, c.Name); err == nil && (c.Sequences != nil || c.Tag == "CREATE INDEX") {
			err = s.mayCreate(c.Name, false)
		}
	case *statement.Refresh:
		err = s.mustOwn(statement.MaterializedViewObject, c.Name)
	case *statement.AlterSecurity:
		err = s.mustOwn(c.Kind, c.Name)
	case *statement.CreatePolicy:
		err = s.mustOwn(statement.TableObject, c.Table)
	case *statement.AlterPolicy:
		err = s.mustOwn(statement.TableObject, c.Table)
	case *statement.DropPolicy:
		err = s.mayDropPolicy(c)
	case *statement.Truncate:
		err = cmp.Or(each(c.Tables, s.mayTruncate), each(c.Restarts, func(a *statement.AlterSequence) error { return s.mustOwn(statement.SequenceObject, a.Name) }))
	case *statement.CopyParquet:
		if !s.user.Has(authz.WriteServerFiles) {
			err = authz.Refused("COPY to a folder", `Only roles with privileges of the "%s" role may COPY to a folder.`, authz.WriteServerFiles)
		}
	case *statement.CreateUserMapping:
		err = s.mayMap(c.Mapping)
	case *statement.AlterUserMapping:
		err = s.mayMap(c.Mapping)
	case *statement.DropUserMapping:
		err = s.mayMap(c.Mapping)
	case *statement.CreateServer, *statement.AlterServer:
		err = errServersAreSuperusers()
	case *statement.Call:
		if c.Procedure != statement.RollBackProcedure { // which asks who owns the table, once its name is computed
			err = errServersAreSuperusers()
		}
	case statement.Access, *statement.Write, *statement.WritingSelect, *statement.CopyIn, *statement.Vacuum:
	default:
		return nil
	}
	s.permitted = err == nil
	return err
}

// errServersAreSuperusers refuses other roles, since whoever can point a server at a host can learn the secrets that are sent there.
func errServersAreSuperusers() error {
	return authz.Refused("define or mount a server", "Only roles with the SUPERUSER attribute may.")
}

func each[T any](list []T, check func(T) error) error {
	for _, element := range list {
		if err := check(element); err != nil {
			return err
		}
	}
	return nil
}

func (s *Snapshot) need(o authz.Object, privilege statement.Privileges) error {
	if s.user.May(o, privilege) {
		return nil
	}
	return authz.Denied(o.Kind, o.Name.Name)
}

// schemaFor returns the schema that a new relation goes to. It is empty if there is none.
func (s *Snapshot) schemaFor(name statement.Name) string {
	if name.Schema != "" {
		return name.Schema
	}
	if first := slices.IndexFunc(s.names.SearchPath, s.names.HasSchema); first >= 0 {
		return s.names.SearchPath[first]
	}
	return ""
}

func (s *Snapshot) mayCreate(name statement.Name, temporary bool) error {
	switch schema := s.schemaFor(name); {
	case temporary || schema == catalog.TemporarySchema:
		if !s.user.May(authz.Database, statement.MayCreateTemporary) {
			return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to create temporary tables")
		}
	case s.names.HasSchema(schema):
		return s.need(authz.Schema(schema), statement.MayCreate)
	}
	return nil
}

func (s *Snapshot) mayUseServer(name string) error {
	if _, exists := s.object(statement.ServerObject, statement.Name{Name: name}); !exists {
		return nil
	}
	return s.need(authz.Server(name), statement.MayUse)
}

// object finds what a statement names. Any kind of relation finds any other.
func (s *Snapshot) object(kind statement.ObjectKind, name statement.Name) (_ authz.Object, exists bool) {
	return objectIn(&s.names, kind, name)
}

func objectIn(names *catalog.Resolver, kind statement.ObjectKind, name statement.Name) (_ authz.Object, exists bool) {
	switch kind {
	case statement.DatabaseObject:
		return authz.Database, true
	case statement.SchemaObject:
		return authz.Schema(name.Name), names.HasSchema(name.Name)
	case statement.ServerObject:
		return authz.Server(name.Name), name.Name == catalog.FilesServer || names.Server(name.Name) != nil
	default:
		search := names.Search
		if kind.IsType() {
			search = names.SearchType
		}
		if r := search(name); r != nil {
			return authz.Relation(r.Name), true
		}
		return authz.Relation(name), false
	}
}

func (s *Snapshot) mustOwn(kind statement.ObjectKind, name statement.Name) error {
	if err := s.CheckSchema(name.Schema); err != nil {
		return err
	}
	if o, exists := s.object(kind, name); exists && !s.user.Owns(o) {
		return authz.NotOwner(s.shownKind(o), o.Name.Name)
	}
	return s.names.Outage()
}

// mayDropPolicy tells of a missing policy before it tells of the wrong owner, as PostgreSQL does.
func (s *Snapshot) mayDropPolicy(c *statement.DropPolicy) error {
	err := s.mustOwn(statement.TableObject, c.Table)
	if err == nil || s.CheckSchema(c.Table.Schema) != nil {
		return err
	}
	o, _ := s.object(statement.TableObject, c.Table)
	missing := s.user.FindPolicy(o.Name, c.Name)
	if missing != nil && c.IfExists {
		return nil
	}
	return cmp.Or(missing, err)
}

// shownKind tells a view from a table.
func (s *Snapshot) shownKind(o authz.Object) statement.ObjectKind {
	if r := s.names.Defined(o.Name); o.Kind == statement.TableObject && r != nil {
		return r.Kind
	}
	return o.Kind
}

// mayDrop also lets the owner of a schema drop what SQL has defined in it.
func (s *Snapshot) mayDrop(kind statement.ObjectKind, name statement.Name) error {
	if table := s.names.SearchIndexed(name); kind == statement.IndexObject && table != nil {
		kind, name = statement.TableObject, table.Name
	}
	o, _ := s.object(kind, name)
	if o.Schema != "" && s.names.Defined(o.Name) != nil && s.user.Owns(authz.Schema(o.Schema)) {
		return nil
	}
	return s.mustOwn(kind, name)
}

func (s *Snapshot) mayTruncate(name statement.Name) error {
	if err := s.CheckSchema(name.Schema); err != nil {
		return err
	}
	if o, exists := s.object(statement.TableObject, name); exists {
		return s.need(o, statement.MayTruncate)
	}
	return s.names.Outage()
}

// mayMap lets a role that may use a server keep a user mapping of its own there.
func (s *Snapshot) mayMap(m statement.Mapping) error {
	if m.User != s.user.Name {
		return authz.Refused("change the user mapping of another role", "Only roles with the SUPERUSER attribute may.")
	}
	return s.mayUseServer(m.Server)
}

// ownSecrets are the options that hold a user's own credentials. A mapping with none of them logs in with those of pail's process.
var ownSecrets = []string{
	"password", "token", "credential", "secret_access_key", "service_account_key", "account_key", "sas_token", "client_secret",
}

// checkOwnSecret keeps a role that is no superuser from borrowing pail's own credentials, files or variables.
func checkOwnSecret(options connector.Options) error {
	borrows := slices.ContainsFunc(options, func(o statement.Option) bool {
		return strings.HasSuffix(o.Name, "_file") || strings.HasSuffix(o.Name, "_env")
	})
	if borrows || !slices.ContainsFunc(ownSecrets, func(name string) bool { return options.Value(name) != "" }) {
		return authz.Refused("define this user mapping", "That of a role which is no superuser must hold its own secret, and name no file or variable.")
	}
	return nil
}
