package engine

import (
	"context"
	"slices"
	"time"

	"github.com/pail/pail/engine/internal/xid"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/parser"
	"github.com/pail/pail/sources"
)

// block says what holds a transaction open.
type block uint8

const (
	// noBlock ends with the statement or, in the extended protocol, at Sync.
	noBlock block = iota
	// implicitBlock is the several statements of one simple query.
	implicitBlock
	// explicitBlock follows BEGIN.
	explicitBlock
)

type transaction struct {
	catalog *sources.Transaction
	id      *xid.Transaction
	start   time.Time
	block   block
	failed  bool
	// portalsBefore is the number of portals that were made before it began.
	portalsBefore int64
	savepoints    []savepoint
	// answered is set once the client may have seen a result of it.
	answered bool
	// committing is set once only its keys are left to check.
	committing bool
}

type savepoint struct {
	name          string
	catalog       sources.Savepoint
	settings      settings.Savepoint
	portalsBefore int64
	locks         int
}

// begin starts a transaction, unless one is open.
func (s *Session) begin() {
	if s.transaction == nil {
		s.transaction = &transaction{catalog: s.connection.Begin(), start: s.requestStart, portalsBefore: s.portalsMade}
		s.transaction.id = s.engine.transactionIDs.Begin()
	}
}

// admit opens a transaction for a statement, which is nil if it is empty. A failed one admits only its own end.
func (s *Session) admit(parsed *parser.Statement) error {
	s.begin()
	if s.transaction.failed && parsed != nil && !parsed.EndsTransaction() {
		return abortedError()
	}
	return nil
}

func abortedError() error {
	return sqlerr.New(sqlerr.InFailedSQLTransaction, "current transaction is aborted, commands ignored until end of transaction block")
}

// commit ends the transaction, also if it fails.
func (s *Session) commit(ctx context.Context) error {
	err := s.tryCommit(ctx)
	if err != nil {
		s.rollback()
	}
	return err
}

// tryCommit leaves a transaction that fails for the caller to roll back.
func (s *Session) tryCommit(ctx context.Context) error {
	err := s.holdPortals(ctx)
	if err == nil {
		err = s.mergeBeforeCommit(ctx)
	}
	if err == nil {
		err = s.checkKeysAtCommit(ctx)
	}
	if err == nil {
		err = s.transaction.catalog.Commit(ctx)
	}
	if err != nil {
		return err
	}
	s.closePortals(func(p *portal) bool { return !p.hold })
	s.settings.EndTransaction(true)
	s.transaction.id.End(true)
	s.locks.ReleaseSince(0)
	s.transaction = nil
	return nil
}

func (s *Session) commitImplicit(ctx context.Context) error {
	if s.transaction == nil || s.transaction.block == explicitBlock {
		return nil
	}
	return s.commit(ctx)
}

func (s *Session) rollback() {
	if s.transaction != nil {
		s.closePortalsAfter(s.transaction.portalsBefore)
		s.transaction.catalog.Rollback()
		s.settings.EndTransaction(false)
		s.transaction.id.End(false)
		s.locks.ReleaseSince(0)
		s.transaction = nil
	}
}

// Sync commits the implicit transaction. Its error is to be sent before ReadyForQuery.
func (s *Session) Sync() error {
	return s.request(context.Background(), "", func(ctx context.Context) error {
		return s.recordingCommit(func() error { return s.commitImplicit(ctx) })
	})
}

// Fail aborts the transaction, after an error that the session did not return.
func (s *Session) Fail() {
	if s.transaction != nil && s.transaction.block == explicitBlock {
		// As in PostgreSQL, the locks of what can no longer commit go at once, which is what ends a deadlock.
		kept := 0
		if points := s.transaction.savepoints; len(points) > 0 {
			kept = points[len(points)-1].locks
		}
		s.transaction.failed = true
		s.locks.ReleaseSince(kept)
		return
	}
	s.rollback()
}

// Status is 'I', 'T' or 'E'.
func (s *Session) Status() byte {
	switch {
	case s.transaction == nil || s.transaction.block != explicitBlock:
		return 'I'
	case s.transaction.failed:
		return 'E'
	}
	return 'T'
}

func outsideBlock(command string) *sqlerr.Error {
	return sqlerr.New(sqlerr.NoActiveSQLTransaction, "%s can only be used in transaction blocks", command)
}

func (s *Session) beginBlock(b *statement.Begin) (string, error) {
	if s.transaction.block == explicitBlock {
		s.warn(sqlerr.New(sqlerr.ActiveSQLTransaction, "there is already a transaction in progress"))
	}
	s.transaction.block = explicitBlock
	if b.Start {
		return "START TRANSACTION", s.setModes(b.Modes, false)
	}
	return "BEGIN", s.setModes(b.Modes, false)
}

// endBlock is COMMIT or ROLLBACK, as the command says. The commit of a failed transaction rolls back.
func (s *Session) endBlock(ctx context.Context, command string, chain bool) (string, error) {
	if s.transaction.block != explicitBlock {
		if chain {
			return "", outsideBlock(command + " AND CHAIN")
		}
		s.warn(sqlerr.New(sqlerr.NoActiveSQLTransaction, "there is no transaction in progress"))
	}
	ending := s.settings.Current()
	if command == "ROLLBACK" || s.transaction.failed {
		command = "ROLLBACK"
		s.rollback()
	} else if err := s.commit(ctx); err != nil {
		return "", err
	}
	if !chain {
		return command, nil
	}
	var modes []statement.Option
	for _, mode := range settings.Modes() {
		modes = append(modes, statement.Option{Name: mode, Value: ending.Show(mode)})
	}
	s.begin()
	s.transaction.block = explicitBlock
	return command, s.setModes(modes, false)
}

func (s *Session) savepoint(name string) error {
	t := s.transaction
	if t.block != explicitBlock {
		return outsideBlock("SAVEPOINT")
	}
	t.savepoints = append(t.savepoints, savepoint{name, t.catalog.Savepoint(), s.settings.Savepoint(), s.portalsMade, s.locks.Mark()})
	t.catalog.KeepSavepoints(len(t.savepoints))
	return nil
}

// findSavepoint returns the place of the latest savepoint of a name.
func (t *transaction) findSavepoint(command, name string) (int, error) {
	if t.block != explicitBlock {
		return 0, outsideBlock(command)
	}
	for i, point := range slices.Backward(t.savepoints) {
		if point.name == name {
			return i, nil
		}
	}
	return 0, sqlerr.New(sqlerr.InvalidSavepoint, `savepoint "%s" does not exist`, name)
}

func (s *Session) release(name string) error {
	t := s.transaction
	i, err := t.findSavepoint("RELEASE SAVEPOINT", name)
	if err == nil {
		s.settings.Release(t.savepoints[i].settings)
		t.savepoints = slices.Delete(t.savepoints, i, len(t.savepoints))
		t.catalog.KeepSavepoints(len(t.savepoints))
	}
	return err
}

func (s *Session) rollbackTo(name string) error {
	t := s.transaction
	i, err := t.findSavepoint("ROLLBACK TO SAVEPOINT", name)
	if err != nil {
		return err
	}
	point := t.savepoints[i]
	t.savepoints, t.failed = slices.Delete(t.savepoints, i+1, len(t.savepoints)), false
	t.catalog.RollbackTo(point.catalog)
	t.catalog.KeepSavepoints(len(t.savepoints))
	s.settings.RollbackTo(point.settings)
	s.closePortalsAfter(point.portalsBefore)
	s.locks.ReleaseSince(point.locks)
	return nil
}
