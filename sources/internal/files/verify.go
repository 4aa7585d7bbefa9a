package files

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/fileoptions"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/layoutcheck"
	"github.com/pail/pail/sources/internal/storage"
)

// claim is something declared of one file, which reading some columns proves or refutes.
type claim struct {
	id      layoutcheck.ID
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
		if id := t.claimID(f, t.bucketKeys, t.bucketText(f)); !t.layoutChecks.Proven(id) {
			open = append(open, t.bucketClaim(f, id))
		}
	}
	if order := relied.order; len(order) > 0 {
		columns, directions := make([]int, len(order)), make([]types.Direction, len(order))
		for i, key := range order {
			columns[i], directions[i] = key.Column, key.Direction
		}
		if id := t.claimID(f, columns, fmt.Sprint("order ", directions)); !t.layoutChecks.Proven(id) {
			open = append(open, t.orderClaim(f, id, columns, directions))
		}
	}
	if open == nil {
		return checks
	}
	return append(checks, func(ctx context.Context) error { return t.checkClaims(ctx, f, open) })
}

// bucketText spells out what a file's bucket claims of its keys.
func (t *fileTable) bucketText(f *dataFile) string {
	text := fmt.Sprint("bucket ", f.bucket, t.scheme.Count)
	if o := &t.options; o.BucketHash != fileoptions.SparkBuckets {
		text += fmt.Sprintf(" %s %s", o.BucketHash, o.HiveTypes)
	}
	return text
}

// claimID covers the file's version, and how its columns are read.
func (t *fileTable) claimID(f *dataFile, columns []int, what string) layoutcheck.ID {
	text := fmt.Appendf(nil, "%q %d %d %q %d %d %s", f.stored.Path, f.stored.Size, f.stored.Modified, f.stored.Tag, f.stored.Inode, f.stored.Changed, what)
	if storage.HasLatency(f.stored.Path) {
		text = append(text, storage.ScopeOf(t.store)...)
	}
	if t.options.Traits().NeedsDeclared() {
		text = append(text, readingKey(t.columns, &t.options)...)
	}
	for _, column := range columns {
		c, s := t.columns[column], f.sources[column]
		text = fmt.Appendf(text, " %q %s %d %d %d", c.Name, c.Type.CatalogName(), c.Type.Modifier(), s.origin, s.column)
		if t.fieldIDs != nil {
			text = fmt.Appendf(text, " field %d", t.fieldIDs[column])
		}
	}
	return layoutcheck.NewID(text)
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

func (t *fileTable) bucketClaim(f *dataFile, id layoutcheck.ID) claim {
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

func (t *fileTable) orderClaim(f *dataFile, id layoutcheck.ID, columns []int, directions []types.Direction) claim {
	checker := &layoutcheck.Order{}
	for i, column := range columns {
		checker.AddKey(t.columns[column].Type, directions[i])
	}
	return claim{id: id, columns: columns, holds: checker.Holds, refuted: t.falseLayout(f, "is not sorted by (%s)", t.namesOf(columns))}
}

// checkClaims reads a file once for all its claims, and records the results.
func (t *fileTable) checkClaims(ctx context.Context, f *dataFile, claims []claim) error {
	var wanted []int
	for _, c := range claims {
		if t.layoutChecks.Refuted(c.id) {
			return c.refuted
		}
		wanted = append(wanted, c.columns...)
	}
	slices.Sort(wanted)
	wanted = slices.Compact(wanted)
	// A result serves every snapshot that has the file, so it covers the rows that this one has deleted.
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
			if t.skipsFile(f.stored.Path, err) {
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
				t.layoutChecks.Record(c.id, true)
			} else if !c.holds(keys, rows) {
				t.layoutChecks.Record(c.id, false)
				return c.refuted
			}
		}
		if rows == 0 {
			return nil
		}
	}
	return ctx.Err()
}
