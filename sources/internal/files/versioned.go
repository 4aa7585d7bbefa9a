package files

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/coerce"
	"github.com/pail/pail/sources/internal/fileoptions"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/metacache"
	"github.com/pail/pail/sources/internal/prune"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/tableformat"
)

// versionedTable is a table format's version as one statement reads it. A scan is that of
// the files which the metadata does not rule out, so the others are never touched.
type versionedTable struct {
	statement *Statement
	version   tableformat.Version
	options   tableOptions
	// template lacks its state.
	template fileTable
	columns  []table.Column
	// fields has, for each of the columns, the version's that has the same values, or -1.
	fields []int
	// states are by the key of their files.
	states map[string]*state
}

// OpenVersion returns the table of a version. Declared columns, if there are any, are found by name.
// With table.RowID among them it is read in order to be changed, and so skips no bad file.
func (s *Statement) OpenVersion(name string, version tableformat.Version, declared []table.Column) table.Table {
	if slices.Contains(declared, table.RowID()) {
		return s.openVersion(name, version, declared, skipNothing())
	}
	return s.openVersion(name, version, declared, tableOptions{})
}

// OpenWhole is OpenVersion for rows that are to replace their files. No setting makes it skip a bad one, which would lose it for good.
func (s *Statement) OpenWhole(name string, version tableformat.Version) table.Table {
	return s.openVersion(name, version, nil, skipNothing())
}

func skipNothing() tableOptions {
	return tableOptions{Options: fileoptions.Options{IgnoreCorrupt: new(false), IgnoreMissing: new(false)}}
}

func (s *Statement) openVersion(name string, version tableformat.Version, declared []table.Column, options tableOptions) *versionedTable {
	s = s.Through(version.Store())
	own := version.Columns()
	if len(declared) == 0 {
		declared = own
	}
	t := &versionedTable{statement: s, version: version, template: s.newTable(name, options), columns: slices.Clone(declared), states: map[string]*state{}}
	t.options.Format, t.options.TrustLayout = options.Format, options.TrustLayout || version.Trusted()
	format.Shorten(t.columns)
	for _, c := range t.columns {
		f := format.FindColumn(own, c.Name)
		if f >= 0 && own[f].Type != c.Type && !(coerce.Readable(own[f].Type, c.Type) && coerce.SameValues(own[f].Type, c.Type)) {
			f = -1
		}
		t.fields = append(t.fields, f)
	}
	t.template.location = version.Location().Path
	t.template.identity = s.opener.scope + fmt.Sprint(version.ID(), t.readingKey(), t.template.corrupt, t.template.missing)
	return t
}

func (t *versionedTable) readingKey() string {
	return fmt.Sprint(readingKey(t.columns, &tableOptions{}), t.options.TrustLayout)
}

func (t *versionedTable) Name() string            { return t.template.name }
func (t *versionedTable) Identity() string        { return t.template.identity }
func (t *versionedTable) Columns() []table.Column { return t.columns }

func (t *versionedTable) Scan(ctx context.Context, request table.Request) (*table.Scan, error) {
	pruned, err := t.filtered(ctx, request.Filter)
	if err != nil {
		return nil, err
	}
	return pruned.Scan(ctx, request)
}

func (t *versionedTable) Export(ctx context.Context, request table.Request) (*table.Export, error) {
	pruned, err := t.filtered(ctx, request.Filter)
	if err != nil {
		return nil, err
	}
	export, err := pruned.Export(ctx, request)
	if err == nil {
		export.Private = t.version.Managed()
	}
	return export, err
}

// filtered returns the table of the files that a filter leaves.
func (t *versionedTable) filtered(ctx context.Context, filter table.Predicate) (*fileTable, error) {
	// A catalog's table gives its version itself, so that may not be held yet.
	if err := t.statement.pins.hold(t.version); err != nil {
		return nil, err
	}
	filter = prune.Renumber(filter, func(column int) int { return t.fields[column] })
	chosen, err := t.version.Files(ctx, filter, slices.Contains(t.columns, table.RowID()))
	if err != nil {
		return nil, err
	}
	pruned := t.template
	pruned.state, err = t.stateOf(ctx, chosen)
	return &pruned, err
}

// versionStates are the states of one version of a table, by their columns and files. They never change.
// They are cached under the table's location, so that the next version replaces them, and frees the old version with them.
type versionStates struct {
	version tableformat.Version
	states  map[[2]string]*state
	bytes   int64
}

// maxVersionStates bounds them. Beyond it, all are dropped.
const maxVersionStates = 32

