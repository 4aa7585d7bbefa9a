package copyto

import (
	"slices"
	"strconv"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/fileoptions"
	"github.com/pail/pail/sources/internal/files"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/parquet/write"
	"github.com/pail/pail/sources/internal/tableformat/folder"
)

// options say how a folder is laid out. They name columns by their place.
type options struct {
	partitions []int
	buckets    table.SparkBuckets
	order      []table.SortKey
	encoding   write.Options
}

func parseOptions(location string, columns []table.Column, given []statement.Option) (o options, err error) {
	declared := []statement.Option{{Name: "location", Value: location}}
	var level *statement.Option
	for _, option := range given {
		switch option.Name {
		case "partitioned_by":
			o.partitions, err = parsePartitions(option, columns)
		case "compression":
			if o.encoding.Compression = write.CompressionNamed(option.Value); o.encoding.Compression == nil {
				err = format.Invalid(option, "one of snappy, zstd, gzip, brotli, lz4 and none")
			}
		case "compression_level":
			level = &option
		default:
			declared = append(declared, option)
		}
		if err != nil {
			return o, err
		}
	}
	if level != nil {
		n, err := strconv.Atoi(level.Value)
		if c := o.encoding.Compression; err != nil || c == nil || !c.HasLevels() || !c.SetLevel(n) {
			return o, format.Invalid(*level, "a level of the compression zstd, gzip or brotli")
		}
	}
	if err := o.setLayout(declared, columns); err != nil {
		return o, err
	}
	o.encoding.Layout = files.RecordLayout(columns, o.partitions, o.buckets, o.order)
	return o, nil
}

func parsePartitions(option statement.Option, columns []table.Column) (places []int, err error) {
	if places, err = fileoptions.ParseColumns(option, columns); err != nil {
		return nil, err
	}
	for _, place := range places {
		if c := columns[place]; !folder.CanPartition(c.Type) {
			return nil, sqlerr.New(sqlerr.DatatypeMismatch, "cannot partition by column %q, which is of type %s", c.Name, c.Type).
				WithHint("Cast it to text, to an integer, or to a numeric with a precision and a scale.")
		}
	}
	if len(places) == len(columns) {
		return nil, format.Invalid(option, "a list that leaves the files some column")
	}
	return places, nil
}

// setLayout reads the options that a declared table has too.
func (o *options) setLayout(declared []statement.Option, columns []table.Column) error {
	layoutOptions, err := fileoptions.Parse(declared)
	if err != nil {
		return err
	}
	o.buckets.Count = layoutOptions.BucketCount
	if o.buckets.Columns, o.order, err = layoutOptions.Keys(columns); err != nil {
		return err
	}
	for _, key := range o.buckets.Columns {
		if c := columns[key]; !layout.SparkHashable(c.Type) {
			return sqlerr.Unsupported("bucketing by a column of type %s", c.Type)
		} else if slices.Contains(o.partitions, key) {
			return sqlerr.New(sqlerr.InvalidParameterValue, "column %q cannot be in both partitioned_by and bucketed_by", c.Name)
		}
	}
	return nil
}
