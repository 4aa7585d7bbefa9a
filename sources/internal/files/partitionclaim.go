package files

import (
	"fmt"
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// openPartitionClaims returns what is still to be proven of the partition values that a manifest gives a file.
func (t *fileTable) openPartitionClaims(f *dataFile) (open []claim) {
	for k, column := range t.partitionKeys {
		key := partitionKey{t.partitions.Transforms[k], t.partitions.Keys[k], t.partitions.Tuples[f.partition][k]}
		if key.shownByFooter(f, column) {
			continue
		}
		name := key.transform.Of(t.columns[column].Name)
		id := t.claimID(f, []int{column}, fmt.Sprintf("partition %q %q", name, key.encoded()))
		if !t.layoutChecks.Proven(id) {
			refuted := t.falseLayout(f, "has rows that are not in its partition by %s", name)
			open = append(open, claim{id: id, columns: []int{column}, holds: key.holds, refuted: refuted})
		}
	}
	return open
}

// partitionKey is the value that a transform of a column is said to have in all of a file's rows.
type partitionKey struct {
	transform layout.Transform
	source    types.Type
	value     types.Value
}

func (k partitionKey) encoded() []byte {
	if k.value.Null {
		return nil
	}
	return codec.AppendKey([]byte{1}, k.transform.Result(k.source), k.value)
}

func (k partitionKey) covers(v types.Value) bool {
	if v.Null || k.value.Null {
		return v.Null == k.value.Null
	}
	return codec.Compare(k.transform.Result(k.source), k.transform.Apply(k.source, v), k.value) == 0
}

// shownByFooter spares most files the read: every transform but bucket keeps the order of values, so what holds of
// a block's bounds holds of its rows.
func (k partitionKey) shownByFooter(f *dataFile, column int) bool {
	for block := range f.blocks() {
		switch r := f.summaryOf(block, column); {
		case r.AllNulls && k.value.Null:
		case k.transform.Kind == layout.Bucket, !r.Bounded, !r.NoNulls, !k.covers(r.Min), !k.covers(r.Max):
			return false
		}
	}
	return true
}

func (k partitionKey) holds(keys []*vector.Vector, rows int) bool {
	return !slices.ContainsFunc(vector.All(rows), func(i uint32) bool { return !k.covers(keys[0].Value(i)) })
}
