package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pail/pail/engine/internal/binding"
	"github.com/pail/pail/engine/internal/cursor"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/parser"
)

// portal is what Bind or DECLARE makes. Portals and cursors share one namespace.
type portal struct {
	number  int64
	created time.Time
	// parsed is nil for a text that holds no statement.
	parsed  *parser.Statement
	columns []Column
	// rows is set at once for a query, and for another statement if its result is read in parts.
	rows *cursor.Cursor
	// tag is that of a portal that has rows. Each Execute gives it its own count.
	tag          string
	hold, scroll bool
	// done is set once the portal has failed, or has run a statement that leaves no rows to read.
	done bool

	// The statement of a portal that has no rows yet.
	prepared   *prepared
	parameters []types.Value
	// entry is the history's, between the Executes that read the portal in parts.
	entry *entry
}

// Binding is the content of a Bind message.
type Binding = binding.Message

// Bind makes a portal.
func (s *Session) Bind(portal, statement string, b Binding) error {
	return s.request(context.Background(), "", func(ctx context.Context) error {
		p, err := s.findPrepared(statement)
		if err == nil {
			err = b.Check(statement, len(p.parameters))
		}
		if err == nil {
			err = s.admit(p.parsed)
		}
		if err != nil {
			return err
		}
		err = s.timed(ctx, func(ctx context.Context) error { return s.newTask(ctx, p.parsed).bindPortal(ctx, portal, p, b) })
		return s.recordIfFailed(p.parsed, err)
	})
}

// bindPortal plans a query at once. Another statement is bound again when it runs, as it must see all that ran before it.
func (t *task) bindPortal(ctx context.Context, name string, source *prepared, b Binding) (err error) {
	defer t.end()
	p := &portal{prepared: source, parsed: source.parsed}
	source.executions++
	if b, err = b.Decoded(t.parameterTypes(source), t.session.ClientEncoding()); err != nil {
		return err
	}
	if p.parameters, err = b.Values(source.parameters, t.env.Style); err != nil {
		return err
	}
	if source.parsed != nil && source.parsed.ReturnsRows() {
		if err := t.rebind(ctx, source, p.parameters); err != nil {
			return err
		}
		if p.columns, err = withFormats(t.columns(), b); err != nil {
			return err
		}
	}
	if selection, ok := t.statement.(*statement.Select); ok {
		q, err := t.planPrepared(ctx, source, selection)
		if err != nil {
			return err
		}
		p.rows, p.tag = t.session.newCursor(q, p.columns, cursor.KeepNone), "SELECT 0"
		return t.suspend(name, p, q)
	}
	return t.session.addPortal(name, p)
}

// withFormats returns a copy of a result's columns, in the formats that the client has asked for.
func withFormats(columns []Column, b Binding) ([]Column, error) {
	if columns == nil {
		return nil, nil
	}
	if err := b.CheckResults(len(columns)); err != nil {
		return nil, err
	}
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].Binary = b.WantsBinary(i)
	}
	return columns, nil
}

func (s *Session) newCursor(source cursor.Source, columns []Column, keep int64) *cursor.Cursor {
	return cursor.New(source, columnTypes(columns), keep, s.engine.memory, s.engine.executor)
}

func (s *Session) addPortal(name string, p *portal) error {
	if name != "" && s.portals[name] != nil {
		return sqlerr.New(sqlerr.DuplicateCursor, `cursor "%s" already exists`, name)
	}
	if name != "" && len(s.portals) >= maxPortals {
		return tooMany("portals and cursors", maxPortals)
	}
	s.ClosePortal(name)
	s.portalsMade++
	p.number, p.created, s.portals[name] = s.portalsMade, s.requestStart, p
	return nil
}

// findPortal looks a portal up. noun, "portal" or "cursor", is for the error.
func (s *Session) findPortal(noun, name string) (*portal, error) {
	if p := s.portals[name]; p != nil {
		return p, nil
	}
	return nil, sqlerr.New(sqlerr.InvalidCursorName, `%s "%s" does not exist`, noun, name)
}

// DescribePortal gives nil columns for NoData.
func (s *Session) DescribePortal(name string) (columns []Column, err error) {
	err = s.request(context.Background(), "", func(context.Context) error {
		p, err := s.findPortal("portal", name)
		if err != nil {
			return err
		}
		columns = p.columns
		return s.mayDescribe(columns)
	})
	return columns, err
}

// Execute runs a portal; maxRows 0 is all rows. If it is suspended, Complete has not been called.
func (s *Session) Execute(ctx context.Context, portal string, maxRows int, w ResultWriter) (suspended bool, err error) {
	err = s.request(ctx, "", func(ctx context.Context) error {
		return s.timed(ctx, func(ctx context.Context) (err error) {
			suspended, err = s.executePortal(ctx, portal, int64(maxRows), w)
			return err
		})
	})
	return suspended, err
}

