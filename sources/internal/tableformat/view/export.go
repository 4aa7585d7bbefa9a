package view

import (
	"context"
	"errors"
	"iter"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/format"
)

// ExportFormat implements format.Exportable.
func (v *view) ExportFormat() (string, error) {
	if content, ok := v.content.(format.Exportable); ok {
		return content.ExportFormat()
	}
	return "", format.ErrNotExportable
}

// Origin implements format.Exportable.
func (v *view) Origin(column int) (table.Origin, table.Extent, error) {
	s, t := &v.sources[column], v.columns[column].Type
	content, exportable := v.content.(format.Exportable)
	switch {
	case s.Err != nil, !exportable:
		return table.Origin{}, table.Extent{}, errors.New("cannot be read from some files")
	case s.Own == Position:
		return table.Origin{}, table.Extent{}, errors.New("identifies the rows to change")
	case s.Own == Constant:
		return table.Origin{Constant: s.Value}, format.NoExtent(), nil
	case s.Convert != nil && !s.Casts, s.Override != nil:
		return table.Origin{}, table.Extent{}, errors.New("is stored as " + v.content.Columns()[s.Own].Type.String())
	}
	origin, extent, err := content.Origin(s.Own)
	// Text is taken to have the length that the table gives it, and is neither cut nor padded.
	if origin.Type == types.Text && (t.ID == types.VarcharID || t.ID == types.BpcharID) {
		origin.Type = t
	}
	return origin, extent, err
}

// ExportDeletes implements format.DeleteExporter.
func (v *view) ExportDeletes(ctx context.Context) (*table.Deletes, error) {
	if v.deletes == nil {
		return nil, nil
	}
	deletes, err := v.deletes.Export(ctx)
	if err != nil {
		return nil, err
	}
	for _, block := range v.blocks {
		deletes.FileRows += block.Rows
	}
	return deletes, nil
}

// Vector makes a table.Deletes' Vector of some positions.
func (d Deleted) Vector(ctx context.Context) (iter.Seq[uint64], error) {
	positions, err := d(ctx)
	if err != nil {
		return nil, err
	}
	return roaring64.Values(positions), nil
}
