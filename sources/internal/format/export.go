package format

import (
	"context"
	"errors"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// ErrNotExportable is the refusal of a file that is no Exportable.
var ErrNotExportable = errors.New("its files are neither Parquet nor ORC")

// Exportable is a File that another engine can read. An error says why that engine might find other values in it.
type Exportable interface {
	// ExportFormat is the format's name, as a table.StoredFile has it.
	ExportFormat() (string, error)
	// Origin says how a column is stored. The extent is in the origin's type. Its error follows the words "column NAME".
	Origin(column int) (table.Origin, table.Extent, error)
}

// DeleteExporter is an Exportable that may hide some of the stored rows.
type DeleteExporter interface {
	// ExportDeletes returns nil if it hides none. It reads no more than footers.
	ExportDeletes(context.Context) (*table.Deletes, error)
}

// NoExtent is that of no values.
func NoExtent() table.Extent { return table.Extent{Min: types.Null, Max: types.Null} }

// ExtentOf takes in all of a file's blocks, since another reader may prune fewer.
func ExtentOf(f File, column int) table.Extent {
	e, t := NoExtent(), f.Columns()[column].Type
	measured := t.IsInteger() || t.ID == types.NumericID || t.Category() == types.DatetimeCategory
	for _, block := range f.Blocks() {
		switch r := &block.Columns[column].Range; {
		case r.AllNulls:
		case r.Bounded && measured:
			Extend(&e, t, table.Extent{Min: r.Min, Max: r.Max})
		default:
			e.Partial = true
		}
	}
	return e
}

// Extend makes an extent of some type hold another.
func Extend(e *table.Extent, t types.Type, other table.Extent) {
	if e.Partial = e.Partial || other.Partial; other.Min.Null {
		return
	}
	if e.Min.Null || codec.Compare(t, other.Min, e.Min) < 0 {
		e.Min = other.Min
	}
	if e.Max.Null || codec.Compare(t, other.Max, e.Max) > 0 {
		e.Max = other.Max
	}
}
