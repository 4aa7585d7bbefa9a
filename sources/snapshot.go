package sources

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/mount"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/system"
)

// Access is how one statement meets the catalog.
type Access struct {
	// Context stops the work of finding a table's columns. It may be nil.
	Context  context.Context
	Settings settings.Query
	// SearchPath may name schemas that do not exist. pg_temp and pg_catalog come first unless they are listed.
	SearchPath []string
	// Isolation, the first time that it is above ReadCommitted, fixes what the rest of the transaction sees.
	Isolation Isolation
	// Latest shows the latest commit at any isolation level. Only the transaction's end may follow.
	Latest bool
	// Warn is told of skipped files, from any goroutine.
	// Notify is given notices such as "already exists, skipping". Either may be nil.
	Warn, Notify func(*sqlerr.Error)
	// Trusted lets the statement name any location.
	Trusted bool
	// AllFooters makes each table's columns those of all its files, and never of a sample.
	AllFooters bool
	// Transient definitions are not saved, and hide saved ones. They stay trusted whoever reads them.
	Transient bool
	// Identity says who runs the statement. The zero value is the role pail.
	Identity authz.Identity
	// Server is needed to read the system catalog's tables.
	Server Server

	// currentUser is what Identity comes to.
	currentUser string
}

func (a *Access) user() string { return a.currentUser }

func (a *Access) notify(notice *sqlerr.Error) {
	if a.Notify != nil {
		a.Notify(notice)
	}
}

// tell sends what a source has to say as a notice or as a warning, by its code.
func (a *Access) tell(e *sqlerr.Error) {
	if e.Code == sqlerr.SuccessfulCompletion {
		a.notify(e)
	} else if a.Warn != nil {
		a.Warn(e)
	}
}

// Snapshot is the catalog as one statement sees it. It implements statement.Catalog and statement.Authority.
type Snapshot struct {
	catalog     *Catalog
	transaction *Transaction
	start       time.Time
	access      Access
	names       catalog.Resolver
	mounted     *mount.Namespace
	system      system.View
	facts       *tableFacts

	user       *authz.Rights
	unentitled error
	// permitted is set once Permit has passed the statement of a user who is no superuser.
	permitted  bool
	restricted atomic.Bool
	// written are the tables that the statement has written files to.
	written []statement.Name
	// view is nil once the snapshot is closed. statement and opened are nil until a relation is asked for.
	view      *readView
	statement *connector.Statement
	opened    map[statement.Name]*statement.Relation
	// calledFunction is set once the statement has read a table through a function such as read_csv.
	calledFunction bool
	// memory holds the rows of iceberg_snapshots. It is nil until the statement calls that.
	memory *memory.Account
}

// Snapshot begins a statement, which Close ends. It sees what others have committed, and the transaction's own changes.
func (t *Transaction) Snapshot(access Access) *Snapshot {
	c := t.connection.catalog
	start := time.Now()
	access.Context = storage.WithStart(cmp.Or(access.Context, context.Background()), start)
	s := &Snapshot{catalog: c, transaction: t, start: start, access: access, view: t.beginStatement(&access)}
	definitions := t.state.definitions
	roles, err := access.Identity.View(t.rolesOf(access.Context, s.view), definitions.TemporaryAccess())
	s.user, s.unentitled, s.access.currentUser = roles.Current(), err, roles.User
	s.mounted = &mount.Namespace{Listing: s.view.mounts, Look: s.look, List: c.askInNewSession(definitions, &s.access), Pending: t.pendingNames()}
	s.names = catalog.Resolver{Definitions: definitions, System: system.Namespace{}, Discovered: s.view.lake.Namespace(access.Context), Remote: s.mounted}
	s.names.SearchPath = s.usable(s.names.WithoutUser(access.SearchPath, roles.User))

	// The system catalog's functions may ask after the statement is bound, and from any goroutine.
	listed := s.listMounts(access.Warn)
	facts := &tableFacts{catalog: c, definitions: definitions, start: start, access: s.access, roles: roles, mounted: mount.Sweep{Namespace: listed}}
	if t.state.pending != nil {
		facts.transaction = &connector.Transaction{Files: t.files, Pending: new(t.state.pending)}
	}
	s.system = system.View{Resolver: s.names, Tables: facts, IDs: c.ids, Server: access.Server, Access: roles, Wrappers: c.connectors.WrapperNames()}
	s.system.Discovered, s.system.Remote = s.view.lake.Namespace(context.WithoutCancel(access.Context)), listed
	s.facts, facts.names = facts, &s.system.Resolver
	return s
}

// listMounts returns the mounted servers' names, for use from any goroutine.
func (s *Snapshot) listMounts(warn func(*sqlerr.Error)) *mount.Namespace {
	return &mount.Namespace{Listing: s.view.mounts, Look: s.mounted.List, List: s.mounted.List, Pending: s.mounted.Pending, Warn: warn}
}

// Within marks a context as the statement's, so that the scans which are given it repeat none of its listings.
func (s *Snapshot) Within(ctx context.Context) context.Context {
	return storage.WithStart(ctx, s.start)
}

// Close releases what the statement holds on other servers. Their tables cannot be read afterwards. It may be called again.
func (s *Snapshot) Close() {
	if s.view != nil {
		s.view.release()
		s.view = nil
	}
	if s.memory != nil {
		s.memory.Close()
	}
}

// Consulted reports whether anything has been looked up that another snapshot might answer differently.
func (s *Snapshot) Consulted() bool { return s.statement != nil || s.system.Consulted() }

// Sampled reports whether the statement has opened a table whose columns come from only some of its files.
func (s *Snapshot) Sampled() bool { return s.statement != nil && s.statement.Files.Sampled() }

