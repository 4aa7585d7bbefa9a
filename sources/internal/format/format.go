// Package format is the contract between tables of files and the formats that those files have.
package format

import (
	"context"

	"github.com/pail/pail/internal/digest"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/decoded"
	"github.com/pail/pail/sources/internal/prune"
	"github.com/pail/pail/sources/internal/sharing"
	"github.com/pail/pail/sources/internal/storage"
)

// Format reads one kind of file.
type Format interface {
	// Describe learns a file's columns and blocks. The result never changes and may be kept.
	Describe(context.Context, storage.Store, storage.File) (File, error)
}

// Conformer is a Format whose files have no types of their own.
type Conformer interface {
	// Conform replaces the files of one table by views of them that agree on their header, their rows and each
	// column's type. It may read a file again. It returns each file's error, and a file that has one becomes nil.
	Conform(context.Context, []File) []error
}

// File is one version of a file. Its errors name it: XX001 if it is damaged, 58P01 if it is gone.
type File interface {
	// Columns has the type unknown for a column that can hold only nulls.
	Columns() []table.Column
	Blocks() []Block
	// Distinct counts the values of a column in a block, or is 0. It may read a little of the file.
	Distinct(ctx context.Context, block, column int) int64
	// Ranges are the bytes that Open would read, each from its start on. They may be approximate.
	Ranges(Span, ReadOptions) []storage.Range
	// Open reads some rows. The reader numbers columns as Columns does.
	Open(context.Context, Span, ReadOptions) (table.Reader, error)
}

// Conformed is what Conform makes of a File.
type Conformed interface {
	// DistinctInTable estimates the values that a column has in all the files, or is 0.
	DistinctInTable(column int) float64
	// Inference is the same for all the files of a table.
	Inference() *Inference
	// Interpretation covers all that was guessed of the file. The table's other files have a say in that.
	Interpretation() digest.Sum
}

// Inference is what was guessed of a table.
type Inference struct {
	// Notices tell of the lines that are no rows, and of columns that are text against the odds.
	Notices []*sqlerr.Error
	// Options would state the guesses that hold of every file.
	Options []statement.Option
}

// ReadOptions say what is wanted of a span.
type ReadOptions struct {
	table.ReadOptions
	// Columns are all that will be asked for.
	Columns []int
	// Filter lets the reader leave out rows that fail it.
	Filter table.Predicate
	// Cache, if not nil, may serve the columns of a format whose rows do not depend on the columns read.
	Cache *decoded.Cache
	// Sharing, if not nil, may serve them too, with what other queries are decoding.
	Sharing *sharing.Reading
	// Dropped is told how many malformed records were left out.
	Dropped func(records int64)
	// Handle, if not nil, is the file, already open. It stays its owner's to close.
	Handle storage.Handle
}

// OpenFile returns the handle to read a span by.
func (o *ReadOptions) OpenFile(ctx context.Context, system storage.Store, stored storage.File) (storage.Handle, error) {
	if o.Handle != nil {
		return lent{o.Handle}, nil
	}
	return system.Open(ctx, stored)
}

type lent struct{ storage.Handle }

func (lent) Close() error { return nil }

// Block is a run of rows that can be read without the others, such as a row group.
type Block struct {
	Rows    int64
	Columns []Summary
	// Sequential is set if the block can only be read whole.
	Sequential bool
}

// Summary describes one column of a block.
type Summary struct {
	prune.Range
	// NullCount is 0 if unknown.
	NullCount int64
	// Bytes is the size in storage, and Width the mean size of a decoded value.
	Bytes int64
	Width float64
}

// Span is the rows of a block from From up to To.
type Span struct {
	Block    int
	From, To int64
}

// Unmetered is the account of a read that belongs to no query.
type Unmetered struct{}

// Reserve implements table.Account.
func (Unmetered) Reserve(int64) error { return nil }

// Release implements table.Account.
func (Unmetered) Release(int64) {}

// Fetched implements table.Account.
func (Unmetered) Fetched(int64) {}
