package orc

import (
	"errors"
	"slices"
	"strings"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/julian"
	"github.com/pail/pail/sources/internal/orc/meta"
)

// ExportFormat implements format.Exportable. Spark parses all of a file's types, whichever columns it reads.
func (f *file) ExportFormat() (string, error) {
	named := func(n node) bool { return !strings.HasPrefix(n.field.Name, "_col") }
	switch {
	case !f.hasRoot || !slices.ContainsFunc(f.nodes, named):
		return "", errors.New("its ORC files do not name their columns")
	case slices.ContainsFunc(f.nodes, isForeignToSpark):
		return "", errors.New("its ORC files have a union, a geometry, an instant or a decimal of no precision")
	}
	return "orc", nil
}

func isForeignToSpark(n node) bool {
	return slices.Contains([]meta.Kind{meta.Union, meta.Instant, meta.Geometry, meta.Geography}, n.kind) ||
		n.typ == types.Numeric || slices.ContainsFunc(n.children, isForeignToSpark)
}

// Origin implements format.Exportable.
func (f *file) Origin(column int) (table.Origin, table.Extent, error) {
	n, extent := &f.nodes[column], format.ExtentOf(f, column)
	namesake := func(other node) bool { return other.id != n.id && other.field.Name == n.field.Name }
	var err error
	switch {
	case n.isNested():
		err = errors.New("is nested")
	case slices.ContainsFunc(f.nodes, namesake):
		err = errors.New("has the name of another")
	case n.kind == meta.Timestamp:
		// Java's reader passes it through the zone of its own machine, which no session can set.
		err = errors.New("is an ORC timestamp, whose value there depends on each machine's time zone")
	case n.kind == meta.Date && (extent.Partial || !extent.Min.Null && extent.Min.Int <= julian.FirstUnchanged(types.Date)):
		err = errors.New("may have days before 16 October 1582, whose calendar ORC's readers disagree on")
	}
	return table.Origin{Stored: true, Name: n.field.Name, Type: n.typ}, extent, err
}
