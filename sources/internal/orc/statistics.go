package orc

import (
	"bytes"
	"math"
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/julian"
	"github.com/pail/pail/sources/internal/orc/meta"
	"github.com/pail/pail/sources/internal/prune"
)

// maxBoundText bounds the strings that are kept as bounds. Writers have cut theirs to this since 2018.
const maxBoundText = 1 << 10

// valueStreams hold a column's values, unlike its indexes.
var valueStreams = []meta.StreamKind{meta.Present, meta.Data, meta.Length, meta.DictionaryData, meta.Secondary}

// summarize gathers what is known of a stripe's columns and members. statistics has a message for each of ORC's columns, or is nil.
func (f *file) summarize(stripe *meta.StripeFooter, rows int64, statistics [][]byte) (format.Block, map[int]format.Summary) {
	block, members := format.Block{Rows: rows, Columns: make([]format.Summary, len(f.nodes))}, map[int]format.Summary{}
	for i := range f.nodes {
		block.Columns[i] = f.summarizeNode(stripe, &f.nodes[i], rows, statistics)
		f.summarizeMembers(stripe, f.nodes[i], rows, statistics, members)
	}
	return block, members
}

func (f *file) summarizeNode(stripe *meta.StripeFooter, n *node, rows int64, statistics [][]byte) (s format.Summary) {
	for id := range n.columns {
		for _, kind := range valueStreams {
			s.Bytes += stripe.Chunks[id].Streams[kind].To - stripe.Chunks[id].Streams[kind].From
		}
	}
	stated := meta.Statistics{Values: -1}
	if statistics != nil {
		stated = meta.ParseStatistics(statistics[n.id], n.kind)
	}
	s.Range = f.rangeOf(n, &stated, rows, n.kind == meta.Timestamp && isZoned(stripe))
	s.Width = widthOf(n, &stated, s.Bytes, rows)
	hasNulls := func(n node) bool { return stripe.Chunks[n.id].Has(meta.Present) }
	if !hasNulls(*n) && !slices.ContainsFunc(n.records, hasNulls) {
		s.NoNulls, s.AllNulls = true, false
	} else if stated.Values >= 0 {
		s.NullCount = max(rows-stated.Values, 0)
	}
	return s
}

// isZoned reports whether a stripe's timestamps are counted in another zone than UTC.
func isZoned(stripe *meta.StripeFooter) bool {
	zone, known := julian.LoadZone(stripe.Zone)
	return !known || !zone.IsUTC()
}

func widthOf(n *node, s *meta.Statistics, size, rows int64) float64 {
	const usualCompression = 3
	switch t := n.sqlType(); {
	case t.Size() > 0:
		return float64(t.Size())
	case t.ID == types.NumericID:
		return 8
	case s.HasSum:
		return max(float64(s.Sum.Int)/float64(rows), 1)
	}
	return max(float64(usualCompression*size)/float64(rows), 1)
}

// rangeOf is what can be trusted of the statistics of so many rows of a column that lies in no list, map or union.
func (f *file) rangeOf(n *node, s *meta.Statistics, rows int64, zoned bool) (r prune.Range) {
	// The count and the flag must agree, since some writers leave one of them unset.
	r.NoNulls, r.AllNulls = s.Values == rows && !s.HasNull, s.Values == 0 && s.HasNull
	if n.kind == meta.Boolean && s.HasSum && s.Values > 0 {
		r.Min.Bool, r.Max.Bool, r.Bounded = s.Sum.Int == s.Values, s.Sum.Int > 0, f.writer.boundsAreSound(n)
	}
	if !s.Bounded || s.Values <= 0 || !f.writer.boundsAreSound(n) || max(len(s.Min.Text), len(s.Max.Text)) > maxBoundText {
		return r
	}
	switch n.kind {
	case meta.Float, meta.Double:
		f.boundFloats(&r, n, s)
	case meta.String, meta.Varchar:
		r.Min.String, r.Max.String, r.Bounded = string(s.Min.Text), string(s.Max.Text), true
	case meta.Decimal:
		boundDecimals(&r, n, s)
	case meta.Timestamp, meta.Instant:
		f.boundTimestamps(&r, s, zoned)
	case meta.Date:
		r.Min.Int, r.Max.Int, r.Bounded = s.Min.Int, s.Max.Int, datetime.ValidDate(s.Min.Int) && datetime.ValidDate(s.Max.Int)
		if r.Bounded && f.writer.julian {
			r.Min.Int, r.Max.Int = julian.RebaseDay(r.Min.Int), julian.RebaseDay(r.Max.Int)
		}
	default: // where C++ has an unsigned char, it has made bounds above 127 of negative tinyints
		if r.Min.Int, r.Max.Int = s.Min.Int, s.Max.Int; n.typ.IsTimestamp() {
			r.Min.Int, r.Max.Int = datetime.FromUnix(s.Min.Int), datetime.FromUnix(s.Max.Int)
		}
		r.Bounded = n.typ != types.Interval && (n.kind != meta.Byte || s.Max.Int <= math.MaxInt8)
	}
	r.Bounded = r.Bounded && codec.Compare(n.typ, r.Min, r.Max) <= 0
	return r
}

