package text

import (
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"
)

const sketchBits = 8

// sketch is a HyperLogLog: it counts distinct texts, with a standard error of some 7%, for the planner's estimates.
type sketch [1 << sketchBits]uint8

func (s *sketch) add(text string) {
	hash := xxh3.HashString(text)
	s[uint8(hash)] = max(s[uint8(hash)], uint8(bits.LeadingZeros64(hash)+1))
}

func (s *sketch) merge(other *sketch) {
	for i, rank := range other {
		s[i] = max(s[i], rank)
	}
}

func (s *sketch) count() float64 {
	const registers = float64(len(s))
	var sum, empty float64
	for _, rank := range s {
		if sum += math.Ldexp(1, -int(rank)); rank == 0 {
			empty++
		}
	}
	estimate := 0.7213 / (1 + 1.079/registers) * registers * registers / sum
	if estimate <= 2.5*registers && empty > 0 { // few values are counted better by the registers that they leave empty
		estimate = registers * math.Log(registers/empty)
	}
	return math.Round(estimate)
}
