package aggregate

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/item"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func collectors() lift.Set {
	return slices.Concat(
		lift.Set{
			lift.Aggregate("string_agg(text, text) text nullable collects", (*joined).result),
			lift.Aggregate("string_agg(bytea, bytea) bytea nullable collects", (*joined).result),
			lift.Aggregate("array_agg(anynonarray) anyarray nullable collects", (*elements).result),
			lift.Aggregate("array_agg(anyarray) anyarray nullable collects", (*subarrays).result),
			lift.Aggregate("any_value(anyelement) anyelement", (*firstValue).result),
		},
		bitwiseAggregates(),
	)
}

// joined keeps the first row's delimiter too, which a merge may need.
type joined struct {
	text  []byte
	start int
	seen  bool
}

func (s *joined) Bytes() int { return cap(s.text) }

func (s *joined) Add(_ *lift.Call, args []types.Value) error {
	if args[0].Null {
		return nil
	}
	if !s.seen {
		s.start, s.seen = len(args[1].String), true
	}
	s.text = append(append(s.text, args[1].String...), args[0].String...)
	return nil
}

func (s *joined) Merge(_ *lift.Call, other *joined) error {
	if !s.seen {
		s.start, s.seen = other.start, other.seen
	}
	s.text = append(s.text, other.text...)
	return nil
}

func (s *joined) result(*lift.Call) (types.Value, error) {
	return types.Value{String: vector.Borrow(s.text[s.start:]), Null: !s.seen}, nil // later rows only append
}

// elements keeps values in the order of their rows.
type elements struct {
	items []byte
	count int
}

func (s *elements) Bytes() int { return cap(s.items) }

func (s *elements) Add(c *lift.Call, args []types.Value) error {
	s.items = item.Append(s.items, c.Args[len(args)-1].Storage(), args[len(args)-1])
	s.count++
	return nil
}

func (s *elements) Merge(_ *lift.Call, other *elements) error {
	s.items, s.count = append(s.items, other.items...), s.count+other.count
	return nil
}

func (s *elements) result(c *lift.Call) (types.Value, error) {
	return arrayOf(c, s.items, array.Dimension{Lower: 1, Length: s.count})
}

// arrayOf is null if there are no items.
func arrayOf(c *lift.Call, items []byte, dimensions ...array.Dimension) (types.Value, error) {
	if err := cmp.Or(array.Check(dimensions), c.Budget.Spend(int64(len(items)))); err != nil || len(items) == 0 {
		return types.Null, err
	}
	return lift.String(c.Keep(append(array.AppendHeader(c.Buffer, dimensions...), items...))), nil
}

type subarrays struct {
	items []byte
	count int
	shape []array.Dimension
}

func (s *subarrays) Bytes() int { return cap(s.items) }

func (s *subarrays) Add(c *lift.Call, args []types.Value) error {
	if args[0].Null {
		return sqlerr.New(sqlerr.NullValueNotAllowed, "cannot accumulate null arrays")
	}
	shape, items := array.Open(args[0].String, nil)
	if len(shape) == 0 && s.count == 0 {
		return sqlerr.New(sqlerr.ArraySubscriptError, "cannot accumulate empty arrays")
	}
	return s.Merge(c, &subarrays{[]byte(items), 1, shape})
}

func (s *subarrays) Merge(_ *lift.Call, other *subarrays) error {
	if s.count == 0 {
		s.shape = other.shape
	} else if other.count > 0 && !slices.Equal(s.shape, other.shape) {
		return sqlerr.New(sqlerr.ArraySubscriptError, "cannot accumulate arrays of different dimensionality")
	}
	s.items, s.count = append(s.items, other.items...), s.count+other.count
	return nil
}

func (s *subarrays) result(c *lift.Call) (types.Value, error) {
	return arrayOf(c, s.items, append([]array.Dimension{{Lower: 1, Length: s.count}}, s.shape...)...)
}

type firstValue bestValue

func (s *firstValue) Bytes() int { return len(s.value.String) }

func (s *firstValue) Add(_ *lift.Call, args []types.Value) error {
	if !s.seen {
		*s = firstValue{lift.Own(args[0]), true}
	}
	return nil
}

func (s *firstValue) Merge(_ *lift.Call, other *firstValue) error {
	if !s.seen {
		*s = *other
	}
	return nil
}

func (s *firstValue) result(*lift.Call) (types.Value, error) {
	if !s.seen {
		return types.Null, nil
	}
	return s.value, nil
}
