package spark

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/spark/connect"
)

// relation is a read of a table as Spark is to do it.
type relation struct {
	server *Server
	table  string
	// shared is set if Spark is taken to see the files where pail does, unless it is told otherwise.
	shared  bool
	columns []column
	// digits has each column's Term.Digits.
	digits []int
	sql    remote.SQL
	files  int
	rows   int64
	// definitions are the views that the SQL reads, by their names.
	definitions map[string]definition
	// check, if set, must pass before the rows are read. It may ask Spark for a number.
	check func(ask func(remote.SQL) (types.Value, error)) error
}

// definition creates a view in a query's session.
type definition func(_ context.Context, _ *connect.Session, name string, _ table.Account) error

var notInName = regexp.MustCompile(`\W`)

// define returns the name of a new view.
func (r *relation) define(d definition) string {
	r.server.views++
	name := quoteName(fmt.Sprintf("%.32s_%d", notInName.ReplaceAllString(r.table, "_"), r.server.views))
	r.definitions[name] = d
	return name
}

// Relation implements remote.Server.
func (s *Server) Relation(read remote.Read, alias string) (remote.SQL, []remote.Term, error) {
	r, err := s.relationOf(read)
	if err != nil {
		return nil, nil, err
	}
	terms := make([]remote.Term, len(r.columns))
	for i, c := range r.columns {
		terms[i] = remote.Term{SQL: remote.Text(alias + "." + columnName(i)), Type: c.term, Digits: r.digits[i]}
	}
	return fill("($1) AS "+alias, r.sql), terms, nil
}

// relationOf gives equal reads one relation, since the planner asks several times.
func (s *Server) relationOf(read remote.Read) (*relation, error) {
	key := fmt.Sprintf("%q %#v", read.Table.Identity(), read.Request)
	if known := s.relations[key]; known != nil {
		return known, nil
	}
	r := &relation{server: s, table: read.Table.Name(), definitions: map[string]definition{}}
	if err := r.build(read); err != nil {
		return nil, fmt.Errorf("table %q cannot be read by Spark: %w", r.table, err)
	}
	s.relations[key] = r
	return r, nil
}

func (r *relation) build(read remote.Read) error {
	exporter, ok := read.Table.(table.Exporter)
	if !ok {
		return errors.New("it is not a table of files")
	}
	export, err := exporter.Export(read.Context, read.Request)
	if err != nil {
		return err
	}
	r.files, r.rows, r.shared = len(export.Files), export.Rows, !export.Private || r.server.Endpoint.Loopback
	for i, field := range read.Request.Columns {
		c := read.Table.Columns()[field]
		t, digits, err := termType(c.Type, export, i)
		if err != nil {
			return fmt.Errorf("column %q %w", c.Name, err)
		}
		r.columns, r.digits = append(r.columns, column{c.Type, t}), append(r.digits, digits)
	}
	whole := fileSet{columns: r.columns}
	var pruned []table.ExportedFile
	for _, f := range export.Files {
		if f.Deletes == nil {
			whole.files = append(whole.files, f.StoredFile)
		} else {
			pruned = append(pruned, f)
		}
	}
	if err := r.adoptBuckets(&whole, export); err != nil {
		return err
	}
	if r.sql, err = r.selectFiles(whole); err != nil || pruned == nil {
		return err
	}
	survivors, err := r.selectSurvivors(pruned, read.Request)
	if r.sql = fill("$1 UNION ALL $2", r.sql, survivors); whole.files == nil {
		r.sql = survivors
	}
	return err
}

// checkOrigins fails unless Spark can read each of some stored columns.
func checkOrigins(origins []table.Origin) error {
	for _, o := range origins {
		switch k := kindOf(o.Type); {
		case !o.Stored:
		case k == "", k == intervalKind, k == numericKind && shapeOfType(o.Type).check() != nil:
			return fmt.Errorf("is stored as %s", o.Type.FullName())
		case o.Name == "_metadata", o.Name == "_tmp_metadata_row_index":
			return errors.New("has the name of one of Spark's own")
		}
	}
	return nil
}

// termType checks that Spark can hold a column's values. A number gets no more digits than its footers call for.
func termType(t types.Type, export *table.Export, column int) (_ types.Type, digits int, _ error) {
	k, extent := kindOf(t), export.Extents[column]
	values := []types.Value{extent.Min, extent.Max}
	var scales []int
	stored := 0
	for _, f := range export.Files {
		if err := checkOrigins(f.Origins[column : column+1]); err != nil {
			return t, 0, err
		}
		if o := f.Origins[column]; o.Stored {
			scales, stored = append(scales, shapeOfType(o.Type).scale), max(stored, storedDigits(o.Type))
		} else if !o.Constant.Null {
			values, scales = append(values, o.Constant), append(scales, o.Constant.Numeric.Scale())
		}
	}
	values = slices.DeleteFunc(values, func(v types.Value) bool { return v.Null })
	switch {
	case k == "", k == intervalKind:
		return t, 0, fmt.Errorf("is of type %s", t)
	case k == momentKind && extent.Partial:
		return t, 0, errors.New("has no statistics to rule out infinities")
	case (k == momentKind || k == dateKind) && slices.ContainsFunc(values, func(v types.Value) bool { return !ordinary(t, v) }):
		return t, 0, errors.New("has values outside the years 1 to 9999")
	case k != numericKind && k != intKind:
		return t, 0, nil
	}
	s := shape{scale: shapeOfType(t).scale}
	if extent.Partial {
		s.whole = stored
	}
	for _, v := range values {
		if k == intKind {
			v.Numeric = numeric.FromInt(v.Int)
		}
		s.whole = max(s.whole, wholeDigits(v.Numeric))
	}
	if scales = slices.Compact(scales); t == types.Numeric && len(scales) > 0 {
		s.scale = scales[0]
	}
	switch {
	case k == intKind:
		return t, max(s.whole, 1), nil
	case t == types.Numeric && len(scales) > 1, s.scale < 0:
		return t, 0, errors.New("has no one scale")
	case s.check() != nil:
		return t, 0, fmt.Errorf("may have more than %d digits", maxDigits)
	}
	return s.decimal(), 0, nil
}

func storedDigits(t types.Type) int {
	const ofUnsignedLong = 20
	switch {
	case t.IsInteger():
		return integerDigits(t)
	case t == types.Numeric:
		return ofUnsignedLong
	}
	return shapeOfType(t).whole
}
