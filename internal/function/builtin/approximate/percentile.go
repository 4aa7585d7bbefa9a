package approximate

import (
	"math"
	"slices"
	"strings"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

func percentiles() lift.Set {
	estimates := lift.ForTypes("int2 int4 int8 float8", func(_ types.Type, of func(string) string) lift.Set {
		return slices.Concat(
			lift.Alias(lift.Aggregate(of("approx_percentile(T, float8) T"), (*quantiles).estimate), "approx_quantile"),
			lift.Alias(lift.Aggregate(of("approx_percentile(T, float8[]) T[]"), (*quantiles).estimate), "approx_quantile"),
		)
	})
	return append(estimates,
		lift.Aggregate("approx_percentile_state(float8) bytea", (*quantiles).state),
		lift.Aggregate("approx_percentile_merge(bytea, float8) float8", (*quantiles).estimate),
		lift.Aggregate("approx_percentile_merge(bytea, float8[]) float8[]", (*quantiles).estimate),
		lift.Aggregate("approx_percentile_merge_state(bytea) bytea", (*quantiles).state),
	)
}

// quantiles is a group's histogram, and the fraction or the array of them that is asked of it.
type quantiles struct {
	histogram
	fraction  float64
	fractions string
	asked     bool
}

func (s *quantiles) Bytes() int { return bucketBytes*len(s.counts) + len(s.fractions) }

func (s *quantiles) ask(fraction float64, fractions string) error {
	if !s.asked {
		s.fraction, s.fractions, s.asked = fraction, strings.Clone(fractions), true
	} else if floatKey(fraction) != floatKey(s.fraction) || fractions != s.fractions {
		return lift.Invalid("the percentile must be the same in all rows of a group")
	}
	return nil
}

func (s *quantiles) Add(c *lift.Call, args []types.Value) error {
	switch t := c.Args[0]; {
	case t.IsInteger():
		s.add(float64(args[0].Int))
	case t.IsFloat():
		s.add(args[0].Float)
	case !s.mergeEncoded(args[0].String):
		return errNoSketch("approx_percentile_state")
	}
	if len(args) == 1 {
		return nil
	}
	return s.ask(args[1].Float, args[1].String)
}

func (s *quantiles) Merge(_ *lift.Call, other *quantiles) error {
	if s.merge(&other.histogram); !other.asked {
		return nil
	}
	return s.ask(other.fraction, other.fractions)
}

func (s *quantiles) state(c *lift.Call) (types.Value, error) {
	return lift.String(c.Keep(s.encode(c.Buffer))), nil
}

func (s *quantiles) estimate(c *lift.Call) (types.Value, error) {
	if len(s.counts) == 0 {
		return types.Null, nil
	}
	if c.Result.ID != types.ArrayID {
		return s.valueAt(c.Result, lift.Float(s.fraction))
	}
	a := array.Decode(s.fractions)
	for i, fraction := range a.Elements {
		var err error
		if a.Elements[i], err = s.valueAt(c.Result.Element(), fraction); err != nil {
			return types.Null, err
		}
	}
	return lift.String(a.Encode(c.Result.Element())), nil
}

func (s *quantiles) valueAt(t types.Type, fraction types.Value) (types.Value, error) {
	switch f := fraction.Float; {
	case fraction.Null:
		return types.Null, nil
	case !(0 <= f && f <= 1):
		return types.Null, sqlerr.New(sqlerr.NumericValueOutOfRange, "percentile value %g is not between 0 and 1", f)
	case t.IsFloat():
		return lift.Float(s.at(f)), nil
	case s.at(f) >= math.MaxInt64: // to which the greatest integers are rounded
		return lift.Int(math.MaxInt64), nil
	default:
		return lift.Int(int64(math.Round(s.at(f)))), nil
	}
}
