package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

// combination is a set operation that may yet take more arms.
type combination struct {
	op    pg.SetOperation
	all   bool
	arms  []result
	types []types.Type
}

func keywordOf(op pg.SetOperation) string { return strings.TrimPrefix(op.String(), "SETOP_") }

// setOperation binds a chain of set operations from its left end, in one pass.
func (b *Binder) setOperation(s *pg.SelectStmt) result {
	chain := []*pg.SelectStmt{s}
	for left := s.Larg; left.Larg != nil && !hasOwnClauses(left); left = left.Larg {
		chain = append(chain, left)
	}
	slices.Reverse(chain)
	// An arm lies within its own operation and all later ones. barriers[i] is the first of those that bars its left side.
	barriers := make([]string, len(chain)+1)
	for i, step := range slices.Backward(chain) {
		if barriers[i] = barriers[i+1]; step.All && step.Op != pg.SetOperation_SETOP_UNION {
			barriers[i] = "within " + keywordOf(step.Op)
		}
	}
	c := startCombination(b.arm(chain[0].Larg, barriers[0]))
	for i, step := range chain {
		barrier := barriers[i]
		if step.Op == pg.SetOperation_SETOP_EXCEPT {
			barrier = "within EXCEPT"
		}
		c = b.combine(c, step, b.arm(step.Rarg, barrier))
	}
	return b.closeCombination(c)
}

func hasOwnClauses(s *pg.SelectStmt) bool {
	return len(s.SortClause) > 0 || s.LimitCount != nil || s.LimitOffset != nil || s.WithClause != nil || len(s.LockingClause) > 0
}

func (b *Binder) arm(s *pg.SelectStmt, barrier string) result {
	if barrier != "" {
		defer b.barRecursion(barrier)()
	}
	return b.query(s)
}

func startCombination(first result) combination {
	return combination{arms: []result{first}, types: typesOf(valuesOf(first.targets))}
}

// combine applies one more operation to c. Types are resolved a pair of arms at a time.
func (b *Binder) combine(c combination, step *pg.SelectStmt, right result) combination {
	keyword := keywordOf(step.Op)
	if len(right.targets) != len(c.types) {
		at := int32(nowhere)
		if len(right.targets) > 0 {
			at = right.targets[0].value.at()
		}
		b.Errorf(at, sqlerr.SyntaxError, "each %s query must have the same number of columns", keyword)
	}
	if b.failed() {
		return c
	}
	common := make([]types.Type, len(c.types))
	for i, t := range right.targets {
		common[i] = b.commonType([]operand{{typ: c.types[i]}, t.value}, keyword)
		if !step.All || step.Op != pg.SetOperation_SETOP_UNION {
			b.comparable(t.value.with(plan.NewNull(common[i])), forEquality)
		}
	}
	if len(c.arms) > 1 && !c.absorbs(step, common) {
		c = startCombination(b.closeCombination(c))
	}
	return combination{op: step.Op, all: step.All, arms: append(c.arms, right), types: common}
}

// absorbs reports whether one union can do the work of c and then step.
// Its arms are then converted in one go, which must give what two steps would.
func (c combination) absorbs(step *pg.SelectStmt, common []types.Type) bool {
	exact := func(from, to types.Type) bool {
		return from.Base() == to.Base() || from.IsInteger() && (to.IsInteger() || to.ID == types.NumericID)
	}
	return c.op == pg.SetOperation_SETOP_UNION && step.Op == c.op && (c.all || !step.All) && slices.EqualFunc(c.types, common, exact)
}

func (b *Binder) closeCombination(c combination) result {
	if b.failed() {
		return placeholderResult()
	}
	n := &plan.SetOperation{Kind: plan.Union, All: c.all}
	switch c.op {
	case pg.SetOperation_SETOP_INTERSECT:
		n.Kind = plan.Intersect
	case pg.SetOperation_SETOP_EXCEPT:
		n.Kind = plan.Except
	default:
	}
	r := result{node: n}
	arms := mapped(c.arms, func(arm result) result { return b.converted(arm, c.types, keywordOf(c.op)) })
	for i, t := range c.arms[0].targets {
		column := b.columnFor(t.name, c.types[i], mapped(arms, func(arm result) plan.Expr { return arm.targets[i].value.expr })...)
		if d := b.collationOf(column); n.Kind != plan.Union || !n.All {
			if d.conflicts != "" {
				b.Errorf(t.value.at(), sqlerr.CollationMismatch, `collation mismatch between implicit collations "%s" and "%s"`, d.name, d.conflicts)
			}
			b.compared(t.value.at(), column)
		}
		n.Columns = append(n.Columns, column)
		r.targets = append(r.targets, target{name: t.name, foldable: t.foldable, value: t.value.with(column)})
	}
	n.Arms = mapped(arms, b.project)
	return r
}

// converted returns r with its outputs converted to common types.
func (b *Binder) converted(r result, to []types.Type, construct string) result {
	r.targets = slices.Clone(r.targets)
	for i, t := range r.targets {
		r.targets[i].value = t.value.with(b.toCommon(t.value, to[i], construct))
	}
	return r
}
