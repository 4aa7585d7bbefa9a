// Package sample writes the demo's lake: two years of a small shop, the same on every run.
package sample

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources"
)

const bucketCount = 8

// Files says where a sample is.
type Files struct {
	Lake, Catalog string
}

// Write puts lake/ and catalog.sql into a folder. It overwrites nothing.
func Write(folder string) (Files, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return Files{}, err
	}
	files := Files{Lake: filepath.Join(folder, "lake"), Catalog: filepath.Join(folder, "catalog.sql")}
	for _, path := range []string{files.Lake, files.Catalog} {
		if _, err := os.Lstat(path); err == nil {
			return Files{}, fmt.Errorf("%s exists already: serve it with pail serve, or name another folder", path)
		}
	}
	var catalog strings.Builder
	catalog.WriteString("-- Files do not say how they are bucketed, so it is declared here. pail checks it as it reads.\n")
	for _, t := range shop() {
		location := filepath.Join(files.Lake, t.name)
		if err := t.write(location); err != nil {
			return Files{}, fmt.Errorf("writing %s: %w", location, err)
		}
		catalog.WriteString(t.declaration(location))
	}
	return files, os.WriteFile(files.Catalog, []byte(catalog.String()), 0o644)
}

// relation is a table in memory.
type relation struct {
	name string
	// key is the column that it is bucketed and sorted by, if any.
	key     string
	columns []table.Column
	rows    [][]types.Value
}

func (r *relation) add(row ...types.Value) { r.rows = append(r.rows, row) }

func (r *relation) declaration(location string) string {
	if r.key == "" {
		return ""
	}
	return fmt.Sprintf("\nCREATE FOREIGN TABLE %s () SERVER files\n  OPTIONS (location '%s', format 'parquet',\n"+
		"           bucketed_by '%[3]s', bucket_count '%[4]d', sorted_by '%[3]s');\n",
		r.name, strings.ReplaceAll(location, "'", "''"), r.key, bucketCount)
}

func (r *relation) write(location string) error {
	var layout sources.ParquetLayout
	if r.key != "" {
		layout = sources.ParquetLayout{BucketedBy: r.key, BucketCount: bucketCount, SortedBy: r.key}
	}
	writer, err := sources.NewParquetWriter(location, r.columns, layout)
	if err != nil {
		return err
	}
	defer writer.Abort()
	batch := &vector.Batch{Columns: vector.NewVectors(len(r.columns))}
	for from := 0; from < len(r.rows); from += vector.MaxRows {
		r.fill(batch, r.rows[from:min(from+vector.MaxRows, len(r.rows))])
		if err := writer.Write(batch); err != nil {
			return err
		}
	}
	return writer.Close()
}

func (r *relation) fill(batch *vector.Batch, rows [][]types.Value) {
	batch.Rows = vector.All(len(rows))
	for c, column := range batch.Columns {
		column.Reset(r.columns[c].Type.Storage(), len(rows))
		for _, i := range batch.Rows {
			column.Set(i, rows[i][c])
		}
	}
}
