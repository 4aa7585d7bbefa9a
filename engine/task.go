package engine

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/pail/pail/engine/internal/classify"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/settings"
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
	// earlyPlan, if set, is the plan that bind has already made of the query earlyPlanOf.
	earlyPlan   *query
	earlyPlanOf *plan.Query
	// outlived is set once a portal has taken over the snapshot, and will release it in place of end.
	outlived bool
	// binding is the context of any query that the binder has to run.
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
		Latest:   s.transaction.committing, Isolation: isolation(values, parsed),
		AllFooters: s.upgrading || owner != "" || parsed != nil && parsed.StoresQuery(),
	})
	style, start := values.Style, s.transaction.start
	style.Clock = func() time.Time { return start }
	style.Objects, s.style.Objects = snapshot.System(), snapshot.System()
	facts.snapshot = snapshot
	s.roles.Store(snapshot.Access())
	env := function.Env{
		Style: &style, StatementStart: s.requestStart,
		Session: facts, Server: facts, Catalog: snapshot.System(),
		Sequences: snapshot.Sequences(values.ReadOnly), Locks: advisoryLocks{s, values.LockTimeout},
	}
	return &task{
		session: s, snapshot: snapshot, settings: values, env: env, binding: ctx, warnings: warnings,
		footprint: s.engine.memory.NewFootprint(),
	}
}

// isolation returns the transaction's level. A statement that takes no snapshot, such as SET, always gets READ COMMITTED.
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
	if classify.DefinitionTag(t.statement) != "" {
		return t.define(ctx)
	}
	return t.session.command(ctx, t.statement, w.Rows)
}

// bind binds the task's statement, and takes its locks.
//
// A large table's columns may come from a sample of its files, and only planning shows which files a query reads.
// So a statement on such a table is planned at once, if it can be, and is bound again if those files have other columns.
func (t *task) bind(ctx context.Context, bind func() (_ statement.Statement, plannable bool, _ error)) error {
	for {
		bound, plannable, err := bind()
		if t.snapshot.Reconsider(err) {
			continue
		}
		if err == nil {
			var stale bool
			if stale, err = t.lockBound(ctx, bound); stale && err == nil {
				t.renew(ctx)
				continue
			}
		}
		t.statement, t.earlyPlan, t.earlyPlanOf = bound, nil, classify.Query(bound)
		if err != nil || !plannable || t.earlyPlanOf == nil || !t.snapshot.Sampled() {
			return err
		}
		var trial *query
		steps := append(slices.Clip(classify.Steps(bound)), statement.Step{Query: t.earlyPlanOf})
		for i := 0; i < len(steps) && err == nil; i++ {
			read := *steps[i].Query
			read.Write = nil // which has no target yet
			trial, err = t.newPlan(ctx, &read)
		}
		if !t.snapshot.Reconsider(err) {
			if t.earlyPlanOf.Write == nil && len(steps) == 1 {
				t.earlyPlan = trial
			}
			return nil // any other error comes again when the statement is planned for its execution
		}
	}
}
