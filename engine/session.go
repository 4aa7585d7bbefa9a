package engine

import (
	"context"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/pail/pail/engine/internal/cursor"
	"github.com/pail/pail/engine/internal/lock"
	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources"
)

// Login is what a client gives at start-up.
type Login struct {
	User, Database string
	// Account is the one whose password the client has proved. If it is nil, the client is trusted to be
	// the role of that name or, if there is none, an admin.
	Account *Account
	// Client, TLSVersion and Cipher are only shown, and may be left out.
	Client             netip.AddrPort
	TLSVersion, Cipher string
	// Terminate makes the connection end. It may be nil, and is called from any goroutine.
	Terminate func()
	// Parameters are the start-up parameters, "options" included. "user" and "database" are ignored.
	Parameters map[string]string
	// Notify may be nil. It is called only on the session's goroutine, and never from inside a ResultWriter's method.
	Notify func(Severity, *sqlerr.Error)
}

// Session is one connection. Only Cancel and ProcessID may be called from other goroutines.
type Session struct {
	engine   *Engine
	login    Login
	identity authz.Identity
	// key identifies the role that has logged in. roles is the version of the roles that the latest statement saw.
	key           string
	roles         atomic.Pointer[authz.View]
	id            int32
	start         time.Time
	clientAddress string
	// own is set for the engine's own sessions, and initializing for that of a start-up script.
	own, initializing bool
	// upgrading is set while the views of an earlier release are bound.
	upgrading bool
	// inBackground is set if its queries give way to all others, and are not counted.
	inBackground bool
	settings     *settings.Store
	random       function.Random
	// reported are the settings as the client last heard of them.
	reported   *settings.Values
	connection *sources.Connection
	locks      *lock.Owner
	// transaction is nil between transactions.
	transaction       *transaction
	prepared          map[string]*prepared
	preparedFootprint *memory.Footprint
	portals           map[string]*portal
	// portalsMade numbers the portals, so that a rollback can tell which to close.
	portalsMade int64
	// requestStart is when the client's latest message began to run.
	requestStart time.Time
	// style is what Style last returned, with the catalog of the latest statement.
	style codec.Style

	// mutex guards what other goroutines reach.
	mutex    sync.Mutex
	cancel   context.CancelFunc
	notices  []notice
	activity activity
	// unfinished are the statements and the cursors that the query page shows as running.
	unfinished []*entry

	// entry is the history's for the statement that is running, and uncommitted for one that waits for its Sync. Either may be nil.
	entry, uncommitted *entry
	// onSpark is set if the request failed in a query that uses Spark.
	onSpark bool
}

// Connect begins a session.
func (e *Engine) Connect(login Login) (*Session, error) { return e.connect(login, false) }

// connect begins a session which, if it is the engine's own, has no role's defaults and leaves no history.
func (e *Engine) connect(login Login, own bool) (*Session, error) {
	identity, view, err := e.identify(login)
	if err != nil {
		return nil, err
	}
	user := view.Current()
	s := &Session{
		engine: e, login: login, identity: identity, key: user.Key, id: e.lastID.Add(1), start: time.Now(), own: own,
		prepared: map[string]*prepared{}, portals: map[string]*portal{}, preparedFootprint: e.memory.NewFootprint(),
	}
	s.roles.Store(view)
	if login.Client.IsValid() {
		s.clientAddress = login.Client.Addr().Unmap().String()
	}
	if s.settings, err = s.newSettings(view); err != nil {
		return nil, err
	}
	if !e.sessions.add(s, user) {
		return nil, sqlerr.New(sqlerr.TooManyConnections, `too many connections for role "%s"`, login.User)
	}
	e.metrics.CountConnections(1)
	s.connection, s.locks = e.catalog.Connect(), e.locks.NewOwner(s.id)
	return s, nil
}

// request runs the work of one protocol message, which Cancel can stop. An error aborts the transaction.
// sql is the text that the error's position refers to, or is empty.
func (s *Session) request(ctx context.Context, sql string, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer s.leave()
	s.mutex.Lock()
	s.cancel = cancel
	s.mutex.Unlock()
	s.requestStart, s.onSpark = time.Now(), false

	err := func() (err error) {
		defer sqlerr.Recover(&err)
		return work(ctx)
	}()
	s.sendNotices()
	s.logIfSlow(ctx, err)
	s.endEntry(err)
	if err == nil {
		return nil
	}
	s.engine.metrics.CountQuery(time.Since(s.requestStart), s.onSpark, err)
	s.Fail()
	return inCharacters(sqlerr.From(err), sql)
}

