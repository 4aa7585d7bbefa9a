package page

import (
	"encoding/binary"
	"math/bits"

	"github.com/pail/pail/internal/vector"
)

// Nulls consumes n definition levels, and lists the places of those below the given one, counted from first, in out's memory.
//
// It goes run by run, so its work grows with the nulls and not with the values.
func (h *Hybrid) Nulls(defined uint32, first, n int, out vector.Selection) (vector.Selection, error) {
	out = vector.Resize(out, n+1)[:0]
	for at, end := first, first+n; at < end; {
		if h.left == 0 && h.width == 1 {
			if at, out = h.shortNullRuns(at, end, out); at == end {
				break
			}
		}
		if !h.ready() {
			return nil, ErrShort
		}
		count := min(h.left, end-at)
		switch {
		case h.packed != nil && h.width == 1:
			out = h.clearBits(at, count, out)
		case h.packed != nil:
			for i := range count {
				if h.at(h.index+i) != defined {
					out = append(out, uint32(at+i))
				}
			}
		case h.value != defined:
			for i := range count {
				out = append(out, uint32(at+i))
			}
		}
		h.advance(count)
		at += count
	}
	return out, nil
}

// shortNullRuns takes repeated runs with a one-byte header, while they are of values or of a single null.
func (h *Hybrid) shortNullRuns(at, end int, out vector.Selection) (int, vector.Selection) {
	rest, n := h.rest, len(out)
	out = out[:cap(out)]
	for len(rest) >= 2 {
		count, null := int(rest[0]>>1), int(^rest[1]&1)
		if rest[0]&0x81 != 0 || at+count > end || null*(count-1) != 0 {
			break
		}
		out[n] = uint32(at)
		n, at, rest = n+null, at+count, rest[2:]
	}
	h.rest = rest
	return at, out[:n]
}

// clearBits appends the places of the next count packed bits that are 0.
func (h *Hybrid) clearBits(at, count int, out vector.Selection) vector.Selection {
	const step = 56 // what a word holds, wherever in a byte it starts
	for done := 0; done < count; done += step {
		bit := h.index + done
		word := ^binary.LittleEndian.Uint64(h.packed[bit/8:]) >> (bit % 8) & (1<<min(step, count-done) - 1)
		for ; word != 0; word &= word - 1 {
			out = append(out, uint32(at+done+bits.TrailingZeros64(word)))
		}
	}
	return out
}
