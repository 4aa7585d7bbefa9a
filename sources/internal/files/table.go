package files

import (
	"context"
	"slices"

	"github.com/pail/pail/internal/cores"
	"github.com/pail/pail/internal/digest"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/decoded"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/layoutcheck"
	"github.com/pail/pail/sources/internal/metacache"
	"github.com/pail/pail/sources/internal/prune"
	"github.com/pail/pail/sources/internal/sharing"
	"github.com/pail/pail/sources/internal/storage"
)

// pieceRows is the size that large blocks are cut to: 8 of Spark's pages, which have 20,000 rows.
const pieceRows = 160_000

// fileTable is a state as one statement reads it.
type fileTable struct {
	*state
	leniency
	store          storage.Store
	name, identity string
	location       string
	// only, if set, has the files to read. The others are left out.
	only         *table.Version
	scans        *sharing.Scans
	layoutChecks *layoutcheck.Cache
	cache        *decoded.Cache
	metadata     *metacache.Cache
}

// part is what is left of a file after pruning.
type part struct {
	file  *dataFile
	spans []format.Span
}

// Name implements table.Table.
func (t *fileTable) Name() string { return t.name }

// Identity implements table.Table.
func (t *fileTable) Identity() string { return t.identity }

// Columns implements table.Table.
func (t *fileTable) Columns() []table.Column { return t.columns }

// checkInferred fails if a file could not be described, and so is missing from the inferred columns, unless it may be skipped.
func (t *fileTable) checkInferred() error {
	for _, f := range t.files {
		if f.err != nil && (len(t.columns) == 0 || !t.skipsFile(f.stored.Path, f.err)) {
			return f.err
		}
	}
	if len(t.columns) == 0 && len(t.files) == 0 {
		return sqlerr.New(sqlerr.UndefinedFile, "there are no data files at %q", t.options.Location).
			WithHint("Declare the table's columns to read it as empty.")
	}
	return nil
}

// Scan implements table.Table.
func (t *fileTable) Scan(ctx context.Context, request table.Request) (*table.Scan, error) {
	wanted := slices.Clone(request.Columns)
	parts, leftOut := t.prune(request)
	scan := &table.Scan{Files: len(parts), Lenient: t.corrupt || t.missing, Splits: t.splits(ctx, parts, wanted, request.Filter)}
	scan.ProjectionSensitive = t.options.Traits().ProjectionSensitive
	scan.Version = func() (digest.Sum, bool) { return t.versionOf(parts, leftOut) }
	if splits := scan.Splits; t.shares() {
		scan.Share = func(query *table.Sharer, chosen []int) table.SharedScan {
			return t.share(query, wanted, splits, chosen)
		}
	}
	scan.Rows, scan.Bytes = size(parts, wanted)
	scan.Statistics = t.measure(ctx, parts, wanted, scan.Rows)
	scan.Remote = t.remote
	if t.remote && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if request.UseLayout {
		t.reportLayout(scan, wanted, parts, leftOut)
	}
	return scan, nil
}

// prune returns what must be read, and the files that were skipped only because of the bucket numbers in their names.
func (t *fileTable) prune(request table.Request) (parts []part, leftOut []*dataFile) {
	var buckets []bool
	if request.UseLayout && t.bucketKeys != nil && request.Filter != nil {
		buckets = prune.Buckets(request.Filter, t.scheme, t.bucketKeys)
	}
	for _, f := range t.files {
		switch {
		case !f.mayMatch(request.Filter, t.columns), t.only != nil && !t.only.Has(f.id()):
		case buckets != nil && (!f.numbered || !buckets[f.bucket]):
			leftOut = append(leftOut, f)
		default:
			if spans := f.spans(request.Filter, t.columns); len(spans) > 0 || f.err != nil {
				parts = append(parts, part{f, spans})
			}
		}
	}
	return parts, leftOut
}

func (t *fileTable) splits(ctx context.Context, parts []part, wanted []int, filter table.Predicate) []table.Split {
	blocks := 0
	for _, p := range parts {
		blocks += len(p.spans)
	}
	splits := make([]table.Split, 0, blocks)
	for _, p := range parts {
		own := p.file.ownFilter(filter)
		// A lenient read gives up on the rest of a file, so one reader must have all of it.
		if t.corrupt || t.missing || p.file.err != nil {
			splits = append(splits, &split{t, p, len(splits), wanted, own, t.warnings.NewDropped(p.file.stored.Path, 1)})
			continue
		}
		// Each piece decodes the block's dictionaries again, which is worth it only if cores would be idle.
		spans := p.spans
		if cpus := cores.Count(); cpus > 1 && blocks < 2*cpus && !p.file.blocks()[0].Sequential && t.needsNoRequest(ctx, p, wanted) {
			spans = cut(spans)
		}
		counts := t.warnings.NewDropped(p.file.stored.Path, len(spans))
		for i := range spans {
			splits = append(splits, &split{t, part{p.file, spans[i : i+1]}, len(splits), wanted, own, counts})
		}
	}
	return splits
}

// needsNoRequest reports whether a part can be read with no request. If not, each piece of a block would fetch all of it.
func (t *fileTable) needsNoRequest(ctx context.Context, p part, wanted []int) bool {
	if !t.remote {
		return true
	}
	handle, err := t.store.Open(ctx, p.file.stored)
	if err != nil {
		return false
	}
	defer handle.Close()
	object, remote := handle.(*storage.Object)
	options := format.ReadOptions{Columns: p.file.ownWanted(wanted), Cache: t.cache}
	return !remote || !slices.ContainsFunc(p.spans, func(span format.Span) bool {
		return slices.ContainsFunc(p.file.content.Ranges(span, options), func(r storage.Range) bool { return !object.HasLocally(r) })
	})
}

func cut(spans []format.Span) []format.Span {
	var pieces []format.Span
	for _, s := range spans {
		for ; s.To-s.From > pieceRows*3/2 && len(pieces) < 1<<10; s.From += pieceRows {
			pieces = append(pieces, format.Span{Block: s.Block, From: s.From, To: s.From + pieceRows})
		}
		pieces = append(pieces, s)
	}
	return pieces
}

func size(parts []part, wanted []int) (rows, bytes int64) {
	for _, p := range parts {
		for _, span := range p.spans {
			block := &p.file.blocks()[span.Block]
			rows += block.Rows
			for _, column := range wanted {
				if s := p.file.sources[column]; s.origin != fromConstant {
					bytes += block.Columns[s.column].Bytes
				}
			}
		}
	}
	return rows, bytes
}
