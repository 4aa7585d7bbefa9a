package postgres

import (
	"github.com/jackc/pgx/v5"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

const (
	// The guesses for what the server has not analyzed.
	viewRows, rowsPerPage, columnBytes = 10_000, 60, 12
	distinctValues, rangeShare         = 200, 1.0 / 3
)

// statistic is what ANALYZE found of a column.
type statistic struct {
	column string
	// distinct is negative for a share of the rows.
	nullFraction, width, distinct float64
	// least and greatest are empty if unknown.
	least, greatest string
}

// A parent's statistics with its children come last, and so count.
const statisticsQuery = `
SELECT s.attname, null_frac::float8, avg_width::float8, n_distinct::float8, coalesce(h.bounds[1], ''), coalesce(h.bounds[cardinality(h.bounds)], '')
FROM pg_stats s, LATERAL (SELECT CASE WHEN avg_width <= 8 AND histogram_bounds::text !~ '^.[{]' THEN histogram_bounds::text::text[] END OFFSET 0) h (bounds)
WHERE schemaname = (SELECT nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = $1::text::regclass)
  AND tablename = (SELECT relname FROM pg_class WHERE oid = $1::text::regclass)
ORDER BY inherited`

func scanStatistic(row pgx.CollectableRow) (s statistic, err error) {
	err = row.Scan(&s.column, &s.nullFraction, &s.width, &s.distinct, &s.least, &s.greatest)
	return s, err
}

func (s statistic) of(t types.Type, rows float64) table.Statistics {
	out := table.Statistics{Min: types.Null, Max: types.Null, Distinct: s.distinct, NullFraction: s.nullFraction, Width: s.width}
	if s.distinct < 0 {
		out.Distinct = -s.distinct * rows
	}
	if s.width == 0 {
		out.Width = columnBytes
	}
	if t.Storage() != types.AsString && s.least != "" {
		least, leastErr := codec.ParseText(t, s.least, codec.DefaultStyle())
		if greatest, err := codec.ParseText(t, s.greatest, codec.DefaultStyle()); err == nil && leastErr == nil {
			out.Min, out.Max = least, greatest
		}
	}
	return out
}

// ownRows estimates those that are not in a child. The table may have grown since it was analyzed.
func (r *relation) ownRows() float64 {
	switch {
	case r.isView && r.tuples < 0:
		return viewRows
	case r.isView:
		return r.tuples
	case r.tuples > 0 && r.pages > 0:
		return r.tuples / r.pages * r.pagesNow
	}
	return rowsPerPage * r.pagesNow
}

// share estimates the part of the rows that pass a filter, and so cross the network.
func (t *foreignTable) share(filter table.Predicate) float64 {
	equal := func(column int) float64 {
		if distinct := t.columns[column].statistics.Distinct; distinct >= 1 {
			return 1 / distinct
		}
		return 1.0 / distinctValues
	}
	passed := 1.0
	switch p := filter.(type) {
	case table.And:
		for _, part := range p {
			passed *= t.share(part)
		}
	case table.Or:
		passed = 0
		for _, part := range p {
			passed += t.share(part)
		}
	case table.Compare:
		if p.Op == types.Equal {
			passed = equal(p.Column)
		} else if p.Op != types.NotEqual {
			passed = rangeShare
		}
	case table.In:
		passed = float64(len(p.Values)) * equal(p.Column)
	case table.IsNull:
		if passed = t.columns[p.Column].statistics.NullFraction; p.Negated {
			passed = 1 - passed
		}
	}
	return min(passed, 1)
}
