package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
)

const (
	maxGroupingSets      = 4096
	maxCubeElements      = 12
	maxGroupingArguments = 31
)

// grouping is a bound GROUP BY. It is bound before the select list, so that
// subqueries there can refer to its keys.
type grouping struct {
	keys []groupKey
	// sets hold places in keys. There are none without GROUP BY.
	sets [][]int
	// setNumber is made only for several sets.
	setNumber *plan.Column
	// merged defines the columns that USING has made, which grouping by what they are made of covers.
	merged []plan.Item
}

type groupKey struct {
	value operand
	// input holds the value before grouping, and output after.
	input, output *plan.Column
	// bySyntax is set if the key has a subquery, which equals no other.
	bySyntax bool
	// named is set if GROUP BY has it by an output's name or place.
	named bool
}

// find returns the place of the key that is e, or -1.
func (g *grouping) find(e plan.Expr) int {
	return slices.IndexFunc(g.keys, func(k groupKey) bool { return g.same(k.value.expr, e) })
}

// same is plan.Equal, but sees through the columns that USING has made.
func (g *grouping) same(a, b plan.Expr) bool {
	for _, item := range slices.Backward(g.merged) {
		definition := plan.Substitution{item.Column: item.Expr}
		a, b = plan.Substitute(a, definition), plan.Substitute(b, definition)
	}
	return plan.Equal(a, b)
}

// keyWrittenAs returns the output of the key with a subquery that node spells again, or nil.
func (l *level) keyWrittenAs(node *pg.Node) *plan.Column {
	if !l.clause.seesGroups() || l.inAggregate {
		return nil
	}
	for _, k := range l.grouping.keys {
		if k.bySyntax && syntax.Same(k.value.node, node) {
			return k.output
		}
	}
	return nil
}

// groupBy binds GROUP BY, and marks the select items that it names.
func (b *Binder) groupBy(s *pg.SelectStmt, items []selectItem) {
	if len(s.GroupClause) == 0 {
		return
	}
	l, g := b.level, &b.level.grouping
	l.clause = inGroupBy
	sets := [][]int{nil}
	for _, element := range s.GroupClause {
		sets = b.crossSets(sets, b.groupingSets(element, items), syntax.Start(element))
	}
	for _, set := range sets {
		slices.Sort(set)
		set = slices.Compact(set)
		if !s.GroupDistinct || !slices.ContainsFunc(g.sets, func(other []int) bool { return slices.Equal(set, other) }) {
			g.sets = append(g.sets, set)
		}
	}
	for _, gen := range l.generators {
		gen.beforeGrouping = true
		l.inputs.available.Add(gen.Columns...)
	}
	if len(g.sets) > 1 {
		g.setNumber = b.factory.New("grouping set", types.Int4)
	}
	for i := range g.keys {
		k := &g.keys[i]
		if first := g.findOperand(k.value); first >= 0 && first < i {
			k.input = g.keys[first].input
		} else {
			k.input = b.computeOnce(&l.inputs, k.value)
		}
		if k.output = k.input; g.setNumber != nil {
			k.output = b.columnFor(k.input.Name, k.input.Type, k.input)
		}
	}
}

func (b *Binder) tooManySets(count int, at int32) bool {
	if count > maxGroupingSets {
		b.Errorf(at, sqlerr.StatementTooComplex, "too many grouping sets present (maximum %d)", maxGroupingSets)
	}
	return count > maxGroupingSets
}

func (b *Binder) crossSets(left, right [][]int, at int32) [][]int {
	if b.tooManySets(len(left)*len(right), at) {
		return left
	}
	var sets [][]int
	for _, l := range left {
		for _, r := range right {
			sets = append(sets, slices.Concat(l, r))
		}
	}
	return sets
}

// groupingSets lists the sets that one element of GROUP BY stands for.
func (b *Binder) groupingSets(element *pg.Node, items []selectItem) [][]int {
	n := element.GetGroupingSet()
	if n == nil || b.failed() {
		return [][]int{b.groupKeys(element, items)}
	}
	sets := [][]int{nil}
	switch n.Kind {
	case pg.GroupingSetKind_GROUPING_SET_ROLLUP:
		for _, part := range n.Content[:min(len(n.Content), maxGroupingSets)] {
			sets = append(sets, slices.Concat(sets[len(sets)-1], b.groupKeys(part, items)))
		}
		slices.Reverse(sets)
	case pg.GroupingSetKind_GROUPING_SET_CUBE:
		if len(n.Content) > maxCubeElements {
			b.Errorf(n.Location, sqlerr.TooManyColumns, "CUBE is limited to %d elements", maxCubeElements)
		}
		for _, part := range n.Content {
			sets = b.crossSets(sets, [][]int{b.groupKeys(part, items), nil}, n.Location)
		}
	case pg.GroupingSetKind_GROUPING_SET_SETS:
		sets = nil
		for _, part := range n.Content {
			if sets = append(sets, b.groupingSets(part, items)...); b.tooManySets(len(sets), n.Location) {
				break
			}
		}
	default:
	}
	return sets
}

