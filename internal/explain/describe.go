// Package explain describes a physical plan, as text for people and as JSON for programs.
package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// Options are those of an EXPLAIN statement, and what it measured.
type Options struct {
	Verbose, Costs, Timing, Summary bool
	Style                           *codec.Style
	// Profile is nil without ANALYZE.
	Profile                     *physical.Profile
	PlanningTime, ExecutionTime time.Duration
}

// node is a plan node in the terms of both formats. Its tags are PostgreSQL's keys where it has them.
type node struct {
	Type        string `json:"Node Type"`
	SubplanName string `json:"Subplan Name,omitempty"`
	Relation    string `json:"Relation Name,omitempty"`
	Alias       string `json:"Alias,omitempty"`
	JoinType    string `json:"Join Type,omitempty"`
	Strategy    string `json:"Strategy,omitempty"`
	Mode        string `json:"Mode,omitempty"`
	Layout      string `json:"Layout,omitempty"`
	Reads       string `json:"Reads,omitempty"`
	*costs
	*actuals
	Partitioning string   `json:"Partitioning"`
	Output       []string `json:"Output,omitempty"`
	Columns      []string `json:"Columns,omitzero"`
	Files        *int     `json:"Files,omitempty"`
	Server       string   `json:"Server,omitempty"`
	RemoteSQL    string   `json:"Remote SQL,omitempty"`
	HashCond     string   `json:"Hash Cond,omitempty"`
	Filter       string   `json:"Filter,omitempty"`
	Barriers     []string `json:"Security Barriers,omitempty"`
	KeyFilters   []string `json:"Key Filters,omitempty"`
	GroupKey     []string `json:"Group Key,omitempty"`
	PartitionKey []string `json:"Partition Key,omitempty"`
	SortKey      []string `json:"Sort Key,omitempty"`
	Computes     []string `json:"Computes,omitempty"`
	Plans        []*node  `json:"Plans,omitempty"`

	source *physical.Node
	// members counts the subplans that were merged into this one.
	members int
}

type costs struct {
	Startup float64 `json:"Startup Cost"`
	Total   float64 `json:"Total Cost"`
	Rows    float64 `json:"Plan Rows"`
	Width   int     `json:"Plan Width"`
}

type actuals struct {
	First      *float64 `json:"Actual Startup Time,omitempty"`
	Last       *float64 `json:"Actual Total Time,omitempty"`
	Own        *float64 `json:"Own Time,omitempty"`
	ActualRows int64    `json:"Actual Rows"`
	Loops      int64    `json:"Actual Loops"`
}

type describer struct {
	Options
	plan *physical.Plan
	// columns are all that the plan defines, since a partitioning may name one that its node no longer outputs.
	columns  map[plan.ColumnID]*plan.Column
	filtered map[*physical.Scan][]keyFilter
	// aliases gives each scanned column's table, and scanned counts those columns by name.
	aliases map[*plan.Column]string
	scanned map[string]int
}

type keyFilter struct{ probe, build *plan.Column }

func describe(p *physical.Plan, options Options) *node {
	d := &describer{
		Options: options, plan: p, columns: map[plan.ColumnID]*plan.Column{}, filtered: map[*physical.Scan][]keyFilter{},
		aliases: map[*plan.Column]string{}, scanned: map[string]int{},
	}
	p.Walk(func(n *physical.Node) {
		columns := n.Columns
		switch op := n.Operator.(type) {
		case *physical.Scan:
			columns = op.Columns
			for _, c := range columns {
				d.aliases[c] = cmp.Or(op.Alias, op.Table.Name())
				d.scanned[c.Name]++
			}
		case *physical.Join:
			for _, f := range op.KeyFilters {
				d.filtered[f.Scan] = append(d.filtered[f.Scan], keyFilter{f.Column, op.Keys[f.Key].Build})
			}
		}
		for _, c := range columns {
			d.columns[c.ID] = c
		}
	})
	root := d.node(p.Root)
	for _, shared := range p.Shared {
		subplan := d.node(shared.Root)
		subplan.SubplanName, subplan.members = d.sharedName(shared.ID), len(shared.Members)
		root.Plans = append(root.Plans, subplan)
	}
	return root
}

func (d *describer) sharedName(id plan.SharedID) string {
	return fmt.Sprintf("Subplan %d", 1+slices.Index(d.plan.Shared, d.plan.SharedByID(id)))
}

func (d *describer) node(n *physical.Node) *node {
	out := &node{Type: n.Operator.Name(), Partitioning: d.partitioning(n), source: n}
	if d.Costs {
		out.costs = &costs{Startup: hundredths(startupCost(n)), Total: hundredths(n.Estimate.Cost), Rows: math.Round(n.Estimate.Rows), Width: int(n.Estimate.Width)}
	}
	if d.Profile != nil {
		actual := d.Profile.Nodes[n]
		loops := max(actual.Loops, 1)
		out.actuals = &actuals{ActualRows: actual.Rows / loops, Loops: actual.Loops}
		if d.Timing {
			out.First, out.Last, out.Own = milliseconds(actual.First), milliseconds(actual.Last/time.Duration(loops)), milliseconds(actual.Own)
		}
	}
	if d.Verbose {
		out.Output = d.names(n.Columns)
	}
	for _, guard := range n.Barriers {
		if guard.View {
			out.Barriers = append(out.Barriers, "view")
		} else {
			out.Barriers = append(out.Barriers, "policies for "+guard.Role)
		}
	}
	d.operator(n, out)
	for _, input := range n.Inputs {
		out.Plans = append(out.Plans, d.node(input))
	}
	return out
}

