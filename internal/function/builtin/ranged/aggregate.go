package ranged

import (
	"slices"

	"github.com/pail/pail/internal/codec/ranges"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func aggregates(of func(string) string) lift.Set {
	return lift.Set{
		lift.Aggregate(of("range_agg(T) anymultirange"), func(s *union, c *lift.Call) (types.Value, error) {
			return types.Value{String: result(c, ranges.Normalize(slices.Clone(s.set))), Null: !s.seen}, nil
		}),
		lift.Aggregate(of("range_intersect_agg(T) T"), func(s *intersection, c *lift.Call) (types.Value, error) {
			return types.Value{String: result(c, s.set), Null: !s.seen}, nil
		}),
	}
}

// union collects ranges, and joins them each time that their number has doubled.
type union struct {
	set    ranges.Set
	joined int
	seen   bool
}

func (s *union) Bytes() int { return int(vector.SizeOf(s.set)) }

func (s *union) Add(c *lift.Call, args []types.Value) error {
	return s.Merge(c, &union{set: decode(c, 0, args[0].String), seen: true})
}

func (s *union) Merge(_ *lift.Call, other *union) error {
	const fewestToJoin = 16
	if s.set, s.seen = append(s.set, other.set...), s.seen || other.seen; len(s.set) > 2*s.joined+fewestToJoin {
		s.set = ranges.Normalize(s.set)
		s.joined = len(s.set)
	}
	return nil
}

type intersection struct {
	set  ranges.Set
	seen bool
}

func (s *intersection) Bytes() int { return int(vector.SizeOf(s.set)) }

func (s *intersection) Add(c *lift.Call, args []types.Value) error {
	return s.Merge(c, &intersection{decode(c, 0, args[0].String), true})
}

func (s *intersection) Merge(_ *lift.Call, other *intersection) error {
	if !s.seen {
		s.set, s.seen = slices.Clone(other.set), other.seen
	} else if other.seen {
		s.set = ranges.Intersect(s.set, other.set)
	}
	return nil
}
