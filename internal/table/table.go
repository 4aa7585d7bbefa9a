// Package table is the contract between the stages and the sources of rows.
package table

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pail/pail/internal/digest"
	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Table is one state of a table. A statement sees the same state wherever it names the table.
type Table interface {
	// Name is what EXPLAIN calls it.
	Name() string
	// Identity is equal for two tables of one statement only if they have the
	// same columns and rows: the same files, read with the same options.
	Identity() string
	Columns() []Column
	// Scan says, without reading rows, what reading them would give. The
	// planner asks several times, so it is cheap after the first. The context stops only that work.
	Scan(context.Context, Request) (*Scan, error)
}

// Column is one column of a table.
type Column struct {
	Name string
	Type types.Type
	// FromFile lets an unquoted name find the column in another letter case.
	FromFile bool
	// FromFolder is set if the values are in the names of folders, and not in the files.
	FromFolder bool
}

// Request is what a plan wants of a table. Columns are named by their place in Table.Columns.
type Request struct {
	Columns []int
	// Filter lets the source leave out rows that fail it. It need not: the executor tests them again.
	Filter Predicate
	// UseLayout allows the source to prune by its declared layout, and to report it.
	UseLayout bool
}

// Scan is a source's answer to a Request. It numbers columns by their place in Request.Columns.
type Scan struct {
	Splits []Split
	// Files, Rows and Bytes measure what is left to read after pruning.
	Files int
	Rows  int64
	Bytes int64
	// Statistics describe each column of those rows.
	Statistics []Statistics

	// Layouts are the schemes that the splits follow, the most useful first.
	Layouts []*Layout
	// Order holds of the rows of each run, such as a file. Runs, set with it, gives each split's
	// run. A run's splits are adjacent, in the order of their rows, and in one partition.
	Order []SortKey
	Runs  []int

	// Remote is set if each read waits on a network. The splits are then RemoteSplit.
	Remote bool

	// ProjectionSensitive is set if the rows depend on the columns asked for.
	ProjectionSensitive bool
	// Lenient is set if the read skips files that are corrupt or missing.
	Lenient bool
	// System is set if the rows describe this server.
	System bool
	// Server and SQL, for EXPLAIN, name the other server that gives the rows, and what it is asked.
	Server, SQL string

	// Version is equal for two scans of the same columns only if they read the same rows. It may be nil, or false, if that cannot be told.
	Version func() (_ digest.Sum, ok bool)
	// Share, unless nil, announces that a query is about to read the splits at some places.
	Share func(query *Sharer, splits []int) SharedScan

	// Checks returns the work still needed to prove what the plan relies on,
	// and what pruning relied on. All of it runs, in parallel, before any
	// split is read. Checks may be nil.
	Checks func(Reliance) []func(context.Context) error
}

// Sharer stands for one query among those that share their scans.
type Sharer struct {
	// Joined counts its scans that have used what another query had decoded.
	Joined atomic.Int64
}

// SharedScan is a running scan that others may decode for, and that decodes for them. Several workers may call it at once.
type SharedScan interface {
	// Suggest returns the place of a split that is worth reading next, since another query is decoding it. It may have been read.
	Suggest() (split int, ok bool)
	// Close follows the last reader's.
	Close()
}

// Layout says which function of which columns gives each row's partition.
type Layout struct {
	Scheme layout.Scheme
	// Fields are the keys, by their place in Table.Columns. They need not have been requested.
	Fields []int
	// Labels gives each split's partition.
	Labels []int
}

// Usable reports whether the layout says something of rows with only the given
// fields. A hash needs all its keys; a keyed scheme can be regrouped on any.
func (l *Layout) Usable(fields []int) bool {
	if l.Scheme.Family == layout.Keyed {
		return slices.ContainsFunc(l.Fields, func(key int) bool { return slices.Contains(fields, key) })
	}
	return !slices.ContainsFunc(l.Fields, func(key int) bool { return !slices.Contains(fields, key) })
}

// Describe says it in words, given the table's columns.
func (l *Layout) Describe(columns []Column) string {
	how, names := "bucketed", make([]string, len(l.Fields))
	for k, field := range l.Fields {
		names[k] = columns[field].Name
	}
	for k, transform := range l.Scheme.Transforms {
		how, names[k] = "partitioned", transform.Of(names[k])
	}
	return how + " by " + strings.Join(names, ", ")
}

// SortKey is one column of an order.
type SortKey struct {
	Column int
	types.Direction
}

// Reliance says which claims of a Scan a plan's answer depends on.
type Reliance struct {
	// Layout is one of Scan.Layouts, or nil.
	Layout *Layout
	Order  bool
}

// Statistics estimate a column. They guide costs only, and may be wrong.
type Statistics struct {
	// Min and Max are null if unknown.
	Min, Max types.Value
	// Distinct is 0 if unknown.
	Distinct     float64
	NullFraction float64
	// Width is the mean size of a value in bytes.
	Width float64
}

// Split is a unit of reading, such as a row group. All its rows are in one partition.
type Split interface {
	// Rows is an estimate.
	Rows() int64
	// MayMatch is false if no row can pass p. It lets filters that are known
	// only while a query runs prune too. p numbers columns as Request.Filter does.
	MayMatch(p Predicate) bool
	Open(context.Context, ReadOptions) (Reader, error)
}

// RangedSplit is a Split that can say which values to expect. That only chooses the order of reading.
type RangedSplit interface {
	// Range returns a column's least and greatest value, or nulls if they are unknown. It numbers columns as MayMatch does.
	Range(column int) (least, greatest types.Value)
}

// RemoteSplit is a Split that is worth fetching before its turn.
type RemoteSplit interface {
	// Prefetch is Open, but does not wait. The reader begins to fetch into about an allowance of memory, and says how much of it it needs.
	Prefetch(ctx context.Context, options ReadOptions, allowance int64) (_ Reader, bytes int64)
}

// ReadOptions are the executor's side of a read.
type ReadOptions struct {
	// BatchRows is the most rows in a batch.
	BatchRows int
	// Account is told of the bytes fetched from storage, and asked before large buffers are taken.
	Account Account
	// Idle, which the executor sets, lends the task's core to others during a long wait.
	Idle func(wait func())
	// Shared is nil, or what Share has returned for the split's scan.
	Shared SharedScan
}

// Account meters a read. Several workers may call it at once.
type Account interface {
	Reserve(bytes int64) error
	Release(bytes int64)
	Fetched(bytes int64)
}

// Reader reads a split batch by batch, and each batch column by column, so
// that values which a filter has already rejected are never decoded.
type Reader interface {
	// Next moves to the next batch and returns its number of rows: 0 at the end.
	Next() (int, error)
	// Column returns the current batch's vector for a column, of which only the
	// selected rows need be defined. It is called at most once for each column
	// of a batch, in any order, and the vector is valid until Next.
	Column(column int, rows vector.Selection) (*vector.Vector, error)
	Close()
}

// ListReader is a Reader that can leave arrays as it finds them in a columnar file.
type ListReader interface {
	// Lists is Column, but may return a vector of lists.
	Lists(column int, rows vector.Selection) (*vector.Vector, error)
}

// ColumnFunc is Reader.Column or Lists.
type ColumnFunc func(r Reader, column int, rows vector.Selection) (*vector.Vector, error)

// Lists reads a column for a caller that takes arrays in either form.
func Lists(r Reader, column int, rows vector.Selection) (*vector.Vector, error) {
	if lists, ok := r.(ListReader); ok {
		return lists.Lists(column, rows)
	}
	return r.Column(column, rows)
}