// groupKeys binds an expression, or a bracketed list of them, and returns their places.
func (b *Binder) groupKeys(node *pg.Node, items []selectItem) []int {
	if row := node.GetRowExpr(); row.GetRowFormat() == pg.CoercionForm_COERCE_IMPLICIT_CAST {
		return slices.Concat(mapped(row.Args, func(arg *pg.Node) []int { return b.groupKeys(arg, items) })...)
	}
	place := -1
	// Here, unlike in ORDER BY, an input column comes before an output's name.
	if name, ok := plainName(node); !ok || !b.isInputColumn(name) {
		same := func(i, j int) bool { return plan.Equal(items[i].bind().expr, items[j].bind().expr) }
		place = b.outputNamed(node, inGroupBy, mapped(items, func(item selectItem) string { return item.name }), same)
		for i := 0; ok && place >= 0 && i < len(b.level.unqualified()); i++ {
			b.requireAllColumns(b.level.unqualified()[i].columns, syntax.Start(node))
		}
	}
	if place < 0 {
		return []int{b.addKey(b.expr(node))}
	}
	if item := &items[place]; !item.isKey {
		repeats := slices.ContainsFunc(items[:place], func(earlier selectItem) bool {
			return earlier.written != nil && item.written != nil && syntax.Same(earlier.written, item.written)
		})
		item.key, item.isKey = b.addNamedKey(item.bind(), repeats), true
	}
	return []int{items[place].key}
}

func (b *Binder) isInputColumn(name string) bool {
	return slices.ContainsFunc(b.level.unqualified(), func(s source) bool { return findAttributes(s.columns, name, true) != nil })
}

func (b *Binder) addKey(o operand) int {
	g := &b.level.grouping
	o = b.comparable(o, forEquality)
	if i := g.findOperand(o); i >= 0 {
		return i
	}
	g.keys = append(g.keys, groupKey{value: o, bySyntax: plan.Contains(o.expr, isSubquery)})
	return len(g.keys) - 1
}

// addNamedKey adds an output as a key. Two outputs of one value are two keys, since a set may have only one of them.
// A key that is written out stands for the first such output, and so not for one that repeats an earlier.
func (b *Binder) addNamedKey(o operand, repeats bool) int {
	g := &b.level.grouping
	before := len(g.keys)
	i := b.addKey(o)
	if i < before && (g.keys[i].named || repeats) {
		g.keys = append(g.keys, g.keys[i])
		return len(g.keys) - 1
	}
	g.keys[i].named = true
	return i
}

func (g *grouping) findOperand(o operand) int {
	return slices.IndexFunc(g.keys, func(k groupKey) bool {
		return g.same(k.value.expr, o.expr) || k.bySyntax && syntax.Same(k.value.node, o.node)
	})
}

// groupingFunc binds GROUPING(...): a bit for each argument, set where the row's grouping set lacks it.
func (b *Binder) groupingFunc(n *pg.GroupingFunc) plan.Expr {
	if len(n.Args) > maxGroupingArguments {
		return b.Errorf(n.Location, sqlerr.TooManyArguments, "GROUPING must have fewer than %d arguments", maxGroupingArguments+1)
	}
	var args []operand
	var g *grouping
	b.inOwningLevel(func() plan.Expr {
		defer b.enterAggregate("grouping operations", n.Location)()
		args, g = b.exprs(n.Args), &b.level.grouping
		return nil
	})
	masks := make([]int, len(g.sets))
	for _, arg := range args {
		place := g.findOperand(arg)
		if place < 0 {
			return b.Errorf(arg.at(), sqlerr.GroupingError, "arguments to GROUPING must be grouping expressions of the associated query level")
		}
		for i, set := range g.sets {
			if masks[i] <<= 1; !slices.Contains(set, place) {
				masks[i]++
			}
		}
	}
	var whens []plan.When
	for i, mask := range masks {
		if mask != 0 {
			whens = append(whens, plan.When{Condition: &plan.Compare{Op: types.Equal, Left: g.setNumber, Right: int4(i)}, Result: int4(mask)})
		}
	}
	if whens == nil {
		return int4(0)
	}
	return &plan.Case{Whens: whens, Else: int4(0), Type: types.Int4}
}

