package expr

import (
	"errors"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/vector"
)

// narrower evaluates a batch in pieces, so that their values fit a memory budget. It learns the size of a piece from
// the batches that failed with function.ErrTooWide.
type narrower struct {
	budget *function.Budget
	// most is the rows of a piece.
	most     int
	volatile []*oncePerRow
}

func (c *compiler) newNarrower() narrower { return narrower{c.budget, vector.MaxRows, c.volatile} }

// each calls evaluate and then use for each piece of the rows.
func (n *narrower) each(rows vector.Selection, evaluate, use func(vector.Selection) error) error {
	defer n.budget.End()
	for _, call := range n.volatile {
		call.forget()
	}
	for len(rows) > 0 {
		piece := rows[:min(len(rows), n.most)]
		n.budget.Begin(len(piece))
		err := evaluate(piece)
		if errors.Is(err, function.ErrTooWide) {
			for _, call := range n.volatile {
				call.keep()
			}
			n.most = max(len(piece)/4, 1)
			continue
		}
		if err == nil {
			err = use(piece)
		}
		if err != nil {
			return err
		}
		if rows = rows[len(piece):]; len(piece) == n.most && n.budget.IsRoomy() {
			n.most = min(2*n.most, vector.MaxRows)
		}
	}
	return nil
}

// narrowed returns a condition that keeps within the budget of the calls compiled so far.
func (c *compiler) narrowed(inner Condition) Condition {
	if c.budget == nil {
		return inner
	}
	return &narrowCondition{narrower: c.newNarrower(), inner: inner}
}

type narrowCondition struct {
	narrower
	inner              Condition
	allYes, allUnknown vector.Selection
}

func (n *narrowCondition) Test(columns []*vector.Vector, rows vector.Selection) (yes, unknown vector.Selection, err error) {
	n.allYes, n.allUnknown = n.allYes[:0], n.allUnknown[:0]
	err = n.each(rows, func(piece vector.Selection) (err error) {
		yes, unknown, err = n.inner.Test(columns, piece)
		return err
	}, func(piece vector.Selection) error {
		if len(piece) < len(rows) {
			n.allYes, n.allUnknown = append(n.allYes, yes...), append(n.allUnknown, unknown...)
			yes, unknown = n.allYes, n.allUnknown
		}
		return nil
	})
	return yes, unknown, err
}

// budgeted evaluates whole batches, and so may fail with function.ErrTooWide.
type budgeted struct {
	budget *function.Budget
	inner  Evaluator
}

func (b budgeted) Eval(columns []*vector.Vector, rows vector.Selection) (*vector.Vector, error) {
	b.budget.Begin(len(rows))
	defer b.budget.End()
	return b.inner.Eval(columns, rows)
}
