// Package estimate guesses how many rows a node gives, from the sources' statistics.
package estimate

import (
	"maps"
	"math"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/draft"
)

// Guesses for where nothing is known.
const (
	generatedRows = 100
	recursiveRows = 1000
	stringWidth   = 24
)

// Relation describes a node's rows.
type Relation struct {
	Rows    float64
	columns map[*plan.Column]Column
}

// Column describes a column's values.
type Column struct {
	// Distinct counts the values that are left, and Domain those that its table holds.
	Distinct, Domain float64
	// TableRows is the size of the table that the column comes from.
	TableRows float64
	// Min and Max are set if Ranged.
	Min, Max     float64
	Ranged       bool
	NullFraction float64
	Width        float64
}

// Column returns what is known of c. With nothing known, its values are taken to be unique.
func (r Relation) Column(c *plan.Column) Column {
	stats, ok := r.columns[c]
	if !ok {
		stats = Column{Distinct: r.Rows, Domain: r.Rows, TableRows: r.Rows, Width: widthOf(c.Type)}
	}
	stats.Distinct = max(min(stats.Distinct, r.Rows), 1)
	stats.Domain = max(stats.Domain, stats.Distinct)
	return stats
}

// Width is the mean size in bytes of a row of the given columns.
func (r Relation) Width(columns []*plan.Column) (width float64) {
	for _, c := range columns {
		width += r.Column(c).Width
	}
	return width
}

func widthOf(t types.Type) float64 {
	if t.Storage() == types.AsString {
		return stringWidth
	}
	return 8
}

// Estimator remembers its estimates by node.
type Estimator struct {
	draft *draft.Draft
	known map[plan.Node]Relation
}

// New returns an estimator for a draft's nodes.
func New(d *draft.Draft) *Estimator { return &Estimator{draft: d, known: map[plan.Node]Relation{}} }

// Of describes a node.
func (e *Estimator) Of(n plan.Node) Relation {
	e.draft.Checkpoint()
	r, ok := e.known[n]
	if !ok {
		r = e.derive(n)
		r.Rows = min(max(r.Rows, 1), math.MaxFloat32)
		e.known[n] = r
	}
	return r
}

// Correct replaces a node's estimated row count with a better one, such as that of the whole join graph.
func (e *Estimator) Correct(n plan.Node, rows float64) {
	e.known[n] = Relation{Rows: min(max(rows, 1), math.MaxFloat32), columns: e.Of(n).columns}
}

func (e *Estimator) derive(n plan.Node) Relation {
	switch n := n.(type) {
	case *plan.Scan:
		return scanned(n.Columns, e.draft.Ask(n)).Filter(n.Conditions)
	case *plan.Values:
		return Relation{Rows: float64(len(n.Rows))}
	case *plan.Filter:
		return e.Of(n.Input).Filter(n.Conditions)
	case *plan.Project:
		return e.Of(n.Input).project(n.Items)
	case *plan.Join:
		return joined(n, e.Of(n.Left), e.Of(n.Right))
	case *plan.Aggregate:
		return e.Of(n.Input).group(n.Keys)
	case *plan.Limit:
		r := e.Of(n.Input)
		if count, ok := n.Count.(*plan.Const); ok && !count.Value.Null {
			r.Rows = min(r.Rows, float64(count.Value.Int))
		}
		return r
	case *plan.Generate:
		r := e.Of(n.Input)
		if n.Folds == nil {
			r.Rows *= generated(n.Calls)
		}
		return r
	case *plan.SetOperation:
		return e.united(n)
	case *plan.SharedScan:
		return e.Of(e.draft.Shared[n.Shared].Root).renamed(n.Sources, n.Columns)
	case *plan.Recursive:
		return Relation{Rows: max(recursiveRows, 10*e.Of(n.Anchor.Input).Rows)}
	case *plan.WorkScan:
		return Relation{Rows: generatedRows}
	}
	return e.Of(plan.Inputs(n)[0])
}

func scanned(columns []*plan.Column, scan *table.Scan) Relation {
	r := Relation{Rows: float64(scan.Rows), columns: map[*plan.Column]Column{}}
	for i, c := range columns {
		stats := scan.Statistics[i]
		column := Column{Distinct: stats.Distinct, TableRows: r.Rows, NullFraction: stats.NullFraction, Width: max(stats.Width, 8)}
		low, hasLow := number(c.Type, stats.Min)
		high, hasHigh := number(c.Type, stats.Max)
		column.Min, column.Max, column.Ranged = low, high, hasLow && hasHigh
		if column.Distinct == 0 {
			column.Distinct = r.Rows
		}
		column.Domain = column.Distinct
		r.columns[c] = column
	}
	return r
}

// number places a value on a line, if its type has one.
func number(t types.Type, v types.Value) (n float64, ok bool) {
	switch t.Storage() {
	case types.AsInt:
		n = float64(v.Int)
	case types.AsFloat:
		n = v.Float
	case types.AsNumeric:
		n = v.Numeric.Float64()
	default:
		return 0, false
	}
	return n, !v.Null && !math.IsNaN(n) && !math.IsInf(n, 0)
}

