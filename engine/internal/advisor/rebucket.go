package advisor

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/pail/pail/internal/explain"
	"github.com/pail/pail/internal/function/builtin/textual"
	"github.com/pail/pail/internal/history"
	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
)

const (
	// A smaller table than leastRows is as quick to broadcast as to read by buckets.
	leastRows = 1000
	// New buckets have about rowsPerBucket, and number from leastBuckets to mostBuckets.
	rowsPerBucket             = 2_000_000
	leastBuckets, mostBuckets = 8, 256
	// avoidableJoinTime is the share of a hash join's own time that a merge join of sorted buckets is taken to spare.
	avoidableJoinTime = 0.5
)

// side is a table and the column that it is joined by.
type side struct {
	table statement.Name
	key   string
	rows  int64
	// columns are those that the queries read, the key first.
	columns []string
	// buckets is the number that the table has by its key, or 0. They line up with a view's only if they are Iceberg's.
	buckets   int
	isIceberg bool
}

func (s *side) same(other *side) bool { return s.table == other.table && s.key == other.key }

// join is two tables that some shapes have joined through a broadcast or a shuffle.
type join struct {
	sides  [2]*side
	shapes []*Shape
}

type joinSurvey []*join

// add notes the joins of a shape that would move rows today.
func (all *joinSurvey) add(t *trial, s *Shape) {
	today := t.plan(s.samples[0].sql)
	if today == nil {
		return
	}
	today.Walk(func(n *physical.Node) {
		op, ok := n.Operator.(*physical.Join)
		if !ok || op.NullAware || !slices.ContainsFunc(n.Inputs, isExchange) {
			return
		}
		for _, key := range op.Keys {
			if probe, build := t.sideOf(n.Inputs[0], key.Probe), t.sideOf(n.Inputs[1], key.Build); probe != nil && build != nil {
				all.note(s, [2]*side{probe, build})
				return // buckets by any one key bring matching rows together
			}
		}
	})
}

func isExchange(n *physical.Node) bool {
	_, ok := n.Operator.(*physical.Exchange)
	return ok
}

func (all *joinSurvey) note(s *Shape, sides [2]*side) {
	slices.SortFunc(sides[:], func(a, b *side) int {
		return cmp.Or(cmp.Compare(a.table.String(), b.table.String()), cmp.Compare(a.key, b.key))
	})
	at := slices.IndexFunc(*all, func(j *join) bool { return j.sides[0].same(sides[0]) && j.sides[1].same(sides[1]) })
	if at < 0 {
		if at = len(*all); sides[0].same(sides[1]) { // a table that is joined with itself needs one view
			sides[0].addColumns(sides[1].columns)
			sides[1] = sides[0]
		}
		*all = append(*all, &join{sides: sides})
	}
	j := (*all)[at]
	for i, own := range j.sides {
		own.addColumns(sides[i].columns)
	}
	if !slices.Contains(j.shapes, s) {
		j.shapes = append(j.shapes, s)
	}
}

func (s *side) addColumns(columns []string) {
	for _, c := range columns {
		if !slices.Contains(s.columns, c) {
			s.columns = append(s.columns, c)
		}
	}
}

// sideOf returns nil unless a join's key comes straight from a named table that could usefully be bucketed by it.
func (t *trial) sideOf(input *physical.Node, key *plan.Column) *side {
	scan, at := origin(input, key)
	if scan == nil {
		return nil
	}
	r, distinct := t.named[scan.Table.Identity()], scan.Source.Statistics[at].Distinct
	if r == nil || scan.Source.Rows < leastRows || distinct > 0 && distinct < leastBuckets || !mayBucket(scan.Columns[at].Type) {
		return nil
	}
	columns := scan.Table.Columns()
	s := &side{table: r.Name, key: columns[scan.Fields[at]].Name, rows: scan.Source.Rows}
	s.addColumns([]string{s.key})
	for _, field := range scan.Fields {
		s.addColumns([]string{columns[field].Name})
	}
	for _, l := range scan.Source.Layouts {
		k := slices.Index(l.Fields, scan.Fields[at])
		if k >= 0 && l.Scheme.Family == layout.Keyed && l.Scheme.Transforms[k].Kind == layout.Bucket {
			s.buckets, s.isIceberg = l.Scheme.Transforms[k].Width, true
		} else if k >= 0 && len(l.Fields) == 1 && l.Scheme.Family.IsBucketing() && !s.isIceberg {
			s.buckets = l.Scheme.Count
		}
	}
	return s
}

