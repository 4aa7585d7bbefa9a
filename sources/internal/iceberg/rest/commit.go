package rest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"

	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/iceberg/managed"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
)

// lastAdded stands for the ID that the catalog gives the schema, the spec or the order that was just added.
const lastAdded = -1

// commit is the specification's CommitTableRequest.
type commit struct {
	Identifier   identifier    `json:"identifier"`
	Requirements []requirement `json:"requirements"`
	Updates      []update      `json:"updates"`
}

// requirement is what must still be true of a table for a commit to apply. Its Type says which other fields it has.
type requirement struct {
	Type string `json:"type"`
	UUID string `json:"uuid,omitempty"`
	*refAt
	SchemaID        *int `json:"current-schema-id,omitempty"`
	LastColumnID    *int `json:"last-assigned-field-id,omitempty"`
	SpecID          *int `json:"default-spec-id,omitempty"`
	LastPartitionID *int `json:"last-assigned-partition-id,omitempty"`
	OrderID         *int `json:"default-sort-order-id,omitempty"`
}

// refAt has a null SnapshotID for a ref that must not exist.
type refAt struct {
	Ref        string `json:"ref"`
	SnapshotID *int64 `json:"snapshot-id"`
}

// update is one change of a commit. Its Action says which other fields it has.
type update struct {
	Action   string `json:"action"`
	UUID     string `json:"uuid,omitempty"`
	Format   int    `json:"format-version,omitempty"`
	Location string `json:"location,omitempty"`

	Schema       *metadata.Schema  `json:"schema,omitempty"`
	LastColumnID int               `json:"last-column-id,omitempty"`
	SchemaID     *int              `json:"schema-id,omitempty"`
	Spec         *metadata.Spec    `json:"spec,omitempty"`
	SpecID       *int              `json:"spec-id,omitempty"`
	Order        *metadata.Order   `json:"sort-order,omitempty"`
	OrderID      *int              `json:"sort-order-id,omitempty"`
	Properties   map[string]string `json:"updates,omitempty"`
	Removals     []string          `json:"removals,omitempty"`

	Snapshot    *metadata.Snapshot `json:"snapshot,omitempty"`
	SnapshotIDs []int64            `json:"snapshot-ids,omitempty"`
	RefName     string             `json:"ref-name,omitempty"`
	*metadata.Ref
}

func requirementsOf(r *managed.Revision) []requirement {
	base := r.Base
	if r.Creates {
		return []requirement{{Type: "assert-create"}}
	}
	all := []requirement{
		{Type: "assert-table-uuid", UUID: base.UUID},
		{Type: "assert-ref-snapshot-id", refAt: &refAt{metadata.MainBranch, base.SnapshotID}},
		{Type: "assert-current-schema-id", SchemaID: &base.SchemaID},
	}
	if len(r.Definitions) > 0 {
		all = append(all,
			requirement{Type: "assert-last-assigned-field-id", LastColumnID: &base.LastColumnID},
			requirement{Type: "assert-default-spec-id", SpecID: &base.SpecID},
			requirement{Type: "assert-last-assigned-partition-id", LastPartitionID: &base.LastPartitionID},
			requirement{Type: "assert-default-sort-order-id", OrderID: &base.OrderID})
	}
	// A ref that has moved may need a snapshot that was to expire.
	for _, name := range slices.Sorted(maps.Keys(base.Refs)) {
		if name != metadata.MainBranch && len(r.Expired)+len(r.ExpiredRefs) > 0 {
			all = append(all, requirement{Type: "assert-ref-snapshot-id", refAt: &refAt{name, new(base.Refs[name].SnapshotID)}})
		}
	}
	return all
}

func updatesOf(r *managed.Revision) (all []update) {
	base := r.Base
	if r.Creates { // the catalog need remember nothing of what it staged
		all = []update{
			{Action: "assign-uuid", UUID: base.UUID},
			{Action: "upgrade-format-version", Format: base.Format},
			{Action: "set-location", Location: base.Location},
		}
		all = append(all, redefine(&metadata.Definition{}, base.Definition)...)
	}
	before := base.Definition
	for _, d := range r.Definitions {
		all, before = append(all, redefine(before, d)...), d
	}
	current := r.Restores
	if r.Snapshot != nil {
		all, current = append(all, update{Action: "add-snapshot", Snapshot: r.Snapshot}), &r.Snapshot.ID
	}
	if current != nil {
		branch := base.Refs[metadata.MainBranch]
		branch.SnapshotID, branch.Type = *current, "branch"
		all = append(all, update{Action: "set-snapshot-ref", RefName: metadata.MainBranch, Ref: &branch})
	}
	for _, name := range r.ExpiredRefs {
		all = append(all, update{Action: "remove-snapshot-ref", RefName: name})
	}
	for _, id := range r.Expired { // each by itself, as older catalogs take no more
		all = append(all, update{Action: "remove-snapshots", SnapshotIDs: []int64{id}})
	}
	return all
}

