package rest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/iceberg/managed"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
)

// publication commits a transaction's tables. No single request creates, renames and drops, so it works in steps.
// Creations and renames can be undone, and come first. The commit point is the first step that cannot be undone:
// the write to an existing table, or else a drop. Tables that are dropped after it have been renamed out of the way.
type publication struct {
	ctx   context.Context
	files *managed.Txn
	// tables are at where the catalog has them now.
	tables []pendingTable
	made   []step
}

// step is a change that has been made to a catalog. undo is nil if it is for good.
type step struct {
	described string
	undo      func() error
}

// Commit implements connector.PendingCommit.
func (p *pending) Commit(ctx context.Context, files *managed.Txn) error {
	b := &publication{ctx: ctx, files: files, tables: slices.Clone(p.tables)}
	// A rename or a drop takes no requirements, so this look is all that keeps it from a table that has taken the name.
	for _, t := range b.tables {
		if !t.isNew && t.name != t.at.name {
			if err := t.at.holds(ctx, t.uuid); err != nil {
				return err
			}
		}
	}
	for _, phase := range []func() error{b.create, b.rename, b.write} {
		if err := phase(); err != nil {
			return b.undo(err)
		}
	}
	for i, t := range b.tables {
		if t.name != "" {
			continue
		}
		switch err := t.at.drop(context.WithoutCancel(ctx), t.purge); {
		case err == nil:
			b.note(nil, "%q was dropped", t.at.fullName())
		case b.isDecided() && t.at != p.tables[i].at:
			p.warn(sqlerr.New(sqlerr.Warning, "a dropped table is left in its catalog as %q", t.at.fullName()).WithDetail("%v", err))
		default:
			return b.undo(err)
		}
	}
	return nil
}

// note records a step. Once one is made, a cancel would only leave the others undone.
func (b *publication) note(undo func() error, format string, args ...any) {
	b.ctx = context.WithoutCancel(b.ctx)
	b.made = append(b.made, step{fmt.Sprintf(format, args...), undo})
}

func (b *publication) isDecided() bool {
	return slices.ContainsFunc(b.made, func(s step) bool { return s.undo == nil })
}

// undo takes back the steps before a failure. If that cannot be done, its error says which of them stand.
func (b *publication) undo(failure error) error {
	for len(b.made) > 0 && !sqlerr.Is(failure, sqlerr.TransactionResolutionUnknown) {
		last := len(b.made) - 1
		if b.made[last].undo == nil || b.made[last].undo() != nil {
			break
		}
		b.made = b.made[:last]
	}
	if len(b.made) == 0 {
		return failure
	}
	var standing []string
	for _, s := range b.made {
		standing = append(standing, s.described)
	}
	return sqlerr.New(sqlerr.TransactionResolutionUnknown, "%v", failure).
		WithDetail("A part of the transaction stands: %s.", strings.Join(standing, ", "))
}

func (b *publication) create() (err error) {
	for i := 0; i < len(b.tables) && err == nil; i++ {
		if t := &b.tables[i]; t.unstaged != nil {
			err = b.createUnstaged(t)
		} else if t.isNew {
			var reclaim func()
			if reclaim, err = t.write.Commit(b.ctx, b.files, t.at); err == nil {
				b.noteCreation(t.at, reclaim)
			}
		}
	}
	return err
}

func (b *publication) createUnstaged(t *pendingTable) error {
	made, err := t.at.create(context.WithoutCancel(b.ctx), t.unstaged.creation)
	if err != nil {
		return err
	}
	b.noteCreation(t.at, func() {})
	t.uuid = made.UUID
	declared, err := managed.WithDeclaredTypes(made.Definition, t.unstaged.empty.Table.Definition)
	if err != nil {
		return err
	}
	return t.at.Advance(b.ctx, &managed.Revision{Base: made, Definitions: []*metadata.Definition{declared}})
}

// noteCreation takes the way to give the table's files back to the transaction.
func (b *publication) noteCreation(created Table, reclaim func()) {
	b.note(func() error {
		err := created.retract(b.ctx)
		if err == nil {
			reclaim()
		}
		return err
	}, "%q was created", created.fullName())
}

// rename gives each table its name, in an order in which that name is free.
func (b *publication) rename() error {
	forGood := 0
	for _, t := range b.tables {
		if t.name == "" || t.changesForGood() {
			forGood++
		}
	}
	for i := range b.tables {
		if t := &b.tables[i]; t.name == "" && forGood > 1 {
			// Where a catalog renames nothing, such a drop can only be tried in its turn.
			if err := b.move(t, t.at.aside()); err != nil && !sqlerr.Is(err, sqlerr.FeatureNotSupported) {
				return err
			}
		}
	}
	for i := range b.tables {
		if err := b.settle(&b.tables[i], 0); err != nil {
			return err
		}
	}
	return nil
}

// settle first moves on the table that has t's name. If that one is dropped, or the names go in a circle, it is set aside.
func (b *publication) settle(t *pendingTable, depth int) (err error) {
	if t.name == "" || t.name == t.at.name {
		return nil
	}
	wanted := t.at.named(t.name)
	switch other := (&pending{tables: b.tables}).occupant(wanted); {
	case other == nil:
	case other.name == "" || depth == len(b.tables):
		err = b.move(other, other.at.aside())
	default:
		err = b.settle(other, depth+1)
	}
	if err != nil || t.name == t.at.name {
		return err
	}
	return b.move(t, wanted)
}

func (b *publication) move(t *pendingTable, to Table) error {
	from := t.at
	if err := from.rename(context.WithoutCancel(b.ctx), to, t.uuid); err != nil {
		return err
	}
	t.at = to
	b.note(func() error { return to.rename(b.ctx, from, t.uuid) }, "%q was renamed to %q", from.fullName(), to.fullName())
	return nil
}

func (b *publication) write() error {
	for _, t := range b.tables {
		if t.isNew || t.write == nil {
			continue
		}
		if _, err := t.write.Commit(b.ctx, b.files, t.at); err != nil {
			return err
		}
		if t.changesForGood() {
			b.note(nil, "%q was written", t.at.fullName())
		}
	}
	return nil
}
