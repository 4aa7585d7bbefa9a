package engine

import (
	"context"

	"github.com/pail/pail/engine/internal/cursor"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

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
