package simd

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/s2"
)

// guarded returns a copy of b between bytes that show if anything wrote past it.
func guarded(t *testing.T, b []byte) []byte {
	t.Helper()
	fence := bytes.Repeat([]byte{0xa5}, 128)
	all := slices.Concat(fence, b, fence)
	t.Cleanup(func() {
		if !bytes.HasPrefix(all, fence) || !bytes.HasSuffix(all, fence) {
			t.Error("wrote out of bounds")
		}
	})
	return all[len(fence) : len(fence)+len(b) : len(fence)+len(b)]
}

// samples have short and long literals, and copies that are near, far and overlapping.
func samples() [][]byte {
	r := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // repeatable, not secret
	var all [][]byte
	for range 40 {
		var b []byte
		for len(b) < 3000 {
			for range r.IntN(1 << r.IntN(8)) {
				b = append(b, byte(r.Uint32()))
			}
			for n, offset := r.IntN(1<<r.IntN(8)), 1+r.IntN(1<<r.IntN(12)); n > 0 && offset <= len(b); n-- {
				b = append(b, b[len(b)-offset])
			}
		}
		all = append(all, b)
	}
	return append(all, nil, []byte("a"))
}

func FuzzUnsnappyRoundTrip(f *testing.F) {
	for _, sample := range samples() {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, plain []byte) {
		got := guarded(t, make([]byte, len(plain)))
		if err := Unsnappy(got, s2.EncodeSnappy(nil, plain)); err != nil || !bytes.Equal(got, plain) {
			t.Fatalf("%v: got %x, want %x", err, got, plain)
		}
	})
}

// randomElements returns a block with every kind of element in any order, which no encoder would write.
func randomElements(random *rand.Rand, count int) []byte {
	var elements []byte
	size, longest := 0, []int{4, 17, 64}[random.IntN(3)]
	for range count {
		length := 1 + random.IntN(longest)
		offset := 1 + random.IntN(max(min(size, 1<<random.IntN(17)-1), 1))
		switch kind := random.IntN(40); {
		case kind == 0:
			length = 1 + random.IntN(1500)
			elements = binary.LittleEndian.AppendUint16(append(elements, 61<<2), uint16(length-1))
		case kind == 1 || length > 60 && kind < 15:
			elements = append(elements, 60<<2, byte(length-1))
		case kind < 15 || size == 0:
			length = min(length, 60)
			elements = append(elements, byte(length-1)<<2)
		case kind == 15:
			elements, size = binary.LittleEndian.AppendUint32(append(elements, byte(length-1)<<2|3), uint32(offset)), size+length
			continue
		case kind < 30 && length >= 4 && length < 12 && offset < 1<<11:
			elements, size = append(elements, byte(offset>>8<<5|(length-4)<<2|1), byte(offset)), size+length
			continue
		default:
			elements, size = binary.LittleEndian.AppendUint16(append(elements, byte(length-1)<<2|2), uint16(offset)), size+length
			continue
		}
		for range length {
			elements, size = append(elements, byte(random.Uint32())), size+1
		}
	}
	return append(binary.AppendUvarint(nil, uint64(size)), elements...)
}

func TestUnsnappyAgreesWithTheLibraryOnAnyElements(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 2000 {
		block := randomElements(random, 1+random.IntN(1500))
		size, header := binary.Uvarint(block)
		if round%2 == 1 {
			block[header+random.IntN(len(block)-header)] = byte(random.Uint32())
		}
		got := guarded(t, make([]byte, size))
		err := Unsnappy(got, block)
		if want, refused := s2.Decode(nil, block); err == nil && (refused != nil || !bytes.Equal(got, want)) || err != nil && round%2 == 0 {
			t.Fatalf("round %d: got %v, where the library gave %v", round, err, refused)
		}
	}
}

