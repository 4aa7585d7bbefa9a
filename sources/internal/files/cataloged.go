package files

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/metacache"
	"github.com/pail/pail/sources/internal/prune"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/tableformat"
	"github.com/pail/pail/sources/internal/tableformat/folder"
)

// Cataloged is a table whose columns and partitions come from a catalog, such as a Hive Metastore. Unlisted folders are ignored.
type Cataloged struct {
	// Declaration has the columns, of which the last Keys are those of the partitions.
	Declaration
	Keys int
	// ID tells the table from all others of all catalogs.
	ID      string
	Catalog Catalog
	// Shallow leaves out the files in a partition's subfolders.
	Shallow bool
	// Defaulted are the columns that have a default value, so that they cannot be read as null from a file that lacks them.
	Defaulted []int
}

// Catalog is what is asked about a Cataloged table once a scan is planned.
type Catalog interface {
	// Partitions returns at least those that a selection keeps. A table with no keys has one.
	Partitions(context.Context, Selection) ([]Partition, error)
	// Distinct estimates how many values each column has. It is 0 for a column of which nothing is known, and may be nil.
	Distinct(context.Context) []float64
}

// Selection chooses partitions.
type Selection struct {
	// Filter numbers the Keys from 0. It is nil if all are wanted.
	Filter table.Predicate
	Keys   []table.Column
}

// Keeps is false if no row of a partition can pass the filter. A value that does not fit its type is kept, and fails the read.
func (s Selection) Keeps(values []folder.Partition) bool {
	return prune.MayMatch(s.Filter, s.Keys, func(key int) *prune.Range {
		if key < len(values) {
			if value, err := values[key].Parse(s.Keys[key].Type, ""); err == nil {
				return new(prune.Exactly(value))
			}
		}
		return &prune.Range{}
	})
}

// Partition is a folder whose rows all have some values.
type Partition struct {
	// Location is as storage.Locate gives it.
	Location string
	Values   []folder.Partition
	// Options stand in place of the table's, if its files have another format or layout.
	Options []statement.Option
}

// listedPartition has its files.
type listedPartition struct {
	Partition
	files []storage.File
}

// catalogedTable implements table.Table and table.Exporter.
type catalogedTable struct {
	*folderReading
	Cataloged
	at tableformat.Location
	// scanned has what is left of the table under each filter on its keys.
	scanned  map[string]*fileTable
	distinct []float64
}

// OpenCataloged returns a table that has asked for no partition yet.
func (s *Statement) OpenCataloged(c Cataloged) (table.Table, error) { return s.openCataloged(c) }

func (s *Statement) openCataloged(c Cataloged) (*catalogedTable, error) {
	options, at, err := s.parse(c.Declaration)
	if err != nil {
		return nil, err
	}
	options.cataloged = true
	reading := &folderReading{statement: s, declaration: c.Declaration, options: options, template: s.newTable(c.Name, options)}
	t := &catalogedTable{folderReading: reading, Cataloged: c, at: at, scanned: map[string]*fileTable{}}
	t.template.identity = fmt.Sprint(c.ID, t.key(), t.template.corrupt, t.template.missing)
	_, _, err = options.Keys(c.Columns)
	return t, err
}

// CatalogedVersion is Version for such a table.
func (s *Statement) CatalogedVersion(c Cataloged) (string, error) {
	t, err := s.openCataloged(c)
	if err != nil {
		return "", err
	}
	partitions, err := t.list(s.ctx, Selection{})
	return t.Identity() + digestOf(partitions, true), err
}

func digestOf(partitions []listedPartition, withFiles bool) string {
	digest := sha256.New()
	for _, p := range partitions {
		_, _ = fmt.Fprintf(digest, "%#v\n", p.Partition)
		if withFiles {
			_, _ = fmt.Fprintf(digest, "%#v\n", p.files)
		}
	}
	return string(digest.Sum(nil))
}

func (t *catalogedTable) Name() string            { return t.declaration.Name }
func (t *catalogedTable) Identity() string        { return t.template.identity }
func (t *catalogedTable) Columns() []table.Column { return t.declaration.Columns }

func (t *catalogedTable) Scan(ctx context.Context, request table.Request) (*table.Scan, error) {
	pruned, err := t.filtered(ctx, request.Filter)
	if err != nil {
		return nil, err
	}
	scan, err := pruned.Scan(ctx, request)
	if err != nil {
		return nil, err
	}
	scan.ProjectionSensitive = scan.ProjectionSensitive || pruned.mixedFormats
	if t.distinct == nil {
		t.distinct = make([]float64, len(t.Columns()))
		copy(t.distinct, t.Catalog.Distinct(ctx))
	}
	// Footers count the values of each block, and cannot tell how many the blocks share. A catalog has counted them all.
	for i, column := range request.Columns {
		if stats := &scan.Statistics[i]; t.distinct[column] > 0 && column < t.firstKey() {
			stats.Distinct = min(t.distinct[column], possibleValues(t.Columns()[column].Type, *stats, scan.Rows))
		}
	}
	return scan, nil
}

func (t *catalogedTable) Export(ctx context.Context, request table.Request) (*table.Export, error) {
	pruned, err := t.filtered(ctx, request.Filter)
	if err != nil {
		return nil, err
	}
	return pruned.Export(ctx, request)
}

func (t *catalogedTable) firstKey() int { return len(t.Columns()) - t.Keys }

