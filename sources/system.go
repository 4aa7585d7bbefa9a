package sources

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/lake"
	"github.com/pail/pail/sources/internal/mount"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/system"
)

// What the system catalog needs to be told of the server.
type (
	Server            = system.Server
	Backend           = system.Backend
	Cursor            = system.Cursor
	Lock              = system.Lock
	PreparedStatement = system.PreparedStatement
)

// System is the catalog as functions see it. Unlike the snapshot, it may be used from any goroutine.
func (s *Snapshot) System() *system.View { return &s.system }

// tableFacts implements system.Tables. Workers call it side by side, so each call has a read view of its own.
type tableFacts struct {
	catalog     *Catalog
	definitions catalog.Definitions
	start       time.Time
	access      Access
	names       *catalog.Resolver
	roles       *authz.View
	sweep       lake.Sweep
	mounted     mount.Sweep
	// transaction, if set, has changes to other catalogs' tables.
	transaction *connector.Transaction
	// opening has an element for each remote table that is being opened.
	opening     chan struct{}
	makeOpening sync.Once
	// remoteTables counts the remote tables whose columns were asked for.
	remoteTables atomic.Int64
}

// mountedAtOnce is how many mounted tables are opened side by side, for their columns.
const mountedAtOnce = 16

// locationOf is empty unless the relation is a table of files.
func locationOf(r *catalog.Relation) string {
	if r.Kind != statement.ForeignTableObject {
		return ""
	}
	return connector.Options(r.Options).Value("location")
}

func (f *tableFacts) HasLatency(r *catalog.Relation) bool {
	return r.Lifetime == catalog.Mounted || storage.HasLatency(locationOf(r))
}

func (f *tableFacts) ask(ctx context.Context, r *catalog.Relation, question func(connector.Session, *connector.Statement) error) error {
	ctx = storage.WithStart(ctx, f.start)
	if location := locationOf(r); f.HasLatency(r) {
		if r.Lifetime == catalog.Discovered {
			f.sweep.Reach(ctx, f.catalog.storage, location)
		}
		f.makeOpening.Do(func() { f.opening = make(chan struct{}, max(storage.Width(location), mountedAtOnce)) })
		f.opening <- struct{}{}
		defer func() { <-f.opening }()
	}
	view := f.catalog.newReadView()
	defer view.release()
	access := f.access
	access.Warn, access.Notify = nil, nil
	session, err := view.session(f.definitions, r.Server, &access)
	switch {
	case r.Fault != nil:
		return r.Fault
	case err != nil:
		return err
	}
	st := view.statement(ctx, f.definitions, &access, nil)
	st.Transaction = f.transaction
	return question(session, st)
}

// fullySampledTables is how many remote tables get a full sample of footers when their columns are listed. Further ones get a minimal sample.
const fullySampledTables = 4

// Columns makes a warning of a failure, so that one bad table does not hide all others from a client.
func (f *tableFacts) Columns(ctx context.Context, r *catalog.Relation) (columns []table.Column) {
	if r.Lifetime == catalog.Mounted {
		if columns, err := f.mounted.Columns(ctx, r); columns != nil || err != nil {
			return columns
		}
	}
	user := f.roles.Current()
	within, err := f.within(&connector.Statement{Context: ctx, AllowList: f.catalog.allowList(&f.access)}, r, user)
	if err != nil {
		return nil
	}
	err = f.ask(ctx, r, func(session connector.Session, s *connector.Statement) error {
		s.AllowList = within.AllowList
		if f.HasLatency(r) && f.remoteTables.Add(1) > fullySampledTables {
			s.Files.SampleMinimally()
		}
		t, err := session.Open(s, r)
		if err == nil {
			columns = t.Columns()
		}
		return err
	})
	if err != nil && f.access.Warn != nil && ctx.Err() == nil && user.SeesAllOf(r.Name) {
		f.access.Warn(sqlerr.New(sqlerr.Warning, "table %q is listed without columns", r.Name.String()).WithDetail("%s", sqlerr.From(err).Message))
	}
	return columns
}

func (f *tableFacts) Bytes(r *catalog.Relation) (bytes int64) {
	_ = f.ask(context.Background(), r, func(session connector.Session, s *connector.Statement) error {
		if sizer, ok := session.(connector.Sizer); ok {
			bytes = sizer.Bytes(s, r)
		}
		return nil
	})
	return bytes
}
