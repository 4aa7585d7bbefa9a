package engine

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/parser"
	"github.com/pail/pail/sources"
)

// sessionList is an engine's open sessions.
type sessionList struct {
	mutex    sync.Mutex
	sessions map[int32]*Session
}

// add registers a session. It returns false if the session's role has reached its connection limit.
func (r *sessionList) add(s *Session, user *authz.Rights) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if room := user.ConnectionLimit; room >= 0 && !user.Superuser {
		for _, other := range r.sessions {
			room -= vector.Bit(other.key == s.key)
		}
		if room <= 0 {
			return false
		}
	}
	if r.sessions == nil {
		r.sessions = map[int32]*Session{}
	}
	r.sessions[s.id] = s
	return true
}

func (r *sessionList) remove(s *Session) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	delete(r.sessions, s.id)
}

func (r *sessionList) list() []*Session {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.SortedFunc(maps.Values(r.sessions), func(a, b *Session) int { return cmp.Compare(a.id, b.id) })
}

// activity is what other sessions see of one. The session's mutex guards it.
type activity struct {
	// statement is the latest that ran, or nil.
	statement                                *parser.Statement
	active                                   bool
	status                                   byte
	statementStart, transactionStart, change time.Time
}

// enter shows that a statement runs.
func (s *Session) enter(parsed *parser.Statement) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.activity = activity{statement: parsed, active: true, statementStart: s.requestStart, change: s.requestStart, transactionStart: s.transaction.start}
}

// leave shows that the session waits for its client.
func (s *Session) leave() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	a := &s.activity
	if s.cancel, a.status = nil, s.Status(); a.active {
		a.active, a.change = false, time.Now()
	}
	if s.transaction == nil {
		a.transactionStart = time.Time{}
	}
}

// loginRole returns the rights that the session's login role has in a version of the roles. A dropped role has none.
func (s *Session) loginRole(roles *authz.View) *authz.Rights {
	view, _ := s.identity.View(roles.Shared, nil)
	return view.Current()
}

// oversees reports whether the current user has the privileges of another session's role, or of a predefined one.
func (s *Session) oversees(other *Session, predefined string) bool {
	roles := s.roles.Load()
	user := roles.Current()
	return user.Has(predefined) || user.Has(other.loginRole(roles).Name)
}

// maySignal reports whether s may cancel or end another session. Only a superuser may signal a superuser.
func (s *Session) maySignal(other *Session) bool {
	roles := s.roles.Load()
	return roles.Current().Superuser || !other.loginRole(roles).Superuser && s.oversees(other, authz.SignalBackend)
}

func (s *Session) backend(viewer *Session) sources.Backend {
	b := sources.Backend{ProcessID: s.id, User: s.login.User, Database: s.login.Database, Application: s.settings.Current().Show("application_name")}
	if !viewer.oversees(s, authz.ReadAllStats) {
		b.Query = "<insufficient privilege>"
		return b
	}
	s.mutex.Lock()
	a := s.activity
	s.mutex.Unlock()
	b.Client, b.TLSVersion, b.Cipher = s.login.Client, s.login.TLSVersion, s.login.Cipher
	b.Start, b.TransactionStart, b.QueryStart, b.LastStateChange = s.start, a.transactionStart, a.statementStart, a.change
	if a.statement != nil {
		b.Query = a.statement.PublicText()
	}
	switch {
	case a.active:
		b.State = "active"
	case a.status == 'T':
		b.State = "idle in transaction"
	case a.status == 'E':
		b.State = "idle in transaction (aborted)"
	default:
		b.State = "idle"
	}
	return b
}

// signal is pg_cancel_backend, or pg_terminate_backend.
func (s *Session) signal(processID int32, terminate bool) (bool, error) {
	sessions := s.engine.sessions.list()
	i := slices.IndexFunc(sessions, func(other *Session) bool { return other.id == processID })
	switch {
	case i < 0:
		s.warn(sqlerr.New(sqlerr.Warning, "PID %d is not a PostgreSQL backend process", processID))
		return false, nil
	case !s.maySignal(sessions[i]):
		return false, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to signal process %d", processID).
			WithDetail("That needs the privileges of its role or of %q, and only superusers may signal superusers.", authz.SignalBackend)
	case !terminate:
		sessions[i].Cancel()
	case sessions[i].login.Terminate == nil:
		return false, sqlerr.Unsupported("terminating a session that has no connection")
	default:
		sessions[i].login.Terminate()
		sessions[i].Cancel()
	}
	return true, nil
}