func (r Relation) project(items []plan.Item) Relation {
	out := Relation{Rows: r.Rows, columns: make(map[*plan.Column]Column, len(items))}
	for _, item := range items {
		out.columns[item.Column] = r.Expr(item.Expr)
	}
	return out
}

// Expr describes an expression's values: a function has no more than its arguments.
func (r Relation) Expr(e plan.Expr) Column {
	if c, ok := plan.Uncast(e).(*plan.Column); ok {
		return r.Column(c)
	}
	distinct := 1.0
	plan.Walk(e, func(e plan.Expr) bool {
		if c, ok := e.(*plan.Column); ok {
			distinct = min(distinct*r.Column(c).Distinct, max(r.Rows, 1))
		}
		return true
	})
	return Column{Distinct: distinct, Domain: distinct, TableRows: r.Rows, Width: widthOf(e.ResultType())}
}

func (r Relation) renamed(from, to []*plan.Column) Relation {
	out := Relation{Rows: r.Rows, columns: make(map[*plan.Column]Column, len(to))}
	for i, c := range to {
		out.columns[c] = r.Column(from[i])
	}
	return out
}

func (r Relation) group(keys []*plan.Column) Relation {
	out, groups := r.renamed(keys, keys), 1.0
	// Keys from one table cannot combine in more ways than it has rows.
	perTable := map[float64]float64{}
	for _, key := range keys {
		stats := r.Column(key)
		perTable[stats.TableRows] = min(max(perTable[stats.TableRows], 1)*stats.Distinct, max(stats.TableRows, 1))
	}
	// Assume that some keys repeat. A join of the groups with their own rows then builds its hash table from the
	// groups.
	const mostGroupsPerRow = 0.95
	for _, combinations := range perTable {
		groups = min(groups*combinations, mostGroupsPerRow*r.Rows)
	}
	out.Rows = math.Round(groups) // rounding hides the order of the map
	return out
}

func (e *Estimator) united(n *plan.SetOperation) Relation {
	out := Relation{columns: map[*plan.Column]Column{}}
	for _, arm := range n.Arms {
		r := e.Of(arm.Input)
		out.Rows += r.Rows
		for i, c := range n.Columns {
			stats, before := r.Column(arm.Columns[i]), out.columns[c]
			stats.Distinct, stats.Domain = max(stats.Distinct, before.Distinct), max(stats.Domain, before.Domain)
			stats.TableRows += before.TableRows
			out.columns[c] = stats
		}
	}
	return out
}

// With describes the pairs of two relations' rows.
func (r Relation) With(other Relation) Relation {
	columns := make(map[*plan.Column]Column, len(r.columns)+len(other.columns))
	for _, side := range []Relation{r, other} {
		for c := range maps.Keys(side.columns) {
			columns[c] = side.Column(c)
		}
	}
	return Relation{Rows: r.Rows * other.Rows, columns: columns}
}

// Dependent returns the strings among keys that seem to follow from another: those of a table of which one key is nearly unique.
func (r Relation) Dependent(keys []*plan.Column) (dependent []*plan.Column) {
	const nearlyAll, fewValues = 0.9, 1024
	determinants := map[float64]*plan.Column{} // by the size of the table, which tells tables apart well enough
	for _, key := range keys {
		stats, known := r.columns[key]
		best := determinants[stats.TableRows]
		if known && stats.Domain >= nearlyAll*stats.TableRows && (best == nil || key.Type.IsInteger() && !best.Type.IsInteger()) {
			determinants[stats.TableRows] = key
		}
	}
	worthwhile := false
	for _, key := range keys {
		stats := r.columns[key]
		if best := determinants[stats.TableRows]; best != nil && best != key && key.Type.Storage() == types.AsString {
			dependent = append(dependent, key)
			worthwhile = worthwhile || best.Type.IsInteger() || stats.Domain > fewValues
		}
	}
	// A string may only seem unique because nothing is known of it. That guess is not worth making for keys that are cheap to hash.
	if !worthwhile {
		return nil
	}
	return dependent
}

// generated is the rows that calls give for each input row: those of the longest.
func generated(calls []plan.GeneratorCall) (rows float64) {
	for _, call := range calls {
		rows = max(rows, seriesLength(call))
	}
	return rows
}

// seriesLength is exact for a series of constant integers, and otherwise a guess.
func seriesLength(call plan.GeneratorCall) float64 {
	if call.Function.Name != "generate_series" {
		return generatedRows
	}
	bounds := [3]float64{2: 1} // first, last and step
	for i, arg := range call.Args {
		c, ok := arg.(*plan.Const)
		if !ok || c.Value.Null || c.Type != types.Int4 && c.Type != types.Int8 || i == 2 && c.Value.Int == 0 {
			return generatedRows
		}
		bounds[i] = float64(c.Value.Int)
	}
	return max(math.Floor((bounds[1]-bounds[0])/bounds[2])+1, 1)
}
