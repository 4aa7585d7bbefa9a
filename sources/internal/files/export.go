package files

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/coerce"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/layoutcheck"
	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/storage"
)

// Export implements table.Exporter.
func (t *fileTable) Export(ctx context.Context, request table.Request) (*table.Export, error) {
	switch {
	case t.options.Traits().NeedsDeclared():
		return nil, fmt.Errorf("the rows of its %s files depend on their reader", t.options.Format)
	case t.corrupt || t.missing:
		return nil, errors.New("it skips corrupt or missing files, and must warn of each")
	}
	export := &table.Export{Extents: slices.Repeat([]table.Extent{format.NoExtent()}, len(request.Columns))}
	parts, leftOut := t.prune(request)
	// Verifying a file's bucket would mean reading it here. So a file is skipped for its bucket only if it was verified earlier.
	for _, f := range leftOut {
		spans := f.spans(request.Filter, t.columns)
		if (!f.numbered || t.openBucketClaim(f) != nil) && (len(spans) > 0 || f.err != nil) {
			parts = append(parts, part{f, spans})
		}
	}
	export.Rows, _ = size(parts, nil)
	for _, p := range parts {
		if err := t.exportFile(export, p.file, request.Columns); err != nil {
			return nil, err
		}
	}
	if request.UseLayout {
		t.exportBuckets(export, parts, request.Columns)
	}
	return export, exportDeletes(ctx, export, parts)
}

func (t *fileTable) exportFile(export *table.Export, f *dataFile, wanted []int) (err error) {
	if err := f.checkReadable(wanted, t.columns); err != nil {
		return err
	}
	content, ok := f.content.(format.Exportable)
	if !ok {
		return format.ErrNotExportable
	}
	stored := table.StoredFile{Path: f.stored.Path, Origins: make([]table.Origin, len(wanted))}
	if stored.Format, err = content.ExportFormat(); err != nil {
		return err
	}
	for i, column := range wanted {
		c := t.columns[column]
		origin, extent, err := f.originOf(content, f.sources[column], c.Type)
		if err != nil {
			return fmt.Errorf("column %q %w", c.Name, err)
		}
		stored.Origins[i] = origin
		format.Extend(&export.Extents[i], c.Type, extent)
	}
	export.Files = append(export.Files, table.ExportedFile{StoredFile: stored})
	return nil
}

// originOf gives a constant or an extent in the table's type.
func (f *dataFile) originOf(content format.Exportable, s source, to types.Type) (table.Origin, table.Extent, error) {
	if s.origin == fromConstant {
		return table.Origin{Constant: s.known.Min, Missing: s.column < 0}, format.NoExtent(), nil
	}
	origin, extent, err := content.Origin(s.column)
	switch from := origin.Type; {
	case err != nil:
	case !origin.Stored && s.origin == fromConversion:
		origin.Constant, err = new(coerce.Converter).Value(origin.Constant, f.ownColumns()[s.column].Type, to)
	case !origin.Stored:
	case !coerce.CastsAlike(from, to):
		err = fmt.Errorf("is of type %s in some files", from)
	case !coerce.SameValues(from, to):
		var c coerce.Converter
		if extent.Min, err = c.Value(extent.Min, from, to); err == nil {
			extent.Max, err = c.Value(extent.Max, from, to)
		}
	}
	return origin, extent, err
}

// exportDeletes works on several files at once, as it may read the footers of others.
func exportDeletes(ctx context.Context, export *table.Export, parts []part) error {
	if len(parts) == 0 {
		return nil
	}
	return parallel.Try(ctx, storage.Width(parts[0].file.stored.Path), len(parts), func(ctx context.Context, i int) (err error) {
		if masked, ok := parts[i].file.content.(format.DeleteExporter); ok {
			export.Files[i].Deletes, err = masked.ExportDeletes(ctx)
		}
		return err
	})
}

// exportBuckets reports Spark's buckets if their keys are read, and every file has a number.
func (t *fileTable) exportBuckets(export *table.Export, parts []part, wanted []int) {
	unnumbered := func(p part) bool { return !p.file.numbered }
	if t.bucketKeys == nil || t.scheme.Family != layout.SparkHash || slices.ContainsFunc(parts, unnumbered) {
		return
	}
	keys := make([]int, len(t.bucketKeys))
	for k, column := range t.bucketKeys {
		if keys[k] = slices.Index(wanted, column); keys[k] < 0 {
			return
		}
	}
	export.Buckets = table.SparkBuckets{Columns: keys, Count: t.scheme.Count}
	for i, p := range parts {
		export.Files[i].Bucket, export.Files[i].Claim = p.file.bucket, t.openBucketClaim(p.file)
	}
}

// openBucketClaim is nil if a file's bucket needs no proof.
func (t *fileTable) openBucketClaim(f *dataFile) table.Claim {
	if t.options.TrustLayout {
		return nil
	}
	id := t.claimID(f, t.bucketKeys, t.bucketText(f))
	if t.layoutChecks.Proven(id) {
		return nil
	}
	return exportedClaim{t.bucketClaim(f, id), t.layoutChecks}
}

// exportedClaim implements table.Claim. Its result then serves pail's own plans too.
type exportedClaim struct {
	claim
	layoutChecks *layoutcheck.Cache
}

func (c exportedClaim) Refuted() error {
	if c.layoutChecks.Refuted(c.id) {
		return c.refuted
	}
	return nil
}

func (c exportedClaim) Record(holds bool) error {
	c.layoutChecks.Record(c.id, holds)
	if !holds {
		return c.refuted
	}
	return nil
}