func (s *Session) executePortal(ctx context.Context, name string, maxRows int64, w ResultWriter) (suspended bool, err error) {
	p, err := s.findPortal("portal", name)
	if err != nil {
		return false, err
	}
	if p.prepared != nil && p.prepared.parsed == nil {
		return false, w.Empty()
	}
	if err := s.enterPortal(name, p); err != nil {
		return false, err
	}
	s.enter(p.parsed)
	s.resumeEntry(p)
	if client, ok := w.(SyncAware); ok && p.rows == nil && s.mayRetry(p.parsed) && client.SyncFollows() {
		return s.executeWithRetries(ctx, p, maxRows, w)
	}
	s.transaction.answered = true
	if p.columns != nil {
		if err := w.Columns(p.columns); err != nil {
			return false, err
		}
	}
	if p.rows == nil {
		tag, err := s.startPortal(ctx, p, maxRows > 0, w)
		if err != nil {
			return false, err
		}
		if maxRows == 0 || p.rows == nil {
			return false, s.complete(w, tag)
		}
	}
	rows, err := p.fetch(ctx, statement.Forward, cmp.Or(maxRows, statement.AllRows), w.Rows)
	if err != nil {
		return false, err
	}
	if maxRows > 0 && rows == maxRows {
		s.suspendEntry(p, rows)
		return true, nil
	}
	if blank := strings.LastIndex(p.tag, " "); blank >= 0 {
		return false, s.complete(w, counted(p.tag[:blank], rows))
	}
	return false, s.complete(w, p.tag)
}

// enterPortal opens a transaction in which to run a portal.
func (s *Session) enterPortal(name string, p *portal) error {
	s.begin()
	if s.transaction.failed && (p.prepared == nil || !p.prepared.parsed.EndsTransaction()) {
		return abortedError()
	}
	if p.done {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `portal "%s" cannot be run`, name)
	}
	return nil
}

// startPortal runs the whole of a statement that is not a query. If its result is to be read in parts, the portal keeps it.
func (s *Session) startPortal(ctx context.Context, p *portal, inParts bool, w ResultWriter) (string, error) {
	p.done = true
	t := s.newTask(ctx, p.parsed)
	defer t.end()
	if err := t.rebind(ctx, p.prepared, p.parameters); err != nil {
		return "", err
	}
	if err := t.ready(ctx); err != nil {
		return "", err
	}
	if p.columns == nil {
		return t.run(ctx, w)
	}
	if !slices.EqualFunc(t.columns(), p.columns, func(a, b Column) bool { return a.Type.Matches(b.Type) }) {
		return "", resultChanged()
	}
	p.rows = s.newCursor(nil, p.columns, cursor.KeepAll)
	if inParts {
		w = cursorWriter{rows: p.rows}
	}
	tag, err := t.run(ctx, w)
	p.tag, p.done = tag, err != nil
	return tag, err
}

// cursorWriter is the writer that copies rows into a cursor.
type cursorWriter struct {
	discard
	rows *cursor.Cursor
}

func (k cursorWriter) Rows(batch *vector.Batch) error { return k.rows.Append(batch) }

// fetch reads the portal's rows. After a failure the portal cannot be read again.
func (p *portal) fetch(ctx context.Context, direction statement.Direction, count int64, emit cursor.Emit) (rows int64, err error) {
	defer func() {
		if err != nil {
			p.done = true
			p.rows.Close(err)
		}
	}()
	defer sqlerr.Recover(&err)
	return p.rows.Fetch(ctx, direction, count, emit)
}

// ClosePortal forgets a portal, if there is one.
func (s *Session) ClosePortal(name string) {
	if p := s.portals[name]; p != nil && p.rows != nil {
		s.closingEntry(p, func() { p.rows.Close(nil) })
	}
	delete(s.portals, name)
}

func (s *Session) closePortals(chosen func(*portal) bool) {
	for name, p := range s.portals {
		if chosen(p) {
			s.ClosePortal(name)
		}
	}
}

func (s *Session) closePortalsAfter(number int64) {
	s.closePortals(func(p *portal) bool { return p.number > number })
}

func (t *task) declare(ctx context.Context, d *statement.Declare) error {
	s := t.session
	if !d.Hold && s.transaction.block == noBlock {
		return outsideBlock("DECLARE CURSOR")
	}
	q, err := t.plan(ctx, d.Query)
	if err != nil {
		return err
	}
	p := &portal{columns: queryColumns(d.Query), tag: "SELECT 0", hold: d.Hold, scroll: !d.NoScroll, parsed: t.parsed}
	for i := range p.columns {
		p.columns[i].Binary = d.Binary
	}
	// Drivers stream large results through cursors that say neither, so those can go back only while they are small.
	keep := int64(cursor.KeepSome)
	if d.Scroll {
		keep = cursor.KeepAll
	} else if d.NoScroll {
		keep = cursor.KeepNone
	}
	p.rows = s.newCursor(q, p.columns, keep)
	return t.suspend(d.Name, p, q)
}

func (s *Session) fetch(ctx context.Context, f *statement.Fetch, emit cursor.Emit) (string, error) {
	p, err := s.findPortal("cursor", f.Cursor)
	if err == nil {
		err = s.enterPortal(f.Cursor, p)
	}
	if err != nil {
		return "", err
	}
	if p.rows == nil {
		return "", sqlerr.Unsupported("fetching from a portal that is not a query")
	}
	command := "FETCH"
	if f.Move {
		command, emit = "MOVE", cursor.Skip
	}
	rows, err := p.fetch(ctx, f.Direction, f.Count, emit)
	return counted(command, rows), err
}

func (s *Session) closeCursor(name string) (string, error) {
	if name == "" {
		s.closePortals(func(*portal) bool { return true })
		return "CLOSE CURSOR ALL", nil
	}
	_, err := s.findPortal("cursor", name)
	s.ClosePortal(name)
	return "CLOSE CURSOR", err
}

// holdPortals finishes the queries of the cursors that outlive a commit.
func (s *Session) holdPortals(ctx context.Context) error {
	for _, p := range s.portals {
		if !p.hold {
			continue
		}
		if err := p.rows.Hold(ctx); err != nil {
			p.rows.Close(err)
			return err
		}
	}
	return nil
}
