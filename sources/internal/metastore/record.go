package metastore

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/fileoptions"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/hivetype"
	"github.com/pail/pail/sources/internal/storage"
)

const sparkSchema = "spark.sql.sources.schema"

// provider names the data source of a table that Spark wrote in its own way. It is empty for a table in Hive's way,
// even one that Spark wrote and gave its own marks.
func (t *Table) provider() string {
	provider := strings.ToLower(t.Parameters["spark.sql.sources.provider"])
	if provider == "hive" {
		return ""
	}
	return provider
}

func (t *Table) isSet(parameter string) bool {
	return strings.EqualFold(t.Parameters[parameter], "true")
}

// tableFormat is "iceberg", "delta", or empty for a table of plain files.
func (t *Table) tableFormat() string {
	switch kind := strings.ToLower(t.Parameters["table_type"]); {
	case t.isView():
	case kind == "iceberg":
		return kind
	case kind == "delta" || t.provider() == "delta":
		return "delta"
	}
	return ""
}

func (t *Table) isView() bool { return t.Type == "VIRTUAL_VIEW" }

// location prefers the one that Spark keeps for itself, as Hive's may be a placeholder.
func (t *Table) location() (string, error) {
	switch path := t.Storage.SerDeParameters["path"]; {
	case t.tableFormat() == "iceberg":
		return locate(t.Parameters["metadata_location"])
	case path != "" && (t.provider() != "" || t.tableFormat() != ""):
		return locate(path)
	}
	return locate(t.Storage.Location)
}

// locate takes a path of Hadoop's, which looks like a URL but has no escapes.
func locate(written string) (string, error) {
	if path, ok := strings.CutPrefix(written, "file:"); ok {
		written = "/" + strings.TrimLeft(path, "/")
	}
	switch scheme, _, _ := strings.Cut(written, ":"); {
	case written == "":
		return "", errors.New("its record has no location")
	case written[0] != '/' && !strings.HasPrefix(written, scheme+"://"):
		return "", fmt.Errorf("its location %q is in no store that pail has", written)
	}
	return storage.Locate(written)
}

// checkKind fails for the tables whose files, or whose listed partitions, are not simply their rows.
func (t *Table) checkKind() error {
	switch handler := t.Parameters["storage_handler"]; {
	case t.isView():
		return errors.New("it is a view, whose SQL is in another engine's dialect")
	case t.isSet("transactional"):
		return errors.New("it is a transactional table of Hive's (Hive ACID), whose files are changes and not rows")
	case handler != "":
		return fmt.Errorf("it has the storage handler %s", handler)
	case t.isSet("projection.enabled") && len(t.PartitionKeys) > 0:
		return errors.New("it has Athena's partition projection, so the catalog does not list its partitions")
	case t.Parameters["presto_offline"] != "", strings.Contains(t.Parameters["PROTECT_MODE"], "OFFLINE"):
		return errors.New("it is marked as offline")
	}
	return nil
}

// members returns the table's columns as a struct's: those of its files, and then its keys.
// It has only the keys if the record leaves the others to the files.
func (t *Table) members() ([]hivetype.Type, error) {
	spark, err := t.sparkSchema()
	if t.provider() != "" && (err != nil || spark.Children != nil) {
		// Where Hive cannot hold a table's types, its own list of columns is a placeholder.
		keys := t.keyNames()
		data := slices.DeleteFunc(slices.Clone(spark.Children), func(c hivetype.Type) bool {
			return slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(key, c.Name) })
		})
		for _, key := range keys {
			member, ok := spark.Member(key)
			data = append(data, member)
			if !ok {
				return nil, cmp.Or(err, fmt.Errorf("its schema lacks the partition key %q", key))
			}
		}
		return data, err
	}
	var members []hivetype.Type
	for _, c := range slices.Concat(t.Storage.Columns, t.PartitionKeys) {
		member, err := hivetype.Parse(c.Type)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", c.Name, err)
		}
		// Spark's copy has the names' case, but is stale once Hive has altered the column.
		if cased, ok := spark.Member(c.Name); ok && strings.EqualFold(cased.String(), member.String()) {
			member = cased
		} else {
			member.Name = c.Name
		}
		if slices.ContainsFunc(members, func(m hivetype.Type) bool { return strings.EqualFold(m.Name, c.Name) }) {
			return nil, fmt.Errorf("it has two columns named %q", c.Name)
		}
		members = append(members, member)
	}
	return members, nil
}

