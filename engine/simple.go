package engine

import (
	"context"

	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/parser"
)

// Run is a simple query. It ends its implicit transaction: no Sync is needed.
func (s *Session) Run(ctx context.Context, sql string, w ResultWriter) error {
	s.CloseStatement("")
	s.ClosePortal("")
	return s.request(ctx, sql, func(ctx context.Context) error {
		trees := s.engine.memory.NewFootprint()
		defer trees.Release()
		statements, err := parser.ParseWithin(sql, trees)
		if err != nil {
			s.beginEntry(parser.Redact(sql))
			return err
		}
		if len(statements) == 0 {
			if err := s.commitImplicit(ctx); err != nil {
				return err
			}
			return w.Empty()
		}
		for i, parsed := range statements {
			s.begin()
			if len(statements) > 1 && s.transaction.block == noBlock {
				s.transaction.block = implicitBlock
			}
			s.beginEntry(historyText(parsed))
			err := s.timed(ctx, func(ctx context.Context) error { return s.runStatement(ctx, parsed, i == len(statements)-1, w) })
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// runStatement commits before it completes the last statement, so that no success is followed by an error.
func (s *Session) runStatement(ctx context.Context, parsed *parser.Statement, last bool, w ResultWriter) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := s.admit(parsed); err != nil {
		return err
	}
	s.enter(parsed)
	run := func(w ResultWriter) (string, error) { return s.bindAndRun(ctx, parsed, w) }
	if last && s.mayRetry(parsed) {
		held, tag, err := s.commitWithRetries(ctx, run)
		if err != nil {
			return err
		}
		defer held.close()
		if _, err := held.send(ctx, statement.AllRows, w); err != nil {
			return err
		}
		return s.complete(w, tag)
	}
	s.transaction.answered = true
	tag, err := run(w)
	if err == nil && last {
		err = s.commitImplicit(ctx)
	}
	if err != nil {
		return err
	}
	return s.complete(w, tag)
}

// bindAndRun returns the statement's command tag.
func (s *Session) bindAndRun(ctx context.Context, parsed *parser.Statement, w ResultWriter) (string, error) {
	t := s.newTask(ctx, parsed)
	defer t.end()
	if err := t.entitled(parsed); err != nil {
		return "", err
	}
	t.parsed = parsed
	err := t.bind(ctx, func() (statement.Statement, bool, error) {
		bound, err := parsed.BindSimple(t.environment())
		return bound, true, err
	})
	if err != nil {
		return "", err
	}
	if err := t.ready(ctx); err != nil {
		return "", err
	}
	if columns := t.columns(); columns != nil {
		if err := w.Columns(columns); err != nil {
			return "", err
		}
	}
	return t.run(ctx, w)
}
