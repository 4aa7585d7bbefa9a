package engine

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/explain"
	"github.com/pail/pail/internal/history"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/parser"
)

// longestRoutine is the duration from which even SET or a query of the catalog no longer counts as routine.
const longestRoutine = time.Second

// entry is a statement on its way into the history. Other goroutines read only running, and the fields that beginEntryAt sets.
type entry struct {
	history.Entry
	// running is the query that the statement is reading, or nil.
	running atomic.Pointer[query]
	// longest is the one that took longest of its queries that have ended. A COPY, for one, may run several.
	longest measuredPlan
	// onlyReads is set if its plan has no Write.
	onlyReads bool
}

// measuredPlan is what is left of a query once it has run.
type measuredPlan struct {
	plan    *physical.Plan
	profile *physical.Profile
	style   *codec.Style
	took    time.Duration
}

func (q *query) measured() measuredPlan {
	return measuredPlan{q.plan, q.running.Profile(), q.options.Env.Style, time.Since(q.started)}
}

// report leaves out the plan unless it is wanted.
func (m measuredPlan) report(wanted bool) *history.Report {
	r := &history.Report{PeakMemory: m.profile.PeakMemory, Progress: m.profile.Progress, PlanDropped: !wanted}
	if wanted {
		r.SetPlan(m.plan, explain.Options{Style: m.style, Profile: m.profile})
	}
	return r
}

// historyText returns a statement's SQL, with its strings redacted if it is of a kind that takes a password.
// The history checks other statements for secrets later, in the background.
func historyText(parsed *parser.Statement) string {
	if parsed.MayHoldSecret() {
		return parsed.RedactedText()
	}
	return parsed.Text()
}

// beginEntry starts the history's entry of a statement, which ends with the statement or with its request.
func (s *Session) beginEntry(sql string) { s.beginEntryAt(time.Now(), sql) }

func (s *Session) beginEntryAt(start time.Time, sql string) {
	if s.own {
		return
	}
	s.endUncommitted()
	s.endEntry(nil)
	s.entry = s.showEntry(s.engine.lastStatement.Add(1), start, sql)
}

// showEntry returns a new entry, which the query page lists as running until hideEntry.
func (s *Session) showEntry(id int64, start time.Time, sql string) *entry {
	e := &entry{Entry: history.Entry{
		ID: id, Started: start, User: s.login.User, UserKey: s.key, Client: s.clientAddress,
		Application: s.settings.Current().Show("application_name"), Query: sql, SQLState: string(sqlerr.SuccessfulCompletion),
	}}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.unfinished = append(s.unfinished, e)
	return e
}

func (s *Session) hideEntry(e *entry) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.unfinished = slices.DeleteFunc(s.unfinished, func(other *entry) bool { return other == e })
}

// recordIfFailed is for the steps before Execute, which leave an entry only if they fail. It returns their error.
func (s *Session) recordIfFailed(parsed *parser.Statement, err error) error {
	if err != nil && parsed != nil {
		s.beginEntryAt(s.requestStart, historyText(parsed))
	}
	return err
}

// endEntry adds the running statement's entry to the history, if there is one.
func (s *Session) endEntry(err error) {
	if e := s.entry; e != nil {
		s.entry, e.Duration = nil, time.Since(e.Started)
		s.record(e, err)
	}
}

func (s *Session) record(e *entry, err error) {
	defer s.hideEntry(e)
	if q := e.running.Load(); q != nil && !q.closed { // a FETCH has left its cursor open
		if e.longest = q.measured(); q.asCursor == nil {
			q.asCursor = s.showEntry(e.ID, q.started, historyText(q.parsed))
			q.asCursor.running.Store(q)
		}
	}
	e.Routine, e.Advisable = e.Routine && err == nil && e.Duration < longestRoutine, e.Advisable && err == nil
	if e.longest.plan != nil && !e.Routine {
		e.Unsaved = e.longest.report(s.engine.history.WantsPlan(&e.Entry))
	}
	if err != nil {
		if e.Unsaved == nil {
			e.Unsaved = &history.Report{}
		}
		e.Unsaved.SetError(sqlerr.From(err))
		e.SQLState = string(e.Unsaved.Error.Code)
	}
	s.engine.history.Add(&e.Entry)
}

// completeEntry is endEntry for a statement that has succeeded. Its tag may end in a number of rows.
func (s *Session) completeEntry(tag string) {
	e := s.entry
	if e == nil {
		return
	}
	rows, _ := strconv.ParseInt(tag[strings.LastIndexByte(tag, ' ')+1:], 10, 64)
	command, _, _ := strings.Cut(tag, " ")
	// Other commands run plans too, as CALL does for its arguments. Those say nothing of the statement's kind.
	isQuery := command == "SELECT" && e.onlyReads
	e.Rows, e.Routine, e.Advisable = e.Rows+rows, e.Routine && isQuery || sessionCommands[command], e.Advisable && isQuery
	// In the extended protocol, the commit that follows at Sync may yet fail the statement.
	if t := s.transaction; t != nil && t.block == noBlock && !e.Routine && !isQuery {
		s.entry, s.uncommitted, e.Duration = nil, e, time.Since(e.Started)
		return
	}
	s.endEntry(nil)
}

