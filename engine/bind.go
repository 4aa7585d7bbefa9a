package engine

import (
	"context"
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/statement"
)

// bind gives the task its statement. A large table's columns may come from a sample of its files, and only planning shows which
// files a query reads. So a statement on such a table is planned at once, if it can be, and bound again if those files have other columns.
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
		t.statement, t.trial, t.trialOf = bound, nil, queryOf(bound)
		if err != nil || !plannable || t.trialOf == nil || !t.snapshot.Sampled() {
			return err
		}
		var trial *query
		steps := append(slices.Clip(stepsOf(bound)), statement.Step{Query: t.trialOf})
		for i := 0; i < len(steps) && err == nil; i++ {
			read := *steps[i].Query
			read.Write = nil // which has no target yet
			trial, err = t.newPlan(ctx, &read)
		}
		if !t.snapshot.Reconsider(err) {
			if t.trialOf.Write == nil && len(steps) == 1 {
				t.trial = trial
			}
			return nil // any other error comes again when the statement is planned for its execution
		}
	}
}

// queryOf returns nil for a statement that reads no rows.
func queryOf(s statement.Statement) *plan.Query {
	switch s := s.(type) {
	case *statement.Select:
		return s.Query
	case *statement.WritingSelect:
		return s.Select.Query
	case *statement.Write:
		return s.Query
	case *statement.CreateTable:
		return s.Query
	case *statement.Declare:
		return s.Query
	case *statement.CopyOut:
		return s.Query
	case *statement.CopyParquet:
		return s.Query
	case *statement.Explain:
		return queryOf(s.Statement)
	}
	return nil
}
