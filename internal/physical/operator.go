package physical

import (
	"slices"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// Operator is what a node does.
type Operator interface {
	// Name is the node's type in EXPLAIN.
	Name() string
}

// Scan reads a table, and outputs those of Columns that its node lists. If its node claims
// a single partition, it merges all sorted runs into one.
type Scan struct {
	Table table.Table
	Alias string
	// Columns and Fields are what was requested, and Source the answer.
	Columns    []*plan.Column
	Fields     []int
	Source     *table.Scan
	Conditions []plan.Expr
	// Layout is the one of Source's that labels the rows, or nil. Order is Source's.
	Layout *table.Layout
	Order  []plan.SortKey
	// Lists are the array columns that may come as vectors of lists, since all that reads them takes that form.
	Lists []*plan.Column
}

// Values outputs literal rows.
type Values struct{ Rows [][]plan.Expr }

// Filter keeps the rows that pass Conditions, tested in order.
type Filter struct{ Conditions []plan.Expr }

// Project computes one expression for each of its node's columns.
type Project struct{ Exprs []plan.Expr }

// JoinKind says which rows a join outputs, in terms of its probe and build inputs.
type JoinKind uint8

// The kinds of join. Left is the probe input, and right the build input.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	SemiJoin
	AntiJoin
	RightSemiJoin
	RightAntiJoin
	MarkJoin
	SingleJoin
)

func (k JoinKind) String() string {
	return [...]string{"Inner", "Left", "Right", "Full", "Semi", "Anti", "Right Semi", "Right Anti", "Mark", "Single"}[k]
}

// KeepsUnmatchedProbe reports whether a probe row with no match affects the output.
func (k JoinKind) KeepsUnmatchedProbe() bool {
	return k == LeftJoin || k == FullJoin || k == AntiJoin || k == MarkJoin || k == SingleJoin
}

// EmitsBuildLast reports whether build rows are output after the probe, by whether they matched.
func (k JoinKind) EmitsBuildLast() bool {
	return k == RightJoin || k == FullJoin || k == RightSemiJoin || k == RightAntiJoin
}

// EmitsPairs reports whether matching pairs of rows are output.
func (k JoinKind) EmitsPairs() bool { return k <= FullJoin || k == SingleJoin }

// Join builds a table of its second input and probes it with its first, one
// table for each partition of the second. With no keys, band or alternatives it tests every pair.
type Join struct {
	Kind     JoinKind
	Keys     []JoinKey
	Residual []plan.Expr
	// Mark and Test are as in plan.Join.
	Mark *plan.Column
	Test plan.Expr
	// NullAware makes Mark the value of "probe key IN (build keys)". There is one key and nothing else.
	NullAware bool
	// KeyFilters hand the build keys to scans under the probe input.
	KeyFilters []KeyFilter
	// Band, unless nil, narrows the pairs to test. Residual implies it.
	Band *Band
	// Alternatives, unless nil, narrow the pairs of a join with no keys and no band. Residual implies all the equalities of one of them.
	Alternatives [][]Equality
	// Merging promises that both inputs stream from scans, sorted by the first key as Descending says.
	Merging, Descending bool
}

// Band says that a build row matches only if its Start is at most the probe row's, or at least if
// Descending, and its End, if there is one, at least the probe row's.
type Band struct {
	Start      Inequality
	End        *Inequality
	Descending bool
}

// Inequality is a value of each side of a join. Strict says that they must not be equal.
type Inequality struct {
	Probe, Build plan.Expr
	Strict       bool
}

// Equality is a value of each side of a join. NullSafe says that nulls equal each other.
type Equality struct {
	Probe, Build plan.Expr
	NullSafe     bool
}

// JoinKey is a column of each side of a join, which it compares.
type JoinKey struct {
	Probe, Build *plan.Column
	NullSafe     bool
}

// KeyFilter lets Scan drop the rows whose Column is not among the build values of Keys[Key].
type KeyFilter struct {
	Key    int
	Scan   *Scan
	Column *plan.Column
}

// Aggregate groups each partition of its input, and outputs Keys, then Calls.
type Aggregate struct {
	Keys  []*plan.Column
	Calls []plan.AggregateCall
	// Dependent are some of Keys whose values are expected, but not promised, to follow from the others'.
	Dependent []*plan.Column
	// Streaming promises that the rows of a group are adjacent.
	Streaming bool
	// Bounds are none, or one for each of Calls, which are then all min or max with no Keys. They name one scan.
	Bounds []Bound
}

// Bound lets Scan leave out rows by Column, once enough are known that come before them in a direction.
type Bound struct {
	Scan   *Scan
	Column *plan.Column
	types.Direction
	// Rows, if above 0, is how many are enough. It is set only if every row that the scan gives counts toward them.
	Rows int64
}

// Sort orders each partition of its input.
type Sort struct {
	Keys []plan.SortKey
	// Keep, if above 0, is how many rows of each partition are needed.
	Keep int64
	// Bound, unless nil, is on the source of the first key.
	Bound *Bound
	// Ranks, if above 0, is how many rows are needed of those that agree on the first Grouped keys, and any that tie with them.
	Ranks, Grouped int
}

