package layout

import "math/bits"

// Spark's Murmur3 is the 32-bit x86 variant, except in the tail of a string.

func murmurMix(h, word uint32) uint32 {
	word = bits.RotateLeft32(word*0xcc9e2d51, 15) * 0x1b873593
	return bits.RotateLeft32(h^word, 13)*5 + 0xe6546b64
}

func murmurFinish(h, length uint32) uint32 {
	h ^= length
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return h ^ h>>16
}

func murmur32(seed, v uint32) uint32 { return murmurFinish(murmurMix(seed, v), 4) }

func murmur64(seed uint32, v uint64) uint32 {
	return murmurFinish(murmurMix(murmurMix(seed, uint32(v)), uint32(v>>32)), 8)
}

// sparkMurmurBytes mixes each of the last bytes as a signed word of its own.
func sparkMurmurBytes(h uint32, s string) uint32 {
	length := uint32(len(s))
	for ; len(s) >= 4; s = s[4:] {
		h = murmurMix(h, uint32(s[0])|uint32(s[1])<<8|uint32(s[2])<<16|uint32(s[3])<<24)
	}
	for i := range len(s) {
		h = murmurMix(h, uint32(int8(s[i])))
	}
	return murmurFinish(h, length)
}
