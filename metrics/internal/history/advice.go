package history

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
)

const (
	// maxAdvice bounds the columns that are counted, since read_parquet can name new tables without end.
	maxAdvice = 1000
	// fewestValues is what a column needs, to fill a useful number of buckets.
	fewestValues = 8
)

type bucketing struct{ Table, Column string }

// Advice counts the shuffles that ran, and that a table's buckets on one column would have made needless.
type Advice struct {
	bucketing
	Shuffles int
	Rows     int64
}

// Advice returns first what would have spared most rows.
func (h *History) Advice() []Advice {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.SortedFunc(maps.Values(h.advice), func(a, b Advice) int {
		return cmp.Or(cmp.Compare(b.Rows, a.Rows), cmp.Compare(a.Table, b.Table), cmp.Compare(a.Column, b.Column))
	})
}

func (h *History) advise(avoidable []Advice) {
	for _, a := range avoidable {
		if before, known := h.advice[a.bucketing]; known || len(h.advice) < maxAdvice {
			h.advice[a.bucketing] = Advice{a.bucketing, before.Shuffles + a.Shuffles, before.Rows + a.Rows}
		}
	}
}

// avoidableShuffles credits each shuffle to its key of most values. Buckets on any one key keep equal keys together.
func avoidableShuffles(p *physical.Plan, profile *physical.Profile) (advice []Advice) {
	p.Walk(func(n *physical.Node) {
		exchange, ok := n.Operator.(*physical.Exchange)
		if !ok || exchange.Mode != physical.Hash || profile.Nodes[n].Rows == 0 {
			return
		}
		var best bucketing
		most := -1.0
		for _, key := range exchange.Keys {
			scan, at := origin(n.Inputs[0], key)
			if scan == nil || scan.Source.Files == 0 || scan.Source.Server != "" || isLaidOutBy(scan, at) {
				continue
			}
			if distinct := scan.Source.Statistics[at].Distinct; distinct > most && (distinct == 0 || distinct >= fewestValues) {
				best, most = bucketing{scan.Table.Name(), scan.Table.Columns()[scan.Fields[at]].Name}, distinct
			}
		}
		if most >= 0 {
			advice = append(advice, Advice{best, 1, profile.Nodes[n].Rows})
		}
	})
	return advice
}

// isLaidOutBy spares the advice to do what is done. A layout_unused decision says why that did not help.
func isLaidOutBy(scan *physical.Scan, column int) bool {
	return len(scan.Source.Layouts) > 0 && slices.Equal(scan.Source.Layouts[0].Fields, scan.Fields[column:column+1])
}

// origin returns the scan whose buckets would reach n's output, and the place there of one of n's columns.
func origin(n *physical.Node, c *plan.Column) (*physical.Scan, int) {
	switch op := n.Operator.(type) {
	case *physical.Scan:
		if at := slices.Index(op.Columns, c); at >= 0 {
			return op, at
		}
	case *physical.Filter:
		return origin(n.Inputs[0], c)
	case *physical.Project:
		if source, ok := op.Exprs[slices.Index(n.Columns, c)].(*plan.Column); ok {
			return origin(n.Inputs[0], source)
		}
	case *physical.Join:
		if !op.Kind.EmitsBuildLast() && slices.Contains(n.Inputs[0].Columns, c) {
			return origin(n.Inputs[0], c)
		}
	}
	return nil, 0
}
