package table

import (
	"context"
	"iter"

	"github.com/pail/pail/internal/types"
)

// Exporter is a table that another engine may be able to read from its files.
type Exporter interface {
	// Export lists the files that have the rows of a Scan. It reads their footers, but none of their rows.
	// Its error says why another reader might find other rows in them.
	Export(context.Context, Request) (*Export, error)
}

// Export is a read as files. It numbers columns by their place in Request.Columns.
type Export struct {
	Files []ExportedFile
	// Extents hold the values that the files store, and so not the constants.
	Extents []Extent
	// Rows is the most that may pass the request's filter.
	Rows int64
	// Private is set if the files are in the data directory, which other machines seldom see.
	Private bool
	// Buckets has a Count if each file claims one of Spark's buckets of some columns, hashed as their own types.
	Buckets SparkBuckets
}

// StoredFile is a file, and where it has each of some columns.
type StoredFile struct {
	// Format is "parquet" or "orc".
	Path, Format string
	Origins      []Origin
}

// ExportedFile is a file of a table's rows.
type ExportedFile struct {
	StoredFile
	// Deletes is nil if all of its rows count.
	Deletes *Deletes
	Bucket  int
	// Claim is nil unless it is yet to be proven that all its rows are in that bucket.
	Claim Claim
}

// Claim is something that is declared of a file, and that another engine may test.
type Claim interface {
	// Refuted returns the error that Record would, if the claim is known to be false.
	Refuted() error
	// Record stores the result of checking the claim. If the claim is false, it returns the error that says so.
	Record(holds bool) error
}

// Origin is a column of a file, with the name and type that it has there. A cast makes that the table's type.
// If Stored is false, all rows have Constant.
type Origin struct {
	Stored   bool
	Name     string
	Type     types.Type
	Constant types.Value
	// Missing is set if the constant is the null of a column that is found by its name, and that the file lacks.
	Missing bool
}

// Extent is what footers promise of a column of integers, numerics, dates or timestamps.
type Extent struct {
	// Min and Max are null if no footer gives a value.
	Min, Max types.Value
	// Partial is set if there may be values beyond them.
	Partial bool
}

// Deletes say which of a data file's rows do not count.
type Deletes struct {
	// Vector, if set, reads positions that no other engine could, in increasing order. There are at most VectorRows.
	Vector     func(context.Context) (iter.Seq[uint64], error)
	VectorRows int64
	// FileRows counts the data file's rows, the deleted ones too.
	FileRows int64

	// Files are those that apply to the data file. Data files share them.
	Files []*DeleteFile
	// Name is what files of positions call the data file. Partition and Sequence place it in the scope of some Files.
	Name, Partition string
	Sequence        int64
	// Keys has the data file's own column for each key of its Files.
	Keys map[DeleteKey]Origin
}

// DeleteFile lists rows that are deleted. It has a column for each of Keys, and deletes the rows that equal one of
// its own there, with nulls equal. Without Keys, it has two columns: a data file's name, and a position in that file.
type DeleteFile struct {
	StoredFile
	Keys []DeleteKey
	Rows int64
	// It applies to the data files whose Sequence is below Before, and that have this Name and Partition unless those are empty.
	Before          int64
	Name, Partition string
}

// DeleteKey is a column that deletes go by. The table may have dropped it since.
type DeleteKey struct {
	ID   int
	Type types.Type
}
