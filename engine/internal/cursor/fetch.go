package cursor

import (
	"cmp"
	"context"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/vector"
)

// Skip is the Emit of MOVE.
func Skip(*vector.Batch) error { return nil }

// Fetch moves as FETCH does, and returns the number of rows that it emitted.
func (c *Cursor) Fetch(ctx context.Context, direction statement.Direction, count int64, emit Emit) (int64, error) {
	if direction == statement.Backward {
		direction, count = statement.Forward, -count
	}
	switch {
	case direction == statement.Absolute:
		return c.absolute(ctx, count, emit)
	case count == 0:
		return c.again(emit)
	case direction == statement.Relative:
		last := int64(cmp.Compare(count, 0))
		if _, err := c.step(ctx, count-last, Skip); err != nil {
			return 0, err
		}
		return c.step(ctx, last, emit)
	}
	return c.step(ctx, count, emit)
}

func (c *Cursor) step(ctx context.Context, count int64, emit Emit) (int64, error) {
	if count < 0 {
		return c.backward(ctx, -count, emit)
	}
	return c.Forward(ctx, count, emit)
}

// Forward emits the next count rows, or as many as are left.
func (c *Cursor) Forward(ctx context.Context, count int64, emit Emit) (emitted int64, err error) {
	for emitted < count {
		if ctx.Err() != nil {
			return emitted, context.Cause(ctx)
		}
		if err := c.readTo(ctx, c.position+1); err != nil {
			return emitted, err
		}
		if c.position >= c.read {
			c.position = c.read + 1
			break
		}
		batch, err := c.span(c.position+1, count-emitted)
		if err != nil {
			return emitted, err
		}
		c.position, emitted = c.position+int64(len(batch.Rows)), emitted+int64(len(batch.Rows))
		if err := emit(batch); err != nil {
			return emitted, err
		}
	}
	return emitted, nil
}

func (c *Cursor) backward(ctx context.Context, count int64, emit Emit) (emitted int64, err error) {
	if !c.scrolls {
		return 0, forwardOnly()
	}
	for ; emitted < count; emitted++ {
		if ctx.Err() != nil {
			return emitted, context.Cause(ctx)
		}
		if c.position = max(c.position-1, 0); c.position == 0 {
			break
		}
		if err := c.emitCurrent(emit); err != nil {
			return emitted, err
		}
	}
	return emitted, nil
}

// again emits the row that the cursor is on, if it is on one.
func (c *Cursor) again(emit Emit) (int64, error) {
	switch {
	case c.position == 0 || c.position > c.read:
		return 0, nil
	case !c.scrolls:
		return 0, forwardOnly()
	}
	return 1, c.emitCurrent(emit)
}

// absolute emits one row, counted from the end if it is negative.
func (c *Cursor) absolute(ctx context.Context, row int64, emit Emit) (int64, error) {
	if row < 0 {
		if _, err := c.Forward(ctx, statement.AllRows, Skip); err != nil {
			return 0, err
		}
		row = max(c.read+1+row, 0)
	}
	if row <= c.position && c.position > 0 {
		if !c.scrolls {
			return 0, forwardOnly()
		}
		c.position = max(row-1, 0)
	}
	if _, err := c.Forward(ctx, row-1-c.position, Skip); err != nil || row == 0 {
		return 0, err
	}
	return c.Forward(ctx, 1, emit)
}

func forwardOnly() error {
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cursor can only scan forward").
		WithHint("Declare it with SCROLL option to enable backward scan.")
}