// stateOf returns the state of some of the version's files. Each statement checks once that they are as they were.
func (t *versionedTable) stateOf(ctx context.Context, chosen tableformat.Files) (*state, error) {
	key := [2]string{t.readingKey(), chosen.Key()}
	if known := t.states[key[1]]; known != nil {
		return known, nil
	}
	files, stored := make([]*dataFile, chosen.Len()), make([]storage.File, chosen.Len())
	for i := range files {
		files[i] = &dataFile{mark: chosen.Mark(i)}
		stored[i], files[i].err = chosen.Stat(ctx, i)
		files[i].stored = stored[i]
	}
	cache := t.statement.opener.env.Cache
	cached, _ := metacache.Get[versionStates](cache, t.version.Location())
	if cached.version != t.version || len(cached.states) >= maxVersionStates {
		cached = versionStates{version: t.version, states: map[[2]string]*state{}}
	}
	s := cached.states[key]
	if s == nil || !slices.Equal(s.listing.Files, stored) {
		var err error
		if s, err = t.newState(ctx, chosen, files); err != nil {
			return nil, err
		}
		s.listing.Files = stored
		if s.cacheable() {
			cached.states, cached.bytes = maps.Clone(cached.states), cached.bytes+s.bytes()
			cached.states[key] = s
			metacache.Put(cache, t.version.Location(), cached, cached.bytes+t.version.Bytes())
		}
	}
	t.states[key[1]] = s
	return s, nil
}

// describe gives each file its content, as the version sees it.
func (t *versionedTable) describe(ctx context.Context, chosen tableformat.Files, files []*dataFile) error {
	opener, byFormat := t.statement.opener, map[string][]*dataFile{}
	for i, f := range files {
		if err := t.version.Location().Allowed.Check(opener.env.Store, f.stored.Path); err != nil {
			return cmp.Or(unsupportedOnly(f.err), err)
		}
		if name := chosen.Format(i); opener.readers[name] != nil {
			byFormat[name] = append(byFormat[name], f)
		} else if f.err == nil {
			f.err = sqlerr.Unsupported("a table's file in the format %s, as %q is,", name, f.stored.Path)
		}
	}
	for name, alike := range byFormat {
		options := &tableOptions{Options: fileoptions.Options{Format: name}}
		if err := t.statement.describeAll(ctx, opener.readingOf(options, nil), alike); err != nil {
			return err
		}
	}
	for i, f := range files {
		// What a managed table has stored always reads, and its text may have been copied from a file with zero bytes.
		if own, ok := f.content.(format.Verbatim); ok && t.version.Managed() {
			f.content = own.KeepZeroBytes()
		}
		if f.err == nil {
			f.content, f.err = chosen.View(i, f.stored, f.content)
		}
	}
	return nil
}

// unsupportedOnly keeps the one failure that says nothing of what lies outside the allow list.
func unsupportedOnly(err error) error {
	if sqlerr.Is(err, sqlerr.FeatureNotSupported) {
		return err
	}
	return nil
}

func (t *versionedTable) newState(ctx context.Context, chosen tableformat.Files, files []*dataFile) (*state, error) {
	if err := t.describe(ctx, chosen, files); err != nil {
		return nil, err
	}
	s := &state{options: t.options, columns: t.columns, files: files, fieldIDs: make([]int, len(t.fields))}
	for i, field := range t.fields {
		if field >= 0 {
			s.fieldIDs[i] = t.version.ColumnID(field)
		}
	}
	if err := s.bind(declaredColumns(t.columns)); err != nil {
		return nil, err
	}
	for _, key := range chosen.Order() {
		if key.Column = slices.Index(t.fields, key.Column); key.Column < 0 {
			break
		}
		s.order = append(s.order, key)
	}
	if l := chosen.Layout(func(column int) bool { return slices.Contains(t.fields, column) }); l != nil {
		for _, field := range l.Fields {
			s.partitionKeys = append(s.partitionKeys, slices.Index(t.fields, field))
		}
		for i, f := range files {
			f.partition = l.Labels[i]
		}
		s.partitions = l.Scheme
		slices.SortStableFunc(files, func(a, b *dataFile) int { return a.partition - b.partition })
	}
	return s, context.Cause(ctx)
}

// inspect reports what the metadata says.
func (t *versionedTable) inspect(ctx context.Context) (*Report, error) {
	folder := storage.Entry{File: storage.File{Path: t.version.Location().Path}, Folder: true}
	r := &Report{Name: TableName(folder), Location: folder.Path, Format: t.options.Format, Columns: t.columns}
	all, err := t.version.Files(ctx, nil, false)
	if err != nil {
		return nil, err
	}
	for i := range all.Len() {
		bytes, rows, err := all.Measure(ctx, i)
		if err != nil {
			return nil, err
		}
		r.Files, r.Rows, r.Bytes = r.Files+1, r.Rows+rows, r.Bytes+bytes
	}
	if l := all.Layout(func(int) bool { return true }); l != nil {
		for k, field := range l.Fields {
			r.PartitionedBy = append(r.PartitionedBy, l.Scheme.Transforms[k].Of(fileoptions.QuoteKey(t.columns[field].Name)))
		}
	}
	for _, key := range all.Order() {
		r.SortedBy = append(r.SortedBy, fileoptions.SortColumn{Name: t.columns[key.Column].Name, Direction: key.Direction})
	}
	return r, nil
}
