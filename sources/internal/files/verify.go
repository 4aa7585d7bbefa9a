package files

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/storage"
)

// claim is something declared of one file, which reading some columns proves or refutes.
type claim struct {
	id      claimID
	columns []int
	// holds is given the columns of each batch in turn.
	holds   func(vectors []*vector.Vector, rows int) bool
	refuted error
}

// reliedOn says which of the claims about a file a plan's answer depends on.
type reliedOn struct {
	bucket, partition bool
	order             []table.SortKey
}

// appendCheck adds the work that proves a file's claims, unless they are known to hold.
func (t *fileTable) appendCheck(checks []func(context.Context) error, f *dataFile, relied reliedOn) []func(context.Context) error {
	if relied.bucket && !f.numbered {
		err := t.falseLayout(f, "has no bucket number below %d in its name", t.scheme.Count)
		return append(checks, func(context.Context) error { return err })
	}
	if t.options.TrustLayout {
		return checks
	}
	var open []claim
	if relied.partition {
		open = t.openPartitionClaims(f)
	}
	if relied.bucket {
		if id := t.claimID(f, t.bucketKeys, t.bucketText(f)); !t.verdicts.proven(id) {
			open = append(open, t.bucketClaim(f, id))
		}
	}
	if order := relied.order; len(order) > 0 {
		columns, directions := make([]int, len(order)), make([]types.Direction, len(order))
		for i, key := range order {
			columns[i], directions[i] = key.Column, key.Direction
		}
		if id := t.claimID(f, columns, fmt.Sprint("order ", directions)); !t.verdicts.proven(id) {
			open = append(open, t.orderClaim(f, id, columns, directions))
		}
	}
	if open == nil {
		return checks
	}
	return append(checks, func(ctx context.Context) error { return t.settle(ctx, f, open) })
}

// bucketText spells out what a file's bucket claims of its keys.
func (t *fileTable) bucketText(f *dataFile) string {
	text := fmt.Sprint("bucket ", f.bucket, t.scheme.Count)
	if o := &t.options; o.BucketHash != SparkBuckets {
		text += fmt.Sprintf(" %s %s", o.BucketHash, o.HiveTypes)
	}
	return text
}

// claimID covers the file's version, and how its columns are read.
func (t *fileTable) claimID(f *dataFile, columns []int, what string) claimID {
	text := fmt.Appendf(nil, "%q %d %d %q %d %d %s", f.stored.Path, f.stored.Size, f.stored.Modified, f.stored.Tag, f.stored.Inode, f.stored.Changed, what)
	if storage.HasLatency(f.stored.Path) {
		text = append(text, storage.ScopeOf(t.system)...)
	}
	if t.options.traits().NeedsDeclared() {
		text = append(text, readingKey(t.columns, &t.options)...)
	}
	for _, column := range columns {
		c, s := t.columns[column], f.sources[column]
		text = fmt.Appendf(text, " %q %s %d %d %d", c.Name, c.Type.CatalogName(), c.Type.Modifier(), s.origin, s.column)
		if t.fieldIDs != nil {
			text = fmt.Appendf(text, " field %d", t.fieldIDs[column])
		}
	}
	return hashClaim(text)
}

func (t *fileTable) falseLayout(f *dataFile, format string, args ...any) error {
	remedy := "Correct the table's options bucketed_by, bucket_count, bucket_hash and sorted_by"
	switch {
	case t.fieldIDs != nil:
		remedy = "Its table's metadata says otherwise. Rewrite the file"
	case t.options.recorded:
		remedy = "The COPY that wrote it has recorded otherwise. Give the files their names back, write the folder again"
	case t.options.cataloged:
		remedy = "Its table's record in the catalog says otherwise. Correct that"
	}
	return sqlerr.New(sqlerr.DataCorrupted, "file %q %s", f.stored.Path, fmt.Sprintf(format, args...)).
		WithHint("%s, or set pail.exchange_elision to off.", remedy)
}

func (t *fileTable) namesOf(columns []int) string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = t.columns[column].Name
	}
	return strings.Join(names, ", ")
}

func (t *fileTable) bucketClaim(f *dataFile, id claimID) claim {
	hasher := layout.NewHasher(t.scheme.Family, t.scheme.Keys)
	var buckets []uint32
	return claim{
		id: id, columns: t.bucketKeys,
		refuted: t.falseLayout(f, "has rows that are not in bucket %d of %d by (%s)", f.bucket, t.scheme.Count, t.namesOf(t.bucketKeys)),
		holds: func(keys []*vector.Vector, rows int) bool {
			buckets = vector.Resize(buckets, rows)
			hasher.Buckets(keys, vector.All(rows), t.scheme.Count, buckets)
			return !slices.ContainsFunc(buckets, func(b uint32) bool { return int(b) != f.bucket })
		},
	}
}

