package table

import (
	"context"
	"iter"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// RowID is the column that tells apart the rows of one state of a table. No SQL name can mean it.
func RowID() Column { return Column{Name: "", Type: types.Int8} }

// Target takes what one statement writes to a table. Until the statement ends, the table is unchanged.
type Target interface {
	Name() string
	Columns() []Column
	Rules() WriteRules
	// Create begins a file for the rows of one partition, which has a value for each of the rules' keys.
	// Several workers may call it at once.
	Create(partition []types.Value) (FileWriter, error)
	// Remove is given the RowID of each row that goes, in increasing order.
	Remove(context.Context, iter.Seq[int64]) error
}

// WriteRules say how a target wants its rows. They name columns by their place in the table.
type WriteRules struct {
	NotNull      []int
	Partitioning []PartitionKey
	// Buckets divide each partition further. A partition's last value is then its bucket's number.
	Buckets SparkBuckets
	// Order is that of each file.
	Order []SortKey
	// Fanout lets the rows of several partitions come mixed.
	Fanout bool
	// KeepsArrival asks that a table which is only copied keep the order of its rows.
	KeepsArrival bool
}

// SparkBuckets assigns rows to buckets by Spark's hash of some columns, unless Count is 0.
type SparkBuckets struct {
	Columns []int
	Count   int
}

// PartitionKey is a transform of a column.
type PartitionKey struct {
	Column int
	layout.Transform
}

// FileWriter writes rows of one partition, for one goroutine at a time. If the write fails, its target cleans up.
type FileWriter interface {
	// Write adds the given rows of flat vectors, in the given order. They should be enough for a row group.
	Write(columns []*vector.Vector, rows []uint32) error
	Close() error
}