// mayBucket is true of the types that Iceberg hashes. Floats are not among them.
func mayBucket(t types.Type) bool {
	_, _, isDecimal := t.PrecisionScale()
	return t.IsInteger() || t.ID == types.NumericID && isDecimal ||
		slices.Contains([]types.ID{types.TextID, types.VarcharID, types.UUIDID, types.DateID, types.TimestampID, types.TimestamptzID}, t.ID)
}

// origin returns the scan that one of n's columns comes from unchanged, and its place there.
func origin(n *physical.Node, c *plan.Column) (*physical.Scan, int) {
	at := slices.Index(n.Columns, c)
	if at < 0 {
		return nil, 0
	}
	switch op := n.Operator.(type) {
	case *physical.Scan:
		return op, slices.Index(op.Columns, c)
	case *physical.Project:
		source, _ := plan.Uncast(op.Exprs[at]).(*plan.Column)
		return origin(n.Inputs[0], source)
	case *physical.Filter, *physical.Exchange, *physical.Regroup, *physical.Aggregate, *physical.Join:
		return origin(n.Inputs[0], c)
	}
	return nil, 0
}

// buckets returns the number that a side has already, preferring one that spares a view.
func (j *join) buckets() int {
	larger, smaller := j.sides[0], j.sides[1]
	if smaller.isIceberg && !larger.isIceberg || smaller.isIceberg == larger.isIceberg && smaller.rows > larger.rows {
		larger, smaller = smaller, larger
	}
	bySize := 1 << bits.Len64(uint64(max(larger.rows, smaller.rows)/rowsPerBucket))
	return cmp.Or(larger.buckets, smaller.buckets, min(max(bySize, leastBuckets), mostBuckets))
}

// rebucket returns the views that would let one of the join's shapes join bucket by bucket, or nil.
func (j *join) rebucket(t *trial, s *Shape) *finding {
	f := &finding{Advice: history.Advice{Kind: history.Rebucket, Example: s.samples[0].sql, Statements: s.calls, Took: s.took}}
	buckets, today := j.buckets(), t.plan(f.Example)
	var hypothetical []plan.MaterializedView
	var copied, matched []string
	for _, own := range slices.Compact(slices.Clone(j.sides[:])) {
		if own.isIceberg && own.buckets == buckets {
			matched = append(matched, own.table.String())
			continue
		}
		advised := own.view(buckets)
		v, ok := t.hypotheticalView(advised.query, hypotheticalTable{rows: own.rows, buckets: buckets})
		if !ok {
			return nil
		}
		f.views, hypothetical, copied = append(f.views, advised), append(hypothetical, v), append(copied, own.table.String()+" by "+own.key)
	}
	with := t.plan(f.Example, hypothetical...)
	if today == nil || hypothetical == nil || slices.ContainsFunc(hypothetical, func(v plan.MaterializedView) bool { return !reads(with, v) }) ||
		joinsByBuckets(with) <= joinsByBuckets(today) {
		return nil
	}
	f.Description = fmt.Sprintf("Copy %s into %d buckets", strings.Join(copied, " and "), buckets)
	if matched != nil {
		f.Description += " that match those of " + matched[0]
	}
	f.Description += ", so that the join needs no broadcast or shuffle."
	f.Saved = s.timeIn(j.avoidable)
	return f
}

func (s *side) view(buckets int) view {
	names := make([]string, len(s.columns))
	for i, c := range s.columns {
		names[i] = textual.QuoteIdentifier(c)
	}
	return view{
		name: s.table.Name + "_by_" + s.key,
		options: fmt.Sprintf("partitioned_by = %s, sorted_by = %s, %s",
			textual.QuoteLiteral(fmt.Sprintf("bucket(%d, %s)", buckets, names[0])), textual.QuoteLiteral(names[0]), refreshOption),
		query: "SELECT " + strings.Join(names, ", ") + " FROM " + textual.QuoteIdentifier(s.table.Schema) + "." + textual.QuoteIdentifier(s.table.Name),
	}
}

// joinsByBuckets counts the joins of a plan that move the rows of neither side.
func joinsByBuckets(p *physical.Plan) (joins int) {
	p.Walk(func(n *physical.Node) {
		if _, ok := n.Operator.(*physical.Join); ok && !slices.ContainsFunc(n.Inputs, isExchange) && n.Inputs[1].Partitioning.Hashed() {
			joins++
		}
	})
	return joins
}

// avoidable returns the share of a node's time that buckets would spare.
func (j *join) avoidable(step *explain.Step) float64 {
	names := func(text string) (a, b bool) {
		return strings.Contains(text, j.sides[0].key), strings.Contains(text, j.sides[1].key)
	}
	if a, b := names(step.Detail("Hash Cond")); a && b {
		return avoidableJoinTime
	}
	if a, b := names(step.Detail("Partitioning")); step.Shuffles && (a || b) {
		return 1
	}
	return 0
}
