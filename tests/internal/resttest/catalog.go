// Package resttest gives tests an Iceberg REST catalog, and another program's way into one: iceberg-go's.
package resttest

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/rest"
	"github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"

	"github.com/pail/pail/tests/internal/s3test"
)

// Namespace holds all the tables.
const Namespace = "shop"

// Catalog reads and writes tables without pail.
type Catalog struct {
	t      *testing.T
	client *rest.Catalog
	bucket *s3test.Bucket
}

// Open makes the namespace in a catalog whose tables are in a bucket.
func Open(t *testing.T, uri string, bucket *s3test.Bucket, options ...rest.Option) *Catalog {
	c := &Catalog{t: t, bucket: bucket}
	var err error
	c.client, err = rest.NewCatalog(t.Context(), "test", uri, append(options, rest.WithCustomTransport(&http.Transport{DisableKeepAlives: true}))...)
	c.check(err)
	c.check(c.client.CreateNamespace(t.Context(), []string{Namespace}, nil))
	return c
}

func (c *Catalog) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// Create makes a table. Each column is a name, a space and an Iceberg type's JSON. They are numbered from 1, and the first is required.
func (c *Catalog) Create(name string, columns []string, options ...catalog.CreateTableOpt) {
	c.t.Helper()
	fields := make([]iceberg.NestedField, len(columns))
	for i, column := range columns {
		name, spelled, _ := strings.Cut(column, " ")
		c.check(json.Unmarshal([]byte(`{"id": 1, "required": false, "name": "`+name+`", "type": `+spelled+`}`), &fields[i]))
		fields[i].ID, fields[i].Required = i+1, i == 0
	}
	_, err := c.client.CreateTable(c.t.Context(), []string{Namespace, name}, iceberg.NewSchema(0, fields...), options...)
	c.check(err)
}

// Drop removes a table from the catalog.
func (c *Catalog) Drop(name string) {
	c.t.Helper()
	c.check(c.client.DropTable(c.t.Context(), []string{Namespace, name}))
}

// Tables returns the names of all, in order and between spaces.
func (c *Catalog) Tables() string {
	c.t.Helper()
	var names []string
	for identifier, err := range c.client.ListTables(c.t.Context(), []string{Namespace}) {
		c.check(err)
		names = append(names, identifier[len(identifier)-1])
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// Update commits some changes to a table's metadata.
func (c *Catalog) Update(name string, updates ...table.Update) {
	c.t.Helper()
	_, _, err := c.client.CommitTable(c.t.Context(), []string{Namespace, name}, nil, updates)
	c.check(err)
}

// Files returns the live files of a table: those of data, and those of deletes.
func (c *Catalog) Files(name string) (data, deletes []iceberg.DataFile) {
	c.t.Helper()
	files := objects{io.NewMemFS(), c.bucket}
	manifests, err := c.Load(name).CurrentSnapshot().Manifests(files)
	c.check(err)
	for _, m := range manifests {
		for entry, err := range m.Entries(files, true) {
			if c.check(err); m.ManifestContent() == iceberg.ManifestContentData {
				data = append(data, entry.DataFile())
			} else {
				deletes = append(deletes, entry.DataFile())
			}
		}
	}
	return data, deletes
}

// Load returns a table as it is now.
func (c *Catalog) Load(name string) *table.Table {
	c.t.Helper()
	loaded, err := c.client.LoadTable(c.t.Context(), []string{Namespace, name})
	c.check(err)
	files := func(context.Context) (io.IO, error) { return objects{io.NewMemFS(), c.bucket}, nil }
	return table.New(loaded.Identifier(), loaded.Metadata(), loaded.MetadataLocation(), files, c.client)
}

// Append commits a JSON array of rows.
func (c *Catalog) Append(name, rows string) {
	c.t.Helper()
	loaded := c.Load(name)
	schema, err := table.SchemaToArrowSchema(loaded.Schema(), nil, false, false)
	c.check(err)
	added, err := array.TableFromJSON(memory.DefaultAllocator, schema, []string{rows})
	c.check(err)
	_, err = loaded.AppendTable(c.t.Context(), added, added.NumRows(), nil)
	c.check(err)
}

// DeleteEqual commits equality deletes: a JSON array of rows that have the table's first column.
func (c *Catalog) DeleteEqual(name, rows string) {
	c.t.Helper()
	loaded := c.Load(name)
	schema, err := table.SchemaToArrowSchema(loaded.Schema(), nil, true, false)
	c.check(err)
	keys, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(schema.Fields()[:1], nil), strings.NewReader(rows))
	c.check(err)
	change := loaded.NewTransaction()
	files, err := change.WriteEqualityDeletes(c.t.Context(), []int{1}, func(yield func(arrow.RecordBatch, error) bool) { yield(keys, nil) })
	c.check(err)
	c.check(change.NewRowDelta(nil).AddDeletes(files...).Commit(c.t.Context()))
	_, err = change.Commit(c.t.Context())
	c.check(err)
}

// AddColumn commits a new one, of strings.
func (c *Catalog) AddColumn(name, column string) {
	c.t.Helper()
	change := c.Load(name).NewTransaction()
	c.check(change.UpdateSchema(true, false).AddColumn([]string{column}, iceberg.PrimitiveTypes.String, "", false, nil).Commit())
	_, err := change.Commit(c.t.Context())
	c.check(err)
}

// Rows returns the sorted rows that pass a filter, between spaces, with bars between their values.
func (c *Catalog) Rows(name string, filter iceberg.BooleanExpression) string {
	c.t.Helper()
	_, batches, err := c.Load(name).Scan(table.WithRowFilter(filter)).ToArrowRecords(c.t.Context())
	c.check(err)
	var rows []string
	for batch, err := range batches {
		c.check(err)
		for i := range int(batch.NumRows()) {
			var values []string
			for _, column := range batch.Columns() {
				values = append(values, strings.ReplaceAll(column.ValueStr(i), array.NullValueStr, `\N`))
			}
			rows = append(rows, strings.Join(values, "|"))
		}
	}
	slices.Sort(rows)
	return strings.Join(rows, " ")
}

// objects is a bucket as iceberg-go's file system.
type objects struct {
	*io.MemFS
	bucket *s3test.Bucket
}

func (o objects) key(name string) string { return strings.TrimPrefix(name, "s3://"+o.bucket.Name+"/") }

func (o objects) Open(name string) (io.File, error) {
	if err := o.MemFS.WriteFile(name, o.bucket.Get(o.key(name))); err != nil {
		return nil, err
	}
	return o.MemFS.Open(name)
}

func (o objects) WriteFile(name string, content []byte) error {
	o.bucket.Put(o.key(name), string(content))
	return nil
}

func (o objects) Create(name string) (io.FileWriter, error) { return &upload{to: o, name: name}, nil }

type upload struct {
	bytes.Buffer
	to   objects
	name string
}

func (u *upload) Close() error { return u.to.WriteFile(u.name, u.Bytes()) }
