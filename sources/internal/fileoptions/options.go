// Package fileoptions parses the options of a table of files: its location, its format, and the buckets and order
// that it is declared to have. It reads no file.
package fileoptions

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/formats"
	"github.com/pail/pail/sources/internal/hivetype"
	"github.com/pail/pail/sources/internal/tableformats"
)

// MaxBuckets is Spark's default limit.
const MaxBuckets = 100_000

// Options are the options of SERVER files.
type Options struct {
	Location string
	// Format is empty if the files are to tell.
	Format      string
	BucketedBy  []string
	BucketCount int
	BucketHash  BucketHash
	SortedBy    []SortColumn
	TrustLayout bool
	// HiveTypes has a member for each column whose type in Hive is stated.
	HiveTypes hivetype.Type
	// IgnoreCorrupt and IgnoreMissing are nil unless they override the settings.
	IgnoreCorrupt, IgnoreMissing *bool
	// ForFormat are the options that only some formats take.
	ForFormat []statement.Option
}

// SortColumn is one key of sorted_by.
type SortColumn struct {
	Name string
	types.Direction
}

var commonOptions = []string{
	"location", "format", "bucketed_by", "bucket_count", "bucket_hash", "hive_types", "sorted_by", "verify_layout",
	"ignore_corrupt_files", "ignore_missing_files",
}

// optionTaker is a file format or a table format, with the options that it takes.
type optionTaker struct {
	name    string
	options []string
	check   func(statement.Option) error
}

func optionTakers() (all []optionTaker) {
	for _, d := range formats.All {
		all = append(all, optionTaker{d.Name, d.Options, d.Check})
	}
	for _, d := range tableformats.All {
		all = append(all, optionTaker{d.Name, d.Options, d.Check})
	}
	return all
}

// Parse checks a list of options, without looking at any file.
func Parse(list []statement.Option) (Options, error) {
	var o Options
	for i, option := range list {
		if slices.ContainsFunc(list[:i], func(earlier statement.Option) bool { return earlier.Name == option.Name }) {
			return o, sqlerr.New(sqlerr.DuplicateObject, "option %q provided more than once", option.Name)
		}
		if err := o.set(option); err != nil {
			return o, err
		}
	}
	switch {
	case o.Location == "":
		return o, sqlerr.New(sqlerr.InvalidParameterValue, `option "location" is required`)
	case (o.BucketCount == 0) != (o.BucketedBy == nil):
		return o, sqlerr.New(sqlerr.InvalidParameterValue, `options "bucketed_by" and "bucket_count" must be given together`)
	case o.BucketHash != SparkBuckets && o.BucketedBy == nil:
		return o, sqlerr.New(sqlerr.InvalidParameterValue, `option "bucket_hash" needs "bucketed_by" and "bucket_count"`)
	}
	return o, o.CheckForFormat()
}

// CheckForFormat validates the options that only some formats take.
// While the format is unknown, an option passes if any format would accept it.
func (o *Options) CheckForFormat() error {
	for _, option := range o.ForFormat {
		var err error = sqlerr.New(sqlerr.InvalidOptionName, "option %q does not apply to the format %s", option.Name, o.Format)
		for _, taker := range optionTakers() {
			if err != nil && (o.Format == "" || o.Format == taker.name) && slices.Contains(taker.options, option.Name) {
				err = nil
				if taker.check != nil {
					err = taker.check(option)
				}
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Traits returns those of the file format. They are zero for a table format.
func (o *Options) Traits() format.Traits {
	if d := formats.Named(o.Format); d != nil && d.Traits != nil {
		return d.Traits(o.ForFormat)
	}
	return format.Traits{}
}

func (o *Options) setFormat(option statement.Option) error {
	o.Format = strings.ToLower(option.Value)
	var names []string
	for _, taker := range optionTakers() {
		names = append(names, taker.name)
	}
	switch {
	case slices.Contains(names, o.Format):
		return nil
	case slices.Contains([]string{"hudi", "paimon", "ducklake"}, o.Format):
		return sqlerr.Unsupported("the format %s", o.Format)
	}
	return format.Invalid(option, "one of "+strings.Join(names, ", "))
}

func (o *Options) set(option statement.Option) (err error) {
	switch option.Name {
	case "location":
		o.Location = option.Value
	case "format":
		return o.setFormat(option)
	case "bucketed_by":
		o.BucketedBy, err = parseNames(option)
	case "bucket_count":
		if o.BucketCount, err = strconv.Atoi(option.Value); err != nil || o.BucketCount < 1 || o.BucketCount > MaxBuckets {
			return format.Invalid(option, "an integer from 1 to "+strconv.Itoa(MaxBuckets))
		}
	case "bucket_hash":
		hash := slices.Index(bucketHashNames, strings.ToLower(option.Value))
		o.BucketHash = BucketHash(hash)
		if hash < 0 {
			return format.Invalid(option, "one of "+strings.Join(bucketHashNames, ", "))
		}
	case "hive_types":
		if o.HiveTypes, err = hivetype.Parse(option.Value); err == nil && o.HiveTypes.Kind != hivetype.Struct {
			return format.Invalid(option, "a struct of the columns, such as struct<a:int,b:array<string>>")
		}
	case "sorted_by":
		o.SortedBy, err = ParseSortColumns(option)
	case "verify_layout":
		var verify *bool
		verify, err = format.ParseBool(option)
		o.TrustLayout = err == nil && !*verify
	case "ignore_corrupt_files":
		o.IgnoreCorrupt, err = format.ParseBool(option)
	case "ignore_missing_files":
		o.IgnoreMissing, err = format.ParseBool(option)
	default:
		var valid []string
		for _, taker := range optionTakers() {
			valid = append(valid, taker.options...)
		}
		o.ForFormat = append(o.ForFormat, option)
		if !slices.Contains(valid, option.Name) {
			slices.Sort(valid)
			valid = slices.Concat(commonOptions, slices.Compact(valid))
			return sqlerr.New(sqlerr.InvalidOptionName, "invalid option %q", option.Name).
				WithHint("Valid options in this context are: %s", strings.Join(valid, ", ")).Suggesting(option.Name, valid)
		}
	}
	return err
}
