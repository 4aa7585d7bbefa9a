package parquet

import (
	"bytes"
	"encoding/binary"
	"math"
	"runtime"
	"unicode/utf8"
	"unsafe"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/simd"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/parquet/page"
)

// decodePlain sets the rows of out from from up to to, and returns the rest of src.
func (l *leaf) decodePlain(out *vector.Vector, from, to int, src []byte) ([]byte, error) {
	if l.stored == storedBytes {
		return decodeByteArrays(out.Strings[from:to], src, l.isText(), l.keepsZeroBytes)
	}
	size := (to - from) * l.Width
	if size > len(src) {
		return nil, page.ErrShort
	}
	switch {
	case l.stored == storedFixed:
		for i := range to - from {
			out.Strings[from+i] = vector.Borrow(src[i*l.Width:][:l.Width])
		}
	case l.stored >= storedFloat16:
		l.decodeFloats(out.Floats[from:to], src[:size])
	default:
		l.decodeInts(out.Ints[from:to], src[:size])
	}
	return src[size:], nil
}

// copyWords copies little-endian 8-byte values.
func copyWords[T int64 | float64](out []T, src []byte) {
	words := unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(out))), len(out))
	if binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
		copy(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words)), src)
		return
	}
	for i := range words {
		words[i] = binary.LittleEndian.Uint64(src[8*i:])
	}
}

func (l *leaf) decodeInts(out []int64, src []byte) {
	switch l.stored {
	case storedInt64:
		copyWords(out, src)
	case storedInt32:
		widenInt32(out, src)
	case storedUint32:
		for i := range out {
			out[i] = int64(binary.LittleEndian.Uint32(src[4*i:]))
		}
	case storedInt96:
		for i := range out {
			nanos, day := int64(binary.LittleEndian.Uint64(src[12*i:])), int32(binary.LittleEndian.Uint32(src[12*i+8:]))
			out[i] = datetime.Midnight(int64(day)-datetime.JulianEpoch) + nanos/1000
		}
	default:
		for i := range out {
			out[i] = bigEndian(vector.Borrow(src[i*l.Width:][:l.Width]))
		}
	}
}

func widenInt32(out []int64, src []byte) {
	if runtime.GOARCH == "amd64" { // little-endian, and free of alignment
		simd.Widen(out, unsafe.Slice((*int32)(unsafe.Pointer(unsafe.SliceData(src))), len(out)), 0)
		return
	}
	for i := range out {
		out[i] = int64(int32(binary.LittleEndian.Uint32(src[4*i:])))
	}
}

// bigEndian reads a two's complement number of at most 8 bytes.
func bigEndian(s string) int64 {
	if s == "" {
		return 0
	}
	n := int64(int8(s[0]))
	for i := 1; i < len(s); i++ {
		n = n<<8 | int64(s[i])
	}
	return n
}

func (l *leaf) decodeFloats(out []float64, src []byte) {
	switch l.stored {
	case storedFloat64:
		copyWords(out, src)
	case storedFloat32:
		for i := range out {
			out[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(src[4*i:])))
		}
	default:
		for i := range out {
			out[i] = halfFloat(binary.LittleEndian.Uint16(src[2*i:]))
		}
	}
}

func halfFloat(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return sign * math.Inf(1)
	}
	return math.NaN()
}

// pickable reports whether pickPlain serves the leaf.
func (l *leaf) pickable() bool {
	return l.stored == storedInt32 || l.stored == storedInt64 || l.stored == storedFloat64
}

// pickPlain is decodePlain for only the given rows. src begins with the first of them.
func (l *leaf) pickPlain(out *vector.Vector, rows vector.Selection, src []byte) ([]byte, error) {
	first := int(rows[0])
	size := (rows.Span() - first) * l.Width
	if size > len(src) {
		return nil, page.ErrShort
	}
	switch ints, floats := out.Ints, out.Floats; l.stored {
	case storedInt32:
		for _, i := range rows {
			ints[i] = int64(int32(binary.LittleEndian.Uint32(src[4*(int(i)-first):])))
		}
	case storedInt64:
		for _, i := range rows {
			ints[i] = int64(binary.LittleEndian.Uint64(src[8*(int(i)-first):]))
		}
	default:
		for _, i := range rows {
			floats[i] = math.Float64frombits(binary.LittleEndian.Uint64(src[8*(int(i)-first):]))
		}
	}
	return src[size:], nil
}

// skipPlain returns src without its first n values.
func (l *leaf) skipPlain(src []byte, n int) ([]byte, error) {
	at := n * l.Width
	if l.stored == storedBytes {
		for ; n > 0 && at+4 <= len(src); n-- {
			at += 4 + int(binary.LittleEndian.Uint32(src[at:]))
		}
		if n > 0 {
			return nil, page.ErrShort
		}
	}
	if at > len(src) {
		return nil, page.ErrShort
	}
	return src[at:], nil
}

// decodeByteArrays fills out with strings that are borrowed from src.
func decodeByteArrays(out []string, src []byte, text, keepZeroBytes bool) ([]byte, error) {
	all, at := vector.Borrow(src), uint(0)
	var lengths uint32 // less one, and or-ed together
	for i := range out {
		start := at + 4
		if start > uint(len(src)) {
			return nil, page.ErrShort
		}
		length := binary.LittleEndian.Uint32(src[at:start])
		if at, lengths = start+uint(length), lengths|(length-1); at > uint(len(all)) {
			return nil, page.ErrShort
		}
		out[i] = all[start:at]
	}
	// The lengths of short strings are ASCII too, so one pass usually clears them all.
	if text && !isASCII(src[:at]) {
		for _, s := range out {
			if !utf8.ValidString(s) {
				return nil, sqlerr.New(sqlerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8"`)
			}
		}
	}
	if text && !keepZeroBytes && hasZeroByte(out, src[:at], lengths < 256) {
		return nil, sqlerr.New(sqlerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": 0x00`)
	}
	return src[at:], nil
}

// hasZeroByte reports whether the stored strings have more zero bytes than their lengths account for.
// One count of them all is much faster than a search of each. A length from 1 to 256, which is short, has three.
func hasZeroByte(values []string, stored []byte, allShort bool) bool {
	zeros := 3 * len(values)
	for i := 0; !allShort && i < len(values); i++ {
		if n := uint32(len(values[i])); n-1 >= 256 {
			zeros += vector.Bit(n&0xff == 0) + vector.Bit(n&0xff00 == 0) + vector.Bit(n&0xff0000 == 0) + vector.Bit(n>>24 == 0) - 3
		}
	}
	return bytes.Count(stored, []byte{0}) != zeros
}

func isASCII(b []byte) bool {
	const highBits = 0x8080808080808080

	for ; len(b) >= 64; b = b[64:] {
		if (orWords((*[32]byte)(b))|orWords((*[32]byte)(b[32:])))&highBits != 0 {
			return false
		}
	}
	var seen byte
	for _, c := range b {
		seen |= c
	}
	return seen < utf8.RuneSelf
}

func orWords(b *[32]byte) uint64 {
	return binary.LittleEndian.Uint64(b[:]) | binary.LittleEndian.Uint64(b[8:]) |
		binary.LittleEndian.Uint64(b[16:]) | binary.LittleEndian.Uint64(b[24:])
}