// timed does work under statement_timeout.
func (s *Session) timed(ctx context.Context, work func(context.Context) error) error {
	if timeout := s.settings.Current().StatementTimeout; timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	err := work(ctx)
	if sqlerr.Is(err, sqlerr.QueryCanceled) && ctx.Err() != nil {
		return context.Cause(ctx) // a function that was stopped does not know why
	}
	return err
}

// inCharacters converts an error's position from bytes of sql. It drops one that lies in no such text.
func inCharacters(e *sqlerr.Error, sql string) *sqlerr.Error {
	converted := *e
	converted.Position = 0
	if sql != "" && e.Position > 0 && e.Position <= len(sql)+1 {
		converted.Position = utf8.RuneCountInString(sql[:e.Position-1]) + 1
	}
	return &converted
}

// Style returns how the session formats values as text. The caller must not change it.
func (s *Session) Style() *codec.Style {
	objects := s.style.Objects
	s.style = s.settings.Current().Style
	s.style.Objects = objects
	return &s.style
}

// ProcessID is unique among the engine's sessions.
func (s *Session) ProcessID() int32 { return s.id }

// Cancel stops the running statement, if there is one.
func (s *Session) Cancel() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.cancel != nil {
		s.cancel()
	}
}

// Close rolls back, and releases all that the session holds. It may be called again.
func (s *Session) Close() {
	if s.connection == nil {
		return
	}
	s.endUncommitted()
	s.rollback()
	s.closePortals(func(*portal) bool { return true })
	s.locks.UnlockAll()
	s.preparedFootprint.Release()
	s.connection.Close()
	s.connection = nil
	s.engine.sessions.remove(s)
	s.engine.metrics.CountConnections(-1)
}

// A session may have at most so many named prepared statements, and so many named portals.
const maxPrepared, maxPortals = 10_000, 10_000

func tooMany(things string, limit int) error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "a connection can have at most %d %s", limit, things).WithHint("Close those that are no longer needed.")
}

// IdleTimeout returns how long the client may now stay silent, or 0, and the error that then ends its connection.
func (s *Session) IdleTimeout() (time.Duration, error) {
	switch values, idle := s.settings.Current(), s.Status() == 'I'; {
	case idle && values.IdleSessionTimeout > 0:
		return values.IdleSessionTimeout, sqlerr.New(sqlerr.IdleSessionTimeout, "terminating connection due to idle-session timeout")
	case !idle && values.IdleTransactionTimeout > 0:
		return values.IdleTransactionTimeout, sqlerr.New(sqlerr.IdleInTransactionTimeout, "terminating connection due to idle-in-transaction timeout")
	}
	return 0, nil
}

// command runs the statements that touch only the session.
func (s *Session) command(ctx context.Context, bound statement.Statement, emit cursor.Emit) (string, error) {
	switch c := bound.(type) {
	case *statement.Set:
		return "SET", s.set(c)
	case *statement.SetTransaction:
		return "SET", s.setTransaction(c)
	case *statement.Reset:
		return "RESET", s.reset(c.Name)
	case *statement.Show:
		return "SHOW", s.show(c.Name, emit)
	case *statement.Begin:
		return s.beginBlock(c)
	case *statement.Commit:
		return s.endBlock(ctx, "COMMIT", c.Chain)
	case *statement.Rollback:
		return s.endBlock(ctx, "ROLLBACK", c.Chain)
	case *statement.Savepoint:
		return "SAVEPOINT", s.savepoint(c.Name)
	case *statement.Release:
		return "RELEASE", s.release(c.Name)
	case *statement.RollbackTo:
		return "ROLLBACK", s.rollbackTo(c.Name)
	case *statement.Deallocate:
		return s.deallocate(c.Name)
	case *statement.Fetch:
		return s.fetch(ctx, c, emit)
	case *statement.Close:
		return s.closeCursor(c.Cursor)
	case *statement.Nothing:
		return c.Tag, nil
	case *statement.Discard:
		return "DISCARD " + string(c.Target), s.discard(c.Target)
	}
	return "", sqlerr.Internal("cannot run a %T", bound)
}

// discard has nothing to do for plans, which are never kept.
func (s *Session) discard(target statement.DiscardTarget) error {
	if target == statement.DiscardAll {
		if s.transaction.block != noBlock {
			return sqlerr.New(sqlerr.ActiveSQLTransaction, "DISCARD ALL cannot run inside a transaction block")
		}
		s.closePortals(func(*portal) bool { return true })
		s.deallocateAll()
		if err := s.settings.ResetIdentity(); err != nil {
			return err
		}
		s.settings.ResetAll()
		s.locks.UnlockAll()
	}
	if target == statement.DiscardAll || target == statement.DiscardSequences {
		s.connection.DiscardSequences()
	}
	if target == statement.DiscardAll || target == statement.DiscardTemp {
		s.transaction.catalog.DiscardTemporary()
	}
	return nil
}
