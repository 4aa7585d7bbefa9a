// Package copyto is the target of COPY TO: a folder of Parquet files, named, partitioned and bucketed as Spark does.
package copyto

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/parquet/write"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/tableformat/folder"
)

// Folder implements table.Target. Without partitions it has one file for each bucket that has rows, which all workers add to.
type Folder struct {
	// Order is that in which the rows must come. The rules do not ask for it, since a write that sorts begins
	// another file when memory runs out, and so the query must sort instead, which can spill.
	Order []table.SortKey

	options
	location, job string
	columns       []table.Column
	// stored are the columns of the files, and sources their places among the columns. schema is nil while some are unmeasured.
	stored  []write.Column
	sources []int
	schema  *write.Schema
	staging storage.Staging

	mu    sync.Mutex
	files []*file
	// shared are those that all workers add to, by their buckets.
	shared map[int64]*file
}

// Begin claims the folder of a COPY, whose query has some columns. Close must follow.
func Begin(ctx context.Context, stores storage.Store, location string, columns []table.Column, c *statement.CopyParquet) (_ *Folder, err error) {
	f := &Folder{location: location, job: storage.NewJob(c.Overwrite), columns: columns, shared: map[int64]*file{}}
	if f.options, err = parseOptions(location, columns, c.Layout); err != nil {
		return nil, err
	}
	f.Order = f.order
	for i, column := range columns {
		if !slices.Contains(f.partitions, i) {
			f.stored, f.sources = append(f.stored, storedAs(column, i, c.Query)), append(f.sources, i)
		}
	}
	if err := f.makeSchema(); err != nil {
		return nil, err
	}
	stager, ok := storage.As[storage.Stager](stores, location)
	if !ok {
		return nil, sqlerr.Unsupported("writing to %q", location)
	}
	stage := stager.Stage
	if c.Overwrite {
		stage = stager.StageReplacement
	}
	if f.staging, err = stage(ctx, location); err != nil {
		return nil, err
	}
	return f, nil
}

func storedAs(c table.Column, place int, q *plan.Query) write.Column {
	if c.Type == types.JSONB {
		if nested, ok := write.NestedColumn(c.Name, q.ShapeOf(place)); ok {
			return nested
		}
	}
	return write.Column{Name: c.Name, Type: c.Type}
}

// makeSchema also refuses a type before any row is computed. Until the numerics are measured, any decimal stands for them.
func (f *Folder) makeSchema() error {
	columns := slices.Clone(f.stored)
	for i, c := range columns {
		if isUnmeasured(c.Type) {
			columns[i].Type = withElement(c.Type, types.NumericOf(write.MaxDigits, 0))
		}
	}
	schema, err := write.NewSchema(columns)
	if !slices.ContainsFunc(f.stored, func(c write.Column) bool { return isUnmeasured(c.Type) }) {
		f.schema = schema
	}
	return err
}

// OmitLayout has the files say nothing of their layout, as those of other writers do not.
func (f *Folder) OmitLayout() { f.encoding.Layout = "" }

// Name implements table.Target.
func (f *Folder) Name() string { return f.location }

// Columns implements table.Target.
func (f *Folder) Columns() []table.Column { return f.columns }

// Rules implements table.Target.
func (f *Folder) Rules() table.WriteRules {
	rules := table.WriteRules{Buckets: f.buckets, Fanout: true, KeepsArrival: true}
	for _, column := range f.partitions {
		rules.Partitioning = append(rules.Partitioning, table.PartitionKey{Column: column})
	}
	return rules
}

// Create implements table.Target. There may be more partitions than a process can have files open, so theirs are not shared.
func (f *Folder) Create(tuple []types.Value) (table.FileWriter, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	bucket, ending := int64(0), "-c000"
	if f.buckets.Count > 0 {
		bucket = tuple[len(tuple)-1].Int
		ending = fmt.Sprintf("_%05d.c000", bucket)
	}
	if known := f.shared[bucket]; known != nil {
		return known, nil
	}
	created, number, subfolder := &file{sources: f.sources, shared: f.partitions == nil}, 0, ""
	if !created.shared {
		number = len(f.files)
	}
	for k, column := range f.partitions {
		subfolder += folder.PartitionName(f.columns[column], tuple[k]) + "/"
	}
	created.name = fmt.Sprintf("%spart-%05d-%s%s%s.parquet", subfolder, number, f.job, ending, f.encoding.Suffix())
	path := filepath.Join(f.staging.Folder(), created.name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, storage.Failure("create a folder in", f.location, err)
	}
	output, err := storage.Disk{}.Create(path)
	if err != nil {
		return nil, err
	}
	created.output, created.writer = output, f.schema.NewWriter(output.Writer, path, &f.encoding)
	f.files = append(f.files, created)
	if created.shared {
		f.shared[bucket] = created
	}
	return created, nil
}

// Remove implements table.Target.
func (*Folder) Remove(context.Context, iter.Seq[int64]) error {
	return sqlerr.Unsupported("removing rows from a folder")
}

// Publish finishes the files, and only then lets readers see them. With no rows, it writes one file to hold the columns.
func (f *Folder) Publish(ctx context.Context) error {
	if len(f.files) == 0 {
		if _, err := f.Create(append(slices.Repeat([]types.Value{types.Null}, len(f.partitions)), types.Value{Int: 0})); err != nil {
			return err
		}
	}
	var names []string
	for _, file := range f.files {
		if err := file.finish(); err != nil {
			return err
		}
		names = append(names, file.name)
	}
	slices.Sort(names)
	return f.staging.Publish(ctx, f.job, names)
}

// Close removes what was not published. No worker may still be writing.
func (f *Folder) Close() {
	for _, file := range f.files {
		if file.output != nil {
			file.output.Abandon()
		}
	}
	f.staging.Close()
}

// file implements table.FileWriter. A shared one stays open until the folder is published.
type file struct {
	// name is its path within the folder.
	name    string
	sources []int
	shared  bool

	mu sync.Mutex
	// output and writer are nil once it is finished.
	output *storage.Output
	writer *write.Writer
	// err keeps other workers from adding to a row group that has failed.
	err error
}

func (f *file) Write(columns []*vector.Vector, rows []uint32) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err == nil {
		f.err = f.writer.WriteRowGroup(func(i int) (*vector.Vector, []uint32) { return columns[f.sources[i]], rows })
	}
	return f.err
}

func (f *file) Close() error {
	if f.shared {
		return nil
	}
	return f.finish()
}

func (f *file) finish() error {
	if f.output == nil {
		return nil
	}
	err := cmp.Or(f.writer.Close(), f.output.Finish())
	f.output, f.writer = nil, nil
	return err
}
