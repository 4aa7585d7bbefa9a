package files

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/parallel"
)

// sampledBlocks is how many blocks are asked for their number of distinct values.
const sampledBlocks = 6

// measure describes the wanted columns of parts, which have that many rows.
func (s *state) measure(ctx context.Context, parts []part, wanted []int, rows int64) []table.Statistics {
	all := make([]table.Statistics, len(wanted))
	s.sample(len(wanted), func(i int) {
		// Estimates that a cancel has cut short are not kept.
		all[i], _ = s.statistics[wanted[i]].Get(ctx, func() (table.Statistics, error) { return s.measureAll(ctx, wanted[i]), ctx.Err() })
	})
	for i, column := range wanted {
		if rows == s.rows {
			continue
		}
		distinct := all[i].Distinct
		all[i], _ = s.summarize(parts, column)
		if distinct > 0 {
			all[i].Distinct = min(distinct, possibleValues(s.columns[column].Type, all[i], rows))
		}
	}
	return all
}

// sample calls do for each number below n: all at once, if each call may wait for an object store.
func (s *state) sample(n int, do func(i int)) {
	if s.remote {
		parallel.Wide(n, n, do)
		return
	}
	for i := range n {
		do(i)
	}
}

func (s *state) measureAll(ctx context.Context, column int) table.Statistics {
	parts := make([]part, len(s.files))
	for i, f := range s.files {
		parts[i] = part{f, f.spans(nil, nil)}
	}
	stats, ascending := s.summarize(parts, column)
	t := s.columns[column].Type
	stats.Distinct = possibleValues(t, stats, s.rows)
	// Blocks share no values if they follow one another, or are each a bucket of this column.
	apart := ascending || slices.Equal(s.bucketKeys, []int{column}) && len(s.files) <= s.scheme.Count ||
		slices.Equal(s.partitionKeys, []int{column}) && len(s.files) <= s.partitions.Count && len(parts) > 1
	if counted := s.countFolders(column); counted > 0 {
		stats.Distinct = counted
	} else if sampled := s.sampleDistinct(ctx, parts, column, apart); sampled > 0 {
		stats.Distinct = min(stats.Distinct, sampled)
	}
	return stats
}

// summaryOf describes a column of a block.
func (f *dataFile) summaryOf(block, column int) *format.Summary {
	switch s, b := f.sources[column], &f.blocks()[block]; s.origin {
	case fromFile:
		return &b.Columns[s.column]
	case fromConstant:
		constant := &format.Summary{Range: *s.known, Width: float64(max(8, len(s.known.Min.String)))}
		if constant.AllNulls {
			constant.NullCount = b.Rows
		}
		return constant
	default:
		return &format.Summary{NullCount: b.Columns[s.column].NullCount, Width: b.Columns[s.column].Width}
	}
}

// summarize finds all but Distinct, and whether each block's values follow those of the one before.
func (s *state) summarize(parts []part, column int) (stats table.Statistics, ascending bool) {
	t, rows, bounded := s.columns[column].Type, 0.0, true
	stats.Min, stats.Max, ascending = types.Null, types.Null, true
	for _, p := range parts {
		for _, span := range p.spans {
			b := p.file.summaryOf(span.Block, column)
			rows += float64(span.To)
			stats.NullFraction += float64(b.NullCount)
			stats.Width += b.Width * float64(span.To)
			switch {
			case b.AllNulls:
			case !b.Bounded:
				bounded = false
			case stats.Min.Null:
				stats.Min, stats.Max = b.Min, b.Max
			default:
				ascending = ascending && codec.Compare(t, b.Min, stats.Max) >= 0
				stretch(&stats, t, b)
			}
		}
	}
	if !bounded {
		stats.Min, stats.Max = types.Null, types.Null
	}
	stats.NullFraction, stats.Width = min(stats.NullFraction/max(rows, 1), 1), stats.Width/max(rows, 1)
	return stats, ascending && bounded
}

func stretch(stats *table.Statistics, t types.Type, b *format.Summary) {
	if codec.Compare(t, b.Min, stats.Min) < 0 {
		stats.Min = b.Min
	}
	if codec.Compare(t, b.Max, stats.Max) > 0 {
		stats.Max = b.Max
	}
}

// possibleValues bounds the distinct values by the rows, and by the steps between Min and Max.
func possibleValues(t types.Type, stats table.Statistics, rows int64) float64 {
	limit := float64(rows) * (1 - stats.NullFraction)
	switch _, scale, _ := t.Digits(); {
	case t == types.Bool:
		limit = min(limit, 2)
	case stats.Min.Null:
	case t.Storage() == types.AsInt:
		limit = min(limit, float64(stats.Max.Int)-float64(stats.Min.Int)+1)
	case t.ComparesBytewise() && len(stats.Min.String) == 1 && len(stats.Max.String) == 1: // most likely codes of one letter
		limit = min(limit, float64(stats.Max.String[0])-float64(stats.Min.String[0])+1)
	case t.ID == types.NumericID && t != types.Numeric:
		limit = min(limit, (stats.Max.Numeric.Float64()-stats.Min.Numeric.Float64())*math.Pow10(scale)+1)
	}
	return max(math.Round(limit), 1)
}

// countFolders counts the values of a column that only folders give, and is otherwise 0.
func (s *state) countFolders(column int) float64 {
	seen := map[string]bool{}
	for _, f := range s.files {
		if f.sources[column].origin != fromConstant {
			return 0
		}
		for _, p := range f.folders {
			if strings.EqualFold(p.Key, s.columns[column].Name) && !p.Null {
				seen[p.Text] = true
			}
		}
	}
	return float64(len(seen))
}

// sampleDistinct estimates from a few blocks' own counts. It is 0 if one of them has none.
func (s *state) sampleDistinct(ctx context.Context, parts []part, column int, apart bool) float64 {
	blocks := 0
	for _, p := range parts {
		if conformed, ok := p.file.content.(format.Conformed); ok && p.file.sources[column].origin == fromFile {
			return conformed.DistinctInTable(p.file.sources[column].column)
		}
		blocks += len(p.spans)
	}
	var rows, distinct float64
	var sampled []part
	stride, index := blocks/sampledBlocks+1, 0
	for _, p := range parts {
		for _, span := range p.spans {
			source, summary := p.file.sources[column], p.file.summaryOf(span.Block, column)
			if index++; (index-1)%stride != 0 || source.origin != fromFile || summary.AllNulls {
				continue
			}
			rows, sampled = rows+float64(span.To), append(sampled, part{p.file, []format.Span{span}})
		}
	}
	counts, samples := make([]int64, len(sampled)), float64(len(sampled))
	s.sample(len(sampled), func(i int) {
		p := sampled[i]
		counts[i] = p.file.content.Distinct(ctx, p.spans[0].Block, p.file.sources[column].column)
	})
	for _, count := range counts {
		distinct += float64(count)
	}
	switch {
	case samples == 0 || slices.Min(counts) <= 0:
		return 0
	case apart:
		return math.Round(distinct * float64(s.rows) / rows)
	}
	return math.Round(population(rows/samples, distinct/samples, float64(s.rows)))
}

// population is the number of equally likely values, up to limit, of which so many draws find distinct.
func population(draws, distinct, limit float64) float64 {
	low, high := distinct, max(limit, distinct)
	for range 50 {
		if middle := (low + high) / 2; -middle*math.Expm1(-draws/middle) < distinct {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}