// redefine returns the updates that make one definition of another. Each has at most one new schema, spec and order.
func redefine(old, d *metadata.Definition) (all []update) {
	if len(d.Schemas) > len(old.Schemas) {
		all = append(all,
			update{Action: "add-schema", Schema: d.Schema(d.SchemaID), LastColumnID: d.LastColumnID},
			update{Action: "set-current-schema", SchemaID: new(lastAdded)})
	} else if d.SchemaID != old.SchemaID {
		all = append(all, update{Action: "set-current-schema", SchemaID: &d.SchemaID})
	}
	if len(d.Specs) > len(old.Specs) {
		all = append(all, update{Action: "add-spec", Spec: new(d.Spec(d.SpecID))}, update{Action: "set-default-spec", SpecID: new(lastAdded)})
	} else if d.SpecID != old.SpecID {
		all = append(all, update{Action: "set-default-spec", SpecID: &d.SpecID})
	}
	if len(d.Orders) > len(old.Orders) {
		all = append(all,
			update{Action: "add-sort-order", Order: new(d.Order(d.OrderID))},
			update{Action: "set-default-sort-order", OrderID: new(lastAdded)})
	} else if d.OrderID != old.OrderID {
		all = append(all, update{Action: "set-default-sort-order", OrderID: &d.OrderID})
	}
	set := maps.Clone(d.Properties)
	maps.DeleteFunc(set, func(name, value string) bool { return old.Properties[name] == value || name == formatProperty })
	if len(set) > 0 {
		all = append(all, update{Action: "set-properties", Properties: set})
	}
	removed := slices.DeleteFunc(slices.Sorted(maps.Keys(old.Properties)), func(name string) bool {
		_, stays := d.Properties[name]
		return stays
	})
	if len(removed) > 0 {
		all = append(all, update{Action: "remove-properties", Removals: removed})
	}
	return all
}

// Advance implements managed.RemoteCatalog.
func (t Table) Advance(ctx context.Context, revision *managed.Revision) error {
	request := commit{t.identifier(), requirementsOf(revision), updatesOf(revision)}
	if request.Updates == nil { // an ALTER TABLE has changed nothing
		return nil
	}
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	r, err := t.client.connect(ctx)
	if err != nil {
		return err
	}
	answer, err := t.client.call(ctx, r, updateTable, t.namespace, t.name, body)
	if err == nil {
		_, err = tableIn(answer)
	}
	switch conflict := refusalIn(err).status == http.StatusConflict; {
	case conflict && revision.Creates:
		return t.exists()
	case conflict:
		return catalog.Conflict(t.fullName(), "written to")
	case isAbsent(err) && !revision.Creates:
		return catalog.Conflict(t.fullName(), "dropped or renamed")
	}
	return t.changeFailure(ctx, "commit to", err)
}

// tableIn reads the table of an answer, which a proxy may have replaced by a page of its own.
func tableIn(answer []byte) (*metadata.Table, error) {
	var result struct{ Metadata json.RawMessage }
	if err := json.Unmarshal(answer, &result); err != nil {
		return nil, err
	}
	return metadata.Parse(result.Metadata)
}

// changeFailure is client.failure for a request that changes the table. It is 08007 if the change may have been made.
func (t Table) changeFailure(ctx context.Context, verb string, err error) error {
	failure := t.client.failure(ctx, fmt.Sprintf("%s table %q of", verb, t.fullName()), err)
	if err == nil || hadNoEffect(err) {
		return failure
	}
	return managed.Unresolved(failure)
}

func hadNoEffect(err error) bool {
	status := refusalIn(err).status
	broken, _ := errors.AsType[*net.OpError](err)
	return status != 0 && status < http.StatusInternalServerError || status == http.StatusNotImplemented ||
		broken != nil && broken.Op == "dial" || errors.Is(err, errNotOffered) || wasWithheld(err)
}