// sessionCommands are the first words of the tags of the statements that drivers send around their users' own.
var sessionCommands = map[string]bool{
	"SET": true, "RESET": true, "SHOW": true, "BEGIN": true, "START": true, "COMMIT": true, "ROLLBACK": true,
	"SAVEPOINT": true, "RELEASE": true, "DEALLOCATE": true, "DISCARD": true, "CLOSE": true,
}

// endUncommitted records as successful the statement that was waiting for a Sync, if there is one.
func (s *Session) endUncommitted() {
	if e := s.uncommitted; e != nil {
		s.uncommitted = nil
		s.record(e, nil)
	}
}

// recordingCommit makes the commit at a Sync part of the statement that was waiting for it.
func (s *Session) recordingCommit(commit func() error) error {
	s.entry, s.uncommitted = s.uncommitted, nil
	err := commit()
	if err != nil && s.entry == nil {
		s.beginEntryAt(s.requestStart, "COMMIT")
	}
	return err
}

// resumeEntry starts or continues a portal's entry. Its time counts from Bind, because that is when a query is planned.
func (s *Session) resumeEntry(p *portal) {
	switch {
	case p.entry != nil:
		s.endUncommitted()
		s.entry, p.entry = p.entry, nil
	case p.prepared != nil:
		s.beginEntryAt(p.created, historyText(p.parsed))
	default:
		s.beginEntry(historyText(p.parsed))
	}
}

func (s *Session) suspendEntry(p *portal, rows int64) {
	if p.entry, s.entry = s.entry, nil; p.entry != nil {
		p.entry.Rows += rows
	}
}

// closingEntry closes a portal's rows. If it was left unfinished, that ends its entry.
func (s *Session) closingEntry(p *portal, closeRows func()) {
	if p.entry == nil {
		closeRows()
		return
	}
	running := s.entry
	s.entry = p.entry
	closeRows()
	s.endEntry(nil)
	s.entry = running
}

// recordPlan notes a plan that starts to run. folded is set if it is only a row of constants.
func (s *Session) recordPlan(p *physical.Plan, folded bool) {
	e := s.entry
	if e == nil {
		return
	}
	s.classify(e, p)
	e.Routine = e.Routine || folded
	for _, decision := range p.Decisions {
		switch decision.Kind {
		case physical.Merged:
			e.Merges++
		case physical.MergeDeclined:
			e.Declines++
		case physical.ExchangeSkipped:
			e.ShufflesSkipped++
		default:
		}
	}
}

func (s *Session) recordCacheHit(p *physical.Plan) {
	if e := s.entry; e != nil {
		s.classify(e, p)
		e.Cached = true
	}
}

// classify notes what kind of statement a plan is of.
func (s *Session) classify(e *entry, p *physical.Plan) {
	var system, tables, remote, guarded bool
	p.Walk(func(n *physical.Node) {
		guarded = guarded || len(n.Barriers) > 0
		if scan, ok := n.Operator.(*physical.Scan); ok {
			system, tables, remote = system || scan.Source.System, tables || !scan.Source.System, remote || scan.Source.Server != ""
		}
	})
	_, writes := p.Root.Operator.(*physical.Write)
	usesView := slices.ContainsFunc(p.Decisions, func(d physical.Decision) bool { return d.Kind == physical.ViewUsed && d.Reason == physical.RolledUp })
	e.onlyReads, e.Routine = !writes, !writes && system && !tables
	if e.Advisable = !writes && tables && !system && !remote && !guarded && !usesView; e.Advisable {
		values := s.settings.Current()
		e.SearchPath, e.TimeZone = history.JoinPath(values.SearchPath), values.Show("timezone")
	}
}

// recordReading notes that the running statement is reading a query that the executor runs.
func (s *Session) recordReading(q *query) {
	if s.entry != nil && !q.uncounted {
		s.entry.running.Store(q)
	}
}

// recordClosed notes that such a query has ended.
func (s *Session) recordClosed(q *query) {
	if q.closed = true; q.asCursor != nil {
		s.hideEntry(q.asCursor)
	}
	if e := s.entry; e != nil {
		e.ScannedBytes += q.running.FetchedBytes()
		if e.running.CompareAndSwap(q, nil) && time.Since(q.started) >= e.longest.took {
			e.longest = q.measured()
		}
	}
}

// maxLoggedBytes is how much of a slow statement's SQL is logged.
const maxLoggedBytes = 2048

// logIfSlow logs a statement that took long. It gives only an error's code, because the message may quote a value.
func (s *Session) logIfSlow(ctx context.Context, err error) {
	if s.engine.slowQuery == 0 || !s.activity.active || s.activity.statement == nil {
		return
	}
	took, code := time.Since(s.requestStart), sqlerr.Code("00000")
	if took < s.engine.slowQuery {
		return
	}
	if err != nil {
		code = sqlerr.From(err).Code
	}
	sql := s.activity.statement.RedactedText()
	s.engine.logger.WarnContext(ctx, "slow query", "seconds", took.Seconds(), "user", s.login.User, "pid", s.id, "sqlstate", string(code),
		"sql", strings.ToValidUTF8(sql[:min(len(sql), maxLoggedBytes)], ""))
}