// filtered returns the table of the partitions that a filter leaves.
func (t *catalogedTable) filtered(ctx context.Context, filter table.Predicate) (*fileTable, error) {
	selection, tested := Selection{Keys: t.Columns()[t.firstKey():]}, false
	filter = prune.Renumber(filter, func(column int) int {
		tested = tested || column >= t.firstKey()
		return column - t.firstKey()
	})
	if tested {
		selection.Filter = filter
	}
	name := fmt.Sprintf("%#v", selection.Filter)
	if known := t.scanned[name]; known != nil {
		return known, nil
	}
	partitions, err := t.list(ctx, selection)
	if err != nil {
		return nil, err
	}
	pruned := t.template
	if pruned.state, err = t.stateOf(ctx, partitions); err != nil {
		return nil, err
	}
	t.scanned[name] = &pruned
	return &pruned, nil
}

// list returns the partitions that a selection keeps. For a transaction it lists all of them once, so that each statement sees the same.
func (t *catalogedTable) list(ctx context.Context, selection Selection) (partitions []listedPartition, err error) {
	pins := t.statement.pins
	all, pinned := pins.partitions[t.ID]
	if !pinned && !pins.lasting && selection.Filter != nil {
		return t.listAnew(ctx, selection)
	}
	if !pinned {
		if all, err = t.listAnew(ctx, Selection{}); err != nil {
			return nil, err
		}
		pins.partitions[t.ID] = all
	}
	return slices.DeleteFunc(slices.Clone(all), func(p listedPartition) bool { return !selection.Keeps(p.Values) }), nil
}

func (t *catalogedTable) listAnew(ctx context.Context, selection Selection) (listed []listedPartition, _ error) {
	if !selection.Keeps(nil) {
		return nil, nil
	}
	partitions, err := t.Catalog.Partitions(ctx, selection)
	if err != nil {
		return nil, err
	}
	var folders []string
	owners := map[string][]int{}
	for _, p := range partitions {
		if selection.Keeps(p.Values) {
			owners[p.Location] = append(owners[p.Location], len(listed))
			folders, listed = append(folders, p.Location), append(listed, listedPartition{Partition: p})
		}
	}
	found, err := folder.Open(t.statement.opener.env, t.at).ListFolders(ctx, folders, selection.Filter == nil)
	if err != nil {
		return nil, err
	}
	for _, f := range found {
		at := f.Path
		for depth := 0; owners[at] == nil && storage.Parent(at) != at && (depth == 0 || !t.Shallow); depth++ {
			at = storage.Parent(at)
		}
		for _, owner := range owners[at] {
			listed[owner].files = append(listed[owner].files, f)
		}
	}
	return listed, t.statement.pins.memory.Reserve(listedBytes * int64(len(found)+len(listed)))
}

// stateOf describes the files of some partitions, unless the cache has their state.
func (t *catalogedTable) stateOf(ctx context.Context, partitions []listedPartition) (*state, error) {
	listing := folder.Listing{Base: t.at.Path}
	for _, p := range partitions {
		listing.Files = append(listing.Files, p.files...)
	}
	cache, key := t.statement.opener.env.Cache, stateKey{table: t.key(), part: fmt.Sprint(t.Defaulted) + digestOf(partitions, false)}
	if known, _ := metacache.Get[*state](cache, key); known != nil && slices.Equal(known.listing.Files, listing.Files) {
		return known, nil
	}
	files, options, mixed, err := t.describePartitions(ctx, partitions)
	if err != nil {
		return nil, err
	}
	s, err := newState(listing, files, nil, t.Columns(), options)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		for _, column := range t.Defaulted {
			if f.err == nil && f.sources[column].column < 0 {
				return nil, sqlerr.Unsupported("reading file %q, which lacks column %q of table %q, with the default of an Avro schema",
					f.stored.Path, t.Columns()[column].Name, t.Name())
			}
		}
	}
	s.mixedFormats = mixed
	if s.cacheable() {
		metacache.Put(cache, key, s, s.bytes())
	}
	return s, nil
}

// describePartitions returns the files, and the table's options without any layout that some partition lacks.
func (t *catalogedTable) describePartitions(ctx context.Context, partitions []listedPartition) (files []*dataFile, options tableOptions, mixed bool, err error) {
	type group struct {
		options []statement.Option
		files   []*dataFile
	}
	var groups []group
	for _, p := range partitions {
		g := slices.IndexFunc(groups, func(g group) bool { return slices.Equal(g.options, p.Options) })
		if g < 0 && len(p.files) > 0 {
			g, groups = len(groups), append(groups, group{options: p.Options})
		}
		for _, stored := range p.files {
			f := &dataFile{stored: stored, folders: p.Values, mark: fmt.Sprintf("%q", p.Options)}
			files, groups[g].files = append(files, f), append(groups[g].files, f)
		}
	}
	options = t.options
	for _, g := range groups {
		own := t.options
		if g.options != nil {
			if own, _, err = t.statement.parse(Declaration{Options: g.options}); err != nil {
				return nil, options, false, err
			}
			options.BucketedBy, options.SortedBy, mixed = nil, nil, mixed || own.Traits().ProjectionSensitive
		}
		reading := t.statement.opener.readingOf(&own, t.Columns()[:t.firstKey()])
		if err := t.statement.describeAll(ctx, reading, g.files); err != nil {
			return nil, options, false, err
		}
	}
	return files, options, mixed, nil
}
