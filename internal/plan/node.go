package plan

import (
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// Query is a bound query.
type Query struct {
	Root Node
	// Output lists the columns of Root that the client gets. One may appear twice.
	Output []*Column
	// Names are their headings.
	Names []string
	// Factory numbered the query's columns. The planner continues from a copy.
	Factory ColumnFactory
	// Write is nil unless the rows go to a table.
	Write *Write
	// Guards are those of all the query's barriers. If there is any, its answer depends on who asks.
	Guards []Guard
	// Shapes, if the rows are to be stored, describes an output's documents where those come from a nested column. It may read footers.
	Shapes func(output int) table.Shape
}

// ShapeOf is zero for an output of which nothing is known.
func (q *Query) ShapeOf(output int) table.Shape {
	if q.Shapes == nil {
		return table.Shape{}
	}
	return q.Shapes(output)
}

// Node is a relation. A plan is a tree: no node appears in it twice.
type Node interface {
	// Output lists the node's columns. Parents name them by identity, never by place.
	Output() []*Column
}

// Scan reads a table.
type Scan struct {
	Table   table.Table
	Alias   string
	Columns []*Column
	// Fields gives the place of each of Columns in the table.
	Fields []int
	// Conditions are the filters that the planner has pushed down.
	Conditions []Expr
	// Keys are sets of the table's fields in which no two rows agree, even if nulls count as equal.
	Keys [][]int
}

// Values is literal rows. One row of no columns stands for a missing FROM.
type Values struct {
	Columns []*Column
	Rows    [][]Expr
}

// Filter keeps the rows for which all of Conditions are true.
type Filter struct {
	Input      Node
	Conditions []Expr
}

// Project outputs its Items and nothing else.
type Project struct {
	Input Node
	Items []Item
}

// Item defines Column as Expr. An input column passes through as its own Expr.
type Item struct {
	Column *Column
	Expr   Expr
}

// JoinKind says which rows a join outputs.
type JoinKind uint8

// The binder makes the first four, and the planner the rest.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	SemiJoin   // the left rows that have a match
	AntiJoin   // the left rows that have none
	MarkJoin   // every left row, with Mark
	SingleJoin // a LeftJoin that fails with 21000 if a left row has two matches
)

// Join pairs the rows for which all of On are true. It is lateral if Right refers to columns of Left.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	On          []Expr
	// Mark is the OR of Test over a left row's matches; with no Test, whether it has one.
	Mark *Column
	Test Expr
}

// Purpose is the SQL that an aggregate or a join stands for. It labels decisions.
type Purpose uint8

// The purposes.
const (
	ForGrouping Purpose = iota
	ForDistinct
	ForSetOperation
)

// Aggregate outputs Keys, which are columns of Input, then Calls. With no keys it always gives one row.
type Aggregate struct {
	Input   Node
	Keys    []*Column
	Calls   []AggregateCall
	Purpose Purpose
}

// AggregateCall defines Column as an aggregate's result.
type AggregateCall struct {
	Column   *Column
	Function *function.Function
	// Args of an ordered-set aggregate are its direct arguments, then those of OrderBy.
	Args     []Expr
	Distinct bool
	// Filter may be nil. Args are evaluated only for the rows that pass it.
	Filter  Expr
	OrderBy []SortKey
}

// Extreme returns the order whose first value is the call's result, if it is a plain min or max of a column.
func (c AggregateCall) Extreme() (key SortKey, ok bool) {
	if name := c.Function.Name; (name == "min" || name == "max") && !c.Distinct && len(c.OrderBy) == 0 {
		key.Column, ok = c.Args[0].(*Column)
		key.Descending = name == "max"
	}
	return key, ok
}

// GroupingSets aggregates Input once for each of Sets. It outputs Keys, SetNumber and Calls.
type GroupingSets struct {
	Input Node
	// Keys define new columns, each from a column of Input, and null in the sets that lack it.
	Keys []Item
	// Sets hold places in Keys.
	Sets [][]int
	// SetNumber is an int4: the place in Sets of the set that made the row.
	SetNumber *Column
	Calls     []AggregateCall
}

// SortKey orders by a column of the node's input.
type SortKey struct {
	Column *Column
	types.Direction
}

// Sort orders its input. Filter, Project, Generate and Limit above it keep the order.
type Sort struct {
	Input Node
	Keys  []SortKey
}

// Limit skips Offset rows and keeps Count. Each is nil, or an int8 that uses no column of Input.
type Limit struct {
	Input         Node
	Count, Offset Expr
	// Ties, for WITH TIES, are the keys of the Sort below.
	Ties []SortKey
}

// Window outputs its input's columns, then Calls.
type Window struct {
	Input       Node
	PartitionBy []*Column
	OrderBy     []SortKey
	Calls       []WindowCall
}

// WindowCall defines Column as a window function's or an aggregate's result over Frame.
type WindowCall struct {
	Column   *Column
	Function *function.Function
	Args     []Expr
	Filter   Expr
	Frame    Frame
}

// SetKind is a set operator.
type SetKind uint8

// The set operators.
const (
	Union SetKind = iota
	Intersect
	Except
)

// SetOperation combines its arms into new Columns. Only a Union has more than two.
type SetOperation struct {
	Kind    SetKind
	All     bool
	Columns []*Column
	Arms    []Arm
}

