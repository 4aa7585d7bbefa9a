package files

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/coerce"
	"github.com/pail/pail/sources/internal/prune"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/tableformat/folder"
)

// A large table's columns are those of a sample of its files. Each scan then lists and describes only the partitions that its
// filter leaves. If their files bring a new column or a wider type, the scan fails with errColumnsChanged, the files that showed
// it join the sample for good, and the statement is bound again. So a statement sees every column of the files that it reads.

const (
	// A sample has the first file of up to sampledFolders folders, and sampledFiles others.
	sampledFolders = 12
	sampledFiles   = 4
	// A minimal sample, for listing columns, has only the first file and the last.
	minimalFiles = 2
	// maxRebinds is how often a statement learns from its scans before it reads all footers instead.
	maxRebinds = 3
)

var errColumnsChanged = sqlerr.New(sqlerr.SerializationFailure, "the columns of a table changed while the statement was planned").
	WithHint("Run the statement again.")

// sampling is how far a statement relies on samples.
type sampling struct {
	// used is set once a table's columns have come from a sample. off forbids sampling.
	// whole also makes a table with declared columns list all its files when it is opened.
	used, off, whole bool
	// minimal is set if the statement needs only the columns, and of very many tables.
	minimal bool
	rebinds int
}

// ReadAllFooters makes the statement list and describe each table whole.
func (s *Statement) ReadAllFooters() { s.sampling.off, s.sampling.whole = true, true }

// SampleMinimally makes the statement take the columns of any table from as few footers as can give them. It must not scan.
func (s *Statement) SampleMinimally() { s.sampling.minimal = true }

// Sampled reports whether the columns of a table that the statement has opened came from a sample.
func (s *Statement) Sampled() bool { return s.sampling.used }

// Reconsider reports whether opening the tables again may fix an error.
// An error about a name or a type is final only once all the footers have been read.
func (s *Statement) Reconsider(err error) bool {
	e := sqlerr.From(err)
	switch class := string(e.Code[:2]); {
	case e.Message == errColumnsChanged.Message:
		s.sampling.rebinds++
		s.sampling.off = s.sampling.rebinds >= maxRebinds
	case class == "42" && e.Code != sqlerr.UndefinedTable && e.Code != sqlerr.InsufficientPrivilege, class == "22":
		s.sampling.off = true
	default:
		return false
	}
	s.sampling.used = false
	return true
}

// sampledTable implements table.Table and table.Exporter.
type sampledTable struct {
	*folderReading
	columns []table.Column
	// sample is nil if the columns are declared.
	sample *state
	// keys gives the column of each key that the sample's folders have.
	keys map[string]int
	// scanned has what is left of the table under each filter on those keys.
	scanned map[string]*fileTable
}

func (r *folderReading) openSampled(listing folder.Listing) (table.Table, error) {
	t := &sampledTable{folderReading: r, columns: slices.Clone(r.declaration.Columns), keys: map[string]int{}, scanned: map[string]*fileTable{}}
	listing.Files = r.chooseSample(listing)
	var match matcher = declaredColumns(t.columns)
	if len(t.columns) == 0 {
		sample, err := r.open(r.statement.ctx, "sample", listing, nil)
		if err != nil {
			return nil, err
		}
		t.sample, t.columns, match, r.statement.sampling.used = sample.state, sample.columns, sample.inferred, true
	}
	for _, f := range listing.Files {
		for _, p := range folder.Partitions(listing.Base, f.Path) {
			if column := match.ofFolder(p.Key); column >= 0 {
				t.keys[p.Key] = column
			}
		}
	}
	for i := 0; t.sample == nil && i < len(t.columns); i++ {
		lacks := func(f storage.File) bool { return !hasKey(folder.Partitions(listing.Base, f.Path), t.columns[i].Name) }
		t.columns[i].FromFolder = !slices.ContainsFunc(listing.Files, lacks)
	}
	return t, nil
}

// chooseSample picks some of a listing's files, and adds those that earlier scans have found to differ from them.
func (r *folderReading) chooseSample(listing folder.Listing) []storage.File {
	sample := baseSample(listing)
	if r.statement.sampling.minimal {
		sample = folder.Spread(sample, minimalFiles)
	}
	if len(r.declaration.Columns) > 0 {
		return sample
	}
	s := r.statement
	for _, path := range s.opener.config.Samples.Of(r.options.Location) {
		if !strings.HasPrefix(path, listing.Base+"/") || r.folder.Allowed.Check(s.opener.env.Store, path) != nil {
			continue
		}
		if entry, err := s.opener.env.Store.Stat(s.ctx, path); err == nil && !entry.Folder && entry.Size > 0 {
			sample = append(sample, entry.File)
		}
	}
	return sortedFiles(sample)
}

func baseSample(listing folder.Listing) []storage.File {
	firsts := slices.CompactFunc(slices.Clone(listing.Files), func(a, b storage.File) bool { return storage.Parent(a.Path) == storage.Parent(b.Path) })
	return sortedFiles(slices.Concat(folder.Spread(firsts, sampledFolders), folder.Spread(listing.Files, sampledFiles)))
}

