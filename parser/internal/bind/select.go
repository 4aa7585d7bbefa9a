package bind

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
)

const maxColumns = 1664

// result is a bound query that still lacks its last projection, so that a set
// operation or an INSERT can give types to its bare literals.
type result struct {
	node    plan.Node
	targets []target
	// order holds the keys of its ORDER BY, which are columns of node.
	order []plan.SortKey
}

// target is one output of a query.
type target struct {
	name     string
	value    operand
	foldable bool
	// written is the expression as the SQL has it. It differs from value once that has been replaced by a group key.
	written plan.Expr
}

func valuesOf(targets []target) []operand {
	return mapped(targets, func(t target) operand { return t.value })
}

func placeholderResult() result { return result{node: plan.OneRow()} }

// project gives each target a column of its own.
func (b *Binder) project(r result) plan.Arm {
	input := r.node.Output()
	unused := plan.SetOf(input...)
	items := mapped(r.targets, func(t target) plan.Item {
		value := b.defaultToText(t.value)
		if c, ok := value.expr.(*plan.Column); ok && c.Type == value.typ && unused.Has(c) {
			unused = unused.Minus(plan.SetOf(c))
			return plan.Item{Column: c, Expr: c}
		}
		return plan.Item{Column: b.columnFor(t.name, value.typ, value.expr), Expr: value.expr}
	})
	columns := plan.ItemColumns(items)
	for _, c := range columns {
		b.leaveQuery(c)
	}
	if slices.Equal(columns, input) {
		return plan.Arm{Input: r.node, Columns: columns}
	}
	return plan.Arm{Input: &plan.Project{Input: r.node, Items: items}, Columns: columns}
}

// nestedQuery binds a query inside another statement.
func (b *Binder) nestedQuery(s *pg.SelectStmt) result {
	if into := syntax.Into(s); into != nil {
		b.Errorf(into.Rel.Location, sqlerr.SyntaxError, "SELECT ... INTO is not allowed here")
	}
	return b.query(s)
}

func (b *Binder) query(s *pg.SelectStmt) result {
	if err := b.in.Footprint.Add(b.factory.TakeGrowth()); err != nil {
		b.Fail(nowhere, err)
	}
	if b.failed() {
		return placeholderResult()
	}
	defer b.enter()()
	if len(s.LockingClause) > 0 {
		b.Unsupported(nowhere, "locking rows with FOR UPDATE or FOR SHARE")
	}
	b.with(s.WithClause)
	switch {
	case s.Larg != nil:
		return b.arrangeWhole(s, b.setOperation(s), "")
	case len(s.ValuesLists) > 0:
		return b.arrangeWhole(s, b.values(s.ValuesLists), "*VALUES*")
	}
	return b.simpleSelect(s)
}

func (b *Binder) simpleSelect(s *pg.SelectStmt) result {
	l := b.level
	node := b.from(s.FromClause)
	l.inputs = extending(node)
	b.defineWindows(s.WindowClause)
	l.clause = inSelect
	items := b.selectItems(s.TargetList)
	b.groupBy(s, items)
	l.clause = inSelect
	targets := mapped(items, b.target)
	for _, a := range l.carried {
		targets = append(targets, target{name: a.name, value: typed(b.reference(l, a, nowhere))})
	}
	node = plan.NewFilter(node, b.conditions(inWhere, s.WhereClause, "WHERE")...)
	having := b.conditions(inHaving, s.HavingClause, "HAVING")
	a := b.arrangement(s, targets)
	for _, d := range l.windowDefinitions {
		b.window(d) // even one that nothing uses must make sense
	}
	return b.arrange(b.computeWindows(b.group(node, a.targets, having)), a)
}

// selectItem is one output of a select list, not yet bound: GROUP BY may claim it first.
type selectItem struct {
	// name may be provisional, if node is set and holds a subquery.
	name     string
	node     *pg.Node
	foldable bool
	bind     func() operand
	// written is nil for a column that a star stands for.
	written *pg.Node
	// key is its place among the group keys, if isKey.
	key   int
	isKey bool
}

func (item selectItem) value() operand { return item.bind() }

// valueOrDefault gives an operand with no expression for DEFAULT.
func (item selectItem) valueOrDefault() operand {
	if item.node.GetSetToDefault() != nil {
		return operand{node: item.node}
	}
	return item.bind()
}

func (b *Binder) expandAll(nodes []*pg.Node) []selectItem {
	return slices.Concat(mapped(nodes, b.expand)...)
}