// Reconsider reports whether a statement that failed in binding or planning should be bound again. That is so if a table's
// columns came from a sample, and either a scan has since found others, or the error may be due to a column that the sample lacks.
func (s *Snapshot) Reconsider(err error) bool {
	again := err != nil && s.Sampled() && s.statement.Files.Reconsider(err)
	if again {
		clear(s.opened)
	}
	return again
}

// forConnectors returns the statement as connectors know it.
func (s *Snapshot) forConnectors() *connector.Statement {
	if s.statement == nil {
		s.statement = s.view.statement(s.access.Context, s.names.Definitions, &s.access, s.tellOfFiles)
		s.opened = map[statement.Name]*statement.Relation{}
		s.statement.Transaction = s.transaction.forConnectors(s.access.tell)
		if s.access.AllFooters {
			s.statement.Files.ReadAllFooters()
		}
	}
	return s.statement
}

// tellOfFiles passes on what is said of a table's files, unless it could quote what the user may not see.
func (s *Snapshot) tellOfFiles(e *sqlerr.Error) {
	if !s.Restricted() {
		s.access.tell(e)
	} else if e.Code != sqlerr.SuccessfulCompletion {
		s.access.tell(table.Concealed(e.Code, "some of a table's rows were skipped"))
	}
}

func (s *Snapshot) session(server string) (connector.Session, error) {
	if server == catalog.SystemServer {
		return &s.system, nil
	}
	return s.view.session(s.names.Definitions, server, &s.access)
}

// Relation implements statement.Catalog.
func (s *Snapshot) Relation(name statement.Name) (*statement.Relation, error) {
	r, err := s.Target(name)
	if r != nil && r.Table != nil {
		s.transaction.noteRead(s.names.Relation(r.Name), &s.access)
	}
	return r, err
}

// Target implements statement.Catalog.
func (s *Snapshot) Target(name statement.Name) (*statement.Relation, error) {
	st := s.forConnectors()
	found := s.names.Search(name)
	switch {
	case found == nil || s.names.Outage() != nil:
		return nil, s.names.Outage()
	case s.opened[found.Name] != nil:
		return s.opened[found.Name], nil
	}
	r := &statement.Relation{Name: found.Name, OID: found.ID, View: found.View, Materialized: found.Materialized}
	if found.Kind != statement.ForeignTableObject {
		r.Columns = found.Columns
	}
	s.describeKeys(r, found)
	if found.View != nil {
		options := connector.Options(found.Options)
		r.Barrier, r.Invoker = options.Value(statement.SecurityBarrier) == "true", options.Value(statement.SecurityInvoker) == "true"
	} else if err := s.open(st, found, r); err != nil {
		r.Table = nil
		return r, s.conceal(err)
	}
	if found.Query() != nil {
		r.Owner = s.Access().Protection(authz.Relation(r.Name)).Owner
	}
	if r.Materialized != nil && r.Materialized.Last == nil {
		r.Table = unpopulated{r.Table}
	}
	s.declare(r, found.Columns)
	s.opened[found.Name] = r
	return r, nil
}

// open gives r the table that was found.
func (s *Snapshot) open(st *connector.Statement, found *catalog.Relation, r *statement.Relation) error {
	switch {
	case found.Function != nil:
		return catalog.WrongKind(statement.TableObject, found.Name)
	case found.Sequence != nil:
		r.Table = positionOf(found)
		return nil
	case !s.user.SeesAllOf(found.Name):
		s.restricted.Store(true)
	}
	if found.Fault != nil {
		return found.Fault
	}
	session, err := s.session(found.Server)
	if err == nil {
		st, err = s.facts.within(st, found, s.user)
	}
	if err == nil {
		r.Table, err = session.Open(st, found)
	}
	if definer, ok := session.(connector.RemoteDefiner); ok && err == nil && found.Lifetime == catalog.Mounted {
		r.Alterable, err = definer.Columns(st, found)
	}
	return err
}

// conceal hides the text of an error that could quote what the user may not see.
func (s *Snapshot) conceal(err error) error {
	if s.Restricted() {
		return table.Conceal(err)
	}
	return err
}

// WithRowID implements statement.Catalog.
func (s *Snapshot) WithRowID(name statement.Name) (table.Table, error) {
	r, writer, err := s.Writes().writable(name)
	if err != nil {
		return nil, err
	}
	s.transaction.noteRead(r, &s.access)
	t, err := writer.OpenWithRowID(s.forConnectors(), r)
	return t, s.conceal(err)
}

// Entry is a relation in a listing.
type Entry struct {
	Name statement.Name
	// Kind is ForeignTableObject for a table of the lake too.
	Kind statement.ObjectKind
	// Columns is empty if they come from files: Relation finds them. Options is empty for a table of the lake.
	Columns []statement.ColumnDefinition
	Options []statement.Option
}

// Relations lists all relations but the system's, in the order of their names. It opens no file.
func (s *Snapshot) Relations() (entries []Entry) {
	for _, r := range s.names.Relations() {
		entry := Entry{Name: r.Name, Kind: r.Kind, Columns: r.Columns}
		if r.Lifetime != catalog.Discovered {
			entry.Options = r.Options
		}
		entries = append(entries, entry)
	}
	return entries
}

// RelationNames implements statement.Catalog. Of the mounted schemas, it lists only those that were searched.
func (s *Snapshot) RelationNames(schema string) (names []statement.Name) {
	searched := s.names.SearchPath
	if schema != "" {
		searched = []string{schema}
	}
	var mounts []catalog.Mount
	for _, schema := range searched {
		if m := s.names.MountOn(schema); m != nil {
			mounts = append(mounts, *m)
		}
	}
	for _, r := range s.names.RelationsWith(mounts) {
		names = append(names, r.Name)
	}
	return names
}
