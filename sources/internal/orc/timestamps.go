package orc

import (
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/julian"
	"github.com/pail/pail/sources/internal/orc/meta"
	"github.com/pail/pail/sources/internal/orc/stream"
)

const (
	secondsPerDay  = 24 * 60 * 60
	nanosPerMicro  = 1000
	nanosPerMilli  = 1_000_000
	nanosPerSecond = 1_000_000_000
	// orcEpoch is the start of 2015 in Unix time.
	orcEpoch = 1_420_070_400
	// farthestSecond keeps microseconds within an int64.
	farthestSecond = 9_200_000_000_000
)

// droppedZeros has what the nanoseconds are multiplied by, for each value of their three lowest bits.
var droppedZeros = [8]int64{1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// timestamps are seconds since 2015 began in the writer's zone, and nanoseconds. They are given as that zone's clock.
// The zone of instants is UTC.
type timestamps struct {
	node    *node
	seconds *stream.Ints[int64]
	nanos   *stream.Ints[uint64]
	scratch []uint64

	zone  julian.Zone
	epoch int64
	// offset is that of the last value, which the next nearly always shares.
	offset julian.Offset
	// byJava is set if the zone's rules are those of Java's legacy classes.
	byJava, julian bool
}

func newTimestamps(o opener, zoneName string, w *writer) (*timestamps, error) {
	if o.node.kind == meta.Instant {
		zoneName = ""
	}
	zone, known := julian.LoadZone(zoneName)
	if !known {
		return nil, sqlerr.Unsupported("a timestamp in the time zone %q", zoneName)
	}
	t := &timestamps{node: o.node, zone: zone, byJava: w.library == meta.Java, julian: w.julian}
	t.seconds = openInts[int64](o, meta.Data)
	t.nanos = openInts[uint64](o, meta.Secondary)
	roughly := orcEpoch - zone.OffsetAt(orcEpoch, false).Seconds
	t.epoch = orcEpoch - zone.OffsetAt(roughly, false).Seconds
	return t, nil
}

func (t *timestamps) decode(out *vector.Vector, rows vector.Selection) error {
	t.scratch = vector.Resize(t.scratch, rows.Span())
	if err := readInts(t.seconds, out.Ints, rows); err != nil {
		return err
	}
	if err := readInts(t.nanos, t.scratch, rows); err != nil {
		return err
	}
	for _, i := range rows {
		// Arrow's writer gives a time before 1970 negative nanoseconds.
		second, nanos := out.Ints[i]+t.epoch, int64(t.scratch[i])>>3*droppedZeros[t.scratch[i]&7]
		if second < -farthestSecond || second > farthestSecond || nanos <= -nanosPerSecond || nanos >= nanosPerSecond {
			return errOutOfRange(t.node.typ)
		}
		// Java's writer divides milliseconds by 1,000, which rounds a time before 1970 up. Others have followed it.
		if second < 0 && nanos >= nanosPerMilli {
			second--
		}
		if second < t.offset.From || second >= t.offset.To {
			t.offset = t.zone.OffsetAt(second, t.byJava)
		}
		if second += t.offset.Seconds; t.julian && second < 0 {
			day := datetime.FloorDiv(second, secondsPerDay)
			second += (julian.RebaseDay(day) - day) * secondsPerDay
		}
		if t.node.inNanoseconds {
			out.Ints[i] = second*nanosPerSecond + nanos
		} else {
			out.Ints[i] = second*datetime.MicrosPerSecond + datetime.FloorDiv(nanos, nanosPerMicro) + datetime.UnixEpoch
		}
	}
	return nil
}

func (t *timestamps) skip(n int64) error {
	t.seconds.Skip(n)
	t.nanos.Skip(n)
	return nil
}
