package iceberg

import (
	"encoding/json"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/memtable"
)

// History lists the table's snapshots.
func (s *Snapshot) History() table.Table {
	columns := []table.Column{
		{Name: "snapshot_id", Type: types.Int8}, {Name: "parent_id", Type: types.Int8}, {Name: "sequence_number", Type: types.Int8},
		{Name: "committed_at", Type: types.Timestamptz}, {Name: "operation", Type: types.Text}, {Name: "is_current", Type: types.Bool},
		{Name: "summary", Type: types.JSONB},
	}
	rows, vectors := memtable.New("iceberg_snapshots", columns).Appender(), vector.NewVectors(len(columns))
	for _, snapshot := range s.Table.Snapshots {
		parent := types.Null
		if snapshot.ParentID != nil {
			parent = types.Value{Int: *snapshot.ParentID}
		}
		text, _ := json.Marshal(snapshot.Summary) // a map of strings never fails
		summary, err := codec.ParseText(types.JSONB, string(text), codec.DefaultStyle())
		if err != nil {
			summary = types.Null
		}
		for i, v := range []types.Value{
			{Int: snapshot.ID}, parent, {Int: snapshot.Sequence}, {Int: datetime.FromUnix(snapshot.Millis * 1000)},
			{String: snapshot.Summary["operation"]}, {Bool: s.Table.SnapshotID != nil && snapshot.ID == *s.Table.SnapshotID}, summary,
		} {
			vectors[i].Fill(columns[i].Type, v, 1)
		}
		rows.Append(vectors, vector.All(1))
	}
	return rows.Table()
}
