package page

import (
	"encoding/binary"
	"math"

	"github.com/pail/pail/internal/simd"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/buffer"
)

// MaxWidth is the most bits in a level or a dictionary code.
const MaxWidth = 32

// Hybrid decodes Parquet's mix of repeated and bit-packed runs. Its input must be followed by buffer.Slack.
type Hybrid struct {
	rest  []byte
	width int

	// The current run has left more values: each is value, unless they are packed, from index on.
	left   int
	value  uint32
	packed []byte
	index  int
}

// Reset starts on runs of values that have width bits.
func (h *Hybrid) Reset(data []byte, width int) { *h = Hybrid{rest: data, width: width} }

// ResetRun starts on count copies of value.
func (h *Hybrid) ResetRun(value uint32, count int) { *h = Hybrid{value: value, left: count} }

// ResetBits starts on bare bits, as PLAIN booleans are stored.
func (h *Hybrid) ResetBits(data []byte) {
	*h = Hybrid{width: 1, left: 8 * len(data), packed: data[:len(data)+buffer.Slack]}
}

// Limit is greater than every value.
func (h *Hybrid) Limit() int { return 1 << h.width }

// ready moves to a run that has values left.
func (h *Hybrid) ready() bool { return h.left > 0 || h.nextRun() }

func (h *Hybrid) nextRun() bool {
	for h.left == 0 {
		header, n := binary.Uvarint(h.rest)
		if n <= 0 || header > math.MaxUint32 {
			return false
		}
		body, count := h.rest[n:], int(header>>1)
		switch size := (h.width + 7) / 8; {
		case header&1 == 0 && size > len(body):
			return false
		case header&1 == 0:
			h.packed, h.left, h.rest = nil, count, body[size:]
			h.value = binary.LittleEndian.Uint32(body[:4]) & uint32(h.Limit()-1)
		case h.width == 0:
			h.packed, h.left, h.rest, h.value = nil, 8*count, body, 0
		default:
			if size, h.left = count*h.width, 8*count; size > len(body) { // some writers do not pad the last group
				size, h.left = len(body), 8*len(body)/h.width
			}
			h.packed, h.index, h.rest = body[:size+buffer.Slack], 0, body[size:]
		}
	}
	return true
}

func (h *Hybrid) advance(n int) { h.left, h.index = h.left-n, h.index+n }

// at returns a value of the current packed run.
func (h *Hybrid) at(index int) uint32 {
	bit := uint(index * h.width)
	return uint32(binary.LittleEndian.Uint64(h.packed[bit/8:]) >> (bit % 8) & (1<<(h.width&63) - 1))
}

// Read decodes the next values into out.
func (h *Hybrid) Read(out []uint32) error {
	for len(out) > 0 {
		if h.left == 0 {
			if out = h.readShortRuns(out); len(out) == 0 {
				break
			}
		}
		if !h.ready() {
			return ErrShort
		}
		n := min(h.left, len(out))
		if h.packed != nil {
			h.unpack(out[:n])
		} else {
			fill(out[:n], h.value)
		}
		h.advance(n)
		out = out[n:]
	}
	return nil
}

// shortRunSize is that of a repeated run whose header is one byte. Some writers make these by the million.
func (h *Hybrid) shortRunSize() int { return 1 + (h.width+7)/8 }

// readShortRuns decodes repeated runs of at most 8 values. It stores 8 whatever the length, so
// that no branch depends on it. It returns the rest of out.
func (h *Hybrid) readShortRuns(out []uint32) []uint32 {
	rest, mask, size := h.rest, uint32(h.Limit()-1), h.shortRunSize()
	for len(rest) >= size && len(out) >= 8 && rest[0]&1 == 0 && rest[0] <= 8<<1 {
		v := binary.LittleEndian.Uint32(rest[1:5]) & mask
		out[0], out[1], out[2], out[3], out[4], out[5], out[6], out[7] = v, v, v, v, v, v, v, v
		out, rest = out[rest[0]>>1:], rest[size:]
	}
	h.rest = rest
	return out
}

// skipShortRuns passes over whole short runs, of at most so many values in all, and returns their number.
func (h *Hybrid) skipShortRuns(most int) (skipped int) {
	const packedOrLong = 0x81
	rest, size := h.rest, h.shortRunSize()
	for h.left == 0 && len(rest) >= size && rest[0]&packedOrLong == 0 && skipped+int(rest[0]>>1) <= most {
		skipped, rest = skipped+int(rest[0]>>1), rest[size:]
	}
	h.rest = rest
	return skipped
}

func fill(out []uint32, v uint32) {
	for ; len(out) >= 4; out = out[4:] {
		out[0], out[1], out[2], out[3] = v, v, v, v
	}
	for i := range out {
		out[i] = v
	}
}

func (h *Hybrid) unpack(out []uint32) {
	head := min(-h.index&7, len(out))
	tail := head + (len(out)-head)&^7
	for i := range head {
		out[i] = h.at(h.index + i)
	}
	head += simd.Unpack(out[head:tail], h.packed[(h.index+head)/8*h.width:], h.width)
	unpackers[h.width](out[head:tail], h.packed[(h.index+head)/8*h.width:])
	for i := tail; i < len(out); i++ {
		out[i] = h.at(h.index + i)
	}
}

// Pick decodes only the given rows, each into out[row]. The next value is that
// of the first row, and the last one consumed is that of the last.
func (h *Hybrid) Pick(rows vector.Selection, out []uint32) error {
	for next, end := int(rows[0]), rows.Span(); next < end; {
		if next += h.skipShortRuns(int(rows[0]) - next); !h.ready() {
			return ErrShort
		}
		n, k := min(h.left, end-next), 0
		if h.packed != nil {
			for shift := h.index - next; k < len(rows) && int(rows[k]) < next+n; k++ {
				out[rows[k]] = h.at(int(rows[k]) + shift)
			}
		} else {
			for ; k < len(rows) && int(rows[k]) < next+n; k++ {
				out[rows[k]] = h.value
			}
		}
		h.advance(n)
		rows, next = rows[k:], next+n
	}
	return nil
}

// Skip passes over n values.
func (h *Hybrid) Skip(n int) error {
	for n > 0 {
		if n -= h.skipShortRuns(n - 1); !h.ready() {
			return ErrShort
		}
		step := min(h.left, n)
		h.advance(step)
		n -= step
	}
	return nil
}

// SkipRun passes over the next n values if they are all in one run of value.
func (h *Hybrid) SkipRun(value uint32, n int) bool {
	if !h.ready() || h.packed != nil || h.value != value || h.left < n {
		return false
	}
	h.advance(n)
	return true
}
