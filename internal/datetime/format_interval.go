package datetime

import "strconv"

// IntervalStyle is the setting of that name.
type IntervalStyle uint8

// The interval styles.
const (
	PostgresIntervals IntervalStyle = iota
	VerboseIntervals
	SQLStandardIntervals
	ISO8601Intervals
)

// AppendInterval appends an interval's text form.
func AppendInterval(dst []byte, v Interval, style IntervalStyle) []byte {
	switch style {
	case VerboseIntervals:
		return appendVerbose(dst, v)
	case SQLStandardIntervals:
		return appendSQLStandard(dst, v)
	case ISO8601Intervals:
		return appendISODuration(dst, v)
	}
	start, afterNegative := len(dst), false
	begin := func(n int64) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if afterNegative && n > 0 {
			dst = append(dst, '+')
		}
		afterNegative = n < 0
	}
	for i, n := range v.parts()[:3] {
		if n != 0 {
			begin(n)
			dst = appendCount(dst, n, partNames[i])
		}
	}
	if v.Micros == 0 && len(dst) > start {
		return dst
	}
	begin(v.Micros)
	return AppendTime(appendMinus(dst, v.Micros), v.Micros)
}

var partNames = [...]string{"year", "mon", "day", "hour", "min"}

// parts returns years, months, days, hours, minutes, and the remaining microseconds.
func (v Interval) parts() []int64 {
	hour, minute, _, _ := Clock(v.Micros)
	return []int64{int64(v.Months / 12), int64(v.Months % 12), int64(v.Days), hour, minute, v.Micros % MicrosPerMinute}
}

func appendCount(dst []byte, n int64, unit string) []byte {
	dst = append(append(strconv.AppendInt(dst, n, 10), ' '), unit...)
	if n != 1 {
		dst = append(dst, 's')
	}
	return dst
}

func appendMinus(dst []byte, n int64) []byte {
	if n < 0 {
		return append(dst, '-')
	}
	return dst
}

func appendSeconds(dst []byte, micros int64) []byte {
	dst = strconv.AppendInt(appendMinus(dst, micros), abs(micros)/MicrosPerSecond, 10)
	return appendFraction(dst, abs(micros)%MicrosPerSecond)
}

func appendVerbose(dst []byte, v Interval) []byte {
	if v == (Interval{}) {
		return append(dst, "@ 0"...)
	}
	dst = append(dst, '@')
	var sign int64 // that of the first part, which "ago" stands for
	for i, n := range v.parts() {
		if n == 0 {
			continue
		}
		if sign == 0 {
			sign = n / abs(n)
		}
		if dst = append(dst, ' '); i < len(partNames) {
			dst = appendCount(dst, n*sign, partNames[i])
		} else if dst = append(appendSeconds(dst, n*sign), " sec"...); abs(n) != MicrosPerSecond {
			dst = append(dst, 's')
		}
	}
	if sign < 0 {
		dst = append(dst, " ago"...)
	}
	return dst
}

func appendSQLStandard(dst []byte, v Interval) []byte {
	months, days := int64(v.Months), int64(v.Days)
	least, greatest := min(months, days, v.Micros), max(months, days, v.Micros)
	yearMonth := func(dst []byte) []byte {
		return strconv.AppendInt(append(strconv.AppendInt(dst, abs(months)/12, 10), '-'), abs(months)%12, 10)
	}
	sign := func(n int64) byte { return "+-"[uint64(n)>>63] }
	switch {
	case v == Interval{}:
		return append(dst, '0')
	case least < 0 && greatest > 0 || months != 0 && (days != 0 || v.Micros != 0):
		dst = append(yearMonth(append(dst, sign(months))), ' ', sign(days))
		return appendClock(append(strconv.AppendInt(dst, abs(days), 10), ' ', sign(v.Micros)), v.Micros, 1)
	case months != 0:
		return yearMonth(appendMinus(dst, least))
	case days != 0:
		return appendClock(append(strconv.AppendInt(dst, days, 10), ' '), v.Micros, 1)
	}
	return appendClock(appendMinus(dst, least), v.Micros, 1)
}

func appendISODuration(dst []byte, v Interval) []byte {
	if v == (Interval{}) {
		return append(dst, "PT0S"...)
	}
	dst = append(dst, 'P')
	for i, n := range v.parts() {
		if i == 3 && v.Micros != 0 {
			dst = append(dst, 'T')
		}
		if n != 0 && i < len(partNames) {
			dst = append(strconv.AppendInt(dst, n, 10), "YMDHM"[i])
		} else if n != 0 {
			dst = append(appendSeconds(dst, n), 'S')
		}
	}
	return dst
}
