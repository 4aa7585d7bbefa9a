package datetime

import "time"

// A time with time zone is one int64 that orders as the values do. Its high bits are the time in UTC, and its low bits
// the offset west of UTC.
const (
	offsetBits = 22
	offsetBias = 1 << (offsetBits - 1)
)

// ZonedTime joins a time of day and an offset in seconds east of UTC.
func ZonedTime(micros int64, offset int) int64 {
	return (micros-int64(offset)*MicrosPerSecond)<<offsetBits | int64(offsetBias-offset)
}

// SplitZonedTime undoes ZonedTime.
func SplitZonedTime(v int64) (micros int64, offset int) {
	offset = offsetBias - int(v&(1<<offsetBits-1))
	return v>>offsetBits + int64(offset)*MicrosPerSecond, offset
}

// InZone gives a time of day the offset that a zone has at that time on a day.
func InZone(days, micros int64, zone *time.Location) (int64, error) {
	instant, err := At(days, micros, zone)
	if err != nil {
		return 0, err
	}
	local, err := Join(days, micros)
	return ZonedTime(micros, int((local-instant)/MicrosPerSecond)), err
}

// AppendZonedTime appends a time with time zone.
func AppendZonedTime(dst []byte, v int64) []byte {
	micros, offset := SplitZonedTime(v)
	return AppendOffset(AppendTime(dst, micros), offset, false)
}

// ZonedTime reads a time with time zone. Unless the text has a date, a zone's offset is that of today.
func (p Parser) ZonedTime(s string) (int64, error) {
	d, err := p.decode(s, "time with time zone", true)
	if err != nil {
		return 0, err
	}
	if !d.has(dateParts) {
		if d.days, err = p.Date("today"); err != nil {
			return 0, err
		}
	}
	return InZone(d.days, d.micros, d.zone)
}
