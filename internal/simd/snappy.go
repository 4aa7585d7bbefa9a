package simd

import (
	"encoding/binary"
	"errors"

	"github.com/klauspost/compress/s2"
)

// ErrSnappy says that a block is not Snappy, or not of the expected size.
var ErrSnappy = errors.New("its Snappy compression is damaged")

// snappyMargin is how far from either end the assembly stops, since it moves whole registers.
const snappyMargin = 128

// Unsnappy fills dst exactly from a Snappy block.
//
// Columns compress to short literals and copies in no predictable order, so the
// assembly treats the two alike, with no branch, and two at a time. It leaves the rare elements to Go.
func Unsnappy(dst, src []byte) error {
	size, in := binary.Uvarint(src)
	if in <= 0 || size != uint64(len(dst)) {
		return ErrSnappy
	}
	if !hasAVX2 {
		if _, err := s2.Decode(dst, src); err != nil {
			return ErrSnappy
		}
		return nil
	}
	out := 0
	for in < len(src) {
		if in < len(src)-snappyMargin && out < len(dst)-snappyMargin {
			out, in = unsnappy(&dst[0], &src[0], out, in, len(dst)-snappyMargin, len(src)-snappyMargin)
		}
		var ok bool
		if out, in, ok = snappyElement(dst, src, out, in); !ok {
			return ErrSnappy
		}
	}
	if out != len(dst) {
		return ErrSnappy
	}
	return nil
}

// snappyElement decodes the literal or copy at src[in], and returns the positions after it.
func snappyElement(dst, src []byte, out, in int) (_, _ int, ok bool) {
	tag := int(src[in])
	kind, length := tag&3, tag>>2+1
	extra := [...]int{max(length-60, 0), 1, 2, 4}[kind]
	if in += 1 + extra; in > len(src) {
		return 0, 0, false
	}
	var operand int64
	for i, b := range src[in-extra : in] {
		operand |= int64(b) << (8 * i)
	}
	if kind == 0 {
		size := max(int64(length*bit(extra == 0)), operand+1)
		if size > int64(min(len(src)-in, len(dst)-out)) {
			return 0, 0, false
		}
		n := copy(dst[out:], src[in:in+int(size)])
		return out + n, in + n, true
	}
	if kind == 1 {
		length, operand = 4+tag>>2&7, operand|int64(tag>>5<<8)
	}
	if operand == 0 || operand > int64(out) || length > len(dst)-out {
		return 0, 0, false
	}
	for i := out; i < out+length; i++ {
		dst[i] = dst[i-int(operand)]
	}
	return out + length, in, true
}
