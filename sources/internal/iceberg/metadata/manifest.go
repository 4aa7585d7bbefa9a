package metadata

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/apache/iceberg-go"
)

// WrittenFormat is that of the tables that pail writes.
const WrittenFormat = 2

// Manifest is a list of files of one spec, that are all data or all deletes.
type Manifest struct {
	// Entries are the files that are alive, once the manifest has been read.
	Entries []Entry
	source  iceberg.ManifestFile
}

// Path is as the manifest's list spells it.
func (m *Manifest) Path() string { return m.source.FilePath() }

// AddedBy is the ID of the snapshot that wrote the manifest.
func (m *Manifest) AddedBy() int64 { return m.source.SnapshotID() }

// Sequence is the number of that snapshot.
func (m *Manifest) Sequence() int64 { return m.source.SequenceNum() }

// ReadList returns the manifests of a list, unread.
func ReadList(data []byte) (_ []*Manifest, err error) {
	defer recoverInto(&err)
	listed, err := iceberg.ReadManifestList(bytes.NewReader(data))
	manifests := make([]*Manifest, len(listed))
	for i, m := range listed {
		manifests[i] = &Manifest{source: m}
	}
	return manifests, err
}

// Unlisted returns a manifest that a snapshot of format 1 names by itself.
func Unlisted(path string, snapshotID int64) *Manifest {
	return &Manifest{source: iceberg.NewManifestFile(1, path, 0, -1, snapshotID).Build()}
}

// Read fills Entries from the manifest's bytes.
func (m *Manifest) Read(data []byte) (err error) {
	m.Entries, err = m.decode(data, func(*File) error { return nil })
	return err
}

// Scan returns the entries with only what a scan needs, which is a third of their memory. No manifest can be written from them.
// It calls reserve for the memory of each.
func (m *Manifest) Scan(data []byte, reserve func(bytes int64) error) ([]Entry, error) {
	return m.decode(data, func(f *File) error {
		f.source, f.Values = nil, nil
		return reserve(f.Memory())
	})
}

// decode returns the entries that are alive, and calls admit for each as soon as it is read.
func (m *Manifest) decode(data []byte, admit func(*File) error) ([]Entry, error) {
	entries, err := m.read(data, admit)
	if err == nil || len(entries) > 0 {
		return entries, err
	}
	// Few manifests have names that must be escaped, so the others are spared the copy.
	if escaped, malformed := withAvroNames(data); malformed == nil {
		if entries, again := m.read(escaped, admit); again == nil {
			return entries, nil
		}
	}
	return nil, err
}

func (m *Manifest) read(data []byte, admit func(*File) error) (entries []Entry, err error) {
	defer recoverInto(&err)
	r, err := iceberg.NewManifestReader(m.source, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	specID := int(m.source.PartitionSpecID())
	if specID < 0 {
		specID, _ = r.PartitionSpecID() // the oldest writers had only spec 0, and left it out
	}
	for {
		e, err := r.ReadEntry()
		switch {
		case errors.Is(err, io.EOF):
			return entries, nil
		case err != nil:
			return entries, err
		case e.Status() == iceberg.EntryStatusDELETED:
			continue
		}
		f := fileOf(e.DataFile(), specID)
		if err := admit(f); err != nil {
			return entries, err
		}
		entries = append(entries, Entry{f, e.SnapshotID(), e.SequenceNum(), orZero(e.FileSequenceNum())})
	}
}

// recoverInto makes an error of a panic that a damaged file causes in the library.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
}