// Limit is plan.Limit over a single partition.
type Limit struct {
	Count, Offset plan.Expr
	Ties          []plan.SortKey
}

// Window is plan.Window over input whose partitions hold whole window
// partitions, each in adjacent rows that are sorted by OrderBy.
type Window struct {
	PartitionBy []*plan.Column
	OrderBy     []plan.SortKey
	Calls       []plan.WindowCall
}

// Union outputs all rows of its inputs, under the labels that they have. It
// interleaves if its node claims a partitioning, and otherwise concatenates.
type Union struct {
	// Sources lists, for each input, the columns that feed the node's.
	Sources [][]*plan.Column
}

// Generate is plan.Generate. Its node has the input's columns that are still needed, and then those that it makes.
type Generate struct {
	Calls      []plan.GeneratorCall
	Ordinality *plan.Column
	Folds      []plan.AggregateCall
	// Row, which is set with Folds, ties each generated row to its input row on the way to them.
	Row *plan.Column
}

// Generated lists the columns of the calls, and then the ordinality.
func (g *Generate) Generated() []*plan.Column {
	return (&plan.Generate{Calls: g.Calls, Ordinality: g.Ordinality}).Generated()
}

// OnlyUnnests reports whether every call gives the elements of one array.
func (g *Generate) OnlyUnnests() bool {
	return !slices.ContainsFunc(g.Calls, func(call plan.GeneratorCall) bool {
		return call.Function.Name != "unnest" || len(call.Columns) != 1 || call.Args[0].ResultType().ID != types.ArrayID
	})
}

// ExchangeMode says how an exchange moves rows.
type ExchangeMode string

// The modes.
const (
	Hash      ExchangeMode = "hash"
	Broadcast ExchangeMode = "broadcast"
	Gather    ExchangeMode = "gather"
)

// Exchange regroups rows across partitions. Scheme and Keys are set for Hash.
type Exchange struct {
	Mode   ExchangeMode
	Scheme layout.Scheme
	Keys   []*plan.Column
}

// Regroup gives partition i the label Labels[i]. No row moves: whole partitions are joined or renumbered.
type Regroup struct{ Labels []int }

// SharedScan reads the columns Sources of a shared subplan, as plan.SharedScan does.
type SharedScan struct {
	Shared  plan.SharedID
	Member  int
	Sources []*plan.Column
}

// Recursive is plan.Recursive. Its inputs are the anchor and the step, with the node's columns in order.
type Recursive struct {
	Work     *plan.WorkTable
	Distinct bool
}

// WorkScan reads all columns of the latest rows of a Recursive.
type WorkScan struct{ Work *plan.WorkTable }

func (*Scan) Name() string       { return "Scan" }
func (*Values) Name() string     { return "Values" }
func (*Filter) Name() string     { return "Filter" }
func (*Project) Name() string    { return "Project" }
func (*Join) Name() string       { return "Join" }
func (*Aggregate) Name() string  { return "Aggregate" }
func (*Sort) Name() string       { return "Sort" }
func (*Limit) Name() string      { return "Limit" }
func (*Window) Name() string     { return "Window" }
func (*Union) Name() string      { return "Union" }
func (*Generate) Name() string   { return "Generate" }
func (*Exchange) Name() string   { return "Exchange" }
func (*Regroup) Name() string    { return "Regroup" }
func (*SharedScan) Name() string { return "Shared Scan" }
func (*Recursive) Name() string  { return "Recursive" }
func (*WorkScan) Name() string   { return "Work Scan" }

// Expressions lists the expressions that an operator evaluates.
func Expressions(op Operator) []plan.Expr {
	switch op := op.(type) {
	case *Scan:
		return op.Conditions
	case *Values:
		return slices.Concat(op.Rows...)
	case *Filter:
		return op.Conditions
	case *Project:
		return op.Exprs
	case *Join:
		return plan.Expressions(&plan.Join{On: op.Residual, Test: op.Test})
	case *Aggregate:
		return plan.Expressions(&plan.Aggregate{Calls: op.Calls})
	case *Limit:
		return plan.Expressions(&plan.Limit{Count: op.Count, Offset: op.Offset})
	case *Window:
		return plan.Expressions(&plan.Window{Calls: op.Calls})
	case *Generate:
		return plan.Expressions(&plan.Generate{Calls: op.Calls, Folds: op.Folds})
	}
	return nil
}

// SharedUses lists the shared subplans that an operator needs, each once.
func SharedUses(op Operator) []plan.SharedID {
	if scan, ok := op.(*SharedScan); ok {
		return []plan.SharedID{scan.Shared}
	}
	var ids []plan.SharedID
	for _, e := range Expressions(op) {
		plan.Walk(e, func(e plan.Expr) bool {
			if value, ok := e.(*plan.SharedValue); ok && !slices.Contains(ids, value.Shared) {
				ids = append(ids, value.Shared)
			}
			return true
		})
	}
	return ids
}
