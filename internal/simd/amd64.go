//go:build amd64 && !purego

package simd

import (
	"math"
	"unsafe"

	"golang.org/x/sys/cpu"
)

var hasAVX2 = cpu.X86.HasAVX2

//go:noescape
func selectRange(out *uint32, values *int64, n int, low, width int64) int

//go:noescape
func selectFlags(out *uint32, flags *bool, n int, flip uint64) int

//go:noescape
func selectMembers(out *uint32, values *int64, n int, bitmap *uint64, low int64, beyond uint64) int

//go:noescape
func selectCodes(out, codes *uint32, n int, set *CodeSet) int

//go:noescape
func widen(out *int64, narrow unsafe.Pointer, n, size int, base int64)

//go:noescape
func widenCodes(out *uint32, narrow unsafe.Pointer, n, size int)

//go:noescape
func unpack(out *uint32, packed *byte, n, width int, plan *unpackPlan)

//go:noescape
func unsnappy(dst, src *byte, out, in, outLimit, inLimit int) (newOut, newIn int)

// setBits lists the bits of each byte.
//
//nolint:unused // read by the assembly
var setBits = func() (table [256][lanes]uint8) {
	for mask := range table {
		n := 0
		for i := range lanes {
			table[mask][n] = uint8(i)
			n += mask >> i & 1
		}
	}
	return table
}()

// snappyTag says what a tag byte means. Of the two bytes after it, mask keeps those that add to offset.
//
//nolint:unused // read by the assembly
type snappyTag struct {
	mask, offset uint16
	// reach is the least offset at which the bytes to copy are all written. Tags that are left to Go have none.
	reach  uint32
	length uint64
}

//nolint:unused // read by the assembly
var snappyTags = func() (table [256]snappyTag) {
	for tag := range uint32(len(table)) {
		switch length := tag>>2 + 1; {
		case tag&3 == 3 || tag&3 == 0 && length > 60:
			table[tag].reach = math.MaxUint32
		case tag&3 == 0:
			table[tag].length = uint64(length)
		case tag&3 == 1:
			length = 4 + tag>>2&7
			table[tag] = snappyTag{mask: 0xff, offset: uint16(tag >> 5 << 8), reach: length, length: uint64(length)}
		default:
			table[tag] = snappyTag{mask: 0xffff, reach: length, length: uint64(length)}
		}
	}
	return table
}()

// repeats has, for each period up to 16, the shuffle that repeats so many bytes, and then how far it may be stepped.
//
//nolint:unused // read by the assembly
var repeats = func() (table [17][32]uint8) {
	for period := 1; period < len(table); period++ {
		for i := range 16 {
			table[period][i] = uint8(i % period)
		}
		table[period][16] = uint8(16 - 16%period)
	}
	return table
}()