// startupCost is the part of a node's cost that is spent before its first row.
func startupCost(n *physical.Node) float64 {
	switch n.Operator.(type) {
	case *physical.Sort, *physical.WriteSort, *physical.Aggregate:
		return n.Estimate.Cost
	case *physical.Join:
		return startupCost(n.Inputs[0]) + n.Inputs[1].Estimate.Cost
	}
	if len(n.Inputs) == 0 {
		return 0
	}
	return startupCost(n.Inputs[0])
}

func hundredths(f float64) float64 { return math.Round(f*100) / 100 }

func milliseconds(d time.Duration) *float64 { return new(float64(d.Microseconds()) / 1000) }

func (d *describer) operator(n *physical.Node, out *node) {
	switch op := n.Operator.(type) {
	case *physical.Scan:
		out.Relation, out.Alias, out.Columns, out.Files = op.Table.Name(), op.Alias, make([]string, len(op.Fields)), &op.Source.Files
		for i, field := range op.Fields {
			out.Columns[i] = cmp.Or(op.Table.Columns()[field].Name, op.Columns[i].Name)
		}
		out.Filter, out.Server, out.RemoteSQL = d.list(op.Conditions, " AND "), op.Source.Server, op.Source.SQL
		for _, f := range d.filtered[op] {
			out.KeyFilters = append(out.KeyFilters, d.name(f.probe)+" in "+d.name(f.build))
		}
	case *physical.Filter:
		out.Filter = d.list(op.Conditions, " AND ")
	case *physical.Project:
		for _, e := range op.Exprs {
			if _, passed := e.(*plan.Column); !passed {
				out.Computes = append(out.Computes, d.expr(e))
			}
		}
	case *physical.Join:
		out.JoinType, out.HashCond, out.Filter = op.Kind.String(), d.joinKeys(op), d.list(physical.Expressions(op), " AND ")
		switch {
		case op.Merging:
			out.Strategy = "merge"
		case op.Band != nil:
			out.Strategy = "band"
		case op.Alternatives != nil:
			out.Strategy = "or"
		}
	case *physical.Aggregate:
		d.aggregate(op, out)
	case *physical.Window:
		out.PartitionKey, out.SortKey = d.names(op.PartitionBy), d.sortKeys(op.OrderBy)
		for _, call := range op.Calls {
			out.Computes = append(out.Computes, d.aggregateCall(plan.AggregateCall{Function: call.Function, Args: call.Args, Filter: call.Filter}))
		}
	case *physical.Generate:
		for _, call := range op.Calls {
			out.Computes = append(out.Computes, d.aggregateCall(plan.AggregateCall{Function: call.Function, Args: call.Args}))
		}
		for _, call := range op.Folds {
			out.Strategy, out.Computes = "folded", append(out.Computes, d.aggregateCall(call))
		}
	case *physical.Sort:
		if out.SortKey = d.sortKeys(op.Keys); op.Keep > 0 {
			out.Strategy = fmt.Sprintf("top %d", op.Keep)
		} else if op.Ranks > 0 {
			out.Strategy = fmt.Sprintf("top %d of each", op.Ranks)
		}
	case *physical.WriteSort:
		for _, key := range op.Rules.Partitioning {
			out.SortKey = append(out.SortKey, key.Of(d.name(n.Columns[key.Column])))
		}
		for _, key := range op.Rules.Order {
			out.SortKey = append(out.SortKey, d.sortKeys([]plan.SortKey{{Column: n.Columns[key.Column], Direction: key.Direction}})...)
		}
	case *physical.Write:
		out.Relation = op.Target.Name()
	case *physical.Exchange:
		out.Mode = string(op.Mode)
	case *physical.Union:
		if out.Layout = "concatenate"; n.Partitioning.Hashed() {
			out.Layout = "interleave"
		}
	case *physical.SharedScan:
		out.Reads = d.sharedName(op.Shared)
	}
}

func (d *describer) aggregate(op *physical.Aggregate, out *node) {
	if out.GroupKey = d.names(op.Keys); op.Streaming {
		out.Strategy = "streaming"
	} else if len(op.Keys) > 0 {
		out.Strategy = "hashed"
	}
	for _, call := range op.Calls {
		out.Computes = append(out.Computes, d.aggregateCall(call))
	}
}

func (d *describer) joinKeys(op *physical.Join) string {
	conditions := make([]plan.Expr, len(op.Keys))
	for i, key := range op.Keys {
		conditions[i] = &plan.Compare{Op: types.Equal, Left: key.Probe, Right: key.Build, NullSafe: key.NullSafe}
	}
	return d.list(conditions, " AND ")
}

func (d *describer) partitioning(n *physical.Node) string {
	p := n.Partitioning
	if p.Single {
		return "single"
	} else if !p.Hashed() {
		return "unknown"
	}
	keys := make([]string, len(p.Slots))
	for s, slot := range p.Slots {
		members := slot.Exact.Union(slot.Padded)
		if own := slices.Concat(slot.Exact.Pick(n.Columns), slot.Padded.Pick(n.Columns)); len(own) > 0 {
			members = plan.SetOf(own[0])
		}
		for id := range members.IDs() {
			if c := d.columns[id]; c != nil && keys[s] == "" {
				keys[s] = c.Name
			}
		}
	}
	for s, transform := range p.Scheme.Transforms {
		keys[s] = transform.Of(cmp.Or(keys[s], "_"))
	}
	return fmt.Sprintf("%s(%s) into %d", p.Scheme.Family, strings.Join(keys, ", "), p.Scheme.Count)
}
