package parquet

import (
	"context"
	"math"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/julian"
	"github.com/pail/pail/sources/internal/parquet/page"
)

// summarize gathers what a footer says of one column of a row group.
func (f *file) summarize(meta *metadata.FileMetaData, group int, column *field) format.Summary {
	var s format.Summary
	g := meta.RowGroups[group]
	for _, c := range g.Columns[column.firstLeaf:column.endLeaf] {
		s.Bytes += c.MetaData.TotalCompressedSize
		s.Width += float64(c.MetaData.TotalUncompressedSize) / float64(g.NumRows)
	}
	if column.kind != scalarField {
		return s
	}
	l, stats := &f.leaves[column.firstLeaf], g.Columns[column.firstLeaf].MetaData.Statistics
	s.NoNulls, s.AllNulls = l.MaxDefinition == 0, l.typ == types.Unknown
	if stats != nil {
		if stats.NullCount != nil && *stats.NullCount >= 0 && !s.NoNulls {
			s.NullCount, s.NoNulls, s.AllNulls = *stats.NullCount, *stats.NullCount == 0, *stats.NullCount == g.NumRows
		}
		s.Min, s.Max, s.Bounded = l.bounds(trustedBounds(meta, group, column.firstLeaf))
		s.MayBeNaN = l.typ.IsFloat() && (stats.NanCount == nil || *stats.NanCount != 0)
	}
	if size := l.typ.Size(); size > 0 {
		s.Width = float64(size)
	} else if l.typ.ID == types.NumericID {
		s.Width = 8
	} else { // dictionary codes say nothing of the strings' lengths
		s.Width = max(s.Width-4, float64(len(s.Min.String)+len(s.Max.String))/2, 1)
	}
	return s
}

// SummarizeLeaves returns, for each leaf of a file that pail has written, what its footer says of each row group.
func SummarizeLeaves(meta *metadata.FileMetaData) [][]format.Summary {
	var written file
	summaries := make([][]format.Summary, meta.Schema.NumColumns())
	for i := range summaries {
		written.leaves = append(written.leaves, newLeaf(meta.Schema.Column(i), julian.Calendars{}))
		for group := range meta.RowGroups {
			summaries[i] = append(summaries[i], written.summarize(meta, group, &field{firstLeaf: i, endLeaf: i + 1}))
		}
	}
	return summaries
}

// trustedBounds returns a chunk's least and greatest value, unless their writer may have ordered them wrongly.
func trustedBounds(meta *metadata.FileMetaData, group, leaf int) (low, high []byte) {
	column, stats := meta.Schema.Column(leaf), meta.RowGroups[group].Columns[leaf].MetaData.Statistics
	order := column.SortOrder()
	if order == schema.SortUNKNOWN ||
		!meta.WriterVersion().HasCorrectStatistics(column.PhysicalType(), column.LogicalType(), metadata.EncodedStatistics{}, order) {
		return nil, nil
	}
	if stats.MinValue != nil || stats.MaxValue != nil {
		if leaf < len(meta.ColumnOrders) && !meta.ColumnOrders[leaf].IsSetTYPE_ORDER() && !meta.ColumnOrders[leaf].IsSetIEEE_754_TOTAL_ORDER() {
			return nil, nil
		}
		return stats.MinValue, stats.MaxValue
	}
	// The older fields compare signed, and byte arrays by signed bytes.
	physical := column.PhysicalType()
	if order != schema.SortSIGNED || physical == parquet.Types.ByteArray || physical == parquet.Types.FixedLenByteArray {
		return nil, nil
	}
	return stats.Min, stats.Max
}

func (l *leaf) bounds(low, high []byte) (least, greatest types.Value, ok bool) {
	if low == nil || high == nil || l.stored == storedInt96 || l.typ == types.JSON || l.typ == types.Interval || l.typ == types.Unknown {
		return types.Value{}, types.Value{}, false
	}
	least, lowOK := l.bound(low)
	greatest, highOK := l.bound(high)
	// Rebasing joins some days, and so does not keep the order of their times.
	rebased := l.julian != nil && least.Int < julian.FirstUnchanged(l.typ)+int64(vector.Bit(l.typ != types.Date))*datetime.MicrosPerDay
	return least, greatest, lowOK && highOK && !rebased && codec.Compare(l.typ, least, greatest) <= 0
}

// bound decodes a statistic. A string may be cut short, even inside a character, and is still a bound.
func (l *leaf) bound(raw []byte) (types.Value, bool) {
	var v vector.Vector
	v.Reset(l.storage(), 1)
	v.Scale = l.scale
	switch {
	case l.stored == storedBool:
		return types.Value{Bool: len(raw) == 1 && raw[0] != 0}, len(raw) == 1
	case l.stored == storedBytes:
		v.Strings[0] = string(raw)
	case len(raw) != l.Width:
		return types.Value{}, false
	default:
		if _, err := l.decodePlain(&v, 0, 1, raw); err != nil {
			return types.Value{}, false
		}
	}
	err := l.finish(&v, vector.All(1))
	value := v.Value(0)
	return value, err == nil && !math.IsNaN(value.Float)
}

// Distinct implements format.File. A dictionary that holds every value gives their number in its header.
func (f *file) Distinct(ctx context.Context, block, column int) int64 {
	if f.fields[column].kind != scalarField {
		return 0
	}
	c := &f.chunks[block][f.fields[column].firstLeaf]
	if c.distinct > 0 || !c.allCoded {
		return c.distinct
	}
	handle, err := f.system.Open(ctx, f.stored)
	if err != nil {
		return 0
	}
	defer handle.Close()
	var pages page.Reader
	pages.Reset(&f.format.pages, handle, c.Chunk, format.Unmetered{})
	defer pages.Close()
	if h, err := pages.Next(); err == nil && h.Kind == page.Dictionary {
		return int64(h.Count)
	}
	return 0
}
