package files

import (
	"context"
	"fmt"
	"slices"

	"github.com/pail/pail/internal/digest"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/format"
)

// identify covers all that decides which rows a file gives its table, besides the table's columns and options.
func (f *dataFile) identify() digest.Sum {
	var w digest.Writer
	stored := f.stored
	stored.Scope = "" // the rows are the same for whoever may read them
	digest.Write(&w, stored)
	digest.Write(&w, f.folders)
	w.String(f.mark)
	if conformed, ok := f.content.(format.Conformed); ok {
		digest.Write(&w, conformed.Interpretation())
	}
	sum, _ := w.Sum()
	return sum
}

// Version implements table.Versioned.
func (t *fileTable) Version(context.Context) (*table.Version, error) {
	if t.corrupt || t.missing || t.only != nil || t.options.Traits().Forgiving || t.mixedFormats ||
		slices.ContainsFunc(t.files, func(f *dataFile) bool { return f.err != nil }) {
		return nil, nil
	}
	files := make([]digest.Sum, len(t.files))
	for i, f := range t.files {
		files[i] = f.id()
	}
	return table.NewVersion(digest.Of(fmt.Sprintf("%q %s %v", t.location, readingKey(t.columns, &t.options), t.fieldIDs)), files), nil
}

// Only implements table.Versioned.
func (t *fileTable) Only(_ context.Context, v *table.Version) (table.Table, error) {
	if len(slices.DeleteFunc(slices.Clone(t.files), func(f *dataFile) bool { return !v.Has(f.id()) })) != len(v.Files) {
		return nil, sqlerr.New(sqlerr.UndefinedFile, "a file of table %q was removed or replaced while the statement was planned", t.name)
	}
	some := *t
	some.only, some.identity = v, fmt.Sprintf("%s only %x", t.identity, digest.Of(v.Files))
	return &some, nil
}

// versionOf implements table.Scan's Version. The files that were skipped for their buckets count too, as they are verified.
// A read that skips missing files has none: what it finds depends on when it runs.
func (t *fileTable) versionOf(parts []part, leftOut []*dataFile) (digest.Sum, bool) {
	var w digest.Writer
	w.String(t.identity)
	w.String(readingKey(t.columns, &t.options))
	files := slices.Clone(leftOut)
	for _, p := range parts {
		files = append(files, p.file)
	}
	for _, f := range files {
		if id := f.id(); f.err == nil {
			w.String(string(id[:]))
		} else {
			w.Refuse()
		}
	}
	if t.missing {
		w.Refuse()
	}
	return w.Sum()
}

// prunedTable is one that finds its files only once it is given a filter.
type prunedTable interface {
	filtered(context.Context, table.Predicate) (*fileTable, error)
}

func versionOf(ctx context.Context, t prunedTable) (*table.Version, error) {
	all, err := t.filtered(ctx, nil)
	if err != nil {
		return nil, err
	}
	return all.Version(ctx)
}

func only(ctx context.Context, t prunedTable, v *table.Version) (table.Table, error) {
	all, err := t.filtered(ctx, nil)
	if err != nil {
		return nil, err
	}
	return all.Only(ctx, v)
}

func (t *sampledTable) Version(ctx context.Context) (*table.Version, error) { return versionOf(ctx, t) }
func (t *catalogedTable) Version(ctx context.Context) (*table.Version, error) {
	return versionOf(ctx, t)
}
func (t *versionedTable) Version(ctx context.Context) (*table.Version, error) {
	return versionOf(ctx, t)
}

func (t *sampledTable) Only(ctx context.Context, v *table.Version) (table.Table, error) {
	return only(ctx, t, v)
}
func (t *catalogedTable) Only(ctx context.Context, v *table.Version) (table.Table, error) {
	return only(ctx, t, v)
}
func (t *versionedTable) Only(ctx context.Context, v *table.Version) (table.Table, error) {
	return only(ctx, t, v)
}
