package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/parser/internal/syntax"
)

func joinKind(t pg.JoinType) plan.JoinKind {
	switch t {
	case pg.JoinType_JOIN_LEFT:
		return plan.LeftJoin
	case pg.JoinType_JOIN_RIGHT:
		return plan.RightJoin
	case pg.JoinType_JOIN_FULL:
		return plan.FullJoin
	default:
		return plan.InnerJoin
	}
}

func (b *Binder) join(n *pg.JoinExpr, before []source) fromItem {
	kind := joinKind(n.Jointype)
	padsLeft, padsRight := kind == plan.RightJoin || kind == plan.FullJoin, kind == plan.LeftJoin || kind == plan.FullJoin
	left := b.joinSide(n.Larg, before, padsLeft)
	right := b.joinSide(n.Rarg, slices.Concat(before, mapped(left.sources, func(s source) source {
		s.lateralForbidden = padsLeft
		return s
	})), padsRight)
	b.checkAliases(left.sources, right.sources)

	b.level.visible = slices.Concat(left.sources, right.sources)
	join := &plan.Join{Kind: kind, Left: left.node, Right: right.node, On: b.conditions(inJoin, n.Quals, "JOIN/ON")}
	merged := b.mergeColumns(join, n, left.columns(), right.columns())
	b.level.grouping.merged = append(b.level.grouping.merged, merged.computed...)
	node, whole := plan.Extend(join, merged.computed...), source{columns: slices.Concat(merged.columns, merged.others)}
	if n.Alias != nil {
		return b.named(node, whole, n.Alias)
	}
	sources := slices.Concat(insideJoin(left.sources, padsLeft), insideJoin(right.sources, padsRight))
	if n.JoinUsingAlias != nil {
		using := []source{{name: n.JoinUsingAlias.Aliasname, columns: merged.columns, qualifiedOnly: true}}
		b.checkAliases(sources, using)
		sources = append(sources, using...)
	}
	return fromItem{node: node, sources: append(sources, whole)}
}

func (b *Binder) joinSide(node *pg.Node, before []source, padded bool) fromItem {
	if padded {
		defer b.barRecursion("within an outer join")()
	}
	return b.fromItem(node, before)
}

// insideJoin returns a side's sources as they look from outside the join.
func insideJoin(sources []source, padded bool) []source {
	var inside []source
	for _, s := range sources {
		if s.name != "" {
			s.qualifiedOnly, s.nullable = true, s.nullable || padded
			inside = append(inside, s)
		}
	}
	return inside
}

// merging is what USING or NATURAL makes of the columns of a join's sides.
type merging struct {
	columns, others []attribute
	// computed defines those of columns that are neither side's own.
	computed []plan.Item
}

// mergeColumns adds the conditions of USING or NATURAL to join.
func (b *Binder) mergeColumns(join *plan.Join, n *pg.JoinExpr, left, right []attribute) merging {
	names := syntax.Strings(n.UsingClause)
	if n.IsNatural {
		b.notePositional()
		b.requireAllColumns(slices.Concat(left, right), nowhere)
	}
	for _, a := range left {
		if n.IsNatural && !a.isSystem() && findAttributes(right, a.name, false) != nil {
			names = append(names, a.name)
		}
	}
	m := merging{others: slices.Concat(left, right)}
	for i, name := range names {
		l, r := b.usingColumn(left, name, "left"), b.usingColumn(right, name, "right")
		if slices.Contains(names[:i], name) {
			b.Errorf(nowhere, sqlerr.DuplicateColumn, `column name "%s" appears more than once in USING clause`, name)
		}
		if b.failed() {
			break
		}
		b.noteRead(l.column, r.column)
		b.demandColumn(l.column)
		b.demandColumn(r.column)
		join.On = append(join.On, b.test("=", nowhere, typed(l.column), typed(r.column)))
		merged := l
		value := b.mergedValue(join.Kind, l.column, r.column)
		if merged.column, _ = value.expr.(*plan.Column); merged.column == nil || merged.column.Type != value.typ {
			merged.column = b.columnFor(name, value.typ, value.expr)
			m.computed = append(m.computed, plan.Item{Column: merged.column, Expr: value.expr})
		}
		m.columns = append(m.columns, merged)
		m.others = slices.DeleteFunc(m.others, func(a attribute) bool { return a == l || a == r })
	}
	return m
}

func (b *Binder) usingColumn(columns []attribute, name, side string) attribute {
	places := findAttributes(columns, name, true)
	if places == nil {
		b.Errorf(nowhere, sqlerr.UndefinedColumn, `column "%s" specified in USING clause does not exist in %s table`, name, side)
		return attribute{}
	}
	if len(places) > 1 {
		b.Errorf(nowhere, sqlerr.AmbiguousColumn, `common column name "%s" appears more than once in %s table`, name, side)
	}
	return columns[places[0]]
}

// mergedValue is the side that a join never pads. An inner join takes the one that needs no cast.
func (b *Binder) mergedValue(kind plan.JoinKind, left, right *plan.Column) operand {
	sides, common := b.unify([]operand{typed(left), typed(right)}, "JOIN/USING")
	value := operand{expr: sides[0], typ: common}
	switch {
	case kind == plan.FullJoin:
		value.expr = &plan.Coalesce{Args: sides, Type: common}
	case kind == plan.RightJoin, kind == plan.InnerJoin && left.Type != common && right.Type == common:
		value.expr = sides[1]
	}
	return value
}
