package layout

import "math/bits"

// This is Murmur3's 32-bit x86 variant. Spark departs from it in the tail of a string.

func murmurScramble(word uint32) uint32 { return bits.RotateLeft32(word*0xcc9e2d51, 15) * 0x1b873593 }

func murmurMix(h, word uint32) uint32 {
	return bits.RotateLeft32(h^murmurScramble(word), 13)*5 + 0xe6546b64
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

// murmurWords mixes the whole words of s, and returns the bytes that are left.
func murmurWords(h uint32, s string) (_ uint32, tail string) {
	for ; len(s) >= 4; s = s[4:] {
		h = murmurMix(h, uint32(s[0])|uint32(s[1])<<8|uint32(s[2])<<16|uint32(s[3])<<24)
	}
	return h, s
}

func murmurBytes(seed uint32, s string) uint32 {
	h, tail := murmurWords(seed, s)
	var word uint32
	for i := range len(tail) {
		word |= uint32(tail[i]) << (8 * i)
	}
	return murmurFinish(h^murmurScramble(word), uint32(len(s)))
}

// sparkMurmurBytes mixes each of the last bytes as a signed word of its own.
func sparkMurmurBytes(seed uint32, s string) uint32 {
	h, tail := murmurWords(seed, s)
	for i := range len(tail) {
		h = murmurMix(h, uint32(int8(tail[i])))
	}
	return murmurFinish(h, uint32(len(s)))
}
