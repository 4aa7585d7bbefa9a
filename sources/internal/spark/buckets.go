package spark

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/spark/connect"
)

// adoptBuckets has a set declare its table's buckets, if their keys are stored as the types that were hashed.
// Only one view can have them, so it gives the files one schema where Spark's readers allow.
func (r *relation) adoptBuckets(set *fileSet, export *table.Export) error {
	if export.Buckets.Count == 0 || len(set.files) == 0 || len(set.files) < len(export.Files) {
		return nil
	}
	unified := *set
	unified.files = withOneSchema(set.files)
	views, err := r.viewsOf(unified)
	if err != nil || len(views) > 1 || bucketPattern(views[0].locations) == "" {
		return err
	}
	for _, k := range export.Buckets.Columns {
		unlike := func(f table.StoredFile) bool {
			return !f.Origins[k].Stored || f.Origins[k].Type != set.columns[k].declared
		}
		if slices.ContainsFunc(set.files, unlike) {
			return nil
		}
	}
	*set, set.buckets = unified, export.Buckets
	return r.checkBuckets(export)
}

// withOneSchema has each file read a column as the one that stores it widest does. Where it is missing, Spark reads nulls.
func withOneSchema(files []table.StoredFile) []table.StoredFile {
	widest := slices.Clone(files[0].Origins)
	for _, f := range files {
		for i, o := range f.Origins {
			if readsAs(widest[i], o) {
				widest[i] = o
			}
		}
	}
	files = slices.Clone(files)
	for n := range files {
		files[n].Origins = slices.Clone(files[n].Origins)
		for i, o := range files[n].Origins {
			if readsAs(o, widest[i]) {
				files[n].Origins[i] = widest[i]
			}
		}
	}
	return files
}

// readsAs reports whether Spark gives a column's values when it is told that they are stored as another's are.
func readsAs(o, told table.Origin) bool {
	from, to := shapeOfType(o.Type), shapeOfType(told.Type)
	switch {
	case !told.Stored || !o.Stored:
		return told.Stored && o.Missing
	case o.Name != told.Name || kindOf(o.Type) != kindOf(told.Type):
		return false
	case o.Type.IsInteger():
		return o.Type.Size() <= told.Type.Size()
	}
	return kindOf(o.Type) == numericKind && o.Type != types.Numeric && from.scale == to.scale && from.whole <= to.whole
}

// checkBuckets has Spark test, before the query, the files whose buckets are not yet proven. It trusts those that it is told of.
func (r *relation) checkBuckets(export *table.Export) error {
	open := slices.DeleteFunc(slices.Clone(export.Files), func(f table.ExportedFile) bool { return f.Claim == nil })
	if len(open) == 0 {
		return nil
	}
	var set fileSet
	for _, f := range open {
		set.files = append(set.files, table.StoredFile{Path: f.Path, Format: f.Format})
	}
	var keys []string
	for _, k := range export.Buckets.Columns {
		keys = append(keys, set.addColumn(r.columns[k].declared, func(i int) table.Origin { return open[i].Origins[k] }))
	}
	place, bucket := set.addNumber(func(i int) int64 { return int64(i) }), set.addNumber(func(i int) int64 { return int64(open[i].Bucket) })
	rows, err := r.selectFiles(set)
	firstFalse := fill(fmt.Sprintf("SELECT min(%s) FROM ($1) WHERE pmod(hash(%s), %d) <> %s",
		place, strings.Join(keys, ", "), export.Buckets.Count, bucket), rows)
	r.check = func(ask func(remote.SQL) (types.Value, error)) error {
		for _, f := range open {
			if err := f.Claim.Refuted(); err != nil {
				return err
			}
		}
		switch found, err := ask(firstFalse); {
		case err != nil:
			return err
		case !found.Null && uint64(found.Int) >= uint64(len(open)):
			return malformed("it names a file that it was not given")
		case !found.Null:
			return open[found.Int].Claim.Record(false)
		}
		for _, f := range open {
			_ = f.Claim.Record(true) // only a false claim gives an error
		}
		return nil
	}
	return err
}

// createBucketed is false if Spark's catalog refuses the table, or its pattern finds other files. The buckets then go undeclared.
func (v *view) createBucketed(ctx context.Context, session *connect.Session, name string) (created bool, _ error) {
	// Only a table can have buckets, and every client sees it. The view keeps what it needs, so the table goes at once.
	declared := "pail_" + strings.ToLower(rand.Text())
	keys := make([]string, len(v.buckets.Columns))
	for i, column := range v.buckets.Columns {
		keys[i] = quoteName(v.files[0].Origins[column].Name)
	}
	defer session.CleanUp(ctx, connect.SQL("DROP TABLE IF EXISTS "+declared))
	err := session.Run(ctx, connect.SQL(fmt.Sprintf("CREATE TABLE %s (%s) USING %s CLUSTERED BY (%s) INTO %d BUCKETS LOCATION %s",
		declared, v.schema(), v.files[0].Format, strings.Join(keys, ", "), v.buckets.Count, quoteText(bucketPattern(v.locations)))))
	var found []string
	if err == nil {
		found, err = session.InputFiles(ctx, connect.Table(declared))
	}
	if _, refused := errors.AsType[*connect.Error](err); refused || err == nil && !areJust(found, v.locations) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, session.CreateView(ctx, name, connect.Table(declared).Select(v.selectList()))
}

// areJust reports whether some URIs are those of some files, and no others.
func areJust(uris []string, files []location) bool {
	found := map[string]bool{}
	for _, uri := range uris {
		plain, _ := url.PathUnescape(uri) // a malformed one is no file's
		if local, ok := strings.CutPrefix(plain, "file:"); ok {
			plain = "/" + strings.TrimLeft(local, "/")
		}
		found[plain] = true
	}
	return len(uris) == len(files) && !slices.ContainsFunc(files, func(f location) bool { return !found[f.system+f.path] })
}

// unspellable is what Hadoop does not let a list of alternatives escape.
var unspellable = regexp.MustCompile(`[\\{}[\]*?,]`)

// bucketPattern is a table's one location, which matches some files and seldom any other. It is empty if none can.
func bucketPattern(files []location) string {
	paths, folder := make([]string, len(files)), ""
	for i, f := range files {
		if f.system != files[0].system || strings.Contains(f.path, ":") {
			return ""
		}
		if paths[i] = unspellable.ReplaceAllString(f.path, "?"); i == 0 {
			folder = paths[0]
		}
		for !strings.HasSuffix(folder, "/") || !strings.HasPrefix(paths[i], folder) {
			folder = folder[:len(folder)-1]
		}
	}
	for i := range paths {
		paths[i] = paths[i][len(folder):]
	}
	return files[0].root() + folder + "{" + strings.Join(paths, ",") + "}"
}