// NewManifest encodes the live and the removed files of one spec and kind, as a part of a new snapshot.
func (d *Definition) NewManifest(path string, s *Snapshot, live, removed []Entry) (*Manifest, []byte, error) {
	all := slices.Concat(live, removed)
	named := d.Spec(all[0].SpecID)
	escaped := Spec{ID: named.ID, Fields: slices.Clone(named.Fields)}
	for i, f := range named.Fields {
		escaped.Fields[i].Name = avroName(f.Name)
	}
	spec, err := convert[iceberg.PartitionSpec](escaped)
	if err != nil {
		return nil, nil, err
	}
	schema, err := convert[iceberg.Schema](d.schemaFor(named))
	if err != nil {
		return nil, nil, err
	}
	content := iceberg.ManifestContentData
	if all[0].Content != Data {
		content = iceberg.ManifestContentDeletes
	}
	var out bytes.Buffer
	w, err := iceberg.NewManifestWriter(WrittenFormat, &out, *spec, schema, s.ID, iceberg.WithManifestWriterContent(content))
	for i := 0; i < len(all) && err == nil; i++ {
		e := all[i]
		fileSequence := max(e.Sequence, e.FileSequence)
		switch entry := iceberg.NewManifestEntry(iceberg.EntryStatusEXISTING, &e.SnapshotID, &e.Sequence, &fileSequence, e.source); {
		case i >= len(live):
			err = w.Delete(entry)
		case e.SnapshotID == s.ID:
			err = w.Add(entry)
		default:
			err = w.Existing(entry)
		}
	}
	if err == nil {
		err = w.Close()
	}
	if err != nil {
		return nil, nil, err
	}
	data := out.Bytes()
	if !slices.Equal(escaped.Fields, named.Fields) {
		fields, _ := json.Marshal(named.Fields) // strings and integers never fail
		if data, err = editHeader(data, "partition-spec", func([]byte) []byte { return fields }); err != nil {
			return nil, nil, err
		}
	}
	m, err := w.ToManifestFile(path, int64(len(data)))
	if err != nil {
		return nil, nil, err
	}
	// Later snapshots list the manifest again, so it needs its sequence numbers now.
	least := s.Sequence
	for _, e := range live {
		least = min(least, e.Sequence)
	}
	numbered := iceberg.NewManifestFile(WrittenFormat, path, m.Length(), m.PartitionSpecID(), s.ID).Content(content).SequenceNum(s.Sequence, least).
		AddedFiles(m.AddedDataFiles()).ExistingFiles(m.ExistingDataFiles()).DeletedFiles(m.DeletedDataFiles()).
		AddedRows(m.AddedRows()).ExistingRows(m.ExistingRows()).DeletedRows(m.DeletedRows()).Partitions(m.Partitions())
	return &Manifest{Entries: live, source: numbered.Build()}, data, nil
}

// schemaFor returns the latest schema that has all of a spec's columns.
func (d *Definition) schemaFor(spec Spec) Schema {
	for _, schema := range slices.Backward(d.Schemas) {
		lacks := func(p PartitionField) bool {
			return !slices.ContainsFunc(schema.Fields, func(f Field) bool { return f.ID == p.SourceID })
		}
		if !slices.ContainsFunc(spec.Fields, lacks) {
			return schema
		}
	}
	return *d.Schema(d.SchemaID)
}

// EncodeList encodes a new snapshot's list of manifests.
func EncodeList(s *Snapshot, manifests []*Manifest) ([]byte, error) {
	listed := make([]iceberg.ManifestFile, len(manifests))
	for i, m := range manifests {
		listed[i] = m.source
	}
	var out bytes.Buffer
	err := iceberg.WriteManifestList(WrittenFormat, &out, s.ID, s.ParentID, &s.Sequence, 0, listed)
	return out.Bytes(), err
}

// convert returns iceberg-go's form of a schema or a spec.
func convert[To any, From Schema | Spec](from From) (*To, error) {
	data, err := json.Marshal(from)
	if err != nil {
		return nil, err
	}
	to := new(To)
	return to, json.Unmarshal(data, to)
}

// spell writes a partition's values alike whether they were just written or read back.
func spell(specID int, partition map[int]any) string {
	text := fmt.Append(nil, specID)
	for _, id := range slices.Sorted(maps.Keys(partition)) {
		switch v := partition[id].(type) {
		case nil:
			text = append(text, " null"...)
		case iceberg.DecimalLiteral:
			text = fmt.Appendf(text, " %q", fmt.Sprint(iceberg.Decimal(v)))
		case float32:
			text = fmt.Appendf(text, " %q", fmt.Sprint(float64(v)))
		default:
			text = fmt.Appendf(text, " %q", fmt.Sprint(v))
		}
	}
	return string(text)
}