func (t *fileTable) orderClaim(f *dataFile, id claimID, columns []int, directions []types.Direction) claim {
	checker := &orderChecker{directions: directions}
	for _, column := range columns {
		checker.types = append(checker.types, t.columns[column].Type)
	}
	return claim{id: id, columns: columns, holds: checker.inOrder, refuted: t.falseLayout(f, "is not sorted by (%s)", t.namesOf(columns))}
}

// settle reads a file once for all its claims, and records the verdicts.
func (t *fileTable) settle(ctx context.Context, f *dataFile, claims []claim) error {
	var wanted []int
	for _, c := range claims {
		if t.verdicts.refuted(c.id) {
			return c.refuted
		}
		wanted = append(wanted, c.columns...)
	}
	slices.Sort(wanted)
	wanted = slices.Compact(wanted)
	// A verdict serves every snapshot that has the file, so it covers the rows that this one has deleted.
	whole := *f
	if masked, ok := f.content.(format.Masked); ok {
		whole.content = masked.Unmasked()
	}
	r := t.newReader(ctx, part{&whole, f.spans(nil, nil)}, wanted, table.ReadOptions{})
	defer r.Close()
	vectors, keys := make([]*vector.Vector, len(wanted)), make([]*vector.Vector, 0, len(wanted))
	for ctx.Err() == nil {
		rows, err := r.nextBatch(vectors)
		if err != nil {
			// A lenient read of these columns stops here too, so it has only rows that were checked.
			if t.forgive(f.stored.Path, err) {
				return nil
			}
			return err
		}
		for _, c := range claims {
			keys = keys[:0]
			for _, column := range c.columns {
				keys = append(keys, vectors[slices.Index(wanted, column)])
			}
			if rows == 0 {
				t.verdicts.record(c.id, true)
			} else if !c.holds(keys, rows) {
				t.verdicts.record(c.id, false)
				return c.refuted
			}
		}
		if rows == 0 {
			return nil
		}
	}
	return ctx.Err()
}

// orderChecker checks that rows are sorted, from batch to batch.
type orderChecker struct {
	types      []types.Type
	directions []types.Direction
	// last is the last row of the batch before.
	last []types.Value
	// tied are the rows that equal their predecessors in the keys so far.
	tied vector.Selection
	// steps counts the rows that only the last key puts after their predecessors.
	steps int
}

func (o *orderChecker) inOrder(keys []*vector.Vector, rows int) bool {
	for k, value := range o.last {
		if order := o.compare(k, value, keys[k].Value(0)); order > 0 {
			return false
		} else if order < 0 {
			break
		}
	}
	o.last, o.tied = o.last[:0], append(o.tied[:0], vector.All(rows)[1:]...)
	for k, v := range keys {
		if !o.narrowTies(k, v) {
			return false
		}
		value := v.Value(uint32(rows - 1))
		value.String = strings.Clone(value.String)
		o.last = append(o.last, value)
	}
	return true
}

// narrowTies compares the tied rows by key k. It is false if one is out of order.
func (o *orderChecker) narrowTies(k int, v *vector.Vector) bool {
	n, descents := 0, 0
	if (v.Storage == types.AsInt || v.Storage == types.AsDecimal) && v.Nulls == nil && !o.directions[k].Descending {
		for _, i := range o.tied {
			o.tied[n] = i
			n, descents = n+vector.Bit(v.Ints[i-1] == v.Ints[i]), descents+vector.Bit(v.Ints[i-1] > v.Ints[i])
		}
	} else {
		for _, i := range o.tied {
			order := o.compare(k, v.Value(i-1), v.Value(i))
			o.tied[n] = i
			n, descents = n+vector.Bit(order == 0), descents+vector.Bit(order > 0)
		}
	}
	if k == len(o.types)-1 {
		o.steps += len(o.tied) - n
	}
	o.tied = o.tied[:n]
	return descents == 0
}

func (o *orderChecker) compare(k int, a, b types.Value) int {
	return compareKeys(o.types[k], o.directions[k], a, b)
}

// compareKeys orders two values of a sort key.
func compareKeys(t types.Type, direction types.Direction, a, b types.Value) int {
	switch {
	case (a.Null || b.Null) && direction.NullsFirst:
		return vector.Bit(b.Null) - vector.Bit(a.Null)
	case a.Null || b.Null:
		return vector.Bit(a.Null) - vector.Bit(b.Null)
	case direction.Descending:
		return codec.Compare(t, b, a)
	}
	return codec.Compare(t, a, b)
}
