package approximate

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/pail/pail/internal/vector"
)

const (
	// indexBits of a hash choose one of the registers. The standard error is 1.04 over the root of their number: 1.6%.
	indexBits = 12
	registers = 1 << indexBits
	maxRank   = 64 - indexBits + 1

	// A sparse code is the first bits of a hash, and then the rank of the rest.
	rankBits   = 6
	prefixBits = 32 - rankBits
	// maxCodes is how many take half of the memory of the registers.
	maxCodes = registers / 4 / 2
)

// hyperLogLog counts distinct hashes. While they are few it keeps a code of each, which counts them all but exactly.
type hyperLogLog struct {
	// dense has, for each index, the greatest rank that the rest of a hash has had: its leading zeros, plus one.
	dense *[registers]uint8
	// codes may have repeats until compact is called: with many groups, appending misses the cache far less than searching
	// would. No code is 0. It is nil once there are registers.
	codes []uint32
}

func (s *hyperLogLog) bytes() int { return 4*cap(s.codes) + registers*vector.Bit(s.dense != nil) }

func addDense(dense *[registers]uint8, hash uint64) {
	rank := uint8(bits.LeadingZeros64(hash<<indexBits|1<<(indexBits-1))) + 1
	if register := &dense[hash>>(64-indexBits)]; rank > *register {
		*register = rank
	}
}

func codeOf(hash uint64) uint32 {
	rank := bits.LeadingZeros64(hash<<prefixBits|1<<(prefixBits-1)) + 1
	return uint32(hash>>(64-prefixBits))<<rankBits | uint32(rank)
}

func (s *hyperLogLog) add(hash uint64) {
	if s.dense == nil && len(s.codes) == cap(s.codes) {
		s.makeRoom()
	}
	if s.dense != nil {
		addDense(s.dense, hash)
	} else {
		s.codes = append(s.codes, codeOf(hash))
	}
}

// hashOfCode returns a hash that has a code, and so the same index and rank as all others that have it.
func hashOfCode(code uint32) uint64 {
	return uint64(code>>rankBits)<<(64-prefixBits) | 1<<(64-prefixBits)>>(code%(1<<rankBits))
}

// makeRoom leaves at least half of the codes' memory free, unless it leaves registers.
func (s *hyperLogLog) makeRoom() {
	const growth = 4
	if s.compact(); s.dense == nil && 2*len(s.codes) >= cap(s.codes) && cap(s.codes) < 2*maxCodes {
		s.codes = append(make([]uint32, 0, min(growth*max(cap(s.codes), 1), 2*maxCodes)), s.codes...)
	}
}

// compact removes repeated codes, and changes to registers if too many are left.
func (s *hyperLogLog) compact() {
	// Each table has a constant size, so that it lies on the stack. Clearing the largest would cost a few codes too much.
	const few, some = 16, 128
	switch {
	case len(s.codes) <= few:
		s.codes = withoutRepeats(s.codes, make([]uint32, 4*few))
	case len(s.codes) <= some:
		s.codes = withoutRepeats(s.codes, make([]uint32, 8*some))
	default:
		s.codes = withoutRepeats(s.codes, make([]uint32, 8*maxCodes))
	}
	if len(s.codes) > maxCodes {
		s.densify()
	}
}

// withoutRepeats takes an empty hash table, whose size is a power of two.
func withoutRepeats(codes, table []uint32) []uint32 {
	kept, mask := codes[:0], uint32(len(table)-1)
	for _, code := range codes {
		slot := code >> rankBits & mask
		for table[slot] != 0 && table[slot] != code {
			slot = (slot + 1) & mask
		}
		if table[slot] == 0 {
			table[slot], kept = code, append(kept, code)
		}
	}
	return kept
}

func (s *hyperLogLog) densify() {
	if old := *s; old.dense == nil {
		*s = hyperLogLog{dense: new([registers]uint8)}
		s.merge(&old)
	}
}

func (s *hyperLogLog) merge(other *hyperLogLog) {
	if s.dense == nil && other.dense == nil && len(s.codes)+len(other.codes) <= 2*maxCodes {
		s.codes = append(s.codes, other.codes...)
		return
	}
	for _, code := range other.codes {
		s.add(hashOfCode(code))
	}
	if other.dense != nil {
		s.densify()
		for i, rank := range other.dense {
			s.dense[i] = max(s.dense[i], rank)
		}
	}
}

// estimate is Ertl's improved estimator, from "New cardinality estimation algorithms for HyperLogLog sketches", which
// has no bias to correct. Its term for full registers is left out, since 64 bits of hash never fill them.
func (s *hyperLogLog) estimate() int64 {
	if s.compact(); s.dense == nil {
		return int64(len(s.codes))
	}
	var tallies [4][math.MaxUint8 + 1]uint16 // so that no addition waits for the one before it
	for i := 0; i < registers; i += len(tallies) {
		tallies[0][s.dense[i]]++
		tallies[1][s.dense[i+1]]++
		tallies[2][s.dense[i+2]]++
		tallies[3][s.dense[i+3]]++
	}
	var ofRank [maxRank + 1]float64
	for rank := range ofRank {
		ofRank[rank] = float64(tallies[0][rank] + tallies[1][rank] + tallies[2][rank] + tallies[3][rank])
	}
	var sum float64
	for rank := maxRank; rank > 0; rank-- {
		sum = (sum + ofRank[rank]) / 2
	}
	empty := ofRank[0] / registers
	sigma := empty
	for weight := 1.0; empty > 0 && empty < 1; weight *= 2 {
		empty *= empty
		sigma += empty * weight
	}
	return int64(math.Round(registers * registers / (2 * math.Ln2) / (sum + registers*sigma)))
}

func (s *hyperLogLog) encode(dst []byte) []byte {
	if s.compact(); s.dense != nil {
		return append(append(dst, denseSketch), s.dense[:]...)
	}
	dst = append(dst, sparseSketch)
	for _, code := range slices.Sorted(slices.Values(s.codes)) {
		dst = binary.BigEndian.AppendUint32(dst, code)
	}
	return dst
}

// mergeEncoded reports whether it was given a result of encode.
func (s *hyperLogLog) mergeEncoded(encoded string) bool {
	if encoded == "" {
		return false
	}
	kind, body := encoded[0], []byte(encoded[1:])
	if kind == denseSketch && len(body) == registers && slices.Max(body) <= maxRank && slices.Max(body) > 0 {
		s.merge(&hyperLogLog{dense: (*[registers]uint8)(body)})
		return true
	}
	if kind != sparseSketch || len(body)%4 != 0 {
		return false
	}
	for code := range slices.Chunk(body, 4) {
		s.add(hashOfCode(binary.BigEndian.Uint32(code)))
	}
	return true
}