func sortedFiles(files []storage.File) []storage.File {
	slices.SortStableFunc(files, func(a, b storage.File) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(files, func(a, b storage.File) bool { return a.Path == b.Path })
}

func sameColumns(a, b []table.Column) bool {
	return slices.EqualFunc(a, b, func(x, y table.Column) bool { return x.Name == y.Name && x.Type == y.Type })
}

// learn makes later samples give the columns of a state that has all of a table's files.
func (r *folderReading) learn(all *state) {
	// The first file is in every sample, whichever others are.
	files := all.inPathOrder()
	r.statement.opener.config.Samples.Replace(r.options.Location, wideningFiles(files[:min(len(files), 1)], files))
}

// wideningFiles returns the paths of the files that add a column or widen a type, given a sample and the files before them.
func wideningFiles(sample, files []*dataFile) (paths []string) {
	seen, sample := map[string]bool{}, slices.Clone(sample)
	columns := inferColumns(sample).columns
	for _, f := range files {
		if shape := f.shape(); f.err == nil && !seen[shape] {
			seen[shape] = true
			if wider := inferColumns(append(sample, f)).columns; !sameColumns(wider, columns) {
				sample, columns, paths = append(sample, f), wider, append(paths, f.stored.Path)
			}
		}
	}
	return paths
}

// shape is equal for files that contribute the same to a table's inferred columns.
func (f *dataFile) shape() string {
	text := []byte(f.recordedLayout())
	for i, c := range f.ownColumns() {
		text = fmt.Appendf(text, "%q %d %d %d %t ", c.Name, c.Type.ID, c.Type.Elem, c.Type.Modifier(), f.lacksValues(i))
	}
	for _, p := range f.folders {
		text = fmt.Appendf(text, "%q %t %d ", p.Key, p.Null, folderType([]string{p.Text}).ID)
	}
	return string(text)
}

func (t *sampledTable) Name() string            { return t.declaration.Name }
func (t *sampledTable) Columns() []table.Column { return t.columns }

// Identity has the columns too, since another statement may change the sample between two uses of the table in this one.
func (t *sampledTable) Identity() string {
	return fmt.Sprint(t.key(), t.template.corrupt, t.template.missing, readingKey(t.columns, &t.options))
}

func (t *sampledTable) Scan(ctx context.Context, request table.Request) (*table.Scan, error) {
	pruned, err := t.filtered(ctx, request.Filter)
	if err != nil {
		return nil, err
	}
	return pruned.Scan(ctx, request)
}

func (t *sampledTable) Export(ctx context.Context, request table.Request) (*table.Export, error) {
	pruned, err := t.filtered(ctx, request.Filter)
	if err != nil {
		return nil, err
	}
	return pruned.Export(ctx, request)
}

// filtered returns the table of the partitions that a filter leaves.
func (t *sampledTable) filtered(ctx context.Context, filter table.Predicate) (*fileTable, error) {
	var pruner folder.Pruner
	name := ""
	if p := t.newPruner(filter); p != nil {
		pruner, name = p, fmt.Sprintf("%#v", p.filter)
	}
	if known := t.scanned[name]; known != nil {
		return known, nil
	}
	listing, err := t.folder.List(ctx, pruner)
	if err != nil {
		return nil, err
	}
	pruned, err := t.open(ctx, partOf(listing), listing, t.sample)
	if err != nil {
		return nil, err
	}
	if !sameColumns(pruned.columns, t.columns) {
		t.statement.opener.config.Samples.Add(t.options.Location, wideningFiles(t.sample.inPathOrder(), pruned.inPathOrder()))
		return nil, errColumnsChanged
	}
	t.scanned[name] = pruned
	return pruned, nil
}

// partitionPruner implements folder.Pruner.
type partitionPruner struct {
	table *sampledTable
	// filter tests only the columns in tested, which folders give.
	filter table.Predicate
	tested []int
}

// newPruner returns nil if a filter says nothing of the folders.
func (t *sampledTable) newPruner(filter table.Predicate) *partitionPruner {
	p := &partitionPruner{table: t}
	p.filter = prune.Renumber(filter, func(column int) int {
		for _, keyed := range t.keys {
			if keyed == column {
				p.tested = append(p.tested, column)
				return column
			}
		}
		return -1
	})
	if p.tested == nil {
		return nil
	}
	return p
}

func (p *partitionPruner) find(partitions []folder.Partition, column int) (folder.Partition, bool) {
	for _, partition := range slices.Backward(partitions) {
		if keyed, ok := p.table.keys[partition.Key]; ok && keyed == column {
			return partition, true
		}
	}
	return folder.Partition{}, false
}

func (p *partitionPruner) KeepsAllBelow(partitions []folder.Partition) bool {
	return !slices.ContainsFunc(p.tested, func(column int) bool { _, found := p.find(partitions, column); return !found })
}

// Keeps prunes only by values that the column's type holds exactly. Any other folder is read, and then widens the type or fails.
func (p *partitionPruner) Keeps(partitions []folder.Partition) bool {
	t := p.table
	return prune.MayMatch(p.filter, t.columns, func(column int) *prune.Range {
		partition, found := p.find(partitions, column)
		wanted := t.columns[column].Type
		if !found || folder.IsNullWord(partition.Text) {
			return &prune.Range{}
		}
		if !partition.Null && wanted != types.Text && t.sample != nil && t.sample.inferred.typedByFolders[column] &&
			coerce.Widen(folderType([]string{partition.Text}), wanted) != wanted {
			return &prune.Range{}
		}
		value, err := partition.Parse(wanted, "")
		if err != nil {
			return &prune.Range{}
		}
		return new(prune.Exactly(value))
	})
}
