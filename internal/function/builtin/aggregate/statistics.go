package aggregate

import (
	"math"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
)

// spread is one of the variances and standard deviations.
type spread struct {
	names  []string
	sample int // 1 if the divisor is one less than the count
	root   bool
}

func statistics() (all lift.Set) {
	for _, s := range []spread{
		{[]string{"var_pop"}, 0, false}, {[]string{"var_samp", "variance"}, 1, false},
		{[]string{"stddev_pop"}, 0, true}, {[]string{"stddev_samp", "stddev"}, 1, true},
	} {
		all = append(all, lift.ForTypes("int2 int4 int8 numeric float4 float8", func(t types.Type, of func(string) string) lift.Set {
			if t.IsFloat() {
				return lift.Alias(lift.Aggregate(s.names[0]+of("(T) float8"), s.ofFloats), s.names[1:]...)
			}
			return lift.Alias(declare(s.names[0]+of("(T) numeric"), s.newExact), s.names[1:]...)
		})...)
	}
	return append(all, regressions()...)
}

func regressions() lift.Set {
	of := func(name string, compute func(m *moments) (value float64, defined bool)) *function.Function {
		return lift.Aggregate(name+"(float8, float8) float8", func(m *moments, _ *lift.Call) (types.Value, error) {
			value, defined := compute(m)
			return types.Value{Float: value, Null: m.n == 0 || !defined}, nil
		})
	}
	return lift.Set{
		of("regr_avgx", func(m *moments) (float64, bool) { return m.x / m.n, true }),
		of("regr_avgy", func(m *moments) (float64, bool) { return m.y / m.n, true }),
		of("regr_sxx", func(m *moments) (float64, bool) { return m.xx, true }),
		of("regr_syy", func(m *moments) (float64, bool) { return m.yy, true }),
		of("regr_sxy", func(m *moments) (float64, bool) { return m.xy, true }),
		of("covar_pop", func(m *moments) (float64, bool) { return m.xy / m.n, true }),
		of("covar_samp", func(m *moments) (float64, bool) { return m.xy / (m.n - 1), m.n > 1 }),
		of("corr", func(m *moments) (float64, bool) { return m.xy / math.Sqrt(m.xx*m.yy), m.xx != 0 && m.yy != 0 }),
		of("regr_slope", func(m *moments) (float64, bool) { return m.xy / m.xx, m.xx != 0 }),
		of("regr_intercept", func(m *moments) (float64, bool) { return (m.y - m.x*m.xy/m.xx) / m.n, m.xx != 0 }),
		of("regr_r2", func(m *moments) (float64, bool) {
			if m.yy == 0 {
				return 1, m.xx != 0
			}
			return m.xy * m.xy / (m.xx * m.yy), m.xx != 0
		}),
	}
}

// moments holds sums, and sums of products of deviations from the mean, by the method of Youngs and Cramer.
type moments struct{ n, x, y, xx, yy, xy float64 }

func (m *moments) Bytes() int { return 0 }

// Add rounds as PostgreSQL does, which divides for one variable and multiplies by a reciprocal for two.
func (m *moments) Add(_ *lift.Call, args []types.Value) error {
	y, x, before := args[0].Float, args[len(args)-1].Float, *m
	m.n, m.x, m.y = m.n+1, m.x+x, m.y+y
	// For a first value these are 0, or NaN if it is not finite.
	dx, dy, pairs := float64(x*m.n)-m.x, float64(y*m.n)-m.y, m.n*max(before.n, 1)
	if len(args) == 1 {
		m.xx += dx * dx / pairs
	} else {
		weight := 1 / pairs
		m.xx, m.yy, m.xy = m.xx+float64(dx*dx*weight), m.yy+float64(dy*dy*weight), m.xy+float64(dx*dy*weight)
	}
	return m.check(before, x, y)
}

func (m *moments) Merge(_ *lift.Call, other *moments) error {
	if m.n > 0 && other.n > 0 {
		dx, dy, weight := m.x/m.n-other.x/other.n, m.y/m.n-other.y/other.n, m.n*other.n/(m.n+other.n)
		m.xx, m.yy, m.xy = m.xx+dx*dx*weight, m.yy+dy*dy*weight, m.xy+dx*dy*weight
	}
	before := *m
	*m = moments{m.n + other.n, m.x + other.x, m.y + other.y, m.xx + other.xx, m.yy + other.yy, m.xy + other.xy}
	return m.check(before, other.x, other.y)
}

// check is given what was just added. An infinity is an overflow, unless one came in: then the squares are NaN.
func (m *moments) check(before moments, x, y float64) error {
	inf := func(f float64) bool { return math.IsInf(f, 0) }
	finiteX, finiteY := !inf(before.x) && !inf(x), !inf(before.y) && !inf(y)
	if finiteX && (inf(m.x) || inf(m.xx)) || finiteY && (inf(m.y) || inf(m.yy)) || finiteX && finiteY && inf(m.xy) {
		return lift.ErrOverflow
	}
	for _, square := range [...]*float64{&m.xx, &m.yy, &m.xy} {
		if inf(*square) {
			*square = math.NaN()
		}
	}
	return nil
}

func (s spread) ofFloats(m *moments, _ *lift.Call) (types.Value, error) {
	variance := m.xx / (m.n - float64(s.sample))
	if s.root {
		variance = math.Sqrt(variance)
	}
	return types.Value{Float: variance, Null: m.n <= float64(s.sample)}, nil
}