func (b *Binder) selectItems(list []*pg.Node) []selectItem {
	var items []selectItem
	for _, node := range list {
		written := node.GetResTarget()
		expanded := b.expand(written.Val)
		if written.Name != "" && len(expanded) == 1 && expanded[0].node != nil {
			expanded[0].name, expanded[0].node = written.Name, nil
		}
		if items = append(items, expanded...); len(items) > maxColumns {
			b.Errorf(nowhere, sqlerr.TooManyColumns, "target lists can have at most %d entries", maxColumns)
			return nil
		}
	}
	return items
}

func (b *Binder) target(item selectItem) target {
	t := target{name: item.name, foldable: item.foldable}
	if item.isKey {
		key := b.level.grouping.keys[item.key]
		t.value, t.written = key.value, key.value.expr
		t.value.expr = key.output
	} else {
		t.value = item.bind()
		t.written = t.value.expr
	}
	if item.node != nil {
		t.name = b.heading(item.node)
	}
	return t
}

// expand returns the items that a star stands for, or else the one expression.
func (b *Binder) expand(node *pg.Node) []selectItem {
	if ref := node.GetColumnRef(); isStar(ref.GetFields()) {
		return b.expandSources(ref, node)
	}
	if n := node.GetAIndirection(); isStar(n.GetIndirection()) {
		return b.expandRecord(func() operand { return b.indirection(b.expr(n.Arg), n.Indirection[:len(n.Indirection)-1]) })
	}
	return []selectItem{{name: b.heading(node), node: node, written: node, bind: func() operand { return b.expr(node) }}}
}

func (b *Binder) expandSources(ref *pg.ColumnRef, node *pg.Node) []selectItem {
	b.notePositional()
	l, sources := b.level, b.level.unqualified()
	if qualifier := syntax.Strings(ref.Fields[:len(ref.Fields)-1]); len(qualifier) > 0 {
		var s source
		l, s = b.requireSource(qualifier, ref.Location)
		sources = []source{s}
	} else if len(sources) == 0 {
		b.Errorf(ref.Location, sqlerr.SyntaxError, "SELECT * with no tables specified is not valid")
	}
	var items []selectItem
	for _, s := range sources {
		for _, a := range s.columns {
			if !a.hiddenFromStar {
				bind := func() operand { return operand{node: node}.with(b.reference(l, a, ref.Location)) }
				items = append(items, selectItem{name: a.name, foldable: a.foldable, bind: bind})
			}
		}
	}
	return items
}

// expandRecord lists the fields of (record).*. Each binds the record anew, so that they share no subquery.
func (b *Binder) expandRecord(record func() operand) []selectItem {
	before := *b.level
	sample := record()
	*b.level = before
	if sample.typ.ID != types.RecordID {
		b.Errorf(sample.at(), sqlerr.WrongObjectType, "type %s is not composite", sample.typ)
		return nil
	}
	items := make([]selectItem, len(sample.typ.Fields()))
	for i, name := range b.fieldNames(sample) {
		items[i] = selectItem{name: name, bind: func() operand {
			o := record()
			if b.failed() {
				return o
			}
			return typed(b.field(o.expr, i))
		}}
	}
	return items
}

// values binds a VALUES list. Each column takes the type that its rows share.
func (b *Binder) values(lists []*pg.Node) result {
	b.level.clause = inValues
	rows := b.valueRows(lists, selectItem.value)
	if b.failed() {
		return placeholderResult()
	}
	n := &plan.Values{Rows: make([][]plan.Expr, len(rows))}
	r := result{node: n}
	for place := range rows[0] {
		cells, common := b.unify(mapped(rows, func(row []operand) operand { return row[place] }), "VALUES")
		for i, cell := range cells {
			n.Rows[i] = append(n.Rows[i], cell)
		}
		column := b.columnFor("column"+strconv.Itoa(place+1), common, cells...)
		n.Columns = append(n.Columns, column)
		r.targets = append(r.targets, target{name: column.Name, value: rows[0][place].with(column)})
	}
	return r
}

func (b *Binder) valueRows(lists []*pg.Node, bind func(selectItem) operand) [][]operand {
	rows := make([][]operand, len(lists))
	for i, list := range lists {
		cells := list.GetList().GetItems()
		if rows[i] = mapped(b.expandAll(cells), bind); len(rows[i]) != len(rows[0]) {
			b.Errorf(syntax.Start(cells[0]), sqlerr.SyntaxError, "VALUES lists must all be the same length")
		}
	}
	return rows
}

func resultOf(node plan.Node, columns []attribute) result {
	return result{node: node, targets: mapped(columns, func(a attribute) target { return target{name: a.name, value: typed(a.column)} })}
}
