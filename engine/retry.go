package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/pail/pail/engine/internal/cursor"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/parser"
)

const (
	// maxAttempts bounds how often a statement is run. From the second attempt on, this server's other commits to its
	// tables wait, so only writers outside this server can make it need many.
	maxAttempts = 8
	// Those commits wait for at most minExclusiveTime, plus slowdown times as long as the last attempt took.
	minExclusiveTime = time.Second
	slowdown         = 4
)

// SyncAware is implemented by a ResultWriter whose Execute may be retried after a conflict.
type SyncAware interface {
	// SyncFollows reports whether the client's next message ends the implicit transaction.
	SyncFollows() bool
}

// mayRetry reports whether a statement is all that its transaction has done, and is of a kind that may conflict with another's commit.
func (s *Session) mayRetry(parsed *parser.Statement) bool {
	if p := s.prepared[parsed.Executes()]; parsed.Executes() != "" && p != nil && p.parsed != nil {
		parsed = p.parsed
	}
	return s.transaction.block == noBlock && !s.transaction.answered && parsed.MayConflict()
}

// commitWithRetries runs a statement and commits, and does both again after a conflict. The client sees nothing of
// a failed attempt, because the result is buffered. The caller must send and close it.
func (s *Session) commitWithRetries(ctx context.Context, run func(ResultWriter) (string, error)) (*heldResult, string, error) {
	s.sendNotices()
	for attempt := 1; ; attempt++ {
		held, start := &heldResult{session: s}, time.Now()
		tag, err := run(held)
		if err == nil {
			err = s.tryCommit(ctx)
		}
		if err == nil {
			return held, tag, nil
		}
		held.close()
		if attempt == maxAttempts || !sqlerr.Is(err, sqlerr.SerializationFailure) {
			return nil, "", err
		}
		tables := s.transaction.catalog.Changed()
		s.rollback()
		s.takeNotices()
		s.begin()
		if err := s.transaction.catalog.Monopolize(ctx, tables, minExclusiveTime+slowdown*time.Since(start)); err != nil {
			return nil, "", err
		}
	}
}

// executeWithRetries is executePortal for one that is followed by the Sync which commits it.
func (s *Session) executeWithRetries(ctx context.Context, p *portal, maxRows int64, w ResultWriter) (suspended bool, err error) {
	held, tag, err := s.commitWithRetries(ctx, func(w ResultWriter) (string, error) {
		if p.columns != nil {
			_ = w.Columns(p.columns) // which a heldResult only notes
		}
		return s.startPortal(ctx, p, false, w)
	})
	if err != nil {
		return false, err
	}
	defer held.close()
	rows, err := held.send(ctx, cmp.Or(maxRows, statement.AllRows), w)
	if err != nil {
		return false, err
	}
	if maxRows > 0 && rows == maxRows {
		return true, nil
	}
	return false, s.complete(w, tag)
}

// heldResult is the writer that keeps a statement's rows until it has committed.
type heldResult struct {
	discard
	session *Session
	columns []Column
	// rows is nil if there is no result set.
	rows *cursor.Cursor
}

func (h *heldResult) Columns(columns []Column) error {
	h.columns, h.rows = columns, h.session.newCursor(nil, columns, cursor.KeepAll)
	return nil
}

func (h *heldResult) Rows(batch *vector.Batch) error { return h.rows.Append(batch) }

// send cannot be canceled, since an error would tell the client that the statement had no effect.
func (h *heldResult) send(ctx context.Context, maxRows int64, w ResultWriter) (int64, error) {
	if h.rows == nil {
		return 0, nil
	}
	if err := w.Columns(h.columns); err != nil {
		return 0, err
	}
	return h.rows.Fetch(context.WithoutCancel(ctx), statement.Forward, maxRows, w.Rows)
}

func (h *heldResult) close() {
	if h.rows != nil {
		h.rows.Close(nil)
	}
}
