package metadata

import (
	"crypto/rand"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/iceberg-go"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/evictable"
)

// Content says what a file holds.
type Content int8

// The kinds of content.
const (
	Data Content = iota
	PositionDeletes
	EqualityDeletes
)

// The columns of a file of position deletes.
const (
	DeletedPathID     = 2147483546
	DeletedPositionID = 2147483545
)

// VectorFormat is that of a deletion vector.
const VectorFormat = "puffin"

// File is what a manifest says of a file. It never changes.
type File struct {
	// Path is as the manifest spells it, which is where the file was written.
	Path            string
	Content         Content
	Format          string
	Rows, Bytes     int64
	SpecID, OrderID int
	Metrics
	EqualityIDs []int
	// Referenced, if set, is the only data file that a file of deletes applies to.
	Referenced string
	// Offset and Length place a deletion vector in its file.
	Offset, Length int64
	// Positions, if set, keeps what a file of position deletes holds, by data file, for all the snapshots that share the File.
	Positions *evictable.Value[map[string]*roaring64.Bitmap]

	partition map[int]any
	// source is what a new manifest is written from. It is nil for a file that Scan has read.
	source   iceberg.DataFile
	inMemory bool
}

// At describes a copy of the file, for NewFile.
func (f *File) At(path string) File {
	moved := *f
	moved.Path, moved.Sizes = path, f.source.ColumnSizes()
	return moved
}

const memoryScheme = "memory:"

// Deletes returns position deletes for a data file that are only in memory. Their Path only tells them from all others.
func (f *File) Deletes(rows *roaring64.Bitmap) *File {
	return &File{
		Path: memoryScheme + rand.Text(), Content: PositionDeletes, Format: VectorFormat,
		Rows: int64(rows.GetCardinality()), SpecID: f.SpecID, Referenced: f.Path,
		Positions: evictable.Fixed(map[string]*roaring64.Bitmap{f.Path: rows}), partition: f.partition, inMemory: true,
	}
}

// InMemory reports whether f is a result of Deletes.
func (f *File) InMemory() bool { return f.inMemory }

// These are the measured parts of a description's memory. Writers cut bounds short, to 16 bytes unless they are told otherwise.
const fixedBytes, countBytes, boundBytes, sourceFactor = 1500, 32, 70, 3

// Memory is about the bytes that the description takes, with what a snapshot adds to it.
func (f *File) Memory() int64 {
	bytes := fixedBytes + len(f.Path) + len(f.Referenced) + countBytes*(len(f.Nulls)+len(f.NaNs)) + boundBytes*(len(f.Lower)+len(f.Upper))
	if f.source != nil {
		bytes *= sourceFactor
	}
	return int64(bytes)
}

// EstimateMemory is about what the entries of some manifests will take once Read has read them.
func (d *Definition) EstimateMemory(manifests []*Manifest) (bytes int64) {
	for _, m := range manifests {
		fileBytes := fixedBytes
		if m.source.ManifestContent() == iceberg.ManifestContentData {
			fileBytes += len(d.Schema(d.SchemaID).Fields) * (countBytes + 2*boundBytes)
		}
		bytes += int64(m.source.AddedDataFiles()+m.source.ExistingDataFiles()) * int64(sourceFactor*fileBytes)
	}
	return bytes
}

// Metrics describe a file's columns, by field ID. Any may be missing.
type Metrics struct {
	Sizes, Values, Nulls, NaNs map[int]int64
	Lower, Upper               map[int][]byte
}

// Memory is the sum of the files' own.
func Memory(entries []Entry) (bytes int64) {
	for _, e := range entries {
		bytes += e.Memory()
	}
	return bytes
}

// Entry is a file as a part of a snapshot.
type Entry struct {
	*File
	// SnapshotID added it. Sequence decides which deletes apply to it.
	SnapshotID, Sequence int64
	// FileSequence is that of the snapshot that added it, if that is later than Sequence, as after a compaction.
	FileSequence int64
}

func orZero[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

func fileOf(d iceberg.DataFile, specID int) *File {
	f := &File{
		Path: d.FilePath(), Content: Content(d.ContentType()), Format: string(d.FileFormat()), Rows: d.Count(), Bytes: d.FileSizeBytes(),
		SpecID: specID, OrderID: orZero(d.SortOrderID()),
		Metrics:     Metrics{Values: d.ValueCounts(), Nulls: d.NullValueCounts(), NaNs: d.NaNValueCounts(), Lower: d.LowerBoundValues(), Upper: d.UpperBoundValues()},
		EqualityIDs: d.EqualityFieldIDs(), Referenced: orZero(d.ReferencedDataFile()),
		Offset: orZero(d.ContentOffset()), Length: orZero(d.ContentSizeInBytes()),
		partition: d.Partition(), source: d,
	}
	if path := string(f.Lower[DeletedPathID]); f.Content == PositionDeletes && f.Referenced == "" && path == string(f.Upper[DeletedPathID]) {
		f.Referenced = path
	}
	return f
}

// Key is a partition field whose transform pail knows, of a top-level column.
type Key struct {
	Field     PartitionField
	Column    Column
	Transform layout.Transform
}

// Keys returns those of a spec's fields that say something.
func (d *Definition) Keys(specID int) (keys []Key) {
	for _, p := range d.Spec(specID).Fields {
		transform, known := ParseTransform(p.Transform)
		if source := d.Field(p.SourceID); known && source != nil {
			if column := d.Column(*source); column.Applies(transform) {
				keys = append(keys, Key{p, column, transform})
			}
		}
	}
	return keys
}

// Tuple returns the file's value for each of its spec's Keys.
func (f *File) Tuple(keys []Key) (_ []types.Value, err error) {
	tuple := make([]types.Value, len(keys))
	for k := range keys {
		key := &keys[k]
		if tuple[k], err = key.Column.decodeKey(key.Transform, f.partition[key.Field.ID]); err != nil {
			return nil, err
		}
	}
	return tuple, nil
}

// Partition is equal for the files of one spec that have the same partition values.
func (f *File) Partition() string { return spell(f.SpecID, f.partition) }

// NewFile completes the description of a Parquet file that pail wrote, whose rows have a tuple of its spec's Keys.
func (d *Definition) NewFile(f File, tuple []types.Value) (*File, error) {
	f.partition = map[int]any{}
	for k, key := range d.Keys(f.SpecID) {
		f.partition[key.Field.ID] = key.Column.encodeKey(key.Transform, tuple[k])
	}
	spec, err := convert[iceberg.PartitionSpec](d.Spec(f.SpecID))
	if err != nil {
		return nil, err
	}
	b, err := iceberg.NewDataFileBuilder(*spec, iceberg.ManifestEntryContent(f.Content), f.Path, iceberg.ParquetFile, f.partition, nil, nil, f.Rows, f.Bytes)
	if err != nil {
		return nil, err
	}
	b.ColumnSizes(f.Sizes).ValueCounts(f.Values).NullValueCounts(f.Nulls).LowerBoundValues(f.Lower).UpperBoundValues(f.Upper)
	if f.OrderID != 0 {
		b.SortOrderID(f.OrderID)
	}
	f.Format, f.source = string(iceberg.ParquetFile), b.Build()
	return &f, nil
}
