// Package simd holds the few loops that pay for being written in assembly. Each has a portable
// version in Go, which runs where AVX2 is missing or the build has the tag purego, and for leftover values.
//
// The assembly trusts its arguments. The exported functions check every length first.
package simd

import "unsafe"

// lanes is how many rows the assembly takes at a time.
const lanes = 8

// wholeLanes returns how many of n rows the assembly may take.
func wholeLanes(n int) int {
	if !hasAVX2 {
		return 0
	}
	return n &^ (lanes - 1)
}

// SelectRange writes to out each i for which values[i] is from low to high, on the
// circle of 64-bit values, and returns how many. out is as long as values.
func SelectRange(out []uint32, values []int64, low, high int64) int {
	out, done, n := out[:len(values)], wholeLanes(len(values)), 0
	if done > 0 {
		n = selectRange(&out[0], &values[0], done, low, high-low)
	}
	for i := done; i < len(values); i++ {
		out[n] = uint32(i)
		n += bit(uint64(values[i]-low) <= uint64(high-low))
	}
	return n
}

// SelectFlags writes to out each i for which flags[i] is want, and returns how many. out is as long as flags.
func SelectFlags(out []uint32, flags []bool, want bool) int {
	out, done, n := out[:len(flags)], wholeLanes(len(flags)), 0
	if done > 0 {
		n = selectFlags(&out[0], &flags[0], done, uint64(bit(!want))*0xff)
	}
	for i := done; i < len(flags); i++ {
		out[n] = uint32(i)
		n += bit(flags[i] == want)
	}
	return n
}

// SelectMembers writes to out each i for which bit values[i]-low of a bitmap is set, and returns
// how many. Offsets from beyond on count as beyond, whose bit is clear. out is as long as values.
func SelectMembers(out []uint32, values []int64, bitmap []uint64, low int64, beyond uint64) int {
	out, done, n := out[:len(values)], wholeLanes(len(values)), 0
	if _ = bitmap[beyond>>6]; done > 0 {
		n = selectMembers(&out[0], &values[0], done, &bitmap[0], low, beyond)
	}
	for i := done; i < len(values); i++ {
		offset := min(uint64(values[i]-low), beyond)
		out[n] = uint32(i)
		n += int(bitmap[offset>>6] >> (offset & 63) & 1)
	}
	return n
}

// CodeSet has a bit for each code below 256.
type CodeSet [8]uint32

// SelectCodes writes to out each i for which codes[i], which is below 256, is in a set, and returns how many. out is as long as codes.
func SelectCodes(out, codes []uint32, set *CodeSet) int {
	out, done, n := out[:len(codes)], wholeLanes(len(codes)), 0
	if done > 0 {
		n = selectCodes(&out[0], &codes[0], done, set)
	}
	for i := done; i < len(codes); i++ {
		out[n] = uint32(i)
		n += int(set[codes[i]>>5&7] >> (codes[i] & 31) & 1)
	}
	return n
}

// Widen sets out[i] to base + narrow[i].
func Widen[T int8 | int16 | int32](out []int64, narrow []T, base int64) {
	out, done := out[:len(narrow)], wholeLanes(len(narrow))
	if done > 0 {
		widen(&out[0], unsafe.Pointer(&narrow[0]), done, int(unsafe.Sizeof(narrow[0])), base)
	}
	for i := done; i < len(narrow); i++ {
		out[i] = base + int64(narrow[i])
	}
}

// WidenCodes sets out[i] to narrow[i].
func WidenCodes[T uint8 | uint16 | uint32](out []uint32, narrow []T) {
	out, done := out[:len(narrow)], wholeLanes(len(narrow))
	if done > 0 {
		widenCodes(&out[0], unsafe.Pointer(&narrow[0]), done, int(unsafe.Sizeof(narrow[0])))
	}
	for i := done; i < len(narrow); i++ {
		out[i] = uint32(narrow[i])
	}
}

// maxUnpackWidth is the most bits that lie within four bytes, wherever they start.
const maxUnpackWidth = 25

// Unpack decodes the first groups of eight values of width bits, as many as it
// can do faster than plain Go, and returns the number of values. It may be 0.
func Unpack(out []uint32, packed []byte, width int) int {
	const overread = 32
	if width < 1 || width > maxUnpackWidth || len(packed) < overread {
		return 0
	}
	done := wholeLanes(min(len(out), (len(packed)-overread)/width*lanes))
	if done > 0 {
		unpack(&out[0], &packed[0], done, width, &unpackPlans[width])
	}
	return done
}

// unpackPlan moves each of eight values to a lane: four bytes for each, then a shift. The second four start at byte width/2.
type unpackPlan struct {
	bytes  [32]byte
	shifts [lanes]uint32
}

var unpackPlans = func() (plans [maxUnpackWidth + 1]unpackPlan) {
	for width := range plans {
		for lane := range lanes {
			first := lane*width/8 - lane/4*(width/2)
			for b := range 4 {
				plans[width].bytes[4*lane+b] = byte(first + b)
			}
			plans[width].shifts[lane] = uint32(lane * width % 8)
		}
	}
	return plans
}()

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
