package aggregate

import (
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func bitStrings() lift.Set {
	declare := func(signature string, bit func(ones, rows int64) bool) *function.Function {
		return lift.Aggregate(signature, func(s *bitCounts, _ *lift.Call) (types.Value, error) {
			bits := make([]byte, len(s.ones))
			for i, ones := range s.ones {
				bits[i] = '0' + byte(vector.Bit(bit(ones, s.rows)))
			}
			return types.Value{String: string(bits), Null: s.rows == 0}, nil
		})
	}
	return lift.Set{
		declare("bit_and(bit) bit", func(ones, rows int64) bool { return ones == rows }),
		declare("bit_or(bit) bit", func(ones, _ int64) bool { return ones > 0 }),
		declare("bit_xor(bit) bit", func(ones, _ int64) bool { return ones%2 == 1 }),
	}
}

// bitCounts counts the rows that have each bit set.
type bitCounts struct {
	ones []int64
	rows int64
}

func (s *bitCounts) Bytes() int { return 8 * cap(s.ones) }

func (s *bitCounts) admit(rows int64, width int) error {
	if s.rows == 0 {
		s.ones = make([]int64, width)
	}
	if s.rows += rows; width != len(s.ones) {
		return sqlerr.New(sqlerr.StringDataLengthMismatch, "cannot combine bit strings of different sizes")
	}
	return nil
}

func (s *bitCounts) Add(_ *lift.Call, args []types.Value) error {
	if err := s.admit(1, len(args[0].String)); err != nil {
		return err
	}
	for i := range s.ones {
		s.ones[i] += int64(args[0].String[i] & 1)
	}
	return nil
}

func (s *bitCounts) Merge(_ *lift.Call, other *bitCounts) error {
	if other.rows == 0 {
		return nil
	}
	if err := s.admit(other.rows, len(other.ones)); err != nil {
		return err
	}
	for i, ones := range other.ones {
		s.ones[i] += ones
	}
	return nil
}
