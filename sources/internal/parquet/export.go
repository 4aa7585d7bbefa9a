package parquet

import (
	"errors"
	"slices"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/format"
)

// ExportFormat implements format.Exportable.
func (*file) ExportFormat() (string, error) { return "parquet", nil }

// Origin implements format.Exportable.
func (f *file) Origin(column int) (table.Origin, table.Extent, error) {
	name, err := f.storedName(column)
	if err != nil {
		return table.Origin{}, table.Extent{}, err
	}
	origin := table.Origin{Stored: true, Name: name, Type: f.columns[column].Type}
	// This encoding has no infinities, and no bounds to show it.
	if f.leaves[f.fields[column].firstLeaf].stored == storedInt96 {
		return origin, format.NoExtent(), nil
	}
	return origin, format.ExtentOf(f, column), nil
}

// storedName returns a column's name as the footer has it, or says why other readers may see other values in it.
func (f *file) storedName(column int) (string, error) {
	own := &f.fields[column]
	if own.kind != scalarField {
		return "", errors.New("is nested")
	}
	namesake := func(other field) bool { return other.name == own.name }
	switch l := &f.leaves[own.firstLeaf]; {
	case slices.ContainsFunc(f.fields[column+1:], namesake), slices.ContainsFunc(f.fields[:column], namesake):
		return "", errors.New("has the name of another")
	case l.convert == convertNanos:
		return "", errors.New("is in nanoseconds")
	case l.convert == convertDuration:
		return "", errors.New("is a duration")
	case l.mayBeInfinite:
		return "", errors.New("may have infinities")
	case l.typ == types.Date && l.julian != nil && f.legacyByHive:
		return "", errors.New("is in Hive's legacy calendar")
	case l.stored == storedFloat16:
		return "", errors.New("has 16-bit floats")
	case l.typ == types.Timestamptz && l.julian != nil && !l.julian.Zoned():
		return "", errors.New("is in the legacy calendar of an unknown time zone")
	}
	return own.name, nil
}