// group adds grouping and HAVING above node, if the query groups, and rewrites all that comes after them.
func (b *Binder) group(node plan.Node, targets []target, having []plan.Expr) plan.Node {
	l, g := b.level, &b.level.grouping
	if g.sets == nil && l.aggregates == nil && having == nil || b.failed() {
		return node
	}
	for _, use := range l.ungrouped {
		if use.fromSubquery && (g.setNumber != nil || !b.groupByDetermined(use.column)) {
			b.Errorf(use.at, sqlerr.GroupingError, `subquery uses ungrouped column "%s.%s" from outer query`, use.qualifier, use.name)
		}
	}
	for i := range targets {
		targets[i].value.expr = b.overGroups(targets[i].value.expr)
	}
	calls := mapped(l.aggregates, b.withDirectArgumentsOverKeys)
	for _, w := range l.windows {
		w.rewrite(b.overGroups)
	}
	for _, gen := range l.generators {
		if !gen.beforeGrouping {
			gen.Args = mapped(gen.Args, b.overGroups)
		}
	}
	node = plan.Extend(b.generate(node, true), l.inputs.items...)
	having = mapped(having, b.overGroups) // which may add keys
	return plan.NewFilter(g.node(node, calls), having...)
}

// withDirectArgumentsOverKeys rewrites the direct arguments of an ordered-set aggregate, which have one value for each
// group, to use only the keys' inputs. The planner can then put null for those that a set lacks.
func (b *Binder) withDirectArgumentsOverKeys(call plan.AggregateCall) plan.AggregateCall {
	if call.DirectArgs() == 0 {
		return call
	}
	inputs := plan.Substitution{}
	for _, k := range b.level.grouping.keys {
		inputs[k.output] = k.input
	}
	call.Args = slices.Clone(call.Args)
	for i, arg := range call.Args[:call.DirectArgs()] {
		call.Args[i] = plan.Substitute(b.overGroups(arg), inputs)
	}
	return call
}

func (g *grouping) node(input plan.Node, calls []plan.AggregateCall) plan.Node {
	if g.setNumber == nil {
		n := &plan.Aggregate{Input: input, Calls: calls}
		for _, k := range g.keys {
			n.Keys = appendNew(n.Keys, k.input)
		}
		return n
	}
	keys := mapped(g.keys, func(k groupKey) plan.Item { return plan.Item{Column: k.output, Expr: k.input} })
	return &plan.GroupingSets{Input: input, Keys: keys, Sets: g.sets, SetNumber: g.setNumber, Calls: calls}
}

// overGroups replaces the keys in e by their outputs, and fails if an input column is left.
func (b *Binder) overGroups(e plan.Expr) plan.Expr {
	l := b.level
	switch e.(type) {
	case *plan.Const, *plan.Param:
		return e
	}
	if i := l.grouping.find(e); i >= 0 {
		return l.grouping.keys[i].output
	}
	if i := slices.IndexFunc(l.grouping.merged, func(item plan.Item) bool { return e == item.Column }); i >= 0 {
		return b.overGroups(l.grouping.merged[i].Expr)
	}
	if c, ok := e.(*plan.Column); ok && l.inputs.available.Has(c) {
		if b.groupByDetermined(c) {
			return b.overGroups(c)
		}
		name, at := c.Name, int32(nowhere)
		if i := slices.IndexFunc(l.ungrouped, func(use columnUse) bool { return use.column == c }); i >= 0 {
			name, at = l.ungrouped[i].qualifier+"."+l.ungrouped[i].name, l.ungrouped[i].at
		}
		b.Errorf(at, sqlerr.GroupingError, `column "%s" must appear in the GROUP BY clause or be used in an aggregate function`, name)
	}
	return plan.MapOperands(e, b.overGroups)
}

// determinant is the primary key of a table in FROM. use is set while a view of the table is being recorded.
type determinant struct {
	columns []*plan.Column
	use     *recordedUse
}

// notePrimaryKey records that a table's primary key, if it has one, determines its other columns.
func (b *Binder) notePrimaryKey(r *statement.Relation, columns []attribute) *determinant {
	d := &determinant{}
	if key := r.Constraints.Determinant(); key != nil && !b.failed() {
		if b.determinants == nil {
			b.determinants = map[*plan.Column]*determinant{}
		}
		d.columns = columnsNamed(columns, key.Columns())
		for _, a := range columns {
			b.determinants[a.column] = d
		}
	}
	return d
}

// groupByDetermined adds a column to every grouping set if they all have the primary key of its table, which leaves the
// groups as they are. It reports whether it did.
func (b *Binder) groupByDetermined(c *plan.Column) bool {
	g, key := &b.level.grouping, b.determinants[c]
	if key == nil || g.sets == nil {
		return false
	}
	for _, set := range g.sets {
		if slices.ContainsFunc(key.columns, func(part *plan.Column) bool { return !slices.Contains(set, g.find(part)) }) {
			return false
		}
	}
	if g.find(c) >= 0 {
		return true
	}
	if key.use != nil {
		key.use.ByKey = true
	}
	added := groupKey{value: typed(c), input: c, output: c}
	if g.setNumber != nil {
		added.output = b.columnFor(c.Name, c.Type, c)
	}
	for i, set := range g.sets {
		g.sets[i] = append(slices.Clip(set), len(g.keys))
	}
	g.keys = append(g.keys, added)
	return true
}
