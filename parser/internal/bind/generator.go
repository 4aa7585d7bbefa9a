package bind

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

const lateralHint = "You might be able to move the set-returning function into a LATERAL FROM item."

// generator is a set-returning function inside an expression, before it has a node.
type generator struct {
	plan.GeneratorCall
	// stage is how deeply others nest in its arguments. Those of one stage run side by side.
	stage int
	// beforeGrouping is set for one in GROUP BY.
	beforeGrouping bool
}

func (b *Binder) generatorCall(c invocation) plan.Expr {
	l := b.level
	c.match.Result = cmp.Or(givenRow(c), c.match.Result)
	switch {
	case l.inAggregate && l.clause != inFilter:
		return b.hinted(c.Location, sqlerr.FeatureNotSupported, lateralHint, "aggregate function calls cannot contain set-returning function calls")
	case l.clause == inFunction:
		return b.Errorf(c.Location, sqlerr.FeatureNotSupported, "set-returning functions must appear at top level of FROM")
	case !l.clause.allowsGenerators():
		return b.Errorf(c.Location, sqlerr.FeatureNotSupported, "set-returning functions are not allowed in %s", l.clause)
	case c.match.Result == types.Record:
		return b.scalarCall(c)
	}
	l.generatorUses++
	g := l.addGenerator(b.newGeneratorCall(c, c.match.Result))
	if c.match.Function.Result.ID != types.RecordID {
		return g.Columns[0]
	}
	return b.checkDomains(b.internalCall("$row", c.match.Result, plan.ColumnExprs(g.Columns)...), b.filledType(c, c.match.Result))
}

// newGeneratorCall defines a column for each field of a function that is declared to return several, or else one.
func (b *Binder) newGeneratorCall(c invocation, result types.Type) plan.GeneratorCall {
	f := c.match.Function
	fields := []types.Field{{Name: f.Name, Type: result}}
	if f.Result.ID == types.RecordID {
		fields = result.Fields()
	}
	args := b.arguments(c.match, c.args)
	columns := mapped(fields, func(field types.Field) *plan.Column { return b.resultOf(field.Name, field.Type, args) })
	if f.Name == "jsonb_array_elements" {
		b.shapes.NoteElements(columns[0], args[0])
	}
	return plan.GeneratorCall{Columns: columns, Function: f, Args: args}
}

func (l *level) addGenerator(call plan.GeneratorCall) *generator {
	g := &generator{GeneratorCall: call}
	for _, other := range l.generators {
		if other.Function == call.Function && plan.EqualLists(other.Args, call.Args) {
			return other
		}
		if anyContains(call.Args, other.defines) {
			g.stage = max(g.stage, other.stage+1)
		}
	}
	l.generators = append(l.generators, g)
	return g
}

func (g *generator) defines(e plan.Expr) bool {
	c, ok := e.(*plan.Column)
	return ok && slices.Contains(g.Columns, c)
}

// isGenerated reports whether e is a column of a set-returning function that runs after grouping.
func (l *level) isGenerated(e plan.Expr) bool {
	return slices.ContainsFunc(l.generators, func(g *generator) bool { return !g.beforeGrouping && g.defines(e) })
}

// generate adds the set-returning functions that run before grouping, or those that run after it.
func (b *Binder) generate(node plan.Node, beforeGrouping bool) plan.Node {
	for stage := range b.level.generators {
		var calls []plan.GeneratorCall
		for _, g := range b.level.generators {
			if g.stage == stage && g.beforeGrouping == beforeGrouping {
				calls = append(calls, g.GeneratorCall)
			}
		}
		if calls != nil {
			node = &plan.Generate{Input: node, Calls: calls}
		}
	}
	return node
}
