package engine

import (
	"context"
	"strconv"
	"time"

	"github.com/pail/pail/engine/internal/cursor"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser"
	"github.com/pail/pail/sources"
)

// task is one execution of a statement, with the catalog and the settings as they were when it was bound.
type task struct {
	session  *Session
	snapshot *sources.Snapshot
	settings *settings.Values
	// env lacks its Context.
	env        function.Env
	parsed     *parser.Statement
	statement  statement.Statement
	parameters []types.Value
	// selected is the plan of a Select, once the task is ready.
	selected *query
	// trial, if set, is the plan that bind has already made of trialOf.
	trial   *query
	trialOf *plan.Query
	// outlived is set once a portal's query has taken over the snapshot.
	outlived bool
	// binding stops the work of binding the statement.
	binding  context.Context
	warnings *warningLog
	// footprint stands for the memory of the bound statement and its plans.
	footprint *memory.Footprint
}

// newTask lets ctx stop the reading of files that binding may need. parsed may be nil. The caller must end the task.
func (s *Session) newTask(ctx context.Context, parsed *parser.Statement) *task {
	return s.newTaskAs(ctx, parsed, "")
}

// newTaskAs returns a task that acts as the owner of a materialized view, if one is named.
func (s *Session) newTaskAs(ctx context.Context, parsed *parser.Statement, owner string) *task {
	values := s.settings.Current()
	facts := &sessionFacts{session: s, transaction: s.transaction.id}
	warnings := &warningLog{session: s}
	snapshot := s.transaction.catalog.Snapshot(sources.Access{
		Context: ctx, Settings: values.Query, SearchPath: values.SearchPath, Warn: warnings.warn, Notify: s.inform,
		Trusted: s.engine.trusted || s.initializing, Transient: s.initializing, Server: facts,
		Identity: s.onBehalfOf(owner, s.actingAs(values.Authorization, values.Role)),
		Latest:   s.transaction.committing, Isolation: isolation(values, parsed), AllFooters: s.upgrading || owner != "" || parsed != nil && parsed.StoresQuery(),
	})
	style, start := values.Style, s.transaction.start
	style.Clock = func() time.Time { return start }
	style.Objects, s.style.Objects = snapshot.System(), snapshot.System()
	facts.snapshot = snapshot
	s.roles.Store(snapshot.Access())
	return &task{session: s, snapshot: snapshot, settings: values, binding: ctx, warnings: warnings, footprint: s.engine.memory.NewFootprint(), env: function.Env{
		Style: &style, StatementStart: s.requestStart,
		Session: facts, Server: facts, Catalog: snapshot.System(),
		Sequences: snapshot.Sequences(values.ReadOnly), Locks: advisoryLocks{s, values.LockTimeout},
	}}
}

// isolation is the transaction's level, for a statement that may fix what the transaction sees.
func isolation(values *settings.Values, parsed *parser.Statement) sources.Isolation {
	if parsed == nil || !parsed.TakesSnapshot() {
		return sources.ReadCommitted
	}
	switch values.Show("transaction_isolation") {
	case "repeatable read":
		return sources.RepeatableRead
	case "serializable":
		return sources.Serializable
	}
	return sources.ReadCommitted
}

func (t *task) end() {
	if !t.outlived {
		t.release()
	}
}

func (t *task) release() {
	t.snapshot.Close()
	t.footprint.Release()
}

// suspend makes a portal of a query, which keeps the task's snapshot until it is closed.
func (t *task) suspend(name string, p *portal, q *query) error {
	err := t.session.addPortal(name, p)
	if err == nil {
		q.release, t.outlived = t.release, true
	}
	return err
}

func (t *task) environment() parser.Environment {
	s, roles := t.session, t.snapshot.Access()
	return parser.Environment{
		Footprint: t.footprint, Objects: t.snapshot.Objects(), TrustsBodies: t.settings.TrustsBodies,
		Catalog: t.snapshot, Sampled: t.snapshot.Sampled, Prepared: t.parametersOf,
		Style: t.env.Style, Database: s.login.Database, User: roles.User, SessionUser: roles.Authorized,
		Evaluate:  func(q *plan.Query) ([]types.Value, error) { return t.evaluate(t.binding, q) },
		Authority: t.snapshot, RefusePolicies: t.settings.RefusePolicies, Overwrites: t.settings.InsertMode != string(statement.Append),
	}
}

// ready does all that comes before a result's description: it replaces an EXECUTE by its statement, and plans a Select.
func (t *task) ready(ctx context.Context) (err error) {
	if e, ok := t.statement.(*statement.Execute); ok {
		if err := t.resolve(ctx, e); err != nil {
			return err
		}
	}
	if selection, ok := t.statement.(*statement.Select); ok {
		t.selected, err = t.plan(ctx, selection.Query)
	}
	return err
}

// columns describes the statement's result. It is nil if there is none.
func (t *task) columns() []Column {
	switch bound := t.statement.(type) {
	case *statement.Select:
		columns := queryColumns(bound.Query)
		for i, origin := range bound.Origins {
			columns[i].Origin = origin
		}
		return columns
	case *statement.WritingSelect:
		return queryColumns(bound.Select.Query)
	case *statement.Explain:
		return explainColumns(bound)
	case *statement.Write:
		return returnedColumns(bound)
	case *statement.Show:
		return showColumns(bound)
	case *statement.Execute:
		if !bound.CreatesTable {
			return t.session.prepared[bound.Name].columns
		}
	case *statement.Fetch:
		if p := t.session.portals[bound.Cursor]; p != nil && !bound.Move {
			return p.columns
		}
	}
	return nil
}

func queryColumns(q *plan.Query) []Column {
	columns := make([]Column, len(q.Output))
	for i, c := range q.Output {
		columns[i] = Column{Name: q.Names[i], Type: c.Type}
	}
	return columns
}

func counted(command string, rows int64) string { return command + " " + strconv.FormatInt(rows, 10) }

// run executes a task that is ready, and returns its command tag. It leaves w's Columns and Complete to the caller.
func (t *task) run(ctx context.Context, w ResultWriter) (string, error) {
	tag, err := t.dispatch(ctx, w)
	if err != nil {
		return "", err
	}
	return tag, t.mergeWritten(ctx)
}

func (t *task) dispatch(ctx context.Context, w ResultWriter) (string, error) {
	switch bound := t.statement.(type) {
	case *statement.Select:
		rows, err := t.selected.drain(ctx, w.Rows)
		return counted("SELECT", rows), err
	case *statement.Explain:
		return "EXPLAIN", t.explain(ctx, bound, w.Rows)
	case *statement.Write:
		return t.write(ctx, bound, w.Rows)
	case *statement.WritingSelect:
		return t.selectWriting(ctx, bound, w.Rows)
	case *statement.Lock:
		return "LOCK TABLE", t.lock(ctx, bound)
	case *statement.CopyIn:
		return t.copyIn(ctx, bound, w)
	case *statement.Vacuum:
		return "VACUUM", t.vacuum(ctx, bound)
	case *statement.CopyOut:
		return t.copyOut(ctx, bound, w)
	case *statement.CopyParquet:
		return t.copyParquet(ctx, bound)
	case *statement.Prepare:
		return "PREPARE", t.prepare(ctx, bound)
	case *statement.Declare:
		return "DECLARE CURSOR", t.declare(ctx, bound)
	}
	if definitionTag(t.statement) != "" {
		return t.define(ctx)
	}
	return t.session.command(ctx, t.statement, w.Rows)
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
