// Package parquettest writes small folders of Parquet files for tests, as COPY does but with no engine.
package parquettest

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/copyto"
	"github.com/pail/pail/sources/internal/storage/local"
)

// Layout has COPY's options bucketed_by, bucket_count and sorted_by, which may be left out.
type Layout struct {
	BucketedBy  string
	BucketCount int
	SortedBy    string
	// Hive, if set, is one of Hive's hashes, which COPY does not write. The files then have Hive's names.
	Hive layout.Family
}

func (l Layout) options() []statement.Option {
	all := []statement.Option{
		{Name: "bucketed_by", Value: l.BucketedBy}, {Name: "bucket_count", Value: strconv.Itoa(l.BucketCount)}, {Name: "sorted_by", Value: l.SortedBy},
	}
	return slices.DeleteFunc(all, func(o statement.Option) bool { return o.Value == "" || o.Value == "0" })
}

// Write fills a folder, whose path is absolute. Each file has one row group.
func Write(ctx context.Context, path string, columns []table.Column, l Layout, batches ...*vector.Batch) error {
	folder, err := copyto.Begin(ctx, local.Store{}, path, columns, &statement.CopyParquet{Query: &plan.Query{}, Layout: l.options()})
	if err != nil {
		return err
	}
	defer folder.Close()
	folder.OmitLayout()
	vectors := make([]*vector.Vector, len(columns))
	for c := range columns {
		all := vector.NewBuilder(columns[c].Type)
		for _, batch := range batches {
			all.Append(batch.Columns[c], batch.Rows)
		}
		vectors[c] = &all.Vector
	}
	for bucket, rows := range byBucket(columns, folder.Rules().Buckets, l.Hive, batches) {
		slices.SortStableFunc(rows, func(a, b uint32) int {
			for _, key := range folder.Order {
				v := vectors[key.Column]
				if order := compare(columns[key.Column].Type, key.Direction, v.Value(a), v.Value(b)); order != 0 {
					return order
				}
			}
			return 0
		})
		file, err := folder.Create([]types.Value{{Int: int64(bucket)}})
		if err != nil {
			return err
		}
		if err := file.Write(vectors, rows); err != nil {
			return err
		}
	}
	if err := folder.Publish(ctx); err != nil || l.Hive == 0 {
		return err
	}
	return renameAsHive(path)
}

var sparkName = regexp.MustCompile(`^part-\d+-(.*)_(\d+)\..*`)

// renameAsHive keeps the job's ID in each name, so that the files of several folders can be put in one.
func renameAsHive(path string) error {
	entries, err := os.ReadDir(path)
	for _, e := range entries {
		if name := sparkName.ReplaceAllString(e.Name(), "0${2}_0_$1"); name != e.Name() {
			err = errors.Join(err, os.Rename(filepath.Join(path, e.Name()), filepath.Join(path, name)))
		}
	}
	return err
}

// byBucket numbers the rows of all the batches in one series.
func byBucket(columns []table.Column, buckets table.SparkBuckets, hive layout.Family, batches []*vector.Batch) map[uint32][]uint32 {
	rows, next, numbers := map[uint32][]uint32{}, uint32(0), make([]uint32, vector.MaxRows)
	for _, batch := range batches {
		var keyTypes []types.Type
		var keys []*vector.Vector
		for _, c := range buckets.Columns {
			t := columns[c].Type
			if hive != 0 {
				t, _ = layout.HiveKey(hive, t)
			}
			keyTypes, keys = append(keyTypes, t), append(keys, batch.Columns[c])
		}
		layout.NewHasher(cmp.Or(hive, layout.SparkHash), keyTypes).Buckets(keys, batch.Rows, max(buckets.Count, 1), numbers)
		for _, i := range batch.Rows {
			rows[numbers[i]], next = append(rows[numbers[i]], next), next+1
		}
	}
	return rows
}

func compare(t types.Type, direction types.Direction, a, b types.Value) int {
	switch {
	case a.Null && b.Null:
		return 0
	case a.Null && direction.NullsFirst, b.Null && !direction.NullsFirst:
		return -1
	case a.Null || b.Null:
		return 1
	case direction.Descending:
		return codec.Compare(t, b, a)
	}
	return codec.Compare(t, a, b)
}
