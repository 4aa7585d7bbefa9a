package delegate

import (
	"errors"
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/types"
)

func (g *delegator) window(n *plan.Window, input *query) (*query, error) {
	server, ok := input.server.(remote.WindowServer)
	// Programs count on row_number() OVER () to follow a subquery's order, and a server would not keep that.
	inherits := input.order != nil || len(n.PartitionBy)+len(n.OrderBy) == 0
	switch {
	case !ok:
		return nil, errors.New("window functions run here")
	case input.unfiltered:
		return nil, errPutOff
	case inherits && slices.ContainsFunc(n.Calls, tellsPeersApart):
		return nil, errors.New("a window function that follows the order of its input runs here")
	}
	input = g.plain(input)
	over, err := input.window(n)
	if err != nil {
		return nil, err
	}
	q := input.clone()
	for _, call := range n.Calls {
		spell := func(part plan.AggregateCall) (remote.Term, error) {
			// A server may compute an argument for each row, where pail would only for those that need it.
			if part.Filter != nil || part.Function.Window != function.NotAWindow && slices.ContainsFunc(part.Args, plan.CanFail) {
				return remote.Term{}, errors.New("a window function with this FILTER, or an argument that may fail, runs here")
			}
			args, err := input.spellAll(part.Args)
			if err != nil {
				return remote.Term{}, err
			}
			return server.Window(plan.WindowCall{Column: part.Column, Function: part.Function, Args: part.Args, Frame: call.Frame}, args, over)
		}
		if err := g.call(q, g.unfiltered(call), spell); err != nil {
			return nil, err
		}
	}
	g.nest(q)
	return q, nil
}

// unfiltered moves a call's FILTER into its argument, where that keeps the answer.
func (g *delegator) unfiltered(c plan.WindowCall) plan.AggregateCall {
	call := plan.AggregateCall{Column: c.Column, Function: c.Function, Args: c.Args, Filter: c.Filter}
	if c.Filter != nil && c.Function.Name == "count" && len(c.Args) == 0 {
		call.Function, call.Args = g.Functions.Exact("count", types.Any), []plan.Expr{plan.NewInt8(1)}
	}
	return filterArguments(call)
}

func (q *query) window(n *plan.Window) (w remote.Window, err error) {
	w.Rows = q.rows
	if w.PartitionBy, err = q.spellAll(plan.ColumnExprs(n.PartitionBy)); err != nil {
		return w, err
	}
	for _, key := range n.OrderBy {
		t, err := q.term(key.Column)
		if err != nil {
			return w, err
		}
		w.OrderBy = append(w.OrderBy, remote.SortKey{Term: t, Direction: key.Direction})
	}
	return w, nil
}

// tellsPeersApart reports whether a call's results may depend on the order of rows that its window takes for equal.
func tellsPeersApart(call plan.WindowCall) bool {
	switch f := call.Frame; {
	case slices.Contains([]string{"rank", "dense_rank", "percent_rank", "cume_dist"}, call.Function.Name):
		return false
	case call.Function.Window != function.NotAWindow:
		return true
	default:
		return f.Unit == plan.RowsFrame && (f.Start.Kind != plan.UnboundedPreceding || f.End.Kind != plan.UnboundedFollowing)
	}
}
