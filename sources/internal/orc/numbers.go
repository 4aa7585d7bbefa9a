package orc

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/julian"
	"github.com/pail/pail/sources/internal/orc/meta"
	"github.com/pail/pail/sources/internal/orc/stream"
)

func errOutOfRange(t types.Type) error { return fmt.Errorf("a value is out of range for type %s", t) }

type booleans struct{ data *stream.Bits }

func (b booleans) decode(out *vector.Vector, rows vector.Selection) error {
	_, err := b.data.Read(out.Bools[rows[0]:rows.Span()], true)
	return err
}

func (b booleans) skip(n int64) error {
	_, err := b.data.Skip(n)
	return err
}

type tinyInts struct {
	data    *stream.Bytes
	scratch []byte
}

func (t *tinyInts) decode(out *vector.Vector, rows vector.Selection) error {
	ints := out.Ints[rows[0]:rows.Span()]
	t.scratch = vector.Resize(t.scratch, len(ints))
	err := t.data.Read(t.scratch)
	for i, b := range t.scratch {
		ints[i] = int64(int8(b))
	}
	return err
}

func (t *tinyInts) skip(n int64) error { return t.data.Skip(n) }

// integers are also dates, and what Spark and Iceberg store as integers: times, timestamps and intervals.
type integers struct {
	data *stream.Ints[int64]
	node *node
	// A value from low to high is valid as it is. Any other is damage, or a day to rebase.
	low, high int64
	julian    bool
}

func newIntegers(o opener, isJulian bool) *integers {
	n := &integers{data: openInts[int64](o, meta.Data), node: o.node, low: math.MinInt64, high: math.MaxInt64}
	switch {
	case o.node.kind == meta.Short:
		n.low, n.high = math.MinInt16, math.MaxInt16
	case o.node.kind == meta.Int, o.node.kind == meta.Date:
		n.low, n.high = math.MinInt32, math.MaxInt32
	case o.node.typ == types.Time:
		n.low, n.high = 0, datetime.MicrosPerDay
	}
	if n.julian = isJulian && o.node.kind == meta.Date; n.julian {
		n.low = julian.FirstUnchanged(types.Date)
	}
	return n
}

func (n *integers) decode(out *vector.Vector, rows vector.Selection) error {
	out.Ints = vector.Resize(out.Ints, out.Len())
	if err := readInts(n.data, out.Ints, rows); err != nil {
		return err
	}
	if n.low != math.MinInt64 && !allWithin(out.Ints, rows, n.low, n.high) {
		if !n.julian || !allWithin(out.Ints, rows, math.MinInt32, n.high) {
			return errOutOfRange(n.node.typ)
		}
		for _, i := range rows {
			out.Ints[i] = julian.RebaseDay(out.Ints[i])
		}
	}
	if out.Storage == types.AsInterval {
		n.makeIntervals(out, rows)
	} else if n.node.typ.IsTimestamp() {
		for _, i := range rows {
			out.Ints[i] = datetime.FromUnix(out.Ints[i])
		}
	}
	return nil
}

// allWithin reports whether the selected values are from low to high, which are less than 2^63 apart.
func allWithin[T int64 | uint32](values []T, rows vector.Selection, low, high int64) bool {
	var outside int64
	beyond := func(value T) int64 { return (int64(value) - low) | (high - int64(value)) }
	if dense := values[rows[0]:rows.Span()]; len(dense) == len(rows) {
		for ; len(dense) >= 4; dense = dense[4:] {
			outside |= beyond(dense[0]) | beyond(dense[1]) | beyond(dense[2]) | beyond(dense[3])
		}
		rows = rows[len(rows)-len(dense):]
	}
	for _, i := range rows {
		outside |= beyond(values[i])
	}
	return outside >= 0
}

// makeIntervals keeps hours as hours, since a day of an interval need not have 24.
func (n *integers) makeIntervals(out *vector.Vector, rows vector.Selection) {
	for _, i := range rows {
		if n.node.kind == meta.Int {
			out.Intervals[i] = datetime.Interval{Months: int32(out.Ints[i])}
		} else {
			out.Intervals[i] = datetime.Interval{Micros: out.Ints[i]}
		}
	}
}

func (n *integers) skip(count int64) error {
	n.data.Skip(count)
	return nil
}

type floats struct {
	data *stream.Input
	size int64
}

func newFloats(o opener) floats {
	if o.node.kind == meta.Float {
		return floats{o.raw(meta.Data), 4}
	}
	return floats{o.raw(meta.Data), 8}
}

func (f floats) decode(out *vector.Vector, rows vector.Selection) error {
	first, values := rows[0], out.Floats
	stored, err := f.data.Take(int64(rows.Span()-int(first)) * f.size)
	switch {
	case err != nil:
	case f.size == 4:
		for _, i := range rows {
			values[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(stored[4*(i-first):])))
		}
	default:
		for _, i := range rows {
			values[i] = math.Float64frombits(binary.LittleEndian.Uint64(stored[8*(i-first):]))
		}
	}
	return err
}

func (f floats) skip(n int64) error { return f.data.SkipBytes(n * f.size) }
