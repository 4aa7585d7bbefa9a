package place

import (
	"slices"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// filtered adds what conditions prove: columns that are equal, constant or never null.
func filtered(in physical.Properties, conditions []plan.Expr) physical.Properties {
	for _, condition := range conditions {
		if a, b, ok := plan.ColumnEquality(condition); ok {
			in = aliased(aliased(in, a, b), b, a)
		} else if c := constantColumn(condition); c != nil {
			in.Constants = in.Constants.Union(plan.SetOf(c))
		}
		in.Ordering.Keys = slices.Clone(in.Ordering.Keys)
		for k, key := range in.Ordering.Keys {
			in.Ordering.Keys[k].NeverNull = key.NeverNull || plan.RejectsNulls(condition, key.Columns)
		}
	}
	return in
}

func constantColumn(condition plan.Expr) *plan.Column {
	var operand plan.Expr
	switch e := condition.(type) {
	case *plan.Compare:
		if _, ok := e.Right.(*plan.Const); ok && e.Op == types.Equal {
			operand = e.Left
		}
	case *plan.IsNull:
		if !e.Negated {
			operand = e.Arg
		}
	}
	column, _ := operand.(*plan.Column)
	return column
}

func projected(in physical.Properties, items []plan.Item) physical.Properties {
	for _, item := range items {
		switch e := plan.Uncast(item.Expr).(type) {
		case *plan.Column:
			in = aliased(in, e, item.Column)
		case *plan.Const:
			in.Constants = in.Constants.Union(plan.SetOf(item.Column))
		}
	}
	return in
}

// aliased lets alias stand wherever column does, since the two are equal in every row.
func aliased(in physical.Properties, column, alias *plan.Column) physical.Properties {
	if column == alias {
		return in
	}
	with := func(members plan.ColumnSet) plan.ColumnSet {
		if members.Has(column) {
			return members.Union(plan.SetOf(alias))
		}
		return members
	}
	out := in
	out.Constants, out.Partitioning.Slots, out.Ordering.Keys = with(in.Constants), nil, nil
	for _, slot := range in.Partitioning.Slots {
		out.Partitioning.Slots = append(out.Partitioning.Slots, physical.Slot{Exact: with(slot.Exact), Padded: with(slot.Padded)})
	}
	for _, key := range in.Ordering.Keys {
		key.Columns = with(key.Columns)
		out.Ordering.Keys = append(out.Ordering.Keys, key)
	}
	return out
}

// joinedProperties returns what holds of a join's output. aligned says that its inputs are co-partitioned.
func joinedProperties(join *physical.Join, probe, build physical.Properties, aligned bool) physical.Properties {
	out := probe
	switch join.Kind {
	case physical.InnerJoin:
		out.Constants = probe.Constants.Union(build.Constants)
		for _, key := range join.Keys {
			out = aliased(out, key.Probe, key.Build)
		}
	case physical.SemiJoin, physical.AntiJoin, physical.MarkJoin:
		return out
	case physical.LeftJoin, physical.SingleJoin:
		out.Ordering = physical.Ordering{} // a batch's unmatched rows follow its matched ones
	default:
		// Build rows come last, labelled only if the build side was.
		out = physical.Properties{Partitioning: physical.Partitioning{Single: probe.Partitioning.Single && build.Partitioning.Single}}
		if join.Kind != physical.FullJoin {
			out.Constants = build.Constants
		}
	}
	if aligned {
		out.Partitioning = united(join.Kind, probe.Partitioning, build.Partitioning)
	}
	return out
}

// united combines the slots of co-partitioned inputs. A side that may be padded gives padded members only.
func united(kind physical.JoinKind, probe, build physical.Partitioning) physical.Partitioning {
	if kind == physical.RightSemiJoin || kind == physical.RightAntiJoin {
		return build
	}
	out := physical.Partitioning{Scheme: probe.Scheme, Scans: slices.Concat(probe.Scans, build.Scans)}
	for s := range probe.Slots {
		left, right := probe.Slots[s], build.Slots[s]
		if kind == physical.RightJoin || kind == physical.FullJoin {
			left = physical.Slot{Padded: left.Exact.Union(left.Padded)}
		}
		if kind.KeepsUnmatchedProbe() {
			right = physical.Slot{Padded: right.Exact.Union(right.Padded)}
		}
		out.Slots = append(out.Slots, physical.Slot{Exact: left.Exact.Union(right.Exact), Padded: left.Padded.Union(right.Padded)})
	}
	return out
}
