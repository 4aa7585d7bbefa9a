package sources

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pail/pail/internal/function/builtin/textual"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/fileoptions"
	"github.com/pail/pail/sources/internal/files"
	"github.com/pail/pail/sources/internal/layoutcheck"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/storage/objectstore"
	"github.com/pail/pail/sources/internal/storage/stores"
	"github.com/pail/pail/sources/internal/tableformats"
)

// Inspection is what the files at a location show of their table.
type Inspection struct {
	Location, Format string
	Files            int
	Rows, Bytes      int64
	Columns          []InspectedColumn

	// Numbered is set if the files are named like Spark's or Hive's buckets. BucketCount is 0 unless they are buckets.
	Numbered    bool
	BucketCount int
	// BucketedBy and SortedBy are as their options are written. They hold of every row.
	BucketedBy, SortedBy string
	// BucketHash and HiveTypes are options too, and are empty where their defaults serve.
	BucketHash, HiveTypes string

	// PartitionedBy are the keys of an Iceberg table.
	PartitionedBy []string
	// Notices tell of the lines that are no rows, and of columns that are text against the odds.
	Notices []string
	// Declaration is the CREATE FOREIGN TABLE that states all of this.
	Declaration string
}

// InspectedColumn is a column with its name quoted as in SQL.
type InspectedColumn struct {
	Name, Type string
	FromFolder bool
}

// Inspect reads the files at a location, with options of SERVER files, to find their columns and layout.
func Inspect(ctx context.Context, location string, options map[string]string) (*Inspection, error) {
	stated := sortedOptions(options)
	all := stores.New(objectstore.Options{})
	defer all.Close()
	ctx = storage.WithStart(ctx, time.Now())
	opener := files.NewOpener(files.Config{Store: all, Memory: memory.NewPool(math.MaxInt64), LayoutChecks: &layoutcheck.Cache{}})
	r, err := opener.Pin(false).Statement(ctx, settings.DefaultQuery(), nil).
		Inspect(files.Declaration{Options: append([]statement.Option{{Name: "location", Value: location}}, stated...)})
	if err != nil {
		return nil, err
	}
	in := &Inspection{Location: r.Location, Format: r.Format, Files: r.Files, Rows: r.Rows, Bytes: r.Bytes, Numbered: r.Numbered, BucketCount: r.BucketCount}
	for _, c := range r.Columns {
		in.Columns = append(in.Columns, InspectedColumn{textual.QuoteIdentifier(c.Name), c.Type.FullName(), c.FromFolder})
	}
	var buckets, order []string
	for _, name := range r.BucketedBy {
		buckets = append(buckets, fileoptions.QuoteKey(name))
	}
	for _, key := range r.SortedBy {
		order = append(order, key.Text())
	}
	in.BucketedBy, in.SortedBy = strings.Join(buckets, ", "), strings.Join(order, ", ")
	in.PartitionedBy, in.HiveTypes = r.PartitionedBy, r.HiveTypes
	if r.BucketHash != fileoptions.SparkBuckets {
		in.BucketHash = r.BucketHash.String()
	}
	for _, notice := range r.Notices {
		in.Notices = append(in.Notices, notice.Message)
	}
	in.Declaration = in.declare(r.Name, stated, r.Options)
	return in, nil
}

func sortedOptions(options map[string]string) (list []statement.Option) {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		list = append(list, statement.Option{Name: name, Value: options[name]})
	}
	return list
}

func (in *Inspection) declare(name string, stated, inferred []statement.Option) string {
	var columns, options []string
	for _, c := range in.Columns {
		columns = append(columns, "\n  "+c.Name+" "+c.Type)
	}
	found := []statement.Option{{Name: "location", Value: in.Location}, {Name: "format", Value: in.Format}}
	if in.BucketCount > 0 {
		found = append(found, statement.Option{Name: "bucketed_by", Value: in.BucketedBy}, statement.Option{Name: "bucket_count", Value: strconv.Itoa(in.BucketCount)})
	}
	if in.BucketHash != "" {
		found = append(found, statement.Option{Name: "bucket_hash", Value: in.BucketHash})
	}
	if in.HiveTypes != "" {
		found = append(found, statement.Option{Name: "hive_types", Value: in.HiveTypes})
	}
	if in.SortedBy != "" && tableformats.Named(in.Format) == nil { // whose metadata gives it
		found = append(found, statement.Option{Name: "sorted_by", Value: in.SortedBy})
	}
	written := map[string]bool{}
	for _, option := range slices.Concat(found, stated, inferred) {
		if !written[option.Name] {
			written[option.Name] = true
			options = append(options, "\n  "+option.Name+" "+textual.QuoteLiteral(option.Value))
		}
	}
	return "CREATE FOREIGN TABLE " + textual.QuoteIdentifier(cmp.Or(name, "files")) + " (" + strings.Join(columns, ",") +
		"\n) SERVER files OPTIONS (" + strings.Join(options, ",") + "\n);"
}
