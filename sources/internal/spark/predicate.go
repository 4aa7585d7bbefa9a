package spark

import (
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// spellPredicate gives a condition that cannot fail, and that every row which passes p also passes.
func spellPredicate(p table.Predicate, termOf func(field int) (remote.Term, bool)) remote.SQL {
	joined := func(parts []table.Predicate, operator, ofNone string) remote.SQL {
		conditions := []remote.SQL{remote.Text(ofNone)}
		for _, part := range parts {
			conditions = append(conditions, spellPredicate(part, termOf))
		}
		return fill("($1)", remote.Join(conditions[min(len(parts), 1):], operator))
	}
	var test plan.Expr
	var field int
	var values []types.Value
	switch p := p.(type) {
	case table.And:
		return joined(p, " AND ", "true")
	case table.Or:
		return joined(p, " OR ", "false")
	case table.Compare:
		test, field, values = &plan.Compare{Op: p.Op}, p.Column, []types.Value{p.Value}
	case table.In:
		test, field, values = &plan.In{List: make([]plan.Expr, len(p.Values))}, p.Column, p.Values
	case table.IsNull:
		test, field = &plan.IsNull{Negated: p.Negated}, p.Column
	}
	always := remote.Text("true")
	subject, ok := termOf(field)
	if test == nil || !ok {
		return always
	}
	operands := []remote.Term{subject}
	for _, v := range values {
		literal, err := constant(widest(subject.Type), v)
		if err != nil {
			return always
		}
		operands = append(operands, literal)
	}
	if condition, err := compare(test, operands); err == nil {
		return condition.SQL
	}
	return always
}

// widest is a type for any value that a predicate may compare with a column.
func widest(t types.Type) types.Type {
	switch kindOf(t) {
	case intKind:
		return types.Int8
	case floatKind:
		return types.Float8
	}
	return t
}
