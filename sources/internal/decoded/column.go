package decoded

import (
	"math"
	"strings"

	"github.com/pail/pail/internal/simd"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// sparseRatio is the rows for each selected one beyond which picking beats widening them all.
const sparseRatio = 16

// Column is the values of one column of a block. It never changes.
type Column struct {
	// whole has the form and the nulls, and also the values unless fill is set.
	whole *vector.Vector
	// fill writes the selected rows of a batch that starts at first. out has the batch's form and length.
	fill  func(out *vector.Vector, first int, rows vector.Selection)
	bytes int64
}

// NewColumn takes over a builder's rows, and stores them as narrowly as is quick to undo.
func NewColumn(b *vector.Builder) *Column {
	v := &b.Vector
	c := &Column{whole: &vector.Vector{Storage: v.Storage, Scale: v.Scale, Dictionary: v.Dictionary, Nulls: v.Nulls}, bytes: vector.SizeOf(v.Nulls)}
	switch {
	case v.Dictionary != nil:
		c.storeCodes(v)
	case v.Storage == types.AsString:
		c.storeText(v)
	case v.Storage == types.AsInt || v.Storage == types.AsDecimal:
		c.storeIntegers(v)
	}
	if c.fill == nil {
		c.whole, c.bytes = v, b.Bytes()
	}
	return c
}

// Bytes is the memory that the column takes.
func (c *Column) Bytes() int64 { return c.bytes }

// Reader reads batches of a column, for one goroutine.
type Reader struct{ view, out vector.Vector }

// Read returns the batch of n rows from first on, of which the selected ones are defined.
func (r *Reader) Read(c *Column, first, n int, rows vector.Selection) *vector.Vector {
	if c.fill == nil {
		r.view = c.whole.Slice(first, first+n)
		return &r.view
	}
	if r.out.ResetLike(c.whole, vector.All(n)); c.whole.Nulls != nil {
		r.out.Nulls = c.whole.Nulls[first : first+n]
	}
	c.fill(&r.out, first, rows)
	return &r.out
}

func (c *Column) storeIntegers(v *vector.Vector) {
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for i, value := range v.Ints {
		if !v.IsNull(uint32(i)) {
			low, high = min(low, value), max(high, value)
		}
	}
	switch width := uint64(high - low); {
	case width <= math.MaxUint8:
		narrow[int8](c, v.Ints, low-math.MinInt8)
	case width <= math.MaxUint16:
		narrow[int16](c, v.Ints, low-math.MinInt16)
	case width <= math.MaxUint32:
		narrow[int32](c, v.Ints, low-math.MinInt32)
	}
}

func narrow[T int8 | int16 | int32](c *Column, values []int64, base int64) {
	offsets := make([]T, len(values))
	for i, value := range values {
		offsets[i] = T(value - base)
	}
	c.bytes += vector.SizeOf(offsets)
	c.fill = func(out *vector.Vector, first int, rows vector.Selection) {
		ints, batch := out.Ints, offsets[first:first+rows.Span()]
		if len(rows)*sparseRatio >= len(batch) {
			simd.Widen(ints, batch, base)
			return
		}
		for _, i := range rows {
			ints[i] = base + int64(batch[i])
		}
	}
}

func (c *Column) storeCodes(v *vector.Vector) {
	c.bytes += dictionaryBytes(v.Dictionary)
	switch entries := len(v.Dictionary.Values); {
	case entries <= 1<<8:
		narrowCodes[uint8](c, v.Codes)
	case entries <= 1<<16:
		narrowCodes[uint16](c, v.Codes)
	default:
		narrowCodes[uint32](c, v.Codes)
	}
}

func narrowCodes[T uint8 | uint16 | uint32](c *Column, all []uint32) {
	stored := make([]T, len(all))
	for i, code := range all {
		stored[i] = T(code)
	}
	c.bytes += vector.SizeOf(stored)
	c.fill = func(out *vector.Vector, first int, rows vector.Selection) {
		codes, batch := out.Codes, stored[first:first+rows.Span()]
		if len(rows)*sparseRatio >= len(batch) {
			simd.WidenCodes(codes, batch)
			return
		}
		for _, i := range rows {
			codes[i] = uint32(batch[i])
		}
	}
}

// storeText lays strings end to end, which leaves the collector no pointers to follow.
func (c *Column) storeText(v *vector.Vector) {
	size := 0
	for _, s := range v.Strings {
		size += len(s)
	}
	if int64(size) > math.MaxUint32 {
		return
	}
	var all strings.Builder
	all.Grow(size)
	ends := make([]uint32, 1, len(v.Strings)+1)
	for _, s := range v.Strings {
		all.WriteString(s)
		ends = append(ends, uint32(all.Len()))
	}
	text := all.String()
	c.bytes += int64(size) + vector.SizeOf(ends)
	c.fill = func(out *vector.Vector, first int, rows vector.Selection) {
		values, batch := out.Strings, ends[first:]
		for _, i := range rows {
			values[i] = text[batch[i]:batch[i+1]]
		}
	}
}