// boundFloats trusts no bounds of values that may hold a NaN: a row group that begins with one has NaN for both, and
// so adds none of its values to the stripe's. The sum shows that. Presto and Trino have no sum, and then no bounds.
func (f *file) boundFloats(r *prune.Range, n *node, s *meta.Statistics) {
	if r.Min.Float, r.Max.Float = s.Min.Float, s.Max.Float; n.kind == meta.Float {
		r.Min.Float, r.Max.Float = float64(float32(s.Min.Float)), float64(float32(s.Max.Float))
	}
	r.Bounded = !math.IsNaN(r.Min.Float) && !math.IsNaN(r.Max.Float)
	switch f.writer.library {
	case meta.Presto, meta.Trino:
		r.MayBeNaN = true
	case meta.Java, meta.CPP:
		r.Bounded = r.Bounded && s.HasSum && !math.IsNaN(s.Sum.Float)
	default:
		r.Bounded = false
	}
}

func boundDecimals(r *prune.Range, n *node, s *meta.Statistics) {
	if bytes.ContainsAny(s.Min.Text, "eE") || bytes.ContainsAny(s.Max.Text, "eE") { // a few bytes could stand for a huge number
		return
	}
	least, lowErr := numeric.Parse(string(s.Min.Text))
	greatest, highErr := numeric.Parse(string(s.Max.Text))
	if lowErr != nil || highErr != nil || !least.IsFinite() || !greatest.IsFinite() {
		return
	}
	if _, scale, ok := n.typ.PrecisionScale(); ok {
		least, greatest = least.Round(scale), greatest.Round(scale)
	}
	r.Min.Numeric, r.Max.Numeric, r.Bounded = least, greatest, true
}

// boundTimestamps leaves a margin. The bounds are in milliseconds, can be a second off before 1970, and were brought
// from the writer's zone in ways that differ between writers.
func (f *file) boundTimestamps(r *prune.Range, s *meta.Statistics, zoned bool) {
	const microsPerMilli, farthest = 1000, 1 << 52
	if min(s.Min.Int, s.Max.Int) < -farthest || max(s.Min.Int, s.Max.Int) > farthest {
		return
	}
	margin := int64(2 * datetime.MicrosPerSecond)
	if zoned {
		margin = datetime.MicrosPerDay
	}
	r.Min.Int, r.Max.Int = datetime.FromUnix(s.Min.Int*microsPerMilli-margin), datetime.FromUnix(s.Max.Int*microsPerMilli+margin)
	r.Bounded = true
	// Rebasing joins some days, and so keeps the order of days but not of their times.
	if first := datetime.DateOf(r.Min.Int); f.writer.julian && first < julian.FirstUnchanged(types.Date) {
		last := datetime.DateOf(r.Max.Int)
		r.Min.Int, r.Max.Int = datetime.Midnight(julian.RebaseDay(first)), datetime.Midnight(julian.RebaseDay(last)+1)
	}
}
