package metastore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/files"
	"github.com/pail/pail/sources/internal/hivetype"
	"github.com/pail/pail/sources/internal/tableformat/folder"
)

// recorded is a table as its record declares it. It implements files.Catalog.
type recorded struct {
	session *session
	record  *Table
	// members are empty for a table whose files or table format give its columns.
	members  []hivetype.Type
	location string
	files.Cataloged
	// listed is set if the catalog says which folders the table has. If not, the Declaration alone serves.
	listed bool
}

// declare reads a record. Its error says why the table cannot be read, without naming it.
func (s *session) declare(t *Table) (*recorded, error) {
	r := &recorded{session: s, record: t}
	r.Declaration = files.Declaration{Name: t.Name, Declared: true, Registered: true, AllowList: s.server.AllowList}
	if t.tableFormat() == "" {
		if err := t.checkKind(); err != nil {
			return nil, err
		}
	}
	var err error
	if r.location, err = t.location(); err != nil {
		return nil, err
	}
	if format := t.tableFormat(); format != "" {
		r.Options = []statement.Option{{Name: "location", Value: r.location}, {Name: "format", Value: format}}
		return r, nil
	}
	reader, err := t.readerOf(&t.Storage)
	if err != nil {
		return nil, err
	}
	if r.members, err = t.members(); err != nil {
		return nil, err
	}
	r.Keys = len(t.keyNames())
	if len(r.members) == r.Keys && r.Keys > 0 {
		return nil, errors.New("its record has no columns but the partitions' keys")
	}
	r.Columns, r.Options = columnsOf(r.members, r.Keys, reader.format), r.optionsOf(reader, &t.Storage)
	r.ID, r.Catalog, r.listed = fmt.Sprintf("%q %q %q", s.server.Name, t.Database, t.Name), r, t.listsPartitions() && len(r.members) > 0
	// Spark reads only the files that lie directly in a partition's folder. Hive writes subfolders, as for a UNION, and reads them.
	r.Shallow = t.provider() != ""
	if reader.format == "avro" {
		r.Defaulted = t.defaulted(r.dataNames())
	}
	return r, nil
}

func (r *recorded) dataNames() (names []string) {
	for _, m := range r.members[:len(r.members)-r.Keys] {
		names = append(names, m.Name)
	}
	return names
}

// optionsOf returns those of the table's files, or of one partition's.
func (r *recorded) optionsOf(reader reader, s *Storage) []statement.Option {
	options := []statement.Option{{Name: "location", Value: r.location}, {Name: "format", Value: reader.format}}
	if len(r.members) > 0 {
		types := hivetype.Type{Kind: hivetype.Struct, Children: r.members[:len(r.members)-r.Keys]}
		options = append(options, statement.Option{Name: "hive_types", Value: types.String()})
	}
	return slices.Concat(options, reader.options, r.record.layoutOptions(s))
}

// unreadable names a table, or one of its partitions, in the reason why it cannot be read.
func (s *session) unreadable(t *Table, part string, reason error) error {
	text := reason.Error()
	if e, ok := errors.AsType[*sqlerr.Error](reason); ok {
		text = e.Message
	}
	return sqlerr.New(sqlerr.FeatureNotSupported, "cannot read %stable %q of server %q: %s", part, t.Database+"."+t.Name, s.server.Name, text)
}

// Partitions implements files.Catalog.
func (r *recorded) Partitions(ctx context.Context, selection files.Selection) ([]files.Partition, error) {
	t := r.record
	if r.Keys == 0 {
		return []files.Partition{{Location: r.location}}, nil
	}
	records, err := r.session.client.Partitions(ctx, t, Filter{selection, t.PartitionKeys})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(records, func(a, b Partition) int { return slices.Compare(a.Values, b.Values) })
	// A catalog may repeat a partition on a later page, if another is added meanwhile.
	records = slices.CompactFunc(records, func(a, b Partition) bool { return slices.Equal(a.Values, b.Values) })
	var partitions []files.Partition
	for i := range records {
		p, err := r.partition(&records[i])
		if !selection.Keeps(p.Values) {
			continue
		}
		if err != nil {
			return nil, r.session.unreadable(t, fmt.Sprintf("partition (%s) of ", strings.Join(records[i].Values, ", ")), err)
		}
		partitions = append(partitions, p)
	}
	return partitions, nil
}

// partition has its values even with an error.
func (r *recorded) partition(record *Partition) (p files.Partition, err error) {
	if len(record.Values) != r.Keys {
		return p, fmt.Errorf("it has %d values for %d keys", len(record.Values), r.Keys)
	}
	for k, key := range r.Columns[len(r.Columns)-r.Keys:] {
		p.Values = append(p.Values, folder.Recorded(key.Name, record.Values[k]))
	}
	if p.Location, err = locate(record.Storage.Location); err != nil || r.record.provider() != "" || sameReading(&record.Storage, &r.record.Storage) {
		return p, err
	}
	reader, err := r.record.readerOf(&record.Storage)
	if options := r.optionsOf(reader, &record.Storage); !slices.Equal(options, r.Options) {
		p.Options = options
	}
	return p, err
}

// sameReading spares the usual partition the work of spelling out its options.
func sameReading(a, b *Storage) bool {
	return a.InputFormat == b.InputFormat && a.SerDe == b.SerDe && maps.Equal(a.SerDeParameters, b.SerDeParameters) && a.Unreadable == "" &&
		a.Buckets == b.Buckets && slices.Equal(a.BucketColumns, b.BucketColumns) && slices.Equal(a.SortColumns, b.SortColumns)
}

// Distinct implements files.Catalog. Spark keeps its counts in the record, and Hive apart from it.
func (r *recorded) Distinct(ctx context.Context) []float64 {
	names, found := r.dataNames(), false
	distinct := make([]float64, len(names))
	for i, name := range names {
		count, err := strconv.ParseInt(r.record.Parameters["spark.sql.statistics.colStats."+name+".distinctCount"], 10, 64)
		distinct[i], found = float64(count), found || err == nil
	}
	if !found {
		counts := r.session.statistics.distinct(ctx, r.session.client, r.ID, r.record)
		for i, name := range names {
			distinct[i] = float64(counts[strings.ToLower(name)])
		}
	}
	return distinct
}
