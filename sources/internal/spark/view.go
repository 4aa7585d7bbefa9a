package spark

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/spark/connect"
)

// column has the type that its table declares, and that of its term.
type column struct{ declared, term types.Type }

func columnOf(t types.Type) column { return column{t, t} }

func columnName(i int) string { return fmt.Sprintf("f%d", i) }

// fileSet is some columns of some files.
type fileSet struct {
	columns []column
	files   []table.StoredFile
	// positions adds the column pos: the place of each row in its file, where the format tells that.
	positions bool
	// buckets are declared to Spark if the files make one view.
	buckets table.SparkBuckets
}

// view is files that store the same columns in the same way. Spark is told their very
// paths and types, so it neither lists a folder of the lake nor infers anything.
type view struct {
	fileSet
	locations []location
	// varies is set if some column is constant in each file, but not in all.
	varies bool
}

// viewsOf parts a set's files. A file that is listed twice goes to two views, since Spark would read it once.
func (r *relation) viewsOf(set fileSet) (views []*view, _ error) {
	byShape, listings := map[string]*view{}, map[location]int{}
	for _, f := range set.files {
		at, err := r.server.Paths.locate(f.Path, r.shared)
		if err != nil {
			return nil, err
		}
		listings[at]++
		shape := fmt.Append(nil, f.Format, listings[at])
		for _, o := range f.Origins {
			shape = fmt.Appendf(shape, " %t %q %d %d", o.Stored, o.Name, o.Type.ID, o.Type.Modifier())
		}
		v := byShape[string(shape)]
		if v == nil {
			v = &view{fileSet: fileSet{columns: set.columns, positions: set.positions}}
			byShape[string(shape)], views = v, append(views, v)
		}
		v.files, v.locations = append(v.files, f), append(v.locations, at)
	}
	if len(views) == 1 {
		views[0].buckets = set.buckets
	}
	return views, nil
}

// selectFiles gives the SELECT of a set's rows, and defines the views that it reads.
func (r *relation) selectFiles(set fileSet) (remote.SQL, error) {
	views, err := r.viewsOf(set)
	if err != nil {
		return nil, err
	}
	if len(views) == 0 {
		return fill("SELECT $1 WHERE false", selectList(len(set.columns), func(i int) remote.SQL { return null(set.columns[i].term) })), nil
	}
	arms := make([]remote.SQL, len(views))
	for i, v := range views {
		if arms[i], err = r.selectView(v); err != nil {
			return nil, err
		}
	}
	return remote.Join(arms, " UNION ALL "), nil
}

func selectList(columns int, item func(column int) remote.SQL) remote.SQL {
	if columns == 0 {
		return remote.Text("1")
	}
	items := make([]remote.SQL, columns)
	for i := range items {
		items[i] = fill("$1 AS "+columnName(i), item(i))
	}
	return remote.Join(items, ", ")
}

// selectView looks up the constants of each row's file, so that they are pail's and not Spark's guesses.
func (r *relation) selectView(v *view) (remote.SQL, error) {
	items := make([]remote.SQL, len(v.columns))
	constants := lookup{len(v.files), []lookupColumn{
		{"file", types.Text, func(file int) types.Value { return types.Value{String: v.locations[file].uri()} }},
	}}
	for i, c := range v.columns {
		first := v.files[0].Origins[i]
		differs := func(f table.StoredFile) bool { return !identical(f.Origins[i].Constant, first.Constant) }
		switch {
		case first.Stored:
			items[i] = converted(remote.Text("v."+columnName(i)), first.Type, c.declared, c.term)
		case slices.ContainsFunc(v.files, differs):
			v.varies = true
			value := func(file int) types.Value { return v.files[file].Origins[i].Constant }
			constants.columns = append(constants.columns, lookupColumn{columnName(i), c.term, value})
			// A path that Spark spells otherwise must not pass for a null.
			stranger := raise(sqlerr.InternalError, "Spark read a file that it was not given")
			items[i] = remote.Text("if(d.file IS NULL, " + stranger + ", d." + columnName(i) + ")")
		default:
			literal, err := constant(c.declared, first.Constant)
			if err != nil {
				return nil, err
			}
			items[i] = cast(literal.SQL, c.term)
		}
	}
	list := selectList(len(items), func(i int) remote.SQL { return items[i] })
	if v.positions {
		list = fill("$1, v.pos", list)
	}
	sql := fill("SELECT $1 FROM $2 AS v", list, remote.Text(r.define(v.create)))
	if !v.varies {
		return sql, nil
	}
	from, err := r.selectLookup(constants)
	return fill("$1 LEFT JOIN $2 ON v.file = d.file", sql, broadcast(from, "d")), err
}

// identical tells -0 from 0.
func identical(a, b types.Value) bool { return a == b && 1/a.Float == 1/b.Float }

// broadcast is an item for FROM that Spark sends to every task, so that the other side of a join stays where it is.
func broadcast(selection remote.SQL, alias string) remote.SQL {
	return fill("(SELECT /*+ BROADCAST(b) */ * FROM ($1) AS b) AS "+alias, selection)
}

// converted brings a file's column to its table's type.
func converted(sql remote.SQL, stored, declared, term types.Type) remote.SQL {
	misfit := raise(sqlerr.DataCorrupted, "a value in a file does not fit the declared type "+declared.FullName())
	if kindOf(stored) == bytesKind && kindOf(declared) != bytesKind {
		sql = fill("if(NOT is_valid_utf8(string($1)), "+misfit+", string($1))", sql)
	}
	switch length, limited := declared.Length(); {
	case limited && stored != declared:
		return fill(fmt.Sprintf("if(char_length(rtrim($1)) > %d, %s, %s)", length, misfit, fitted("$1", declared)), sql)
	case kindOf(stored) == numericKind && shapeOfType(stored).scale == shapeOfType(term).scale:
		return sql // a cast would keep filters from the file's statistics
	case typeName(stored) == typeName(term):
		return sql
	}
	return cast(sql, term)
}

func (v *view) schema() string {
	var columns []string
	for _, origin := range v.files[0].Origins {
		if column := quoteName(origin.Name) + " " + typeName(origin.Type); origin.Stored && !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	if columns == nil {
		return "unread INT"
	}
	return strings.Join(columns, ", ")
}

func (v *view) selectList() []string {
	items := []string{"1 AS one"}
	for column, origin := range v.files[0].Origins {
		if origin.Stored {
			items = append(items, quoteName(origin.Name)+" AS "+columnName(column))
		}
	}
	if v.varies {
		items = append(items, "_metadata.file_path AS file")
	}
	if v.positions && tellsPositions(v.files[0]) {
		items = append(items, "_metadata.row_index AS pos")
	} else if v.positions {
		items = append(items, "bigint(NULL) AS pos")
	}
	return items
}

func tellsPositions(f table.StoredFile) bool { return f.Format == "parquet" }

func (v *view) create(ctx context.Context, session *connect.Session, name string, _ table.Account) error {
	if v.buckets.Count > 0 {
		if created, err := v.createBucketed(ctx, session, name); created || err != nil {
			return err
		}
	}
	patterns := make([]string, len(v.locations))
	for i, at := range v.locations {
		patterns[i] = at.pattern()
	}
	return session.CreateView(ctx, name, connect.Files(v.files[0].Format, v.schema(), patterns).Select(v.selectList()))
}
