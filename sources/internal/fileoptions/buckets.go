package fileoptions

import (
	"path"
	"regexp"
	"strconv"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/hivetype"
	"github.com/pail/pail/sources/internal/storage"
)

// BucketHash is a value of the option bucket_hash.
type BucketHash uint8

// The hashes. Hive's second is that of tables whose bucketing_version is 2.
const (
	SparkBuckets BucketHash = iota
	HiveBuckets1
	HiveBuckets2
)

var bucketHashNames = []string{SparkBuckets: "spark", HiveBuckets1: "hive1", HiveBuckets2: "hive2"}

func (h BucketHash) String() string { return bucketHashNames[h] }

// Family returns the hash function, as package layout names it.
func (h BucketHash) Family() layout.Family {
	return [...]layout.Family{layout.SparkHash, layout.HiveHash1, layout.HiveHash2}[h]
}

var (
	// sparkBucketPattern finds the number that Spark puts before a name's suffixes.
	sparkBucketPattern = regexp.MustCompile(`^.*_(\d+)(?:\..*)?$`)
	// hiveBucketPattern finds the number in the names of old Presto, such as 20190101_120000_00001_abcde_bucket-00003,
	// in Hive's, such as 000003_0_copy_1, and in bucket_00003.
	hiveBucketPattern = regexp.MustCompile(
		`^(?:\d{8}_\d{6}_\d{5}_[a-z0-9]{5}_bucket-(\d+)(?:[-_.].*)?|(\d+)_\d.*|bucket_(\d+)(?:_\d+)?(?:\..*)?)$`)
)

// NoBucket stands for the number of a file whose name has none.
const NoBucket = -1

// NumberOf returns the bucket that a file's name gives.
func (h BucketHash) NumberOf(file storage.File) int {
	pattern := hiveBucketPattern
	if h == SparkBuckets {
		pattern = sparkBucketPattern
	}
	if m := pattern.FindStringSubmatch(path.Base(file.Path)); m != nil {
		for _, digits := range m[1:] {
			if n, err := strconv.Atoi(digits); err == nil {
				return n
			}
		}
	}
	return NoBucket
}

// KeyType returns the type that a column is hashed as. It is false if no plan may rely on the column's hash.
// stated is the option hive_types. A column that it does not list has the Hive type that is most like its own.
func (h BucketHash) KeyType(c table.Column, stated hivetype.Type) (types.Type, bool) {
	t := c.Type
	if h == SparkBuckets {
		return t, layout.SparkHashable(t) && !t.IsFloat() // Spark's versions put -0 in different buckets.
	}
	if member, ok := stated.Member(c.Name); ok {
		t = member.SQLType("")
		switch member.Kind {
		case hivetype.TinyInt:
			t = layout.HiveTinyInt
		case hivetype.Varchar:
			t = types.Varchar
		case hivetype.Char, hivetype.Void:
			return t, false
		}
	}
	key, known := layout.HiveKey(h.Family(), t)
	return key, known && layout.Canonical(key) == layout.Canonical(c.Type)
}

// BucketScheme returns the partitioning scheme of the declared buckets, given the places of their keys among the columns.
// It is false if pail cannot compute the hash of some key.
func (o *Options) BucketScheme(columns []table.Column, keys []int) (layout.Scheme, bool) {
	scheme := layout.Scheme{Family: o.BucketHash.Family(), Count: o.BucketCount}
	for _, key := range keys {
		t, known := o.BucketHash.KeyType(columns[key], o.HiveTypes)
		if !known {
			return scheme, false
		}
		scheme.Keys = append(scheme.Keys, t)
	}
	return scheme, true
}
