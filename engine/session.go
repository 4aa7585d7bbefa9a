package engine

import (
	"context"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/pail/pail/engine/internal/lock"
	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/sqlerr"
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

// Session is one connection. All but Cancel and ProcessID serve one goroutine.
type Session struct {
	engine   *Engine
	login    Login
	identity authz.Identity
	// key is that of the role that has logged in. roles is the state of access as the latest statement saw it.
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
	if s.roles.Store(view); login.Client.IsValid() {
		s.clientAddress = login.Client.Addr().Unmap().String()
	}
	if s.settings, err = s.newSettings(view); err != nil {
		return nil, err
	}
	if !e.roster.add(s, user) {
		return nil, sqlerr.New(sqlerr.TooManyConnections, `too many connections for role "%s"`, login.User)
	}
	e.metrics.CountConnections(1)
	s.connection, s.locks = e.catalog.Connect(), e.locks.NewOwner(s.id)
	return s, nil
}

// request does the work of one message, about some SQL, where Cancel can stop it. An error aborts the transaction.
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

// Style is not to be changed.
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
	s.engine.roster.remove(s)
	s.engine.metrics.CountConnections(-1)
}