// sparkSchema has no children if the record has none. A long one is cut into parts.
func (t *Table) sparkSchema() (hivetype.Type, error) {
	text := cmp.Or(t.Parameters[sparkSchema], strings.Join(t.sparkList("numParts", "part"), ""))
	if text == "" {
		return hivetype.Type{}, nil
	}
	return hivetype.ParseSpark(text)
}

// sparkList reads a list that Spark spreads over numbered parameters.
func (t *Table) sparkList(count, item string) (list []string) {
	n, _ := strconv.Atoi(t.Parameters[sparkSchema+"."+count])
	for i := range min(n, len(t.Parameters)) {
		list = append(list, t.Parameters[fmt.Sprintf("%s.%s.%d", sparkSchema, item, i)])
	}
	return list
}

func (t *Table) keyNames() (names []string) {
	if t.provider() != "" && len(t.PartitionKeys) == 0 {
		return t.sparkList("numPartCols", "partCol")
	}
	for _, key := range t.PartitionKeys {
		names = append(names, key.Name)
	}
	return names
}

// listsPartitions is false for a table of Spark's whose partitions are its folders, whatever the catalog has.
func (t *Table) listsPartitions() bool {
	return len(t.keyNames()) == 0 || t.provider() == "" ||
		t.Parameters["spark.sql.partitionProvider"] == "catalog" && len(t.PartitionKeys) > 0
}

// columnsOf types a table's members for a file format.
func columnsOf(members []hivetype.Type, keys int, fileFormat string) []table.Column {
	columns := make([]table.Column, len(members))
	for i, m := range members {
		columns[i] = table.Column{Name: m.Name, Type: m.SQLType(fileFormat), FromFile: true, FromFolder: i >= len(members)-keys}
	}
	format.Shorten(columns)
	return columns
}

// layoutOptions declare the buckets and the order of the table's files, or of one partition's.
func (t *Table) layoutOptions(s *Storage) (options []statement.Option) {
	count, keys, hash := s.Buckets, s.BucketColumns, "hive1"
	var order []string
	if t.provider() != "" {
		count, _ = strconv.Atoi(t.Parameters[sparkSchema+".numBuckets"])
		keys, hash, order = t.sparkList("numBucketCols", "bucketCol"), "spark", quoted(t.sparkList("numSortCols", "sortCol"))
	} else {
		for _, key := range s.SortColumns {
			// In Hive, as in the option, nulls are least.
			sorted := fileoptions.SortColumn{Name: key.Name}
			sorted.Descending, sorted.NullsFirst = !key.Ascending, key.Ascending
			order = append(order, sorted.Text())
		}
		if version := t.Parameters["bucketing_version"]; version == "2" {
			hash = "hive2"
		} else if version != "" && version != "1" {
			return nil
		}
	}
	// Athena says so of the tables that Spark has bucketed for it.
	if t.Parameters["bucketing_format"] == "spark" {
		hash = "spark"
	}
	if count < 1 || count > fileoptions.MaxBuckets || len(keys) == 0 {
		return nil
	}
	options = []statement.Option{
		{Name: "bucketed_by", Value: strings.Join(quoted(keys), ", ")},
		{Name: "bucket_count", Value: strconv.Itoa(count)},
		{Name: "bucket_hash", Value: hash},
	}
	if order != nil {
		options = append(options, statement.Option{Name: "sorted_by", Value: strings.Join(order, ", ")})
	}
	return options
}

func quoted(names []string) (keys []string) {
	for _, name := range names {
		keys = append(keys, fileoptions.QuoteKey(name))
	}
	return keys
}
