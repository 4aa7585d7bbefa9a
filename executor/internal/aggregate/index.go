package aggregate

import (
	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// index finds groups by their keys. It hashes only the leading keys, and compares the
// others, which are expected to follow from those, with the group's. A row that belies
// that goes to a table of all the keys, so a wrong guess costs time and nothing else.
type index struct {
	keyTypes []types.Type
	// dependent are the places of the keys that are not leading.
	dependent []int
	leading   pipeline.Picker
	// holdsKeys is set if the first table has all of each key, so that the groups need no copy.
	holdsKeys bool

	first, overflow numbering
	differences     keys.Differences
	rows, misfits   int
}

// numbering gives the group of each key in a table.
type numbering struct {
	table  *keys.Table
	groups []uint32
}

func (o *Operator) newIndex(expected int) *index {
	x := &index{keyTypes: o.keyTypes, dependent: plan.Positions(o.aggregate.Keys, o.aggregate.Dependent), leading: pipeline.NewPicker(o.leadingKeys)}
	x.first.table, x.holdsKeys = keys.NewTable(o.leadingTypes, expected), len(x.dependent) == 0 && keys.Decodable(o.keyTypes)
	return x
}

// find sets the group of each selected row, and starts new groups in g as needed.
func (x *index) find(g *groups, keyColumns []*vector.Vector, rows vector.Selection, ids []uint32) error {
	if len(x.dependent) == 0 {
		return g.add(keyColumns, x.first.table.Insert(keyColumns, rows, ids))
	}
	if err := x.first.find(g, x.leading.Pick(keyColumns), keyColumns, rows, ids); err != nil {
		return err
	}
	x.differences.Reset(rows)
	for _, k := range x.dependent {
		x.differences.Compare(x.keyTypes[k], keyColumns[k], g.keys.Columns[k], ids)
	}
	x.rows += len(rows)
	if rows = x.differences.Rows(); len(rows) == 0 {
		return nil
	}
	x.misfits += len(rows)
	if x.overflow.table == nil {
		x.overflow.table = keys.NewTable(x.keyTypes, 0)
	}
	if err := x.overflow.find(g, keyColumns, keyColumns, rows, ids); err != nil || x.misfits < x.rows/4+g.query.BatchRows {
		return err
	}
	return x.hashAllKeys(g)
}

// hashAllKeys gives the guess up.
func (x *index) hashAllKeys(g *groups) error {
	x.dependent, x.first, x.overflow = nil, numbering{table: keys.NewTable(x.keyTypes, 0)}, numbering{}
	viewer, ids := pipeline.NewViewer(g.keys.Columns), make([]uint32, vector.MaxRows)
	return g.query.Batches(0, g.count(), func(from, to int) error {
		x.first.table.Insert(viewer.Slice(from, to), vector.All(to-from), ids)
		return nil
	})
}

func (n *numbering) find(g *groups, hashed, keyColumns []*vector.Vector, rows vector.Selection, ids []uint32) error {
	fresh := n.table.Insert(hashed, rows, ids)
	for k := range fresh {
		n.groups = append(n.groups, uint32(g.count()+k))
	}
	for _, i := range rows {
		ids[i] = n.groups[ids[i]]
	}
	return g.add(keyColumns, fresh)
}

func (x *index) bytes() (bytes int64) {
	for _, n := range [...]*numbering{&x.first, &x.overflow} {
		if n.table != nil {
			bytes += n.table.Bytes() + vector.SizeOf(n.groups)
		}
	}
	return bytes
}
