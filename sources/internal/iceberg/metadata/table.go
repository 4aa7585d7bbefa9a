// Package metadata reads and writes what describes an Iceberg table: its JSON
// document, its manifests, and the values in them.
package metadata

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

const (
	latestFormat = 3
	// FirstPartitionFieldID is where the IDs of partition fields begin.
	FirstPartitionFieldID = 1000
	// MainBranch holds a table's current snapshot.
	MainBranch = "main"
)

// Table is one version of a table's metadata document.
type Table struct {
	Format       int    `json:"format-version"`
	UUID         string `json:"table-uuid"`
	Location     string `json:"location"`
	LastSequence int64  `json:"last-sequence-number"`
	Updated      int64  `json:"last-updated-ms"`
	*Definition
	SnapshotID *int64         `json:"current-snapshot-id,omitempty"`
	Snapshots  []Snapshot     `json:"snapshots,omitempty"`
	Log        []LogEntry     `json:"snapshot-log,omitempty"`
	Refs       map[string]Ref `json:"refs,omitempty"`
	// Earlier are the paths of the documents that this one replaced. They are read, and never written.
	Earlier []string `json:"-"`
}

// Definition is all that ALTER TABLE can change, with its history.
type Definition struct {
	LastColumnID    int               `json:"last-column-id"`
	Schemas         []Schema          `json:"schemas"`
	SchemaID        int               `json:"current-schema-id"`
	Specs           []Spec            `json:"partition-specs"`
	SpecID          int               `json:"default-spec-id"`
	LastPartitionID int               `json:"last-partition-id"`
	Orders          []Order           `json:"sort-orders"`
	OrderID         int               `json:"default-sort-order-id"`
	Properties      map[string]string `json:"properties,omitempty"`
}

// Snapshot is the table's files at one time.
type Snapshot struct {
	ID           int64  `json:"snapshot-id"`
	ParentID     *int64 `json:"parent-snapshot-id,omitempty"`
	Sequence     int64  `json:"sequence-number"`
	Millis       int64  `json:"timestamp-ms"`
	ManifestList string `json:"manifest-list"`
	// Manifests may take the list's place in format 1.
	Manifests []string          `json:"manifests,omitempty"`
	Summary   map[string]string `json:"summary"`
	SchemaID  *int              `json:"schema-id,omitempty"`
}

// LogEntry says when a snapshot became the current one.
type LogEntry struct {
	SnapshotID int64 `json:"snapshot-id"`
	Millis     int64 `json:"timestamp-ms"`
}

// Ref is a branch or a tag.
type Ref struct {
	SnapshotID int64  `json:"snapshot-id"`
	Type       string `json:"type"`
	// These say how long it, and a branch's snapshots, are kept. Each may be 0.
	MaxMillis         int64 `json:"max-ref-age-ms,omitempty"`
	MaxSnapshotMillis int64 `json:"max-snapshot-age-ms,omitempty"`
	MinSnapshots      int   `json:"min-snapshots-to-keep,omitempty"`
}

// Parse reads a document of any format. The result has a current schema.
func Parse(data []byte) (*Table, error) {
	var document struct {
		Table
		OnlySchema  *Schema          `json:"schema"`
		OnlySpec    []PartitionField `json:"partition-spec"`
		MetadataLog []struct {
			Path string `json:"metadata-file"`
		} `json:"metadata-log"`
	}
	t := &document.Table
	t.Definition = &Definition{}
	if err := json.Unmarshal(data, &document); err != nil {
		return nil, err
	}
	if t.Format < 1 || t.Format > latestFormat {
		return nil, fmt.Errorf("it has format %d, and pail reads formats 1 to %d", t.Format, latestFormat)
	}
	for _, entry := range document.MetadataLog {
		t.Earlier = append(t.Earlier, entry.Path)
	}
	if len(t.Schemas) == 0 && document.OnlySchema != nil {
		t.Schemas, t.SchemaID = []Schema{*document.OnlySchema}, document.OnlySchema.ID
	}
	if len(t.Specs) == 0 {
		t.Specs = []Spec{{ID: t.SpecID, Fields: document.OnlySpec}}
	}
	for _, spec := range t.Specs {
		for i := range spec.Fields {
			if spec.Fields[i].ID == 0 {
				spec.Fields[i].ID = FirstPartitionFieldID + i
			}
		}
	}
	if t.SnapshotID != nil && *t.SnapshotID == -1 {
		t.SnapshotID = nil
	}
	switch {
	case t.Schema(t.SchemaID) == nil:
		return nil, errors.New("it lacks its current schema")
	case t.SnapshotID != nil && t.Current() == nil:
		return nil, errors.New("it lacks its current snapshot")
	}
	return t, nil
}

// Current is nil for a table that was never written.
func (t *Table) Current() *Snapshot {
	if t.SnapshotID == nil {
		return nil
	}
	return t.Snapshot(*t.SnapshotID)
}

// AllRefs has the main branch too if the document, as older ones do, only says which snapshot is current.
func (t *Table) AllRefs() map[string]Ref {
	refs := map[string]Ref{}
	if t.SnapshotID != nil {
		refs[MainBranch] = Ref{SnapshotID: *t.SnapshotID, Type: "branch"}
	}
	maps.Copy(refs, t.Refs)
	return refs
}

// Snapshot is nil if there is none of that ID.
func (t *Table) Snapshot(id int64) *Snapshot {
	return find(t.Snapshots, func(s Snapshot) bool { return s.ID == id })
}

// Schema is nil if there is none of that ID.
func (d *Definition) Schema(id int) *Schema {
	return find(d.Schemas, func(s Schema) bool { return s.ID == id })
}

// Spec has no fields if there is none of that ID.
func (d *Definition) Spec(id int) Spec {
	if spec := find(d.Specs, func(s Spec) bool { return s.ID == id }); spec != nil {
		return *spec
	}
	return Spec{ID: id}
}

// Order has no fields if there is none of that ID.
func (d *Definition) Order(id int) Order {
	if order := find(d.Orders, func(o Order) bool { return o.ID == id }); order != nil {
		return *order
	}
	return Order{ID: id}
}

// Field returns the latest form of a top-level field, which may have been dropped, or nil.
func (d *Definition) Field(id int) *Field {
	hasID := func(f Field) bool { return f.ID == id }
	if f := find(d.Schema(d.SchemaID).Fields, hasID); f != nil {
		return f
	}
	for _, schema := range slices.Backward(d.Schemas) {
		if f := find(schema.Fields, hasID); f != nil {
			return f
		}
	}
	return nil
}

// MappedField gives the ID of the fields that have one of some names, in files that record none.
type MappedField struct {
	ID     int           `json:"field-id"`
	Names  []string      `json:"names"`
	Fields []MappedField `json:"fields"`
}

// NameMapping is empty if the table has none.
func (d *Definition) NameMapping() (mapped []MappedField, err error) {
	if text := d.Properties[NameMappingProperty]; text != "" {
		if err := json.Unmarshal([]byte(text), &mapped); err != nil {
			return nil, fmt.Errorf("its table's name mapping is malformed: %w", err)
		}
	}
	return mapped, nil
}

func find[T any](list []T, matches func(T) bool) *T {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return &list[i]
	}
	return nil
}

// NameMappingProperty says which names the table's columns have in files that lack field IDs.
const NameMappingProperty = "schema.name-mapping.default"
