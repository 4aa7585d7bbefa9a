package files

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/fileoptions"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/tableformat/folder"
)

// recordedLayout is what COPY notes in each file of how its folder is laid out. A table that declares no layout takes that one,
// as if it were declared, and so has it verified too.
type recordedLayout struct {
	BucketedBy  []string `json:"bucketed_by,omitempty"`
	BucketCount int      `json:"bucket_count,omitempty"`
	SortedBy    string   `json:"sorted_by,omitempty"`
	// Types are those of the keys of buckets, order and partitions, by their names.
	Types map[string]recordedType `json:"types"`
}

type recordedType struct {
	Name     string `json:"name"`
	Modifier int32  `json:"typmod"`
}

// recordedAs returns the type that a column has when it is read back. A char(n) keeps its own, since it compares otherwise than that text.
func recordedAs(t types.Type) recordedType {
	if t.Category() == types.StringCategory && t.ID != types.BpcharID {
		t = types.Text
	} else if t.ID != types.NumericID {
		t = t.Base()
	}
	return recordedType{t.CatalogName(), t.Modifier()}
}

// RecordLayout returns the note for a folder's files, or "" if there is nothing to say.
func RecordLayout(columns []table.Column, partitions []int, buckets table.SparkBuckets, order []table.SortKey) string {
	r := recordedLayout{BucketCount: buckets.Count, Types: map[string]recordedType{}}
	keys, sorted := slices.Concat(partitions, buckets.Columns), []string(nil)
	for _, column := range buckets.Columns {
		r.BucketedBy = append(r.BucketedBy, columns[column].Name)
	}
	for _, key := range order {
		keys, sorted = append(keys, key.Column), append(sorted, fileoptions.SortColumn{Name: columns[key.Column].Name, Direction: key.Direction}.Text())
	}
	for _, column := range keys {
		r.Types[columns[column].Name] = recordedAs(columns[column].Type)
	}
	r.SortedBy = strings.Join(sorted, ", ")
	if keys == nil {
		return ""
	}
	text, _ := json.Marshal(r) // strings and integers never fail
	return string(text)
}

func (f *dataFile) recordedLayout() string {
	if noted, ok := f.content.(interface{ RecordedLayout() string }); ok {
		return noted.RecordedLayout()
	}
	return ""
}

// layoutRecordedIn is zero unless all the files have the same note, and that is well formed.
func layoutRecordedIn(files []*dataFile) (r recordedLayout) {
	if len(files) == 0 {
		return r
	}
	text := files[0].recordedLayout()
	differs := func(f *dataFile) bool { return f.recordedLayout() != text }
	if text == "" || slices.ContainsFunc(files, differs) || json.Unmarshal([]byte(text), &r) != nil {
		return recordedLayout{}
	}
	return r
}

// folderType returns that of a partition's key, if it is recorded and holds all the folders' values.
func (r recordedLayout) folderType(key string, texts []string) (types.Type, bool) {
	t, known := types.ByName(r.Types[key].Name)
	if !known || !folder.CanPartition(t.WithModifier(r.Types[key].Modifier)) {
		return t, false
	}
	t = t.WithModifier(r.Types[key].Modifier)
	return t, !slices.ContainsFunc(texts, func(text string) bool {
		v, err := folder.Partition{Text: text}.Parse(t, "")
		return err != nil || folder.PartitionText(t, v) != text
	})
}

// adoptRecorded gives options that declare no layout the one that the files record, as far as it still fits them.
func (s *state) adoptRecorded() {
	o := &s.options
	if o.BucketedBy != nil || o.SortedBy != nil || o.cataloged {
		return
	}
	r := layoutRecordedIn(s.files)
	changed := func(name string) bool {
		column := format.FindColumn(s.columns, name)
		return column < 0 || s.columns[column].Type != s.typeInFiles(name) || recordedAs(s.columns[column].Type) != r.Types[name]
	}
	unnumbered := func(f *dataFile) bool {
		n := fileoptions.SparkBuckets.NumberOf(f.stored)
		return n == fileoptions.NoBucket || n >= r.BucketCount
	}
	if r.BucketedBy != nil && r.BucketCount <= fileoptions.MaxBuckets && !slices.ContainsFunc(r.BucketedBy, changed) && !slices.ContainsFunc(s.files, unnumbered) {
		o.BucketedBy, o.BucketCount, o.recorded = r.BucketedBy, r.BucketCount, true
	}
	order, err := fileoptions.ParseSortColumns(statement.Option{Value: r.SortedBy})
	if err == nil && !slices.ContainsFunc(order, func(key fileoptions.SortColumn) bool { return changed(key.Name) }) {
		o.SortedBy, o.recorded = order, true
	}
	o.TrustLayout = o.TrustLayout && !o.recorded
}

// typeInFiles is unknown for a column that the first file lacks.
func (s *state) typeInFiles(name string) types.Type {
	own := s.files[0].ownColumns()
	if column := format.FindColumn(own, name); column >= 0 {
		return own[column].Type
	}
	return types.Unknown
}
