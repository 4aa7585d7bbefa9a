package iceberg

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/memtable"
)

// historyRow is a snapshot with its summary as jsonb, which is much smaller than the map.
type historyRow struct {
	id, sequence, millis int64
	parent               *int64
	operation            string
	summary              types.Value
}

// history lists the table's snapshots, oldest first. It reads one archive at a time, and reserves the memory of the rows.
func (s *Snapshot) history(ctx context.Context, reserve func(bytes int64) error) (table.Table, error) {
	newestFirst, err := appendHistory(nil, s.Table.Snapshots, reserve)
	if err != nil {
		return nil, err
	}
	if s.Archived != nil {
		for snapshots, err := range s.Archived(ctx) {
			if err == nil {
				newestFirst, err = appendHistory(newestFirst, snapshots, reserve)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	columns := []table.Column{
		{Name: "snapshot_id", Type: types.Int8}, {Name: "parent_id", Type: types.Int8}, {Name: "sequence_number", Type: types.Int8},
		{Name: "committed_at", Type: types.Timestamptz}, {Name: "operation", Type: types.Text}, {Name: "is_current", Type: types.Bool},
		{Name: "summary", Type: types.JSONB},
	}
	rows, vectors := memtable.New("iceberg_snapshots", columns).Appender(), vector.NewVectors(len(columns))
	for _, row := range slices.Backward(newestFirst) {
		parent := types.Null
		if row.parent != nil {
			parent = types.Value{Int: *row.parent}
		}
		for i, v := range []types.Value{
			{Int: row.id}, parent, {Int: row.sequence}, {Int: datetime.FromUnix(row.millis * 1000)},
			{String: row.operation}, {Bool: s.Table.SnapshotID != nil && row.id == *s.Table.SnapshotID}, row.summary,
		} {
			vectors[i].Fill(columns[i].Type, v, 1)
		}
		rows.Append(vectors, vector.All(1))
	}
	return rows.Table(), nil
}

// appendHistory appends a row for each of some snapshots, the last one first.
func appendHistory(rows []historyRow, snapshots []metadata.Snapshot, reserve func(bytes int64) error) ([]historyRow, error) {
	const rowBytes = 300
	for _, s := range slices.Backward(snapshots) {
		text, _ := json.Marshal(s.Summary) // a map of strings never fails
		summary, err := codec.ParseText(types.JSONB, string(text), codec.DefaultStyle())
		if err != nil {
			summary = types.Null
		}
		if err := reserve(rowBytes + 2*int64(len(summary.String))); err != nil { // the table copies the summary
			return nil, err
		}
		rows = append(rows, historyRow{s.ID, s.Sequence, s.Millis, s.ParentID, s.Summary["operation"], summary})
	}
	return rows, nil
}
