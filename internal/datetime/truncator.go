package datetime

import (
	"math"
	"slices"
	"sort"
	"time"
)

// Truncator is Truncate for many instants in one unit and zone. It remembers the zone's offsets and the buckets of
// recent days, and an instant that is near the last costs one comparison. It serves one goroutine.
type Truncator struct {
	unit Unit
	zone *time.Location
	// offsets are in order, and do not overlap.
	offsets []offsetSpan
	days    [512]truncatedDay
}

// offsetSpan is the instants from from up to to, at which a zone's clocks are ahead by offset.
type offsetSpan struct{ from, to, offset int64 }

type truncatedDay struct {
	known      bool
	day, start int64
}

// NewTruncator takes a unit of at most Millennium.
func NewTruncator(unit Unit, zone *time.Location) *Truncator {
	return &Truncator{unit: unit, zone: zone}
}

// Unit is the one that it truncates to.
func (t *Truncator) Unit() Unit { return t.unit }

// Truncate sets the selected rows of out, and reports whether they are all the same.
func (t *Truncator) Truncate(out, instants []int64, rows []uint32) (same bool, err error) {
	var from, start int64
	var width uint64
	changes := 0
	for _, i := range rows {
		if uint64(instants[i]-from) >= width {
			before := start
			if start, from, width, err = t.around(instants[i]); err != nil {
				return false, err
			}
			if start != before || i == rows[0] {
				changes++
			}
		}
		out[i] = start
	}
	return changes == 1, nil
}

// around returns the start of an instant's bucket, and a range of instants about it that have the same.
func (t *Truncator) around(instant int64) (start, from int64, width uint64, err error) {
	if !IsFinite(instant) {
		return instant, instant, 1, nil
	}
	span := t.spanOf(instant)
	local, length := instant+span.offset, int64(MicrosPerDay)
	if t.unit < Day {
		length = t.unit.Micros()
		from = instant - FloorMod(local, length)
		if start, err = checked(from); err != nil {
			return 0, 0, 0, err
		}
	} else {
		day := DateOf(local)
		known := &t.days[uint64(day)%uint64(len(t.days))]
		if !known.known || known.day != day {
			if start, err = At(TruncateDate(day, t.unit), 0, t.zone); err != nil {
				return 0, 0, 0, err
			}
			*known = truncatedDay{true, day, start}
		}
		start, from = known.start, Midnight(day)-span.offset
	}
	// The differences are taken as unsigned, since the ends of a span may be those of all time.
	before, after := uint64(instant-from), uint64(length-(instant-from))
	before, after = min(before, uint64(instant-span.from)), min(after, uint64(span.to-instant))
	return start, instant - int64(before), before + after, nil
}

func (t *Truncator) spanOf(instant int64) offsetSpan {
	const mostSpans = 1 << 10
	span := offsetSpan{from: math.MinInt64, to: math.MaxInt64}
	if t.zone == time.UTC {
		return span
	}
	at := sort.Search(len(t.offsets), func(i int) bool { return t.offsets[i].to > instant })
	if at < len(t.offsets) && t.offsets[at].from <= instant {
		return t.offsets[at]
	}
	moment := ToTime(instant).In(t.zone)
	_, seconds := moment.Zone()
	start, end := moment.ZoneBounds()
	if span.offset = int64(seconds) * MicrosPerSecond; !start.IsZero() {
		span.from = FromTime(start)
	}
	if !end.IsZero() {
		span.to = FromTime(end)
	}
	if span.from > instant || span.to <= instant { // at the ends of the calendar, or of a year whose rules are extended
		return offsetSpan{instant, instant + 1, span.offset}
	}
	if len(t.offsets) < mostSpans {
		t.offsets = slices.Insert(t.offsets, at, span)
	}
	return span
}
