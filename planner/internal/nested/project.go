package nested

import (
	"slices"

	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/draft"
)

// demands has the members that are wanted of each jsonb column. Of one that is absent, nothing is wanted.
type demands map[*plan.Column]table.Members

// projectDocuments has each scan leave out of its jsonb columns the members that no expression can reach.
func projectDocuments(d *draft.Draft) {
	wanted := demands{}
	for _, c := range d.Root.Columns {
		wanted.add(c, nil)
	}
	eachPlan(d, wanted.addNode)
	d.Rewrite(func(root plan.Node) plan.Node {
		return plan.TransformNodes(root, func(n plan.Node) plan.Node {
			if hasDocuments(n) {
				return wanted.project(d, n.(*plan.Scan))
			}
			return n
		})
	})
}

func (w demands) of(c *plan.Column) table.Members {
	if members, ok := w[c]; ok {
		return members
	}
	return table.Members{}
}

// add notes that some members of an expression's value are wanted.
func (w demands) add(e plan.Expr, members table.Members) {
	if access := plan.AccessOf(e); access != nil {
		if access.Converted && e.ResultType() != types.JSONB {
			members = nil
		}
		for _, step := range slices.Backward(access.Steps) {
			if step.Named && step.Subscript {
				members = members.Union(table.Members{step.Name: members})
			} else if step.Named {
				members = table.Members{step.Name: members}
			}
		}
		w.add(access.Document, members)
		return
	}
	switch e := e.(type) {
	case *plan.Column:
		if isDocument(e) {
			w[e] = w.of(e).Union(members)
		}
	case *plan.SharedValue:
		w.add(e.Column, members)
	case *plan.IsNull:
		w.add(e.Arg, table.Members{})
	default:
		looked := lookedAt(e)
		plan.MapOperands(e, func(operand plan.Expr) plan.Expr {
			w.add(operand, looked)
			return operand
		})
	}
}

// lookedAt returns the members of its operands that an expression depends on.
func lookedAt(e plan.Expr) table.Members {
	call, ok := e.(*plan.Call)
	if !ok {
		return nil
	}
	switch call.Function.Name {
	case "jsonb_typeof", "jsonb_array_length":
		return table.Members{}
	case "?":
		if key, ok := call.Args[1].(*plan.Const); ok {
			return table.Members{key.Value.String: {}}
		}
	case "@>":
		if part, ok := call.Args[1].(*plan.Const); ok && part.Type == types.JSONB && !part.Value.Null {
			return membersIn(jsonb.Value(part.Value.String))
		}
	}
	return nil
}

// membersIn returns those that a document has, and so those that decide whether another contains it.
func membersIn(v jsonb.Value) table.Members {
	if !v.IsContainer() {
		return nil
	}
	members := table.Members{}
	for i := range v.Len() {
		within := membersIn(v.At(i))
		if v.Kind() == jsonb.ObjectKind {
			within = table.Members{v.Key(i): within}
		}
		members = members.Union(within)
	}
	return members
}

// addNode goes from the root down, so that all the uses of a column are known before the node that defines it is met.
func (w demands) addNode(n plan.Node) {
	switch n := n.(type) {
	case *plan.Project:
		for _, item := range n.Items {
			if item.Expr != item.Column {
				w.add(item.Expr, w.of(item.Column))
			}
		}
	case *plan.Generate:
		for _, fold := range n.Folds {
			w.addAll().AggregateCall(fold)
		}
		for _, call := range n.Calls {
			for _, arg := range call.Args {
				w.add(arg, w.elementsOf(call))
			}
		}
	case *plan.SharedScan:
		for i, c := range n.Columns {
			w.add(n.Sources[i], w.of(c))
		}
	case *plan.SetOperation: // only UNION ALL is left by now
		for _, arm := range n.Arms {
			for i, c := range n.Columns {
				w.add(arm.Columns[i], w.of(c))
			}
		}
	case *plan.Scan:
		for _, condition := range n.Conditions {
			w.add(condition, nil)
		}
	default:
		w.addAll().Rebuild(n)
	}
	for _, input := range plan.Inputs(n) {
		w.addNode(input)
	}
}

// addAll notes that all of each column and expression that it meets is wanted.
func (w demands) addAll() plan.Rebuilder {
	return plan.Rebuilder{
		Column: func(c *plan.Column) *plan.Column { w.add(c, nil); return c },
		Expr:   func(e plan.Expr) plan.Expr { w.add(e, nil); return e },
	}
}

// elementsOf returns the members that a set-returning call wants of its argument.
func (w demands) elementsOf(call plan.GeneratorCall) table.Members {
	switch call.Function.Name {
	case "jsonb_array_elements":
		return w.of(call.Columns[0])
	case recordset:
		members := table.Members{}
		for _, c := range call.Columns {
			members[c.Name] = nil
		}
		return members
	}
	return nil
}

func (w demands) project(d *draft.Draft, scan *plan.Scan) *plan.Scan {
	var parts []table.Part
	var places []int
	for i, c := range scan.Columns {
		if members := w.of(c); isDocument(c) && members != nil {
			parts, places = append(parts, table.Part{Column: scan.Fields[i], Members: members}), append(places, i)
		}
	}
	if parts == nil {
		return scan
	}
	with, first := withParts(d, scan, parts)
	if with == nil {
		return scan
	}
	projected := *scan
	projected.Fields = slices.Clone(scan.Fields)
	for p, place := range places {
		if with.Columns()[first+p].Type != types.Unknown {
			projected.Table, projected.Fields[place] = with, first+p
		}
	}
	return &projected
}
