package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
)

// level is the state of one SELECT while it is bound.
type level struct {
	parent *level
	clause clause
	ctes   []*commonTable
	// visible are the FROM items that a name can mean now; seen are all so far, for hints.
	visible, seen []source

	// references counts the uses of this level's columns and aggregates, from any depth.
	references int
	// inAggregate is set within the arguments of one of this level's aggregates.
	inAggregate bool
	// ungrouped are the uses of columns that grouping, if there is any, must cover.
	ungrouped []columnUse

	// inputs are the columns to compute before grouping.
	inputs     extension
	grouping   grouping
	aggregates []plan.AggregateCall

	windowDefinitions []*pg.WindowDef
	windows           []*window
	generators        []*generator
	// generatorUses counts calls of set-returning functions, repeated ones too.
	generatorUses int

	// recursion is set if FROM reads the working table of this recursive query.
	recursion *commonTable
	// carried are the SEARCH and CYCLE columns of that working table.
	carried []attribute
}

// enter starts a query level, and returns the function that ends it.
func (b *Binder) enter() (leave func()) {
	b.level = &level{parent: b.level}
	return func() { b.level = b.level.parent }
}

// source is a FROM item, as names see it.
type source struct {
	// name is empty if columns cannot be qualified with it.
	name string
	// schema is set for a relation with no alias. relation is the name that an alias hides.
	schema, relation string
	columns          []attribute
	// qualifiedOnly is set inside a join, whose own source offers the columns.
	qualifiedOnly bool
	// scalar is set for a function of one column, whose whole row is that value.
	scalar bool
	// nullable is set on the padded side of an outer join. present, if made, is null in padded rows.
	nullable bool
	present  *plan.Column
	// lateralForbidden is set for the left side of a right or full join, as its right side sees it.
	lateralForbidden bool
	// current is set, inside a view, if the relation's whole row is to have its current columns and not the recorded ones.
	current []attribute
	// file is the hidden column _file, until named adds it to the others.
	file *plan.Column
	// of is set for a relation, unless a view knows its columns by other names.
	of *statement.Relation
	// use is set for a relation while a view is recorded.
	use *recordedUse
}

// row returns the fields of the source's whole row.
func (s source) row() []attribute {
	if s.current != nil {
		return s.current
	}
	return s.columns
}

// attribute is a column under the name that a source gives it.
type attribute struct {
	name, qualifier string
	column          *plan.Column
	// foldable lets an unquoted name match it in any letter case. It is set for the columns of files.
	foldable bool
	// hiddenFromStar leaves it out of *.
	hiddenFromStar bool
}

// isSystem reports whether the attribute is one that a table has besides its columns.
func (a attribute) isSystem() bool {
	return a.hiddenFromStar && (a.name == tableOID || a.name == xmin || a.name == table.FileColumn)
}

// columnUse is a place where a column is named.
type columnUse struct {
	attribute
	at           int32
	fromSubquery bool
}

// findAttributes returns the places of the columns that a name means.
func findAttributes(columns []attribute, name string, fold bool) []int {
	var exact, folded []int
	for i, a := range columns {
		if a.name == name {
			exact = append(exact, i)
		} else if fold && a.foldable && strings.EqualFold(a.name, name) {
			folded = append(folded, i)
		}
	}
	if exact == nil {
		return folded
	}
	return exact
}

// clause is a place where expressions stand, as error messages name it.
type clause string

const (
	inSelect      clause = "SELECT"
	inWhere       clause = "WHERE"
	inGroupBy     clause = "GROUP BY"
	inHaving      clause = "HAVING"
	inOrderBy     clause = "ORDER BY"
	inDistinctOn  clause = "DISTINCT ON"
	inWindow      clause = "window definitions"
	inFrame       clause = "window frames"
	inFilter      clause = "FILTER"
	inJoin        clause = "JOIN conditions"
	inFrom        clause = "FROM clause of their own query level"
	inFunction    clause = "functions in FROM"
	inValues      clause = "VALUES"
	inLimit       clause = "LIMIT"
	inOffset      clause = "OFFSET"
	inInsertedRow clause = "a row of VALUES"
	inReturning   clause = "RETURNING"
	inUpdate      clause = "UPDATE"
	inDefault     clause = "DEFAULT expressions"
	inExecute     clause = "EXECUTE parameters"
)

func (c clause) allowsWindows() bool { return c == inSelect || c == inOrderBy || c == inDistinctOn }

// seesGroups reports whether c is evaluated after grouping, and so may hold aggregates.
func (c clause) seesGroups() bool { return c.allowsWindows() || c == inHaving || c == inWindow }

func (c clause) allowsGenerators() bool {
	return c.allowsWindows() || c == inGroupBy || c == inInsertedRow
}

// exprIn binds an expression that stands in a clause.
func (b *Binder) exprIn(c clause, node *pg.Node) operand {
	l, outer := b.level, b.level.clause
	l.clause = c
	defer func() { l.clause = outer }()
	return b.expr(node)
}

// extension collects the columns to compute on top of a node.
type extension struct {
	available plan.ColumnSet
	items     []plan.Item
}

func extending(node plan.Node) extension {
	return extension{available: plan.SetOf(node.Output()...)}
}

// compute returns a column that holds o: o itself if the node has it.
func (b *Binder) compute(x *extension, name string, o operand) *plan.Column {
	if c, ok := o.expr.(*plan.Column); ok && x.available.Has(c) {
		return c
	}
	c := b.columnFor(name, o.typ, o.expr)
	x.items = append(x.items, plan.Item{Column: c, Expr: o.expr})
	return c
}

// computeOnce is compute, but equal expressions share a column.
func (b *Binder) computeOnce(x *extension, o operand) *plan.Column {
	if i := slices.IndexFunc(x.items, func(item plan.Item) bool { return plan.Equal(item.Expr, o.expr) }); i >= 0 {
		return x.items[i].Column
	}
	return b.compute(x, b.heading(o.node), o)
}