// Arm is one input of a set operation. Columns lists, for each column of the
// operation, the column of Input that feeds it, already of its type.
type Arm struct {
	Input   Node
	Columns []*Column
}

// Generate runs set-returning functions side by side for each input row,
// padding the shorter with nulls. It outputs the input's columns, those of
// Calls, and Ordinality, an int8 counted from 1, unless that is nil.
//
// If it has Folds, it instead outputs each input row once, with those aggregates of the rows that were made for it.
type Generate struct {
	Input      Node
	Calls      []GeneratorCall
	Ordinality *Column
	Folds      []AggregateCall
}

// GeneratorCall defines a column for each result column of a set-returning function.
type GeneratorCall struct {
	Columns  []*Column
	Function *function.Function
	Args     []Expr
}

// CTE is a WITH query. The planner decides whether its uses share one run.
type CTE struct {
	Name string
	Arm
	// Materialized and NotMaterialized are the user's wish.
	Materialized, NotMaterialized bool
}

// CTEScan is one use of a CTE. It defines a new column for each of the CTE's.
type CTEScan struct {
	CTE     *CTE
	Columns []*Column
}

// SharedScan reads a shared subplan: each of Columns is new, and holds the same place of Sources.
// Only the planner makes one.
type SharedScan struct {
	Shared SharedID
	// Member says whose rows are read if a merged subplan's members run alone.
	Member  int
	Columns []*Column
	Sources []*Column
}

// WorkTable links a Recursive to the WorkScan in its step.
type WorkTable struct{ Name string }

// Recursive outputs Anchor's rows, then runs Step on the latest rows until it gives none.
type Recursive struct {
	Work         *WorkTable
	Columns      []*Column
	Anchor, Step Arm
	// Distinct drops the rows that were output before.
	Distinct bool
}

// WorkScan reads the latest rows of a Recursive, with a new column for each of its Columns.
type WorkScan struct {
	Work    *WorkTable
	Columns []*Column
}

func (n *Scan) Output() []*Column         { return n.Columns }
func (n *Values) Output() []*Column       { return n.Columns }
func (n *Filter) Output() []*Column       { return n.Input.Output() }
func (n *Project) Output() []*Column      { return ItemColumns(n.Items) }
func (n *Sort) Output() []*Column         { return n.Input.Output() }
func (n *Limit) Output() []*Column        { return n.Input.Output() }
func (n *SetOperation) Output() []*Column { return n.Columns }
func (n *CTEScan) Output() []*Column      { return n.Columns }
func (n *SharedScan) Output() []*Column   { return n.Columns }
func (n *Recursive) Output() []*Column    { return n.Columns }
func (n *WorkScan) Output() []*Column     { return n.Columns }

func (n *Join) Output() []*Column { return slices.Clip(appendOutput(nil, n)) }

// appendOutput copies each column once, however long a chain of joins is.
func appendOutput(columns []*Column, n Node) []*Column {
	switch n := n.(type) {
	case *Filter:
		return appendOutput(columns, n.Input)
	case *Join:
		columns = appendOutput(columns, n.Left)
		switch n.Kind {
		case SemiJoin, AntiJoin:
			return columns
		case MarkJoin:
			return append(columns, n.Mark)
		default:
			return appendOutput(columns, n.Right)
		}
	}
	return append(columns, n.Output()...)
}

func (n *Aggregate) Output() []*Column { return appendCalls(slices.Clone(n.Keys), n.Calls) }

func (n *GroupingSets) Output() []*Column {
	return appendCalls(append(ItemColumns(n.Keys), n.SetNumber), n.Calls)
}

func (n *Window) Output() []*Column {
	columns := slices.Clone(n.Input.Output())
	for _, call := range n.Calls {
		columns = append(columns, call.Column)
	}
	return columns
}

func (n *Generate) Output() []*Column {
	if n.Folds != nil {
		return appendCalls(slices.Clone(n.Input.Output()), n.Folds)
	}
	return slices.Concat(n.Input.Output(), n.Generated())
}

// Generated lists the columns of the calls, and then the ordinality.
func (n *Generate) Generated() (columns []*Column) {
	for _, call := range n.Calls {
		columns = append(columns, call.Columns...)
	}
	if n.Ordinality != nil {
		columns = append(columns, n.Ordinality)
	}
	return columns
}

func appendCalls(columns []*Column, calls []AggregateCall) []*Column {
	for _, call := range calls {
		columns = append(columns, call.Column)
	}
	return columns
}

// ItemColumns returns the column of each item.
func ItemColumns(items []Item) []*Column {
	columns := make([]*Column, len(items))
	for i, item := range items {
		columns[i] = item.Column
	}
	return columns
}

// PassThrough returns items that output the given columns unchanged.
func PassThrough(columns []*Column) []Item {
	items := make([]Item, len(columns))
	for i, c := range columns {
		items[i] = Item{Column: c, Expr: c}
	}
	return items
}

// Extend returns input with further computed columns.
func Extend(input Node, items ...Item) Node {
	if len(items) == 0 {
		return input
	}
	return &Project{Input: input, Items: append(PassThrough(input.Output()), items...)}
}

// NewFilter returns input, filtered if there are conditions.
func NewFilter(input Node, conditions ...Expr) Node {
	if len(conditions) == 0 {
		return input
	}
	return &Filter{Input: input, Conditions: conditions}
}

// OneRow returns a relation of one row and no columns.
func OneRow() Node { return &Values{Rows: [][]Expr{nil}} }