// Whatever the assembly accepts, the library reads alike. The library accepts more, as its format extends Snappy.
func FuzzUnsnappyDamaged(f *testing.F) {
	for i, sample := range samples() {
		block := s2.EncodeSnappy(nil, sample)
		block[len(block)*i/64] ^= byte(37 * i)
		f.Add(block)
		f.Add(block[:len(block)/2])
	}
	f.Fuzz(func(t *testing.T, block []byte) {
		size, _ := binary.Uvarint(block)
		got := guarded(t, make([]byte, size&0xffff))
		if Unsnappy(got, block) == nil {
			if want, err := s2.Decode(nil, block); err == nil && !bytes.Equal(got, want) {
				t.Fatalf("got %x, want %x", got, want)
			}
		}
	})
}

func selected(n int, passes func(int) bool) []uint32 {
	rows := []uint32{}
	for i := range n {
		if passes(i) {
			rows = append(rows, uint32(i))
		}
	}
	return rows
}

func FuzzSelectAndWiden(f *testing.F) {
	for i, sample := range samples() {
		f.Add(sample[:min(len(sample), 7*i)], int64(i-20), int64(5*i))
	}
	f.Add([]byte("a range that wraps around"), int64(math.MaxInt64), int64(110))
	f.Fuzz(func(t *testing.T, data []byte, low, high int64) {
		values, flags, out := make([]int64, len(data)), make([]bool, len(data)), make([]uint32, len(data))
		for i, b := range data {
			values[i], flags[i] = int64(int8(b)), b&1 == 1
		}
		check := func(name string, n int, passes func(int) bool) {
			if want := selected(len(data), passes); !slices.Equal(out[:n], want) {
				t.Fatalf("%s gave %v, want %v", name, out[:n], want)
			}
		}
		check("range", SelectRange(out, values, low, high), func(i int) bool { return uint64(values[i]-low) <= uint64(high-low) })
		check("flags", SelectFlags(out, flags, low > 0), func(i int) bool { return flags[i] == (low > 0) })
		check("members", SelectMembers(out, values, []uint64{uint64(high), 0}, low, 64), func(i int) bool { return uint64(high)>>uint64(values[i]-low)&1 == 1 })
		codes, set := make([]uint32, len(values)), CodeSet{uint32(low), uint32(high), 3: uint32(low >> 32), 7: ^uint32(high)}
		for i, v := range values {
			codes[i] = uint32(uint8(v * 37))
		}
		check("codes", SelectCodes(out, codes, &set), func(i int) bool { return set[codes[i]/32]>>(codes[i]%32)&1 == 1 })
		checkWiden[int8, uint8](t, values, low)
		checkWiden[int16, uint16](t, values, low)
		checkWiden[int32, uint32](t, values, low)
	})
}

func checkWiden[T int8 | int16 | int32, C uint8 | uint16 | uint32](t *testing.T, values []int64, base int64) {
	t.Helper()
	narrow, got := make([]T, len(values)), make([]int64, len(values))
	codes, wide := make([]C, len(values)), make([]uint32, len(values))
	for i, v := range values {
		narrow[i], codes[i] = T(v*0x01010101), C(v*0x01010101)
	}
	WidenCodes(wide, codes)
	Widen(got, narrow, base)
	for i, v := range narrow {
		if got[i] != base+int64(v) || wide[i] != uint32(codes[i]) {
			t.Fatalf("%d + %d gave %d, and the code %d gave %d", base, v, got[i], codes[i], wide[i])
		}
	}
}

func FuzzUnpack(f *testing.F) {
	for width, sample := range samples()[:33] {
		f.Add(sample[:200], uint8(width))
	}
	f.Fuzz(func(t *testing.T, packed []byte, width uint8) {
		out := make([]uint32, 100)
		for i, got := range out[:Unpack(out, packed, int(width))] {
			var want uint32
			for b := range int(width) {
				at := i*int(width) + b
				want |= uint32(packed[at/8]>>(at%8)&1) << b
			}
			if got != want {
				t.Fatalf("value %d of width %d is %d, want %d", i, width, got, want)
			}
		}
	})
}
